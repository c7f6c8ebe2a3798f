"""Finding the matrix in an HDF5 file or a Zarr store, AnnData's among them.

h5py and Zarr spell groups and arrays alike, so one search serves both. The module for sparse
matrices is imported inside functions, since it loads SciPy and this one is imported for every file.
"""

from __future__ import annotations

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from eckart._base.errors import InputError, needs_extra
from eckart._base.files import reading
from eckart._base.types import NUMERIC_KINDS
from eckart._io.stored.dense import Mapped, Sliced
from eckart._io.stored.matrix import StoredMatrix

type Node = Any
"""A group or an array, of h5py or of Zarr."""

HDF5_MAGIC = b"\x89HDF\r\n\x1a\n"
ZARR_MARKS = ("zarr.json", ".zarray", ".zgroup")  # a store's folder holds one of these files
ANNDATA_KEYS = frozenset({"X", "obs", "var"})
MAX_DEPTH = 8  # links can make a group its own member
MAX_LISTED = 12  # matrices, in a message


def is_zarr(path: Path) -> bool:
    """Whether ``path`` is the folder of a Zarr store."""
    return path.is_dir() and any((path / mark).exists() for mark in ZARR_MARKS)


def open_hdf5(path: Path, key: str | None) -> StoredMatrix:
    """Open the matrix that ``key`` names in an HDF5 file, or else its only one."""
    with needs_extra("hdf5", "Reading HDF5"):
        h5py = import_module("h5py")
    return _find_matrix(h5py.File(path, "r"), key, name=str(path))


def open_zarr(path: Path, key: str | None) -> StoredMatrix:
    """Open the matrix that ``key`` names in a Zarr store, or else its only one."""
    with needs_extra("zarr", "Reading Zarr"):
        zarr = import_module("zarr")
    return _find_matrix(zarr.open(str(path), mode="r"), key, name=str(path))


def as_stored(A: Any) -> Any:
    """Wrap an open memory map, HDF5 or Zarr array, or sparse group. Return all else as it is."""
    if isinstance(A, np.memmap):
        # Copies and results of arithmetic keep the class, but have no file and so no mode.
        usable = A.mode is not None and A.dtype.kind in NUMERIC_KINDS
        return Mapped(A, name=str(A.filename)) if usable else A
    if hasattr(A, "obs_names"):
        raise InputError("This is a whole AnnData object. Give its .X, or one of its layers.")
    node = getattr(A, "group", A)  # AnnData's backed sparse matrix wraps a group
    if hasattr(node, "id") and not node.id.valid:
        raise InputError("The HDF5 file is closed. Keep it open during the call, or give its path.")
    if not hasattr(node, "attrs"):
        return A
    name = f"The array {node.name!r}"
    with reading(name, "a matrix"):
        return _find_matrix(node, key=None, name=name)


def _find_matrix(root: Node, key: str | None, name: str) -> StoredMatrix:
    """Wrap ``root`` if it is a matrix, and else the matrix in it that ``key`` or custom picks."""
    if not _is_plain_group(root):
        return _wrap(root, name)
    if key is None and ANNDATA_KEYS.issubset(root.keys()):
        key = "X"
    if key is not None and key in root and not _is_plain_group(root[key]):
        return _wrap(root[key], name)

    keys = list(_matrix_keys(root))
    if key is None and len(keys) == 1:
        return _wrap(root[keys[0]], name)
    if not keys:
        raise InputError("The file holds no matrix of numbers.")
    listed = ", ".join(map(repr, keys[:MAX_LISTED]))
    if len(keys) > MAX_LISTED:
        listed += ", ..."
    raise InputError(
        f"The file holds the matrices {listed}. Name one with --key (key= in read_matrix)."
    )


def _matrix_keys(group: Node, prefix: str = "") -> Iterator[str]:
    """Yield the key of every matrix of numbers in a group or below it."""
    for name in sorted(group.keys()):
        node = group.get(name)  # None for a broken link
        if _is_plain_group(node):
            if prefix.count("/") < MAX_DEPTH:
                yield from _matrix_keys(node, prefix=f"{prefix}{name}/")
        elif _is_sparse_group(node) or _is_dense_matrix(node):
            yield prefix + name


def _is_dense_matrix(node: Node) -> bool:
    return getattr(node, "ndim", 0) == 2 and node.dtype.kind in NUMERIC_KINDS


def _is_sparse_group(node: Node) -> bool:
    """Whether ``node`` is a group that stands for one sparse matrix."""
    from eckart._io.stored.compressed import is_compressed

    return hasattr(node, "keys") and is_compressed(node)


def _is_plain_group(node: Node) -> bool:
    """Whether ``node`` is a group in which to look for matrices."""
    return hasattr(node, "keys") and not _is_sparse_group(node)


def _wrap(node: Node, name: str) -> StoredMatrix:
    """Wrap an array, or the group of a sparse matrix."""
    from eckart._io.stored.compressed import CompressedGroup

    return CompressedGroup(node, name) if _is_sparse_group(node) else Sliced(node, name)
