"""A CSR or CSC matrix as AnnData stores it, in an HDF5 or Zarr group."""

from __future__ import annotations

import pickle
import threading
import weakref
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from eckart._base.errors import InputError
from eckart._base.files import reading, scratch_file, scratch_space, write_all
from eckart._base.types import Array
from eckart._io.stored.matrix import Blocks, StoredMatrix

AXES = {"csr_matrix": 0, "csc_matrix": 1}


def is_compressed(node: Any) -> bool:
    return str(node.attrs.get("encoding-type")) in AXES


class CompressedGroup(StoredMatrix):
    axis: int

    def __init__(self, group: Any, name: str) -> None:
        super().__init__(name)
        self.axis = AXES[group.attrs["encoding-type"]]
        self._indptr, self._indices, self._data = group["indptr"], group["indices"], group["data"]
        self.shape = tuple(map(int, group.attrs["shape"]))
        # SciPy has no half precision, and the kernels read only the native byte order.
        self.dtype = np.dtype(np.dtype(self._data.dtype).name.replace("float16", "float32"))
        self.entries = int(self._data.shape[0])
        self._entry_bytes = self.dtype.itemsize + np.dtype(self._indices.dtype).itemsize
        self.nbytes = self.entries * self._entry_bytes + 8 * self.shape[self.axis]
        lengths = self._indptr.shape[0] - 1, self._indices.shape[0], self._indptr[-1]
        if lengths != (self.shape[self.axis], self.entries, self.entries):
            raise InputError(f"{name} is cut off or damaged: its indptr does not match its data.")

    def _read(self, axis: int, span: slice) -> Any:
        assert axis == self.axis
        indptr = self._indptr[span.start : span.stop + 1]
        stored, shape = slice(int(indptr[0]), int(indptr[-1])), list(self.shape)
        shape[axis] = len(indptr) - 1
        indices = self._indices[stored]
        # Given two index types, SciPy would widen the indices and so copy them.
        index = np.int32 if indices.itemsize <= 4 and len(indices) < 2**31 else np.int64
        data = self._data[stored].astype(self.dtype, copy=False)
        arrays = data, indices.astype(index, copy=False), (indptr - indptr[0]).astype(index)
        return (sparse.csc_array if axis else sparse.csr_array)(arrays, tuple(shape))

    def _cut(self, indptr: Array, size: int, line: int) -> list[slice]:
        cost = indptr.astype(np.int64) * self._entry_bytes + (line + 8) * np.arange(len(indptr))
        cuts = np.unique(np.r_[0, np.searchsorted(cost, range(0, cost[-1], size)), len(cost) - 1])
        return [slice(*pair) for pair in pairwise(cuts.tolist())]

    def spans(self, axis: int, size: int, line: int) -> list[slice]:
        with reading(self.name, "a sparse matrix", RuntimeError):
            return self._cut(self._indptr[:], size, line)

    def blocks(self, axis: int, size: int, line: int) -> Blocks:
        if axis == self.axis:
            return self.spans(axis, size, line), partial(self.read, axis)
        # It is compressed along its short side. One pass finds blocks of equal weight on the
        # long side, and a second files each entry under its block.
        own = self.spans(self.axis, size, 0)
        indptr = sum(self._turned(span).indptr.astype(np.int64) for span in own)
        spans, tiles = self._cut(np.asarray(indptr), size, line), _Tiles(axis)
        for block in map(self._turned, own):
            for span in spans:
                tiles.add(span, block[span])
        return spans, tiles.read

    def _turned(self, span: slice) -> Any:
        """A block as CSR, with a row for each line of the other axis."""
        block = self.read(self.axis, span)
        with reading(self.name, "a sparse matrix"):
            block.check_format()  # SciPy's conversion trusts the indices
        return (block if self.axis else block.T).tocsr()


class _Tiles:
    """The pieces of each block, in a scratch file that no other process can name."""

    def __init__(self, axis: int) -> None:
        self._axis, self._file = axis, scratch_file()
        self._lock = threading.Lock()
        self._places: dict[int, list[int]] = {}
        weakref.finalize(self, self._file.close)

    def add(self, span: slice, tile: Any) -> None:
        self._places.setdefault(span.start, []).append(self._file.tell())
        with scratch_space():
            write_all(self._file, pickle.dumps(tile))

    def read(self, span: slice) -> Any:
        tiles = []
        with self._lock:
            for place in self._places[span.start]:
                self._file.seek(place)
                tiles.append(pickle.load(self._file))
        block = sparse.hstack(tiles, "csr")
        return block.T if self._axis else block
