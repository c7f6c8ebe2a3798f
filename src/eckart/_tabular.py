"""A whole table in memory, with its labels, from a file, a data frame or a matrix."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from eckart._arrays import column_names
from eckart._errors import InputError
from eckart._input import dense_matrix
from eckart._io import cells
from eckart._io.columns import Chooser, Converter, Found
from eckart._io.dialect import Dialect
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
    has_index = False
    if isinstance(frame, pa.Table) and frame.schema.pandas_metadata:
        index = [name for name in frame.schema.pandas_metadata["index_columns"] if name in frame]
        frame = frame.select([*index, *(name for name in frame.column_names if name not in index)])
        names = ["" if name == "__index_level_0__" else name for name in frame.column_names]
        named, has_index = list(zip(names, frame.columns, strict=True)), bool(index)
    elif hasattr(frame, "items"):
        named = list(frame.items())
        if has_index := hasattr(frame, "index") and not _is_default(frame.index):
            named.insert(0, (frame.index.name or "", frame.index))
    else:
        frame = pa.table(frame)
        named = list(zip(frame.column_names, frame.columns, strict=True))
    columns = [cells.from_typed(column) for _, column in named]
    if len(lengths := set(map(len, columns))) != 1 or 0 in lengths:
        raise InputError("The table is empty, or its columns differ in length.")
    layout = Layout("", dialect.decimal, 0, [str(name).strip() for name, _ in named], has_index)
    return Converter(layout, choose, dialect.missing).table(columns)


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
    labels = {names[i]: cells.as_text(cells.from_typed(values[:, i])) for i in label.nonzero()[0]}
    numeric = [name for name in names if name not in labels]
    values = values[:, ~label] if labels else values
    return Table(values, numeric, labels, heading, np.arange(len(values)), notes)
