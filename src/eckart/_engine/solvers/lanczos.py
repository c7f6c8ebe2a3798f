"""Restarted block Lanczos on TᴴT: when to look, restart, lock, raise the precision or stop.

It departs from the textbook in three ways.

- Small residuals do not prove that values are the leading ones, so the search goes on until
  ``leading`` has evidence of that. A block finds only as many copies of a repeated value as it is
  wide, so a cluster of that width is locked and the search goes on from fresh vectors.
- TᴴT squares the condition number. Each Ritz pair carries an estimate of its rounding error.
  Where that hides a wanted value, single precision gives way to double, and in double the large
  values are locked, which takes their rounding error with them.
- The rank may be unknown. The rule is asked at each look, and the same basis keeps growing.
"""

from __future__ import annotations

import math
from typing import Literal, NamedTuple

import numpy as np

from eckart._base import memory
from eckart._base.types import Array, single
from eckart._engine.operators.operator import FormedGram, Normal
from eckart._engine.solvers.convergence import MARGINS, Attempt, Verdict, judge
from eckart._engine.solvers.eigenpairs import Eigenpairs
from eckart._engine.solvers.finish import finish
from eckart._engine.solvers.krylov import Krylov, Ritz
from eckart._engine.solvers.problem import Factors, Problem, require_room
from eckart._engine.solvers.rank import AboveNoise, Fixed

BASIS_BYTES = 600_000_000  # the cap, unless the rank itself needs more
MAX_STEPS = 4000
USUAL_RANK = 50  # what the block is sized for when the rank is not known
LEAST_BLOCKS = 12  # that the short side must have room for
FIRST_LOOK = 1.3  # times the rank: a smaller basis has not converged
RANK_MARGIN = 1.25  # over a rank that is estimated from random vectors
EIGH_WORK = 24  # time of a j x j eigenproblem over j³, in the units of Storage.work


class _Look(NamedTuple):
    """Where the iteration stood when its Ritz pairs were last computed."""

    steps: int
    settled: int


