"""Dense products ``C = AB``, above all with a narrow B.

BLAS first copies A into its own layout, which costs more than the product when B has only a few
dozen columns. This kernel reads A where it lies, in either order, and keeps a tile of C in
registers meanwhile. An entry of C is a sum of *terms*, one for each column of A.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, reduce
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core.cgutils import unpack_tuple
from numba.extending import intrinsic

from eckart._base.types import Array, DType
from eckart._engine.kernels.compile import kernel
from eckart._engine.kernels.vectors import INT64, Vectors, unrolled

SET = 0  # C = AB. Every other job keeps what C holds, so `term + job` is 0 only where C starts.
ADD = 1  # C += AB
ADD_UPPER = 2  # C += AB, at least on and above the diagonal
ADD_NORMAL = 3  # C += AᵀAB

_FEATURES = numba.config.CPU_FEATURES or binding.get_host_cpu_features().flatten()
# Elsewhere a masked load is not one instruction, and BLAS is the better choice.
SUPPORTED = "+avx2" in _FEATURES and "+fma" in _FEATURES
VECTOR_BYTES = 64 if "+avx512f" in _FEATURES else 32
TILE_ROWS = 8 if "+avx512f" in _FEATURES else 6  # two vectors of sums each; more would spill
MIN_ROWS = 2 * TILE_ROWS  # the height of the tallest tile

# The part of B or C that is used over and over stays well inside the second-level cache.
BLOCK_BYTES = 1 << 18
BLOCK_ROW_BYTES = 1024
FUSED_BYTES = 1 << 19  # of A, multiplied twice while it is in the cache
# Terms summed in one go: few enough to keep rounding small where A's rows are contiguous, and
# for the processor to follow every column at once where its columns are.
ROW_DEPTH = 512
NARROW_DEPTH = 32
WIDE_DEPTH = 64


class _Place(NamedTuple):
    """Where a tile is, and which terms it adds."""

    row: int
    term: int
    column: int
    skip: int  # rows at its top to leave alone, so that the last tile can overlap the one before
    depth: int  # the number of terms
    keep: int  # 0 to overwrite C, and anything else to add to it


class _Layout(NamedTuple):
    """The operands' strides and widths, in entries."""

    a_stride: int  # along the axis that is not contiguous
    b_stride: int
    c_stride: int
    b_width: int
    c_width: int
    safe_terms: int  # rows of B that can be read in whole vectors without leaving it


class _Ahead(NamedTuple):
    """The entries of A that a tile prefetches, one for each of its terms."""

    offset: int
    near_step: int  # within a group of 8 terms; unused where A's columns are contiguous
    far_step: int  # for each term, from one group to the next


