"""The one pool of threads, and the hold on BLAS's own threads that goes with it.

Kernels and BLAS release the GIL, so plain threads use every core. BLAS is held to one thread
meanwhile, because its idle workers spin and would take the cores from ours.
"""

from __future__ import annotations

import atexit
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from functools import cache
from itertools import pairwise
from typing import Any, Self

from threadpoolctl import ThreadpoolController

from eckart._base.progress import Progress

MAX_THREADS = 256
LONG_CALL = 3e9  # about 0.2 s; in shorter calls LAPACK gains nothing from threads


class _Shared:
    """What all calls in one process share."""

    def __init__(self) -> None:
        self.pool = ThreadPoolExecutor(MAX_THREADS, "eckart", _limit_worker)
        self.lock = threading.Lock()
        # For each setting that is held: the user's own value, then every holder's limit.
        self.limits: dict[tuple[Any, int], list[int]] = {}
        self.in_lapack: set[threading.Thread] = set()


@cache
def _blas_libraries() -> list[Any]:
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _per_thread(library: Any) -> bool:
    """Whether threadpoolctl's limit on this library binds one thread, not the process."""
    layer = getattr(library, "threading_layer", None)
    return library.internal_api == "mkl" or (library.internal_api, layer) == ("openblas", "openmp")


def _settings() -> list[tuple[Any, int]]:
    return [(lib, threading.get_ident() * _per_thread(lib)) for lib in _blas_libraries()]


def _set_threads(library: Any, count: int) -> None:
    """threadpoolctl lets the thread that sets OpenBLAS's count own it, and ignores all others
    until it lets go. Our holders come and go in any order, so none of them may keep it."""
    if library.num_threads != count:
        library.set_num_threads(count)
        if library.internal_api == "openblas":
            library.clear_controlling_thread()


def _limit_worker() -> None:
    for library in filter(_per_thread, _blas_libraries()):
        _set_threads(library, 1)


def _after_fork() -> None:
    """A child has none of its parent's threads, so nobody would lift their limits."""
    global _shared
    for (library, owner), limits in _shared.limits.items():
        if not owner:
            _set_threads(library, limits[0])
    _shared = _Shared()


@atexit.register
def _wait_for_lapack() -> None:
    """OpenBLAS hangs if it is unloaded in the middle of a call, as after a Ctrl-C that was caught.

    After one that was not, Python ends a script by the signal itself and unloads nothing.
    """
    if hasattr(sys, "ps1") or not isinstance(getattr(sys, "last_exc", None), KeyboardInterrupt):
        for thread in list(_shared.in_lapack):
            thread.join()


_shared = _Shared()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


@contextmanager
def _blas_limit(count: int) -> Iterator[None]:
    """The lowest limit of all holders applies, and the last to leave restores the user's."""
    shared, settings = _shared, _settings()
    with shared.lock:
        for setting in settings:
            limits = shared.limits.setdefault(setting, [setting[0].num_threads])
            limits.append(count)
            _set_threads(setting[0], min(limits[1:]))
    try:
        yield
    finally:
        with shared.lock:
            for setting in settings:
                limits = shared.limits[setting]
                del limits[limits.index(count, 1)]
                _set_threads(setting[0], min(limits[1:], default=limits[0]))
                if len(limits) == 1:
                    del shared.limits[setting]


def default_threads() -> int:
    """Every core, unless the user or a parent such as joblib has told BLAS to use fewer."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with _shared.lock:
        allowed = [_shared.limits.get(s, [s[0].num_threads])[0] for s in _settings()]
    return int(min([cores or 1, MAX_THREADS, *filter(None, allowed)]))


def whole_team() -> Team:
    """For an application's own work: every thread, and a bar if it takes long."""
    return Team(default_threads(), Progress(None))


class Team:
    """One call's share of the pool. The calling thread is its first member.

    ``blas_threads`` is what BLAS may use while the team is entered.
    """

    def __init__(self, size: int, progress: Progress | None = None, blas_threads: int = 1) -> None:
        self.size = size
        self.progress = progress or Progress()
        self._blas_threads = blas_threads
        self._hold = ExitStack()

    def __enter__(self) -> Self:
        self._hold.enter_context(_blas_limit(self._blas_threads))
        return self

    def __exit__(self, *_: object) -> None:
        self._hold.close()
        self.progress.close()

    def run[Item, Value](
        self, task: Callable[[Iterator[Item]], Value], items: Sequence[Item], threads: int
    ) -> list[Value]:
        """Call ``task`` on up to ``threads`` consecutive shares of ``items``, in parallel.

        The shares are fixed, so sums over them come out the same in every run. Ctrl-C or an
        error ends every share at its next item.
        """
        count = max(1, min(threads, self.size, len(items)))
        cuts = [len(items) * i // count for i in range(count + 1)]
        stopped = False

        def share(first: int, last: int) -> Iterator[Item]:
            for item in items[first:last]:
                if stopped:
                    return
                if first == 0:
                    self.progress.tick()
                yield item

        others = [
            _shared.pool.submit(copy_context().run, task, share(*cut)) for cut in pairwise(cuts[1:])
        ]
        try:
            return [task(share(0, cuts[1])), *(other.result() for other in others)]
        finally:
            stopped = True

    def stream[Item, Value](
        self, work: Callable[[Item], Value], items: Iterable[Item], lanes: int
    ) -> Iterator[Value]:
        """``work`` on each item, in order, with up to ``lanes`` of them under way at once."""
        running: deque[Future[Value]] = deque()
        for item in items:
            running.append(_shared.pool.submit(copy_context().run, work, item))
            if len(running) == lanes:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()

    def lapack[Value](self, function: Callable[[], Value], work: float) -> Value:
        """Run a LAPACK call of ``work`` multiply-adds; a long one on every core, and so that
        Ctrl-C can leave it.

        LAPACK cannot be interrupted, so it runs on a thread of its own; after Ctrl-C that thread
        finishes unheard. It is a daemon, not one of the pool, so that a script can end meanwhile.
        """
        if work < LONG_CALL:
            return function()
        future: Future[Value] = Future()

        def call() -> None:
            running, thread = _shared.in_lapack, threading.current_thread()
            running.add(thread)
            try:
                future.set_result(function())
            except Exception as error:
                future.set_exception(error)
            finally:
                running.discard(thread)

        self._hold.close()
        try:
            with _blas_limit(max(self.size, self._blas_threads)):
                threading.Thread(target=copy_context().run, args=(call,), daemon=True).start()
                while not wait([future], timeout=0.1).done:
                    self.progress.tick()
        finally:
            self.__enter__()
        return future.result()
