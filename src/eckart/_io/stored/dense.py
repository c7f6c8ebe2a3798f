"""Dense matrices on a disk: HDF5 and Zarr arrays, plain files and memory maps."""

from __future__ import annotations

import math
import mmap
from functools import partial
from typing import Any

import numpy as np

from eckart._base.errors import InputError
from eckart._base.files import reading
from eckart._base.spans import cut
from eckart._base.types import NUMERIC_KINDS, Array
from eckart._io.packed import DAMAGE
from eckart._io.stored.matrix import WHOLE, Blocks, StoredMatrix
from eckart._io.stored.raw import RawFile

# A chunk is decompressed whole, however little of it a block takes. One that reaches over more
# blocks than this is cheaper to decompress once, into a scratch copy.
MAX_BLOCKS_PER_CHUNK = 2


class Sliced(StoredMatrix):
    """Any dense array that takes a pair of slices: HDF5's, Zarr's, or a `RawFile`."""

    def __init__(self, array: Any, name: str) -> None:
        super().__init__(name)
        self.shape = tuple(array.shape)
        self.dtype = np.dtype(array.dtype)
        if self.dtype.kind not in NUMERIC_KINDS:
            raise InputError(f"{name} holds entries of type {self.dtype}, not numbers.")
        self.entries = math.prod(self.shape)
        self.nbytes = self.entries * self.dtype.itemsize
        self._array = array
        self._chunk_shape: tuple[int, ...] = getattr(array, "chunks", None) or (1, 1)

    def spans(self, axis: int, size: int, line: int) -> list[slice]:
        height = self._block_height(axis, size, line)
        chunk_height = self._chunk_shape[axis]
        if height >= chunk_height:
            height -= height % chunk_height  # so that no chunk is read twice
        return cut(self.shape[axis], height)

    def blocks(self, axis: int, size: int, line: int) -> Blocks:
        chunk_height = min(self._chunk_shape[axis], self.shape[axis])
        if chunk_height <= MAX_BLOCKS_PER_CHUNK * self._block_height(axis, size, line):
            return self.spans(axis, size, line), partial(self.read, axis)
        return self._scratch_copy(axis, size, chunk_height).blocks(axis, size, line)

    def _read(self, axis: int, span: slice) -> Array:
        return np.asarray(self._array[_index(axis, span, across=WHOLE)])

    def _block_height(self, axis: int, size: int, line: int) -> int:
        """Count the rows, or for axis 1 the columns, that fit in a block of ``size`` bytes."""
        line_bytes = self.shape[1 - axis] * self.dtype.itemsize + line
        return max(size // line_bytes, 1)

    def _scratch_copy(self, axis: int, size: int, chunk_height: int) -> Sliced:
        """Copy the matrix to a plain file, in tiles of whole chunks and about ``size`` bytes."""
        # A tile is long along ``axis``, so that order makes it a few long writes.
        copy = RawFile.scratch((self.shape[0], self.shape[1]), self.dtype, fortran=axis == 0)
        chunk_width = self._chunk_shape[1 - axis]
        chunk_bytes = chunk_height * chunk_width * self.dtype.itemsize
        tile_width = max(size // chunk_bytes, 1) * chunk_width
        for span in cut(self.shape[axis], chunk_height):
            for across in cut(self.shape[1 - axis], tile_width):
                tile = _index(axis, span, across)
                with reading(self.name, "a matrix", *DAMAGE):
                    copy[tile] = self._array[tile]
        return Sliced(copy, self.name)


class Mapped(Sliced):
    """A ``numpy.memmap`` that the user has opened."""

    def __init__(self, array: Any, name: str) -> None:
        super().__init__(array, name)
        self._map = array

    def load(self) -> Array:
        """Return the map itself, whose pages are read as they are used."""
        return np.asarray(self._map)

    def _read(self, axis: int, span: slice) -> Array:
        block = np.array(super()._read(axis, span))  # a copy, which needs no mapped pages
        self._release_pages()
        return block

    def _release_pages(self) -> None:
        """Hand back the pages that were read, which until then count as resident memory."""
        # In a copy-on-write map they may be the only copy of the user's changes.
        if self._map.mode == "c" or not hasattr(mmap, "MADV_DONTNEED"):
            return
        mapping = self._map
        while isinstance(mapping, np.ndarray):
            mapping = mapping.base
        mapping.madvise(mmap.MADV_DONTNEED)


def _index(axis: int, span: slice, across: slice) -> tuple[slice, slice]:
    """Index a matrix by ``span`` on ``axis``, and by ``across`` on the other axis."""
    return (span, across) if axis == 0 else (across, span)
