"""Step 5: measure proposed factors against the promise. Every solver's answer passes here."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from eckart._base.devices import dtype_of
from eckart._base.types import Array, DType
from eckart._engine.operators.operator import Operator, misfit
from eckart._engine.solvers.problem import Factors, Problem
from eckart._engine.solvers.rank import Fixed
from eckart._engine.solvers.signs import fix_signs

LAPACK_SLACK = 4  # its bidiagonal iteration alone stops at 50 eps
GROWTH = 1.25  # how many more vectors to ask for, when those proposed were too few


class Checked(NamedTuple):
    """Factors in the result's type, with what was measured on them."""

    factors: Factors
    residuals: Array
    floor: float
    """The residual that is put down to rounding."""
    excess: float
    """The largest ratio of a residual to what the promise allows it."""
    too_few: bool
    """Whether the rank rule needs more components than were proposed."""

    @property
    def passed(self) -> bool:
        return self.excess <= 1


def check(problem: Problem, proposals: Iterable[Factors]) -> Checked:
    """Return the first proposal that keeps the promise, or else the one that comes nearest."""
    best: Checked | None = None
    for factors in proposals:
        checked = _measure(problem, factors)
        del factors  # the next proposal needs their memory
        if checked.passed:
            return checked
        if checked.too_few:
            problem.at_least = math.ceil(len(checked.factors.s) * GROWTH) + 1
        if best is None or best.too_few or checked.excess < best.excess:
            best = checked
    assert best is not None  # the last solver of every plan always proposes
    return best


def _measure(problem: Problem, factors: Factors) -> Checked:
    """Cut the factors to the rank, round them to the result's type, and take their residuals."""
    op = problem.op
    op.algebra.team.progress.report("checking", 0.95)
    precision = dtype_of(factors.U)
    floor = problem.floor(float(factors.s[0]))

    leftover = _leftover_by_subtraction(op, factors)
    needs_distance = leftover is None and op.moments.total is not None
    if needs_distance and not isinstance(problem.rule, Fixed):
        # The rank depends on it, so it cannot wait for the pass that takes the residuals.
        values = factors.s.astype(np.finfo(precision).dtype)
        leftover = op.distance(factors.U, values, factors.V)
        needs_distance = False
    count = _count(problem, factors.s, leftover, floor)
    rank = len(factors.s) if count is None else count
    if leftover is not None:
        dropped = factors.s[rank:]
        leftover += float(dropped @ dropped)

    U, s, V = _rounded_leading(op, factors, rank)
    if (
        op.stores_left
    ):  # the residuals only settle near ties, so these signs are nearly always final
        fix_signs(op.algebra, U, V, np.zeros(rank))
    # With full_matrices, U and V have further columns, which belong to no value.
    left = U[:, :rank]
    right = V[:, :rank]
    residuals, distance = op.measure(left, s, right, precision, needs_distance)
    if needs_distance:
        leftover = distance
    if not factors.from_product:
        floor *= LAPACK_SLACK
        forward = misfit(op.algebra, op.times, right, left, s, precision)
        residuals = np.maximum(residuals, forward)

    values = s.astype(float)
    least = max(floor, math.ulp(0))  # in double precision, since it is too small for single
    fix_signs(op.algebra, left, right, residuals / np.maximum(values, least))
    too_few = count is None and rank < op.short
    allowed = np.maximum(problem.tol * values, least)
    excess = float((residuals / allowed).max(initial=0))
    if too_few or math.isnan(excess):
        excess = math.inf
    final = Factors(U, s, V, factors.method, leftover)
    return Checked(final, residuals, floor, excess, too_few)


def _leftover_by_subtraction(op: Operator, factors: Factors) -> float | None:
    """The squared error of all the factors, unless that cancels or the norm is unknown."""
    if factors.leftover is not None:
        return factors.leftover
    if len(factors.s) == op.short:
        return 0.0
    if op.moments.total is None:
        return None
    difference = op.moments.total - float(factors.s @ factors.s)
    return difference if difference >= op.moments.resolution else None


def _count(problem: Problem, s: Array, leftover: float | None, floor: float) -> int | None:
    """Ask the rank rule, with values that are only rounding counted as zero."""
    if isinstance(problem.rule, Fixed):
        return problem.rule.count(s, leftover=0.0, noise=0.0)
    op = problem.op
    # Rounding in the entries alone leaves this much outside a matrix of exactly low rank.
    noise = (problem.rounding / 8) ** 2 * ((op.moments.total or 0.0) + op.cancelled**2)
    is_zero = s <= floor
    squares = np.where(is_zero, 0.0, s) ** 2
    if leftover is None or is_zero[-1]:
        leftover = 0.0
    return problem.rule.count(squares, leftover, noise)


def _rounded_leading(op: Operator, factors: Factors, rank: int) -> tuple[Any, Array, Any]:
    """The first ``rank`` triplets, in the type in which the user gets them."""
    U = factors.U
    V = factors.V
    if rank < len(factors.s):
        U = op.algebra.leading(U, rank)
        V = op.algebra.leading(V, rank)
    if op.holds_left:
        U = _in_type(op, U, op.dtype)
    V = _in_type(op, V, op.dtype)
    s = factors.s[:rank].astype(np.finfo(op.dtype).dtype)
    return U, s, V


def _in_type(op: Operator, vectors: Any, dtype: DType) -> Any:
    """Unlike a plain cast, this never copies just to change the memory order."""
    return vectors if dtype_of(vectors) == dtype else op.algebra.cast(vectors, dtype)
