"""The SVD as one finds it on paper, through the eigenvectors of AᵀA."""

from __future__ import annotations

from decimal import Decimal
from fractions import Fraction

import numpy as np

from eckart._apps.explain.steps import Section, Step, figure, figures, shown
from eckart._base.types import Array
from eckart._engine.svd import svd

MAX_SIDE = 10
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def characteristic(A: Array) -> list[Fraction]:
    """Of AᵀA, from the highest power down, by Faddeev and LeVerrier. Fractions keep zeros exact."""
    exact = np.array([[_simplest(x) for x in row] for row in A.tolist()], object)
    gram, identity = exact.T @ exact, np.eye(A.shape[1], dtype=int).astype(object)
    coefficients, M = [Fraction(1)], 0 * identity
    for k in range(1, len(gram) + 1):
        M = gram @ (M + coefficients[-1] * identity)
        coefficients.append(-Fraction(M.trace()) / k)
    return coefficients


def _simplest(x: float) -> Fraction:
    return near if float(near := Fraction(x).limit_denominator(1000)) == x else Fraction(str(x))


def polynomial(coefficients: list[Fraction]) -> str:
    terms = []
    for power, c in zip(range(len(coefficients) - 1, -1, -1), coefficients, strict=True):
        size = abs(c)
        if size < 10**15:
            number = str(size) if size.denominator == 1 else f"{float(size):.10g}"
        else:  # it may be beyond a float's range
            number = f"{Decimal(size.numerator) / size.denominator:.6g}"
        variable = "λ" * (power > 0) + str(power).translate(_RAISED) * (power > 1)
        if c:
            terms.append(f"{'+' if c > 0 else '-'} {number * (size != 1 or not power)}{variable}")
    return " ".join(terms)[2:]


def section(A: Array) -> Section:
    (m, n), (U, s, Vt) = A.shape, svd(A, full_matrices=True)
    rank, k = int((s > 1e-12 * s[0]).sum()), len(s)
    s = s * (np.arange(k) < rank)
    sigma = np.zeros((m, n))
    np.fill_diagonal(sigma, s)
    eigenvalues, images = (np.pad(s**2, (0, n - k)), A @ Vt[:rank].T)
    completed = " Any further columns that keep U orthonormal will do." * (rank < m)
    steps = [
        Step(
            "Multiply A by its transpose, both ways.",
            [shown("A", A), shown("AᵀA", A.T @ A), shown("AAᵀ", A @ A.T)],
        ),
        Step(
            f"The characteristic polynomial of AᵀA is {polynomial(characteristic(A))}. "
            f"Its roots are the eigenvalues {', '.join(map(figure, eigenvalues))}. "
            "AAᵀ has the same ones, but for zeros."
        ),
        Step(f"Their square roots are the singular values {figures(s)}, so the rank is {rank}."),
        Step(
            "For each eigenvalue λ, solve (AᵀA - λI)v = 0 at length 1. Those are the columns of V.",
            [shown("V", Vt.T)],
        ),
    ]
    if rank:
        text = (
            "Each v with a singular value above zero gives a column of U: Av over that value. "
            "These are eigenvectors of AAᵀ, and finding them so makes their signs agree with V's."
        )
        steps.append(
            Step(text + completed, [shown("AV", images), shown("AV, divided", images / s[:rank])])
        )
    steps.append(
        Step(
            "In the full form, U and V are square.",
            [shown("U", U), shown("Σ", sigma), shown("Vᵀ", Vt)],
        )
    )
    if m != n:
        thin = shown("U", U[:, :k]), shown("Σ", np.diag(s)), shown("Vᵀ", Vt[:k])
        steps.append(Step("The thin form drops what Σ's extra zeros would multiply.", thin))
    closing = (
        "Their product is A again."
        if m != n
        else "A is square, so that is the thin form too. The product is A again."
    )
    return Section("By hand", [*steps, Step(closing, [shown("UΣVᵀ", U @ sigma @ Vt)])])
