"""The sums and the sums of squares of a real array's columns, in one sweep of a kernel.

Each function returns two rows, the sums and then the squares, of ``A - shift``.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from eckart._base.spans import cut
from eckart._base.types import Array
from eckart._engine.kernels.entrywise import moment_adder
from eckart._engine.operators.algebra import Algebra, add_up
from eckart._engine.operators.tiles import LONG_ROW, READ, joined

MOMENT_ROWS = 4096  # rows, once joined, that are summed in one go, which keeps the rounding small


def along_rows(A: Array, shift: Array, algebra: Algebra) -> Array:
    """Measure a row-major array. The threads share out its rows."""
    width = A.shape[1]

    def sum_share(pieces: Iterator[slice]) -> Array:
        total = np.zeros((2, width))
        for rows in pieces:
            total += _of_tile(A[rows], shift)
        return total

    height = MOMENT_ROWS * max(LONG_ROW // width, 1)
    return add_up(algebra.over_rows(sum_share, len(A), READ * width, height))


def down_columns(A: Array, shift: Array, algebra: Algebra) -> Array:
    """Measure a column-major array, one column at a time. The threads share out its columns."""

    def measure_columns(columns: slice) -> Array:
        indices = range(columns.start, columns.stop)
        return np.hstack([_of_column(A, shift, index) for index in indices])

    return np.hstack(algebra.for_rows(measure_columns, A.shape[1], READ * len(A)))


def _of_column(A: Array, shift: Array, index: int) -> Array:
    """Measure one contiguous column."""
    column = slice(index, index + 1)
    pieces = cut(len(A), MOMENT_ROWS * LONG_ROW)
    return add_up([_of_tile(A[rows, column], shift[column]) for rows in pieces])


def _of_tile(tile: Array, shift: Array) -> Array:
    """Measure one contiguous tile, on the calling thread."""
    add_moments = moment_adder(tile.dtype)
    total = np.zeros((2, len(shift)))
    for view, per_row in joined(tile):
        moments = np.zeros((2, view.shape[1]))
        sums, squares = moments
        add_moments(view, np.tile(shift, per_row), sums, squares)
        total += moments.reshape(2, per_row, -1).sum(axis=1)
    return total
