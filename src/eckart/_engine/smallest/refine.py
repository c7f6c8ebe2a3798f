"""From rough right vectors of the smallest values to triplets that keep the promise.

``u = A v / s`` magnifies the rounding of v by the condition number, and for a zero value it is no
vector at all. So each side is corrected on its own, with residuals taken on the matrix itself.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from eckart._base.types import Array
from eckart._engine.operators.centred import Centred
from eckart._engine.solvers.problem import Factors, Problem

MAX_ROUNDS = 12
LEFT_ROUNDS = 6  # each gains several digits


class Refined:
    """A solver that starts from ``vectors``. ``solve`` is roughly the inverse of ``AᴴA``.

    After a failed check, the solved residuals join the basis (Davidson, 1975). Nothing is proposed
    unless the values are all zero to rounding, or reach up to ``least_trusted``.
    """

    def __init__(
        self,
        problem: Problem,
        vectors: Array,
        least_trusted: float,
        solve: Callable[[Array], Array] | None,
    ) -> None:
        assert isinstance(problem.op, Centred)
        self._problem = problem
        self._op = problem.op
        self._count = vectors.shape[1]
        self._basis = np.linalg.qr(vectors).Q
        self._least_trusted = least_trusted
        self._solve = solve
        self._rounds = 0
        self._residuals = np.empty(0)

    def propose(self) -> Factors | None:
        U, s, mix = np.linalg.svd(self._times(self._basis), full_matrices=False)
        last = slice(-self._count, None)
        U = U[:, last]
        s = s[last]
        V = self._basis @ mix[last].conj().T
        self._residuals = self._adjoint(U * s) - V * s**2

        floor = self._problem.floor(0.0)
        if floor < s[0] < self._least_trusted:
            # They may yet turn out to be zero, once their vectors are right.
            return self.propose() if self._rounds < 2 and self.try_harder() else None
        if self._solve is not None:
            U = self._corrected_left(U, s, V, floor)
        return Factors(U, s, V, "lanczos", from_product=False)

    def try_harder(self) -> bool:
        self._rounds += 1
        has_room = self._basis.shape[1] + self._count <= self._op.short
        if self._solve is None or self._rounds > MAX_ROUNDS or not has_room:
            return False
        corrections = self._solved_outside(self._residuals, self._basis)
        self._basis = np.linalg.qr(np.hstack([self._basis, corrections])).Q
        return True

    def _corrected_left(self, U: Array, s: Array, V: Array, floor: float) -> Array:
        """Take from each u what it has of the larger values' vectors."""
        is_zero = s <= floor
        if is_zero.any():
            zeros = int(is_zero.sum())
            U[:, is_zero] = self._op.algebra.random(len(U), zeros, U.dtype, self._problem.rng)
            U = _orthonormal(U)
        for _ in range(LEFT_ROUNDS):
            residuals = self._adjoint(U) - V * s
            if np.linalg.norm(residuals, axis=0).max() <= floor:
                break
            U = _orthonormal(U - self._times(self._solved_outside(residuals, V)))
        return U

    def _solved_outside(self, X: Array, basis: Array) -> Array:
        """Solve away from the basis, along which the inverse would magnify rounding."""
        assert self._solve is not None
        solved = self._solve(X - basis @ (basis.conj().T @ X))
        return np.asarray(solved - basis @ (basis.conj().T @ solved))

    def _times(self, V: Array) -> Array:
        return self._op.times(self._op.algebra.cast(V, V.dtype))

    def _adjoint(self, U: Array) -> Array:
        return self._op.adjoint(self._op.algebra.cast(U, U.dtype))


def _orthonormal(U: Array) -> Array:
    """Orthonormalise the columns in order, and keep their signs."""
    Q, R = np.linalg.qr(U)
    return np.asarray(np.where(R.diagonal().real < 0, -Q, Q))  # LAPACK makes this diagonal real
