"""Choosing the columns of a table that make up its matrix."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.tables import numbers
from eckart._io.tables.columns import Found
from eckart._io.tables.identifiers import IS_GROUPING, find_identifiers
from eckart._io.tables.names import find_column, listed
from eckart._io.tables.summary_columns import find_summary_columns
from eckart._io.tables.table import Table, gap_error


@dataclass
class MatrixRoles:
    """Takes all numbers and booleans, except identifiers and dates by their names, and totals."""

    empty: list[str] = field(default_factory=list)
    """Filled in by the call: the columns whose first rows had nothing in them."""

    def __call__(self, found: Found) -> Array:
        names = list(found.heading)
        used = np.isin(names, [find_column(name, names, "to use") for name in found.dialect.use])
        is_text = found.text & ~found.boolean & ~used
        is_empty = found.empty & ~used
        is_label = is_text | is_empty
        if is_label.all():
            raise InputError("No column holds numbers.")

        if is_text.any():
            found.notes.append(f"Left out as labels: {listed(_flagged(names, is_text))}.")
        self.empty = _flagged(names, is_empty)
        named = [name for name in self.empty if found.heading[name]]
        if named:
            found.notes.append(f"Left out as empty: {listed(named)}.")

        suspects = ~is_label & ~used & ~found.boolean
        reasons = find_identifiers(found, suspects, int((~is_label).sum()), by_name_only=True)
        found.leave_out({j: why for j, why in reasons.items() if why != IS_GROUPING}, is_label)
        found.leave_out(find_summary_columns(found, ~is_label, kept=used), is_label)
        return np.asarray(is_label)

    def checked(self, pieces: Iterable[Table]) -> Iterator[Table]:
        """Pass pieces on, unless a column that was empty at first turns out to hold numbers."""
        for piece in pieces:
            for name in self.empty:
                if piece.heading[name] and numbers.are_numbers(piece.labels[name], marks=()):
                    raise gap_error(f"data row 1, column {name!r}", np.nan)
            yield piece


def _flagged(names: list[str], flags: Array) -> list[str]:
    return [names[column] for column in np.flatnonzero(flags)]
