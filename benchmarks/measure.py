"""The search for the fastest peer that is accurate enough."""

from __future__ import annotations

import argparse
import multiprocessing
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from benchmarks.peers import Ladder

Solve = Callable[[], np.ndarray]
PATIENCE = 1.15  # a peer this much slower than the best so far is stopped
FINALISTS = 2


@dataclass(frozen=True)
class Trial:
    seconds: float
    error: float
    peak_bytes: int


def value_error(values: np.ndarray, reference: np.ndarray) -> float:
    """The largest relative error of any singular value."""
    reference = reference[: len(values)]
    return float(np.max(abs(np.sort(values)[::-1] - reference) / reference))


def trial(solve: Solve, reference: np.ndarray, limit: float | None = None) -> Trial | None:
    """One run in a child process, which gives it its own peak memory. None if it overruns."""
    receive, send = multiprocessing.Pipe(duplex=False)

    def child() -> None:
        import resource

        warnings.simplefilter("ignore")
        before, start = psutil.Process().memory_info().rss, time.perf_counter()
        try:
            error = value_error(solve(), reference)
        except (np.linalg.LinAlgError, RuntimeError, ValueError):
            error = np.inf  # a peer that gives up at this setting may manage the next
        seconds = time.perf_counter() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        send.send(Trial(seconds, error, max(peak - before, 0)))

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    outcome = receive.recv() if receive.poll(limit) else None
    process.kill()
    process.join()
    return outcome


def hopeless(earlier: Trial, later: Trial, accuracy: float, limit: float) -> bool:
    """Whether power iteration, which converges geometrically at best, needs twice the limit."""
    if not accuracy < later.error < earlier.error < np.inf:
        return False
    seconds_per_digit = (later.seconds - earlier.seconds) / np.log10(earlier.error / later.error)
    return later.seconds + seconds_per_digit * np.log10(later.error / accuracy) > 2 * limit


def finalists(ladders: list[Ladder], reference: np.ndarray, accuracy: float) -> list[str]:
    """The quickest settings that reach ``accuracy``; two, as a single timing is noisy."""
    passed: dict[str, float] = {}
    for ladder in ladders:
        limit = PATIENCE * min(passed.values()) + 0.05 if passed else None
        first = None
        for name, solve in ladder.items():
            outcome = trial(solve, reference, limit)
            if outcome is None:
                break
            if outcome.error <= accuracy:
                passed[name] = outcome.seconds
                break
            first = first or outcome
            if limit and "randomized" in name and hopeless(first, outcome, accuracy, limit):
                break
    ranked = sorted(passed, key=passed.__getitem__)
    return [name for name in ranked[:FINALISTS] if passed[name] < 1.3 * passed[ranked[0]] + 0.05]


def timed(solve: Solve, reference: np.ndarray) -> tuple[float, float]:
    """Seconds and error of one run in this process, for solvers that cannot be forked."""
    start = time.perf_counter()
    values = solve()
    return time.perf_counter() - start, value_error(values, reference)


def fastest_accurate(ladders: list[Ladder], reference: np.ndarray) -> tuple[str, float, float]:
    """The name, seconds and error of the quickest setting that has every value within 1e-4."""
    best = "none", np.inf, np.inf
    for ladder in ladders:
        for name, solve in ladder.items():
            seconds, error = timed(solve, reference)
            if error <= 1e-4 and seconds < 2 * best[1]:  # the first run may have been a cold one
                seconds = min(seconds, timed(solve, reference)[0])
                best = min(best, (name, seconds, error), key=lambda found: found[1])
            if error <= 1e-4 or seconds > PATIENCE * best[1] + 0.5:
                break
    return best


def print_row(*cells: object, heading: bool = False) -> None:
    print(
        "|",
        " | ".join(map(str, cells)),
        "|" + ("\n" + "|---" * len(cells) + "|") * heading,
        flush=True,
    )


def run_parts(description: str | None, parts: list[Callable[..., None]], folder: str = "") -> None:
    """Run those that the command line names, or all. ``folder`` describes the one they read."""
    parser, named = argparse.ArgumentParser(description=description), {p.__name__: p for p in parts}
    if folder:
        parser.add_argument("folder", type=Path, help=folder)
    parser.add_argument("parts", nargs="*", help=", ".join(named))
    options = parser.parse_args()
    for name in options.parts or named:
        named[name](*[options.folder] if folder else [])
        print()
