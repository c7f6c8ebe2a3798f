"""A plain ``.npy`` file, read where it lies."""

from __future__ import annotations

import os

import numpy as np

from eckart._base import limits
from eckart._base.files import reading
from eckart._base.types import NUMERIC_KINDS, Array
from eckart._io.formats.source import OnDisk
from eckart._io.named import Named
from eckart._io.stored.dense import Sliced
from eckart._io.stored.raw import RawFile


def open_npy(source: OnDisk) -> Named | None:
    """Open the file in place, unless it holds something else than a matrix of numbers."""
    entries = _Entries(source)
    if len(entries.shape) != 2 or entries.dtype.kind not in NUMERIC_KINDS:
        return None
    rows, columns = entries.shape
    if not 0 <= rows * columns * entries.dtype.itemsize <= entries.stored_bytes or rows < 0:
        raise EOFError("it is shorter than its header says")
    return Named(_NpyFile(source, entries))


class _Entries:
    """The matrix, indexed by a pair of slices."""

    def __init__(self, source: OnDisk) -> None:
        self._source = source
        with source.open() as file:
            if np.lib.format.read_magic(file) == (1, 0):
                header = np.lib.format.read_array_header_1_0(file)
            else:
                header = np.lib.format.read_array_header_2_0(file)
            self._offset = file.tell()
            self.stored_bytes = file.seek(0, os.SEEK_END) - self._offset
        self.shape, self._fortran, self.dtype = header

    def __getitem__(self, index: tuple[slice, slice]) -> Array:
        rows, columns = self.shape
        with self._source.locate().open("rb", buffering=0) as file:
            raw = RawFile(
                file, (rows, columns), self.dtype, fortran=self._fortran, offset=self._offset
            )
            return raw[index]


class _NpyFile(Sliced):
    def __init__(self, source: OnDisk, entries: _Entries) -> None:
        super().__init__(entries, source.name)
        self._source = source

    def _borrow(self) -> Array:
        """Map the file, unless ``ulimit -v``, which counts a map in full, leaves too little."""
        if 2 * self.nbytes > limits.address_space_to_spare():
            return np.asarray(self.load())
        with reading(self.name, "a matrix"):
            return np.asarray(np.load(self._source.locate(), mmap_mode="r"))
