"""``Dense``: the storage of a NumPy array. Every product is a sweep over its tiles."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from eckart._base.aligned import aligned
from eckart._base.types import Array, DType, double
from eckart._engine.operators.algebra import BRIEF_WORK, add_up, mirrored
from eckart._engine.operators.dense_tiles import DenseTiles, Tiles
from eckart._engine.operators.storage import Entrywise, unchanged
from eckart._engine.operators.tiles import KERNEL_GRAM_ROWS, READ, SUM_ROWS
from eckart._io.arrays import require_finite

type AddTile = Callable[[slice, Array, Array], None]
"""Takes a tile's rows, the tile, and the total to add that tile's part to."""

BLAS_GRAM_ROWS = 4096  # the height of tile at which BLAS forms a Gram matrix at full speed
MIN_DISTANCE_ROWS = 256  # in a tile of ``distance``, since each tile reads all the right factor
LONG_COLUMN = 200_000  # entries in a column that repay a kernel call of their own


class Dense(DenseTiles):
    """A NumPy array of any order and type, multiplied where it lies."""

    fast_gram = True

    @property
    def work(self) -> float:
        return self._A.size

    def times(self, X: Array) -> Array:
        if (T := self._brief(X.shape[1], X.dtype)) is not None:
            return np.asarray(T @ X)
        Y = self.algebra.empty(self.long, X.shape[1], X.dtype)

        def multiply_share(tiles: Tiles) -> None:
            for rows, tile in tiles:
                self.algebra.multiply(tile, X, Y[rows])

        self._over_tiles(multiply_share, X.dtype, entry_work=X.shape[1])
        return Y

    def adjoint(self, Y: Array) -> Array:
        if (T := self._brief(Y.shape[1], Y.dtype)) is not None:
            return np.asarray(T.conj().T @ Y)

        # The conjugate of Tᵀ conj(Y), so that no tile is copied to conjugate it.
        def add_tile(rows: slice, tile: Array, total: Array) -> None:
            self.algebra.multiply(tile.T, Y[rows].conj(), total, add=True)

        return self._sum_over_tiles(add_tile, Y.shape[1], Y.dtype).conj()

    def normal(self, X: Array) -> Array:
        if not self._row_major and self._ready(X.dtype) is not None:
            return super().normal(X)  # two passes: no tile of useful height would stay in the cache

        def add_tile(rows: slice, tile: Array, total: Array) -> None:
            self.algebra.add_normal(tile, X, total)

        # The kernels cut their own tiles.
        height = None if self.algebra.has_kernels(X.dtype) else self._tile_height(X.dtype)
        return self._sum_over_tiles(add_tile, X.shape[1], X.dtype, height=height)

    def gram(self, dtype: DType) -> Array:
        if (T := self._brief(self.short // 2, dtype)) is not None:
            return np.asarray(T.conj().T @ T)
        by_kernel = self.algebra.has_kernels(dtype)

        def add_tile(rows: slice, tile: Array, total: Array) -> None:
            if by_kernel and not self._row_major:
                tile = _with_contiguous_rows(tile)
            self.algebra.add_gram(tile, total)

        full_speed_rows = KERNEL_GRAM_ROWS if by_kernel else BLAS_GRAM_ROWS
        height = max(full_speed_rows, self._tile_height(dtype) // 2)
        # Each thread holds a Gram matrix. Beyond two, they may take up as much as T itself.
        threads = max(2, self.long // self.short)
        upper = self._sum_over_tiles(add_tile, self.short, dtype, height=height, threads=threads)
        return mirrored(upper)

    def _brief(self, width: int, dtype: DType) -> Array | None:
        """Return ``T``, if one call of BLAS is the quickest way to a product of this width."""
        is_brief = self._A.size * width <= BRIEF_WORK and self.long <= SUM_ROWS
        return self._ready(dtype) if is_brief and not self.algebra.compiled else None

    def _sum_over_tiles(
        self,
        add_tile: AddTile,
        columns: int,
        dtype: DType,
        height: int | None = None,
        threads: int | None = None,
    ) -> Array:
        """Sum what ``add_tile`` adds for each tile, a block of ``columns`` short vectors."""

        def sum_share(tiles: Tiles) -> Array:
            # In two stages, so that no running sum has many more than SUM_ROWS terms.
            recent = self.algebra.accumulator(self.short, columns, dtype)
            recent_rows = 0
            earlier = None
            for rows, tile in tiles:
                if recent_rows >= SUM_ROWS:
                    earlier = recent.copy() if earlier is None else add_up([earlier, recent])
                    recent.fill(0)
                    recent_rows = 0
                add_tile(rows, tile, recent)
                recent_rows += len(tile)
            return recent if earlier is None else add_up([recent, earlier])

        if height is None and self._ready(dtype) is not None:
            height = SUM_ROWS
        total, *others = self._over_tiles(
            sum_share, dtype, entry_work=columns, height=height, threads=threads
        )
        self.algebra.add(total, others)
        return total[:, :columns]

    def distance(self, left: Array, right: Array) -> float:
        dtype = left.dtype
        right = np.ascontiguousarray(right, dtype)

        def sum_share(tiles: Tiles) -> float:
            total = 0.0
            for rows, tile in tiles:
                difference = left[rows] @ right
                difference -= tile
                total += _sum_of_squares(difference)
            return total

        height = max(MIN_DISTANCE_ROWS, self._tile_height(dtype))
        return sum(self._over_tiles(sum_share, dtype, entry_work=len(right) + READ, height=height))

    def survey(self, sums: bool) -> tuple[float, Array | None]:
        if not sums and (T := self._brief(READ, self.dtype)) is not None:
            return _sum_of_squares(T), None
        if not sums:
            squared_norm, _ = self._in_memory_order()._measure(self.dtype, [], norm=True)
            return squared_norm, None
        moments = self._moments_by_kernel()
        if moments is not None:
            column_sums, squares = moments
            return float(squares.sum()), column_sums
        squared_norm, found = self._in_memory_order()._measure(self.dtype, [unchanged], norm=True)
        return squared_norm, found[0]

    def sums_and_squares(self) -> list[Array]:
        moments = self._moments_by_kernel()
        return super().sums_and_squares() if moments is None else list(moments)

    def column_sums(self, functions: Sequence[Entrywise]) -> list[Array]:
        _, sums = self._in_memory_order()._measure(double(self.dtype), functions, norm=False)
        return sums

    def _moments_by_kernel(self) -> Array | None:
        """Measure the columns' sums and sums of squares, as two rows, if the kernel can."""
        A = self._A
        by_columns = A.flags.f_contiguous and len(A) >= LONG_COLUMN
        runs = A.T if by_columns else A
        if self._entrywise_kernels(runs) is None or self.weight is not None:
            return None
        from eckart._engine.operators import dense_moments  # which loads Numba

        shift, _ = self._shift_and_weight(slice(None))
        if by_columns:
            return dense_moments.down_columns(A, shift, self.algebra)
        return dense_moments.along_rows(A, shift, self.algebra)

    def _measure(
        self, dtype: DType, functions: Sequence[Entrywise], *, norm: bool
    ) -> tuple[float, list[Array]]:
        """Measure, in one pass by NumPy, the squared norm and each function's column sums.

        Without ``norm``, the squared norm is left at zero.
        """

        def sum_share(tiles: Tiles) -> tuple[float, Array]:
            squared_norm = 0.0
            all_sums = np.zeros((len(functions), self.shape[1]), double(dtype))
            for rows, tile in tiles:
                if norm:
                    squared_norm += _sum_of_squares(tile)
                part_of_S = tile.T if self.wide else tile
                columns = rows if self.wide else slice(None)
                for sums, function in zip(all_sums, functions, strict=True):
                    values = function(part_of_S)
                    sums[columns] += np.ones(len(values), values.dtype) @ values
            return squared_norm, all_sums

        height = self._tile_height(dtype)
        shares = self._over_tiles(sum_share, dtype, entry_work=READ, height=height)
        squared_norms, sums = zip(*shares, strict=True)
        return sum(squared_norms), list(add_up(list(sums)))

    def require_finite(self, first_row: int = 0) -> None:
        require_finite(self._A, (first_row, 0))


def _with_contiguous_rows(tile: Array) -> Array:
    """Copy a column-major tile into the row-major layout that the Gram kernel needs."""
    from eckart._engine.kernels.entrywise import transposer

    columns = np.ascontiguousarray(tile.T)
    row_major = aligned((len(tile), tile.shape[1]), tile.dtype)
    transposer(tile.dtype)(columns, row_major)
    return row_major


def _sum_of_squares(tile: Array) -> float:
    """Sum the squared magnitudes of a tile in either order, without a temporary array."""
    runs = tile if tile.strides[1] == tile.itemsize else tile.T
    if runs.flags.c_contiguous:  # unlike vecdot on a few rows, this releases the GIL
        return float(np.vdot(runs, runs).real)
    return float(np.vecdot(runs, runs).real.sum(dtype=float))
