"""Holding BLAS's own threads to a limit, on behalf of any number of calls at once.

Calls from several threads begin and end in any order, which threadpoolctl's own context does not
allow for: the last to end would restore another call's limit in place of the user's setting.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from threadpoolctl import ThreadpoolController

type Library = Any
"""threadpoolctl's controller of one BLAS library. NumPy and SciPy may each bring their own."""


class _Setting(NamedTuple):
    """One count of threads that can be set."""

    library: Library
    thread: int | None
    """The thread that it binds, or None if it binds the whole process."""


@dataclass
class _Hold:
    """The limits that are in force on one setting."""

    users_count: int
    limits: list[int] = field(default_factory=list)

    @property
    def count(self) -> int:
        """The lowest limit of all holders, or the user's own count once all have left."""
        return min(self.limits, default=self.users_count)


_lock = threading.Lock()
_holds: dict[_Setting, _Hold] = {}


@contextmanager
def blas_limit(count: int) -> Iterator[None]:
    """Let BLAS use ``count`` threads inside this context, or fewer if another holder says so."""
    # A fork replaces both, and this context must be left where it was entered.
    lock = _lock
    holds = _holds
    settings = _settings()
    with lock:
        for setting in settings:
            if setting not in holds:
                holds[setting] = _Hold(setting.library.num_threads)
            hold = holds[setting]
            hold.limits.append(count)
            _set_threads(setting.library, hold.count)
    try:
        yield
    finally:
        with lock:
            for setting in settings:
                hold = holds[setting]
                hold.limits.remove(count)
                _set_threads(setting.library, hold.count)
                if not hold.limits:
                    del holds[setting]


def users_limits() -> list[int]:
    """Return each library's count of threads as the user left it, whatever our holds are."""
    counts = []
    with _lock:
        for setting in _settings():
            hold = _holds.get(setting)
            counts.append(setting.library.num_threads if hold is None else hold.users_count)
    return [count for count in counts if count]  # a library may not tell


def limit_this_thread() -> None:
    """Hold the libraries that are set thread by thread to one thread, for this thread's life."""
    for library in _libraries():
        if _is_per_thread(library):
            _set_threads(library, 1)


@cache
def _libraries() -> list[Library]:
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _is_per_thread(library: Library) -> bool:
    """Whether threadpoolctl's limit on this library binds one thread, and not the process."""
    if library.internal_api == "openblas":
        return bool(library.threading_layer == "openmp")
    return bool(library.internal_api == "mkl")


def _settings() -> list[_Setting]:
    """Return the settings that govern BLAS calls from this thread."""
    thread = threading.get_ident()
    return [
        _Setting(library, thread if _is_per_thread(library) else None) for library in _libraries()
    ]


def _set_threads(library: Library, count: int) -> None:
    """Set a library's count of threads, and leave any thread free to set it next.

    threadpoolctl lets the thread that sets OpenBLAS's count own it, and ignores all others until
    it lets go. Our holders come and go in any order, so none of them may keep it.
    """
    if library.num_threads == count:
        return
    library.set_num_threads(count)
    if library.internal_api == "openblas":
        library.clear_controlling_thread()


def _release_after_fork() -> None:
    """Lift every hold in a child, which has none of the threads that would have lifted them."""
    global _lock, _holds
    for setting, hold in _holds.items():
        if setting.thread is None:
            _set_threads(setting.library, hold.users_count)
    _lock = threading.Lock()
    _holds = {}


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_release_after_fork)
