"""Restarted block Lanczos on TᴴT: when to look, restart, lock, raise the precision or stop.

It departs from the textbook in three ways.

- Small residuals do not prove that values are the leading ones. A block finds only as many
  copies of a repeated value as it is wide, so a cluster of that width is locked and the search
  goes on from fresh vectors.
- TᴴT squares the condition number. Each Ritz pair carries an estimate of its rounding error.
  Where that hides a wanted value, single precision gives way to double, and in double the large
  values are locked, which takes their rounding error with them.
- The rank may be unknown. The rule is asked at each look, and the same basis keeps growing.
"""

from __future__ import annotations

import math
from enum import Enum, auto

import numpy as np

from eckart._base import memory
from eckart._base.types import Array, DType, single
from eckart._engine.operators.operator import Normal
from eckart._engine.solvers.finish import finish
from eckart._engine.solvers.krylov import Krylov, Ritz
from eckart._engine.solvers.problem import Factors, Problem, require_room
from eckart._engine.solvers.rank import AboveNoise, Fixed

BASIS_BYTES = 600_000_000  # the cap, unless the rank itself needs more
MAX_STEPS = 4000
USUAL_RANK = 50  # what the block is sized for when the rank is not known
MARGINS = (0.9, 0.2, 0.02)  # shares of the tolerance to aim at, after 0, 1 and 2 failed checks
LOCK_RANGE = 1e-3  # values this far below the largest are exact enough to deflate with
# Rounding errors often average out, so single precision gets a try up to this far past its bound.
AVERAGING = 16
EIGH_WORK = 24  # time of a j x j eigenproblem over j³, in the units of Storage.work


class _Verdict(Enum):
    GO_ON = auto()
    DONE = auto()
    LOCK = auto()
    TOO_COARSE = auto()


