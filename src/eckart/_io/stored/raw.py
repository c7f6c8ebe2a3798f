"""A dense matrix in a plain file, read and written by tiles.

It is not mapped into memory: mapped pages count as resident, and a mapped file that is cut short
or outgrows its disk kills the process.
"""

from __future__ import annotations

import io
import threading
import weakref
from collections.abc import Iterator
from typing import Literal

import numpy as np

from eckart._base.files import scratch_file, scratch_space, write_all
from eckart._base.types import Array, DType


class RawFile:
    """A matrix that starts ``offset`` bytes into an unbuffered file, which it owns and closes.

    Its lines follow one another: the rows, or with ``fortran`` the columns. It is indexed by a
    pair of slices, from any thread.
    """

    def __init__(
        self,
        file: io.RawIOBase,
        shape: tuple[int, int],
        dtype: DType,
        *,
        fortran: bool,
        offset: int = 0,
    ) -> None:
        self.shape = shape
        self.dtype = dtype
        self._file = file
        self._order: Literal["C", "F"] = "F" if fortran else "C"
        self._offset = offset
        self._lock = threading.Lock()  # since the file has one position
        weakref.finalize(self, file.close)

    @classmethod
    def scratch(cls, shape: tuple[int, int], dtype: DType, *, fortran: bool = False) -> RawFile:
        """Make room for a matrix in a scratch file."""
        size = shape[0] * shape[1] * dtype.itemsize
        return cls(scratch_file(size), shape, dtype, fortran=fortran)

    def __getitem__(self, index: tuple[slice, slice]) -> Array:
        rows, columns = self._ranges(index)
        tile = np.empty((len(rows), len(columns)), self.dtype, self._order)
        with self._lock:
            for position, run in self._runs(index, tile):
                self._file.seek(position)
                self._read_all(run)
        return tile

    def __setitem__(self, index: tuple[slice, slice], tile: Array) -> None:
        tile = np.asarray(tile, self.dtype, self._order)
        with self._lock, scratch_space():
            for position, run in self._runs(index, tile):
                self._file.seek(position)
                write_all(self._file, run)

    def append(self, rows: Array) -> None:
        """Add rows at the bottom of a matrix that is stored row by row."""
        height, width = self.shape
        self.shape = (height + len(rows), width)
        self[height:, :] = rows

    def _ranges(self, index: tuple[slice, slice]) -> tuple[range, range]:
        """Return the rows and the columns that a pair of slices selects."""
        height, width = self.shape
        return range(height)[index[0]], range(width)[index[1]]

    def _runs(self, index: tuple[slice, slice], tile: Array) -> Iterator[tuple[int, Array]]:
        """Yield each stretch of a tile that is unbroken in the file: its position and its bytes."""
        rows, columns = self._ranges(index)
        if self._order == "F":
            lines = tile.T
            line_length = self.shape[0]
            first_entry = columns.start * line_length + rows.start
        else:
            lines = tile
            line_length = self.shape[1]
            first_entry = rows.start * line_length + columns.start
        if lines.shape[1] == line_length:  # whole lines, which make a single stretch
            lines = lines.reshape(1, -1)
        for i, line in enumerate(lines):
            entry = first_entry + i * line_length
            yield self._offset + entry * self.dtype.itemsize, line.view(np.uint8)

    def _read_all(self, run: Array) -> None:
        """Fill an array of bytes from the file. One call reads 2 GB at most."""
        while len(run):
            count = self._file.readinto(run.data)
            if not count:
                raise EOFError("it ends before its last entry")
            run = run[count:]
