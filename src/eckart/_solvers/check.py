"""The final check, which every solver's answer goes through."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eckart._operators.algebra import Algebra
from eckart._solvers.problem import Factors, Problem
from eckart._solvers.rank import Fixed
from eckart._types import Array, DType, eps

LAPACK_SLACK = 4  # its bidiagonal iteration alone stops at 50 eps
PANEL_BYTES = 64_000_000  # of long vectors held at once while measuring


@dataclass
class Checked:
    """Factors in the result's type, with what was measured on them."""

    U: Array
    s: Array
    V: Array
    leftover: float | None
    residuals: Array
    floor: float
    excess: float
    """The largest ratio of a residual to what the promise allows it."""
    short: bool
    """Whether the rank rule needs more components than were proposed."""


def check(problem: Problem, factors: Factors) -> Checked:
    """Cut the factors to the rank, round them to the result's type, and measure them."""
    op, algebra = problem.op, problem.op.algebra
    algebra.team.progress.report("checking", 0.95)
    U, s, V = factors[:3]
    precision, floor = U.dtype, problem.floor(float(s[0]))
    leftover = _leftover(problem, factors)
    # Rounding in the entries alone leaves this much outside a matrix of exactly low rank.
    noise = (problem.rounding / 8) ** 2 * ((op.moments.total or 0.0) + op.cancelled**2)
    zero = s <= floor
    count = problem.rule.count((s * ~zero) ** 2, 0.0 if zero[-1] else leftover or 0.0, noise)
    k = len(s) if count is None else count
    if k < len(s):
        leftover = None if leftover is None else leftover + float(s[k:] @ s[k:])
        U, s, V = U[:, :k].copy(), s[:k], V[:, :k].copy()
    U, V = (F if F.dtype == op.dtype else algebra.cast(F, op.dtype) for F in (U, V))
    s = s.astype(np.finfo(op.dtype).dtype)

    residuals = _residuals(algebra, op.adjoint, U[:, :k], V[:, :k], s, precision)
    if not factors.from_product:
        floor *= LAPACK_SLACK
        residuals = np.maximum(
            residuals, _residuals(algebra, op.times, V[:, :k], U[:, :k], s, precision)
        )
    allowed = np.maximum(problem.tol * s, max(floor, math.ulp(0)))
    excess = float(np.nan_to_num(residuals / allowed, nan=np.inf).max(initial=0))
    _fix_signs(algebra, U[:, :k], V[:, :k], residuals / np.maximum(s, max(floor, math.ulp(0))))
    return Checked(U, s, V, leftover, residuals, floor, excess, count is None and k < op.short)


def _leftover(problem: Problem, factors: Factors) -> float | None:
    """The squared error, by subtraction unless that cancels."""
    op, (U, s, V) = problem.op, factors[:3]
    if factors.leftover is not None or len(s) == op.short:
        return factors.leftover or 0.0
    if op.moments.total is None:
        assert isinstance(problem.rule, Fixed)
        return None
    difference = op.moments.total - float(s @ s)
    if difference >= op.moments.resolution:
        return difference
    return op.distance(U, s.astype(np.finfo(U.dtype).dtype), V)


def _residuals(
    algebra: Algebra, product: Callable[[Array], Array], X: Array, Y: Array, s: Array, dtype: DType
) -> Array:
    """The lengths of ``product(x) - s y``, computed in ``dtype``."""
    step = max(len(s), 1)
    if len(Y) > len(X):
        step = max(PANEL_BYTES // (len(Y) * dtype.itemsize) // 32, 1) * 32
    lengths = np.empty(len(s))
    for first in range(0, len(s), step):
        part = slice(first, first + step)
        lengths[part] = algebra.distances(
            product(algebra.cast(X[:, part], dtype)), Y[:, part], s[part]
        )
    return lengths


def _fix_signs(algebra: Algebra, U: Array, V: Array, accuracy: Array) -> None:
    """Make each right vector's largest entry positive; of those that tie, the first."""
    if V.shape[1]:
        peaks = algebra.peaks(V, np.clip(4 * accuracy, eps(V.dtype) ** (2 / 3), 1e-3))
        turn = abs(peaks) / peaks
        algebra.scale_columns(U, turn)
        algebra.scale_columns(V, turn)
