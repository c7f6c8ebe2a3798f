"""Finding the matrix in a file of groups and arrays: HDF5, NetCDF or Zarr."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from eckart._base.errors import InputError, needs_extra
from eckart._base.files import reading
from eckart._base.types import NUMERIC_KINDS
from eckart._io.formats import anndata, cell_ranger
from eckart._io.formats.choice import Shapes, choose, note_others
from eckart._io.formats.chunks import note_missing_chunks
from eckart._io.formats.coordinates import descriptive_keys
from eckart._io.formats.fields import open_field
from eckart._io.formats.matlab_hdf5 import open_variable
from eckart._io.formats.nodes import Node, Tree, is_group, joined
from eckart._io.formats.source import Source
from eckart._io.named import Named
from eckart._io.packed import DAMAGE
from eckart._io.stored.dense import Mapped

SPARSE_PARTS = ("indptr", "indices", "data")


def open_hdf5(source: Source, key: str | None, budget: int | None, *, matlab: bool) -> Named:
    """Open the matrix that ``key`` names in an HDF5 file, or else its only one."""
    with needs_extra("hdf5", "Reading HDF5, NetCDF-4 or MATLAB 7.3"):
        h5py = import_module("h5py")

    def reopen() -> Any:
        return h5py.File(source.locate(), "r")

    with reopen() as file:
        tree = Tree(file, source.name, reopen)
        return open_variable(tree, key) if matlab else find_matrix(tree, key, budget)


def open_zarr(path: Path, key: str | None, budget: int | None) -> Named:
    """Open the matrix that ``key`` names in a Zarr store, or else its only one."""
    with needs_extra("zarr", "Reading Zarr"):
        zarr = import_module("zarr")
    root = zarr.open(path.absolute(), mode="r")
    return find_matrix(Tree.held(root, str(path)), key, budget)


def as_stored(A: Any, budget: int | None) -> Named:
    """Wrap an open memory map, HDF5 or Zarr array, or sparse group. All else stays as it is."""
    if isinstance(A, np.memmap):
        # Copies and results of arithmetic keep the class, but have no file and so no mode.
        usable = A.mode is not None and A.dtype.kind in NUMERIC_KINDS
        return Named(Mapped(A, name=str(A.filename)) if usable else A)
    if hasattr(A, "obs_names"):
        raise InputError("This is a whole AnnData object. Give its .X, or one of its layers.")
    node = getattr(A, "group", A)  # AnnData's backed sparse matrix wraps a group
    if hasattr(node, "id") and not node.id.valid:
        raise InputError("The HDF5 file is closed. Keep it open during the call, or give its path.")
    if not hasattr(node, "attrs"):
        return Named(A)
    name = f"The array {node.name!r}"
    with reading(name, "a matrix", *DAMAGE):
        return find_matrix(Tree.held(node, name), None, budget)


def find_matrix(tree: Tree, key: str | None, budget: int | None) -> Named:
    """Open the root if it is a matrix, and else the matrix in it that ``key`` or custom picks."""
    notes: list[str] = []
    key = _choose_key(tree, key, notes)
    node = tree.get(key)
    if is_group(node):
        named = _open_sparse(tree, key, notes)
    else:
        note_missing_chunks(node, notes)
        named = open_field(tree, key, budget)
    if len(named.shape) == 2 and anndata.is_anndata(tree):
        named.row_names, named.column_names = anndata.names_of(tree, key, named.shape)
        named.row_labels = partial(anndata.row_labels, tree, key)
    return replace(named, notes=notes + named.notes)


def _choose_key(tree: Tree, key: str | None, notes: list[str]) -> str:
    if _is_matrix(tree.root):
        return ""
    if key is not None and _is_matrix(tree.get(key)):
        return key.strip("/")
    if key is None and anndata.is_anndata(tree) and _is_matrix(tree.get("X")):
        note_others("X", _shapes_below(tree, *anndata.ALTERNATIVES), notes)
        return "X"
    return choose(_shapes_below(tree, ""), key, notes)


def _is_matrix(node: Node | None) -> bool:
    """Whether this is an array or a sparse matrix, and not a group in which to look for them."""
    return node is not None and (not is_group(node) or _sparse_layout(node) is not None)


def _shapes_below(tree: Tree, *keys: str) -> Shapes:
    """Find the arrays of numbers, but for those that only describe others."""
    nodes = {found: node for key in keys for found, node in tree.walk(key, is_whole=_is_matrix)}
    descriptive = descriptive_keys(nodes)
    shapes = {}
    for key, node in nodes.items():
        layout = _sparse_layout(node) if is_group(node) else None
        if layout is not None:
            shapes[key] = layout[1]
        elif key not in descriptive and _holds_numbers(node):
            shapes[key] = tuple(node.shape)
    return shapes


def _holds_numbers(node: Node) -> bool:
    """HDF5 also has arrays without a shape, and types that are stored under a name."""
    return getattr(node, "shape", None) is not None and node.dtype.kind in NUMERIC_KINDS


def _sparse_layout(group: Node) -> tuple[int, tuple[int, ...]] | None:
    """Return the compressed axis and the shape, if the group stands for a sparse matrix."""
    if cell_ranger.is_counts_group(group):
        return 0, cell_ranger.counts_shape(group)
    return anndata.sparse_layout(group)


def _open_sparse(tree: Tree, key: str, notes: list[str]) -> Named:
    from eckart._io.stored.compressed import CompressedGroup  # which loads SciPy

    group = tree.get(key)
    layout = _sparse_layout(group)
    assert layout is not None
    axis, shape = layout
    keys = [joined(key, part) for part in SPARSE_PARTS]
    indptr, indices, data = map(tree.array, keys)
    matrix = CompressedGroup(indptr, indices, data, axis=axis, shape=shape, name=tree.name)
    lacks_chunks = [note_missing_chunks(tree.get(part), notes) for part in keys]
    if any(lacks_chunks):
        matrix.require_no_filling()
    if cell_ranger.is_counts_group(group):
        return cell_ranger.named_counts(matrix, group)
    return Named(matrix)
