"""A whole table in memory, with its labels, from a file, a data frame or a matrix."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

import numpy as np

from eckart._base.errors import InputError
from eckart._io.dialect import Dialect
from eckart._io.frames import FrameColumns, frame_as_columns, is_frame
from eckart._io.inputs import dense_matrix
from eckart._io.matrix import open_matrix
from eckart._io.named import Named
from eckart._io.tables import cells
from eckart._io.tables.columns import Chooser, Converter, Found
from eckart._io.tables.layout import Layout
from eckart._io.tables.table import Table, unique_names


def read_table(source: Any, dialect: Dialect, choose: Chooser) -> Table:
    """Read a path, a frame, a dict of columns or a matrix as a table.

    ``choose`` is shown what each column holds, and says which of them to keep as labels.
    """
    notes: list[str] = []
    if isinstance(source, str | os.PathLike):
        source = open_matrix(source, dialect, choose=choose)
    if isinstance(source, Named):
        notes = source.notes
        source = source.matrix

    if isinstance(source, Table):
        table = source
    elif isinstance(source, dict):
        table = _from_columns(_dict_as_columns(source), dialect, choose)
    elif is_frame(source):
        table = _from_columns(frame_as_columns(source), dialect, choose)
    else:
        table = _from_matrix(source, dialect, choose)
    return replace(table, notes=notes + table.notes)


def _dict_as_columns(source: dict[Any, Any]) -> FrameColumns:
    """Take a dict of columns apart as a frame is."""
    columns = [cells.from_typed(column) for column in source.values()]
    return FrameColumns(list(source), columns, has_index=False)


def _from_columns(frame: FrameColumns, dialect: Dialect, choose: Chooser) -> Table:
    """Sort a frame's columns into numbers and labels, by the rules for a file's."""
    columns = [
        column if isinstance(column, np.ndarray) else cells.from_typed(column)
        for column in frame.columns
    ]
    lengths = {len(column) for column in columns}
    if len(lengths) != 1 or 0 in lengths:
        raise InputError("The table is empty, or its columns differ in length.")
    layout = Layout(
        delimiter="",
        decimal=dialect.decimal,
        skip_lines=0,
        names=[str(name).strip() for name in frame.names],
        has_index=frame.has_index,
    )
    converter = Converter(layout, choose, marks=dialect.missing)
    return converter.table(columns, values=frame.values)


def _from_matrix(matrix: Any, dialect: Dialect, choose: Chooser) -> Table:
    """Make a table of a bare matrix, whose columns are named by their positions."""
    values = dense_matrix(matrix, gaps=True)
    if values.dtype.kind == "c":
        raise InputError("A table holds real numbers. Use eckart.svd for a complex matrix.")
    if dialect.missing:
        values = values.copy()  # the user's array is never written to
        cells.blank_out(values, dialect.missing)

    heading = unique_names([""] * values.shape[1])
    names = list(heading)
    notes: list[str] = []
    empty = np.asarray(np.isnan(values).all(axis=0))
    found = Found(
        heading, values=values.T, text=np.zeros_like(empty), empty=empty, cells=None, notes=notes
    )
    is_label = choose(found)
    labels = {names[i]: cells.as_text(values[:, i]) for i in np.flatnonzero(is_label)}
    return Table(
        values=values[:, ~is_label] if labels else values,
        names=[name for name in names if name not in labels],
        labels=labels,
        heading=heading,
        rows=np.arange(len(values)),
        notes=notes,
    )