class Lanczos:
    """``give_up_at`` is the rank from which another solver would be quicker."""

    name = "lanczos"

    def __init__(
        self, problem: Problem, normal: Normal | None = None, give_up_at: float = math.inf
    ) -> None:
        self._problem, self._normal, self._give_up_at = problem, normal or problem.op, give_up_at
        self._precisions = problem.precisions if normal is None else [normal.dtype]
        self._failures = 0
        self._krylov: Krylov | None = None
        self._set_aside = 0
        self._noisy = False  # whether rounding could explain a failed check

    def propose(self) -> Factors | None:
        found = self.eigenpairs()
        return None if found is None else finish(self._problem, found[1])

    def try_harder(self) -> bool:
        self._failures += 1
        if self._krylov is None or len(self._krylov.locked) or self._failures > 1 or self._noisy:
            self._precisions, self._krylov = self._precisions[-1:], None
        return self._failures < len(MARGINS)

    def eigenpairs(self) -> tuple[Array, Array] | None:
        problem, normal = self._problem, self._normal
        dtype = self._precisions[0]
        self._set_aside = normal.keep(dtype, problem.budget)
        target = max(problem.rule.at_least(np.ones(1), 0.0), problem.at_least, 1)
        if self._krylov is None:
            expected = target if isinstance(problem.rule, Fixed) else max(target, USUAL_RANK)
            width = max(1, min(normal.block_width(dtype, expected), normal.short // 12))
            # Drift is harmless, except below a cliff in the spectrum; and then the check fails.
            self._krylov = Krylov(
                normal, width, dtype, problem.tol, problem.rng, not self._failures
            )
        krylov = self._krylov
        normal.algebra.team.progress.report("iterating", 0)
        steps, last_look = math.ceil(1.3 * target / krylov.width), (0, 0)
        while True:
            if not self._reserve(krylov, target):
                return self._whole_space(dtype)
            if not krylov.steps:
                krylov.start(target)
                steps = max(steps - bool(krylov.size), 1)
            for _ in range(steps):
                if not krylov.full:
                    krylov.step()
            ritz = krylov.ritz()
            values = np.sort(np.append(krylov.locked, ritz.values))[::-1]
            wanted = problem.wanted(values, dtype)
            verdict, settled = self._judge(krylov, ritz, values, wanted)
            target = wanted or max(target, len(values))
            if verdict is _Verdict.DONE or (wanted and krylov.steps >= MAX_STEPS):
                noisy = ritz.noise[:target] > problem.tol * ritz.values[:target]
                self._noisy = len(self._precisions) > 1 and bool(noisy.any())
                return krylov.leading(ritz, target)
            if verdict is _Verdict.TOO_COARSE:
                if len(self._precisions) == 1:
                    return None
                self._precisions, self._krylov = self._precisions[1:], None
                del krylov
                return self.eigenpairs()
            bound = problem.rule.at_least(values[: max(settled, 1)], problem.op.moments.total or 0)
            if max(bound, settled) > self._give_up_at:
                return None
            op = problem.op
            require_room(op.shape, min(bound, normal.short), op.dtype, op.held_rows)
            if verdict is _Verdict.LOCK:
                krylov.lock(ritz, settled)
                steps, last_look = 2, (krylov.steps, settled)
                continue
            normal.algebra.team.progress.report("iterating", 0.85 * settled / target)
            steps = self._steps_to_next_look(krylov, target, settled, last_look)
            last_look = krylov.steps, settled
            if self._reserve(krylov, target) and krylov.full:
                needed = min(max(target - len(krylov.locked), 1), krylov.size - krylov.width)
                krylov.shrink(ritz, needed + (krylov.size - needed) // 3)

    def _reserve(self, krylov: Krylov, target: int) -> bool:
        """Make room to find ``target`` vectors. False if that would fill the whole space."""
        short, budget, width = self._normal.short, self._problem.budget, krylov.width
        least = target + max(target // 2, 4 * width) + 2 * width
        if least > short:
            return False
        if least > krylov.basis.shape[1]:
            column = short * krylov.dtype.itemsize
            purpose, remedy = f"The basis for rank {target:,}", "Lower the rank, or allow more."
            memory.require(least * column + self._set_aside, purpose, remedy, budget)
            room = BASIS_BYTES if budget is None else min(BASIS_BYTES, budget - self._set_aside)
            krylov.reserve(min(max(least, min(5 * target + 12 * width, room // column)), short))
        return True

    def _whole_space(self, dtype: DType) -> tuple[Array, Array] | None:
        """The Krylov space would be everything, and the unit vectors span that at no cost."""
        normal, self._krylov = self._normal, None
        if normal is not self._problem.op or self._give_up_at < math.inf:
            return None
        return np.empty(0), normal.algebra.identity(normal.short, slice(0, normal.short), dtype)

    def _judge(
        self, krylov: Krylov, ritz: Ritz, values: Array, wanted: int | None
    ) -> tuple[_Verdict, int]:
        """What to do next, and how many leading pairs (locked ones included) are settled."""
        problem, theta = self._problem, ritz.values
        noise = ritz.noise / (AVERAGING if len(self._precisions) > 1 else 1)
        tol = problem.tol * MARGINS[self._failures]
        floor = problem.floor(math.sqrt(values[0]))
        rounding = floor * np.maximum(np.sqrt(theta), floor)
        # A residual r also lets a value lie r²/gap too low, or hides an outlier above a cluster.
        # The gap that counts for a block is the one across its width.
        gap = theta - theta[np.minimum(np.arange(len(theta)) + krylov.width - 1, len(theta) - 1)]
        separated = np.maximum(
            np.sqrt(tol * theta * gap), tol * theta / math.sqrt(len(krylov.basis))
        )
        aim = np.maximum(np.minimum(tol * theta, separated), rounding / 8)
        resolved = noise <= np.maximum(tol / MARGINS[0] * theta, rounding)

        count = wanted or len(values)
        cut = values[count - 1]
        # If locked values reach down to the cut, the first Ritz value below it could still rise.
        above = min(int((theta >= cut).sum()), count)
        locked = count - above
        needed = min(above + (above == 0 or theta[above - 1] > cut), len(theta))
        if isinstance(problem.rule, AboveNoise) and wanted and not len(krylov.locked):
            aim[needed - 1] = max(aim[needed - 1], 0.02 * cut)  # only there to mark the threshold
        allowed = np.maximum(aim, noise)[:needed]
        settled = _leading_run((ritz.residuals * ritz.gain)[:needed] <= allowed)
        if settled < needed or (wanted is None and resolved.all()):
            return _Verdict.GO_ON, min(locked + settled, count)
        if not resolved[:needed].all():
            if krylov.dtype == single(krylov.dtype) or self._normal is not problem.op:
                return _Verdict.TOO_COARSE, 0
            large = _leading_run(theta[:needed] >= LOCK_RANGE * theta[0])
            exact = ritz.residuals[:large] <= np.maximum(rounding / 8, noise)[:large]
            verdict = _Verdict.LOCK if exact.all() else _Verdict.GO_ON
            return verdict, int((values >= theta[large - 1]).sum())
        apart = max(problem.tol * cut, floor * max(math.sqrt(cut), floor))
        if _has_full_cluster(ritz, above, krylov.width, cut, apart, problem.tol):
            lockable = (ritz.residuals[:needed] <= allowed).all()
            return _Verdict.LOCK if lockable else _Verdict.GO_ON, count
        return _Verdict.DONE, count

    def _steps_to_next_look(
        self, krylov: Krylov, target: int, settled: int, last_look: tuple[int, int]
    ) -> int:
        """Looking costs an eigenproblem. Settled pairs accrue steadily, so extrapolate that."""
        step_work = 2 * krylov.width * (self._normal.work + len(krylov.basis) * krylov.size)
        look_steps = EIGH_WORK * (krylov.size + 40) ** 3 / step_work
        rate = krylov.width / 2.5
        if settled > last_look[1] > 0:
            rate = max((settled - last_look[1]) / max(krylov.steps - last_look[0], 1), rate / 4)
        # They speed up towards the end, so go part of the way: the less, the cheaper a look is.
        share = 1.2 / (1 + 0.5 / math.sqrt(look_steps))
        stride = min(share * (target - settled) / rate, krylov.steps)
        horizon = 2 if settled else max(2, krylov.steps)
        return max(1, round(stride), round(math.sqrt(horizon * look_steps)))


def _leading_run(flags: Array) -> int:
    return len(flags) if flags.all() else int(flags.argmin())


def _has_full_cluster(
    ritz: Ritz, count: int, width: int, cut: float, apart: float, tol: float
) -> bool:
    """Whether ``width`` of the first ``count`` values are as one, and stand clear of the cut."""
    if count < width:
        return False
    top, bottom = ritz.values[: count - width + 1], ritz.values[width - 1 : count]
    windows = np.lib.stride_tricks.sliding_window_view(ritz.residuals[:count], width)
    blur = 10 * (windows.min(axis=1) + ritz.noise[: len(top)]) + 0.1 * tol * top
    return bool(((top - bottom <= blur) & (bottom - cut > np.maximum(top - bottom, apart))).any())
