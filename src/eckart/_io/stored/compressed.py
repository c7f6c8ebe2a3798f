"""A CSR or CSC matrix in an HDF5 or Zarr group, as AnnData, Cell Ranger and MATLAB store it.

A line is a row of a CSR matrix, or a column of a CSC one.
"""

from __future__ import annotations

import pickle
import threading
import weakref
from collections import defaultdict
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from eckart._base.errors import InputError
from eckart._base.files import reading, scratch_file, scratch_space, write_all
from eckart._base.types import NUMERIC_KINDS, Array
from eckart._io.arrays import require_sound
from eckart._io.packed import DAMAGE
from eckart._io.stored.matrix import Blocks, StoredMatrix

POINTER_BYTES = 8  # that each line takes in indptr
CHECKED_BYTES = 16_000_000  # read at a time, in the search for lost chunks


class CompressedGroup(StoredMatrix):
    """The three arrays of a matrix that is compressed along ``axis``."""

    axis: int

    def __init__(
        self, indptr: Any, indices: Any, data: Any, *, axis: int, shape: tuple[int, ...], name: str
    ) -> None:
        super().__init__(name)
        self._indptr = indptr
        self._indices = indices
        self._data = data
        self.axis = axis
        self.shape = shape
        self.entries = self._checked_entry_count()

        # The kernels read only the native byte order, and SciPy has no half precision.
        native = np.dtype(self._data.dtype).newbyteorder("=")
        self.dtype = np.dtype(np.float32 if native == np.float16 else native.name)

        lines = self.shape[self.axis]
        self._entry_bytes = self.dtype.itemsize + np.dtype(self._indices.dtype).itemsize
        self.nbytes = self.entries * self._entry_bytes + lines * POINTER_BYTES

    def _checked_entry_count(self) -> int:
        """Check all but the indices' values, which are checked as they are read."""
        is_well_typed = (
            len(self.shape) == 2
            and min(self.shape) >= 0
            and {self._indptr.dtype.kind, self._indices.dtype.kind} <= {"i", "u"}
            and self._data.dtype.kind in NUMERIC_KINDS
        )
        if is_well_typed and self._indptr.shape == (self.shape[self.axis] + 1,):
            indptr = self._indptr[:]
            count = int(indptr[-1])
            ascends = indptr[0] == 0 and (indptr[:-1] <= indptr[1:]).all()
            if ascends and self._indices.shape == self._data.shape == (count,):
                return count
        raise InputError(
            f"{self.name} is cut off, damaged or lacks a chunk: "
            "its indptr does not match its shape, indices and data."
        )

    def require_no_filling(self) -> None:
        """Refuse a matrix in which a chunk of the indices or the data was replaced by a constant.

        Its writer would not have listed an entry twice, nor stored a whole chunk of zeros.
        """
        chunk_length = self._data.chunks[0]
        zeros = 0
        for span in self.spans(self.axis, CHECKED_BYTES, line=0):
            block = self.read(self.axis, span)
            listed = block.nnz
            zeros += listed - np.count_nonzero(block.data)
            block.sum_duplicates()
            if block.nnz < listed or zeros >= max(min(chunk_length, self.entries), 2):
                raise InputError(f"{self.name} has lost a chunk of its entries. Copy it again.")

    def spans(self, axis: int, size: int, line: int) -> list[slice]:
        with reading(self.name, "a sparse matrix", *DAMAGE):
            return self._cut_evenly(self._indptr[:], size, line)

    def blocks(self, axis: int, size: int, line: int) -> Blocks:
        if axis == self.axis:
            return self.spans(axis, size, line), partial(self.read, axis)

        # It is compressed along the other axis. One pass finds blocks of equal weight along this
        # one, and a second files each entry under its block.
        stored_spans = self.spans(self.axis, size, line=0)
        indptr = np.zeros(self.shape[axis] + 1, np.int64)
        for stored_span in stored_spans:
            indptr += self._read_crosswise(stored_span).indptr
        spans = self._cut_evenly(indptr, size, line)

        tiles = _Tiles(axis)
        for stored_span in stored_spans:
            block = self._read_crosswise(stored_span)
            for span in spans:
                tiles.add(span, block[span])
        return spans, tiles.read

    def _read(self, axis: int, span: slice) -> Any:
        if axis != self.axis:
            raise InputError(f"{self.name} can be read only along axis {self.axis}, not {axis}.")
        indptr = self._indptr[span.start : span.stop + 1]
        entries = slice(int(indptr[0]), int(indptr[-1]))
        indices = self._indices[entries]
        data = self._data[entries].astype(self.dtype, copy=False)

        # Given two index types, SciPy would widen the indices and so copy them.
        narrow = indices.itemsize <= 4 and len(indices) < 2**31
        index_type = np.int32 if narrow else np.int64
        indices = indices.astype(index_type, copy=False)
        indptr = (indptr - indptr[0]).astype(index_type)

        lines = len(indptr) - 1
        if axis == 0:
            block = sparse.csr_array((data, indices, indptr), (lines, self.shape[1]))
        else:
            block = sparse.csc_array((data, indices, indptr), (self.shape[0], lines))
        require_sound(block)
        return block

    def _read_crosswise(self, span: slice) -> Any:
        """Read a block as CSR, with a row for each line of the other axis."""
        block = self.read(self.axis, span)
        if self.axis == 0:
            block = block.T
        return block.tocsr()

    def _cut_evenly(self, indptr: Array, size: int, line: int) -> list[slice]:
        """Cut the lines into runs of about ``size`` bytes, where each costs ``line`` bytes more."""
        lines = len(indptr) - 1
        bytes_before = indptr.astype(np.int64) * self._entry_bytes
        bytes_before += np.arange(lines + 1) * (line + POINTER_BYTES)
        starts = np.searchsorted(bytes_before, range(0, bytes_before[-1], size))
        bounds = np.unique(np.concatenate([[0], starts, [lines]]))
        return [slice(start, stop) for start, stop in pairwise(bounds.tolist())]


class _Tiles:
    """The pieces of each block along ``axis``, in a scratch file.

    They are pickled, which is safe since no other process can name that file.
    """

    def __init__(self, axis: int) -> None:
        self._axis = axis
        self._file = scratch_file()
        self._lock = threading.Lock()  # since the file has one position
        self._positions: dict[int, list[int]] = defaultdict(list)  # by the block's first line
        weakref.finalize(self, self._file.close)

    def add(self, span: slice, tile: Any) -> None:
        """File the next piece of a block: CSR, with a row for each line in ``span``."""
        self._positions[span.start].append(self._file.tell())
        with scratch_space():
            write_all(self._file, pickle.dumps(tile))

    def read(self, span: slice) -> Any:
        """Join the pieces of one block."""
        tiles = []
        with self._lock:
            for position in self._positions[span.start]:
                self._file.seek(position)
                tiles.append(pickle.load(self._file))
        block = sparse.hstack(tiles, format="csr")
        return block if self._axis == 0 else block.T
