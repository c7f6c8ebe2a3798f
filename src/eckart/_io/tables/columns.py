"""From columns of cells to a table: which of them hold numbers, and what those numbers are."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from eckart._base.errors import InputError
from eckart._base.spans import as_slice
from eckart._base.types import Array
from eckart._io.tables import cells
from eckart._io.tables.layout import HEADER_HINT, Layout
from eckart._io.tables.table import Table, gap_error, listed, unique_names

BATCH_CELLS = 100_000  # short columns are converted together, so a wide table is as quick


class Found(NamedTuple):
    """What the first rows show. Every field but ``notes`` has an entry for each column."""

    heading: dict[str, str]
    values: Array
    text: Array
    empty: Array
    cells: list[Any] | None
    """As `Converter.table` got them; None for a bare matrix."""
    notes: list[str]


type Chooser = Callable[[Found], Array]
"""Flags the columns to keep as labels. All others must hold numbers."""


@dataclass
class Converter:
    """Converts a table piece by piece. The first piece decides what each column is.

    Without ``choose``, text columns are labels and empty ones are left out.
    """

    layout: Layout
    choose: Chooser | None = None
    marks: tuple[str, ...] = ()
    """Further spellings of a missing cell."""
    numeric: Array | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self._heading = unique_names(self.layout.names)
        self._names = list(self._heading)
        self._units: dict[int, str] = {}
        self._empty = self._label = np.zeros(len(self._names), bool)

    def table(self, columns: list[Any], rows_before: int = 0, values: Array | None = None) -> Table:
        """``columns`` are chunked Arrow arrays, of text or of numbers; or NumPy's numbers, which
        must be in their rows of ``values`` already."""
        values = np.empty((len(columns), len(columns[0]))) if values is None else values
        text = self._parse(columns, values)
        if self.numeric is None:
            self._find_units(columns, values, text)
            self.numeric = self._sort(columns, values, text)
        elif not self.choose:
            self._refuse_late_numbers(values)
        numeric, names = self.numeric, self._names
        labels = {names[i]: cells.as_text(columns[i]) for i in np.flatnonzero(self._label)}
        matrix = values[as_slice(numeric)].T
        rows = rows_before + np.arange(len(matrix))
        table = Table(
            matrix,
            [names[i] for i in numeric],
            labels,
            self._heading,
            rows,
            self.layout.notes,
            self.layout.decimal,
        )
        if np.asarray(text.any(axis=1))[numeric].any():
            row, column = np.argwhere(text[numeric].T)[0]
            self._refuse_text(table, row, column, columns[numeric[column]][row].as_py())
        # A row of bare separators is no row. One of NA marks is a row with its values missing.
        if not len(numeric) or np.isnan(matrix[:, 0]).any():
            filled = np.asarray(~np.isnan(matrix).all(axis=1))
            if not filled.all():
                for column in columns:
                    filled |= ~cells.is_blank(column)
                table.keep_rows(filled)
        return table

    def _parse(self, columns: list[Any], values: Array) -> Array:
        """Fills in the numbers, and returns which cells hold text; a row for each column."""
        count, text, plain = values.shape[1], np.zeros(values.shape, bool), []
        for i, column in enumerate(columns):
            if self._label[i]:
                values[i] = np.nan
            elif isinstance(column, np.ndarray):
                continue
            elif not pa.types.is_string(column.type):
                cells.copy_numbers(column, values[i])
            elif i in self._units:
                values[i], text[i] = self._in_unit(column, self._units[i])
            else:
                plain.append(i)
        step = max(BATCH_CELLS // count, 1)
        for first in range(0, len(plain), step):
            batch = plain[first : first + step]
            chunks = [chunk for i in batch for chunk in columns[i].chunks]
            together = pa.chunked_array([pa.concat_arrays(chunks)] if step > 1 else chunks)
            numbers, words = cells.parse(together, self.layout.decimal, self.marks)
            values[batch], text[batch] = numbers.reshape(-1, count), words.reshape(-1, count)
        cells.blank_out(values, self.marks)
        return text

    def _in_unit(self, column: Any, unit: str) -> tuple[Array, Array]:
        bare = cells.without_unit(column, unit)
        numbers, words = cells.parse(bare, self.layout.decimal, self.marks)
        return numbers / (100 if unit == "%" else 1), words

    def _find_units(self, columns: list[Any], values: Array, text: Array) -> None:
        """A spreadsheet saves a column that it shows as money or percentages with their sign."""
        for i in np.flatnonzero(text.any(axis=1)).tolist():
            unit = cells.unit_of(columns[i][text[i].argmax()].as_py())
            if unit and np.isnan(values[i]).all():
                self._units[i] = unit
                values[i], text[i] = self._in_unit(columns[i], unit)
        if names := [self._names[i] for i, unit in self._units.items() if unit == "%"]:
            self.layout.notes.append(f"Read percentages as fractions in {listed(names)}.")

    def _sort(self, columns: list[Any], values: Array, text: Array) -> Array:
        """Decide which columns are labels, and return the positions of the numeric ones."""
        label, empty = np.zeros((2, len(columns)), bool)
        for i in np.flatnonzero(text.any(axis=1) | np.isnan(values[:, 0])):
            numbers, words = int((~np.isnan(values[i])).sum()), int(text[i].sum())
            like_numbers = max(numbers, cells.count_number_like(columns[i]) if words else 0)
            label[i], empty[i] = 2 * like_numbers < numbers + words, numbers + words == 0
        label[0] |= self.layout.has_index
        empty, notes = empty & ~label, self.layout.notes
        if self.choose:
            self._label = self.choose(Found(self._heading, values, label, empty, columns, notes))
            return np.flatnonzero(~self._label)
        if (label | empty).all():
            raise InputError("No column holds numbers.")
        if label.any():
            names = [self._names[i] for i in np.flatnonzero(label)]
            notes.append(f"Left out as labels: {listed(names)}.")
        if named := [self._names[i] for i in np.flatnonzero(empty) if self.layout.names[i]]:
            notes.append(f"Left out as empty: {listed(named)}.")
        self._label, self._empty = label, empty
        return np.flatnonzero(~label & ~empty)

    def _refuse_late_numbers(self, values: Array) -> None:
        for i in np.flatnonzero(self._empty):
            if not np.isnan(values[i]).all():
                raise gap_error(f"data row 1, column {self._names[i]!r}", np.nan)

    def _refuse_text(self, table: Table, row: int, column: int, cell: str) -> None:
        remedy = "Correct it, or delete its row or column."
        if self.choose:
            remedy = (
                "Correct it, read it as a gap with --missing, or set its column aside with --label."
            )
        if table.rows[row] == 0 and not any(self.layout.names):
            remedy += f" Or is that row a header? {HEADER_HINT}"
        raise InputError(f"{cell!r:.40} in {table.place(row, column)} is not a number. {remedy}")
