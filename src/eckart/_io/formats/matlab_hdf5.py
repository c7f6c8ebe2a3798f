"""MATLAB's files of version 7.3. They are HDF5, with the axes of every array in reverse."""

from __future__ import annotations

from typing import Any

import numpy as np

from eckart._base.types import Array
from eckart._io.arrays import require_matrix_shape
from eckart._io.formats.choice import choose
from eckart._io.formats.nodes import Node, Tree, is_group, joined, text_attribute
from eckart._io.named import Named
from eckart._io.stored.dense import Sliced
from eckart._io.stored.field import Unfolding

NUMERIC_CLASSES = frozenset(
    ["double", "single", "logical"]
    + [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
)
CELL_CONTENTS = "#refs#"  # the group that holds them, under names that mean nothing


def open_variable(tree: Tree, key: str | None) -> Named:
    """Open the variable that ``key`` names, or else the only matrix, as MATLAB shows it."""
    shapes = {
        name: _shape_of(node)
        for name, node in tree.walk("", is_whole=_is_whole)
        if text_attribute(node, "MATLAB_class") in NUMERIC_CLASSES
        and "MATLAB_empty" not in node.attrs
    }
    notes: list[str] = []
    key = choose(shapes, key, notes)
    require_matrix_shape(shapes[key])
    if is_group(tree.get(key)):
        return Named(_open_sparse(tree, key, shapes[key]), notes=notes)
    array = tree.array(key)
    dtype = _joined_parts(np.empty(0, array.dtype)).dtype
    return Named(Sliced(Unfolding(array, 1, dtype, _joined_parts), tree.name), notes=notes)


def _is_whole(group: Node) -> bool:
    return "MATLAB_sparse" in group.attrs or group.name.endswith(CELL_CONTENTS)


def _shape_of(node: Node) -> tuple[int, ...]:
    if is_group(node):
        return int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1
    return tuple(node.shape[::-1])


def _joined_parts(block: Array) -> Array:
    """Make complex numbers of records with the fields "real" and "imag"."""
    return block["real"] + 1j * block["imag"] if block.dtype.names else block


def _open_sparse(tree: Tree, key: str, shape: tuple[int, ...]) -> Any:
    """Open a group of CSC arrays. One of zeros has only its pointers."""
    from scipy import sparse

    from eckart._io.stored.compressed import CompressedGroup

    indptr = tree.array(joined(key, "jc"))
    if tree.get(joined(key, "data")) is None and not indptr[:].any():
        return sparse.csc_array(shape)
    indices = tree.array(joined(key, "ir"))
    data: Any = tree.array(joined(key, "data"))
    if data.dtype.names:
        data = _joined_parts(data[:])
    return CompressedGroup(indptr, indices, data, axis=1, shape=shape, name=tree.name)