class _Tile:
    """Emits the code that adds some terms to one tile of C.

    A wide tile is two vectors across. One of a vector or half a vector would wait on its loads, so
    it broadcasts a ``run`` of two or four neighbouring entries of A at once, against rows of B
    woven to match. They are several terms if A's rows are contiguous, and else several rows.
    """

    def __init__(self, v: Vectors, arguments: list[ir.Value], run: int, by_rows: bool) -> None:
        A, B, C, place, layout, ahead = arguments
        self.v = v
        self.woven = v.widened(run)
        self.builder = v.builder
        self.run = run
        self.by_rows = by_rows
        self.vectors_across = 2 if run == 1 else 1
        self.place = place = _Place(*unpack_tuple(v.builder, place))
        self.layout = layout = _Layout(*unpack_tuple(v.builder, layout))
        self.ahead = _Ahead(*unpack_tuple(v.builder, ahead))

        # Widths, counts and addresses from the tile's corner on.
        self.b_width = v.builder.sub(layout.b_width, place.column)
        self.c_width = v.builder.sub(layout.c_width, place.column)
        self.safe_terms = v.builder.sub(layout.safe_terms, place.term)
        self.a_row_stride = layout.a_stride if by_rows else INT64(1)
        self.a_term_stride = INT64(1) if by_rows else layout.a_stride
        self.a_origin = A
        self.a = v.at(v.at(A, place.row, self.a_row_stride), place.term, self.a_term_stride)
        self.b = v.at(v.at(B, place.term, layout.b_stride), place.column)
        self.c = v.at(v.at(C, place.row, layout.c_stride), place.column)
        height = TILE_ROWS if by_rows or run == 1 else MIN_ROWS // run
        across = range(self.vectors_across)
        self.sums = [[v.variable(self.woven.zero) for _ in across] for _ in range(height)]

    def emit(self) -> None:
        """Emit the loop over the terms, and then the writing of the sums."""
        v = self.v
        depth = self.place.depth
        unmasked = v.smaller(depth, v.larger(self.safe_terms, INT64(0)))
        step = max(self.run, 2) if self.by_rows else 1  # more would spill registers
        unrolled(self.builder, INT64(0), depth, self._add_terms, step=step, bulk_stop=unmasked)
        rows = [[self.builder.load(total) for total in row] for row in self.sums]
        if self.run > 1 and self.by_rows:  # woven from several terms of one row
            rows = [[reduce(self.builder.fadd, v.unweave(woven))] for [woven] in rows]
        elif self.run > 1:  # woven from several rows
            rows = [[part] for [woven] in rows for part in v.unweave(woven)]
        self._write(rows)

    def _add_terms(self, first: ir.Value, count: int, masked: bool) -> None:
        """Emit the products for ``count`` terms from ``first`` on."""
        v = self.v
        terms_at_once = min(self.run, count) if self.by_rows else 1
        rows_at_once = 1 if self.by_rows else self.run
        for t in range(count):
            self._prefetch(first, t)
            if t % terms_at_once:
                continue
            terms = [self.builder.add(first, INT64(t + n)) for n in range(terms_at_once)]
            from_b = [vector for term in terms for vector in self._row_of_b(term, masked)]
            if self.run > 1:
                filler = v.zero if self.by_rows else from_b[0]
                from_b = [v.weave(from_b + [filler] * (self.run - len(from_b)))]
            column_of_a = v.at(self.a, terms[0], self.a_term_stride)
            for r, sums in enumerate(self.sums):
                address = v.at(column_of_a, r * rows_at_once, self.a_row_stride)
                from_a = self.woven.splat_run(address, terms_at_once * rows_at_once)
                for total, factor in zip(sums, from_b, strict=True):
                    self.woven.accumulate(total, from_a, factor)

    def _row_of_b(self, term: ir.Value, masked: bool) -> list[ir.Value]:
        """Load a row of B. Unmasked, lanes past its end hold whatever follows it in memory."""
        v = self.v
        row = v.at(self.b, term, self.layout.b_stride)
        masks = self._masks(self.b_width) if masked else [None] * self.vectors_across
        return [v.load(v.at(row, n * v.lanes), mask) for n, mask in enumerate(masks)]

    def _masks(self, width: ir.Value) -> list[ir.Value | None]:
        """A mask for each vector across a row of this width. Only the last can be cut short."""
        whole_vectors = self.vectors_across - 1
        remaining = self.builder.sub(width, INT64(whole_vectors * self.v.lanes))
        return [None] * whole_vectors + [self.v.mask(remaining)]

    def _prefetch(self, first: ir.Value, t: int) -> None:
        """Emit the prefetches that go with the term ``first + t``."""
        v = self.v
        offset, near_step, far_step = self.ahead
        start = v.at(self.a_origin, offset)
        if self.by_rows:
            within_group = self.builder.and_(first, INT64(7))
            group_start = self.builder.and_(first, INT64(~7))
            for_first = v.at(v.at(start, group_start, far_step), within_group, near_step)
            v.prefetch(v.at(for_first, t, near_step), level=2)
        else:
            v.prefetch(v.at(start, first, far_step), level=2)
            column = v.at(self.a, first, self.a_term_stride)
            v.prefetch(v.at(column, 2 * v.floats_per_line))

    def _write(self, rows: list[list[ir.Value]]) -> None:
        """Emit the stores of the sums into C, or their addition to it."""
        v = self.v
        builder = self.builder
        masks = self._masks(self.c_width)
        cells = []
        for r, row in enumerate(rows):
            for n, value in enumerate(row):
                total = v.variable(value)
                target = v.at(v.at(self.c, r, self.layout.c_stride), n * v.lanes)
                cells.append((r, total, target, masks[n]))
        with builder.if_then(builder.icmp_signed("!=", self.place.keep, INT64(0))):
            for _, total, target, mask in cells:
                builder.store(builder.fadd(v.load(target, mask), builder.load(total)), total)
        all_rows = builder.icmp_signed("==", self.place.skip, INT64(0))
        all_lanes = builder.icmp_signed(">=", self.c_width, INT64(len(masks) * v.lanes))
        # On some processors a masked store costs as much as a dozen plain ones.
        with builder.if_else(builder.and_(all_rows, all_lanes), likely=True) as (plain, careful):
            with plain:
                for _, total, target, _ in cells:
                    v.store(builder.load(total), target)
            with careful:
                for r, total, target, mask in cells:
                    with builder.if_then(builder.icmp_signed("<=", self.place.skip, INT64(r))):
                        v.store(builder.load(total), target, mask)


