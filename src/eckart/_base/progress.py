"""A progress bar that appears only once work has turned out to be long."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from typing import Any

DELAY = 1.0  # seconds of silence before an automatic bar is drawn
REDRAW = 0.1

_WATCHED = ContextVar[bool | None]("watched", default=None)


@contextmanager
def watching(watched: bool | None) -> Iterator[None]:
    """Says for all work inside whether someone is watching. None changes nothing."""
    token = _WATCHED.set(_WATCHED.get() if watched is None else watched)
    try:
        yield
    finally:
        _WATCHED.reset(token)


def tracked[Item](stage: str, items: Iterable[Item], expected: float = 0) -> Iterator[Item]:
    """With a bar of their own. Beyond the ``expected`` number, it only nears its end."""
    with closing(Progress(None)) as progress:
        for done, item in enumerate(items, 1):
            yield item
            progress.report(stage, done / max(expected, done + (1 if expected else 10)))


class Progress:
    """``show`` is True, False, or None for "when someone is watching, and it takes a while"."""

    def __init__(self, show: bool | None = False) -> None:
        if (watched := _WATCHED.get()) is None:
            watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._enabled = watched if show is None else show
        self._due = time.monotonic() + (0 if show else DELAY)
        self._bar: Any = None
        self._stage, self._share = "reading", 0.0
        self._passes, self._detail = 0, ""

    def report(self, stage: str, share: float) -> None:
        """Name the stage and the estimated share done. The bar never moves backwards."""
        self._stage, self._share = stage, max(self._share, min(share, 1.0))
        self.tick()

    def within_pass(self, share: float) -> None:
        """How far a pass over a disk or a cluster has got. Each begins with a share of 0."""
        self._passes += not share
        self._detail = f" (pass {self._passes}{f', {share:.0%}' if share else ''})"
        self.tick()

    def tick(self) -> None:
        if not self._enabled or time.monotonic() < self._due:
            return
        if self._bar is None:
            from tqdm import tqdm

            layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
            self._bar = tqdm(total=1.0, bar_format=layout, leave=False, desc="eckart")
        self._bar.n = self._share
        self._bar.set_description_str(f"eckart: {self._stage}{self._detail}")
        self._due = time.monotonic() + REDRAW

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
