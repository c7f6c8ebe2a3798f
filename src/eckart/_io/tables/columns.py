"""From columns of cells to a table: which of them hold numbers, and what those numbers are."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from eckart._base.spans import as_slice, cut
from eckart._base.types import Array
from eckart._io.dialect import Dialect
from eckart._io.tables import numbers
from eckart._io.tables.cells import Kind, is_number, kind_of
from eckart._io.tables.identifier_names import names_identifier
from eckart._io.tables.names import listed, unique_names
from eckart._io.tables.numbers import Column, Parsed, Spelling
from eckart._io.tables.table import Origin, Table

BATCH_CELLS = 100_000  # short columns are converted together, so a wide table is as quick
MAX_STUBS = 5000  # in a piece


class Found(NamedTuple):
    """What the first rows show. Each array has an entry, or a row, for each column."""

    heading: dict[str, str]
    values: Array
    text: Array
    """Whether the column holds labels, booleans among them."""
    boolean: Array
    empty: Array
    cells: list[Any] | None
    """As `Converter.table` got them; None for a bare matrix."""
    notes: list[str]
    dialect: Dialect

    def leave_out(self, reasons: dict[int, str], is_label: Array) -> None:
        """Flag columns of numbers as labels, and say why."""
        names = list(self.heading)
        for column, reason in reasons.items():
            is_label[column] = True
            self.notes.append(f"Left column {names[column]!r:.60} out of the analysis: {reason}.")


type Chooser = Callable[[Found], Array]
"""Gives the columns their roles, by flagging the labels. All others must hold numbers."""


class Converter:
    """Converts a table piece by piece. The first piece decides what each column is.

    ``labels`` are the positions of columns that are labels whatever they hold, such as an index.
    """

    def __init__(
        self,
        heading: Sequence[str],
        dialect: Dialect,
        choose: Chooser,
        *,
        decimal: str | None = None,
        labels: Sequence[int] = (),
        origin: Origin | None = None,
    ) -> None:
        self.notes: list[str] = []
        self.numeric = np.empty(0, int)
        """The positions of the columns that were chosen as numbers."""
        self._heading = unique_names(heading)
        self._names = list(self._heading)
        self._dialect = dialect
        self._choose = choose
        self._decimal = decimal or dialect.decimal
        self._declared_labels = list(labels)
        self._origin = origin
        self._is_label: Array | None = None
        self._spellings: dict[Spelling, set[int]] = defaultdict(set)

    @property
    def has_spellings(self) -> bool:
        """Whether some numbers have had signs or flags around them."""
        return bool(self._spellings)

    def table(
        self,
        columns: list[Any],
        *,
        lines: Array | None = None,
        first_row: int = 0,
        values: Array | None = None,
    ) -> Table:
        """Convert chunked Arrow arrays of text or numbers.

        A column may also be a NumPy vector, if it has been copied to its row of ``values``.
        """
        if values is None:
            values = np.empty((len(columns), len(columns[0])))
        is_text = self._parse(columns, values)
        spellings = self._undo_spellings(columns, values, is_text)
        numbers.blank_out(values, self._dialect.missing)
        if self._is_label is None:
            self._is_label = self._choose(self._survey(columns, values, is_text, spellings))
            self.numeric = np.flatnonzero(~self._is_label)
        self._note_spellings(spellings)

        label_columns = np.flatnonzero(self._is_label)
        table = Table(
            values=values[as_slice(self.numeric)].T,
            names=[self._names[i] for i in self.numeric],
            labels={self._names[i]: numbers.as_text(columns[i]) for i in label_columns},
            heading=self._heading,
            rows=first_row + np.arange(values.shape[1]),
            notes=self.notes,
            decimal=self._decimal,
            lines=lines,
            origin=self._origin,
            takes_labels=self._dialect.takes_labels,
            limits=self._limits(columns, values),
        )
        if is_text.any(axis=1)[self.numeric].any():
            self._refuse_text(table, columns, is_text)
        return table

    def _limits(self, columns: list[Any], values: Array) -> dict[str, Column]:
        """Keep the cells such as "<0.05" that the user has marked as gaps."""
        if not any(mark.strip().startswith(numbers.LIMIT_SIGNS) for mark in self._dialect.missing):
            return {}
        found = {
            self._names[i]: numbers.limits_in(columns[i])
            for i in self.numeric.tolist()
            if np.isnan(values[i]).any()
        }
        return {name: texts for name, texts in found.items() if texts is not None}

    def _parse(self, columns: list[Any], values: Array) -> Array:
        """Fill in the plain numbers, and flag the cells of text; a row for each column."""
        as_text = []
        is_text = np.zeros(values.shape, bool)
        for i, column in enumerate(columns):
            if self._is_label is not None and self._is_label[i]:
                values[i] = np.nan
            elif isinstance(column, np.ndarray):
                continue
            elif not pa.types.is_string(column.type):
                numbers.copy_numbers(column, values[i])
            elif numbers.is_all_words(column, self._dialect.missing):
                values[i] = np.nan
                is_text[i] = True
            else:
                as_text.append(i)

        height = values.shape[1]
        for part in cut(len(as_text), max(BATCH_CELLS // height, 1)):
            batch = as_text[part]
            chunks = [chunk for i in batch for chunk in columns[i].chunks]
            together = pa.chunked_array([pa.concat_arrays(chunks)] if len(batch) > 1 else chunks)
            parsed = numbers.parse(together, self._decimal, self._dialect.missing)
            values[batch] = parsed.values.reshape(-1, height)
            is_text[batch] = parsed.is_text.reshape(-1, height)
        return is_text

    def _undo_spellings(
        self, columns: list[Column], values: Array, is_text: Array
    ) -> dict[int, list[Spelling]]:
        """Read the numbers that have signs or flags, and return the spellings of each column."""
        spellings = {}
        for i in np.flatnonzero(is_text.any(axis=1)).tolist():
            first_text = columns[i][int(is_text[i].argmax())].as_py().strip()
            if kind_of(first_text) is not Kind.WORD:
                plain = Parsed(values[i], is_text[i])
                marks = self._dialect.missing
                parsed, spellings[i] = numbers.parse_spelt(columns[i], plain, self._decimal, marks)
                values[i], is_text[i] = parsed
        return spellings

    def _note_spellings(self, spellings: dict[int, list[Spelling]]) -> None:
        known = set(self._spellings)
        for column, found in spellings.items():
            for spelling in found if column in self.numeric else ():
                self._spellings[spelling].add(column)
        for spelling, columns in list(self._spellings.items()) if spellings else ():
            names = [self._names[i] for i in sorted(columns)]
            if spelling is numbers.PERCENT and self._origin is not None:
                self._origin.percentages.update(names)
            if spelling.note and spelling not in known:
                self.notes.append(f"{spelling.note} in {listed(names)}.")

    def _survey(
        self,
        columns: list[Any],
        values: Array,
        is_text: Array,
        spellings: dict[int, list[Spelling]],
    ) -> Found:
        """Sort the columns into numbers, text and empty ones, by most of their cells."""
        count = len(columns)
        is_label = np.zeros(count, bool)
        is_empty = np.zeros(count, bool)
        headings = list(self._heading.values())
        is_named = sum(map(bool, headings)) > count / 2
        is_unnamed = np.array([is_named and not heading for heading in headings])
        needs_look = is_text.any(axis=1) | np.isnan(values[:, 0]) | is_unnamed
        for i in np.flatnonzero(needs_look).tolist():
            present = int((~np.isnan(values[i])).sum())
            is_empty[i] = not (present or is_text[i].any())
            is_label[i] = _holds_labels(columns[i], headings[i], is_text[i], present)
            if is_unnamed[i] and i > 0 and present:  # a sum or a remark beside the table
                is_apart = is_unnamed[i - 1] and is_empty[i - 1]
                is_label[i] |= is_apart or 2 * present < values.shape[1]

        is_boolean = np.zeros(count, bool)
        for i, found in spellings.items():
            is_boolean[i] = any(each.name == "boolean" for each in found) and not is_label[i]
        is_label |= is_boolean
        is_label[self._declared_labels] = True
        is_boolean[self._declared_labels] = False
        return Found(
            heading=self._heading,
            values=values,
            text=is_label,
            boolean=is_boolean,
            empty=is_empty & ~is_label,
            cells=columns,
            notes=self.notes,
            dialect=self._dialect,
        )

    def _refuse_text(self, table: Table, columns: list[Column], is_text: Array) -> None:
        """Refuse text among numbers. A few words in the first column may name rows of totals."""
        rows, places = np.nonzero(is_text[self.numeric].T)
        are_stubs = len(rows) <= min(MAX_STUBS, len(table.rows) / 2) and len(table.names) > 1
        for row, place in zip(rows.tolist(), places.tolist(), strict=True):
            column = self.numeric[place]
            cell = columns[column][row].as_py().strip()
            if not (are_stubs and column == 0 and kind_of(cell) is Kind.WORD):
                raise table.not_a_number(row, place, cell)
            table.stubs[int(table.rows[row])] = cell


def _holds_labels(column: Column, heading: str, is_text: Array, numbers_found: int) -> bool:
    """Tell a column of labels from one of numbers with some cells that cannot be read."""
    words = int(is_text.sum())
    if not words:
        return False
    if names_identifier(heading):  # with codes such as "207a" among its numbers
        return True
    if not numbers_found:  # classes such as "<25" are labels too, but not "1,5" beside "2.5"
        return not is_number(column[int(is_text.argmax())].as_py().strip())
    like_numbers = max(numbers_found, numbers.count_number_like(column))
    return 2 * like_numbers < numbers_found + words


def all_as_labels(found: Found) -> Array:
    """Choose to keep every column as text."""
    return np.ones(len(found.heading), bool)
