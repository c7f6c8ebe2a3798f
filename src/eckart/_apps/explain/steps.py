"""What an explanation is made of: sections of sentences and matrices, for text and page alike."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from eckart._base.types import Array


class Shown(NamedTuple):
    label: str
    cells: list[list[str]]


class Step(NamedTuple):
    text: str
    matrices: Sequence[Shown] = ()


class Section(NamedTuple):
    title: str
    steps: list[Step]
    data: Any = None
    """For the page's script, which then draws the section in place of the steps."""


def figure(value: float, scale: float = 0.0) -> str:
    """Four decimals at most. What is only rounding beside ``scale`` is 0."""
    if abs(value) <= 1e-12 * scale or not value:
        return "0"
    if not 1e-3 <= abs(value) < 1e9:
        return f"{value:.4g}"
    return f"{value:.4f}".rstrip("0").rstrip(".")


def figures(values: Array) -> str:
    largest = float(abs(values).max())
    return ", ".join(figure(value, largest) for value in values.tolist())


def degrees(angle: float) -> str:
    return f"{figure(round(angle, 2))}°"


def shown(label: str, matrix: Array, scale: float = 0.0) -> Shown:
    matrix = np.atleast_2d(matrix)
    scale = scale or float(abs(matrix).max(initial=0))
    cells = [[figure(value, scale) for value in row] for row in matrix.tolist()]
    return Shown(f"{label} ({len(matrix)} \N{MULTIPLICATION SIGN} {matrix.shape[1]})", cells)


def side_by_side(matrices: Sequence[Shown], width: int = 96) -> list[str]:
    """As many in a row as fit."""
    lines, row = list[str](), list[str]()
    for label, cells in matrices:
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        block = [
            label,
            *(f"[ {'  '.join(map(str.rjust, line, widths, strict=True))} ]" for line in cells),
        ]
        if row and max(map(len, row)) + max(map(len, block)) > width:
            lines, row = lines + row, []
        left = max(map(len, row), default=-4) + 4
        row += [""] * (len(block) - len(row))
        row[: len(block)] = [a.ljust(left) + b for a, b in zip(row, block, strict=False)]
    return lines + row
