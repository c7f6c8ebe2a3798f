"""Telling a format of arrays by the marks in its content."""

from __future__ import annotations

import re
import zipfile
from enum import Enum
from pathlib import Path
from typing import BinaryIO

from eckart._io.packed import ZIP_MAGIC, start_of

ZARR_MARKS = ("zarr.json", ".zarray", ".zgroup")  # a store's folder holds one of these files
MARKET_BANNER = rb"(?i:%%?matrixmarket)"
START_BYTES = 4104

_HDF5_MAGIC = rb"\x89HDF\r\n\x1a\n"


class Format(Enum):
    """Each format's value matches the start of its files. They are tried in this order."""

    NPY = rb"\x93NUMPY"
    NPZ = re.escape(ZIP_MAGIC)
    NETCDF = rb"CDF[\x01\x02\x05]"
    MATLAB_HDF5 = rb"MATLAB 7\.3.{502}" + _HDF5_MAGIC
    HDF5 = rb"(?:|.{512}|.{1024}|.{2048}|.{4096})" + _HDF5_MAGIC  # after a block of the user's
    MATLAB = rb"MATLAB.{118}(?:\x00\x01IM|\x01\x00MI)"  # text, the version, the byte order
    SAFETENSORS = rb".{4}\x00{4}\{[\s\"}]"  # the length of a JSON header, and its start
    MARKET = rb".{0,50}?" + MARKET_BANNER


def is_zarr(path: Path) -> bool:
    """Whether ``path`` is the folder of a Zarr store."""
    return path.is_dir() and any((path / mark).exists() for mark in ZARR_MARKS)


def format_of(file: BinaryIO) -> Format | None:
    """Tell the format of a seekable file, or return None if it is none of these."""
    start = start_of(file, START_BYTES)
    found = next((each for each in Format if re.match(each.value, start, re.DOTALL)), None)
    if found is Format.NPZ and not _holds_only_arrays(file):  # a workbook is a ZIP file too
        return None
    return found


def _holds_only_arrays(file: BinaryIO) -> bool:
    names = zipfile.ZipFile(file).namelist()
    file.seek(0)
    return all(name.endswith(".npy") for name in names)
