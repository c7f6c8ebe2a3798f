"""Matrices that lie on a disk and can be read a slice at a time."""

from __future__ import annotations

import math
import mmap
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from eckart._base import memory
from eckart._base.errors import InputError
from eckart._base.files import reading
from eckart._base.spans import cut
from eckart._base.types import DType
from eckart._io.stored.raw import RawFile

type Blocks = tuple[list[slice], Callable[[slice], Any]]
"""The rows or columns of each block, and the function that reads one."""

WHOLE = slice(None)


class StoredMatrix(ABC):
    """A matrix on disk. ``eckart.svd`` streams it."""

    shape: tuple[int, ...]
    dtype: DType
    entries: int
    nbytes: int
    axis: int | None = None
    """The only axis that can be sliced, as in a sparse matrix."""
    reopen: Callable[[], Any] | None = None
    """Opens the same matrix in another process, if it has a path."""

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def filename(self) -> str:
        return self.name  # its path, unless it came from an open array

    def __repr__(self) -> str:
        return f"<{self.name}, on disk: {' x '.join(map(str, self.shape))} {self.dtype}>"

    @abstractmethod
    def _read(self, axis: int, span: slice) -> Any: ...

    @abstractmethod
    def spans(self, axis: int, size: int, line: int) -> list[slice]:
        """Blocks of about ``size`` bytes, when each row or column costs ``line`` bytes more."""

    @abstractmethod
    def blocks(self, axis: int, size: int, line: int) -> Blocks:
        """Such blocks, from a scratch copy if they cannot be read at a fair cost otherwise."""

    def read(self, axis: int, span: slice) -> Any:
        with reading(self.name, "a matrix", RuntimeError):  # as Zarr's codecs raise
            return self._read(axis, span)

    def load(self) -> Any:
        remedy = "Leave method and device at their defaults, so that it can be streamed."
        memory.require(self.nbytes, f"Holding {self.name} in memory", remedy)
        return self.read(self.axis or 0, slice(0, self.shape[self.axis or 0]))


class Sliced(StoredMatrix):
    """Any dense array that takes a pair of slices: HDF5's, Zarr's, or a ``RawFile``."""

    def __init__(self, array: Any, name: str) -> None:
        super().__init__(name)
        self._array, self.shape, self.dtype = array, tuple(array.shape), np.dtype(array.dtype)
        if self.dtype.kind not in "biufc":
            raise InputError(f"{name} holds entries of type {self.dtype}, not numbers.")
        self.entries = math.prod(self.shape)
        self.nbytes = self.entries * self.dtype.itemsize
        self._chunks = getattr(array, "chunks", None) or (1, 1)

    def _read(self, axis: int, span: slice) -> Any:
        return np.asarray(self._array[(WHOLE, span) if axis else (span, WHOLE)])

    def _height(self, axis: int, size: int, line: int) -> int:
        return max(size // (self.shape[1 - axis] * self.dtype.itemsize + line), 1)

    def spans(self, axis: int, size: int, line: int) -> list[slice]:
        height, chunk = self._height(axis, size, line), self._chunks[axis]
        return cut(self.shape[axis], height // chunk * chunk or height)

    def blocks(self, axis: int, size: int, line: int) -> Blocks:
        chunk, across = min(self._chunks[axis], self.shape[axis]), self._chunks[1 - axis]
        if chunk <= 2 * self._height(axis, size, line):
            return self.spans(axis, size, line), partial(self.read, axis)
        # A chunk is decompressed whole, however little of it a block takes.
        copy = RawFile.scratch((self.shape[0], self.shape[1]), self.dtype, fortran=not axis)
        breadth = max(size // (chunk * across * self.dtype.itemsize), 1) * across
        for span in cut(self.shape[axis], chunk):
            for part in cut(self.shape[1 - axis], breadth):
                index = (part, span) if axis else (span, part)
                with reading(self.name, "a matrix", RuntimeError):
                    copy[index] = self._array[index]
        return Sliced(copy, self.name).blocks(axis, size, line)


class Mapped(Sliced):
    """A ``numpy.memmap``. Where it is known to be all of a file, ``file`` reads that directly."""

    def __init__(self, array: Any, name: str, file: RawFile | None = None) -> None:
        super().__init__(array if file is None else file, name)
        self._map = array

    def load(self) -> Any:
        return np.asarray(self._map)

    def _read(self, axis: int, span: slice) -> Any:
        if self._array is not self._map:
            return super()._read(axis, span)
        block, mapping = np.array(super()._read(axis, span)), self._map
        while isinstance(mapping, np.ndarray):
            mapping = mapping.base
        # Pages that were read count as resident until they are handed back. In a copy-on-write
        # map they may be the only copy of the user's changes.
        if self._map.mode != "c" and hasattr(mmap, "MADV_DONTNEED"):
            mapping.madvise(mmap.MADV_DONTNEED)
        return block
