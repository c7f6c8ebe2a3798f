"""Dense and sparse matrices that stay on a torch or CuPy device."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from eckart._base.devices import Entries, device_of, dtype_of
from eckart._base.types import Array, DType, double, single
from eckart._engine.operators.compressed import ENTRY_WORK
from eckart._engine.operators.device import DeviceAlgebra
from eckart._engine.operators.sparse import canonical
from eckart._engine.operators.split import Split
from eckart._engine.operators.storage import NARROW_RANK, Entrywise, Storage, squared, unchanged
from eckart._io.arrays import is_sparse, refuse_non_finite


def on_device(A: Any, algebra: DeviceAlgebra) -> Storage:
    """``A`` is a host matrix, or one of the device's library."""
    if is_sparse(A):
        host = canonical(A, algebra.host).tocsr().sorted_indices().tocoo()
        entries = Entries(*map(algebra.put, (host.row, host.col, host.data)), A.shape)  # type: ignore[call-arg]
        return DeviceSparse(entries, algebra)
    if (origin := device_of(A)) and (found := origin.entries(A)):
        return DeviceSparse(Entries(*map(algebra.put, found[:3]), found.shape), algebra)  # type: ignore[call-arg]
    return DeviceDense(algebra.put(A), algebra)


def _block_width(rank: int) -> int:
    return 32 if rank <= 2 * NARROW_RANK else 64  # each step waits for the host several times


class DeviceDense(Storage):
    algebra: DeviceAlgebra
    fast_gram = True

    def __init__(self, A: Any, algebra: DeviceAlgebra) -> None:
        super().__init__(A, algebra)
        self._tall = A.T if self.wide else A
        self._copy: Any = None

    @property
    def work(self) -> float:
        return self.long * self.short

    def block_width(self, dtype: DType, rank: int) -> int:
        return _block_width(rank)

    def _tiles(self, dtype: DType) -> Iterator[tuple[slice, Any]]:
        algebra = self.algebra
        shift, weight = (None if v is None else algebra.put(v) for v in (self.shift, self.weight))
        for rows in algebra.tiles(self.long, self.short):
            if self._copy is not None and dtype_of(self._copy) == dtype:
                yield rows, self._copy[rows]
                continue
            tile, along = self._tall[rows], (rows, None) if self.wide else ...
            if shift is not None or weight is not None:
                tile = algebra.cast(tile, double(self.dtype))
            tile = tile if shift is None else tile - shift[along]
            yield rows, algebra.cast(tile if weight is None else tile * weight[along], dtype)

    def keep(self, dtype: DType | None, budget: int | None = None) -> int:
        if dtype is None or dtype != single(dtype):
            self._copy = None
            return 0
        size = self.long * self.short * dtype.itemsize
        plain = self.shift is None and self.weight is None and dtype_of(self._tall) == dtype
        room = min(self.algebra.device.free_bytes(), budget or np.inf)
        if self._copy is None and not plain and 2 * size <= room:
            kept = self.algebra.empty(self.long, self.short, dtype)
            for rows, tile in self._tiles(dtype):
                kept[rows] = tile
            self._copy = kept
        return 0 if self._copy is None else size

    def _sum(self, parts: Iterator[Any], dtype: DType) -> Any:
        total = sum(self.algebra.cast(part, double(dtype)) for part in parts)
        return self.algebra.cast(total, dtype)

    def times(self, X: Array) -> Array:
        Y: Array = self.algebra.empty(self.long, X.shape[1], dtype_of(X))
        for rows, tile in self._tiles(dtype_of(X)):
            Y[rows] = tile @ X
        return Y

    def adjoint(self, Y: Array) -> Any:
        dtype = dtype_of(Y)
        return self._sum((tile.conj().T @ Y[rows] for rows, tile in self._tiles(dtype)), dtype)

    def normal(self, X: Array) -> Any:
        dtype = dtype_of(X)
        return self._sum((tile.conj().T @ (tile @ X) for _, tile in self._tiles(dtype)), dtype)

    def gram(self, dtype: DType) -> Array:
        parts = (tile.conj().T @ tile for _, tile in self._tiles(dtype))
        return self.algebra.get(self._sum(parts, dtype))

    def distance(self, left: Array, right: Array) -> float:
        dtype = dtype_of(left)
        right = self.algebra.cast(right, dtype)
        return float(
            sum(self._norm2(tile - left[rows] @ right) for rows, tile in self._tiles(dtype))
        )

    def _norm2(self, tile: Any) -> Any:
        lengths = self.algebra.device.xp.linalg.norm(tile, None, 1)
        return squared(self.algebra.cast(lengths, np.dtype(float))).sum()

    def survey(self, sums: bool) -> tuple[float, Array | None]:
        total = float(sum(self._norm2(tile) for _, tile in self._tiles(self.dtype)))
        return total, self.column_sums([unchanged])[0] if sums else None

    def column_sums(self, functions: Sequence[Entrywise]) -> list[Array]:
        dtype = double(self.dtype)
        sums = self.algebra.put(np.zeros((len(functions), self.shape[1]), dtype))
        for rows, tile in self._tiles(dtype):
            for i, function in enumerate(functions):
                sums[i, rows if self.wide else slice(None)] += function(tile).sum(int(self.wide))
        return list(self.algebra.get(sums))

    def require_finite(self, first_row: int = 0) -> None:
        xp = self.algebra.device.xp
        for rows in self.algebra.tiles(self.long, self.short):
            for i, j in xp.argwhere(~xp.isfinite(self._tall[rows]))[:1].tolist():
                row, column = (j, rows.start + i) if self.wide else (rows.start + i, j)
                refuse_non_finite(first_row + row, column, self._tall[rows][i, j].item())


