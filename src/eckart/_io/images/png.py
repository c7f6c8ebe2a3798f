"""The chunks of a PNG file that say what its colours mean, and how it is turned."""

from __future__ import annotations

import struct
import zlib

from eckart._io.images.picture import ColourSpace

HEAD_BYTES = 33  # the signature and IHDR, after which the other chunks start
COLOUR_CHUNKS = (b"gAMA", b"cHRM", b"cICP")
# Pillow takes an orientation from a chunk that has one of these as its name or keyword.
EXIF_MARKS = (b"eXIf", b"Raw profile type exif", b"XML:com.adobe.xmp")

_CHUNK_HEAD = struct.Struct(">I4s")  # the content's length, and the chunk's name
_CHECKSUM = struct.Struct(">I")


def read_colour_space(png: bytes, profile: bytes) -> ColourSpace:
    """Return a file's colour chunks, together with the profile that Pillow has read from it."""
    contents: dict[str, bytes] = {}
    position = HEAD_BYTES
    while True:
        length, name = _CHUNK_HEAD.unpack_from(png, position)
        if name == b"IDAT":  # colour chunks come before the pixels
            return ColourSpace(profile, **contents)
        start = position + _CHUNK_HEAD.size
        if name in COLOUR_CHUNKS:
            contents[name.decode()] = png[start : start + length]
        position = start + length + _CHECKSUM.size


def with_colour_space(png: bytes, colour_space: ColourSpace) -> bytes:
    """Insert the chunks for a colour space into a file that has none."""
    contents = {name: getattr(colour_space, name.decode()) for name in COLOUR_CHUNKS}
    if colour_space.profile:
        # One zero ends the profile's name, and the other says that it is deflated.
        contents[b"iCCP"] = b"ICC profile\0\0" + zlib.compress(colour_space.profile)
    chunks = b"".join(_chunk(name, content) for name, content in contents.items() if content)
    return png[:HEAD_BYTES] + chunks + png[HEAD_BYTES:]


def may_have_exif(png: bytes) -> bool:
    """Tell, without decoding a file, whether it could hold an orientation."""
    return any(mark in png for mark in EXIF_MARKS)


def _chunk(name: bytes, content: bytes) -> bytes:
    checksum = zlib.crc32(name + content)
    return _CHUNK_HEAD.pack(len(content), name) + content + _CHECKSUM.pack(checksum)
