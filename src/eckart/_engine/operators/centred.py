"""The operator of a matrix that is at hand, in memory or on a device."""

from __future__ import annotations

from typing import Any

import numpy as np

from eckart._base.devices import dtype_of
from eckart._base.types import Array, DType, double, single
from eckart._engine.operators.moments import Moments
from eckart._engine.operators.operator import Operator, misfit
from eckart._engine.operators.storage import Storage


class Centred(Operator):
    """A storage, with the offset taken from each of its products."""

    def __init__(self, storage: Storage, moments: Moments) -> None:
        super().__init__(storage.shape, storage.dtype, storage.wide, storage.algebra, moments)
        self.storage = storage = storage.transformed(moments.shift, moments.weight)
        self.work, self.fast_gram = storage.work, storage.fast_gram
        self.cancelled += storage.cancelled
        self.on_host = storage.algebra.host is storage.algebra
        self.held_rows = sum(self.shape) * self.on_host
        self._offset = moments.offset

    def keep(self, dtype: DType | None, budget: int | None = None) -> int:
        return self.storage.keep(dtype, budget)

    def block_width(self, dtype: DType, rank: int) -> int:
        return self.storage.block_width(dtype, rank)

    def _centring(self, dtype: DType) -> tuple[Array, Array] | None:
        """Columns ``(left, right)`` with ``T = storage - left @ rightᴴ``."""
        if self._offset is None:
            return None
        ones, offset = np.ones((self.shape[0], 1), dtype), self._offset.astype(dtype)[:, None]
        return (offset, ones) if self.wide else (ones, offset.conj())

    def _centring_for(self, X: Array) -> list[Array] | None:
        centring = self._centring(dtype_of(X))
        return None if centring is None else [self.algebra.put(side) for side in centring]

    def _product(self, X: Array, adjoint: bool) -> Array:
        """``T @ X`` or ``Tᴴ @ X``."""
        self.passes += 1
        Y = self.storage.adjoint(X) if adjoint else self.storage.times(X)
        if centring := self._centring_for(X):
            outer, inner = centring[::-1] if adjoint else centring
            self.algebra.combine(outer, -self.algebra.inner(inner, X), Y, add=True)
        return Y

    def times(self, V: Array) -> Array:
        return self._product(V.conj(), True).conj() if self.wide else self._product(V, False)

    def adjoint(self, U: Array) -> Array:
        """``Mᴴ @ U``."""
        return self._product(U.conj(), False).conj() if self.wide else self._product(U, True)

    def right_vectors(self, X: Array) -> tuple[Array, Array | None]:
        X = self.algebra.put(X)
        return self._product(X, False).conj() if self.wide else X, None

    def measure(
        self, U: Any, s: Array, V: Array, dtype: DType, distance: bool
    ) -> tuple[Array, float | None]:
        residuals = misfit(self.algebra, self.adjoint, U, V, s, dtype)
        return residuals, self.distance(U, s, V) if distance else None

    def normal(self, X: Array) -> Array:
        dtype = dtype_of(X)
        if self._offset is None:
            self.passes += 1
            return self.storage.normal(X)
        if dtype != single(dtype) or not self.storage.cheap_norm:
            return self._product(self._product(X, False), True)
        # Single precision is for speed, so centring stays on the short side and the pass fused.
        self.passes += 1
        algebra = self.algebra
        right = np.full(self.short, self.short**-0.5) if self.wide else self._offset.conj()
        right = algebra.put(right.astype(dtype)[:, None])
        if self.wide:
            X = algebra.copy(X, algebra.empty(len(X), X.shape[1], dtype))
            algebra.project_out(X, right)
            Z = self.storage.normal(X)
            algebra.project_out(Z, right)
            return Z
        along = -self.long * algebra.inner(right, X)
        return algebra.combine(right, along, self.storage.normal(X), add=True)

    def gram(self, dtype: DType) -> Array:
        self.passes += 1
        gram = self.storage.gram(dtype)
        centring = self._centring(double(dtype))
        if centring and self.wide:
            gram -= gram.mean(axis=0, dtype=double(dtype))
            gram -= gram.mean(axis=1, dtype=double(dtype), keepdims=True)
        elif centring:
            gram -= self.long * centring[1] * centring[1].conj().T
        return gram

    def to_dense(self) -> Array:
        """``M`` in double precision; not to be written to."""
        self.passes += 1
        dense = self.storage.to_dense()
        dense = dense.T if self.wide else dense
        return dense if self._offset is None else dense - self._offset

    def distance(self, U: Array, s: Array, V: Array) -> float:
        self.passes += 1
        algebra = self.algebra
        left = V.conj() if self.wide else U
        right = (algebra.get(U) * s).T if self.wide else (algebra.get(V) * s).conj().T
        if centring := self._centring(dtype_of(left)):
            wider = algebra.empty(len(left), len(s) + 1, dtype_of(left))
            wider[:, :-1], wider[:, -1:] = left, algebra.put(centring[0])
            left, right = wider, np.vstack([right, centring[1].conj().T])
        return self.storage.distance(left, right)
