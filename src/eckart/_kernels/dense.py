"""``C = A @ B`` for a narrow B.

BLAS first copies A into its own layout, which costs more than the product when B has only a few
dozen columns. This kernel reads A where it lies, in either order, and keeps a tile of C in
registers meanwhile.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from llvmlite import binding
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from eckart._kernels.compile import INT64, Vectors, kernel
from eckart._types import Array, DType

_FEATURES = numba.config.CPU_FEATURES or binding.get_host_cpu_features().flatten()
# Elsewhere a masked load is not one instruction, and BLAS is the better choice.
SUPPORTED = "+avx2" in _FEATURES and "+fma" in _FEATURES
# A tile fills three quarters of the vector registers: 8 x 3 of 32, or 6 x 2 of 16.
VECTOR_BYTES, TILE_ROWS, TILE_VECTORS = (64, 8, 3) if "+avx512f" in _FEATURES else (32, 6, 2)
# The part of B or C that is used over and over stays well inside the second-level cache.
BLOCK_BYTES = 1 << 18
# Terms summed in one go: few enough to keep rounding small where A's rows are contiguous, and
# for the processor to follow every row at once where its columns are.
ROW_DEPTH, COLUMN_DEPTH = 512, 32


def _tile(vectors: int) -> Any:
    """Adds ``depth`` terms to the tile of C at (i, j), TILE_ROWS high and ``vectors`` wide.

    The first ``skip`` rows are left alone, which lets the last tile overlap the one before it.
    Term ``t`` prefetches A at ``ahead + t % 8 * near + (t - t % 8) * far``.
    """

    def typed(_, A, B, C, place, strides, fetch):  # type: ignore[no-untyped-def]
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
            v = Vectors(context, builder, A.dtype, VECTOR_BYTES * 8 // A.dtype.bitwidth)
            i, p, j, skip, depth, width, keep = cgutils.unpack_tuple(builder, values[3])
            a_row, a_step, b_step, c_row = cgutils.unpack_tuple(builder, values[4])
            ahead, near, far = cgutils.unpack_tuple(builder, values[5])
            a = v.at(v.at(v.data(A, values[0]), i, a_row), p, a_step)
            b = v.at(v.at(v.data(B, values[1]), p, b_step), j)
            c = v.at(v.at(v.data(C, values[2]), i, c_row), j)
            masks = [v.first(builder.sub(width, INT64(n * v.lanes))) for n in range(vectors)]
            sums = [
                [cgutils.alloca_once_value(builder, v.zero) for _ in masks]
                for _ in range(TILE_ROWS)
            ]
            with cgutils.for_range(builder, depth) as loop:
                low, high = (builder.and_(loop.index, INT64(bits)) for bits in (7, ~7))
                v.prefetch(v.at(v.at(v.at(a, ahead), low, near), high, far), level=2)
                b_row, a_column = v.at(b, loop.index, b_step), v.at(a, loop.index, a_step)
                right = [
                    v.load(v.at(b_row, n * v.lanes), mask if mask is masks[-1] else None)
                    for n, mask in enumerate(masks)
                ]
                for r, row in enumerate(sums):
                    left = v.splat(builder.load(v.at(a_column, r, a_row)))
                    for total, factor in zip(row, right, strict=True):
                        builder.store(v.multiply_add(left, factor, builder.load(total)), total)
            kept = v.splat(builder.icmp_signed("!=", keep, INT64(0)))
            for r, row in enumerate(sums):
                with builder.if_then(builder.icmp_signed("<=", skip, INT64(r)), likely=True):
                    for n, (total, mask) in enumerate(zip(row, masks, strict=True)):
                        target = v.at(v.at(c, r, c_row), n * v.lanes)
                        before = v.load(target, builder.and_(mask, kept))
                        v.store(builder.fadd(before, builder.load(total)), target, mask)

        return types.void(A, B, C, place, strides, fetch), emit

    return intrinsic(typed)


_one, _two, _three = _tile(1), _tile(2), _tile(3)


def _multiply(A: Array, B: Array, C: Array, add: bool) -> None:
    rows, terms, columns, size = A.shape[0], A.shape[1], B.shape[1], A.itemsize
    a_row, a_step = A.strides[0] // size, A.strides[1] // size
    strides = (a_row, a_step, B.strides[0] // size, C.strides[0] // size)
    lanes = VECTOR_BYTES // size
    block = max(BLOCK_BYTES // (size * max(columns, lanes)) // 24 * 24, 24)
    if a_step == 1:
        height, span, depth, fetch = rows, block, ROW_DEPTH, (TILE_ROWS * a_row, a_row, 1)
    else:
        height, span, depth = block, COLUMN_DEPTH, COLUMN_DEPTH
        fetch = (COLUMN_DEPTH * a_step, a_step, a_step)
    for top in range(0, rows, height):
        for start in range(0, terms, span):
            stop = min(start + span, terms)
            for row in range(top, min(top + height, rows), TILE_ROWS):
                i = min(row, rows - TILE_ROWS)
                for p in range(start, stop, depth):
                    j = 0
                    while j < columns:
                        left = (columns - j + lanes - 1) // lanes
                        vectors = 2 if left == 4 else min(left, TILE_VECTORS)
                        place = (i, p, j, row - i, min(depth, stop - p), columns - j, p + add)
                        if vectors == 1:
                            _one(A, B, C, place, strides, fetch)
                        elif vectors == 2:
                            _two(A, B, C, place, strides, fetch)
                        else:
                            _three(A, B, C, place, strides, fetch)
                        j += vectors * lanes


@cache
def multiplier(dtype: DType) -> Callable[[Array, Array, Array, bool], None]:
    """``(A, B, C, add)``: sets or adds to C. B and C have contiguous rows, A at least TILE_ROWS.

    One signature serves every layout; left to itself, Numba would compile each combination.
    """
    output = types.Array(numba.from_dtype(dtype), 2, "A")
    source = output.copy(readonly=True)
    return kernel(_multiply, types.void(source, source, output, types.boolean))
