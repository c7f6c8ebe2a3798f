"""Standard output and standard error: their encoding, and what may not reach a terminal."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

from eckart._base.errors import printable_lines


def replace_closed() -> None:
    """Put the null device in place of each stream that the shell has closed."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115


def choose_encodings() -> None:
    """Write UTF-8 to files and pipes, and let no encoding end a command.

    On Windows a redirected stream has a legacy code page, in which most scripts would be lost. A
    terminal keeps its own encoding, as does a stream that the user has set with PYTHONIOENCODING.
    """
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            is_chosen = stream.isatty() or bool(os.environ.get("PYTHONIOENCODING"))
            encoding = stream.encoding if is_chosen else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


class Guarded:
    """A text stream that gets spaces in place of control characters, except for line feeds."""

    def __init__(self, stream: TextIO) -> None:
        self.unguarded = stream
        """For the progress bar, which moves the cursor."""

    def write(self, text: str) -> int:
        return self.unguarded.write(printable_lines(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unguarded, name)


@contextmanager
def guarded() -> Iterator[None]:
    """Guard all text that is printed in this context, a library's warnings too."""
    stdout: Any = Guarded(sys.stdout)
    stderr: Any = Guarded(sys.stderr)
    with redirect_stdout(stdout), redirect_stderr(stderr):
        yield


def for_data() -> Any:
    """Return standard output for whole lines of UTF-8. A file or a pipe gets them unchanged."""
    return _Printer() if sys.stdout.isatty() else sys.stdout.buffer


class _Printer:
    """A binary file whose content is printed as text."""

    def write(self, data: bytes) -> None:
        sys.stdout.write(str(data, "utf-8", "replace"))
