"""A CSR or CSC matrix as AnnData stores it, in an HDF5 or Zarr group.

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
from eckart._base.types import Array
from eckart._io.stored.matrix import Blocks, StoredMatrix

AXIS_OF_ENCODING = {"csr_matrix": 0, "csc_matrix": 1}
POINTER_BYTES = 8  # that each line takes in indptr


def is_compressed(node: Any) -> bool:
    """Whether a group is marked as a CSR or CSC matrix."""
    return str(node.attrs.get("encoding-type")) in AXIS_OF_ENCODING


class CompressedGroup(StoredMatrix):
    """A group with the arrays ``indptr``, ``indices`` and ``data``."""

    axis: int

    def __init__(self, group: Any, name: str) -> None:
        super().__init__(name)
        self._indptr = group["indptr"]
        self._indices = group["indices"]
        self._data = group["data"]
        self.axis = AXIS_OF_ENCODING[group.attrs["encoding-type"]]
        self.shape = tuple(int(length) for length in group.attrs["shape"])
        self.entries = int(self._data.shape[0])

        # The kernels read only the native byte order, and SciPy has no half precision.
        native = np.dtype(self._data.dtype).newbyteorder("=")
        self.dtype = np.dtype(np.float32 if native == np.float16 else native.name)

        lines = self.shape[self.axis]
        self._entry_bytes = self.dtype.itemsize + np.dtype(self._indices.dtype).itemsize
        self.nbytes = self.entries * self._entry_bytes + lines * POINTER_BYTES
        consistent = (
            self._indptr.shape[0] == lines + 1
            and self._indices.shape[0] == self.entries
            and self._indptr[-1] == self.entries
        )
        if not consistent:
            raise InputError(f"{name} is cut off or damaged: its indptr does not match its data.")

    def spans(self, axis: int, size: int, line: int) -> list[slice]:
        with reading(self.name, "a sparse matrix", RuntimeError):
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
            return sparse.csr_array((data, indices, indptr), (lines, self.shape[1]))
        return sparse.csc_array((data, indices, indptr), (self.shape[0], lines))

    def _read_crosswise(self, span: slice) -> Any:
        """Read a block as CSR, with a row for each line of the other axis."""
        block = self.read(self.axis, span)
        with reading(self.name, "a sparse matrix"):
            block.check_format()  # SciPy's conversion trusts the indices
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
