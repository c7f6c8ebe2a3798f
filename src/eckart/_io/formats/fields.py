"""Making a matrix of a dense array in NetCDF, HDF5 or Zarr, by what its attributes say."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.formats.choice import long_axes, spelt
from eckart._io.formats.coding import coding_of
from eckart._io.formats.coordinates import Dimension, cell_names, dimensions_of
from eckart._io.formats.nodes import Tree
from eckart._io.named import Named
from eckart._io.stored.dense import Sliced
from eckart._io.stored.field import Field, Unfolding

SURVEY_BYTES = 16_000_000  # read at a time, in the search for cells that are always missing
SURVEY_DIVISOR = 16  # of a budget, since a block grows when it is unpacked


def open_field(tree: Tree, key: str, budget: int | None) -> Named:
    """Open the dense array at ``key``. One of more dimensions becomes times by cells."""
    array = tree.array(key)
    if len(array.shape) < 2 or 0 in array.shape or array.dtype.kind not in "iuf":
        return Named(Sliced(array, tree.name))
    notes = []
    coding = coding_of(tree.get(key))
    if coding.is_packed:
        notes.append(
            f"Unpacked the values with scale_factor {coding.scale:g} "
            f"and add_offset {coding.offset:g}."
        )

    dimensions = dimensions_of(tree, key)
    axes = _matrix_axes(dimensions)
    rows, *across = (dimensions[axis] for axis in axes)
    if len(dimensions) > 2:
        notes.append(_describe_unfolding(array.shape, rows, across))

    matrix: Sliced = Sliced(array, tree.name)
    kept = None
    is_series = len(across) > 1 or rows.is_time
    if is_series or len(dimensions) > 2 or coding.changes_values or coding.dtype != array.dtype:
        matrix = Field(Unfolding(array, axes[0], coding.dtype, coding.decode), tree.name)
        if is_series and coding.dtype.kind == "f":
            matrix, kept = _without_empty_cells(matrix, budget, notes)
    return Named(matrix, rows.labels(), cell_names(across, kept), notes)


def _matrix_axes(dimensions: list[Dimension]) -> list[int]:
    """List the axis of the rows, and then those that the columns span."""
    if len(dimensions) == 2:
        return [0, 1]
    axes = long_axes(tuple(dimension.length for dimension in dimensions))
    if len(axes) < 2:
        axes = list(range(len(dimensions)))
    row_axis = next((axis for axis in axes if dimensions[axis].is_time), axes[0])
    axes.remove(row_axis)
    return [row_axis, *axes]


def _describe_unfolding(shape: tuple[int, ...], rows: Dimension, across: list[Dimension]) -> str:
    def described(dimension: Dimension) -> str:
        name = repr(dimension.name) if dimension.name else "an axis"
        return f"{name} ({dimension.length:,})"

    cells = " by ".join(map(described, across))
    return (
        f"Read the {spelt(shape)} array as a matrix, with a row for each step of "
        f"{described(rows)} and a column for each cell of {cells}."
    )


def _without_empty_cells(
    field: Field, budget: int | None, notes: list[str]
) -> tuple[Field, Array | None]:
    """Leave out the cells that never have a value, such as land. Also flags those that stay."""
    block_bytes = SURVEY_BYTES if budget is None else min(SURVEY_BYTES, budget // SURVEY_DIVISOR)
    observed = field.observed_columns(block_bytes)
    if observed.all():
        return field, None
    if not observed.any():
        raise InputError("Every entry of the array is marked as missing.")
    cells = np.flatnonzero(observed)
    notes.append(
        f"Left out {len(observed) - len(cells):,} of the {len(observed):,} cells, "
        "which are missing in every row."
    )
    return Field(replace(field.unfolding, cells=cells), field.name), observed
