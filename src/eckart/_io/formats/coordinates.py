"""The dimensions of an array and their coordinates, in NetCDF, HDF5 and xarray's Zarr."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from itertools import compress, product
from typing import NamedTuple

import numpy as np

from eckart._base.types import Array
from eckart._io.formats.coding import coding_of
from eckart._io.formats.nodes import Node, Tree, as_texts, is_group, sibling, text_attribute

# The CF attributes by which an array names others that only describe it.
REFERENCES = (
    "ancillary_variables",
    "bounds",
    "cell_measures",
    "climatology",
    "coordinates",
    "formula_terms",
    "grid_mapping",
)
NO_COORDINATE = "This is a netCDF dimension but not"  # how NetCDF-4 names a placeholder
MIDNIGHT = "T00:00:00"


class Dimension(NamedTuple):
    """An axis of an array."""

    name: str
    """Empty if the file does not name it."""
    length: int
    coordinate: Node | None

    @property
    def is_time(self) -> bool:
        if self.name.lower() == "time":
            return True
        if self.coordinate is None:
            return False
        is_marked = text_attribute(self.coordinate, "axis") == "T"
        return is_marked or " since " in text_attribute(self.coordinate, "units")

    def labels(self) -> list[str] | None:
        """Spell out the coordinate's values, with times as dates."""
        if self.coordinate is None:
            return None
        values = coding_of(self.coordinate).decode(np.asarray(self.coordinate[:]))
        units = text_attribute(self.coordinate, "units")
        if " since " in units:
            calendar = text_attribute(self.coordinate, "calendar") or "standard"
            return _dates(values, units, calendar) or as_texts(values)
        return as_texts(values)


def dimensions_of(tree: Tree, key: str) -> list[Dimension]:
    """Describe each axis of the array at ``key``."""
    node = tree.get(key)
    assert node is not None
    if "DIMENSION_LIST" in node.attrs and hasattr(node, "file"):
        scales = [
            node.file[refs[0]] if len(refs) else None for refs in node.attrs["DIMENSION_LIST"]
        ]
        names = ["" if scale is None else scale.name.rpartition("/")[2] for scale in scales]
    else:
        names = _dimension_names(node)
        scales = [tree.get(sibling(key, name)) if name and key else None for name in names]
    if len(names) != len(node.shape):
        return [Dimension("", length, None) for length in node.shape]
    return [
        Dimension(name, length, scale if _is_coordinate(scale, length) else None)
        for name, length, scale in zip(names, node.shape, scales, strict=True)
    ]


def descriptive_keys(nodes: Mapping[str, Node]) -> set[str]:
    """Find the arrays that only describe others: coordinates, their bounds, and the like."""
    found = set()
    for key, node in nodes.items():
        is_own_dimension = _dimension_names(node) == [key.rpartition("/")[2]]
        if is_own_dimension or text_attribute(node, "CLASS") == "DIMENSION_SCALE":
            found.add(key)
        for attribute in REFERENCES:
            names = text_attribute(node, attribute).split()
            found |= {sibling(key, name) for name in names} - {key}
        # Programs often drop the attribute that names the bounds, and keep the bounds.
        if key.endswith(("_bnds", "_bounds")) and key.rpartition("_")[0] in nodes:
            found.add(key)
    return found


def cell_names(dimensions: list[Dimension], kept: Array | None) -> list[str] | None:
    """Name the cells that some dimensions span, or those of them that ``kept`` flags."""
    labels = [dimension.labels() for dimension in dimensions]
    if kept is None and all(each is None for each in labels):
        return None
    parts = []
    for dimension, texts in zip(dimensions, labels, strict=True):
        prefix = f"{dimension.name}=" if dimension.name and len(dimensions) > 1 else ""
        parts.append([f"{prefix}{text}" for text in texts or range(dimension.length)])
    cells = product(*parts)
    return [", ".join(cell) for cell in (cells if kept is None else compress(cells, kept))]


def _dimension_names(node: Node) -> list[str]:
    """Return the names that classic NetCDF or Zarr gives the axes."""
    metadata = getattr(node, "metadata", node)
    names = getattr(metadata, "dimension_names", None) or node.attrs.get("_ARRAY_DIMENSIONS", [])
    return [str(name or "") for name in names]


def _is_coordinate(node: Node | None, length: int) -> bool:
    if node is None or is_group(node) or tuple(node.shape) != (length,):
        return False
    return not text_attribute(node, "NAME").startswith(NO_COORDINATE)


def _dates(values: Array, units: str, calendar: str) -> list[str] | None:
    """Spell out times, or return None where they are no dates, as in "months since"."""
    import cftime

    try:
        with warnings.catch_warnings(action="ignore"):  # of conventions for years before 1
            dates = [date.isoformat() for date in cftime.num2date(values, units, calendar)]
    except (ValueError, OverflowError, TypeError, AttributeError):
        return None
    if all(date.endswith(MIDNIGHT) for date in dates):
        return [date.removesuffix(MIDNIGHT) for date in dates]
    return dates
