"""From approximate eigenvectors to singular triplets: one Rayleigh-Ritz step on M itself."""

from __future__ import annotations

import numpy as np

from eckart._base.devices import dtype_of
from eckart._base.types import Array
from eckart._engine.solvers.check import turn_upright
from eckart._engine.solvers.orthonormal import orthonormalise
from eckart._engine.solvers.problem import Factors, Problem, require_room

SIGNS_FIRST = 100_000  # entries of U


def finish(problem: Problem, X: Array) -> Factors:
    """The best triplets that the columns of ``X``, from the short side, can give.

    With V and MV = QR orthonormalised, they come from the SVD of R. Nothing is squared and
    nothing is divided by a singular value, so graded and zero values come out right. V is always
    M's right side, also where that is the long one, so that ``M V = U s`` holds to rounding.
    """
    op, algebra = problem.op, problem.op.algebra
    dtype = np.result_type(dtype_of(X), op.dtype)
    require_room(op.shape, X.shape[1], dtype, op.held_rows)
    algebra.team.progress.report("finishing", 0.85)
    if X.shape[1] == op.short:  # a whole SVD must span the rows to the result's last digit
        X = (algebra.host if isinstance(X, np.ndarray) else algebra).cast(X, dtype)
    V, U = op.right_vectors(X)
    del X
    op.keep(None)
    V = algebra.cast(V, dtype)
    right = orthonormalise(algebra, V, problem.rng)
    if U is None or not right.untouched:
        U = op.times(V)
    left = orthonormalise(algebra, U, problem.rng)
    small = left.R @ right.whitener
    P, s, Zh = algebra.team.lapack(lambda: np.linalg.svd(small), 4 * len(small) ** 3)
    P, Z = _unitary(P), _unitary(Zh.conj().T)
    algebra.combine(V, right.whitener @ Z, V)
    if not op.wide and op.long * len(s) > SIGNS_FIRST:
        # The check then finds the signs right, and need not go through U for them.
        P = P * turn_upright(algebra, V, np.zeros(len(s)))
    algebra.combine(U, left.whitener @ P, U)
    return Factors(U, s, V)


def _unitary(Q: Array) -> Array:
    """One Newton step. On a graded matrix, LAPACK's vectors can be hundreds of roundings off."""
    return np.asarray(1.5 * Q - 0.5 * Q @ (Q.conj().T @ Q))
