"""The characteristic polynomial of AᵀA, worked out in fractions so that its zeros are exact."""

from decimal import Decimal
from fractions import Fraction

import numpy as np

from eckart._base.types import Array

MAX_DENOMINATOR = 1000  # of a fraction that someone may have typed
MAX_WRITTEN_OUT = 10**15  # larger coefficients are written with an exponent
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def characteristic(A: Array) -> list[Fraction]:
    """Find the coefficients of det(λI - AᵀA), from the highest power down.

    This is the recurrence of Faddeev and LeVerrier.
    """
    exact = np.array([[_as_fraction(entry) for entry in row] for row in A.tolist()], dtype=object)
    gram = exact.T @ exact
    identity = np.eye(len(gram), dtype=object)
    coefficients = [Fraction(1)]
    M = np.zeros_like(identity)
    for k in range(1, len(gram) + 1):
        M = gram @ (M + coefficients[-1] * identity)
        coefficients.append(-Fraction(M.trace()) / k)
    return coefficients


def format_polynomial(coefficients: list[Fraction]) -> str:
    """Write a polynomial in λ whose leading coefficient is positive, as in λ² - 30λ + 4."""
    degree = len(coefficients) - 1
    terms = []
    for position, coefficient in enumerate(coefficients):
        if coefficient:
            sign = "+" if coefficient > 0 else "-"
            terms.append(f"{sign} {_format_term(abs(coefficient), power=degree - position)}")
    return " ".join(terms).removeprefix("+ ")


def _as_fraction(entry: float) -> Fraction:
    """Recover the number that was meant: a simple fraction such as 1/3, or else the decimal."""
    simple = Fraction(entry).limit_denominator(MAX_DENOMINATOR)
    return simple if float(simple) == entry else Fraction(str(entry))


def _format_term(size: Fraction, power: int) -> str:
    if power == 0:
        return _format_coefficient(size)
    variable = "λ" if power == 1 else "λ" + str(power).translate(_SUPERSCRIPTS)
    return variable if size == 1 else _format_coefficient(size) + variable


def _format_coefficient(size: Fraction) -> str:
    if size >= MAX_WRITTEN_OUT:  # it may be beyond a float's range
        return f"{Decimal(size.numerator) / size.denominator:.6g}"
    return str(size) if size.is_integer() else f"{float(size):.10g}"
