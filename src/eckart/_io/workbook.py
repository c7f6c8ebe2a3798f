"""Writing a table as an Excel workbook, a row at a time, with every cell in its own type."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from typing import Any, BinaryIO

import pyarrow as pa
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from eckart._base.errors import InputError
from eckart._base.files import scratch_space
from eckart._base.progress import tracked

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CHARACTERS = 32_767
TOO_LONG = -2  # what XlsxWriter returns when it has cut a text short
LEAST_INEXACT_INTEGER = 10**15  # Excel keeps 15 digits
BATCH_CELLS = 100_000  # are Python objects at one time
FIXED_DATE = datetime(2000, 1, 1, tzinfo=UTC)  # so that equal tables give equal files
OTHER_FORMATS = "Write .csv or .parquet."


def write_workbook(file: BinaryIO, sheets: Iterable[tuple[str | None, pa.Table]]) -> None:
    """Write each table as a sheet of that name, with a header unless every column is unnamed."""
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as scratch_files:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        workbook = xlsxwriter.Workbook(file, options)
        workbook.set_properties({"created": FIXED_DATE})
        as_text = workbook.add_format({"num_format": "@"})  # even after it is edited in Excel
        for name, table in sheets:
            sheet = workbook.add_worksheet(name)
            # Only a workbook that is completed would close its scratch files by itself.
            scratch_files.enter_context(sheet.row_data_fh)
            with scratch_space():
                _write_sheet(sheet, table, as_text)
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the system's own error, such as a full disk


def _write_sheet(sheet: Any, table: pa.Table, as_text: Any) -> None:
    has_header = any(table.column_names)
    height = table.num_rows + has_header
    if height > MAX_ROWS or table.num_columns > MAX_COLUMNS:
        raise InputError(
            f"An Excel sheet holds {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns, and this table "
            f"needs {height:,} and {table.num_columns:,}. {OTHER_FORMATS}"
        )
    if has_header:
        sheet.freeze_panes(1, 0)
    rows = _rows(table, has_header=has_header)
    for row, cells in enumerate(tracked("writing", rows, expected=height)):
        _write_row(sheet, row, cells, as_text)


def _rows(table: pa.Table, *, has_header: bool) -> Iterator[tuple[Any, ...]]:
    if has_header:
        yield tuple(table.column_names)
    for batch in table.to_batches(max_chunksize=BATCH_CELLS // table.num_columns):
        yield from zip(*map(_as_python, batch.columns), strict=True)


def _as_python(column: pa.Array) -> list[Any]:
    if column.type == pa.float32():  # through its shortest digits, or 0.1 would be 0.100000001
        column = column.cast(pa.string()).cast(pa.float64())
    cells: list[Any] = column.to_pylist()
    return cells


def _write_row(sheet: Any, row: int, cells: tuple[Any, ...], as_text: Any) -> None:
    """Write each cell by its type. Left to itself, XlsxWriter would make formulas and links."""
    for column, cell in enumerate(cells):
        if cell is None or cell == "" or (isinstance(cell, float) and math.isnan(cell)):
            continue
        if isinstance(cell, bool):
            sheet.write_boolean(row, column, cell)
        elif _is_excel_number(cell):
            sheet.write_number(row, column, cell)
        elif sheet.write_string(row, column, str(cell), as_text) == TOO_LONG:
            raise InputError(
                f"An Excel cell holds {MAX_CHARACTERS:,} characters, and the one in row "
                f"{row + 1:,}, column {column + 1:,} has more. {OTHER_FORMATS}"
            )


def _is_excel_number(cell: Any) -> bool:
    """Whether a cell is a number that Excel can hold: not infinite, and not a long identifier."""
    if isinstance(cell, int):
        return abs(cell) < LEAST_INEXACT_INTEGER
    return not isinstance(cell, str) and math.isfinite(cell)
