"""How everything is saved: a versioned ``.npz``."""

from __future__ import annotations

import json
import os
import struct
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np

from eckart._base import memory
from eckart._base.errors import InputError
from eckart._base.files import PathLike, reading
from eckart._base.types import Array, DType

FORMAT_VERSION = 2
_LOCAL_HEADER = struct.Struct("<26xHH")  # of a ZIP entry; ends with its name's and extra's lengths
_ZIP64_EXTRA = 20


@contextmanager
def first_entry(
    file: BinaryIO, name: str, shape: tuple[int, ...], dtype: DType
) -> Iterator[Callable[[Array], object]]:
    """Start an archive afresh, with an array that comes in blocks of rows."""
    file.seek(0)
    file.truncate()
    info = zipfile.ZipInfo(f"{name}.npy")
    # An extra field of padding aligns the array, so that it can be mapped and multiplied as it is.
    padding = -(_LOCAL_HEADER.size + len(info.filename) + _ZIP64_EXTRA + 4) % 64
    info.extra = struct.pack("<HH", 0xD935, padding) + bytes(padding)
    header = {"descr": dtype.str, "fortran_order": False, "shape": shape}
    with zipfile.ZipFile(file, "w") as archive, archive.open(info, "w", force_zip64=True) as entry:
        np.lib.format.write_array_header_1_0(entry, header)
        yield lambda block: entry.write(
            np.ascontiguousarray(block, dtype).reshape(-1).view("u1").data
        )


def add_entries(
    file: BinaryIO, kind: str, arrays: Mapping[str, Array | None], facts: Mapping[str, Any]
) -> None:
    """Complete an archive. The file is empty, or holds a first entry."""
    entries = {**arrays, "format_version": FORMAT_VERSION, "kind": kind, "facts": json.dumps(facts)}
    with zipfile.ZipFile(file, "a") as archive:
        for name, value in entries.items():
            if value is not None:
                with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                    np.lib.format.write_array(entry, np.asarray(value), allow_pickle=False)


def map_entry(file: BinaryIO, name: str) -> Array:
    """An array of an uncompressed archive, mapped read-only. It outlives the file object."""
    with zipfile.ZipFile(file) as archive:
        file.seek(archive.getinfo(f"{name}.npy").header_offset)
    file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), os.SEEK_CUR)
    np.lib.format.read_magic(file)
    shape, fortran, dtype = np.lib.format.read_array_header_1_0(file)
    if dtype.hasobject:
        raise ValueError("it holds Python objects")
    return np.memmap(file, dtype, "r", file.tell(), shape, "F" if fortran else "C")


def read_archive(path: PathLike) -> tuple[str, dict[str, Array], dict[str, Any]]:
    """The kind, arrays and facts that were written. An array too large to hold is mapped."""
    with reading(path, "an .npz file"), open(path, "rb") as file:
        archive, arrays = np.lib.npyio.NpzFile(file), {}
        for name, info in zip(archive.files, archive.zip.infolist(), strict=True):  # type: ignore[union-attr]
            held = info.compress_type != zipfile.ZIP_STORED or memory.fits(2 * info.file_size)
            arrays[name] = archive[name] if held else map_entry(file, name)
        if not {"format_version", "kind", "facts"} <= arrays.keys():
            raise InputError(f"{path} was not saved by eckart. Open it with numpy.load.")
        if (version := int(arrays.pop("format_version"))) > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version}, and this eckart reads up to "
                f"{FORMAT_VERSION}. Upgrade eckart."
            )
        kind, facts = str(arrays.pop("kind")), json.loads(str(arrays.pop("facts")))
    return kind, arrays, facts
