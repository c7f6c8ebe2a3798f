"""The storages of dense and sparse matrices that stay on a torch or CuPy device.

Only calls that both libraries spell alike are made here, so axes are passed by position.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from eckart._base.devices import Entries, device_of, dtype_of
from eckart._base.types import Array, DType, double, single
from eckart._engine.operators.device import DeviceAlgebra
from eckart._engine.operators.sparse import canonical
from eckart._engine.operators.split import ENTRY_WORK, ROW_START, Split
from eckart._engine.operators.storage import NARROW_RANK, Entrywise, Storage, squared, unchanged
from eckart._io.arrays import is_sparse, refuse_non_finite


def on_device(A: Any, algebra: DeviceAlgebra) -> Storage:
    """Move a host matrix, or one of the device's library, to the device and wrap it."""
    entries = _sparse_entries(A, algebra)
    if entries is None:
        return DeviceDense(algebra.put(A), algebra)
    moved = Entries(
        rows=algebra.put(entries.rows),
        columns=algebra.put(entries.columns),
        values=algebra.put(entries.values),
        shape=entries.shape,
    )
    return DeviceSparse(moved, algebra)


def _sparse_entries(A: Any, algebra: DeviceAlgebra) -> Entries | None:
    """List a sparse matrix's entries row by row, wherever it is. A dense one gives None."""
    if is_sparse(A):
        by_rows = canonical(A, algebra.host).tocsr().sorted_indices().tocoo()
        return Entries(by_rows.row, by_rows.col, by_rows.data, A.shape)
    origin = device_of(A)
    return None if origin is None else origin.entries(A)


def _block_width(rank: int) -> int:
    """Choose wide blocks, since each step of a solver waits for the host several times."""
    return 32 if rank <= 2 * NARROW_RANK else 64


