"""``Split``: what sparse storages have in common, in memory or on a device."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import Self

import numpy as np

from eckart._base.types import Array
from eckart._engine.operators.storage import Entrywise, Storage

ENTRY_WORK = 6  # a stored entry costs about this many dense multiply-adds per vector
ROW_START = 4  # starting a row costs about as much as this many stored entries


class Split(Storage):
    """A sparse matrix, as the sum of its stored entries and a few dense columns.

    A shift would fill in a column's zeros. But a column gets one only if its mean dwarfs its
    spread, and so only if it is nearly full already. Such columns are set aside as a dense matrix,
    and among the stored entries they have a weight of zero.
    """

    _full: Storage | None = None
    """The columns that are set aside, if any are."""
    _full_columns: Array
    """Their positions."""

    @abstractmethod
    def _dense_columns(self, columns: Array) -> Storage:
        """Copy these columns of A into a dense storage."""

    @abstractmethod
    def _stored_product(self, X: Array, *, transposed: bool) -> Array:
        """Multiply by the weighted stored entries, or by their transpose."""

    @abstractmethod
    def _stored_sums(self, function: Entrywise) -> Array:
        """Sum a function of the weighted stored entries down the columns."""

    def transformed(self, shift: Array | None, weight: Array | None) -> Self:
        other = super().transformed(shift, weight)
        if shift is None or not shift.any():
            return other
        columns = np.flatnonzero(shift)
        weight = np.ones(self.shape[1]) if weight is None else weight.copy()
        other._full = self._dense_columns(columns).transformed(shift[columns], weight[columns])
        other._full_columns = columns
        weight[columns] = 0
        other.weight = weight
        return other

    def times(self, X: Array) -> Array:
        return self._product(X, transposed=self.wide)

    def adjoint(self, Y: Array) -> Array:
        return self._product(Y.conj(), transposed=not self.wide).conj()

    def _product(self, X: Array, *, transposed: bool) -> Array:
        """Compute ``S @ X`` or ``Sᵀ @ X``."""
        Y = self._stored_product(X, transposed=transposed)
        if self._full is None:
            return Y
        if transposed:
            Y[self._full_columns] += _product_with(self._full, X, transposed=True)
        else:
            Y += _product_with(self._full, X[self._full_columns], transposed=False)
        return Y

    def column_sums(self, functions: Sequence[Entrywise]) -> list[Array]:
        all_sums = [self._stored_sums(function) for function in functions]
        if self._full is not None:
            for sums, of_full in zip(all_sums, self._full.column_sums(functions), strict=True):
                sums[self._full_columns] = of_full
        return all_sums


def _product_with(storage: Storage, X: Array, *, transposed: bool) -> Array:
    """Compute a storage's ``S @ X`` or ``Sᵀ @ X``, whichever of the two is its ``T``."""
    if storage.wide == transposed:
        return storage.times(X)
    return storage.adjoint(X.conj()).conj()
