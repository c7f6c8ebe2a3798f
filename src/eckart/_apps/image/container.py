"""The frame of an .eck file: header, sections and checksum. See docs/eck-format.md."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from eckart._base.errors import InputError
from eckart._io.images.picture import Colours, require_size

MAGIC, VERSION = b"\x89ECK", 1
MAX_COLOURS = 1 << 26  # bytes; the largest profiles have a few million
_HEADER, _WORD = struct.Struct("<4sBBBBII"), struct.Struct("<I")


class Method(IntEnum):
    EXACT = 0
    PATCHES = 1
    FACTORS = 2


class Contents(NamedTuple):
    method: Method
    channels: int
    sample_bytes: int
    rows: int
    columns: int
    colours: Colours
    alpha: bytes
    sections: Sequence[bytes]
    """The colour channels, as the method stores them."""


@lru_cache(1)  # a search packs the same ones for every trial
def _deflated(colours: Colours) -> bytes:
    return zlib.compress(_joined(colours), 9) if any(colours) else b""


def pack(contents: Contents) -> bytes:
    data = _HEADER.pack(MAGIC, VERSION, *contents[:5])
    data += _joined([_deflated(contents.colours), contents.alpha, *contents.sections])
    return data + _WORD.pack(zlib.crc32(data))


def unpack(data: bytes) -> Contents:
    """Damage raises ValueError, struct.error or zlib.error."""
    if not data.startswith(MAGIC):
        raise InputError("This is not an .eck file: it does not start with the format's mark.")
    _, version, method, channels, sample_bytes, rows, columns = _HEADER.unpack_from(data)
    if _WORD.pack(zlib.crc32(data[:-4])) != data[-4:]:
        raise ValueError("its checksum is wrong")
    if version > VERSION:
        raise InputError(
            f"The image has format version {version}, and this eckart reads up to {VERSION}. "
            "Upgrade eckart."
        )
    require_size(rows, columns)
    if not version or channels not in (1, 2, 3, 4) or sample_bytes not in (1, 2):
        raise ValueError("its header is impossible")
    packed, alpha, *sections = _split(data[_HEADER.size : -4])
    colours = Colours._make(_split(inflate(packed, MAX_COLOURS))) if packed else Colours()
    return Contents(Method(method), channels, sample_bytes, rows, columns, colours, alpha, sections)


def inflate(data: bytes, most: int) -> bytes:
    """A zlib stream, which must end within ``most`` bytes."""
    stream = zlib.decompressobj()
    inflated = stream.decompress(data, most + 1)
    if not stream.eof or stream.unused_data or len(inflated) > most:
        raise ValueError("a compressed section has the wrong length")
    return inflated


def _joined(sections: Sequence[bytes]) -> bytes:
    return b"".join(_WORD.pack(len(section)) + section for section in sections)


def _split(data: bytes) -> list[bytes]:
    sections, place = list[bytes](), 0
    while place < len(data):
        start = place + _WORD.size
        place = start + _WORD.unpack_from(data, place)[0]
        if place > len(data) or len(sections) > 1 << 18:
            raise ValueError("its sections do not add up")
        sections.append(data[start:place])
    return sections
