"""Laying out an explanation as plain text."""

import textwrap
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from eckart._apps.explain.steps import Section, ShownMatrix, Step
from eckart._base.errors import printable

# In characters.
PARAGRAPH_WIDTH = 110
MATRICES_WIDTH = 96  # of matrices side by side, not counting the gap before the last
MATRIX_GAP = 4
MATRIX_INDENT = "  "


def as_text(title: str, sections: Iterable[Section]) -> str:
    """Write the title, and each section under its underlined heading."""
    parts = [printable(title)]
    for section in sections:
        lines = [section.title, "-" * len(section.title)]
        for step in section.steps:
            lines += _step_lines(step)
        parts.append("\n".join(lines).rstrip())
    return "\n\n".join(parts)


def _step_lines(step: Step) -> list[str]:
    """Write a step's text, and then its matrices with a blank line below them."""
    is_table = "\n" in step.text
    lines = step.text.splitlines() if is_table else textwrap.wrap(step.text, PARAGRAPH_WIDTH)
    if step.matrices:
        lines += [MATRIX_INDENT + line for line in _side_by_side(step.matrices)]
        lines.append("")
    return lines


def _side_by_side(matrices: Sequence[ShownMatrix]) -> list[str]:
    """Set matrices in rows, with as many in each row as fit."""
    finished: list[str] = []
    row, *others = map(_matrix_lines, matrices)
    for block in others:
        if _width(row) + _width(block) > MATRICES_WIDTH:
            finished += row
            row = block
        else:
            row = _beside(row, block)
    return finished + row


def _matrix_lines(matrix: ShownMatrix) -> list[str]:
    """Write a matrix's label, and below it the rows in brackets, with the columns aligned."""
    widths = [_width(column) for column in zip(*matrix.cells, strict=True)]
    lines = [matrix.label]
    for row in matrix.cells:
        entries = "  ".join(map(str.rjust, row, widths, strict=True))
        lines.append(f"[ {entries} ]")
    return lines


def _beside(left: list[str], right: list[str]) -> list[str]:
    """Join two blocks of lines, level at the top."""
    start = _width(left) + MATRIX_GAP
    return [(a.ljust(start) + b).rstrip() for a, b in zip_longest(left, right, fillvalue="")]


def _width(lines: Iterable[str]) -> int:
    return max(map(len, lines))
