"""A NumPy array of any order and type, read in tiles of its long side."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import iadd
from typing import Any

import numpy as np

from eckart._base import memory
from eckart._base.aligned import aligned
from eckart._base.spans import cut
from eckart._base.types import Array, DType, double, single
from eckart._engine.operators.algebra import (
    LONG_ROW,
    READ,
    SUM_ROWS,
    TILE_BYTES,
    Algebra,
    add_up,
    joined,
    mirrored,
)
from eckart._engine.operators.storage import Entrywise, Storage, unchanged
from eckart._io.arrays import require_finite

Tiles = Iterator[tuple[slice, Array]]

GRAM_ROWS = (4096, 256)  # the depth at which BLAS, and the kernel, reach their speed
LONG_COLUMN = 200_000  # entries that repay a call of their own
MOMENT_ROWS = 4096  # summed in one go, which keeps the rounding small
COLUMN_RUN = 512  # entries in a row of memory that make it worth fetching


class Dense(Storage):
    fast_gram = True

    def __init__(self, A: Array, algebra: Algebra, wide: bool | None = None) -> None:
        super().__init__(A, algebra, wide)
        self._A = A
        self._tall = A.T if self.wide else A
        self._by_rows = abs(self._tall.strides[1]) <= abs(self._tall.strides[0])
        self._copy: Array | None = None

    @property
    def work(self) -> float:
        return self._A.size

    def _ready(self, dtype: DType) -> Array | None:
        """``T`` in this type, if it exists in a layout that can be multiplied as it is."""
        if self._copy is not None and self._copy.dtype == dtype:
            return self._copy
        T = self._tall
        plain = self.shift is None and self.weight is None and T.dtype == dtype
        return T if plain and T.flags.aligned and T.itemsize in T.strides else None

    def _entrywise(self, runs: Array) -> Any:
        """The entrywise kernels, if they can take these runs of the matrix."""
        if not self.algebra.compiled or (self.shift is not None and self.shift.dtype.kind == "c"):
            return None
        from eckart._engine.kernels import entrywise

        return entrywise if entrywise.takes(runs) else None

    def _as_doubles(self, columns: slice = slice(None)) -> tuple[Array, Array]:
        count = len(range(self.shape[1])[columns])
        shift = np.zeros(count) if self.shift is None else self.shift[columns].astype(float)
        return shift, np.ones(count) if self.weight is None else self.weight[columns].astype(float)

    def _convert(self, rows: slice, out: Array) -> Array:
        def along(vector: Array) -> Array:
            return vector[rows, None] if self.wide else vector

        tile = self._tall[rows]
        runs, first, target = (tile, 0, out) if self._by_rows else (self._tall.T, rows.start, out.T)
        changed = self.shift is not None or self.weight is not None
        plain = out.dtype.kind == "f" and target.flags.c_contiguous
        if changed and plain and (kernels := self._entrywise(runs)):
            vectors = self._as_doubles(rows if self.wide else slice(None))
            across = self._by_rows == self.wide
            kernels.converter(tile.dtype, out.dtype)(runs, first, *vectors, across, target)
        elif self.weight is not None:
            tile = tile if self.shift is None else tile - along(self.shift)
            np.multiply(tile, along(self.weight), out=out)
        elif self.shift is not None:
            np.subtract(tile, along(self.shift), out=out)
        else:
            np.copyto(out, tile)
        return out

    def _tile_height(self, dtype: DType) -> int:
        least = min(32, self.long // 64 + 1) if self._by_rows else COLUMN_RUN
        return max(2 * TILE_BYTES // (self.short * dtype.itemsize), least)

    def _empty(self, rows: int, dtype: DType) -> Array:
        return self.algebra.empty(rows, self.short, dtype, "C" if self._by_rows else "F")

    def _in_memory_order(self) -> Dense:
        """For entry-by-entry work, which is quickest in tiles that are runs of memory."""
        if self._by_rows or self.short < COLUMN_RUN:
            return self
        other = copy.copy(self)
        other._tall, other._by_rows, other._copy = self._tall.T, True, None
        other.wide, other.long, other.short = not self.wide, self.short, self.long
        return other

    def _over_tiles[Value](
        self,
        task: Callable[[Tiles], Value],
        dtype: DType,
        work: float,
        height: int | None = None,
        threads: int | None = None,
    ) -> list[Value]:
        """Run ``task`` on each thread's tiles of ``T``, converting them as they are needed."""
        ready = self._ready(dtype)
        if ready is None:
            height = height or self._tile_height(dtype)

        def tiles(pieces: Iterator[slice]) -> Tiles:
            if ready is not None:
                yield from ((rows, ready[rows]) for rows in pieces)
                return
            scratch = self._empty(min(height or self.long, self.long), dtype)
            order: Any = "C" if self._by_rows else "F"
            for rows in pieces:
                tile = np.ndarray(
                    (rows.stop - rows.start, self.short), dtype, scratch.ravel("K"), order=order
                )
                yield rows, self._convert(rows, tile)

        row_work = self.short * max(work, READ)
        return self.algebra.over_rows(
            lambda p: task(tiles(p)), self.long, row_work, height, threads
        )

    def keep(self, dtype: DType | None, budget: int | None = None) -> int:
        if dtype is not None and self._ready(dtype) is not None:
            return 0 if self._copy is None else self._copy.nbytes
        self._copy = None
        if dtype is None or dtype != single(dtype):
            return 0
        if not memory.fits(2 * self._A.size * dtype.itemsize, budget):  # half is for the basis
            return 0
        source = self._in_memory_order()
        kept, height = source._empty(source.long, dtype), source._tile_height(dtype)
        self.algebra.for_rows(
            lambda r: source._convert(r, kept[r]), source.long, READ * source.short, height
        )
        self._copy = kept if source is self else kept.T
        return kept.nbytes

    def times(self, X: Array) -> Array:
        Y = self.algebra.empty(self.long, X.shape[1], X.dtype)

        def task(tiles: Tiles) -> None:
            for rows, tile in tiles:
                self.algebra.multiply(tile, X, Y[rows])

        self._over_tiles(task, X.dtype, X.shape[1])
        return Y

    def adjoint(self, Y: Array) -> Array:
        def add(rows: slice, tile: Array, total: Array) -> None:
            self.algebra.multiply(tile.T, Y[rows].conj(), total, add=True)

        return self._fold(add, Y.shape[1], Y.dtype).conj()

    def normal(self, X: Array) -> Array:
        if not self._by_rows and self._ready(X.dtype) is not None:
            return super().normal(X)  # no tile of useful height would stay in the cache
        fused = self.algebra.has_kernels(X.dtype)  # they cut their own tiles
        return self._fold(
            lambda _, tile, total: self.algebra.add_normal(tile, X, total),
            X.shape[1],
            X.dtype,
            None if fused else self._tile_height(X.dtype),
        )

    def gram(self, dtype: DType) -> Array:
        compiled = self.algebra.has_kernels(dtype)
        height = max(GRAM_ROWS[compiled], self._tile_height(dtype) // 2)
        threads = max(2, self.long // self.short)  # each holds a Gram matrix

        def add(_: slice, tile: Array, total: Array) -> None:
            if compiled and not self._by_rows:
                from eckart._engine.kernels.entrywise import transposer

                runs, tile = np.ascontiguousarray(tile.T), aligned((len(tile), self.short), dtype)
                transposer(dtype)(runs, tile)
            self.algebra.add_gram(tile, total)

        return mirrored(self._fold(add, self.short, dtype, height, threads))

    def _fold(
        self,
        add: Callable[[slice, Array, Array], None],
        columns: int,
        dtype: DType,
        height: int | None = None,
        threads: int | None = None,
    ) -> Array:
        """The sum of what ``add(rows, tile, total)`` adds for each tile."""

        def task(tiles: Tiles) -> Array:
            recent, earlier, count = self.algebra.accumulator(self.short, columns, dtype), None, 0
            for rows, tile in tiles:
                if count >= SUM_ROWS:
                    earlier = recent.copy() if earlier is None else add_up([earlier, recent])
                    recent[:], count = 0, 0
                add(rows, tile, recent)
                count += len(tile)
            return recent if earlier is None else add_up([recent, earlier])

        if height is None and self._ready(dtype) is not None:
            height = SUM_ROWS
        total, *others = self._over_tiles(task, dtype, columns, height, threads)
        self.algebra.add(total, others)
        return total[:, :columns]

    def to_dense(self) -> Array:
        dtype = double(self.dtype)
        ready = self._ready(dtype)
        return (
            self._convert(slice(0, self.long), self._empty(self.long, dtype))
            if ready is None
            else ready
        )

    def distance(self, left: Array, right: Array) -> float:
        right = np.ascontiguousarray(right, left.dtype)

        def task(tiles: Tiles) -> float:
            total = 0.0
            for rows, tile in tiles:
                rest = left[rows] @ right
                rest -= tile
                total += _sum_of_squares(rest)
            return total

        height = max(256, self._tile_height(left.dtype))
        return sum(self._over_tiles(task, left.dtype, len(right) + READ, height))

    def survey(self, sums: bool) -> tuple[float, Array | None]:
        if sums and (found := self._compiled_moments()) is not None:
            return float(found[1].sum()), found[0]
        total, columns = self._in_memory_order()._reduce(self.dtype, [unchanged] * sums, norm=True)
        return total, columns[0] if sums else None

    def sums_and_squares(self) -> list[Array]:
        found = self._compiled_moments()
        return super().sums_and_squares() if found is None else list(found)

    def _compiled_moments(self) -> Array | None:
        A = self._A
        by_columns = A.flags.f_contiguous and len(A) >= LONG_COLUMN
        kernels = self._entrywise(A.T if by_columns else A)
        if kernels is None or self.weight is not None:
            return None
        shift = self._as_doubles()[0]

        def moments(rows: slice, columns: slice = slice(None)) -> Array:
            total = np.zeros((2, len(shift[columns])))
            for tile, times in joined(A[rows, columns]):
                part = np.zeros((2, tile.shape[1]))
                kernels.moment_adder(A.dtype)(tile, np.tile(shift[columns], times), *part)
                total += part.reshape(2, times, -1).sum(axis=1)
            return total

        def down(columns: slice) -> Array:
            pieces = cut(len(A), MOMENT_ROWS * LONG_ROW)
            each = (slice(j, j + 1) for j in range(columns.start, columns.stop))
            return np.hstack([add_up([moments(rows, one) for rows in pieces]) for one in each])

        if by_columns:
            return np.hstack(self.algebra.for_rows(down, A.shape[1], READ * len(A)))
        height = MOMENT_ROWS * max(LONG_ROW // A.shape[1], 1)
        shares = self.algebra.over_rows(
            lambda pieces: reduce(iadd, map(moments, pieces), 0), len(A), READ * A.shape[1], height
        )
        return add_up(shares)

    def column_sums(self, functions: Sequence[Entrywise]) -> list[Array]:
        return self._in_memory_order()._reduce(double(self.dtype), functions, norm=False)[1]

    def _reduce(
        self, dtype: DType, functions: Sequence[Entrywise], norm: bool
    ) -> tuple[float, list[Array]]:
        def task(tiles: Tiles) -> tuple[float, Array]:
            total, sums = 0.0, np.zeros((len(functions), self.shape[1]), double(dtype))
            for rows, tile in tiles:
                total += _sum_of_squares(tile) if norm else 0.0
                for row, function in zip(sums, functions, strict=True):
                    part = function(tile.T if self.wide else tile)
                    row[rows if self.wide else ...] += np.ones(len(part), part.dtype) @ part
            return total, sums

        shares = self._over_tiles(task, dtype, READ, self._tile_height(dtype))
        return sum(share[0] for share in shares), list(add_up([share[1] for share in shares]))

    def require_finite(self, first_row: int = 0) -> None:
        require_finite(self._A, (first_row, 0))


def _sum_of_squares(tile: Array) -> float:
    runs = tile if tile.strides[1] == tile.itemsize else tile.T
    if runs.flags.c_contiguous:  # unlike vecdot on a few rows, this releases the GIL
        return float(np.vdot(runs, runs).real)
    return float(np.vecdot(runs, runs).real.sum(dtype=float))
