"""A copy of a sparse matrix, laid out for the fused product ``Sᵀ @ S @ X``.

That product does not depend on the order of the rows. Putting rows of equal length together lets
the processor predict where each one ends, which more than halves the time for short rows.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from eckart._base import memory
from eckart._base.aligned import CACHE_LINE
from eckart._base.spans import cut
from eckart._base.types import Array, DType
from eckart._engine.kernels import entries
from eckart._engine.operators.compressed import Compressed

NEIGHBOURS = 8192  # rows are reordered among their neighbours only, as those often share columns
LONG_ROW = 64  # from this many entries on, one misprediction a row no longer counts
SLIGHT_ENTRIES = 1_000_000
INDEX_BYTES, POINTER_BYTES = 4, 8  # allowed for each entry's index, and for each row's start


def worth_packing(matrix: Compressed, transposed: bool, dtype: DType, budget: int | None) -> bool:
    """Whether a packed copy of the matrix, or of its transpose, repays the memory that it takes."""
    size = len(matrix.data)
    # A copy in double precision is allowed only where it is slight, or takes less room than one in
    # single precision together with the three long panels that unfused products would need.
    extra_for_double = 4 * size
    long_panels = 3 * CACHE_LINE * matrix.columns
    saves_room = transposed and extra_for_double <= long_panels
    if dtype != np.float32 and not saves_room and size > SLIGHT_ENTRIES:
        return False
    for_entries = (INDEX_BYTES + dtype.itemsize) * size
    for_rows = POINTER_BYTES * max(matrix.rows, matrix.columns)
    return memory.fits(2 * (for_entries + for_rows), budget)


def pack(matrix: Compressed, transposed: bool, dtype: DType) -> Compressed:
    """Copy the matrix or its transpose: rows reordered, and with 16-bit indices if they fit."""
    size = len(matrix.data)
    width = matrix.rows if transposed else matrix.columns
    index_type = np.uint16 if width <= 1 << 16 else matrix.indices.dtype
    indices = np.empty(size, index_type)
    data = np.empty(size, dtype)
    move = _move_columns if transposed else _move_rows
    indptr = move(matrix, indices, data)
    return Compressed(indptr, indices, data, width=width, algebra=matrix.algebra)


def _arrange(lengths: Array) -> tuple[Array, Array]:
    """Sort neighbouring rows by length. Returns the new indptr, and each old row's new start."""
    keys = np.minimum(lengths, LONG_ROW).astype(np.uint8)
    groups = cut(len(keys), NEIGHBOURS)
    order = np.concatenate([rows.start + keys[rows].argsort(kind="stable") for rows in groups])
    indptr = np.zeros(len(keys) + 1, lengths.dtype)
    np.cumsum(lengths[order], out=indptr[1:])
    starts = np.empty_like(lengths)
    starts[order] = indptr[:-1]
    return indptr, starts


def _move_rows(matrix: Compressed, indices: Array, data: Array) -> Array:
    """Fill ``indices`` and ``data`` with the matrix's rows, and return their indptr."""
    indptr, starts = _arrange(np.diff(matrix.indptr))

    def move_share(pieces: Iterator[slice]) -> None:
        for rows in pieces:
            entries.move_rows(*matrix.arrays(rows), starts[rows], indices, data)

    matrix.algebra.team.run(move_share, matrix.pieces, matrix.threads)
    return indptr


def _move_columns(matrix: Compressed, indices: Array, data: Array) -> Array:
    """Fill ``indices`` and ``data`` with the matrix's columns as rows, and return their indptr.

    Each thread first counts its share of every column. That tells each where to write its share.
    """
    team = matrix.algebra.team
    count_type = matrix.indptr.dtype

    def count_share(pieces: Iterator[slice]) -> tuple[list[slice], Array]:
        share = []
        counts = np.zeros(matrix.columns, count_type)
        for rows in pieces:
            old_indptr, old_indices, _ = matrix.arrays(rows)
            entries.count(old_indptr, old_indices, counts)
            share.append(rows)
        return share, counts

    shares = team.run(count_share, matrix.pieces, matrix.folding_threads)
    lengths = np.sum([counts for _, counts in shares], axis=0, dtype=count_type)
    indptr, starts = _arrange(lengths)

    # The pieces of one thread advance the same cursors, which start where the last thread's end.
    cursors_by_first_row = {}
    for share, counts in shares:
        for rows in share:
            cursors_by_first_row[rows.start] = starts
        starts = starts + counts

    def move_share(pieces: Iterator[slice]) -> None:
        for rows in pieces:
            cursors = cursors_by_first_row[rows.start]
            entries.move_columns(*matrix.arrays(rows), rows.start, cursors, indices, data)

    team.run(move_share, matrix.pieces, matrix.folding_threads)
    return indptr
