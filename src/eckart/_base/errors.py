"""The two ways a call can fail."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """The input or an option cannot be used. The message names the place and the remedy."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Around the import of an optional dependency."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"{purpose} needs the package {(error.name or extra).partition('.')[0]}. "
            f'In eckart\'s folder, run: pip install ".[{extra}]"'
        ) from error


def printable(text: str) -> str:
    """Control characters in users' text must not reach a terminal or a picture."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
