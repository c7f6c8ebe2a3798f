"""The one reader of delimited text: numbers, with the names and labels around them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from eckart._errors import InputError
from eckart._io import cells
from eckart._io.layout import BLANKS, HEADER_HINT, Layout, blanks_to_tabs, find_layout, is_comment
from eckart._io.text import pieces_of_text
from eckart._types import Array

BATCH_CELLS = 100_000  # short columns are converted together, so a wide table is as quick
_TOTAL = re.compile(r"(grand |column )?(totals?|sums?|summe|gesamt|totale?):?", re.IGNORECASE)


@dataclass
class Table:
    values: Array
    """The numeric columns, with NaN in missing cells."""
    names: list[str]
    """Their names; a column without one is named by its position in the file, from 1."""
    labels: list[tuple[str, Any]]
    """The other columns: each a name and an Arrow array of text."""
    rows: Array
    """Each row's position among the file's data rows, from 0."""
    notes: list[str]
    """What was decided on the user's behalf."""

    def place(self, row: int, column: int) -> str:
        label = f" ({self.labels[0][1][row].as_py().strip()!r:.40})" if self.labels else ""
        return f"data row {self.rows[row] + 1}{label}, column {self.names[column]!r}"

    def keep_rows(self, keep: Array) -> None:
        self.values, self.rows = self.values[keep], self.rows[keep]
        self.labels = [(name, column.filter(keep)) for name, column in self.labels]


def read_pieces(
    file: Any,
    size: int,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
) -> Iterator[Table]:
    """The table in a seekable file, in pieces of about ``size`` bytes. The first piece decides
    which columns are labels, and the last has all the notes.

    Options that are None are worked out from the text; what stays ambiguous is refused.
    """
    if delimiter is not None and (len(delimiter.encode()) != 1 or delimiter in '\r\n"'):
        raise InputError(f"delimiter={delimiter!r} must be one character, such as ';'.")
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal={decimal!r} must be '.' or ','.")
    texts = pieces_of_text(file, size)
    data = next(texts, b"")
    if not data.strip():
        raise InputError("The file is empty.")
    layout = find_layout(data, delimiter, decimal, header)
    columns = _split_cells(data, layout, layout.skip_lines, 0)
    if not columns:
        raise InputError("There is a header, but no rows of numbers below it.")
    table, kinds = _convert(columns, layout, 0, None)
    lines, rows, sums = 0, 0, np.zeros(len(table.names))
    for following in texts:
        lines, rows = lines + data.count(b"\n"), rows + (len(columns[0]) if columns else 0)
        if columns := _split_cells(data := following, layout, 0, lines):
            piece = _convert(columns, layout, rows, kinds)[0]
            if len(piece.values):
                yield table
                table, sums = piece, sums + np.nansum(table.values, axis=0)
    _drop_total(table, sums)
    yield table


def refuse_gap(values: Array, place: Callable[[int, int], str]) -> None:
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        what = "missing" if np.isnan(values[row, column]) else "infinite"
        raise InputError(
            f"The value in {place(row, column)} is {what}. Fill it in, or delete its row or column."
        )


