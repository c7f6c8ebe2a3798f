"""The error for bad input, and help with wording it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from eckart._base.public import public


@public
class InputError(ValueError):
    """The input or an option cannot be used.

    The message names the value or its place, the limit that it passes, and the remedy.

    Examples
    --------
    >>> try:
    ...     eckart.svd([[3, 0], [4]])
    ... except eckart.InputError as error:
    ...     print(error)
    The rows are ragged: row 1 has 1 entries and row 0 has 2. Give every row the same length.
    """

    def __str__(self) -> str:
        return printable(ValueError.__str__(self))  # it may quote a file's name or content


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import of an optional dependency into advice to install the ``extra``."""
    try:
        yield
    except ImportError as error:
        module = error.name or extra
        package = module.partition(".")[0]
        raise InputError(
            f"{purpose} needs the package {package}. "
            f'In eckart\'s folder, run: pip install ".[{extra}]"'
        ) from error


def printable(text: str) -> str:
    """Replace control characters by spaces, since they must not reach a terminal or a picture."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else " " for character in text)


def printable_lines(text: str) -> str:
    """Do as `printable`, but keep the line feeds."""
    return "\n".join(map(printable, text.split("\n")))


class NoNumbers(InputError):
    """A file holds words alone, which only some callers can use."""
