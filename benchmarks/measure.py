"""Measuring a solver's time and error, and finding the fastest peer that is accurate enough."""

from __future__ import annotations

import multiprocessing
import time
import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import psutil

from benchmarks.peers import USUAL_ACCURACY, Ladder, Solve
from benchmarks.timing import clocked

PATIENCE = 1.15  # a peer this many times slower than the best so far is stopped
FINALISTS = 2  # more than one, since a single timing is noisy
FINALIST_MARGIN = 1.3  # a peer this many times slower than the best is no finalist
# Seconds added to those limits, so that noise does not decide between quick solvers.
FORKED_SLACK = 0.05
IN_PROCESS_SLACK = 0.5


@dataclass(frozen=True)
class Trial:
    """One run in a process of its own. The peak is what it added to resident memory."""

    seconds: float
    error: float
    peak_bytes: int


class Timing(NamedTuple):
    """One run in this process. Of two timings, the quicker is the smaller."""

    seconds: float
    error: float


def value_error(values: np.ndarray, reference: np.ndarray) -> float:
    """Return the largest relative error of any singular value."""
    found = np.sort(values)[::-1]
    expected = reference[: len(values)]
    return float(np.max(abs(found - expected) / expected))


def trial(solve: Solve, reference: np.ndarray, limit: float | None = None) -> Trial | None:
    """Run a solver once in a forked process. Return None if it takes over ``limit`` seconds."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def child() -> None:
        sender.send(_measure(solve, reference))

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    outcome = receiver.recv() if receiver.poll(limit) else None
    process.kill()
    process.join()
    return outcome


def _measure(solve: Solve, reference: np.ndarray) -> Trial:
    """Run a solver once. The peak memory is the solver's only in a process that has just forked."""
    import resource

    warnings.simplefilter("ignore")
    resident_before = psutil.Process().memory_info().rss
    start = time.perf_counter()
    try:
        error = value_error(solve(), reference)
    except (np.linalg.LinAlgError, RuntimeError, ValueError):
        error = np.inf  # a peer that gives up at this setting may manage the next
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return Trial(seconds, error, max(peak - resident_before, 0))


def finalists(ladders: list[Ladder], reference: np.ndarray, accuracy: float) -> list[str]:
    """Return the names of the quickest settings that reach ``accuracy``, the quickest first."""
    times: dict[str, float] = {}
    for ladder in ladders:
        limit = PATIENCE * min(times.values()) + FORKED_SLACK if times else None
        if passed := _first_accurate(ladder, reference, accuracy, limit):
            name, seconds = passed
            times[name] = seconds
    if not times:
        return []
    cutoff = FINALIST_MARGIN * min(times.values()) + FORKED_SLACK
    ranked = sorted(times, key=times.__getitem__)
    return [name for name in ranked[:FINALISTS] if times[name] < cutoff]


def _first_accurate(
    ladder: Ladder, reference: np.ndarray, accuracy: float, limit: float | None
) -> tuple[str, float] | None:
    """Return the name and seconds of the loosest setting that is accurate within the limit."""
    first = None
    for name, solve in ladder.items():
        outcome = trial(solve, reference, limit)
        if outcome is None:
            return None
        if outcome.error <= accuracy:
            return name, outcome.seconds
        first = first or outcome
        if limit and "randomized" in name and _is_hopeless(first, outcome, accuracy, limit):
            return None
    return None


def _is_hopeless(earlier: Trial, later: Trial, accuracy: float, limit: float) -> bool:
    """Say whether power iteration, which converges geometrically at best, needs twice the limit."""
    if not accuracy < later.error < earlier.error < np.inf:
        return False
    digits_gained = np.log10(earlier.error / later.error)
    digits_left = np.log10(later.error / accuracy)
    seconds_per_digit = (later.seconds - earlier.seconds) / digits_gained
    return later.seconds + seconds_per_digit * digits_left > 2 * limit


def timed(solve: Solve, reference: np.ndarray) -> Timing:
    """Run a solver once in this process. This is for GPUs and clusters, which cannot be forked."""
    values, seconds = clocked(solve)
    return Timing(seconds, value_error(values, reference))


def fastest_accurate(ladders: list[Ladder], reference: np.ndarray) -> tuple[str, Timing]:
    """Find, in this process, the quickest setting that has every value to `USUAL_ACCURACY`."""
    best_name = "none"
    best = Timing(np.inf, np.inf)
    for ladder in ladders:
        for name, solve in ladder.items():
            seconds, error = timed(solve, reference)
            is_accurate = error <= USUAL_ACCURACY
            if is_accurate and seconds < 2 * best.seconds:
                # The first run may have been a cold one.
                seconds = min(seconds, timed(solve, reference).seconds)
                if seconds < best.seconds:
                    best_name = name
                    best = Timing(seconds, error)
            if is_accurate or seconds > PATIENCE * best.seconds + IN_PROCESS_SLACK:
                break
    return best_name, best
