"""A whole table in memory, with its labels, from a file, a data frame or a matrix."""

from __future__ import annotations

import os
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from eckart._base.errors import InputError
from eckart._base.spans import as_slice, row_batches
from eckart._base.types import Array
from eckart._io import cells
from eckart._io.arrays import column_names
from eckart._io.columns import Chooser, Converter, Found
from eckart._io.dialect import Dialect
from eckart._io.inputs import dense_matrix
from eckart._io.layout import Layout
from eckart._io.matrix import open_matrix
from eckart._io.table import Table, unique_names


def read_table(source: Any, dialect: Dialect, choose: Chooser) -> Table:
    notes: list[str] = []
    if isinstance(source, str | os.PathLike):
        source = open_matrix(source, dialect, note=notes.append, choose=choose)
    if isinstance(source, Table):
        table = source
    elif isinstance(source, pa.Table | dict) or column_names(source) is not None:
        table = _from_frame(source, dialect, choose)
    else:
        table = _from_matrix(source, dialect, choose)
    return replace(table, notes=notes + table.notes)


def _from_frame(frame: Any, dialect: Dialect, choose: Chooser) -> Table:
    has_index, values = False, None
    if hasattr(frame, "iloc"):
        has_index = not _is_default(frame.index)
        names = [frame.index.name or ""] * has_index + list(frame.columns)
        columns, values = _by_blocks(frame, has_index)
    elif isinstance(frame, dict):
        names, columns = list(frame), list(map(cells.from_typed, frame.values()))
    else:
        frame = frame if isinstance(frame, pa.Table) else pa.table(frame)
        stored = (frame.schema.pandas_metadata or {}).get("index_columns", [])
        index = [name for name in stored if name in frame.column_names]
        if has_index := bool(index):
            frame = frame.select([*index, *(n for n in frame.column_names if n not in index)])
        names = ["" if name == "__index_level_0__" else name for name in frame.column_names]
        columns = list(map(cells.from_typed, frame.columns))
    if len(lengths := set(map(len, columns))) != 1 or 0 in lengths:
        raise InputError("The table is empty, or its columns differ in length.")
    layout = Layout("", dialect.decimal, 0, [str(name).strip() for name in names], has_index)
    return Converter(layout, choose, dialect.missing).table(columns, values=values)


def _by_blocks(frame: Any, has_index: bool) -> tuple[list[Any], Array]:
    """A pandas frame's columns, and a row for each in which plain numbers are already copied.
    Columns of one type lie together, and taking them one by one would cost more than the SVD."""
    by_type = defaultdict(list)
    for place, dtype in enumerate(frame.dtypes):
        by_type[dtype if isinstance(dtype, np.dtype) and dtype.kind in "fiu" else None].append(
            place
        )
    columns = {i: cells.from_typed(frame.iloc[:, i]) for i in by_type.pop(None, ())}
    values = np.empty((has_index + frame.shape[1], len(frame)))
    for places in by_type.values():
        block = frame.iloc[:, as_slice(places)].to_numpy()
        columns.update(zip(places, block.T, strict=True))
        for rows in row_batches(block):
            values[has_index:, rows][as_slice(places)] = block[rows].T
    index = [cells.from_typed(frame.index)] if has_index else []
    return [*index, *(columns[place] for place in range(frame.shape[1]))], values


def _is_default(index: Any) -> bool:
    return index.name is None and np.array_equal(index, np.arange(len(index)))


def _from_matrix(matrix: Any, dialect: Dialect, choose: Chooser) -> Table:
    values = dense_matrix(matrix, gaps=True)
    if values.dtype.kind == "c":
        raise InputError("A table holds real numbers. Use eckart.svd for a complex matrix.")
    if dialect.missing:
        cells.blank_out(values := values.copy(), dialect.missing)
    heading, notes = unique_names([""] * values.shape[1]), list[str]()
    names, empty = list(heading), np.asarray(np.isnan(values).all(axis=0))
    label = choose(Found(heading, values.T, np.zeros_like(empty), empty, None, notes))
    labels = {names[i]: cells.as_text(values[:, i]) for i in label.nonzero()[0]}
    numeric = [name for name in names if name not in labels]
    values = values[:, ~label] if labels else values
    return Table(values, numeric, labels, heading, np.arange(len(values)), notes)