class DeviceDense(Storage):
    """A dense array on a device. Its tiles are shifted, weighted and converted as they are used."""

    algebra: DeviceAlgebra
    fast_gram = True

    def __init__(self, A: Any, algebra: DeviceAlgebra) -> None:
        super().__init__(A, algebra)
        self._tall = A.T if self.wide else A
        """``T`` before its shift and weight."""
        self._kept: Any = None
        """All of ``T``, converted by ``keep``."""

    @property
    def work(self) -> float:
        return self.long * self.short

    def block_width(self, dtype: DType, rank: int) -> int:
        return _block_width(rank)

    def keep(self, dtype: DType | None, budget: int | None = None) -> int:
        """The budget and the bytes that are returned are the host's, of which this takes none."""
        if dtype is None or dtype != single(dtype):
            self._kept = None
            return 0
        size = self.long * self.short * dtype.itemsize
        ready = self.shift is None and self.weight is None and dtype_of(self._tall) == dtype
        room = self.algebra.device.free_bytes()
        fits = 2 * size <= room  # as much again is left for the solver's basis
        if self._kept is None and not ready and fits:
            converted = self.algebra.empty(self.long, self.short, dtype)
            for rows, tile in self._tiles(dtype):
                converted[rows] = tile
            self._kept = converted
        return 0

    def _tiles(self, dtype: DType) -> Iterator[tuple[slice, Any]]:
        """Yield ``T`` in this type a tile at a time, each with its rows."""
        algebra = self.algebra
        shift = None if self.shift is None else algebra.put(self.shift)
        weight = None if self.weight is None else algebra.put(self.weight)
        for rows in algebra.tiles(self.long, self.short):
            if self._kept is not None and dtype_of(self._kept) == dtype:
                yield rows, self._kept[rows]
                continue
            # In a wide matrix, the rows of T are the columns that the two vectors run over.
            of_tile = (rows, None) if self.wide else ...
            tile = self._tall[rows]
            if shift is not None or weight is not None:
                tile = algebra.cast(tile, double(self.dtype))
            if shift is not None:
                tile = tile - shift[of_tile]
            if weight is not None:
                tile = tile * weight[of_tile]
            tile = algebra.cast(tile, dtype)
            yield rows, tile

    def times(self, X: Array) -> Array:
        dtype = dtype_of(X)
        Y: Array = self.algebra.empty(self.long, X.shape[1], dtype)
        for rows, tile in self._tiles(dtype):
            Y[rows] = tile @ X
        return Y

    def adjoint(self, Y: Array) -> Any:
        dtype = dtype_of(Y)
        parts = (tile.conj().T @ Y[rows] for rows, tile in self._tiles(dtype))
        return self._sum_in_double(parts, dtype)

    def normal(self, X: Array) -> Any:
        dtype = dtype_of(X)
        parts = (tile.conj().T @ (tile @ X) for _, tile in self._tiles(dtype))
        return self._sum_in_double(parts, dtype)

    def gram(self, dtype: DType) -> Array:
        parts = (tile.conj().T @ tile for _, tile in self._tiles(dtype))
        return self.algebra.get(self._sum_in_double(parts, dtype))

    def _sum_in_double(self, parts: Iterator[Any], dtype: DType) -> Any:
        """Sum the parts in double precision, and round the total to ``dtype``."""
        total = sum(self.algebra.cast(part, double(dtype)) for part in parts)
        return self.algebra.cast(total, dtype)

    def distance(self, left: Array, right: Array) -> float:
        dtype = dtype_of(left)
        right = self.algebra.cast(right, dtype)
        parts = (self._squared_norm(tile - left[rows] @ right) for rows, tile in self._tiles(dtype))
        return float(sum(parts))

    def survey(self, sums: bool) -> tuple[float, Array | None]:
        parts = (self._squared_norm(tile) for _, tile in self._tiles(self.dtype))
        squared_norm = float(sum(parts))
        column_sums = self.column_sums([unchanged])[0] if sums else None
        return squared_norm, column_sums

    def _squared_norm(self, tile: Any) -> Any:
        """Sum a tile's squares, over its rows in double precision. The sum stays on the device."""
        row_lengths = self.algebra.device.xp.linalg.norm(tile, None, 1)  # Euclidean, along axis 1
        return squared(self.algebra.cast(row_lengths, np.dtype(float))).sum()

    def column_sums(self, functions: Sequence[Entrywise]) -> list[Array]:
        dtype = double(self.dtype)
        sums = self.algebra.put(np.zeros((len(functions), self.shape[1]), dtype))
        for rows, tile in self._tiles(dtype):
            for index, function in enumerate(functions):
                if self.wide:  # the tile's rows are columns of S
                    sums[index, rows] += function(tile).sum(1)
                else:
                    sums[index, :] += function(tile).sum(0)
        return list(self.algebra.get(sums))

    def require_finite(self, first_row: int = 0) -> None:
        xp = self.algebra.device.xp
        for rows in self.algebra.tiles(self.long, self.short):
            tile = self._tall[rows]
            places = xp.argwhere(~xp.isfinite(tile))
            if len(places):
                i, j = places[0].tolist()
                row, column = (j, rows.start + i) if self.wide else (rows.start + i, j)
                refuse_non_finite(first_row + row, column, tile[i, j].item())


class _Pattern(NamedTuple):
    """Where a CSR matrix's entries are."""

    indptr: Any
    indices: Any


