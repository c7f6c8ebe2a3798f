"""The frame of an .eck file: header, sections and checksum. See docs/eck-format.md."""

import struct
import zlib
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from eckart._base.errors import InputError
from eckart._io.images.picture import ColourSpace, require_size

MAGIC = b"\x89ECK"
VERSION = 1
# Two limits keep a damaged file from filling the memory.
MAX_COLOUR_SPACE_BYTES = 1 << 26  # the largest profiles have a few million
MAX_SECTIONS = 1 << 18  # far more than the largest image has tiles

_HEADER = struct.Struct("<4sBBBBII")  # the magic, the version, the method, and a Layout
_WORD = struct.Struct("<I")  # a section's length, or the checksum


class Method(IntEnum):
    """How the colour channels are stored. Each method has a module of its name."""

    EXACT = 0
    PATCHES = 1
    FACTORS = 2


class Layout(NamedTuple):
    """The shape and depth of the pixels, in the header's order. Alpha counts as a channel."""

    channels: int
    sample_bytes: int
    rows: int
    columns: int


class Contents(NamedTuple):
    """All that a file holds."""

    method: Method
    layout: Layout
    colour_space: ColourSpace
    alpha: bytes
    sections: Sequence[bytes]
    """The colour channels, as the method stores them."""


class Frame:
    """What every file of one picture has in common. A search packs many, so it is made once."""

    def __init__(self, layout: Layout, colour_space: ColourSpace, alpha: bytes) -> None:
        self._layout = layout
        deflated = zlib.compress(_join(colour_space), level=9) if any(colour_space) else b""
        self._first_sections = _join([deflated, alpha])

    def pack(self, method: Method, sections: Sequence[bytes]) -> bytes:
        """Return the whole file that has these sections for its colour channels."""
        header = _HEADER.pack(MAGIC, VERSION, method, *self._layout)
        body = header + self._first_sections + _join(sections)
        return body + _checksum(body)


def unpack(data: bytes) -> Contents:
    """Check a file and take it apart. Damage raises ValueError, struct.error or zlib.error."""
    if not data.startswith(MAGIC):
        raise InputError("This is not an .eck file: it does not start with the format's mark.")
    _, version, method, *sizes = _HEADER.unpack_from(data)
    body = data[: -_WORD.size]
    if not data.endswith(_checksum(body)):
        raise ValueError("its checksum is wrong")
    if version > VERSION:
        raise InputError(
            f"The image has format version {version}, and this eckart reads up to {VERSION}. "
            "Upgrade eckart."
        )
    layout = Layout(*sizes)
    require_size(layout.rows, layout.columns)
    if version == 0 or layout.channels not in (1, 2, 3, 4) or layout.sample_bytes not in (1, 2):
        raise ValueError("its header is impossible")
    deflated, alpha, *sections = _split(body, start=_HEADER.size)
    colour_space = ColourSpace()
    if deflated:
        colour_space = ColourSpace._make(_split(inflate(deflated, MAX_COLOUR_SPACE_BYTES)))
    return Contents(Method(method), layout, colour_space, alpha, sections)


def inflate(data: bytes, max_bytes: int) -> bytes:
    """Decompress a zlib stream, which must end within ``max_bytes`` of output."""
    stream = zlib.decompressobj()
    inflated = stream.decompress(data, max_bytes + 1)
    if not stream.eof or stream.unused_data or len(inflated) > max_bytes:
        raise ValueError("a compressed section has the wrong length")
    return inflated


def _checksum(body: bytes) -> bytes:
    return _WORD.pack(zlib.crc32(body))


def _join(sections: Sequence[bytes]) -> bytes:
    """Join sections, with its length before each."""
    return b"".join(_WORD.pack(len(section)) + section for section in sections)


def _split(data: bytes, start: int = 0) -> list[bytes]:
    """Return the sections that `_join` joined."""
    sections: list[bytes] = []
    while start < len(data):
        (length,) = _WORD.unpack_from(data, start)
        start += _WORD.size
        stop = start + length
        if stop > len(data) or len(sections) > MAX_SECTIONS:
            raise ValueError("its sections do not add up")
        sections.append(data[start:stop])
        start = stop
    return sections
