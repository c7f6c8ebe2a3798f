"""Columns that declare their types, from a data frame or from Parquet, as pieces of a table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.arrow import to_arrow, to_numpy
from eckart._io.dialect import Dialect
from eckart._io.frames import FrameColumns
from eckart._io.tables import numbers
from eckart._io.tables.account import counted
from eckart._io.tables.cells import decimal_mark
from eckart._io.tables.columns import Chooser, Converter
from eckart._io.tables.table import Table

JUDGED_ROWS = 100


def typed_pieces(
    frames: Iterable[FrameColumns], dialect: Dialect, choose: Chooser, last_labels: int = 0
) -> Iterator[Table]:
    """Convert frames that have the same columns, of which ``last_labels`` are labels at the end."""
    converter = None
    first_names = None
    rows = 0
    dropped = 0
    for frame in frames:
        frame = spread_vectors(frame)
        is_copied = frame.values is not None
        columns = [
            column if is_copied and isinstance(column, np.ndarray) else numbers.from_typed(column)
            for column in frame.columns
        ]
        lengths = {len(column) for column in columns}
        if len(lengths) != 1 or 0 in lengths:
            raise InputError("The table is empty, or its columns differ in length.")
        names = [str(name).strip() for name in frame.names]
        if converter is None:
            first_names = names
            labels = [*range(frame.has_index), *range(len(names) - last_labels, len(names))]
            if dialect.takes_labels:
                labels += [i for i, column in enumerate(frame.columns) if _is_categorical(column)]
            decimal = dialect.decimal or _decimal_mark(columns)
            converter = Converter(names, dialect, choose, decimal=decimal, labels=labels)
        elif names != first_names:
            raise InputError(f"The vectors from data row {rows + 1} on have another length.")

        table = converter.table(columns, first_row=rows, values=frame.values)
        rows += len(table.rows)
        if not dialect.every_row:
            dropped += _drop_empty_rows(table, columns)
        yield table
    if converter is None:
        raise InputError("The table is empty.")
    if dropped:
        converter.notes.append(f"Left out {counted(dropped, 'row')} with nothing in them.")


def _is_categorical(column: Any) -> bool:
    """Whether a column's type says that it holds categories, even if they look like numbers."""
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return bool(pa.types.is_dictionary(column.type))
    return str(getattr(column, "dtype", "")) == "category"


def spread_vectors(frame: FrameColumns) -> FrameColumns:
    """Give each entry of a column of vectors, such as embeddings, a column of its own."""
    entries = [_vector_entries(name, column) for name, column in zip(*frame[:2], strict=True)]
    if all(each is None for each in entries):
        return frame
    names = []
    columns = []
    for name, column, matrix in zip(frame.names, frame.columns, entries, strict=True):
        if matrix is None:
            names.append(name)
            columns.append(column if _is_categorical(column) else numbers.from_typed(column))
        else:
            names += [f"{name}[{position}]" for position in range(matrix.shape[1])]
            columns += [pa.chunked_array(to_arrow(entry)) for entry in matrix.T]
    return FrameColumns(names, columns, frame.has_index)


def _vector_entries(name: object, column: Any) -> Array | None:
    """Return a column of vectors as a matrix, or None if it is another kind of column."""
    holds_objects = isinstance(column, list) or str(getattr(column, "dtype", "")) == "object"
    if holds_objects and isinstance(next(iter(column), None), list | np.ndarray):
        column = _as_lists(column)
    if not isinstance(column, pa.ChunkedArray):
        return None
    if isinstance(column.type, pa.BaseExtensionType):  # a tensor
        column = column.cast(column.type.storage_type)
    inner = getattr(column.type, "value_type", None)
    if not pa.types.is_nested(column.type) or inner is None:
        return None
    if not (pa.types.is_floating(inner) or pa.types.is_integer(inner)):
        return None

    lengths = to_numpy(pc.list_value_length(column))
    is_present = lengths > 0
    width = int(np.median(lengths[is_present])) if is_present.any() else 0
    is_odd = is_present & (lengths != width)
    if is_odd.mean() > 0.1 or not width:
        return None  # lists of tags or of counts, which are labels
    if is_odd.any():
        raise InputError(
            f"Column {name!r} holds vectors of {width} numbers, but one of "
            f"{int(lengths[is_odd][0])}. Give them one length."
        )
    flat = to_numpy(pc.list_flatten(column)).reshape(-1, width)
    if is_present.all():
        return flat
    matrix = np.full((len(column), width), np.nan)
    matrix[is_present] = flat
    return matrix


def _as_lists(column: Any) -> Any:
    try:
        return pa.chunked_array([pa.array(column, from_pandas=True)])
    except pa.ArrowException:
        return column


def _decimal_mark(columns: list[Any]) -> str | None:
    """Numbers that were kept as text, as "1,5" is by most libraries, show the mark themselves."""
    texts = [
        [cell.strip() for cell in column[:JUDGED_ROWS].to_pylist()]
        for column in columns
        if not isinstance(column, np.ndarray) and column.type == pa.string()
    ]
    try:
        return decimal_mark(texts, usual=".")
    except InputError:
        return None  # such cells are refused by name, if their column is to be analysed


def _drop_empty_rows(table: Table, columns: list[Any]) -> int:
    """Drop the rows with neither a number nor a label nor a mark for a gap, and count them."""
    if table.names and not np.isnan(table.values[:, 0]).any():
        return 0
    is_empty = np.asarray(np.isnan(table.values).all(axis=1))
    for column in columns:
        if not is_empty.any():
            return 0
        is_empty &= numbers.is_blank(column)
    if is_empty.any():
        table.keep_rows(~is_empty)
    return int(is_empty.sum())
