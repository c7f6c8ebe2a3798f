"""A tall matrix that is known by its Gram matrix ``G = MᵀM``.

Forming U and multiplying it back is two thirds of a call on a matrix with few columns. Here a
left vector is held as the coefficients ``c`` in ``u = M c``, so ``Mᵀ u`` is ``G c`` and a residual
costs no pass. The price is G's own rounding, which is added to every residual. A U that is
delivered is good for the scores ``U * s``, but it is not orthonormalised.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from eckart._base.threads import Team
from eckart._base.types import Array, DType, Spread, eps, result_type
from eckart._engine.operators.algebra import Algebra
from eckart._engine.operators.centred import Centred
from eckart._engine.operators.dense import Dense
from eckart._engine.operators.moments import Moments
from eckart._engine.operators.operator import FormedGram, Operator

DOUBLE = np.dtype(float)
SAFE_TOTAL = (1e-100, 1e100)  # squared norms whose own squares neither overflow nor vanish
# G's rounding error in units of eps times its largest eigenvalue. Long sums collect more.
SMALL_ROUNDING = 2
LARGE_ROUNDING = 16
RESOLUTION = 1e-8  # a share of the squared norm below this has too few digits left in G
CANCELLED_RESOLUTION = 1e4  # likewise, in roundings of the means that were subtracted from G


class GramOperator(FormedGram, Operator):
    """``matrix`` is M itself, which is read again only to form U or to measure a tiny error."""

    fast_gram = True
    on_host = True
    holds_left = False

    def __init__(
        self, gram: Array, matrix: Centred, moments: Moments, dtype: DType, keeps_left: bool
    ) -> None:
        algebra = Algebra(matrix.algebra.team, compiled=False)
        FormedGram.__init__(self, gram, algebra)
        Operator.__init__(self, matrix.shape, dtype, False, algebra, moments)
        self._matrix = matrix
        self._keeps_left = keeps_left
        self._roundings = LARGE_ROUNDING if matrix.algebra.compiled else SMALL_ROUNDING
        self.held_rows = self.short
        self.cancelled = matrix.cancelled
        self.passes = matrix.passes
        moments.total = float(gram.trace())
        lost_to_means = CANCELLED_RESOLUTION * eps(dtype) * self.cancelled**2
        moments.resolution = RESOLUTION * moments.total + lost_to_means

    @classmethod
    def of(cls, matrix: Centred, keeps_left: bool) -> GramOperator | None:
        """Form the Gram matrix of a measured matrix. None if its entries are extreme."""
        if matrix.moments.unit != 1:
            return None
        gram = matrix.gram(DOUBLE)
        if not _is_safe(gram):
            return None
        return cls(gram, matrix, matrix.moments, matrix.dtype, keeps_left)

    @classmethod
    def of_small(cls, A: Array, team: Team, center: bool, keeps_left: bool) -> GramOperator | None:
        """The same for a small array, which is quicker to centre in a copy than to measure."""
        rows = len(A)
        with np.errstate(all="ignore"):
            # About one of its own rows, a constant column is exactly zero and no mean is large.
            origin = A[0].astype(float)
            centred = A - origin
            step_to_mean = np.ones(rows) @ centred / rows
            centred -= step_to_mean
            mean = origin + step_to_mean
            gram = centred.T @ centred
            moments = Moments(spread=Spread(mean, math.sqrt(gram.trace())))
            if not center:
                gram += rows * np.outer(mean, mean)
        if not _is_safe(gram):
            return None
        dtype = result_type(A.dtype)
        if center:
            moments.set_mean(np.zeros_like(mean), mean, dtype)
        storage = Dense(centred if center else A, Algebra(team, compiled=False))
        return cls(gram, Centred(storage, Moments()), moments, dtype, keeps_left)

    def rounding(self, largest_square: float) -> float:
        """A bound on the error in G, given its largest eigenvalue."""
        in_sums = self._roundings * eps(DOUBLE) * largest_square
        return in_sums + 2 * eps(self.dtype) * self.cancelled**2

    def gram(self, dtype: DType) -> Array:
        return self._gram.astype(dtype, copy=False)

    def right_vectors(self, X: Array) -> tuple[Array, Array | None]:
        return X, None

    def times(self, V: Array) -> Array:
        """The coefficients of ``M @ V`` are V itself."""
        return V.astype(float)

    def measure(
        self, U: Array, s: Array, V: Array, dtype: DType, distance: bool
    ) -> tuple[Array, float | None]:
        values = s.astype(float)
        residuals = _lengths(self._gram @ U - V * values)
        if len(values):
            # G's error acts on the coefficients, which are long where the value is small.
            residuals += self.rounding(values[0] ** 2) * _lengths(U)
        return residuals, self.distance(U, s, V) if distance else None

    def distance(self, U: Array, s: Array, V: Array) -> float:
        self.passes += 2
        coefficients = self.algebra.cast(U, DOUBLE)
        return self._matrix.distance(self._matrix.times(coefficients), s, V)

    def deliver(self, U: Array) -> Any:
        if not self._keeps_left or not U.shape[1]:
            return np.empty((self.long, 0), self.dtype)
        coefficients = self.algebra.cast(U, DOUBLE)
        return self._matrix.times(coefficients).astype(self.dtype, copy=False)


def _lengths(columns: Array) -> Array:
    return np.asarray(np.sqrt(np.vecdot(columns.T, columns.T)))


def _is_safe(gram: Array) -> bool:
    return bool(SAFE_TOTAL[0] < gram.trace() < SAFE_TOTAL[1])
