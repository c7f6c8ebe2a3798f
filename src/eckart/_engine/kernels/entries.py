"""Checking and moving the entries of a compressed sparse matrix, for the rows ``indptr`` spans.

Positions are unsigned, which spares Numba's test for negative indices.
"""

from __future__ import annotations

import numpy as np

from eckart._base.types import Array
from eckart._engine.kernels.compile import kernel


@kernel
def inspect(indptr: Array, indices: Array, last_seen: Array) -> tuple[bool, bool]:
    """Whether every index is inside the matrix, and whether any row lists one twice.

    ``last_seen`` is scratch, as long as the matrix is wide.
    """
    repeats, width = False, np.uint64(len(last_seen))
    for i in range(len(indptr) - 1):
        mark = indptr[i + 1]  # not 0, and no other row with entries has it
        for p in range(np.uint64(indptr[i]), np.uint64(mark)):
            index = np.uint64(indices[p])
            if index >= width:
                return False, repeats
            repeats |= last_seen[index] == mark
            last_seen[index] = mark
    return True, repeats


@kernel
def count(indptr: Array, indices: Array, counts: Array) -> None:
    """Add the number of entries in each column to ``counts``."""
    for p in range(np.uint64(indptr[0]), np.uint64(indptr[-1])):
        counts[np.uint64(indices[p])] += 1


@kernel
def move_rows(
    indptr: Array, indices: Array, data: Array, starts: Array, new_indices: Array, new_data: Array
) -> None:
    """Copy row ``i`` to position ``starts[i]`` of the new arrays."""
    for i in range(len(starts)):
        begin, start = np.uint64(indptr[i]), np.uint64(starts[i])
        for t in range(np.uint64(indptr[i + 1] - indptr[i])):
            new_indices[start + t] = indices[begin + t]
            new_data[start + t] = data[begin + t]


@kernel
def move_columns(
    indptr: Array,
    indices: Array,
    data: Array,
    first: int,
    cursors: Array,
    new_indices: Array,
    new_data: Array,
) -> None:
    """Copy column ``j`` to position ``cursors[j]`` on. The rows are numbered from ``first``."""
    for i in range(len(indptr) - 1):
        for p in range(np.uint64(indptr[i]), np.uint64(indptr[i + 1])):
            index = np.uint64(indices[p])
            position = np.uint64(cursors[index])
            cursors[index] += 1
            new_indices[position] = first + i
            new_data[position] = data[p]