def _tile_intrinsic(*, run: int, by_rows: bool) -> Any:
    """Make one kind of tile callable in a kernel, as ``(A, B, C, place, layout, ahead)``."""
    vector_bits = 8 * VECTOR_BYTES * 2 // max(run, 2)

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        dtype = signature.args[0].dtype
        v = Vectors(context, builder, dtype, lanes=vector_bits // dtype.bitwidth)
        addresses = [v.data(signature.args[n], arguments[n]) for n in range(3)]
        _Tile(v, [*addresses, *arguments[3:]], run=run, by_rows=by_rows).emit()

    def typed(_, A, B, C, place, layout, ahead):  # type: ignore[no-untyped-def]
        return types.void(A, B, C, place, layout, ahead), emit

    return intrinsic(typed)


_wide_by_rows = _tile_intrinsic(run=1, by_rows=True)
_narrow_by_rows = _tile_intrinsic(run=2, by_rows=True)
_half_by_rows = _tile_intrinsic(run=4, by_rows=True)
_wide_by_columns = _tile_intrinsic(run=1, by_rows=False)
_narrow_by_columns = _tile_intrinsic(run=2, by_rows=False)
_half_by_columns = _tile_intrinsic(run=4, by_rows=False)

# Only the kernel calls these functions, so they need no wrappers compiled for Python or C.
_subroutine = numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)


