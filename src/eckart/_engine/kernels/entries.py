"""Checking and moving the entries of a compressed sparse matrix.

Each kernel works on the rows that its ``indptr`` spans, so threads can share out a matrix.
Positions are unsigned, which spares Numba's test for negative indices.
"""

from __future__ import annotations

import numpy as np

from eckart._base.types import Array
from eckart._engine.kernels.compile import kernel


@kernel
def inspect(indptr: Array, indices: Array, last_seen: Array) -> tuple[bool, bool]:
    """Return whether every index is inside the matrix, and whether any row lists one twice.

    ``last_seen`` is scratch: it starts as a zero for each column of the matrix.
    """
    repeats = False
    width = np.uint64(len(last_seen))
    for row in range(len(indptr) - 1):
        # Where a row with entries ends identifies it: that is not 0, and no other ends there.
        row_end = indptr[row + 1]
        for entry in range(np.uint64(indptr[row]), np.uint64(row_end)):
            column = np.uint64(indices[entry])
            if column >= width:
                return False, repeats
            repeats |= last_seen[column] == row_end
            last_seen[column] = row_end
    return True, repeats


@kernel
def count(indptr: Array, indices: Array, counts: Array) -> None:
    """Add the number of entries in each column to ``counts``."""
    for entry in range(np.uint64(indptr[0]), np.uint64(indptr[-1])):
        counts[np.uint64(indices[entry])] += 1


@kernel
def move_rows(
    indptr: Array, indices: Array, data: Array, starts: Array, new_indices: Array, new_data: Array
) -> None:
    """Copy each row's entries into the new arrays, from position ``starts[row]`` on."""
    for row in range(len(starts)):
        source = np.uint64(indptr[row])
        target = np.uint64(starts[row])
        for offset in range(np.uint64(indptr[row + 1] - indptr[row])):
            new_indices[target + offset] = indices[source + offset]
            new_data[target + offset] = data[source + offset]


@kernel
def move_columns(
    indptr: Array,
    indices: Array,
    data: Array,
    first_row: int,
    cursors: Array,
    new_indices: Array,
    new_data: Array,
) -> None:
    """Copy each column's entries into the new arrays, from position ``cursors[column]`` on.

    The cursors advance. The new indices are row numbers, counted from ``first_row``.
    """
    for row in range(len(indptr) - 1):
        for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            column = np.uint64(indices[entry])
            target = np.uint64(cursors[column])
            cursors[column] += 1
            new_indices[target] = first_row + row
            new_data[target] = data[entry]
