"""Timing calls and commands.

This module imports only the standard library, because gensim's environment uses it too.
"""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

SETTLING_SECONDS = 0.2  # the last solver's idle BLAS threads spin for about 0.1 s

# A child inherits its parent's peak memory, so a small process stands between the two.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - start, peak, file=sys.stderr)
"""


class Run(NamedTuple):
    """A process that has ended. Of two runs, the quicker is the smaller."""

    seconds: float
    peak_bytes: int
    output: bytes


def clocked[Result](job: Callable[[], Result]) -> tuple[Result, float]:
    """Run a job once, and return its result and its seconds."""
    start = time.perf_counter()
    result = job()
    return result, time.perf_counter() - start


def best_time(job: Callable[[], Any], seconds: float) -> float:
    """Return the best time of as many runs as fit in ``seconds``, and of at least one."""
    time.sleep(SETTLING_SECONDS)
    times: list[float] = []
    while not times or sum(times) < seconds:
        start = time.perf_counter()
        job()  # unlike in `clocked`, freeing the result counts
        times.append(time.perf_counter() - start)
    return min(times)


def run_python(*arguments: object) -> Run:
    """Run a fresh Python with these arguments, and measure it from start to exit."""
    command = [sys.executable, "-c", LAUNCHER, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"{arguments} failed: {done.stderr.decode()}")
    seconds, kilobytes = done.stderr.splitlines()[-1].split()
    return Run(float(seconds), int(kilobytes) * 1024, done.stdout)
