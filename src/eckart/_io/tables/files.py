"""Reading the table in a file, whose format is told by its content."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from eckart._base import memory
from eckart._base.errors import InputError
from eckart._base.progress import tracked
from eckart._io.dialect import Dialect
from eckart._io.named import Named
from eckart._io.packed import start_of
from eckart._io.tables.columns import Chooser
from eckart._io.tables.gathering import matrix_in_memory, whole_matrix, whole_table
from eckart._io.tables.matrix_roles import MatrixRoles
from eckart._io.tables.records import is_json, json_entries, json_rows
from eckart._io.tables.table import Table
from eckart._io.text import Text

PARQUET_MAGIC = b"PAR1"
WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
START_BYTES = 400

# Text is parsed in pieces.
PIECE_BYTES = 8_000_000
PIECE_LINES = 1000  # each column of a piece has a fixed cost, so a wide table needs larger ones
MAX_PIECE_BYTES = 400_000_000
PIECE_SHARE = 40  # of the budget: a piece takes up to twelve times its size while it is parsed
LINE_SAMPLE_BYTES = 1 << 20  # from which the length of a line is estimated


class Pieces(NamedTuple):
    """A table that is yet to be read."""

    tables: Iterator[Table]
    expected: float
    """About how many there are."""
    notes: list[str]
    """On the file as a whole."""


def read_table_file(
    path: Path, file: BinaryIO | None, dialect: Dialect, budget: int | None, choose: Chooser | None
) -> Table | Named:
    """Read ``file``, which is ``path`` unpacked, or None for a folder.

    With ``choose`` the result is a table, with labels and gaps. Otherwise it is a matrix.
    """
    read: Table | Named
    if choose is not None:
        pieces = open_pieces(path, file, dialect, choose)
        read = whole_table(pieces.tables, pieces.expected, dialect)
    elif _is_parquet(file):
        return _parquet_matrix(path, file, dialect, budget)
    else:
        roles = MatrixRoles()
        pieces = open_pieces(path, file, dialect, roles, budget)
        read = whole_matrix(roles.checked(pieces.tables), dialect, budget, name=str(path))
    read.notes[:0] = pieces.notes
    return read


def open_pieces(
    path: Path, file: BinaryIO | None, dialect: Dialect, choose: Chooser, budget: int | None = None
) -> Pieces:
    """Open delimited text, a workbook, JSON or Parquet."""
    if file is None or _is_parquet(file):
        data_set = _open_parquet(path, file)
        expected = data_set.rows / data_set.batch_rows
        return Pieces(tracked("reading", data_set.pieces(dialect, choose), expected), expected, [])

    from eckart._io.tables.delimited import read_pieces

    notes: list[str] = []
    start = start_of(file, START_BYTES)
    given = file
    has_lines = True
    if start.startswith(WORKBOOK_MAGIC):
        from eckart._io.tables.excel import read_sheet

        file = _as_tabbed_text(read_sheet(file, dialect.key, notes))
        dialect = replace(dialect, delimiter="\t", encoding="utf-8")
    elif is_json(start) and dialect.delimiter is None:
        entries = json_entries(Text(file, dialect.encoding).pieces(PIECE_BYTES), dialect.key)
        rows, has_names = json_rows(entries)
        file = _as_tabbed_text(rows)
        dialect = replace(dialect, delimiter="\t", encoding="utf-8", comments=False)
        if has_names:
            dialect = replace(dialect, header_rows=1)
        has_lines = False

    size = _piece_size(file, budget)
    expected = path.stat().st_size / size
    tables = read_pieces(Text(file, dialect.encoding), size, dialect, choose)
    if file is not given:
        tables = (_from_cells(table, has_lines=has_lines) for table in tables)
    return Pieces(tracked("reading", tables, expected), expected, notes)


def _from_cells(table: Table, *, has_lines: bool) -> Table:
    """Mark a piece whose text was made here. A sheet's rows are its lines, and JSON has none."""
    assert table.origin is not None
    table.origin.is_file = False
    return table if has_lines else replace(table, origin=None, lines=None)


def _is_parquet(file: BinaryIO | None) -> bool:
    return file is None or start_of(file).startswith(PARQUET_MAGIC)


def _open_parquet(path: Path, file: BinaryIO | None) -> Any:
    from eckart._io.tables.parquet import DataSet

    if file is not None and not isinstance(file, io.BufferedReader):
        raise InputError("Parquet is read in place. Give the unpacked file.")
    return DataSet(path)


def _parquet_matrix(
    path: Path, file: BinaryIO | None, dialect: Dialect, budget: int | None
) -> Named:
    data_set = _open_parquet(path, file)
    roles = MatrixRoles()
    room = memory.budget_or_share(budget)
    if data_set.rows and data_set.is_too_wide(room):
        named: Named = data_set.copy_in_tiles(dialect, roles, room)
        return named
    expected = data_set.rows / data_set.batch_rows
    pieces = roles.checked(tracked("reading", data_set.matrix_pieces(dialect, roles), expected))
    if data_set.fits(room):
        return matrix_in_memory(pieces, expected, dialect)
    return whole_matrix(pieces, dialect, budget, name=str(path))


def _as_tabbed_text(rows: Iterable[Iterable[Any]]) -> io.BytesIO:
    """Write cells as text, so that one reader finds the table among them."""
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows(rows)
    return io.BytesIO(text.getvalue().encode(errors="replace"))


def _piece_size(file: BinaryIO, budget: int | None) -> int:
    """Choose how many bytes of text to parse at a time."""
    sample = start_of(file, LINE_SAMPLE_BYTES)
    lines = sample.count(b"\n") + sample.count(b"\r") + 1
    for_wide_table = min(PIECE_LINES * (len(sample) // lines), MAX_PIECE_BYTES)
    wanted = max(PIECE_BYTES, for_wide_table)
    if budget is None and len(sample) < LINE_SAMPLE_BYTES:  # that was all of it
        return wanted
    return min(wanted, memory.budget_or_share(budget) // PIECE_SHARE)
