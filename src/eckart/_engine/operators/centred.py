"""``Centred``: the operator of a matrix that is at hand, in memory or on a device."""

from __future__ import annotations

import numpy as np

from eckart._base.devices import dtype_of
from eckart._base.types import Array, DType, double, single
from eckart._engine.operators.moments import Moments
from eckart._engine.operators.operator import Operator, misfit
from eckart._engine.operators.storage import Storage


class Centred(Operator):
    """A storage, with the offset taken from each of its products.

    Subtracting the offset from every row is a change of rank one, so it costs a product little.
    """

    def __init__(self, storage: Storage, moments: Moments) -> None:
        super().__init__(
            storage.shape, storage.dtype, storage.wide, storage.algebra, moments=moments
        )
        self.storage = storage.transformed(moments.shift, moments.weight)
        self.work = self.storage.work
        self.fast_gram = self.storage.fast_gram
        self.cancelled += self.storage.cancelled
        self.on_host = self.algebra.host is self.algebra
        self.held_rows = sum(self.shape) if self.on_host else 0
        self._offset = moments.offset

    def keep(self, dtype: DType | None, budget: int | None = None) -> int:
        return self.storage.keep(dtype, budget)

    def block_width(self, dtype: DType, rank: int) -> int:
        return self.storage.block_width(dtype, rank)

    def times(self, V: Array) -> Array:
        if self.wide:  # M = Tᵀ
            return self._tall_adjoint(V.conj()).conj()
        return self._tall_times(V)

    def adjoint(self, U: Array) -> Array:
        """Compute ``Mᴴ @ U``."""
        if self.wide:
            return self._tall_times(U.conj()).conj()
        return self._tall_adjoint(U)

    def right_vectors(self, X: Array) -> tuple[Array, Array | None]:
        X = self.algebra.put(X)
        V = self._tall_times(X).conj() if self.wide else X
        return V, None

    def _tall_times(self, X: Array) -> Array:
        """Compute ``T @ X``."""
        self.passes += 1
        Y = self.storage.times(X)
        if self._offset is not None:
            left, right = self._centring(self._offset, dtype_of(X))
            self._subtract_rank_one(Y, left, right, X)
        return Y

    def _tall_adjoint(self, Y: Array) -> Array:
        """Compute ``Tᴴ @ Y``."""
        self.passes += 1
        Z = self.storage.adjoint(Y)
        if self._offset is not None:
            left, right = self._centring(self._offset, dtype_of(Y))
            self._subtract_rank_one(Z, right, left, Y)
        return Z

    def _centring(self, offset: Array, dtype: DType) -> tuple[Array, Array]:
        """Return columns ``(left, right)`` on the host, with ``T = storage - left @ rightᴴ``."""
        ones = np.ones((self.shape[0], 1), dtype)
        column = offset.astype(dtype)[:, None]
        if self.wide:
            return column, ones
        return ones, column.conj()

    def _subtract_rank_one(self, out: Array, a: Array, b: Array, X: Array) -> None:
        """Compute ``out -= a @ bᴴ @ X``, for two columns on the host."""
        algebra = self.algebra
        coefficients = algebra.inner(algebra.put(b), X)
        algebra.combine(algebra.put(a), -coefficients, out=out, add=True)

    def normal(self, X: Array) -> Array:
        if self._offset is None:
            self.passes += 1
            return self.storage.normal(X)
        dtype = dtype_of(X)
        if dtype != single(dtype) or not self.storage.cheap_norm:
            # Centring the long vectors between the two products cancels the least.
            return self._tall_adjoint(self._tall_times(X))
        # Single precision is for speed, so centring stays on the short side and the pass fused.
        self.passes += 1
        if self.wide:
            return self._fused_normal_of_wide(X, dtype)
        return self._fused_normal_of_tall(X, self._offset, dtype)

    def _fused_normal_of_tall(self, X: Array, offset: Array, dtype: DType) -> Array:
        """Compute ``TᴴT X`` as ``SᴴS X - n mᴴ m X``, where the row m holds the means of S."""
        algebra = self.algebra
        means = algebra.put(offset.conj().astype(dtype)[:, None])
        coefficients = -self.long * algebra.inner(means, X)
        return algebra.combine(means, coefficients, out=self.storage.normal(X), add=True)

    def _fused_normal_of_wide(self, X: Array, dtype: DType) -> Array:
        """Compute ``TᴴT X`` by taking out the constant vector before and after the product.

        In a wide matrix the short side runs over the rows, so that is all that centring does.
        """
        algebra = self.algebra
        constant = algebra.put(np.full(self.short, self.short**-0.5, dtype)[:, None])
        X = algebra.copy(X, algebra.empty(len(X), X.shape[1], dtype))
        algebra.project_out(X, constant)
        Z = self.storage.normal(X)
        algebra.project_out(Z, constant)
        return Z

    def gram(self, dtype: DType) -> Array:
        self.passes += 1
        gram = self.storage.gram(dtype)
        if self._offset is None:
            return gram
        # The same two corrections as in the fused products.
        precise = double(dtype)
        if self.wide:
            gram -= gram.mean(axis=0, dtype=precise)
            gram -= gram.mean(axis=1, dtype=precise, keepdims=True)
        else:
            means = self._offset.astype(precise)[:, None].conj()
            gram -= self.long * means * means.conj().T
        return gram

    def to_dense(self) -> Array:
        """Return ``M`` in double precision. It may be the user's own array: never write to it."""
        self.passes += 1
        T = self.storage.to_dense()
        S = T.T if self.wide else T
        return S if self._offset is None else S - self._offset

    def measure(
        self, U: Array, s: Array, V: Array, dtype: DType, distance: bool
    ) -> tuple[Array, float | None]:
        residuals = misfit(self.algebra, self.adjoint, X=U, Y=V, s=s, dtype=dtype)
        squared_distance = self.distance(U, s, V) if distance else None
        return residuals, squared_distance

    def distance(self, U: Array, s: Array, V: Array) -> float:
        self.passes += 1
        algebra = self.algebra
        # The approximation of T is left @ right, with the long vectors on the left.
        if self.wide:
            left = V.conj()
            right = (algebra.get(U) * s).T
        else:
            left = U
            right = (algebra.get(V) * s).conj().T
        if self._offset is not None:
            # The storage is not centred, so the means join the approximation as one more term.
            dtype = dtype_of(left)
            long_side, short_side = self._centring(self._offset, dtype)
            wider = algebra.empty(len(left), len(s) + 1, dtype)
            wider[:, :-1] = left
            wider[:, -1:] = algebra.put(long_side)
            left = wider
            right = np.vstack([right, short_side.conj().T])
        return self.storage.distance(left, right)
