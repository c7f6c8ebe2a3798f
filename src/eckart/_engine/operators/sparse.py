"""A SciPy sparse matrix. CSR and CSC are used where they lie; other formats are converted."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from eckart._base.aligned import CACHE_LINE
from eckart._base.errors import InputError
from eckart._base.types import KERNEL_TYPES, Array, DType, double
from eckart._engine.operators.algebra import READ, Algebra
from eckart._engine.operators.compressed import ENTRY_WORK, Compressed
from eckart._engine.operators.dense import Dense
from eckart._engine.operators.split import Split
from eckart._engine.operators.storage import NARROW_RANK, Entrywise, Storage, unchanged
from eckart._io.arrays import require_finite

RUN = 1 << 16  # stored entries converted at a time


def canonical(A: Any, algebra: Algebra) -> Any:
    """CSR or CSC with no entry listed twice, and with indices that the kernels can trust."""
    if A.format not in ("csr", "csc"):
        return canonical(A.tocsr() if A.shape[0] >= A.shape[1] else A.tocsc(), algebra)
    lines, width = A.shape if A.format == "csr" else A.shape[::-1]
    indptr, indices = A.indptr, A.indices
    valid = len(indptr) == lines + 1 and indptr[0] == 0 and not (indptr[1:] < indptr[:-1]).any()
    valid = valid and indptr[-1] <= min(len(indices), len(A.data))
    if valid and algebra.compiled:
        valid, repeats = _inspect(Compressed(*_arrays(A), width, algebra))
    elif valid:
        used = indices[: indptr[-1]]
        valid, repeats = ((used >= 0) & (used < width)).all(), True
    if not valid:
        raise InputError(
            f"The sparse matrix's indices or indptr point outside its shape {A.shape}. "
            "Build it again; A.check_format() says what is wrong."
        )
    if repeats:
        A = A.copy()
        A.sum_duplicates()
    return A


def _arrays(A: Any) -> tuple[Array, Array, Array]:
    indptr, indices, data = map(np.ascontiguousarray, (A.indptr, A.indices, A.data))
    return indptr, indices[: indptr[-1]], data[: indptr[-1]]


def _inspect(matrix: Compressed) -> tuple[bool, bool]:
    from eckart._engine.kernels.entries import inspect

    def task(pieces: Iterator[slice]) -> list[tuple[bool, bool]]:
        scratch = np.zeros(matrix.columns, matrix.indptr.dtype)
        return [inspect(*matrix.arrays(rows)[:2], scratch) for rows in pieces]

    shares = matrix.algebra.team.run(task, matrix.pieces, matrix.folding_threads)
    valid, repeats = zip(*(found for share in shares for found in share), strict=True)
    return all(valid), any(repeats)


class Sparse(Split):
    def __init__(self, A: Any, algebra: Algebra, wide: bool | None = None) -> None:
        super().__init__(A, algebra, wide)
        self._A = A
        self._by_rows = A.format == "csr"
        self._indptr, self._indices, self._data = _arrays(A)
        self._packed: Compressed | None = None
        self._current: Compressed | None = None

    @property
    def work(self) -> float:
        return ENTRY_WORK * (len(self._data) + 4 * self.long)

    def transformed(self, shift: Array | None, weight: Array | None) -> Self:
        other = super().transformed(shift, weight)
        other._current = other._packed = None
        return other

    def _dense_columns(self, columns: Array) -> Storage:
        return Dense(self._A[:, columns].toarray(), self.algebra)

    def _values(self, dtype: DType, function: Entrywise = unchanged) -> Array:
        """The stored entries, weighted, and fit for products in ``dtype``."""
        data, weight = self._data, self.weight
        readable = data.dtype == dtype or (
            self.algebra.compiled and data.dtype.char in KERNEL_TYPES
        )
        if weight is None and readable and function is unchanged:
            return data
        values = np.empty(len(data), dtype)

        def convert(run: slice) -> None:
            part = data[run] if weight is None else data[run] * weight[self._columns(run)]
            values[run] = part if function is unchanged else function(part.astype(dtype))

        self.algebra.for_rows(convert, len(data), 2 * READ, RUN)
        return values

    def _columns(self, run: slice) -> Array:
        if self._by_rows:
            return self._indices[run]
        first, last = np.searchsorted(self._indptr, [run.start, run.stop - 1], "right") - 1
        counts = np.diff(self._indptr[first : last + 2].clip(run.start, run.stop))
        return np.repeat(np.arange(first, last + 1), counts)

    def _compressed(self, values: Array) -> Compressed:
        width = self.shape[self._by_rows]
        return Compressed(self._indptr, self._indices, values, width, self.algebra)

    def _matrix(self, dtype: DType) -> Compressed:
        if self._current is None or not (
            self._current.data is self._data or self._current.data.dtype == dtype
        ):
            self._current = None  # never hold two converted copies
            self._current = self._compressed(self._values(dtype))
        return self._current

    def keep(self, dtype: DType | None, budget: int | None = None) -> int:
        if dtype is None or (self._packed is not None and self._packed.data.dtype != dtype):
            self._packed = None
        if dtype is None:
            return 0
        if self._packed is None:
            matrix, transposed = self._matrix(dtype), self._by_rows == self.wide
            if matrix.compiled and self._full is None:
                from eckart._engine.operators.packing import pack, worth_packing

                if worth_packing(matrix, transposed, dtype, budget):
                    self._packed, self._current = pack(matrix, transposed, dtype), None
            if self._packed is None:
                return 0 if matrix.data is self._data else matrix.data.nbytes
        return self._packed.data.nbytes + self._packed.indices.nbytes

    def block_width(self, dtype: DType, rank: int) -> int:
        return 8 if rank <= NARROW_RANK else max(CACHE_LINE // dtype.itemsize, 8)

    def _stored_product(self, X: Array, transposed: bool) -> Array:
        matrix = self._matrix(X.dtype)
        return matrix.gather(X) if self._by_rows != transposed else matrix.scatter(X)

    def normal(self, X: Array) -> Array:
        if self._packed is not None and X.dtype == self._packed.data.dtype:
            return self._packed.normal(X)
        matrix = self._matrix(X.dtype)
        fused = matrix.compiled and self._full is None and self._by_rows != self.wide
        return matrix.normal(X) if fused else super().normal(X)

    def survey(self, sums: bool) -> tuple[float, Array | None]:
        values = self._matrix(self.dtype).data

        def squares(run: slice) -> float:
            part = values[run].astype(self.dtype, copy=False)
            return float(np.vdot(part, part).real)

        total = sum(self.algebra.for_rows(squares, len(values), READ, RUN))
        return total, self.column_sums([unchanged])[0] if sums else None

    def _stored_sums(self, function: Entrywise) -> Array:
        dtype = double(self.dtype)
        matrix = self._compressed(self._values(dtype, function))
        ones = np.ones((self.shape[0], 1), dtype)
        return (matrix.scatter if self._by_rows else matrix.gather)(ones)[:, 0]

    def require_finite(self, first_row: int = 0) -> None:
        require_finite(self._A, (first_row, 0))
