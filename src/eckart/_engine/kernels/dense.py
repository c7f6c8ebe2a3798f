"""Dense products, above all with a narrow right-hand side.

BLAS first copies A into its own layout, which costs more than the product when B has only a few
dozen columns. This kernel reads A where it lies, in either order, and keeps a tile of C in
registers meanwhile.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, reduce
from typing import Any

import numba
import numpy as np
from llvmlite import binding
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from eckart._base.types import Array, DType
from eckart._engine.kernels.compile import INT64, Vectors, kernel, unrolled

SET, ADD, ADD_UPPER, ADD_NORMAL = range(4)
"""The jobs: ``C = AB``, ``C += AB``, that on and above the diagonal at least, ``C += AᵀAB``."""

_FEATURES = numba.config.CPU_FEATURES or binding.get_host_cpu_features().flatten()
# Elsewhere a masked load is not one instruction, and BLAS is the better choice.
SUPPORTED = "+avx2" in _FEATURES and "+fma" in _FEATURES
# A tile has two vectors of sums for each of TILE_ROWS; any more would spill the registers.
VECTOR_BYTES, TILE_ROWS = (64, 8) if "+avx512f" in _FEATURES else (32, 6)
MIN_ROWS = 2 * TILE_ROWS
# The part of B or C that is used over and over stays well inside the second-level cache.
BLOCK_BYTES, BLOCK_ROW_BYTES = 1 << 18, 1024
# Terms summed in one go: few enough to keep rounding small where A's rows are contiguous, and
# for the processor to follow every column at once where its columns are.
ROW_DEPTH, NARROW_DEPTH, WIDE_DEPTH = 512, 32, 64
FUSED_BYTES = 1 << 19  # of A, multiplied twice while it is in the cache


class _Tile:
    """Emits the code that adds ``depth`` terms to the tile of C at (i, j).

    A wide tile is two vectors across. One of a vector or half a vector would wait on its loads, so
    it broadcasts a ``run`` of two or four neighbouring entries of A at once, against rows of B
    woven to match. They are several terms if A's rows are contiguous, and else several rows.
    """

    def __init__(self, v: Vectors, run: int, by_rows: bool, arrays: Any, values: Any) -> None:
        self.v, self.builder, self.by_rows = v, v.builder, by_rows
        self.run, self.wide, self.adder = run, run == 1, v.times(run)
        place, limits, self.fetch = (cgutils.unpack_tuple(v.builder, x) for x in values)
        i, p, j, self.skip, self.depth, self.keep = place
        a_stride, self.b_row, self.c_row, b_width, c_width, self.safe = limits
        self.b_width, self.c_width = (v.builder.sub(width, j) for width in (b_width, c_width))
        self.safe = v.builder.sub(self.safe, p)
        self.a_row, self.a_step = (a_stride, INT64(1)) if by_rows else (INT64(1), a_stride)
        self.origin = arrays[0]
        self.a = v.at(v.at(arrays[0], i, self.a_row), p, self.a_step)
        self.b = v.at(v.at(arrays[1], p, self.b_row), j)
        self.c = v.at(v.at(arrays[2], i, self.c_row), j)
        height = TILE_ROWS if by_rows or self.wide else MIN_ROWS // run
        self.sums = [
            [v.variable(self.adder.zero) for _ in range(1 + self.wide)] for _ in range(height)
        ]

    def emit(self) -> None:
        v, builder = self.v, self.builder
        bulk = v.smaller(self.depth, v.larger(self.safe, INT64(0)))
        by = max(self.run, 2) if self.by_rows else 1  # more would spill registers
        unrolled(builder, INT64(0), self.depth, by, self._add_terms, bulk)
        rows: Any = [[builder.load(total) for total in row] for row in self.sums]
        if not self.wide and self.by_rows:
            rows = [[reduce(builder.fadd, v.unweave(*row))] for row in rows]
        elif not self.wide:
            rows = [[part] for row in rows for part in v.unweave(*row)]
        self._write(rows)

    def _masks(self, width: Any) -> list[Any]:
        last = self.v.first(self.builder.sub(width, INT64(self.wide * self.v.lanes)))
        return [None] * self.wide + [last]

    def _right(self, term: Any, masked: bool) -> list[Any]:
        """A row of B. Unmasked, lanes past its end hold whatever follows it in memory."""
        v, row = self.v, self.v.at(self.b, term, self.b_row)
        masks = self._masks(self.b_width) if masked else [None] * (1 + self.wide)
        return [v.load(v.at(row, n * v.lanes), mask) for n, mask in enumerate(masks)]

    def _prefetch(self, first: Any, t: int) -> None:
        """``fetch`` holds an offset in A, then its steps within and between groups of 8 terms."""
        v, (ahead, near, far) = self.v, self.fetch
        start = v.at(self.origin, ahead)
        if self.by_rows:
            low, high = (self.builder.and_(first, INT64(bits)) for bits in (7, ~7))
            v.prefetch(v.at(v.at(v.at(start, high, far), low, near), t, near), level=2)
        else:
            v.prefetch(v.at(start, first, far), level=2)
            v.prefetch(v.at(v.at(self.a, first, self.a_step), 2 * v.per_line))

    def _add_terms(self, first: Any, count: int, masked: bool) -> None:
        v, builder, adder = self.v, self.builder, self.adder
        run = min(self.run, count) if self.by_rows else self.run
        for t in range(count):
            self._prefetch(first, t)
            if t % run:
                continue
            terms = [builder.add(first, INT64(t + n)) for n in range(run if self.by_rows else 1)]
            right = [vector for term in terms for vector in self._right(term, masked)]
            if not self.wide:
                filler = v.zero if self.by_rows else right[0]
                right = [v.weave(right + [filler] * (self.run - len(right)))]
            column = v.at(self.a, terms[0], self.a_step)
            for r, row in enumerate(self.sums):
                left = adder.splat_run(
                    v.at(column, r if self.by_rows else run * r, self.a_row), run
                )
                for total, factor in zip(row, right, strict=True):
                    builder.store(adder.multiply_add(left, factor, builder.load(total)), total)

    def _write(self, rows: list[list[Any]]) -> None:
        """The first ``skip`` rows are left alone, so the last tile can overlap the one before."""
        v, builder, masks = self.v, self.builder, self._masks(self.c_width)
        cells = [
            (r, v.variable(total), v.at(v.at(self.c, r, self.c_row), n * v.lanes), masks[n])
            for r, row in enumerate(rows)
            for n, total in enumerate(row)
        ]
        with builder.if_then(builder.icmp_signed("!=", self.keep, INT64(0))):
            for _, total, target, mask in cells:
                builder.store(builder.fadd(v.load(target, mask), builder.load(total)), total)
        whole = builder.and_(
            builder.icmp_signed("==", self.skip, INT64(0)),
            builder.icmp_signed(">=", self.c_width, INT64(len(masks) * v.lanes)),
        )
        # On some processors a masked store costs as much as a dozen plain ones.
        with builder.if_else(whole, likely=True) as (plain, careful):
            with plain:
                for _, total, target, _ in cells:
                    v.store(builder.load(total), target)
            with careful:
                for r, total, target, mask in cells:
                    with builder.if_then(builder.icmp_signed("<=", self.skip, INT64(r))):
                        v.store(builder.load(total), target, mask)


def _tile(run: int, by_rows: bool) -> Any:
    size = VECTOR_BYTES * 2 // max(run, 2)

    def typed(_, A, B, C, place, limits, fetch):  # type: ignore[no-untyped-def]
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
            v = Vectors(context, builder, A.dtype, size * 8 // A.dtype.bitwidth)
            arrays = [v.data(*pair) for pair in zip((A, B, C), values[:3], strict=True)]
            _Tile(v, run, by_rows, arrays, values[3:]).emit()

        return types.void(A, B, C, place, limits, fetch), emit

    return intrinsic(typed)


_rows_half, _rows_narrow, _rows_wide = (_tile(n, by_rows=True) for n in (4, 2, 1))
_columns_half, _columns_narrow, _columns_wide = (_tile(n, by_rows=False) for n in (4, 2, 1))

_part = numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)


@_part
def _limits(stride: int, B: Array, C: Array) -> tuple[int, int, int, int, int, int]:
    """Strides, widths, and how many rows of B can be read in whole vectors without leaving it."""
    size = B.itemsize
    b_row, excess = B.strides[0] // size, -B.shape[1] % (VECTOR_BYTES // size)
    safe = len(B) + -excess // b_row if b_row > 0 else 0
    return stride // size, b_row, C.strides[0] // size, B.shape[1], C.shape[1], safe


@_part
def _by_rows(A: Array, B: Array, C: Array, add: bool, stream: int, rate: int) -> int:
    """If ``rate`` is set, each term prefetches that many more entries of A from ``stream`` on."""
    (rows, terms), columns, limits = A.shape, B.shape[1], _limits(A.strides[0], B, C)
    lanes, breadth = VECTOR_BYTES // A.itemsize, BLOCK_ROW_BYTES // A.itemsize
    block = BLOCK_BYTES // (A.itemsize * min(max(columns, lanes), breadth)) // 16 * 16
    for left in range(0, columns, breadth):
        for start in range(0, terms, block):
            stop = min(start + block, terms)
            for row in range(0, rows, TILE_ROWS):
                i = min(row, rows - TILE_ROWS)
                for p in range(start, stop, ROW_DEPTH):
                    depth = min(ROW_DEPTH, stop - p)
                    below = ((i + TILE_ROWS) * limits[0] + p, limits[0], 1)
                    for j in range(left, min(left + breadth, columns), 2 * lanes):
                        place = (i, p, j, row - i, depth, p + add)
                        fetch = (stream, rate, rate) if rate else below
                        stream += rate * depth
                        if columns - j > lanes:
                            _rows_wide(A, B, C, place, limits, fetch)
                        elif columns - j > lanes // 2:
                            _rows_narrow(A, B, C, place, limits, fetch)
                        else:
                            _rows_half(A, B, C, place, limits, fetch)
    return stream


@_part
def _by_columns(A: Array, B: Array, C: Array, job: int, stream: int) -> None:
    (rows, terms), columns, limits = A.shape, B.shape[1], _limits(A.strides[1], B, C)
    lanes, breadth = VECTOR_BYTES // A.itemsize, BLOCK_ROW_BYTES // A.itemsize
    block = BLOCK_BYTES // (A.itemsize * min(max(columns, lanes), breadth)) // MIN_ROWS * MIN_ROWS
    span = WIDE_DEPTH if columns > 2 * lanes else NARROW_DEPTH
    for left in range(0, columns, breadth):
        right = min(left + breadth, columns)
        last = (right - 1) // lanes * lanes  # an odd vector at the end takes a narrow tile
        end = right if job == ADD_UPPER else rows
        for top in range(0, end, block):
            bottom = min(top + block, end)
            for p in range(0, terms, span):
                depth, keep = min(span, terms - p), p + job
                column, along = (p + span) * limits[0] + top, 0
                for row in range(top, bottom, MIN_ROWS):
                    first = left
                    if job == ADD_UPPER:  # its A is in the cache
                        first, fetch = max(left, row // (2 * lanes) * 2 * lanes), (0, 0, 0)
                    elif job == ADD_NORMAL:
                        fetch, stream = (stream, 0, TILE_ROWS), stream + TILE_ROWS * depth
                    elif bottom - top < MIN_ROWS * span:
                        fetch = ((p + span) * limits[0] + row, 0, limits[0])
                    else:  # the next terms in the order of memory, one column after another
                        fetch, along = (column + along, 0, MIN_ROWS), along + MIN_ROWS * span
                        if along >= bottom - top:
                            column, along = column + limits[0], 0
                    for half in range(row, min(row + MIN_ROWS, bottom), TILE_ROWS):
                        i = min(half, rows - TILE_ROWS)
                        for j in range(first, last, 2 * lanes):
                            _columns_wide(A, B, C, (i, p, j, half - i, depth, keep), limits, fetch)
                    if last % (2 * lanes) == 0:
                        i = min(row, rows - MIN_ROWS)
                        place = (i, p, last, row - i, depth, keep)
                        if right - last > lanes // 2:
                            _columns_narrow(A, B, C, place, limits, fetch)
                        else:
                            _columns_half(A, B, C, place, limits, fetch)


def _multiply(A: Array, B: Array, C: Array, job: int) -> None:
    fused, size = job == ADD_NORMAL, A.itemsize
    lanes, row = VECTOR_BYTES // size, A.strides[0] // size
    height = max(FUSED_BYTES // (size * A.shape[1]) // TILE_ROWS, 3) * TILE_ROWS
    height = min(height, len(A)) if fused else len(A)
    count = len(A) // height
    Y = np.empty((2 * height * fused, B.shape[1] + -B.shape[1] % (lanes // 2)), A.dtype)
    # Half of the next tile is prefetched during each of the two products with this one.
    rate = fused * max(TILE_ROWS // (2 * -(-B.shape[1] // (2 * lanes))), 1)
    for n in range(count):
        tile, right = A[n * height : (n + 1) * height if n + 1 < count else len(A)], B
        stream = len(tile) * row
        if tile.strides[1] == size:
            stream = _by_rows(tile, B, Y if fused else C, job == ADD, stream, rate)
            if not fused:
                return
            tile, right = tile.T, Y[: len(tile)]
        _by_columns(tile, right, C, job, stream)


@cache
def multiplier(dtype: DType) -> Callable[[Array, Array, Array, int], None]:
    """``(A, B, C, job)``. B and C have contiguous rows, and A either rows or columns.

    C needs at least MIN_ROWS. It may be wider than B, which spares masked stores; the columns
    beyond are scratch. ADD_UPPER needs contiguous columns in A, and ADD_NORMAL contiguous rows,
    at least TILE_ROWS of them, and C padded to whole vectors.

    One signature serves every layout; left to itself, Numba would compile each combination.
    """
    output = types.Array(numba.from_dtype(dtype), 2, "A")
    source = output.copy(readonly=True)
    return kernel(_multiply, types.void(source, source, output, types.int64))
