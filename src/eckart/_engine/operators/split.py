"""What sparse matrices have in common, wherever they live."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import Self

import numpy as np

from eckart._base.types import Array
from eckart._engine.operators.storage import Entrywise, Storage


class Split(Storage):
    """Columns with a shift are nearly full, so they are set aside as a dense matrix. Among the
    stored entries they then have a weight of zero."""

    _full: Storage | None = None
    _full_columns: Array

    @abstractmethod
    def _dense_columns(self, columns: Array) -> Storage: ...

    @abstractmethod
    def _stored_product(self, X: Array, transposed: bool) -> Array: ...

    @abstractmethod
    def _stored_sums(self, function: Entrywise) -> Array: ...

    def transformed(self, shift: Array | None, weight: Array | None) -> Self:
        other = super().transformed(shift, weight)
        if shift is not None and len(columns := np.flatnonzero(shift)):
            other.weight = np.ones(self.shape[1]) if weight is None else weight.copy()
            full = self._dense_columns(columns)
            other._full = full.transformed(shift[columns], other.weight[columns])
            other._full_columns, other.weight[columns] = columns, 0
        return other

    def _product(self, X: Array, transposed: bool) -> Array:
        """``S @ X`` or ``Sᵀ @ X``."""
        Y, full = self._stored_product(X, transposed), self._full
        if full is not None:
            X = X if transposed else X[self._full_columns]
            part = full.times(X) if full.wide == transposed else full.adjoint(X.conj()).conj()
            Y[self._full_columns if transposed else ...] += part
        return Y

    def times(self, X: Array) -> Array:
        return self._product(X, self.wide)

    def adjoint(self, Y: Array) -> Array:
        return self._product(Y.conj(), not self.wide).conj()

    def column_sums(self, functions: Sequence[Entrywise]) -> list[Array]:
        found = list(map(self._stored_sums, functions))
        if self._full is not None:
            for sums, part in zip(found, self._full.column_sums(functions), strict=True):
                sums[self._full_columns] = part
        return found
