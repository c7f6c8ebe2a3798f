"""The final check, which every solver's answer goes through."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from eckart._base.devices import dtype_of
from eckart._base.types import Array, eps
from eckart._engine.operators.algebra import Algebra
from eckart._engine.operators.operator import misfit
from eckart._engine.solvers.problem import Factors, Problem
from eckart._engine.solvers.rank import Fixed

LAPACK_SLACK = 4  # its bidiagonal iteration alone stops at 50 eps


@dataclass
class Checked:
    """Factors in the result's type, with what was measured on them."""

    U: Any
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
    precision, floor = dtype_of(U), problem.floor(float(s[0]))
    leftover = _leftover(problem, factors)
    cancels = leftover is None and op.moments.total is not None
    if cancels and not isinstance(problem.rule, Fixed):  # the rank depends on it
        leftover, cancels = op.distance(U, s.astype(np.finfo(precision).dtype), V), False
    # Rounding in the entries alone leaves this much outside a matrix of exactly low rank.
    noise = (problem.rounding / 8) ** 2 * ((op.moments.total or 0.0) + op.cancelled**2)
    zero = s <= floor
    count = problem.rule.count((s * ~zero) ** 2, 0.0 if zero[-1] else leftover or 0.0, noise)
    k = len(s) if count is None else count
    if k < len(s):
        leftover = None if leftover is None else leftover + float(s[k:] @ s[k:])
        U, s, V = algebra.leading(U, k), s[:k], algebra.leading(V, k)
    U, V = (F if dtype_of(F) == op.dtype else algebra.cast(F, op.dtype) for F in (U, V))
    s = s.astype(np.finfo(op.dtype).dtype)

    if op.stores_left:  # the residuals only settle near ties, so this is nearly always final
        _fix_signs(algebra, U, V, np.zeros(k))
    residuals, distance = op.measure(U[:, :k], s, V[:, :k], precision, cancels)
    leftover = distance if cancels else leftover
    if not factors.from_product:
        floor *= LAPACK_SLACK
        forward = misfit(algebra, op.times, V[:, :k], U[:, :k], s, precision)
        residuals = np.maximum(residuals, forward)
    values, least = s.astype(float), max(floor, math.ulp(0))  # too small for single precision
    allowed = np.maximum(problem.tol * values, least)
    excess = float(np.nan_to_num(residuals / allowed, nan=np.inf).max(initial=0))
    _fix_signs(algebra, U[:, :k], V[:, :k], residuals / np.maximum(values, least))
    return Checked(U, s, V, leftover, residuals, floor, excess, count is None and k < op.short)


def _leftover(problem: Problem, factors: Factors) -> float | None:
    """The squared error by subtraction, unless that cancels or the norm is unknown."""
    op, s = problem.op, factors.s
    if factors.leftover is not None or len(s) == op.short:
        return factors.leftover or 0.0
    if op.moments.total is None:
        return None
    difference = op.moments.total - float(s @ s)
    return difference if difference >= op.moments.resolution else None


def turn_upright(algebra: Algebra, V: Array, accuracy: Array) -> Array:
    """Make each column's largest entry positive; of those that tie, the first. Returns by what
    they were multiplied."""
    peaks = algebra.peaks(V, np.clip(4 * accuracy, eps(dtype_of(V)) ** (2 / 3), 1e-3))
    turn: Array = abs(peaks) / peaks
    if (turn != 1).any():
        algebra.scale_columns(V, turn)
    return turn


def _fix_signs(algebra: Algebra, U: Array, V: Array, accuracy: Array) -> None:
    if V.shape[1] and ((turn := turn_upright(algebra, V, accuracy)) != 1).any():
        algebra.scale_columns(U, turn)
