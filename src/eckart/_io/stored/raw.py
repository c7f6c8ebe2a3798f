"""A dense matrix in a plain file, read and written by tiles.

It is not mapped into memory: mapped pages count as resident, and a mapped file that is cut short
or outgrows its disk kills the process.
"""

from __future__ import annotations

import threading
import weakref
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from eckart._base.files import scratch_file, scratch_space, write_all
from eckart._base.types import Array, DType


class RawFile:
    def __init__(
        self, file: BinaryIO, shape: tuple[int, int], dtype: DType, fortran: bool, offset: int = 0
    ) -> None:
        self.shape, self.dtype = shape, dtype
        self._file, self._fortran, self._offset = file, fortran, offset
        self._lock = threading.Lock()
        weakref.finalize(self, file.close)

    @classmethod
    def scratch(cls, shape: tuple[int, int], dtype: DType, fortran: bool = False) -> RawFile:
        return cls(scratch_file(shape[0] * shape[1] * dtype.itemsize), shape, dtype, fortran)

    def _runs(self, index: tuple[slice, slice], tile: Array) -> Iterator[Any]:
        """The bytes of each stretch of the tile that is one in the file, with the file there."""
        starts = [part.indices(length)[0] for part, length in zip(index, self.shape, strict=True)]
        (line, within) = starts[::-1] if self._fortran else starts
        length = self.shape[not self._fortran]
        lines = tile.T if self._fortran else tile
        for i, run in enumerate(lines.reshape(1, -1) if lines.shape[1] == length else lines):
            self._file.seek(self._offset + ((line + i) * length + within) * self.dtype.itemsize)
            yield run.view(np.uint8)

    def __getitem__(self, index: tuple[slice, slice]) -> Array:
        shape = [len(range(length)[part]) for part, length in zip(index, self.shape, strict=True)]
        tile = np.empty(shape, self.dtype, "F" if self._fortran else "C")
        with self._lock:
            for run in self._runs(index, tile):
                while len(run):  # one call reads 2 GB at most
                    if not (count := self._file.readinto(run)):  # type: ignore[attr-defined]
                        raise EOFError("it ends before its last entry")
                    run = run[count:]
        return tile

    def __setitem__(self, index: tuple[slice, slice], tile: Array) -> None:
        tile = np.asarray(tile, self.dtype, "F" if self._fortran else "C")
        with self._lock, scratch_space():
            for run in self._runs(index, tile):
                write_all(self._file, run)

    def append(self, rows: Array) -> None:
        first = self.shape[0]
        self.shape = (first + len(rows), self.shape[1])
        self[first:, :] = rows
