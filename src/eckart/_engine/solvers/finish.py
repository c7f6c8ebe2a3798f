"""From approximate eigenvectors to singular triplets: one Rayleigh-Ritz step on M itself."""

from __future__ import annotations

import numpy as np

from eckart._base.devices import dtype_of
from eckart._base.types import Array, eps
from eckart._engine.solvers.exact import part_tiny_values
from eckart._engine.solvers.orthonormal import orthonormalise
from eckart._engine.solvers.problem import Factors, Problem, require_room
from eckart._engine.solvers.signs import turn_upright

SOLVED_ROUNDINGS = 4  # of the largest value, that a core may have off its diagonal
MISFIT_ROUNDINGS = 16  # that an SVD may leave of a column: half of what the promise allows
SIGNS_FIRST = 100_000  # entries of U from which a pass over it costs more than a look at V


def finish(problem: Problem, X: Array, method: str) -> Factors:
    """Find the best triplets that the columns of ``X``, from the short side, can give.

    With V and MV = QR orthonormalised, they come from the SVD of R. Nothing is squared and
    nothing is divided by a singular value, so graded and zero values come out right. V is always
    M's right side, also where that is the long one, so that ``M V = U s`` holds to rounding.
    """
    op = problem.op
    algebra = op.algebra
    count = X.shape[1]
    dtype = np.result_type(dtype_of(X), op.dtype)
    require_room(op.shape, count, dtype, op.held_rows)
    algebra.team.progress.report("finishing", 0.85)
    if count == op.short:  # a whole SVD must span the rows to the result's last digit
        home = algebra.host if isinstance(X, np.ndarray) else algebra
        X = home.cast(X, dtype)
    V, U = op.right_vectors(X)
    del X
    op.keep(None)

    V = algebra.cast(V, dtype)
    right = orthonormalise(algebra, V, problem.rng)
    if U is None or not right.untouched:
        U = op.times(V)
    left = orthonormalise(algebra, U, problem.rng)

    core = left.R @ right.whitener
    if _is_solved(core):
        s = core.diagonal().real.copy()
        left_mix = right_mix = np.eye(count)
    else:
        core_U, s, core_Vt = algebra.team.lapack(lambda: _graded_svd(core), 4 * count**3)
        left_mix = _unitary(core_U)
        right_mix = _unitary(core_Vt.conj().T)
    algebra.combine(V, right.whitener @ right_mix, out=V)
    if not op.wide and op.long * count > SIGNS_FIRST:
        # The check then finds the signs right, and need not go through U for them.
        left_mix = left_mix * turn_upright(algebra, V, np.zeros(count))
    algebra.combine(U, left.whitener @ left_mix, out=U)
    return Factors(U, s, V, method)


def _is_solved(core: Array) -> bool:
    """Whether the core is diagonal to rounding, and descending. LAPACK could only blur that."""
    s = core.diagonal().real
    allowed = SOLVED_ROUNDINGS * eps(core.dtype) * s[0]
    return bool(abs(core - np.diag(s)).max() <= allowed and (s[1:] <= s[:-1]).all())


def _graded_svd(core: Array) -> tuple[Array, Array, Array]:
    U, s, Vt = _close_svd(core)
    part_tiny_values(core, U, s, Vt)
    return U, s, Vt


def _close_svd(core: Array) -> tuple[Array, Array, Array]:
    """Take LAPACK's SVD of the core, or of its adjoint where that fits better.

    Now and then LAPACK drops an entry of some fifty roundings, and seldom in both.
    """
    U, s, Vt = np.linalg.svd(core)
    misfit = np.linalg.norm(U * s @ Vt - core, axis=0).max()
    if misfit <= MISFIT_ROUNDINGS * eps(core.dtype) * s[0]:
        return U, s, Vt
    V, other_s, Ut = np.linalg.svd(core.conj().T)
    if np.linalg.norm(V * other_s @ Ut - core.conj().T, axis=1).max() >= misfit:
        return U, s, Vt
    return Ut.conj().T, other_s, V.conj().T


def _unitary(Q: Array) -> Array:
    """Take one Newton step towards the nearest unitary matrix.

    On a graded matrix, LAPACK's vectors can be hundreds of roundings off.
    """
    return np.asarray(1.5 * Q - 0.5 * Q @ (Q.conj().T @ Q))
