"""A whole table in memory, with its labels, from a file, a data frame or a matrix."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from eckart._base.errors import InputError, NoNumbers
from eckart._io.arrow import to_arrow
from eckart._io.dialect import Dialect
from eckart._io.frames import FrameColumns, frame_as_columns, is_frame
from eckart._io.inputs import dense_matrix
from eckart._io.matrix import open_matrix
from eckart._io.named import Named, names_as_text
from eckart._io.tables import numbers
from eckart._io.tables.columns import Chooser, Found, all_as_labels
from eckart._io.tables.gathering import whole_table
from eckart._io.tables.names import unique_names
from eckart._io.tables.table import Table
from eckart._io.tables.typed import typed_pieces


def read_table(source: Any, dialect: Dialect, choose: Chooser) -> Table:
    """Read a path, a frame, a dict of columns or a matrix as a table.

    ``choose`` is shown what each column holds, and says which of them to keep as labels.
    """
    if isinstance(source, str | os.PathLike):
        source = open_matrix(source, dialect, choose=choose)
    if isinstance(source, Table):
        return source
    if isinstance(source, dict):
        frame = FrameColumns(list(source), list(source.values()), has_index=False)
    elif is_frame(source):
        frame = frame_as_columns(source)
    else:
        return _from_matrix(source if isinstance(source, Named) else Named(source), dialect, choose)
    return whole_table(typed_pieces([frame], dialect, choose), 1, dialect)


def read_table_or_categories(source: Any, dialect: Dialect, choose: Chooser) -> Table:
    """Do as `read_table`, and also take a file of words alone if it has several columns."""
    try:
        return read_table(source, dialect, choose)
    except NoNumbers as no_numbers:
        as_records = replace(dialect, header_words=lambda name: True)
        try:
            words = read_table(source, as_records, all_as_labels)
        except InputError:
            raise no_numbers from None
        if len(words.labels) < 2:
            raise
    if dialect.header is None and _names_recur(words):
        as_records = replace(as_records, header=False)
    return read_table(source, as_records, choose)


def _names_recur(table: Table) -> bool:
    """Whether most names come back as values in their own columns, as a row of answers does."""
    recurring = sum(
        table.heading[name] in column.unique().to_pylist() for name, column in table.labels.items()
    )
    return 2 * recurring > len(table.labels)


def _from_matrix(named: Named, dialect: Dialect, choose: Chooser) -> Table:
    """Make a table of a matrix, in which nothing is guessed at. Unnamed columns count from 1."""
    values = dense_matrix(named.matrix, gaps=True)
    if values.dtype.kind == "c":
        raise InputError("A table holds real numbers. Use eckart.svd for a complex matrix.")
    if dialect.missing:
        values = values.copy()  # the user's array is never written to
        numbers.blank_out(values, dialect.missing)

    heading = unique_names(named.column_names or [""] * values.shape[1])
    names = list(heading)
    nothing = np.zeros(len(names), bool)
    found = Found(
        heading=heading,
        values=values.T,
        text=nothing,
        boolean=nothing,
        empty=np.asarray(np.isnan(values).all(axis=0)),
        cells=None,
        notes=list(named.notes),
        dialect=dialect,
    )
    is_label = choose(found)
    labels = {names[i]: numbers.as_text(values[:, i]) for i in np.flatnonzero(is_label)}
    described = {} if named.row_labels is None else named.row_labels()
    for name, cells in described.items():
        if cells.shape == (len(values),):
            own_name = f"{name} (label)" if name in heading else name
            heading = heading | {own_name: own_name}
            typed = numbers.from_typed(cells.tolist() if cells.dtype == object else cells)
            labels[own_name] = numbers.as_text(typed)
    if named.row_names is not None:
        index = next(name for name in ("name", "row name", "") if name not in heading)
        heading = {index: ""} | heading
        labels = {index: pa.chunked_array(to_arrow(names_as_text(named.row_names)))} | labels
    return Table(
        values=values[:, ~is_label] if is_label.any() else values,
        names=[name for name in names if name not in labels],
        labels=labels,
        heading=heading,
        rows=np.arange(len(values)),
        notes=found.notes,
    )
