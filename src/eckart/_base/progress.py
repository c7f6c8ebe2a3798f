"""A progress bar that appears only once work has turned out to be long."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from typing import Any

from eckart._base.errors import printable

DELAY = 1.0  # seconds of silence before an automatic bar is drawn
REDRAW = 0.1  # seconds between two drawings
UNKNOWN_REST = 10  # items that are always taken to remain, where their number is unknown
BAR_FORMAT = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"

_WATCHED = ContextVar[bool | None]("watched", default=None)


@contextmanager
def watching(watched: bool | None) -> Iterator[None]:
    """Say for all work inside this context whether someone is watching. None changes nothing."""
    if watched is None:
        watched = _WATCHED.get()
    token = _WATCHED.set(watched)
    try:
        yield
    finally:
        _WATCHED.reset(token)


def tracked[Item](stage: str, items: Iterable[Item], expected: float = 0) -> Iterator[Item]:
    """Yield the items under a bar of their own.

    Beyond the ``expected`` number of items, or without one, the bar only nears its end.
    """
    rest = 1 if expected else UNKNOWN_REST
    with closing(Progress(show=None)) as progress:
        for done, item in enumerate(items, start=1):
            yield item
            total = max(expected, done + rest)
            progress.report(stage, done / total)


class Progress:
    """One call's progress bar, on standard error.

    ``show`` is True, False, or None for "when someone is watching, and it takes a while".
    """

    def __init__(self, show: bool | None = False) -> None:
        self._enabled = _is_watched() if show is None else show
        delay = 0 if show else DELAY
        self._due = time.monotonic() + delay
        self._bar: Any = None
        self._stage = "reading"
        self._share = 0.0
        self._passes = 0
        self._detail = ""

    def report(self, stage: str, share: float) -> None:
        """Name the stage and the estimated share done. The bar never moves backwards."""
        self._stage = stage
        self._share = max(self._share, min(share, 1.0))
        self.tick()

    def within_pass(self, share: float) -> None:
        """Say how far a pass over a disk or a cluster has got. A share of 0 begins a new pass."""
        if share:
            self._detail = f" (pass {self._passes}, {share:.0%})"
        else:
            self._passes += 1
            self._detail = f" (pass {self._passes})"
        self.tick()

    def tick(self) -> None:
        """Draw the bar, if it is shown and a drawing is due."""
        if not self._enabled or time.monotonic() < self._due:
            return
        if self._bar is None:
            from tqdm import tqdm

            # The commands guard standard error against the carriage returns that a bar needs.
            file = getattr(sys.stderr, "unguarded", sys.stderr)
            self._bar = tqdm(
                total=1.0, bar_format=BAR_FORMAT, leave=False, desc="eckart", file=file
            )
        self._bar.n = self._share
        self._bar.set_description_str(printable(f"eckart: {self._stage}{self._detail}"))
        self._due = time.monotonic() + REDRAW

    def close(self) -> None:
        """Erase the bar."""
        if self._bar is not None:
            self._bar.close()


def _is_watched() -> bool:
    """Whether someone is watching: as `watching` said, or else in a notebook or at a terminal."""
    watched = _WATCHED.get()
    if watched is not None:
        return watched
    in_notebook = "ipykernel" in sys.modules
    return in_notebook or (sys.stderr is not None and sys.stderr.isatty())
