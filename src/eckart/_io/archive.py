"""How everything is saved: a versioned ``.npz`` that plain NumPy opens."""

from __future__ import annotations

import json
import os
import struct
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from eckart._base import memory
from eckart._base.errors import InputError
from eckart._base.files import PathLike, reading
from eckart._base.types import Array, DType
from eckart._io.packed import DAMAGE, expansion_limit, require_modest_members

FORMAT_VERSION = 3
OWN_ENTRIES = frozenset({"format_version", "kind", "facts"})
MAX_JSON_DEPTH = 16

# A ZIP entry's data follows a local header, the entry's name, and any number of extra fields.
LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and of the extra fields
EXTRA_FIELD_HEADER = struct.Struct("<HH")  # the field's id, and the length of its content
ZIP64_FIELD_BYTES = 20
PADDING_FIELD_ID = 0xD935  # the one that Android's tools pad with
ALIGNMENT = 64  # bytes; an .npy header is a multiple of it too


class Archive(NamedTuple):
    """What a saved file holds."""

    kind: str
    """Either "decomposition", or the kind of a model."""
    arrays: dict[str, Array]
    facts: dict[str, Any]
    """Whatever is no array, from JSON."""


@contextmanager
def first_entry(
    file: BinaryIO, name: str, shape: tuple[int, ...], dtype: DType
) -> Iterator[Callable[[Array], object]]:
    """Start an archive afresh with one array, and yield the function that takes its rows.

    The rows come in blocks, so that the array need never be whole in memory.
    """
    file.seek(0)
    file.truncate()
    info = _aligned_entry(f"{name}.npy")
    header = {"descr": dtype.str, "fortran_order": False, "shape": shape}
    with zipfile.ZipFile(file, "w") as archive, archive.open(info, "w", force_zip64=True) as entry:

        def write(block: Array) -> None:
            flat = np.ascontiguousarray(block, dtype).reshape(-1)
            entry.write(flat.view(np.uint8).data)

        np.lib.format.write_array_header_1_0(entry, header)
        yield write


def add_entries(
    file: BinaryIO, kind: str, arrays: Mapping[str, Array | None], facts: Mapping[str, Any]
) -> None:
    """Complete an archive, in a file that is empty or holds a first entry. None is left out."""
    entries = {**arrays, "format_version": FORMAT_VERSION, "kind": kind, "facts": json.dumps(facts)}
    with zipfile.ZipFile(file, "a") as archive:
        for name, value in entries.items():
            if value is None:
                continue
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, np.asarray(value), allow_pickle=False)


def pack_list(items: list[Any], default: Callable[[Any], Any] | None = None) -> Array:
    """Turn a list into the bytes of its JSON. An array of strings would pad each to the longest."""
    return np.frombuffer(json.dumps(items, default=default).encode(), np.uint8)


def unpack_list(packed: Array) -> list[Any]:
    """Undo `pack_list`."""
    items = json.loads(packed.tobytes())
    if not isinstance(items, list):
        raise ValueError("a list of names is no list")
    return items


def map_entry(file: BinaryIO, name: str) -> Array:
    """Map an array of an uncompressed archive, read-only. The map outlives the file object."""
    with zipfile.ZipFile(file) as archive:
        info = archive.getinfo(f"{name}.npy")
    file.seek(info.header_offset)
    name_length, extra_length = LOCAL_HEADER.unpack(file.read(LOCAL_HEADER.size))
    file.seek(name_length + extra_length, os.SEEK_CUR)

    np.lib.format.read_magic(file)
    shape, fortran, dtype = np.lib.format.read_array_header_1_0(file)
    if dtype.hasobject:
        raise ValueError("it holds Python objects")
    order: Any = "F" if fortran else "C"
    return np.memmap(file, dtype, mode="r", offset=file.tell(), shape=shape, order=order)


def read_archive(path: PathLike) -> Archive:
    """Read what was saved. An array that is too large to hold is mapped."""
    with reading(path, "an .npz file", *DAMAGE), open(path, "rb") as file:
        arrays = _read_arrays(file)
        if not OWN_ENTRIES.issubset(arrays):
            raise InputError(f"{path} was not saved by eckart. Open it with numpy.load.")
        version = int(arrays.pop("format_version"))
        if version > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version}, and this eckart reads up to "
                f"{FORMAT_VERSION}. Upgrade eckart."
            )
        kind = str(arrays.pop("kind"))
        facts = json.loads(str(arrays.pop("facts")))
        _require_shallow(facts)
    return Archive(kind, arrays, facts)


def _require_shallow(value: object, depth: int = 0) -> None:
    """Refuse JSON that is nested more deeply than any of ours. Even printing it could fail."""
    if depth > MAX_JSON_DEPTH:
        raise ValueError("its facts are nested too deeply")
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            if isinstance(member, dict | list):
                _require_shallow(member, depth + 1)


def _aligned_entry(filename: str) -> zipfile.ZipInfo:
    """Describe a first entry with padding, so that it can be mapped and multiplied as it is."""
    unpadded = LOCAL_HEADER.size + len(filename) + ZIP64_FIELD_BYTES + EXTRA_FIELD_HEADER.size
    padding = (-unpadded) % ALIGNMENT
    info = zipfile.ZipInfo(filename)
    info.extra = EXTRA_FIELD_HEADER.pack(PADDING_FIELD_ID, padding) + bytes(padding)
    return info


def _read_arrays(file: BinaryIO) -> dict[str, Array]:
    """Load each array of an ``.npz``, or map it if it would leave too little room to work in."""
    npz = np.lib.npyio.NpzFile(file)
    assert npz.zip is not None
    require_modest_members(npz.zip, expansion_limit(os.fstat(file.fileno()).st_size))
    arrays = {}
    for name, info in zip(npz.files, npz.zip.infolist(), strict=True):
        compressed = info.compress_type != zipfile.ZIP_STORED
        if compressed or memory.fits(2 * info.file_size):
            array = npz[name]
            arrays[name] = array.astype(array.dtype.newbyteorder("="), copy=False)
        else:
            arrays[name] = map_entry(file, name)
    return arrays
