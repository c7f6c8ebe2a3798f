"""Putting a table's labels to use: naming rows, grouping them, and going beside results."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from eckart._base.spans import spread_rows
from eckart._base.types import Array
from eckart._io import cells
from eckart._io.table import Table, listed

SAMPLE = 5000
MAX_GROUPS, MAX_CANDIDATES = 20, 50


def drop_empty(table: Table, candidates: Sequence[str]) -> None:
    empty = [
        n
        for n in candidates
        if n in table.labels and cells.matches(table.labels[n], cells.MISSING).all()
    ]
    for name in empty:
        del table.labels[name]
    if named := [name for name in empty if table.heading[name]]:
        table.notes.append(f"Left out as empty: {listed(named)}.")


def naming_column(table: Table, target: str | None) -> str | None:
    """The label that comes nearest to telling every row apart; words before numbers."""

    def merit(name: str) -> tuple[float, bool]:
        column = table.labels[name][:SAMPLE]
        share = len(pc.unique(column)) / len(column)
        return share, not cells.is_number(column[0].as_py())

    merits = {name: merit(name) for name in list(table.labels)[:MAX_CANDIDATES] if name != target}
    good = [name for name, (share, _) in merits.items() if share > 0.5]
    return max(good, key=lambda name: (round(merits[name][0], 1), merits[name][1]), default=None)


def grouping_column(table: Table, U: Array) -> str | None:
    """The label whose groups lie furthest apart on the first two components."""
    rows = spread_rows(len(U), SAMPLE)
    points, best = U[rows, :2] - U[rows, :2].mean(axis=0), (-np.inf, None)
    for name in list(table.labels)[:MAX_CANDIDATES]:
        if len(pc.unique(table.labels[name][:SAMPLE])) > 3 * MAX_GROUPS:
            continue
        _, members, sizes = np.unique(groups(table, name, rows), False, True, True)
        if 1 < len(sizes) <= min(MAX_GROUPS, len(rows) / 2):
            between = sum((np.bincount(members, axis) ** 2 / sizes).sum() for axis in points.T)
            within = ((points**2).sum() - between) / (len(rows) - len(sizes))
            best = max(best, (-within, name), key=lambda found: found[0])  # type: ignore[assignment]
    return best[1]


def groups(table: Table, name: str, rows: Array) -> Array:
    """Text, with every spelling of a gap made empty."""
    found = _texts(table.labels[name], rows)
    return np.array(["" if cells.is_missing(t) and t.lower() != "none" else t[:200] for t in found])


def row_names(table: Table, name: str | None, rows: Sequence[int] | Array) -> list[str]:
    numbers = [f"row {number + 1}" for number in table.rows[rows]]
    if name is None:
        return numbers
    column = table.labels[name]
    distinct = len(pc.unique(column[:SAMPLE])) == min(len(column), SAMPLE)

    def named(text: str, number: str) -> str:
        if not text or not distinct:
            return f"{text} ({number})" if text else number
        return f"{name} {text}" if text.isdigit() and table.heading[name] else text

    return list(map(named, _texts(column, rows), numbers, strict=True))


def _texts(column: Any, rows: Sequence[int] | Array) -> list[str]:
    return [column[int(row)].as_py().strip() for row in rows]


def scores_beside(table: Table, titles: list[str], scores: Array) -> list[tuple[str, Any]]:
    labels = [(table.heading[name], column) for name, column in table.labels.items()]
    if not labels and table.rows[-1] != len(table.rows) - 1:
        labels = [("row", table.rows + 1)]  # else nothing would tell which rows are gone
    return [*labels, *zip(titles, scores.T, strict=True)]


def in_file_order(table: Table, values: Array) -> list[tuple[str, Any]]:
    """The whole table, with ``values`` in place of its numbers."""
    columns = table.labels | dict(zip(table.names, values.T, strict=True))
    return [(text, columns[name]) for name, text in table.heading.items()]
