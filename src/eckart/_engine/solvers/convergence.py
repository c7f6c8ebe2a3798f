"""Judging Ritz pairs: whether Lanczos is done, and if not, what it needs."""

from __future__ import annotations

import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eckart._base.types import Array
from eckart._engine.solvers.krylov import Krylov, Ritz
from eckart._engine.solvers.leading import shows_leading
from eckart._engine.solvers.problem import Problem
from eckart._engine.solvers.rank import AboveNoise

MARGINS = (0.9, 0.2, 0.02)  # shares of the tolerance to aim at, after 0, 1 and 2 failed checks
LOCK_RANGE = 1e-3  # values this far below the largest are exact enough to deflate with
# Rounding errors often average out, so single precision gets a try up to this far past its bound.
AVERAGING = 16
MARKER_TOL = 0.02  # for the first value below the noise threshold, which only has to mark it


class Verdict(Enum):
    GO_ON = auto()
    DONE = auto()
    LOCK = auto()
    """Lock the settled pairs, and search again from fresh vectors."""
    TOO_COARSE = auto()
    """Rounding hides a wanted value, and more steps will not help."""


class Judgement(NamedTuple):
    verdict: Verdict
    settled: int
    """How many leading pairs have converged, locked ones included."""


class Attempt(NamedTuple):
    """What the solver has tried, and has left to try."""

    failed_checks: int
    can_raise_precision: bool
    can_deflate: bool
    """Whether locking large values takes their rounding error with them."""


def judge(
    problem: Problem,
    krylov: Krylov,
    ritz: Ritz,
    values: Array,
    wanted: int | None,
    attempt: Attempt,
) -> Judgement:
    """Decide what to do next.

    ``values`` are the locked and the Ritz values together, descending. ``wanted`` is how many of
    them the rank rule asks for, or None if it needs more.
    """
    theta = ritz.values
    tol = problem.tol * MARGINS[attempt.failed_checks]
    noise = ritz.noise / AVERAGING if attempt.can_raise_precision else ritz.noise
    floor = problem.floor(math.sqrt(values[0]))
    rounding = floor * np.maximum(np.sqrt(theta), floor)  # the floor, as a residual of TᴴT
    is_resolved = noise <= np.maximum(tol / MARGINS[0] * theta, rounding)

    count = wanted or len(values)
    cut = values[count - 1]
    above_cut = min(int((theta >= cut).sum()), count)
    locked = count - above_cut
    needed = above_cut
    # If locked values reach down to the cut, the first Ritz value below it could still rise.
    if above_cut == 0 or theta[above_cut - 1] > cut:
        needed = min(needed + 1, len(theta))

    aim = np.maximum(_residuals_to_aim_at(krylov, theta, tol), rounding / 8)
    if isinstance(problem.rule, AboveNoise) and wanted and not len(krylov.locked):
        aim[needed - 1] = max(aim[needed - 1], MARKER_TOL * cut)
    allowed = np.maximum(aim, noise)[:needed]
    settled = _leading_run((ritz.residuals * ritz.gain)[:needed] <= allowed)
    if settled < needed or (wanted is None and is_resolved.all()):
        return Judgement(Verdict.GO_ON, min(locked + settled, count))

    if not is_resolved[:needed].all():
        if not attempt.can_deflate:
            return Judgement(Verdict.TOO_COARSE, 0)
        large = _leading_run(theta[:needed] >= LOCK_RANGE * theta[0])
        is_exact = ritz.residuals[:large] <= np.maximum(rounding / 8, noise)[:large]
        verdict = Verdict.LOCK if is_exact.all() else Verdict.GO_ON
        return Judgement(verdict, int((values >= theta[large - 1]).sum()))

    apart = max(problem.tol * cut, floor * max(math.sqrt(cut), floor))
    if _has_full_cluster(ritz, above_cut, krylov.width, cut, apart, problem.tol):
        can_lock = (ritz.residuals[:needed] <= allowed).all()
        return Judgement(Verdict.LOCK if can_lock else Verdict.GO_ON, count)

    shares = np.full(count, problem.tol)
    if isinstance(problem.rule, AboveNoise):
        shares[-1] = max(problem.tol, MARKER_TOL)
    leading = values[:count]
    in_rounding = floor * np.maximum(np.sqrt(leading), floor) + ritz.noise[needed - 1]
    allowances = np.maximum(shares * (2 + shares) * leading, 4 * in_rounding)
    is_leading = shows_leading(krylov, ritz, leading, allowances)
    return Judgement(Verdict.DONE if is_leading else Verdict.GO_ON, count)


def _residuals_to_aim_at(krylov: Krylov, theta: Array, tol: float) -> Array:
    """``tol * θ``, or less where values lie close together.

    A residual r also lets a value lie r²/gap too low, or hides an outlier above a cluster. The gap
    that counts for a block is the one across its width.
    """
    last = len(theta) - 1
    across_block = np.minimum(np.arange(len(theta)) + krylov.width - 1, last)
    gaps = theta - theta[across_block]
    for_value = np.sqrt(tol * theta * gaps)
    for_outlier = tol * theta / math.sqrt(len(krylov.basis))
    return np.asarray(np.minimum(tol * theta, np.maximum(for_value, for_outlier)))


def _leading_run(flags: Array) -> int:
    """How many flags at the start are true."""
    return len(flags) if flags.all() else int(flags.argmin())


def _has_full_cluster(
    ritz: Ritz, count: int, width: int, cut: float, apart: float, tol: float
) -> bool:
    """Whether ``width`` of the first ``count`` values are as one, and ``apart`` from the cut."""
    if count < width:
        return False
    tops = ritz.values[: count - width + 1]
    bottoms = ritz.values[width - 1 : count]
    spans = tops - bottoms
    best_residuals = sliding_window_view(ritz.residuals[:count], width).min(axis=1)
    blur = 10 * (best_residuals + ritz.noise[: len(tops)]) + 0.1 * tol * tops
    is_one_value = spans <= blur
    is_clear_of_cut = bottoms - cut > np.maximum(spans, apart)
    return bool((is_one_value & is_clear_of_cut).any())
