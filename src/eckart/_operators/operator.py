"""The one interface between solvers and matrices."""

from __future__ import annotations

import math
from typing import Protocol

import numpy as np

from eckart._operators.algebra import Algebra
from eckart._operators.moments import Moments
from eckart._operators.storage import NARROW_RANK
from eckart._types import Array, DType, double, single


class Normal(Protocol):
    """All that an iteration needs: ``TᴴT`` as a product, and what it costs."""

    algebra: Algebra
    short: int
    dtype: DType
    work: float
    cancelled: float

    def normal(self, X: Array) -> Array: ...
    def keep(self, dtype: DType | None, budget: int | None = None) -> int: ...
    def block_width(self, dtype: DType, rank: int) -> int: ...


class FormedGram:
    """``TᴴT`` as a matrix that has been formed."""

    def __init__(self, gram: Array, algebra: Algebra) -> None:
        self._gram, self.algebra, self.dtype = gram, algebra, gram.dtype
        self.short, self.work, self.cancelled = len(gram), gram.size / 2, 0.0

    def normal(self, X: Array) -> Array:
        return self.algebra.combine(self._gram, X)

    def keep(self, dtype: DType | None, budget: int | None = None) -> int:
        return self._gram.nbytes

    def block_width(self, dtype: DType, rank: int) -> int:
        return 8 if rank <= NARROW_RANK else 16


class Operator:
    """The centred and scaled matrix ``M``, in a unit in which no square overflows.

    Solvers iterate with ``normal`` and ``gram``, which act on the short side and so never show a
    long vector. There ``T`` is M when that is tall, and Mᵀ when it is wide. Only the final
    check uses ``times`` and ``adjoint``. Results have the type of the vectors passed in.
    """

    def __init__(self, moments: Moments) -> None:
        self.moments = moments
        self.storage = storage = moments.storage
        self.algebra, self.shape, self.dtype = storage.algebra, storage.shape, storage.dtype
        self.wide, self.long, self.short = storage.wide, storage.long, storage.short
        self.passes, self.work = moments.passes, storage.work
        self._offset = moments.offset
        self.cancelled = storage.cancelled
        """The norm of what products subtract; they round as if s[0] were at least this."""
        if self._offset is not None:
            self.cancelled += math.sqrt(self.shape[0]) * float(np.linalg.norm(self._offset))

    def keep(self, dtype: DType | None, budget: int | None = None) -> int:
        """Many products in this type will follow, or none. Returns the bytes set aside."""
        return self.storage.keep(dtype, budget)

    def block_width(self, dtype: DType, rank: int) -> int:
        return self.storage.block_width(dtype, rank)

    def _centring(self, dtype: DType) -> tuple[Array, Array] | None:
        """Columns ``(left, right)`` with ``T = storage - left @ rightᴴ``."""
        if self._offset is None:
            return None
        ones, offset = np.ones((self.shape[0], 1), dtype), self._offset.astype(dtype)[:, None]
        return (offset, ones) if self.wide else (ones, offset.conj())

    def _product(self, X: Array, adjoint: bool) -> Array:
        """``T @ X`` or ``Tᴴ @ X``."""
        self.passes += 1
        Y = self.storage.adjoint(X) if adjoint else self.storage.times(X)
        if centring := self._centring(X.dtype):
            outer, inner = centring[::-1] if adjoint else centring
            self.algebra.combine(outer, -self.algebra.inner(inner, X), Y, add=True)
        return Y

    def times(self, V: Array) -> Array:
        """``M @ V``."""
        return self._product(V.conj(), True).conj() if self.wide else self._product(V, False)

    def adjoint(self, U: Array) -> Array:
        """``Mᴴ @ U``."""
        return self._product(U.conj(), False).conj() if self.wide else self._product(U, True)

    def right_vectors(self, X: Array) -> Array:
        """M's right singular vectors, up to their lengths, from eigenvectors of ``normal``."""
        return self._product(X, False).conj() if self.wide else X

    def normal(self, X: Array) -> Array:
        """``Tᴴ @ T @ X``."""
        centring = self._centring(X.dtype)
        if centring is None:
            self.passes += 1
            return self.storage.normal(X)
        if X.dtype != single(X.dtype) or not self.storage.cheap_norm:
            return self._product(self._product(X, False), True)
        # Single precision is for speed, so centring stays on the short side and the pass fused.
        self.passes += 1
        algebra, right = self.algebra, centring[1]
        if self.wide:
            right /= math.sqrt(self.short)
            X = algebra.copy(X, algebra.empty(len(X), X.shape[1], X.dtype))
            algebra.project_out(X, right)
            Z = self.storage.normal(X)
            algebra.project_out(Z, right)
            return Z
        along = -self.long * algebra.inner(right, X)
        return algebra.combine(right, along, self.storage.normal(X), add=True)

    def gram(self, dtype: DType) -> Array:
        """``Tᴴ @ T``."""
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
        """The squared norm of ``M - U diag(s) Vᴴ``, measured directly so that nothing cancels."""
        self.passes += 1
        left, right = (V.conj(), (U * s).T) if self.wide else (U, (V * s).conj().T)
        if centring := self._centring(left.dtype):
            left, right = np.hstack([left, centring[0]]), np.vstack([right, centring[1].conj().T])
        return self.storage.distance(left, right)
