"""AnnData's layout in HDF5 or Zarr: its sparse matrices, and the names of cells and genes."""

from __future__ import annotations

import numpy as np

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
    column = table.get(text_attribute(table, "_index") or "_index")
    if column is None:
        return None
    if not is_group(column):
        return as_texts(column[:])
    if "categories" in column:
        categories = np.array([*as_texts(column["categories"][:]), ""], object)  # -1 is missing
        return list(categories[column["codes"][:]])
    return as_texts(column["values"][:])  # of a column that may have nulls
