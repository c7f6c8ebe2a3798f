"""Writing a table: delimited text, a workbook, Parquet or a bare array, by the file's ending."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from eckart._base import endings
from eckart._base.errors import InputError
from eckart._base.files import PathLike
from eckart._base.progress import tracked
from eckart._base.threads import Team, default_threads
from eckart._io.arrow import to_arrow
from eckart._io.outputs import packed_file, require_output
from eckart._io.tables.cells import number_pattern
from eckart._io.tables.names import unique_names
from eckart._io.tables.numbers import from_typed

type Columns = Sequence[tuple[str, Any]]
"""Each column's name, and its cells: a NumPy vector of numbers, or else text."""

# Text is formatted in batches of rows, one on each core.
BATCH_CELLS = 500_000
LEAST_BATCH_ROWS = 200  # each column of a batch has a fixed cost

FORMULA_START = r"^[\t\r]|^\s*([=@]|[-+]\s*\S)"  # of text that a spreadsheet would run


def write_table(path: PathLike, columns: Columns, inputs: Iterable[PathLike] = ()) -> None:
    """Write a table whole or not at all, in the format that the file's ending names.

    ``inputs`` are the files and folders that it must not replace.
    """
    ending = require_output(path, endings.TABLE, inputs)
    with packed_file(path, ending.packer) as file:
        match ending.format:
            case ".npy":
                _write_npy(file, columns)
            case ".parquet" | ".pq":
                _write_parquet(file, columns)
            case ".xlsx":
                _write_xlsx(file, [(None, columns)])
            case ".tsv" | ".tab":
                write_text(file, columns, delimiter="\t")
            case _:
                write_text(file, columns)


def write_sheets(
    path: PathLike, sheets: Iterable[tuple[str, Columns]], inputs: Iterable[PathLike] = ()
) -> None:
    """Write several tables as the named sheets of one workbook, whole or not at all."""
    require_output(path, endings.WORKBOOK, inputs)
    with packed_file(path, "") as file:
        _write_xlsx(file, sheets)


def write_text(file: BinaryIO, columns: Columns, delimiter: str = ",") -> None:
    """Write a table as delimited text, with a header unless every column is unnamed."""
    header = to_arrow([name for name, _ in columns])
    names = _defuse_formulas(header).to_pylist()
    table = pa.table([_text_column(cells) for _, cells in columns], names)
    height = max(BATCH_CELLS // len(names), LEAST_BATCH_ROWS)

    def format_batch(top: int) -> pa.Buffer:
        include_header = top == 0 and any(names)
        options = pyarrow.csv.WriteOptions(include_header=include_header, delimiter=delimiter)
        sink = pa.BufferOutputStream()
        pyarrow.csv.write_csv(table.slice(top, height), sink, options)
        return sink.getvalue()

    threads = default_threads()
    tops = range(0, max(len(table), 1), height)  # a table without rows still has its header
    # With one lane more than there are threads, the cores stay busy while a batch is written.
    batches = Team(threads).stream(format_batch, tops, lanes=threads + 1)
    for batch in tracked("writing", batches, expected=len(tops)):
        file.write(batch)


def _write_npy(file: BinaryIO, columns: Columns) -> None:
    """Write the numbers alone, without names or labels."""
    numbers = [cells for _, cells in columns if isinstance(cells, np.ndarray)]
    if not numbers:
        raise InputError("An .npy file holds only numbers, and this table has none. Write .csv.")
    # Given a file object, NumPy would write to its descriptor, past any compression.
    np.save(SimpleNamespace(write=file.write), np.stack(numbers, axis=1))


def _write_parquet(file: BinaryIO, columns: Columns) -> None:
    """Write Parquet, in which every column needs a name of its own."""
    from pyarrow import parquet

    names = list(unique_names([name for name, _ in columns]))
    table = pa.table([to_arrow(cells) for _, cells in columns], names)
    parquet.write_table(table, file)


def _write_xlsx(file: BinaryIO, sheets: Iterable[tuple[str | None, Columns]]) -> None:
    """Write a workbook. Its cells have types, so no text needs to be defused."""
    from eckart._io.workbook import write_workbook

    write_workbook(file, ((name, _typed_table(columns)) for name, columns in sheets))


def _typed_table(columns: Columns) -> pa.Table:
    arrays = [
        to_arrow(cells) if isinstance(cells, np.ndarray) else from_typed(cells)
        for _, cells in columns
    ]
    return pa.table(arrays, [name for name, _ in columns])


def _text_column(cells: Any) -> pa.Array:
    """Convert one column for a text file."""
    if isinstance(cells, np.ndarray):
        return to_arrow(cells)
    return _defuse_formulas(from_typed(cells))


def _defuse_formulas(text: pa.Array) -> pa.Array:
    """Put an apostrophe in front of text that a spreadsheet would run as a formula."""
    starts_like_formula = pc.match_substring_regex(text, FORMULA_START)
    is_number = pc.match_substring_regex(text, number_pattern("."))
    with_apostrophe = pc.utf8_replace_slice(text, start=0, stop=0, replacement="'")
    return pc.if_else(pc.and_not(starts_like_formula, is_number), with_apostrophe, text)
