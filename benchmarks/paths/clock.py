"""Timing the steps of one job in a process of its own, on Linux."""

from __future__ import annotations

import multiprocessing
import os
import re
import signal
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.timing import best_time, clocked, command

LIMIT = 60  # seconds for one step
REPEATED = 3.0  # a shorter step runs again, which also leaves out the loading of kernels


class Reading(NamedTuple):
    who: str
    seconds: float
    peak_bytes: int


Readings = dict[tuple[str, str], Reading]
"""By feature and interface."""


def _resident(field: str) -> int:
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


class Clock:
    def __init__(self, send: Callable[[Any], None], who: str = "eckart") -> None:
        self._send, self._who = send, who

    def of(self, peer: str) -> Clock:
        return Clock(self._send, peer)

    def add(self, found: Readings) -> None:
        """Pass on readings that were taken in another process."""
        for entry in found.items():
            self._send(entry)

    def call(self, feature: str, job: Any, *arguments: Any, **keywords: Any) -> Any:
        """The peak is what the call adds to resident memory."""
        key = feature, "estimator" if feature.startswith(("PCA", "TruncatedSVD")) else "function"
        job = partial(job, *arguments, **keywords)
        self._send((key, Reading(self._who, float("inf"), 0)))
        Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
        before = _resident("VmRSS")
        signal.alarm(LIMIT)
        result, seconds = clocked(job)
        signal.alarm(0)
        peak = _resident("VmHWM") - before
        if seconds < REPEATED:
            seconds = min(seconds, best_time(job, 0.4))
        self._send((key, Reading(self._who, seconds, peak)))
        return result

    def _command(self, feature: str, *arguments: object) -> None:
        seconds, peak = command(*arguments)
        if seconds < REPEATED:
            seconds, peak = min((seconds, peak), command(*arguments))
        self._send(((feature, "command"), Reading(self._who, seconds, peak)))

    def eckart(self, feature: str, line: str) -> None:
        self._command(feature, "-m", "eckart", *line.split())

    def script(self, feature: str, name: str) -> None:
        self._command(feature, Path(__file__).with_name("scripts.py"), name)


def readings(job: Callable[[Clock, Any], None], data: Any) -> Readings:
    """The job's files go into a scratch folder. A call that overruns ends it."""
    receive, send = multiprocessing.Pipe(duplex=False)

    def child(folder: str) -> None:
        os.chdir(folder)
        warnings.simplefilter("ignore")
        job(Clock(send.send), data)

    with tempfile.TemporaryDirectory() as folder:
        process = multiprocessing.get_context("fork").Process(target=child, args=(folder,))
        process.start()
        process.join()
    if process.exitcode not in (0, -signal.SIGALRM):
        raise SystemExit(f"{job.__name__} failed.")
    return dict(iter(lambda: receive.recv() if receive.poll() else None, None))
