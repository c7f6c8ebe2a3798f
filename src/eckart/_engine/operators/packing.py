"""A copy of a sparse matrix, laid out for the fused product ``Sᵀ @ S @ X``.

That product does not depend on the order of the rows. Putting rows of equal length together lets
the processor predict where each one ends, which more than halves the time for short rows.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from eckart._base import memory
from eckart._base.aligned import CACHE_LINE
from eckart._base.types import Array, DType
from eckart._engine.kernels import entries
from eckart._engine.operators.compressed import Compressed

CHUNK = 8192  # rows are reordered among their neighbours only, as those often share columns
LONG_ROW = 64  # from here on, one misprediction a row no longer counts


def worth_packing(matrix: Compressed, transposed: bool, dtype: DType, budget: int | None) -> bool:
    size = len(matrix.data)
    # A copy in double precision is allowed only where it takes less room than one in single
    # precision together with the three long panels that unfused products would need.
    saves_panels = transposed and 4 * size <= 3 * CACHE_LINE * matrix.columns
    needed = (4 + dtype.itemsize) * size + 8 * max(matrix.rows, matrix.columns)
    return (dtype == np.float32 or saves_panels) and memory.fits(2 * needed, budget)


def pack(matrix: Compressed, transposed: bool, dtype: DType) -> Compressed:
    """``matrix`` or its transpose, with its rows in another order."""
    team, size = matrix.algebra.team, len(matrix.data)
    width = matrix.rows if transposed else matrix.columns
    indices = np.empty(size, np.uint16 if width <= 1 << 16 else matrix.indices.dtype)
    data = np.empty(size, dtype)
    if transposed:
        indptr = _move_columns(matrix, indices, data)
    else:
        indptr, starts = _arrange(np.diff(matrix.indptr))

        def move(pieces: Iterator[slice]) -> None:
            for rows in pieces:
                entries.move_rows(*matrix.arrays(rows), starts[rows], indices, data)

        team.run(move, matrix.pieces, matrix.threads)
    return Compressed(indptr, indices, data, width, matrix.algebra)


def _arrange(lengths: Array) -> tuple[Array, Array]:
    """The new indptr, and where in it each of the old rows starts."""
    keys = np.minimum(lengths, LONG_ROW).astype(np.uint8)
    firsts = range(0, len(keys), CHUNK)
    order = np.concatenate([n + keys[n : n + CHUNK].argsort(kind="stable") for n in firsts])
    indptr, starts = np.zeros(len(keys) + 1, lengths.dtype), np.empty_like(lengths)
    np.cumsum(lengths[order], out=indptr[1:])
    starts[order] = indptr[:-1]
    return indptr, starts


def _move_columns(matrix: Compressed, indices: Array, data: Array) -> Array:
    """Each thread counts its share of every column, and later writes that share."""
    team, dtype = matrix.algebra.team, matrix.indptr.dtype

    def count(pieces: Iterator[slice]) -> tuple[list[slice], Array]:
        share, counts = [], np.zeros(matrix.columns, dtype)
        for rows in pieces:
            entries.count(*matrix.arrays(rows)[:2], counts)
            share.append(rows)
        return share, counts

    shares = team.run(count, matrix.pieces, matrix.folding_threads)
    indptr, starts = _arrange(np.sum([counts for _, counts in shares], axis=0, dtype=dtype))
    cursors = {}
    for share, counts in shares:
        cursors.update({rows.start: starts for rows in share})
        starts = starts + counts

    def move(pieces: Iterator[slice]) -> None:
        for rows in pieces:
            cursor = cursors[rows.start]
            entries.move_columns(*matrix.arrays(rows), rows.start, cursor, indices, data)

    team.run(move, matrix.pieces, matrix.folding_threads)
    return indptr