class DeviceSparse(Split):
    """The matrix and its transpose are both held as CSR: scattering is slow on a GPU."""

    algebra: DeviceAlgebra

    def __init__(self, entries: Entries, algebra: DeviceAlgebra) -> None:
        super().__init__(entries, algebra)
        xp = algebra.device.xp
        index = np.dtype("i4" if max(len(entries.values), self.long) < 2**31 else "i8")
        rows, columns = (algebra.cast(positions, index) for positions in entries[:2])
        self._entries = Entries(rows, columns, entries.values, self.shape)
        self._order = xp.argsort(algebra.cast(columns, np.dtype("i8")) * self.shape[0] + rows)

        def indptr(lines: Any, count: int) -> Any:
            marks = algebra.put(np.arange(count + 1, dtype=index))
            return algebra.cast(xp.searchsorted(lines, marks), index)

        self._patterns = (
            (indptr(rows, self.shape[0]), columns),
            (indptr(columns[self._order], self.shape[1]), rows[self._order]),
        )
        self._matrices: dict[tuple[DType, bool], Any] = {}

    @property
    def work(self) -> float:
        return ENTRY_WORK * (len(self._entries.values) + 4 * self.long)

    def block_width(self, dtype: DType, rank: int) -> int:
        return _block_width(rank)

    def transformed(self, shift: Array | None, weight: Array | None) -> Self:
        other = super().transformed(shift, weight)
        other._matrices = {}
        return other

    def _values(self, dtype: DType) -> Any:
        algebra, values = self.algebra, self._entries.values
        if self.weight is not None:
            weights = algebra.put(self.weight)[self._entries.columns]
            values = algebra.cast(values, double(self.dtype)) * weights
        return algebra.cast(values, dtype)

    def _csr(self, values: Any, transposed: bool) -> Any:
        values, shape = (
            (values[self._order], self.shape[::-1]) if transposed else (values, self.shape)
        )
        return self.algebra.device.csr(*self._patterns[transposed], values, shape)

    def _dense_columns(self, columns: Array) -> Storage:
        algebra, (rows, own, values, _) = self.algebra, self._entries
        positions = np.full(self.shape[1], -1)
        positions[columns] = np.arange(len(columns))
        position = algebra.put(positions)[own]
        dense, chosen = algebra.empty(self.shape[0], len(columns), self.dtype), position >= 0
        dense[...] = 0
        dense[rows[chosen], position[chosen]] = algebra.cast(values[chosen], self.dtype)
        return DeviceDense(dense, algebra)

    def _stored_product(self, X: Array, transposed: bool) -> Any:
        dtype = dtype_of(X)
        if (dtype, transposed) not in self._matrices:
            self._matrices = {key: S for key, S in self._matrices.items() if key[0] == dtype}
            self._matrices[dtype, transposed] = self._csr(self._values(dtype), transposed)
        return self._matrices[dtype, transposed] @ self.algebra.cast(X, dtype)

    def _stored_sums(self, function: Entrywise) -> Array:
        algebra, dtype = self.algebra, double(self.dtype)
        transpose = self._csr(algebra.cast(function(self._values(dtype)), dtype), True)
        return algebra.get(transpose @ algebra.put(np.ones((self.shape[0], 1), dtype)))[:, 0]

    def survey(self, sums: bool) -> tuple[float, Array | None]:
        total = float(squared(self._values(double(self.dtype))).sum())
        return total, self.column_sums([unchanged])[0] if sums else None

    def require_finite(self, first_row: int = 0) -> None:
        xp, entries = self.algebra.device.xp, self._entries
        for (i,) in xp.argwhere(~xp.isfinite(entries.values))[:1].tolist():
            row, column, value = (array[i].item() for array in entries[:3])
            refuse_non_finite(first_row + row, column, value)
