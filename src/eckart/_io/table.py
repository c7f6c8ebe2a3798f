"""The one reader of delimited text: numbers, with the names and labels around them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from charset_normalizer import from_bytes

from eckart._errors import InputError
from eckart._io import cells
from eckart._io.layout import BLANKS, HEADER_HINT, Layout, blanks_to_tabs, find_layout, is_comment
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


def read_table(
    data: bytes,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
) -> Table:
    """Options that are None are worked out from the text; what stays ambiguous is refused."""
    if delimiter is not None and (len(delimiter.encode()) != 1 or delimiter in '\r\n"'):
        raise InputError(f"delimiter={delimiter!r} must be one character, such as ';'.")
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal={decimal!r} must be '.' or ','.")
    # On a few lines of numbers the ranking can put Windows-1252 above text that is valid UTF-8.
    text = max(from_bytes(data), key=lambda m: "utf_8" in m.could_be_from_charset, default=None)
    if text is None:
        raise InputError("This is not text, nor an .npy, .npz or Matrix Market file.")
    data = text.output().replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    layout = find_layout(data, delimiter, decimal, header)
    table = _convert(_split_cells(data, layout), layout)
    _drop_total(table)
    return table


def _split_cells(data: bytes, layout: Layout) -> list[Any]:
    """Every column as Arrow strings."""
    delimiter = layout.delimiter
    if delimiter == BLANKS:
        data, delimiter = blanks_to_tabs(data), "\t"
    start = 0
    for _ in range(layout.skip_lines):
        start = data.find(b"\n", start) + 1 or len(data)
    if start == len(data):
        raise InputError("There is a header, but no rows of numbers below it.")
    ragged = []

    def on_other_width(row: Any) -> str:
        if row.text.strip(f' \t"{delimiter}') and not is_comment(row.text.lstrip()):
            ragged.append(row)
            return "error"
        return "skip"

    keys = [str(i) for i in range(len(layout.names))]
    block = min(max(1 << 22, 20_000 * len(keys)), 1 << 30)  # a block must hold many rows
    try:
        return list(
            pyarrow.csv.read_csv(
                pa.py_buffer(data if data.endswith(b"\n") else data + b"\n")[start:],
                pyarrow.csv.ReadOptions(column_names=keys, block_size=block),
                pyarrow.csv.ParseOptions(
                    delimiter=delimiter,
                    newlines_in_values=b'"' in data,
                    invalid_row_handler=on_other_width,
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
            ).columns
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(f"The rows cannot be split into cells: {error}") from error
        row = ragged[0]
        position = (b"\n" + data + b"\n").find(b"\n" + row.text.encode() + b"\n", start)
        line = data.count(b"\n", 0, position) + 1
        raise InputError(
            f"Line {line} ({row.text!r:.50}) has {row.actual_columns} cell(s), but the other rows "
            f"have {row.expected_columns}. Complete or delete it; the file may be cut off."
        ) from None


def _convert(columns: list[Any], layout: Layout) -> Table:
    count = len(columns[0])
    if not count:
        raise InputError("There is a header, but no rows of numbers below it.")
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

    present = ~np.isnan(values)
    numbers, words = present.sum(axis=1), text.sum(axis=1)
    is_label = np.zeros(len(columns), bool)
    for i in np.flatnonzero(words):
        is_label[i] = (
            2 * max(numbers[i], cells.count_number_like(columns[i])) < numbers[i] + words[i]
        )
    is_label[0] |= layout.has_index
    names = [name or str(i + 1) for i, name in enumerate(layout.names)]
    empty = (numbers + words == 0) & ~is_label
    numeric = np.flatnonzero(~is_label & ~empty)
    if not len(numeric):
        raise InputError("No column holds numbers.")

    labels = [(names[i], columns[i]) for i in np.flatnonzero(is_label)]
    matrix = (values if len(numeric) == len(values) else values[numeric]).T
    table = Table(matrix, [names[i] for i in numeric], labels, np.arange(count), layout.notes)
    if words[numeric].any():
        row, column = np.argwhere(text[numeric].T)[0]
        doubt = (
            f" Or is that row a header? {HEADER_HINT}" if row == 0 and not any(layout.names) else ""
        )
        raise InputError(
            f"{columns[numeric[column]][row].as_py()!r:.40} in {table.place(row, column)} is not "
            f"a number. Correct it, or delete its row or column.{doubt}"
        )
    if labels:
        table.notes.append(f"Left out as labels: {_listed([name for name, _ in labels])}.")
    if named := [names[i] for i in np.flatnonzero(empty) if layout.names[i]]:
        table.notes.append(f"Left out as empty: {_listed(named)}.")
    # A row of bare separators is no row. One of NA marks is a row with its values missing.
    filled = np.asarray((present | text).any(axis=0))
    if not filled.all():
        for column in columns:
            filled |= ~cells.is_blank(column)
        table.keep_rows(filled)
    return table


def _drop_total(table: Table) -> None:
    """A last row that is labelled as the total, or has no label and is the sum, is not data."""
    if not table.labels or len(table.values) < 3:
        return
    last = [column[-1].as_py().strip() for _, column in table.labels]
    with np.errstate(all="ignore"):
        is_sum = np.allclose(np.nansum(table.values[:-1], axis=0), table.values[-1], 1e-3, 0)
    if any(map(_TOTAL.fullmatch, last)) or (is_sum and not any(last)):
        table.keep_rows(np.arange(len(table.values)) < len(table.values) - 1)
        table.notes.append("Left out the last row, which holds totals.")


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - 8} more" if len(names) > 8 else ""
    return "column " + ", ".join(map(repr, names[:8])) + more
