"""The one reader of delimited text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from eckart._base.errors import InputError
from eckart._base.threads import Team
from eckart._base.types import Array
from eckart._io.dialect import Dialect
from eckart._io.tables import cells
from eckart._io.tables.columns import Chooser, Converter
from eckart._io.tables.layout import (
    BLANKS,
    DOUBLE_COLON,
    Layout,
    blanks_to_tabs,
    find_layout,
    is_comment,
)
from eckart._io.tables.table import Table
from eckart._io.text import pieces_of_text

LANES = 2  # pieces under way while the next is decoded; Arrow spreads each over the cores
_TOTAL = re.compile(r"(grand |column )?(totals?|sums?|summe|gesamt|totale?):?", re.IGNORECASE)
FOOTNOTE_BYTES = 4000
_FOOTNOTE = re.compile(rb'\n"?(sources?|(foot)?notes?|quellen?|fuente) ?:', re.IGNORECASE)
_NUMBER_CELL = re.compile(r'[,;\t|]"?[-+]?[0-9.]+"?([,;\t|]|$)')
_QUOTED_WORDS = re.compile(r'"[^"]*[a-zA-Z]{2}[^"]*"')
_USUAL_GAPS = ["", "NA", "N/A", "#N/A", "null", "NULL"]


def read_pieces(
    file: Any, size: int, dialect: Dialect, choose: Chooser | None = None
) -> Iterator[Table]:
    """The table in a seekable file, in pieces of about ``size`` bytes. The first piece decides
    which columns are labels, and the last has all the notes.

    What ``dialect`` leaves open is worked out from the text; what stays ambiguous is refused.
    """
    notes: list[str] = []
    pieces = pieces_of_text(file, size, dialect.encoding, notes)
    texts: Iterator[bytes] = (_without_footnotes(data, notes) for data in pieces)
    data = next(texts, b"")
    if dialect.delimiter is None and re.match(rb"([^\n,;\t:]+::.*(\n|$)){1,3}", data):
        texts = (text.replace(b"::", DOUBLE_COLON.encode()) for text in chain([data], texts))
        data = next(texts)
    if not data.strip():
        raise InputError("The file is empty.")
    layout = find_layout(data, dialect)
    notes += layout.notes
    layout.notes = notes
    columns = _split_cells(data, layout, layout.skip_lines, 0)
    if not columns:
        raise InputError("There is a header, but no rows of numbers below it.")
    converter = Converter(layout, choose, dialect.missing)
    table = converter.table(columns)
    lines, rows, sums = cells.count_lines(data), len(columns[0]), np.zeros(len(table.names))

    def attempt(data: bytes) -> tuple[bytes, int, Table | None]:
        return data, cells.count_lines(data), _as_plain_numbers(data, converter)

    for data, length, piece in Team(LANES).stream(attempt, texts, LANES):
        if piece is not None:
            piece.rows, rows = piece.rows + rows, rows + len(piece.rows)
        elif columns := _split_cells(data, layout, 0, lines):
            piece, rows = converter.table(columns, rows), rows + len(columns[0])
        lines += length
        if piece is not None and len(piece.values):
            yield table
            table, sums = piece, sums + (np.nansum(table.values, axis=0) if table.labels else 0)
    if not dialect.keep_totals:
        _drop_total(table, sums)
    yield table


def _without_footnotes(data: bytes, notes: list[str]) -> bytes:
    tail = data[-FOOTNOTE_BYTES:]
    if found := _FOOTNOTE.search(tail):
        lines = tail[found.start() :].decode(errors="replace").strip().split("\n")
        if not any(_NUMBER_CELL.search(_QUOTED_WORDS.sub("", line)) for line in lines):
            notes.append(f"Passed over the footnote {lines[0].strip(',;')!r:.50}.")
            return data[: len(data) - len(tail) + found.start() + 1]
    return data


def _as_plain_numbers(data: bytes, converter: Converter) -> Table | None:
    """Most pieces need none of the care that text gets, and Arrow converts them as it splits."""
    assert converter.numeric is not None
    with suppress(InputError):
        if columns := _split_cells(data, converter.layout, 0, 0, converter.numeric):
            table = converter.table(columns)
            # Only its text tells a row of bare separators from one of NA marks.
            return table if len(table.rows) == len(columns[0]) else None
    return None


def _split_cells(
    data: bytes, layout: Layout, skip_lines: int, lines_before: int, numeric: Any = ()
) -> list[Any]:
    """Every column as Arrow strings, but those in ``numeric``; or nothing if there are no rows."""
    delimiter = layout.delimiter
    if delimiter == BLANKS:
        data, delimiter = blanks_to_tabs(data), "\t"
    start = 0
    for _ in range(skip_lines):
        start = data.find(b"\n", start) + 1 or len(data)
    if start == len(data):
        return []
    ragged = []

    def on_other_width(row: Any) -> str:
        if row.text.strip(f' \t"{delimiter}') and not is_comment(row.text.lstrip()):
            ragged.append(row)
            return "error"
        return "skip"

    types = {str(i): pa.string() for i in range(len(layout.names))}
    types.update((str(i), pa.float64()) for i in numeric)
    block = min(max(1 << 21, 20_000 * len(types)), 1 << 30)  # a block must hold many rows
    try:
        found = pyarrow.csv.read_csv(
            pa.py_buffer(data if data.endswith(b"\n") else data + b"\n")[start:],
            pyarrow.csv.ReadOptions(column_names=list(types), block_size=block),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                quote_char=delimiter != DOUBLE_COLON and '"',
                newlines_in_values=b'"' in data,
                invalid_row_handler=on_other_width,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=types, null_values=_USUAL_GAPS, decimal_point=layout.decimal or "."
            ),
        )
        return list(found.columns) if found.num_rows else []
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(f"The rows cannot be split into cells: {error}") from error
        row = ragged[0]
        position = (b"\n" + data + b"\n").find(b"\n" + row.text.encode() + b"\n", start)
        line = lines_before + data.count(b"\n", 0, position) + 1
        raise InputError(
            f"Line {line} ({row.text!r:.50}) has {row.actual_columns} cell(s), but the other rows "
            f"have {row.expected_columns}. Complete or delete it; the file may be cut off."
        ) from None


def _drop_total(table: Table, earlier_sums: Array) -> None:
    """A last row that is labelled as the total, or has no label and is the sum, is not data."""
    if not table.labels or len(table.values) < (1 if earlier_sums.any() else 3):
        return
    last = [column[-1].as_py().strip() for column in table.labels.values()]
    with np.errstate(all="ignore"):
        sums = earlier_sums + np.nansum(table.values[:-1], axis=0)
        is_sum = np.allclose(sums, table.values[-1], 1e-3, 0)
    if any(map(_TOTAL.fullmatch, last)) or (is_sum and not any(last)):
        table.keep_rows(np.arange(len(table.values)) < len(table.values) - 1)
        table.notes.append("Left out the last row, which holds totals.")
