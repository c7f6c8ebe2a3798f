"""Checking the structure of a version 5 MAT-file, whose tags SciPy's compiled reader trusts.

The file is a header and a run of elements. Each has a type, a length and its data, and the data of
an array is a run of elements again: flags, dimensions, name, and then what its class calls for.
"""

from __future__ import annotations

import math
import struct
import zlib
from collections.abc import Iterator

from eckart._io.packed import expansion_limit, require_within

HEADER_BYTES = 128
TAG_BYTES = 8
MAX_DEPTH = 32  # of cells and structs within one another

# The types of elements.
ARRAY = 14
COMPRESSED = 15
PLAIN_TYPES = frozenset({1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18})

# The classes of arrays, and how many elements each has beyond flags, dimensions and name.
CELL, STRUCT, OBJECT, CHAR, SPARSE = range(1, 6)
PARTS = {CHAR: 1, SPARSE: 3} | dict.fromkeys(range(6, 16), 1)
COMPLEX_FLAG = 0x800
MAX_EMPTY_SIZE = 1_000_000  # of an array that stores nothing: blank text, or structs without fields


def checked_content(content: bytes) -> bytes:
    """Return the file with its variables decompressed, or raise ValueError if it is damaged."""
    order = "<" if content[HEADER_BYTES - 2 : HEADER_BYTES] == b"IM" else ">"
    limit = expansion_limit(len(content))
    parts: list[bytes | memoryview] = [content[:HEADER_BYTES]]
    size = 0
    for kind, data in _elements(memoryview(content)[HEADER_BYTES:], order):
        if kind == COMPRESSED:
            inflated = _inflate(data, order, size, limit)
            [(kind, data)] = _elements(memoryview(inflated), order)
        if kind != ARRAY:
            raise ValueError(f"a variable has the type {kind}")
        _check_array(data, order, depth=0)
        size += len(data)
        parts += [struct.pack(f"{order}II", ARRAY, len(data)), data]
    return b"".join(parts)


def _inflate(data: memoryview, order: str, size_before: int, limit: int) -> bytes:
    """Decompress a variable, unless its own tag says that it would pass the limit."""
    tag = zlib.decompressobj().decompress(data, TAG_BYTES)
    if len(tag) < TAG_BYTES:
        raise ValueError("it ends inside a tag")
    _, length = struct.unpack(f"{order}II", tag)
    require_within(size_before + length, limit)
    inflater = zlib.decompressobj()
    inflated = inflater.decompress(data, length + 2 * TAG_BYTES)  # with room for padding
    if not inflater.eof:  # where the checksum is
        raise ValueError("a compressed variable does not end where it should")
    return inflated


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """Yield the type and the data of each element."""
    position = 0
    while position < len(data):
        if position + TAG_BYTES > len(data):
            raise ValueError("it ends inside a tag")
        kind, length = struct.unpack_from(f"{order}II", data, position)
        if kind >> 16:  # up to four bytes share the tag with their length
            yield kind & 0xFFFF, data[position + 4 : position + TAG_BYTES][: kind >> 16]
            position += TAG_BYTES
            continue
        start = position + TAG_BYTES
        if start + length > len(data):
            raise ValueError("it ends inside a variable")
        yield kind, data[start : start + length]
        padding = 0 if kind == COMPRESSED else -length % TAG_BYTES
        position = start + length + padding


def _check_array(data: memoryview, order: str, depth: int) -> None:
    """Refuse an array whose elements are not those that its flags promise."""
    if not data:  # an empty cell
        return
    elements = list(_elements(data, order))
    if len(elements) < 3 or len(elements[0][1]) != 8 or depth > MAX_DEPTH:
        raise ValueError("an array has no proper header")
    [flags] = struct.unpack_from(f"{order}I", elements[0][1])
    array_class = flags & 0xFF
    kinds = [kind for kind, _ in elements]
    if array_class in PARTS:
        imaginary_parts = bool(flags & COMPLEX_FLAG) and array_class != CHAR
        expected = 3 + PARTS[array_class] + imaginary_parts
        if len(kinds) != expected or not PLAIN_TYPES.issuperset(kinds):
            raise ValueError("an array's parts do not match its class")
    if array_class in (CELL, STRUCT, OBJECT, CHAR):  # SciPy makes room before it reads these
        dimensions = elements[1][1]
        lengths = struct.unpack_from(f"{order}{len(dimensions) // 4}i", dimensions)
        if math.prod(lengths) > max(len(data), MAX_EMPTY_SIZE):
            raise ValueError("an array is shorter than its dimensions")
    for kind, member in elements:
        if kind == ARRAY:
            _check_array(member, order, depth + 1)
