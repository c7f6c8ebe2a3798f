"""The rank and the condition number of a matrix that is sparse or on a disk.

Every singular value takes one pass and a dense triangle of the short side. For a sparse matrix in
memory whose short side is long, the two ends of the spectrum are found far sooner.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from eckart._base.types import Array
from eckart._engine.smallest.call import smallest
from eckart._engine.svd import svd
from eckart._engine.triangle import values_of
from eckart._io.arrays import is_linear_operator, is_sparse
from eckart._io.inputs import open_input

LONG_SIDE = 1000
QUICK_PASSES = 100
NULLITIES = (4, 32, 256)  # how many of the smallest values to ask for, in turn


def extreme_values(A: Any) -> Array:
    """Return singular values, of which the first is the largest and the last the smallest."""
    matrix = open_input(A, budget=None).matrix
    if not _has_near_ends(matrix):
        return values_of(matrix)
    return np.append(_largest(matrix), smallest(matrix, 1).s)


def streamed_rank(A: Any, count_above: Callable[[Array, tuple[int, ...], Array], Any]) -> Any:
    """``count_above`` takes some values, the matrix's shape and its largest value."""
    matrix = open_input(A, budget=None).matrix
    if _has_near_ends(matrix):
        largest = _largest(matrix)
        for count in NULLITIES:
            above = count_above(smallest(matrix, count).s, matrix.shape, largest)
            if np.all(above > 0):
                return min(matrix.shape) - count + above
    s = values_of(matrix)
    return count_above(s, matrix.shape, s[0])


def _has_near_ends(matrix: Any) -> bool:
    return (is_sparse(matrix) or is_linear_operator(matrix)) and min(matrix.shape) >= LONG_SIDE


def _largest(matrix: Any) -> Any:
    """Find the largest value: to rounding if it stands apart, and else to about five digits."""
    result = svd(matrix, 1, tol=1e-4)
    if result.info.passes <= QUICK_PASSES:
        result = svd(matrix, 1, tol=1e-8)  # the value's error is the square of this
    return result.s[0]
