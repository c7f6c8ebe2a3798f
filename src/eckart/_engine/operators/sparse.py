"""``Sparse``: the storage of a SciPy sparse matrix.

CSR and CSC are used where they lie; other formats are converted.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from eckart._base.aligned import CACHE_LINE
from eckart._base.errors import InputError
from eckart._base.types import KERNEL_TYPES, Array, DType, double
from eckart._engine.operators.algebra import Algebra, add_up
from eckart._engine.operators.compressed import Compressed
from eckart._engine.operators.dense import Dense
from eckart._engine.operators.split import ENTRY_WORK, ROW_START, Split
from eckart._engine.operators.storage import NARROW_RANK, Entrywise, Storage, unchanged
from eckart._engine.operators.tiles import READ
from eckart._io.arrays import require_finite

LONG_SUM = 10_000  # terms, whose running sum in single precision would keep too few digits
FEW_ENTRIES = 500_000  # up to here, keeping a basis orthogonal costs more than the products
# The share of stored entries, and the short side, for a Gram matrix from tiles of this many rows.
FILLED = 0.04
NARROW = 500
GRAM_ROWS = 2048
RUN = 1 << 16  # stored entries converted at a time


class _Inspection(NamedTuple):
    """What a look at a compressed matrix's indices found."""

    valid: bool
    """Whether they all point inside the matrix."""
    may_repeat: bool
    """Whether an entry may be listed twice."""


def canonical(A: Any, algebra: Algebra) -> Any:
    """Return ``A`` as CSR or CSC, with no entry listed twice and indices that kernels can trust.

    ``A`` itself is never modified.
    """
    if A.format not in ("csr", "csc"):
        A = A.tocsr() if A.shape[0] >= A.shape[1] else A.tocsc()
    inspection = _inspect(A, algebra)
    if not inspection.valid:
        raise InputError(
            f"The sparse matrix's indices or indptr point outside its shape {A.shape}. "
            "Build it again; A.check_format() says what is wrong."
        )
    if inspection.may_repeat:
        A = A.copy()
        A.sum_duplicates()
    return A


def _inspect(A: Any, algebra: Algebra) -> _Inspection:
    """Check a CSR or CSC matrix's indptr, and then its indices."""
    lines, width = A.shape if A.format == "csr" else A.shape[::-1]
    indptr = A.indptr
    valid_indptr = (
        len(indptr) == lines + 1
        and indptr[0] == 0
        and not (indptr[1:] < indptr[:-1]).any()
        and indptr[-1] <= min(len(A.indices), len(A.data))
    )
    if not valid_indptr:
        return _Inspection(valid=False, may_repeat=True)
    if algebra.compiled:
        return _inspect_by_kernel(Compressed(*_arrays(A), width=width, algebra=algebra))
    used = A.indices[: indptr[-1]]
    inside = (used >= 0) & (used < width)
    return _Inspection(valid=inside.all(), may_repeat=True)


def _inspect_by_kernel(matrix: Compressed) -> _Inspection:
    """Check the indices and look for repeats, in one pass."""
    from eckart._engine.kernels.entries import inspect

    def inspect_share(pieces: Iterator[slice]) -> list[_Inspection]:
        scratch = np.zeros(matrix.columns, matrix.indptr.dtype)
        found = []
        for rows in pieces:
            indptr, indices, _ = matrix.arrays(rows)
            found.append(_Inspection(*inspect(indptr, indices, scratch)))
        return found

    shares = matrix.algebra.team.run(inspect_share, matrix.pieces, matrix.folding_threads)
    of_pieces = [inspection for share in shares for inspection in share]
    return _Inspection(
        valid=all(piece.valid for piece in of_pieces),
        may_repeat=any(piece.may_repeat for piece in of_pieces),
    )


def _arrays(A: Any) -> tuple[Array, Array, Array]:
    """Return the indptr, indices and data: contiguous, and without any spare room at the end."""
    indptr = np.ascontiguousarray(A.indptr)
    size = indptr[-1]
    indices = np.ascontiguousarray(A.indices)[:size]
    data = np.ascontiguousarray(A.data)[:size]
    return indptr, indices, data