def _split_cells(data: bytes, layout: Layout, skip_lines: int, lines_before: int) -> list[Any]:
    """Every column as Arrow strings, or nothing if there are no rows."""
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

    keys = [str(i) for i in range(len(layout.names))]
    block = min(max(1 << 22, 20_000 * len(keys)), 1 << 30)  # a block must hold many rows
    try:
        found = pyarrow.csv.read_csv(
            pa.py_buffer(data if data.endswith(b"\n") else data + b"\n")[start:],
            pyarrow.csv.ReadOptions(column_names=keys, block_size=block),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=b'"' in data,
                invalid_row_handler=on_other_width,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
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


class _Kinds(NamedTuple):
    """A flag for each column."""

    label: Array
    empty: Array


def _parse(columns: list[Any], layout: Layout) -> tuple[Array, Array]:
    """The numbers, and which cells hold text; a row for each column."""
    count = len(columns[0])
    values, text = np.empty((len(columns), count)), np.zeros((len(columns), count), bool)
    step = max(BATCH_CELLS // count, 1)
    for first in range(0, len(columns), step):
        batch = slice(first, first + step)
        chunks = [chunk for column in columns[batch] for chunk in column.chunks]
        joined = pa.chunked_array([pa.concat_arrays(chunks)] if step > 1 else chunks)
        numbers, words = cells.parse(joined, layout.decimal)
        values[batch] = numbers.reshape(-1, count)
        if words is not None:
            text[batch] = words.reshape(-1, count)
    return values, text


def _find_kinds(columns: list[Any], layout: Layout, numbers: Array, words: Array) -> _Kinds:
    is_label = np.zeros(len(columns), bool)
    for i in np.flatnonzero(words):
        is_label[i] = (
            2 * max(numbers[i], cells.count_number_like(columns[i])) < numbers[i] + words[i]
        )
    is_label[0] |= layout.has_index
    empty = (numbers + words == 0) & ~is_label
    if (is_label | empty).all():
        raise InputError("No column holds numbers.")
    if labels := [layout.names[i] or str(i + 1) for i in np.flatnonzero(is_label)]:
        layout.notes.append(f"Left out as labels: {listed(labels)}.")
    if named := [layout.names[i] for i in np.flatnonzero(empty) if layout.names[i]]:
        layout.notes.append(f"Left out as empty: {listed(named)}.")
    return _Kinds(is_label, empty)


def _convert(
    columns: list[Any], layout: Layout, rows_before: int, kinds: _Kinds | None
) -> tuple[Table, _Kinds]:
    values, text = _parse(columns, layout)
    present = ~np.isnan(values)
    numbers, words = present.sum(axis=1), text.sum(axis=1)
    kinds = kinds or _find_kinds(columns, layout, numbers, words)
    names = [name or str(i + 1) for i, name in enumerate(layout.names)]
    if (late := kinds.empty & (numbers > words)).any():
        name = names[late.argmax()]
        refuse_gap(np.array([[np.nan]]), lambda *_: f"data row 1, column {name!r}")

    numeric = np.flatnonzero(~kinds.label & ~kinds.empty)
    labels = [(names[i], columns[i]) for i in np.flatnonzero(kinds.label)]
    matrix = (values if len(numeric) == len(values) else values[numeric]).T
    rows = rows_before + np.arange(len(matrix))
    table = Table(matrix, [names[i] for i in numeric], labels, rows, layout.notes)
    if words[numeric].any():
        row, column = np.argwhere(text[numeric].T)[0]
        unnamed = rows[row] == 0 and not any(layout.names)
        doubt = f" Or is that row a header? {HEADER_HINT}" if unnamed else ""
        raise InputError(
            f"{columns[numeric[column]][row].as_py()!r:.40} in {table.place(row, column)} is not "
            f"a number. Correct it, or delete its row or column.{doubt}"
        )
    # A row of bare separators is no row. One of NA marks is a row with its values missing.
    filled = np.asarray((present | text).any(axis=0))
    if not filled.all():
        for column in columns:
            filled |= ~cells.is_blank(column)
        table.keep_rows(filled)
    return table, kinds


def _drop_total(table: Table, earlier_sums: Array) -> None:
    """A last row that is labelled as the total, or has no label and is the sum, is not data."""
    if not table.labels or len(table.values) < (1 if earlier_sums.any() else 3):
        return
    last = [column[-1].as_py().strip() for _, column in table.labels]
    with np.errstate(all="ignore"):
        sums = earlier_sums + np.nansum(table.values[:-1], axis=0)
        is_sum = np.allclose(sums, table.values[-1], 1e-3, 0)
    if any(map(_TOTAL.fullmatch, last)) or (is_sum and not any(last)):
        table.keep_rows(np.arange(len(table.values)) < len(table.values) - 1)
        table.notes.append("Left out the last row, which holds totals.")


def listed(names: list[str]) -> str:
    more = f" and {len(names) - 8} more" if len(names) > 8 else ""
    return "column " + ", ".join(map(repr, names[:8])) + more
