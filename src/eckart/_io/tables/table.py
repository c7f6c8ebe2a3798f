"""A table: numbers, with the names and labels around them, whatever file it came from."""

from __future__ import annotations

import difflib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from eckart._base import memory
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.arrow import to_arrow
from eckart._io.dialect import TOO_LARGE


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

    def place(self, row: int, column: int) -> str:
        label = next((cells[row].as_py().strip() for cells in self.labels.values()), "")
        named = f" ({label!r:.40})" if label else ""
        return f"data row {self.rows[row] + 1}{named}, column {self.names[column]!r}"

    def keep_rows(self, keep: Array) -> None:
        self.values, self.rows = self.values[keep], self.rows[keep]
        mask = to_arrow(keep)
        self.labels = {name: column.filter(mask) for name, column in self.labels.items()}


def unique_names(heading: Sequence[str]) -> dict[str, str]:
    """A column without a name is called by its position, from 1; a repeat gets a number."""
    names, repeats, given = dict[str, str](), Counter[str](), set(heading)
    for position, text in enumerate(heading, 1):
        name = stem = text or str(position)
        while name in names or (name != text and name in given):
            repeats[stem] += 1
            name = f"{stem} ({repeats[stem] + 1})"
        names[name] = text
    return names


def joined(pieces: Iterable[Table], expected: float) -> Table:
    """One above the other, of about ``expected`` pieces. Each is copied as it comes, since fresh
    memory costs more than parsing into it; room that is never written to costs nothing."""
    values, filled, rows, labels = np.empty((0, 0)), 0, [], []
    for table in pieces:
        part, needed = table.values, filled + len(table.values)
        if not filled and expected <= 1:
            values = part
        else:
            if needed > len(values):
                room = int(needed * (2 if filled else 1.1 * expected))
                memory.require(8 * room * part.shape[1], "Holding the table", TOO_LARGE)
                values, old = np.empty((room, part.shape[1]), order="F"), values[:filled]
                values[:filled, : old.shape[1]] = old
            values[filled:needed] = part
        filled = needed
        rows.append(table.rows)
        labels.append(table.labels)
    texts = {
        name: pa.chunked_array([c for piece in labels for c in piece[name].chunks], pa.string())
        for name in table.labels
    }
    return replace(table, values=values[:filled], labels=texts, rows=np.concatenate(rows))


def refuse_gap(values: Array, place: Callable[[int, int], str]) -> None:
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise gap_error(place(row, column), values[row, column])


def gap_error(place: str, value: float) -> InputError:
    what = "missing" if np.isnan(value) else "infinite"
    return InputError(f"The value in {place} is {what}. Fill it in, or delete its row or column.")


def counted(count: Any, noun: str) -> str:
    return f"{count:,} {noun}{'s' * int(count != 1)}"


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - 8:,} more" if len(names) > 8 else ""
    return (
        f"column{'s' * (len(names) > 1)} " + ", ".join(f"{name!r:.60}" for name in names[:8]) + more
    )


def find_column(name: str, names: Iterable[str], purpose: str) -> str:
    """The column that a user means by ``name``, whatever its letter case and spacing."""
    names = list(names)
    if name in names:
        return name
    folded = ["".join(each.casefold().split()) for each in names]
    wanted = "".join(str(name).casefold().split())
    if folded.count(wanted) == 1:
        return names[folded.index(wanted)]
    near = [names[folded.index(n)] for n in difflib.get_close_matches(wanted, folded[:10_000])]
    remedy = f"Did you mean {listed(near)}?" if near else f"It has {listed(names)}."
    raise InputError(f"The table has no column {name!r:.60}, {purpose}. {remedy}")
