"""An ``.npy`` file that is read without a memory map, which ``ulimit -v`` would count in full."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from eckart._base import limits
from eckart._base.types import NUMERIC_KINDS
from eckart._io.stored.dense import Sliced
from eckart._io.stored.raw import RawFile


def has_room_for_map(path: Path) -> bool:
    """Whether a file can be mapped, with as much address space again to work in."""
    return 2 * path.stat().st_size <= limits.address_space_to_spare()


def open_unmapped(path: Path) -> Sliced | None:
    """Open the file in place, unless it holds something else than a matrix of numbers."""
    with path.open("rb") as file:
        if np.lib.format.read_magic(file) == (1, 0):
            shape, fortran, dtype = np.lib.format.read_array_header_1_0(file)
        else:
            shape, fortran, dtype = np.lib.format.read_array_header_2_0(file)
        offset = file.tell()
    if len(shape) != 2 or dtype.kind not in NUMERIC_KINDS:
        return None
    rows, columns = shape
    if offset + rows * columns * dtype.itemsize > path.stat().st_size:
        raise EOFError("it is shorter than its header says")
    raw = RawFile(path.open("rb", buffering=0), shape, dtype, fortran=fortran, offset=offset)
    return Sliced(raw, name=str(path))
