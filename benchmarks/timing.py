"""Clocks for calls and commands. They need only the standard library, as peers elsewhere do."""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

# A child inherits its parent's peak memory, so a small process stands between the two.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - start, peak, file=sys.stderr)
"""


def best_time(job: Callable[[], Any], seconds: float) -> float:
    """The best of as many runs as fit in ``seconds``, and at least one."""
    time.sleep(0.2)  # the last solver's idle BLAS threads spin for about 0.1 s
    times: list[float] = []
    while not times or sum(times) < seconds:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def clocked(job: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return job(), time.perf_counter() - start


def launch(*arguments: object) -> tuple[bytes, float, int]:
    """What a fresh Python with these arguments prints, its seconds, and its peak bytes."""
    call = [sys.executable, "-c", LAUNCHER, sys.executable, *map(str, arguments)]
    done = subprocess.run(call, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"{arguments} failed: {done.stderr.decode()}")
    seconds, kilobytes = done.stderr.splitlines()[-1].split()
    return done.stdout, float(seconds), int(kilobytes) * 1024


def command(*arguments: object) -> tuple[float, int]:
    return launch(*arguments)[1:]
