"""A file that is opened afresh for each read, so that no handle is ever left open."""

from __future__ import annotations

import io
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO


class OnDisk:
    """A file by its path. It is refused once it is no longer the file that was first seen."""

    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self._path = path.absolute()
        self._stamp = self._current_stamp()

    def locate(self) -> Path:
        """Return what a library can open."""
        if self._current_stamp() != self._stamp:
            raise ValueError("it has changed since it was opened")
        return self._path

    def open(self) -> BinaryIO:
        return self.locate().open("rb")

    def _current_stamp(self) -> tuple[int, int]:
        status = self._path.stat()
        return status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class InMemory:
    """The content of a pipe, or of a compressed file."""

    name: str
    content: bytes

    def locate(self) -> BinaryIO:
        """Return what a library can open."""
        return self.open()

    def open(self) -> BinaryIO:
        return io.BytesIO(self.content)


type Source = OnDisk | InMemory
