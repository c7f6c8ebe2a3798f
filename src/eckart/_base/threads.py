"""The one pool of threads, and each call's share of it.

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
from contextlib import ExitStack
from contextvars import copy_context
from itertools import pairwise
from typing import Self

from eckart._base import limits
from eckart._base.blas import blas_limit, limit_this_thread, users_limits
from eckart._base.progress import Progress

MAX_THREADS = 256
LONG_CALL = 3e9  # multiply-adds, about 0.2 s; in shorter calls LAPACK gains nothing from threads
POLL_SECONDS = 0.1  # between two looks at the progress bar while LAPACK works


def default_threads() -> int:
    """Count the cores, or fewer if the user or a parent such as joblib has limited BLAS."""
    return min(limits.usable_cores(), MAX_THREADS, *users_limits())


def whole_team() -> Team:
    """Return a team for an application's own work: every thread, and a bar if it takes long."""
    return Team(default_threads(), Progress(show=None))


class Team:
    """One call's share of the pool: ``size`` threads, of which the calling thread is the first.

    While the team is entered as a context, BLAS may use ``blas_threads`` threads.
    """

    def __init__(self, size: int, progress: Progress | None = None, blas_threads: int = 1) -> None:
        self.size = size
        self.progress = progress or Progress()
        self._blas_threads = blas_threads
        self._hold = ExitStack()

    def __enter__(self) -> Self:
        self._hold_blas()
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
        bounds = [len(items) * i // count for i in range(count + 1)]
        stopped = False

        def share(start: int, stop: int) -> Iterator[Item]:
            for item in items[start:stop]:
                if stopped:
                    return
                if start == 0:  # only the calling thread draws the bar
                    self.progress.tick()
                yield item

        others = [_submit(task, share(start, stop)) for start, stop in pairwise(bounds[1:])]
        try:
            own = task(share(0, bounds[1]))
            return [own, *(other.result() for other in others)]
        finally:
            stopped = True

    def stream[Item, Value](
        self, work: Callable[[Item], Value], items: Iterable[Item], lanes: int
    ) -> Iterator[Value]:
        """Yield ``work(item)`` for each item in order, with up to ``lanes`` under way at once."""
        running: deque[Future[Value]] = deque()
        for item in items:
            running.append(_submit(work, item))
            if len(running) == lanes:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()

    def lapack[Value](self, function: Callable[[], Value], work: float) -> Value:
        """Run a LAPACK call of ``work`` multiply-adds.

        A long call gets all of the team's cores, and Ctrl-C can leave it. LAPACK itself cannot be
        interrupted, so it runs on a thread of its own, which after Ctrl-C finishes unheard.
        """
        if work < LONG_CALL:
            return function()
        self._hold.close()  # since the lowest limit would apply
        try:
            with blas_limit(max(self.size, self._blas_threads)):
                future = _start_lapack(function)
                while not wait([future], timeout=POLL_SECONDS).done:
                    self.progress.tick()
        finally:
            self._hold_blas()
        return future.result()

    def _hold_blas(self) -> None:
        self._hold.enter_context(blas_limit(self._blas_threads))


class _Threads:
    """The threads that all calls in one process share."""

    def __init__(self) -> None:
        self.pool = ThreadPoolExecutor(
            MAX_THREADS, thread_name_prefix="eckart", initializer=limit_this_thread
        )
        self.in_lapack: set[threading.Thread] = set()


_threads = _Threads()


def _submit[Item, Value](task: Callable[[Item], Value], item: Item) -> Future[Value]:
    """Start a task in the pool, under the caller's context variables, such as NumPy's errstate."""
    limits.share_one_heap()
    return _threads.pool.submit(copy_context().run, task, item)


def _start_lapack[Value](function: Callable[[], Value]) -> Future[Value]:
    """Start a call on a daemon thread. One of the pool would keep a script from ending."""
    future: Future[Value] = Future()
    in_lapack = _threads.in_lapack

    def call() -> None:
        thread = threading.current_thread()
        in_lapack.add(thread)
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)
        finally:
            in_lapack.discard(thread)

    threading.Thread(target=copy_context().run, args=(call,), daemon=True).start()
    return future


@atexit.register
def _wait_for_lapack() -> None:
    """At exit, wait for a call that Ctrl-C has left: OpenBLAS hangs if it is unloaded during one.

    If the Ctrl-C was not caught, Python ends a script by the signal itself and unloads nothing.
    """
    interactive = hasattr(sys, "ps1")
    interrupted = isinstance(getattr(sys, "last_exc", None), KeyboardInterrupt)
    if interrupted and not interactive:
        return
    for thread in list(_threads.in_lapack):
        thread.join()


def _renew_after_fork() -> None:
    """Give a child a pool of its own, since it has none of its parent's threads."""
    global _threads
    _threads = _Threads()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_after_fork)
