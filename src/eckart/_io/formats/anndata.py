"""AnnData's layout in HDF5 or Zarr: its sparse matrices, and the names of cells and genes."""

from __future__ import annotations

from typing import Any

import numpy as np

from eckart._base.types import Array
from eckart._io.formats.nodes import Node, Tree, as_texts, is_group, text_attribute

OWN_KEYS = ("X", "obs", "var")
ALTERNATIVES = ("layers", "raw/X", "raw.X")  # where other versions of X are kept
AXIS_OF_ENCODING = {"csr_matrix": 0, "csc_matrix": 1, "csr": 0, "csc": 1}

# The tables that name the rows and the columns of each part. Before version 0.7, raw had a dot.
TABLES = {
    "X": ("obs", "var"),
    "layers": ("obs", "var"),
    "raw": ("obs", "raw/var"),
    "raw.X": ("obs", "raw.var"),
    "obsm": ("obs", None),
    "varm": ("var", None),
    "obsp": ("obs", "obs"),
    "varp": ("var", "var"),
}


def is_anndata(tree: Tree) -> bool:
    return all(tree.get(key) is not None for key in OWN_KEYS)


def sparse_layout(group: Node) -> tuple[int, tuple[int, ...]] | None:
    """Return the compressed axis and the shape, if the group is marked as a sparse matrix."""
    for encoding, shape in (("encoding-type", "shape"), ("h5sparse_format", "h5sparse_shape")):
        axis = AXIS_OF_ENCODING.get(text_attribute(group, encoding))
        if axis is not None:
            return axis, tuple(int(length) for length in group.attrs[shape])
    return None


def names_of(tree: Tree, key: str, shape: tuple[int, ...]) -> list[list[str] | None]:
    """Return the names of the rows and of the columns of the matrix at ``key``."""
    tables = TABLES.get(key.partition("/")[0], (None, None))
    names = [None if table is None else _index(tree.get(table)) for table in tables]
    return [
        each if each is not None and len(each) == length else None
        for each, length in zip(names, shape, strict=True)
    ]


def _index(table: Node | None) -> list[str] | None:
    """Read the index of a table, which before version 0.7 was the first field of its records."""
    if table is None:
        return None
    if not is_group(table):
        fields = table.dtype.names
        return as_texts(table[:][fields[0]]) if fields else None
    column = table.get(_index_key(table))
    texts = None if column is None else _cells(column)
    return None if texts is None else as_texts(texts)


def row_labels(tree: Tree, key: str) -> dict[str, Any]:
    """Read the columns of the table that describes the rows of the matrix at ``key``."""
    name, _ = TABLES.get(key.partition("/")[0], (None, None))
    with tree.reopen() as root:
        table = None if name is None else root.get(name)
        if table is None:
            return {}
        if not is_group(table):
            records = table[:]
            return {
                field: _decoded(records[field], _older_categories(root, field))
                for field in (records.dtype.names or ())[1:]
            }
        columns = {}
        for field in as_texts(table.attrs.get("column-order", [])):
            node = table.get(field)
            if node is not None and not is_group(node):
                columns[field] = _decoded(node[:], _older_categories(root, field))
            elif node is not None and (cells := _cells(node)) is not None:
                columns[field] = _decoded(cells, None)
        return columns


def _index_key(table: Node) -> str:
    return text_attribute(table, "_index") or "_index"


def _cells(column: Node) -> Array | None:
    """Read a column: a plain one, one of categories, or one that may have nulls."""
    if not is_group(column):
        return np.asarray(column[:])
    if "categories" in column:
        return _decoded(column["codes"][:], column["categories"])
    if "values" not in column:
        return None
    texts = np.array(as_texts(column["values"][:]), object)
    return np.where(column["mask"][:], "", texts) if "mask" in column else texts


def _older_categories(root: Node, field: str) -> Node | None:
    """Find a column's categories where versions before 0.8 kept them."""
    tree = Tree.held(root, "")
    found = tree.get(f"obs/__categories/{field}")
    return tree.get(f"uns/{field}_categories") if found is None else found


def _decoded(cells: Array, categories: Node | None) -> Array:
    """Return numbers as they are, and all else as text."""
    if categories is not None:
        return np.asarray(np.array([*as_texts(categories[:]), ""], object)[cells])  # -1 is missing
    return cells if cells.dtype.kind in "fiu" else np.array(as_texts(cells), object)
