"""Finding the matrix in an HDF5 file or a Zarr store, AnnData's among them."""

from __future__ import annotations

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from eckart._base.errors import InputError, needs_extra
from eckart._base.files import reading
from eckart._io.stored.matrix import Mapped, Sliced, StoredMatrix

HDF5_MAGIC = b"\x89HDF\r\n\x1a\n"
ZARR_MARKS = ("zarr.json", ".zarray", ".zgroup")
MAX_DEPTH = 8  # links can make a group its own member


def open_hdf5(path: Path, key: str | None) -> StoredMatrix:
    with needs_extra("hdf5", "Reading HDF5"):
        h5py = import_module("h5py")
    return _choose(h5py.File(path, "r"), key, str(path))


def open_zarr(path: Path, key: str | None) -> StoredMatrix:
    with needs_extra("zarr", "Reading Zarr"):
        zarr = import_module("zarr")
    return _choose(zarr.open(str(path), mode="r"), key, str(path))


def _is_group(node: Any) -> bool:
    from eckart._io.stored.compressed import is_compressed

    return hasattr(node, "keys") and not is_compressed(node)


def _stored(node: Any, name: str) -> StoredMatrix:
    from eckart._io.stored.compressed import CompressedGroup, is_compressed

    return CompressedGroup(node, name) if is_compressed(node) else Sliced(node, name)


def _matrices(group: Any, prefix: str = "") -> Iterator[str]:
    for name in sorted(group.keys()):
        node = group.get(name)
        if _is_group(node):
            if prefix.count("/") < MAX_DEPTH:
                yield from _matrices(node, f"{prefix}{name}/")
        elif hasattr(node, "keys") or (
            getattr(node, "ndim", 0) == 2 and node.dtype.kind in "biufc"
        ):
            yield prefix + name


def _choose(root: Any, key: str | None, name: str) -> StoredMatrix:
    if not _is_group(root):
        return _stored(root, name)
    if key is None and ({"X", "obs", "var"} <= set(root.keys())):
        key = "X"
    if key is None or key not in root or _is_group(root[key]):
        found = list(_matrices(root))
        if key is not None or len(found) != 1:
            listed = ", ".join(map(repr, found[:12])) + ", ..." * (len(found) > 12)
            raise InputError(
                f"The file holds the matrices {listed}. Name one with --key (key= in read_matrix)."
                if found
                else "The file holds no matrix of numbers."
            )
        key = found[0]
    return _stored(root[key], name)


def as_stored(A: Any) -> Any:
    """An open memory map, HDF5 or Zarr array, or sparse group, as stored; else ``A`` itself."""
    if isinstance(A, np.memmap):  # copies and results of arithmetic keep the class, with no mode
        usable = A.mode is not None and A.dtype.kind in "biufc"
        return Mapped(A, str(A.filename)) if usable else A
    if hasattr(A, "obs_names"):
        raise InputError("This is a whole AnnData object. Give its .X, or one of its layers.")
    node = getattr(A, "group", A)  # AnnData's backed sparse matrix
    if hasattr(node, "id") and not node.id.valid:
        raise InputError("The HDF5 file is closed. Keep it open during the call, or give its path.")
    if not hasattr(node, "attrs"):
        return A
    with reading(f"The array {node.name!r}", "a matrix"):
        return _choose(node, None, f"The array {node.name!r}")
