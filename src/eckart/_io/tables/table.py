"""A table: numbers, with the names and labels around them, whatever file it came from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from eckart._base.errors import InputError
from eckart._base.spans import as_slice
from eckart._base.types import Array
from eckart._io.arrow import to_arrow

if TYPE_CHECKING:
    from eckart._io.tables.account import Account
    from eckart._io.tables.layout import Layout
    from eckart._io.text import Text


@dataclass
class Origin:
    """The text that a table was read from."""

    text: Text
    layout: Layout
    account: Account
    is_file: bool = True
    """False where the text was made from a workbook's cells."""
    percentages: set[str] = field(default_factory=set)
    """The columns whose numbers are written a hundred times as large."""

    def sentences(self) -> list[str]:
        """Say how the text was decoded, and what became of each line."""
        return [*self.text.notes(), *self.account.sentences()]


@dataclass
class Table:
    values: Array
    """The numeric columns, with NaN in missing cells."""
    names: list[str]
    """Their names, each a key of ``heading``."""
    labels: dict[str, Any]
    """The other columns by name, each an Arrow array of text."""
    heading: dict[str, str]
    """Every column in the file's order: its unique name here, and what the file calls it."""
    rows: Array
    """Each row's position among the file's data rows, from 0."""
    notes: list[str]
    """What was decided on the user's behalf."""
    decimal: str | None = None
    """The decimal mark of any numbers among the labels."""
    lines: Array | None = None
    """In a text file, the line on which each row starts."""
    origin: Origin | None = None
    stubs: dict[int, str] = field(default_factory=dict)
    """Words such as "Total" in a first column of numbers, by the entry of ``rows``."""
    gap_marks: list[str] = field(default_factory=list)
    """The numbers that were found to mark gaps wherever they occur."""
    takes_labels: bool = False
    limits: dict[str, Any] = field(default_factory=dict)
    """For a column with gaps that were written as limits, such as "<0.05": those cells as an Arrow
    array of text, with all others empty."""

    def place(self, row: int, column: int) -> str:
        return f"{self.row_name(row)}, column {self.names[column]!r}"

    def row_name(self, row: int) -> str:
        label = next((cells[int(row)].as_py().strip() for cells in self.labels.values()), "")
        named = f" ({label!r:.40})" if label else ""
        return f"data row {self.rows[row] + 1}{named}"

    def keep_rows(self, keep: Array) -> None:
        kept = as_slice(np.flatnonzero(keep))  # where only the ends go, nothing is copied
        self.values = self.values[kept]
        self.rows = self.rows[kept]
        if self.lines is not None:
            self.lines = self.lines[kept]
        mask = to_arrow(keep)
        self.labels = {name: column.filter(mask) for name, column in self.labels.items()}
        self.limits = {name: column.filter(mask) for name, column in self.limits.items()}

    def not_a_number(self, row: int, column: int, cell: str) -> InputError:
        """Make the error for a cell of text among numbers."""
        remedy = "Correct it, or read it as a gap with --missing."
        if self.takes_labels:
            remedy = "Correct it, read it as a gap with --missing, or give --label for its column."
            if cell.startswith(("<", ">")):
                remedy = f"If it is a limit, --missing '{cell[0]}' reads all such cells as that."
        if self.lines is not None:
            remedy = f"It is on line {self.lines[row]}. {remedy}"
            if self.rows[row] == 0 and not any(self.heading.values()):
                remedy += " If that row holds names, give --header."
            elif self.lines[row] - self.lines[max(row - 1, 0)] > 1:
                remedy += " If another table starts there, give --skip to read that one."
        return InputError(f"{cell!r:.40} in {self.place(row, column)} is not a number. {remedy}")


def refuse_gap(values: Array, place: Callable[[int, int], str]) -> None:
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise gap_error(place(row, column), values[row, column])


def gap_error(place: str, value: float) -> InputError:
    what = "missing" if np.isnan(value) else "infinite"
    return InputError(f"The value in {place} is {what}. Fill it in, or delete its row or column.")
