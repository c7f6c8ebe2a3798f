"""Products of a compressed sparse matrix with a panel of vectors.

A panel's row is one or two cache lines, so each stored entry costs one vector operation. The
panel's width is the length of the tuple ``lanes``: that makes it part of Numba's type, and so a
constant in the compiled code.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from eckart._kernels.compile import INT64, Vectors, kernel
from eckart._types import Array

# Panel rows are requested this many entries before they are needed.
LOOK_AHEAD = 24


def _row_loop(scatters: bool) -> Any:
    """The loop over one sparse row, between ``panel`` and the row of ``tall`` at ``offset``."""

    def typed(  # type: ignore[no-untyped-def]
        _, indices, data, begin, end, panel, tall, offset, width, lanes
    ):
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
            v = Vectors(context, builder, panel.dtype, len(lanes))
            index_at, data_at, panel_at, tall_at = (
                v.data(signature.args[i], values[i]) for i in (0, 1, 4, 5)
            )
            size = context.make_array(data)(context, builder, values[1]).nitems
            last = builder.sub(size, INT64(1))
            row_at, mask = v.at(tall_at, values[6]), v.first(values[7])
            per_line = 512 // panel.dtype.bitwidth

            def panel_row(entry: Any) -> Any:
                index = builder.load(v.at(index_at, entry))
                index = context.cast(builder, index, indices.dtype, types.int64)
                return v.at(panel_at, index, INT64(v.lanes))

            row = cgutils.alloca_once_value(builder, v.load(row_at, mask) if scatters else v.zero)
            with cgutils.for_range(builder, values[3], start=values[2]) as loop:
                ahead = builder.add(loop.index, INT64(LOOK_AHEAD))
                ahead = panel_row(
                    builder.select(builder.icmp_signed("<", ahead, last), ahead, last)
                )
                for line in range(0, v.lanes, per_line):
                    v.prefetch(v.at(ahead, line))
                value, target = (
                    v.splat(builder.load(v.at(data_at, loop.index))),
                    panel_row(loop.index),
                )
                if scatters:
                    v.store(v.multiply_add(value, builder.load(row), v.load(target)), target)
                else:
                    builder.store(v.multiply_add(value, v.load(target), builder.load(row)), row)
            if not scatters:
                v.store(builder.load(row), row_at, mask)

        word = types.int64
        return types.void(indices, data, word, word, panel, tall, word, word, lanes), emit

    return intrinsic(typed)


_gather_row, _scatter_row = _row_loop(scatters=False), _row_loop(scatters=True)


@kernel
def gather(
    indptr: Array, indices: Array, data: Array, panel: Array, tall: Array, column: int, lanes: Any
) -> None:
    """``tall[:, column : column + len(lanes)] = S @ panel``, for the rows that ``indptr`` spans."""
    stride = tall.shape[1]
    for i in range(len(tall)):
        offset, width = i * stride + column, stride - column
        _gather_row(indices, data, indptr[i], indptr[i + 1], panel, tall, offset, width, lanes)


@kernel
def scatter(
    indptr: Array, indices: Array, data: Array, panel: Array, tall: Array, column: int, lanes: Any
) -> None:
    """``panel += S.T @ tall[:, column : column + len(lanes)]``."""
    stride = tall.shape[1]
    for i in range(len(tall)):
        offset, width = i * stride + column, stride - column
        _scatter_row(indices, data, indptr[i], indptr[i + 1], panel, tall, offset, width, lanes)


@kernel
def inspect(indptr: Array, indices: Array, width: int) -> tuple[bool, bool]:
    """Whether every index is inside the matrix, and whether any row lists one twice."""
    last_seen = np.full(width, -1, indptr.dtype)
    repeats = False
    for i in range(len(indptr) - 1):
        for p in range(np.uint64(indptr[i]), np.uint64(indptr[i + 1])):
            index = np.uint64(indices[p])
            if index >= np.uint64(width):
                return False, repeats
            repeats |= last_seen[index] == i
            last_seen[index] = i
    return True, repeats