class Lanczos:
    """The solver for a few components of a large matrix.

    ``normal`` is something to iterate on in place of the problem's operator.
    ``give_up_at`` is the rank from which another solver would be quicker.
    """

    def __init__(
        self, problem: Problem, normal: Normal | None = None, give_up_at: float = math.inf
    ) -> None:
        self._problem = problem
        self._normal = normal or problem.op
        self._has_own_normal = normal is not None
        self._give_up_at = give_up_at
        self._precisions = problem.precisions if normal is None else [normal.dtype]
        """Those that are left to try; the first is in use."""
        self._failed_checks = 0
        self._krylov: Krylov | None = None
        self._set_aside = 0  # bytes that the operator holds for its products
        self._noisy = False  # whether rounding could explain a failed check

    def propose(self) -> Factors | None:
        pairs = self.eigenpairs()
        return None if pairs is None else finish(self._problem, pairs.vectors, "lanczos")

    def try_harder(self) -> bool:
        self._failed_checks += 1
        # The first time, a few more steps usually do. Else start afresh in the highest precision.
        is_plain = self._krylov is not None and len(self._krylov.locked) == 0
        if not is_plain or self._noisy or self._failed_checks > 1:
            self._precisions = self._precisions[-1:]
            self._krylov = None
        return self._failed_checks < len(MARGINS)

    def eigenpairs(self) -> Eigenpairs | None:
        """Find as many leading eigenpairs as the rule wants, or None if this is not the way."""
        while True:
            outcome = self._iterate()
            if outcome is not Verdict.TOO_COARSE:
                return outcome
            if len(self._precisions) == 1:
                return None
            self._precisions = self._precisions[1:]
            self._krylov = None

    def _iterate(self) -> Eigenpairs | Literal[Verdict.TOO_COARSE] | None:
        """Alternate between steps and looks, in one precision."""
        problem = self._problem
        progress = self._normal.algebra.team.progress
        self._set_aside = self._normal.keep(self._precisions[0], problem.budget)
        target = max(problem.rule.at_least(np.ones(1), 0.0), problem.at_least, 1)
        if self._krylov is None:
            self._krylov = self._new_krylov(target)
        krylov = self._krylov
        attempt = self._attempt()
        progress.report("iterating", 0)
        steps = math.ceil(FIRST_LOOK * target / krylov.width)
        last_look = _Look(steps=0, settled=0)
        while self._reserve(krylov, target):
            _advance(krylov, steps, target)
            ritz = krylov.ritz()
            values = np.sort(np.append(krylov.locked, ritz.values))[::-1]
            wanted = problem.wanted(values, krylov.dtype)
            verdict, settled = judge(problem, krylov, ritz, values, wanted, attempt)
            if verdict is not Verdict.GO_ON and self._finds_wider_signal(krylov, ritz, wanted):
                verdict = Verdict.GO_ON
                wanted = None
            target = wanted or max(target, len(values))

            if verdict is Verdict.DONE or (wanted and krylov.steps >= MAX_STEPS):
                is_noisy = ritz.noise[:target] > problem.tol * ritz.values[:target]
                self._noisy = attempt.can_raise_precision and bool(is_noisy.any())
                return krylov.leading(ritz, target)
            if verdict is Verdict.TOO_COARSE:
                return verdict
            if self._rank_is_too_high(values, settled):
                return None
            if verdict is Verdict.LOCK:
                krylov.lock(ritz, settled)
                steps = 2
            else:
                progress.report("iterating", 0.85 * settled / target)
                steps = self._steps_to_next_look(krylov, target, settled, last_look)
                self._restart_if_full(krylov, ritz, target)
            last_look = _Look(krylov.steps, settled)
        return self._whole_space()

    def _finds_wider_signal(self, krylov: Krylov, ritz: Ritz, wanted: int | None) -> bool:
        """Whether the noise rule would keep far more of the whole spectrum than of its top.

        Many equal values pass for noise until the last of them is reached. If so, the problem is
        made to ask for that many.
        """
        problem = self._problem
        if not isinstance(problem.rule, AboveNoise) or not wanted:
            return False
        spectrum = krylov.whole_spectrum(ritz)
        if spectrum is None:
            return False
        noise = problem.noise(krylov.dtype)
        likely_rank = problem.rule.count(spectrum, leftover=0.0, noise=noise) or 0
        if likely_rank <= 2 * (wanted + krylov.width):
            return False
        problem.at_least = min(math.ceil(RANK_MARGIN * likely_rank), len(spectrum) // 2 + 1)
        return True

    def _new_krylov(self, target: int) -> Krylov:
        problem = self._problem
        normal = self._normal
        dtype = self._precisions[0]
        expected_rank = target if isinstance(problem.rule, Fixed) else max(target, USUAL_RANK)
        width = min(normal.block_width(dtype, expected_rank), normal.short // LEAST_BLOCKS)
        # Drift is harmless, except below a cliff in the spectrum; and then the check fails.
        drifts = self._failed_checks == 0
        return Krylov(normal, max(width, 1), dtype, problem.tol, problem.rng, drifts)

    def _attempt(self) -> Attempt:
        dtype = self._precisions[0]
        return Attempt(
            failed_checks=self._failed_checks,
            can_raise_precision=len(self._precisions) > 1,
            # A formed Gram matrix has its rounding error already.
            can_deflate=dtype != single(dtype) and not isinstance(self._normal, FormedGram),
        )

    def _rank_is_too_high(self, values: Array, settled: int) -> bool:
        """Whether another solver would be quicker. A rank that no memory holds is refused."""
        op = self._problem.op
        known = values[: max(settled, 1)]
        least_rank = self._problem.rule.at_least(known, op.moments.total or 0)
        if max(least_rank, settled, self._problem.at_least) > self._give_up_at:
            return True
        require_room(op.shape, min(least_rank, self._normal.short), op.dtype, op.held_rows)
        return False

    def _reserve(self, krylov: Krylov, target: int) -> bool:
        """Make room to find ``target`` vectors. False if that would fill the whole space."""
        short = self._normal.short
        budget = self._problem.budget
        width = krylov.width
        least = target + max(target // 2, 4 * width) + 2 * width
        if least > short:
            return False
        if least <= krylov.basis.shape[1]:
            return True
        column_bytes = short * krylov.dtype.itemsize
        if isinstance(krylov.basis, np.ndarray):
            memory.require(
                least * column_bytes + self._set_aside,
                f"The basis for rank {target:,}",
                "Lower the rank, or allow more.",
                budget,
            )
        else:
            budget = None  # which is for the host's memory, and a device reports its own lack
        room = BASIS_BYTES if budget is None else min(BASIS_BYTES, budget - self._set_aside)
        without_restarts = 5 * target + 12 * width
        affordable = min(without_restarts, room // column_bytes)
        krylov.reserve(min(max(least, affordable), short))
        return True

    def _restart_if_full(self, krylov: Krylov, ritz: Ritz, target: int) -> None:
        """Keep the wanted Ritz vectors, and a third of the others."""
        if self._reserve(krylov, target) and krylov.full:
            needed = max(target - len(krylov.locked), 1)
            needed = min(needed, krylov.size - krylov.width)
            krylov.shrink(ritz, keep=needed + (krylov.size - needed) // 3)

    def _whole_space(self) -> Eigenpairs | None:
        """The Krylov space would be everything, and the unit vectors span that at no cost."""
        self._krylov = None
        if self._has_own_normal or self._give_up_at < math.inf:
            return None
        short = self._normal.short
        unit_vectors = self._normal.algebra.identity(short, slice(0, short), self._precisions[0])
        return Eigenpairs(np.empty(0), unit_vectors)

    def _steps_to_next_look(
        self, krylov: Krylov, target: int, settled: int, last_look: _Look
    ) -> int:
        """Looking costs an eigenproblem. Settled pairs accrue steadily, so extrapolate that."""
        step_work = 2 * krylov.width * (self._normal.work + len(krylov.basis) * krylov.size)
        look_cost = EIGH_WORK * (krylov.size + 40) ** 3 / step_work  # in steps

        pairs_per_step = krylov.width / 2.5
        if settled > last_look.settled > 0:
            measured = (settled - last_look.settled) / max(krylov.steps - last_look.steps, 1)
            pairs_per_step = max(measured, pairs_per_step / 4)
        # They speed up towards the end, so go part of the way: the less, the cheaper a look is.
        share = 1.2 / (1 + 0.5 / math.sqrt(look_cost))
        extrapolated = min(share * (target - settled) / pairs_per_step, krylov.steps)

        # This interval balances the cost of looks against that of steps past the end.
        steps_ahead = 2 if settled else max(2, krylov.steps)
        balanced = math.sqrt(steps_ahead * look_cost)
        return max(1, round(extrapolated), round(balanced))


def _advance(krylov: Krylov, steps: int, target: int) -> None:
    """Take this many steps, or as many as the basis has room for."""
    if krylov.steps == 0:
        krylov.start(target)
        if krylov.size > 0:  # the first step was kept
            steps = max(steps - 1, 1)
    for _ in range(steps):
        if not krylov.full:
            krylov.step()
