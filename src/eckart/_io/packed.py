"""Opening a file that may be compressed."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

_PACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


@contextmanager
def unpacked(path: Path) -> Iterator[Any]:
    """Binary and seekable, even for a pipe."""
    with ExitStack() as stack:
        file: Any = stack.enter_context(path.open("rb"))
        file = file if file.seekable() else io.BytesIO(file.read())
        for magic, unpack in _PACKERS.items():
            if start_of(file).startswith(magic):
                file = stack.enter_context(unpack(file))
        yield file


def start_of(file: Any, size: int = 64) -> bytes:
    start: bytes = file.read(size)
    file.seek(0)
    return start