class Sparse(Split):
    """A CSR or CSC matrix that ``canonical`` has returned."""

    def __init__(self, A: Any, algebra: Algebra, wide: bool | None = None) -> None:
        super().__init__(A, algebra, wide)
        self._A = A
        self._is_csr: bool = A.format == "csr"
        self._indptr, self._indices, self._data = _arrays(A)
        self._current: Compressed | None = None
        """The stored entries, as the latest product needed them."""
        self._packed: Compressed | None = None
        """The copy of ``T`` that ``keep`` made for ``normal``."""

    @property
    def work(self) -> float:
        return ENTRY_WORK * (len(self._data) + ROW_START * self.long)

    def block_width(self, dtype: DType, rank: int) -> int:
        # A narrow block needs more products, but a smaller basis.
        has_cheap_products = len(self._data) <= FEW_ENTRIES and rank <= 3 * NARROW_RANK
        if rank <= NARROW_RANK or has_cheap_products:
            return 8
        return max(CACHE_LINE // dtype.itemsize, 8)  # each stored entry fetches a whole line

    def transformed(self, shift: Array | None, weight: Array | None) -> Self:
        other = super().transformed(shift, weight)
        other._current = None
        other._packed = None
        return other

    def keep(self, dtype: DType | None, budget: int | None = None) -> int:
        if dtype is None:
            self._packed = None
            return 0
        if self._packed is None or self._packed.data.dtype != dtype:
            self._pack(dtype, budget)
        if self._packed is not None:
            return self._packed.data.nbytes + self._packed.indices.nbytes
        values = self._matrix(dtype).data
        return 0 if values is self._data else values.nbytes

    def _pack(self, dtype: DType, budget: int | None) -> None:
        """Drop any packed copy, and make one in this type if that is possible and worthwhile."""
        self._packed = None
        matrix = self._matrix(dtype)
        if not matrix.compiled or self._full is not None:
            return
        from eckart._engine.operators.packing import pack, worth_packing

        transposed = not self._stores_rows_of_tall
        if worth_packing(matrix, transposed, dtype, budget):
            self._packed = pack(matrix, transposed, dtype)
            self._current = None

    @property
    def _stores_rows_of_tall(self) -> bool:
        """Whether the compressed rows are those of ``T``: a tall CSR matrix, or a wide CSC."""
        return self._is_csr != self.wide

    def normal(self, X: Array) -> Array:
        if self._packed is not None and X.dtype == self._packed.data.dtype:
            return self._packed.normal(X)
        matrix = self._matrix(X.dtype)
        if matrix.compiled and self._full is None and self._stores_rows_of_tall:
            return matrix.normal(X)
        return super().normal(X)

    def gram(self, dtype: DType) -> Array:
        """Where a good share of a narrow matrix is stored, dense tiles are the quicker way."""
        is_filled = len(self._data) >= FILLED * self.long * self.short
        is_plain = self._full is None  # and so nothing is shifted
        if self.wide or self.short > NARROW or not (self._is_csr and is_filled and is_plain):
            return super().gram(dtype)

        def sum_share(pieces: Iterator[slice]) -> Array:
            total = np.zeros((self.short, self.short), double(dtype))
            for rows in pieces:
                tile = self._A[rows].toarray().astype(double(dtype), copy=False)
                if self.weight is not None:
                    tile *= self.weight
                tile = tile.astype(dtype, copy=False)
                total += tile.conj().T @ tile
            return total

        parts = self.algebra.over_rows(sum_share, self.long, self.short**2, height=GRAM_ROWS)
        return add_up(parts).astype(dtype)

    def survey(self, sums: bool) -> tuple[float, Array | None]:
        values = self._matrix(self.dtype).data

        def squares_in_run(run: slice) -> float:
            part = values[run].astype(self.dtype, copy=False)
            return float(np.vdot(part, part).real)

        squared_norm = sum(self.algebra.for_rows(squares_in_run, len(values), READ, height=RUN))
        column_sums = self.column_sums([unchanged])[0] if sums else None
        return squared_norm, column_sums

    def require_finite(self, first_row: int = 0) -> None:
        require_finite(self._A, (first_row, 0))

    def _dense_columns(self, columns: Array) -> Storage:
        return Dense(self._A[:, columns].toarray(), self.algebra)

    def _stored_product(self, X: Array, *, transposed: bool) -> Array:
        # A CSC matrix's arrays are those of its transpose in CSR.
        gathers = self._is_csr != transposed
        dtype = double(X.dtype) if self._sum_length(gathers=gathers) > LONG_SUM else X.dtype
        matrix = self._matrix(dtype)
        operand = X if dtype == X.dtype else self.algebra.cast(X, dtype)
        product = matrix.gather(operand) if gathers else matrix.scatter(operand)
        return product if dtype == X.dtype else self.algebra.cast(product, X.dtype)

    def _sum_length(self, *, gathers: bool) -> float:
        """Count the terms in an average entry of a product."""
        lines = len(self._indptr) - 1
        entries_of_product = lines if gathers else sum(self.shape) - lines
        return len(self._data) / entries_of_product

    def _stored_sums(self, function: Entrywise) -> Array:
        dtype = double(self.dtype)
        matrix = self._compressed(self._values(dtype, function))
        ones = np.ones((self.shape[0], 1), dtype)
        sums = matrix.scatter(ones) if self._is_csr else matrix.gather(ones)
        return sums[:, 0]

    def _matrix(self, dtype: DType) -> Compressed:
        """Return the weighted entries for products in ``dtype``, converted at most once."""
        if self._current is not None and not self._serves(self._current.data, dtype):
            self._current = None  # first, so that two converted copies are never held
        if self._current is None:
            self._current = self._compressed(self._values(dtype))
        return self._current

    def _serves(self, values: Array, dtype: DType) -> bool:
        """Whether values that ``_values`` gave earlier will do for products in ``dtype``."""
        return values is self._data or values.dtype == dtype

    def _compressed(self, values: Array) -> Compressed:
        """Put these values in place of the stored entries."""
        rows, columns = self.shape
        width = columns if self._is_csr else rows
        return Compressed(self._indptr, self._indices, values, width=width, algebra=self.algebra)

    def _values(self, dtype: DType, function: Entrywise = unchanged) -> Array:
        """Return a function of the weighted stored entries, fit for products in ``dtype``."""
        data = self._data
        weight = self.weight
        kernels_convert = self.algebra.compiled and data.dtype.char in KERNEL_TYPES
        usable_as_stored = data.dtype == dtype or kernels_convert
        if usable_as_stored and weight is None and function is unchanged:
            return data
        values = np.empty(len(data), dtype)

        def convert_run(run: slice) -> None:
            part = data[run]
            if weight is not None:
                part = part * weight[self._columns_of(run)]
            if function is not unchanged:
                part = function(part.astype(dtype))
            values[run] = part

        self.algebra.for_rows(convert_run, len(data), row_work=2 * READ, height=RUN)
        return values

    def _columns_of(self, run: slice) -> Array:
        """Find the column of each stored entry in this run."""
        if self._is_csr:
            return self._indices[run]
        first, last = np.searchsorted(self._indptr, [run.start, run.stop - 1], side="right") - 1
        bounds = self._indptr[first : last + 2].clip(run.start, run.stop)
        return np.repeat(np.arange(first, last + 1), np.diff(bounds))