class DeviceSparse(Split):
    """A sparse matrix on a device.

    The matrix and its transpose are both held as CSR, because scattering is slow on a GPU.
    """

    algebra: DeviceAlgebra

    def __init__(self, entries: Entries, algebra: DeviceAlgebra) -> None:
        super().__init__(entries, algebra)
        height, width = self.shape
        largest_index = max(len(entries.values), self.long)
        index_type = np.dtype(np.int32 if largest_index < 2**31 else np.int64)
        rows = algebra.cast(entries.rows, index_type)
        columns = algebra.cast(entries.columns, index_type)
        self._entries = Entries(rows, columns, entries.values, self.shape)

        place_by_columns = algebra.cast(columns, np.dtype(np.int64)) * height + rows
        order = algebra.device.xp.argsort(place_by_columns)
        del place_by_columns  # as large as the matrix
        self._order_by_columns = order
        self._pattern = _Pattern(self._indptr(rows, height), columns)
        self._transposed_pattern = _Pattern(self._indptr(columns[order], width), rows[order])
        self._matrices: dict[tuple[DType, bool], Any] = {}
        """The weighted CSR matrices made so far, by their type and whether they are transposed."""

    def _indptr(self, sorted_lines: Any, count: int) -> Any:
        """Find where each of ``count`` rows or columns starts, given each entry's, in order."""
        algebra = self.algebra
        index_type = dtype_of(sorted_lines)
        lines = algebra.put(np.arange(count + 1, dtype=index_type))
        starts = algebra.device.xp.searchsorted(sorted_lines, lines)
        return algebra.cast(starts, index_type)

    @property
    def work(self) -> float:
        return ENTRY_WORK * (len(self._entries.values) + ROW_START * self.long)

    def block_width(self, dtype: DType, rank: int) -> int:
        return _block_width(rank)

    def transformed(self, shift: Array | None, weight: Array | None) -> Self:
        other = super().transformed(shift, weight)
        other._matrices = {}
        return other

    def survey(self, sums: bool) -> tuple[float, Array | None]:
        squared_norm = float(squared(self._values(double(self.dtype))).sum())
        column_sums = self.column_sums([unchanged])[0] if sums else None
        return squared_norm, column_sums

    def require_finite(self, first_row: int = 0) -> None:
        xp = self.algebra.device.xp
        rows, columns, values, _ = self._entries
        places = xp.argwhere(~xp.isfinite(values))
        if len(places):
            (first,) = places[0].tolist()
            row = first_row + rows[first].item()
            refuse_non_finite(row, columns[first].item(), values[first].item())

    def _dense_columns(self, columns: Array) -> Storage:
        algebra = self.algebra
        entries = self._entries
        # Each column's place in the dense matrix, or -1 if it has none; then each entry's.
        place_of_column = np.full(self.shape[1], -1)
        place_of_column[columns] = np.arange(len(columns))
        places = algebra.put(place_of_column)[entries.columns]
        chosen = places >= 0

        dense = algebra.empty(self.shape[0], len(columns), self.dtype)
        dense[...] = 0
        values = algebra.cast(entries.values[chosen], self.dtype)
        dense[entries.rows[chosen], places[chosen]] = values
        return DeviceDense(dense, algebra)

    def _stored_product(self, X: Array, *, transposed: bool) -> Any:
        dtype = dtype_of(X)
        key = (dtype, transposed)
        if key not in self._matrices:
            # Matrices of one type only are held at a time.
            self._matrices = {held: S for held, S in self._matrices.items() if held[0] == dtype}
            self._matrices[key] = self._csr(self._values(dtype), transposed=transposed)
        return self._matrices[key] @ self.algebra.cast(X, dtype)

    def _stored_sums(self, function: Entrywise) -> Array:
        algebra = self.algebra
        dtype = double(self.dtype)
        transpose = self._csr(algebra.cast(function(self._values(dtype)), dtype), transposed=True)
        ones = algebra.put(np.ones((self.shape[0], 1), dtype))
        return algebra.get(transpose @ ones)[:, 0]

    def _values(self, dtype: DType) -> Any:
        """Return the stored entries in this type, weighted in double precision first."""
        algebra = self.algebra
        values = self._entries.values
        if self.weight is not None:
            weights = algebra.put(self.weight)[self._entries.columns]
            values = algebra.cast(values, double(self.dtype)) * weights
        return algebra.cast(values, dtype)

    def _csr(self, values: Any, *, transposed: bool) -> Any:
        """Make the library's CSR matrix, or its transpose's, with these values as the entries."""
        device = self.algebra.device
        if not transposed:
            return device.csr(*self._pattern, values, self.shape)
        values = values[self._order_by_columns]
        return device.csr(*self._transposed_pattern, values, self.shape[::-1])
