"""Timing the steps of one job in a process of its own, on Linux."""

from __future__ import annotations

import math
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

from benchmarks.timing import best_time, clocked, run_python

LIMIT = 60  # seconds for one call
REPEATED_BELOW = 3.0  # seconds; running again also leaves out the loading of kernels
REPEAT_SECONDS = 0.4
ESTIMATORS = ("PCA", "TruncatedSVD")
SCRIPTS = Path(__file__).with_name("scripts.py")


class Reading(NamedTuple):
    who: str
    seconds: float
    peak_bytes: int


type Key = tuple[str, str]  # a feature, and the interface through which it is used
type Readings = dict[Key, Reading]


class Clock:
    """Times the steps of a job, and sends each reading to the parent process."""

    def __init__(self, send: Callable[[tuple[Key, Reading]], None], who: str = "eckart") -> None:
        self._send = send
        self._who = who

    def of(self, peer: str) -> Clock:
        """Return a clock whose readings carry this peer's name."""
        return Clock(self._send, peer)

    def add(self, found: Readings) -> None:
        """Pass on readings that were taken in another process."""
        for entry in found.items():
            self._send(entry)

    def call(self, feature: str, function: Any, *arguments: Any, **keywords: Any) -> Any:
        """Time a call, and return its result. The peak is what it adds to resident memory."""
        interface = "estimator" if feature.startswith(ESTIMATORS) else "function"
        job = partial(function, *arguments, **keywords)
        self._record(feature, interface, math.inf, 0)  # stands if the alarm ends this process

        _reset_peak_memory()
        resident_before = _memory_bytes("VmRSS")
        signal.alarm(LIMIT)
        result, seconds = clocked(job)
        signal.alarm(0)
        peak_bytes = _memory_bytes("VmHWM") - resident_before

        if seconds < REPEATED_BELOW:
            seconds = min(seconds, best_time(job, REPEAT_SECONDS))
        self._record(feature, interface, seconds, peak_bytes)
        return result

    def eckart(self, feature: str, line: str) -> None:
        """Time one of eckart's commands."""
        self._command(feature, "-m", "eckart", *line.split())

    def script(self, feature: str, name: str) -> None:
        """Time a function of scripts.py as a command."""
        self._command(feature, SCRIPTS, name)

    def _command(self, feature: str, *arguments: object) -> None:
        run = run_python(*arguments)
        if run.seconds < REPEATED_BELOW:
            run = min(run, run_python(*arguments))
        self._record(feature, "command", run.seconds, run.peak_bytes)

    def _record(self, feature: str, interface: str, seconds: float, peak_bytes: int) -> None:
        key = (feature, interface)
        self._send((key, Reading(self._who, seconds, peak_bytes)))


def _reset_peak_memory() -> None:
    Path("/proc/self/clear_refs").write_text("5")


def _memory_bytes(field: str) -> int:
    """Read this process's resident memory ("VmRSS"), or its peak ("VmHWM")."""
    status = Path("/proc/self/status").read_text()
    kilobytes = re.search(rf"{field}:\s*(\d+)", status)[1]
    return 1024 * int(kilobytes)


def readings(job: Callable[[Clock, Any], None], data: Any) -> Readings:
    """Run a job in a forked process and a scratch folder. A call that overruns ends the job."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def child(folder: str) -> None:
        os.chdir(folder)
        warnings.simplefilter("ignore")
        job(Clock(sender.send), data)

    with tempfile.TemporaryDirectory() as folder:
        process = multiprocessing.get_context("fork").Process(target=child, args=(folder,))
        process.start()
        process.join()
    if process.exitcode not in (0, -signal.SIGALRM):
        raise SystemExit(f"{job.__name__} failed.")

    found = {}
    while receiver.poll():
        key, reading = receiver.recv()
        found[key] = reading
    return found