@_subroutine
def _layout(a_stride_bytes: int, B: Array, C: Array) -> _Layout:
    size = B.itemsize
    b_stride = B.strides[0] // size
    overshoot = -B.shape[1] % (VECTOR_BYTES // size)  # of a row's last vector
    safe_terms = len(B) + -overshoot // b_stride if b_stride > 0 else 0
    a_stride = a_stride_bytes // size
    return _Layout(a_stride, b_stride, C.strides[0] // size, B.shape[1], C.shape[1], safe_terms)


@_subroutine
def _by_rows(A: Array, B: Array, C: Array, add: bool, stream: int, rate: int) -> int:
    """Multiply where A's rows are contiguous. Return how far ``stream`` has advanced.

    A tile prefetches the one below it. But if ``rate`` is set, each term prefetches that many
    more entries of A, from the offset ``stream`` on.
    """
    rows, terms = A.shape
    columns = B.shape[1]
    layout = _layout(A.strides[0], B, C)
    lanes = VECTOR_BYTES // A.itemsize
    block_width = BLOCK_ROW_BYTES // A.itemsize
    block_terms = BLOCK_BYTES // (A.itemsize * min(max(columns, lanes), block_width)) // 16 * 16
    for left in range(0, columns, block_width):
        for start in range(0, terms, block_terms):
            stop = min(start + block_terms, terms)
            for row in range(0, rows, TILE_ROWS):
                i = min(row, rows - TILE_ROWS)
                for term in range(start, stop, ROW_DEPTH):
                    depth = min(ROW_DEPTH, stop - term)
                    below = _Ahead((i + TILE_ROWS) * layout.a_stride + term, layout.a_stride, 1)
                    for j in range(left, min(left + block_width, columns), 2 * lanes):
                        place = _Place(i, term, j, skip=row - i, depth=depth, keep=term + add)
                        ahead = _Ahead(stream, rate, rate) if rate else below
                        stream += rate * depth
                        if columns - j > lanes:
                            _wide_by_rows(A, B, C, place, layout, ahead)
                        elif columns - j > lanes // 2:
                            _narrow_by_rows(A, B, C, place, layout, ahead)
                        else:
                            _half_by_rows(A, B, C, place, layout, ahead)
    return stream


@_subroutine
def _by_columns(A: Array, B: Array, C: Array, job: int, stream: int) -> None:
    """Multiply where A's columns are contiguous. ADD_NORMAL prefetches from ``stream`` on."""
    rows, terms = A.shape
    columns = B.shape[1]
    layout = _layout(A.strides[1], B, C)
    lanes = VECTOR_BYTES // A.itemsize
    block_width = BLOCK_ROW_BYTES // A.itemsize
    row_bytes = A.itemsize * min(max(columns, lanes), block_width)
    block_rows = BLOCK_BYTES // row_bytes // MIN_ROWS * MIN_ROWS
    max_depth = WIDE_DEPTH if columns > 2 * lanes else NARROW_DEPTH
    for left in range(0, columns, block_width):
        right = min(left + block_width, columns)
        last = (right - 1) // lanes * lanes  # where the last vector across starts
        end = right if job == ADD_UPPER else rows
        for top in range(0, end, block_rows):
            bottom = min(top + block_rows, end)
            for term in range(0, terms, max_depth):
                depth = min(max_depth, terms - term)
                keep = term + job
                next_column = (term + max_depth) * layout.a_stride + top
                along = 0
                for row in range(top, bottom, MIN_ROWS):
                    first = left
                    if job == ADD_UPPER:  # its A is in the cache
                        first = max(left, row // (2 * lanes) * 2 * lanes)
                        ahead = _Ahead(0, 0, 0)
                    elif job == ADD_NORMAL:
                        ahead = _Ahead(stream, 0, TILE_ROWS)
                        stream += TILE_ROWS * depth
                    elif bottom - top < MIN_ROWS * max_depth:  # these rows of the next terms
                        offset = (term + max_depth) * layout.a_stride + row
                        ahead = _Ahead(offset, 0, layout.a_stride)
                    else:  # the next terms in the order of memory, one column after another
                        ahead = _Ahead(next_column + along, 0, MIN_ROWS)
                        along += MIN_ROWS * max_depth
                        if along >= bottom - top:
                            next_column += layout.a_stride
                            along = 0
                    for tile_row in range(row, min(row + MIN_ROWS, bottom), TILE_ROWS):
                        i = min(tile_row, rows - TILE_ROWS)
                        for j in range(first, last, 2 * lanes):
                            place = _Place(i, term, j, skip=tile_row - i, depth=depth, keep=keep)
                            _wide_by_columns(A, B, C, place, layout, ahead)
                    if last % (2 * lanes) == 0:  # an odd vector at the end takes a narrow tile
                        i = min(row, rows - MIN_ROWS)
                        place = _Place(i, term, last, skip=row - i, depth=depth, keep=keep)
                        if right - last > lanes // 2:
                            _narrow_by_columns(A, B, C, place, layout, ahead)
                        else:
                            _half_by_columns(A, B, C, place, layout, ahead)


def _multiply(A: Array, B: Array, C: Array, job: int) -> None:
    """Do any job. ADD_NORMAL takes A in bands of rows: ``Y = band @ B``, ``C += band.T @ Y``."""
    fused = job == ADD_NORMAL
    size = A.itemsize
    lanes = VECTOR_BYTES // size
    row_stride = A.strides[0] // size
    height = max(FUSED_BYTES // (size * A.shape[1]) // TILE_ROWS, 3) * TILE_ROWS
    height = min(height, len(A)) if fused else len(A)
    band_count = len(A) // height
    y_rows = 2 * height if fused else 0  # the last band also takes the rows that are left over
    Y = np.empty((y_rows, B.shape[1] + -B.shape[1] % (lanes // 2)), A.dtype)
    # Half of the next band is prefetched during each of the two products with this one.
    tiles_across = -(-B.shape[1] // (2 * lanes))
    rate = max(TILE_ROWS // (2 * tiles_across), 1) if fused else 0
    for n in range(band_count):
        band = A[n * height : (n + 1) * height if n + 1 < band_count else len(A)]
        right = B
        stream = len(band) * row_stride
        if band.strides[1] == size:
            stream = _by_rows(band, B, Y if fused else C, job == ADD, stream, rate)
            if not fused:
                return
            right = Y[: len(band)]
            band = band.T
        _by_columns(band, right, C, job, stream)


@cache
def multiplier(dtype: DType) -> Callable[[Array, Array, Array, int], None]:
    """Compile the kernel ``(A, B, C, job)`` for matrices of this type.

    B and C have contiguous rows, and A either rows or columns. C needs at least MIN_ROWS. It may
    be wider than B, which spares masked stores; the columns beyond are scratch. ADD_UPPER needs
    contiguous columns in A. ADD_NORMAL needs contiguous rows, at least TILE_ROWS of them, and C
    padded to whole vectors.
    """
    # One signature serves every layout; left to itself, Numba would compile each combination.
    output = types.Array(numba.from_dtype(dtype), 2, "A")
    source = output.copy(readonly=True)
    return kernel(_multiply, types.void(source, source, output, types.int64))
