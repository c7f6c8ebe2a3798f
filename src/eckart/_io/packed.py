"""Opening a file that may be compressed, and refusing one that expands without bound."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import os
import re
import struct
import tokenize
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from eckart._base.errors import InputError
from eckart._base.memory import format_size

# A file may expand to the larger of these. Tables shrink 3 to 10 times, and mostly zeros 100 times.
ALWAYS_ALLOWED_BYTES = 1_000_000_000
MAX_RATIO = 300

MAX_LAYERS = 4  # counting the content itself
PIECE_BYTES = 1 << 24  # decompressed at a time
ZIP_MAGIC = b"PK\x03\x04"

# What the readers of binary formats raise on a damaged file, beyond the usual errors.
DAMAGE = (
    ArithmeticError,
    AttributeError,
    IndexError,
    RuntimeError,
    SyntaxError,
    TypeError,
    lzma.LZMAError,
    struct.error,
    tokenize.TokenError,
)


def expansion_limit(size: int) -> int:
    """Return the bytes to which a file of ``size`` bytes may expand."""
    return max(ALWAYS_ALLOWED_BYTES, MAX_RATIO * size)


def require_within(expanded: int, limit: int) -> None:
    """Refuse a file that has expanded, or says that it will, past its limit."""
    if expanded > limit:
        raise InputError(
            f"The compressed file expands past {format_size(limit)}. The limit is {MAX_RATIO} "
            f"times its size, or {format_size(ALWAYS_ALLOWED_BYTES)} if that is more. "
            "If you trust it, unpack it or save it without compression."
        )


def require_modest_members(archive: zipfile.ZipFile, limit: int) -> None:
    """Refuse a ZIP file by the sizes that it declares, beyond which no member is read."""
    require_within(sum(member.file_size for member in archive.infolist()), limit)


@contextmanager
def unpacked(path: Path) -> Iterator[Any]:
    """Open a file's content, binary and seekable even for a pipe.

    It may be compressed with gzip, bzip2, xz or Zstandard, or be the only file in a ZIP archive.
    """
    with ExitStack() as stack:
        file: Any = stack.enter_context(path.open("rb"))
        file = file if file.seekable() else io.BytesIO(file.read())
        limit = expansion_limit(file.seek(0, os.SEEK_END))
        file.seek(0)
        for _ in range(MAX_LAYERS):
            inner = _open_layer(file, limit)
            if inner is None:
                break
            file = stack.enter_context(inner)
        else:
            raise InputError("The file is compressed over and over. Unpack it first.")
        yield file


def start_of(file: Any, size: int = 64) -> bytes:
    start: bytes = file.read(size)
    file.seek(0)
    return start


def _open_layer(file: Any, limit: int) -> _Limited | None:
    """Open what ``file`` holds, or return None if it is not compressed."""
    start = start_of(file)
    if start.startswith(b"\x1f\x8b"):
        return _Limited(gzip.open(file), limit)
    if re.match(rb"BZh[1-9]", start):
        return _Limited(bz2.open(file), limit)
    if start.startswith(b"\xfd7zXZ"):
        return _Limited(lzma.open(file), limit)
    if re.match(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", start):  # a frame, or a skippable one
        zstd = import_module("compression.zstd")
        return _Limited(zstd.open(file), limit, zstd.ZstdError)
    if start.startswith(ZIP_MAGIC):
        return _open_only_member(file, limit)
    return None


def _open_only_member(file: Any, limit: int) -> _Limited | None:
    """Open the one file in a ZIP archive. An ``.npz`` or a workbook is left to its own reader."""
    archive = zipfile.ZipFile(file)
    require_modest_members(archive, limit)
    members = [member for member in archive.infolist() if not _is_clutter(member)]
    file.seek(0)
    if len(members) != 1 or members[0].filename.endswith(".npy"):
        return None
    if members[0].flag_bits & 1:
        raise InputError("The ZIP file is encrypted. Unpack it first.")
    return _Limited(archive.open(members[0]), limit)


def _is_clutter(member: zipfile.ZipInfo) -> bool:
    """Whether this is a folder, or what macOS adds to an archive."""
    name = member.filename
    return name.endswith(("/", ".DS_Store")) or name.startswith("__MACOSX/")


class _Limited(io.BufferedIOBase):
    """A decompressing stream, which is refused once it passes ``limit`` bytes."""

    def __init__(self, stream: Any, limit: int, *damage: type[Exception]) -> None:
        self._stream = stream
        self._limit = limit
        self._damage: tuple[type[Exception], ...] = (lzma.LZMAError, *damage)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self._stream.close()
        super().close()

    def tell(self) -> int:
        return int(self._stream.tell())

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and 0 <= size <= PIECE_BYTES:
            return self._checked(self._stream.read, size)
        content = io.BytesIO()
        left = self._limit + 1 if size is None or size < 0 else size
        while piece := self._checked(self._stream.read, min(left, PIECE_BYTES)):
            left -= content.write(piece)
        return content.getvalue()

    def read1(self, size: int = -1, /) -> bytes:
        return self.read(io.DEFAULT_BUFFER_SIZE if size < 0 else size)

    def readline(self, size: int | None = -1, /) -> bytes:
        most = self._limit + 1 if size is None or size < 0 else size
        return self._checked(self._stream.readline, most)

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        if whence == os.SEEK_END:  # which is found only by decompressing all the rest
            while self.read(PIECE_BYTES):
                pass
            whence = os.SEEK_CUR
        target = offset + self.tell() if whence == os.SEEK_CUR else offset
        if target < 0:
            raise OSError("it is shorter than it says")
        self._checked(self._stream.seek, min(target, self._limit + 1))
        return self.tell()

    def _checked(self, step: Callable[[int], bytes], argument: int) -> bytes:
        """Take a step through the stream. Damage raises ValueError, whatever the compression."""
        try:
            outcome = step(argument)
        except self._damage as error:
            raise ValueError(str(error)) from error
        require_within(self.tell(), self._limit)
        return outcome
