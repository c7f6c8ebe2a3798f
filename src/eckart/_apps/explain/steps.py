"""What an explanation is made of: sections of sentences and matrices, for text and page alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from eckart._base.types import Array

ROUNDING = 1e-12  # a number this small beside the largest of its kind is taken to be 0
DECIMAL_RANGE = (1e-3, 1e9)  # outside it, a number is written with four significant digits
TIMES = "\N{MULTIPLICATION SIGN}"


class ShownMatrix(NamedTuple):
    """A matrix with its entries written out, under a label."""

    label: str
    cells: list[list[str]]


class Step(NamedTuple):
    """A paragraph, or a table if the text has several lines, and the matrices below it."""

    text: str
    matrices: Sequence[ShownMatrix] = ()


class Section(NamedTuple):
    """One way of looking at the matrix.

    ``data`` goes as JSON to the page's script, which then draws the section in place of the steps.
    """

    title: str
    steps: list[Step]
    data: Any = None


def format_number(value: float, scale: float = 0.0) -> str:
    """Write a number with four decimals at most, and as 0 if it is rounding beside ``scale``."""
    if abs(value) <= ROUNDING * scale:
        return "0"
    low, high = DECIMAL_RANGE
    if not low <= abs(value) < high:
        return f"{value:.4g}"
    return f"{value:.4f}".rstrip("0").rstrip(".")


def format_numbers(values: Array, most: int | None = None) -> str:
    """Write numbers with commas between them, and dots for any beyond the first ``most``."""
    listed = values[:most]
    largest = float(abs(listed).max())
    texts = [format_number(value, largest) for value in listed.tolist()]
    if len(listed) < len(values):
        texts.append("...")
    return ", ".join(texts)


def format_angle(degrees: float) -> str:
    """Write an angle with two decimals at most."""
    return f"{format_number(round(degrees, 2))}°"


def show_matrix(name: str, matrix: Array, scale: float = 0.0) -> ShownMatrix:
    """Write out a matrix. What is rounding beside ``scale``, or else its largest entry, is 0."""
    rows, columns = matrix.shape
    scale = scale or float(abs(matrix).max(initial=0))
    cells = [[format_number(value, scale) for value in row] for row in matrix.tolist()]
    return ShownMatrix(f"{name} ({rows} {TIMES} {columns})", cells)


def without_rounding(values: Array) -> Array:
    """Set to 0 those of the descending singular values that are only rounding."""
    return np.where(values > ROUNDING * values[0], values, 0)
