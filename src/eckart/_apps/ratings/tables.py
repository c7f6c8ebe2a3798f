"""Logs and titles from files and data frames, long or wide."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eckart._apps.ratings.log import Log, are_counts
from eckart._apps.shared.names import Names
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io import cells
from eckart._io.columns import Found
from eckart._io.dialect import Dialect
from eckart._io.table import Table, find_column, listed, refuse_gap
from eckart._io.tabular import read_table

_WORDS = {
    "user": "user|customer|person|member|reviewer|rater|reader|visitor|account|session|u",
    "item": "item|movie|film|product|artist|song|track|book|joke|game|article|anime|video"
    "|business|isbn|asin|sku|i",
    "rating": "(.*)rating|score|stars|overall|value|weight|plays?|playcount|count|clicks|hours",
    "time": "(.*)time|timestamp|date|datetime|ts|(created|rated)at",
}
_ROLES = {role: re.compile(f"({words})(id|name|no)?") for role, words in _WORDS.items()}
_TITLE = re.compile("(.*)title|(.*)name")
LONG_COLUMNS = 4
MARKS = (99, 999, -99, -999, -1, 0)  # for "not rated", where a wide table has no blanks


def _word(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _role(name: str) -> str | None:
    return next((role for role, pattern in _ROLES.items() if pattern.fullmatch(_word(name))), None)


def _dialect(reading: dict[str, Any]) -> Dialect:
    known = {
        "header_words": lambda name: (
            len(name) > 1 and (_role(name) or _TITLE.fullmatch(_word(name)))
        )
    }
    return Dialect(**{**reading, **known, "keep_totals": True})


@dataclass
class _Columns:
    """Decides whether a table is long, and which column is which."""

    roles: dict[str, Any]
    wide: bool | None
    guessed: set[str] = field(default_factory=set)

    def __call__(self, found: Found) -> Array:
        names = list(found.heading)
        given = {
            role: find_column(name, names, f"for the {role}")
            for role, name in self.roles.items()
            if name is not None
        }
        self.guessed = set(self.roles) - set(given)
        by_name = {_role(name): name for name in reversed(names) if name not in given.values()}
        self.roles = {role: given.get(role) or by_name.get(role) for role in _ROLES}
        free = [
            n
            for i, n in enumerate(names)
            if not found.empty[i] and (found.heading[n] or not any(found.heading.values()))
        ]
        if self.wide is None:
            self.wide = not (given or self._looks_long(found, len(free)))
        if self.wide:
            return np.asarray(found.text | np.isin(names, [self.roles["user"] or ""]))
        # Columns that no name gives away are taken in the usual order.
        free = [name for name in free if name not in self.roles.values()]
        for role in _ROLES if not any(found.heading.values()) else ("user", "item"):
            if self.roles[role] is None and free:
                self.roles[role] = free.pop(0)
        if self.roles["rating"] is None and len(free) == 1 and not found.text[names.index(free[0])]:
            self.roles["rating"] = free[0]
        for role in ("user", "item"):
            if self.roles[role] is None:
                raise InputError(
                    f"No column holds the {role}: there are {listed(names)}. Name it with --{role}."
                )
        return ~np.isin(names, [self.roles["rating"] or ""])

    def _looks_long(self, found: Found, columns: int) -> bool:
        named = [role for role, name in self.roles.items() if name]
        if len(named) > 1 or found.text.sum() > 1:
            return True
        if columns > LONG_COLUMNS or found.cells is None:
            return False
        if found.text[0] and any(found.heading.values()):  # a wide table names each user once
            return columns == 2 or len(pc.unique(found.cells[0])) < len(found.cells[0])
        ids = found.values[:2][~found.text[:2]]
        return bool((ids == ids.round()).all())


def read_log(
    source: Any,
    *,
    user: Any = None,
    item: Any = None,
    rating: Any = None,
    time: Any = None,
    wide: bool | None = None,
    **reading: Any,
) -> Log:
    columns = _Columns({"user": user, "item": item, "rating": rating, "time": time}, wide)
    table = read_table(source, dialect := _dialect(reading), columns)
    is_text = isinstance(source, str | os.PathLike)
    if columns.wide:
        # Without names, a file's rows and columns count from 1, and an array's from 0.
        return _from_wide(table, columns.roles["user"], not dialect.missing, int(is_text))
    roles = columns.roles
    said = ", ".join(f"{role} from {name!r}" for role, name in roles.items() if name)
    table.notes.append(f"Read the {said}.")
    ratings = table.values[:, 0] if roles["rating"] else None
    refuse_gap(np.where(np.isinf(table.values), np.inf, 0), table.place)
    if ratings is not None and "rating" in columns.guessed and are_counts(ratings):
        table.notes.append(
            f"Column {roles['rating']!r} holds counts, so each row counts as interest."
        )
        ratings = None
    (users, rows), (items, places) = (
        _ids(table, roles[role], source, is_text) for role in ("user", "item")
    )
    times = roles["time"] and cache(partial(_times, table.labels[roles["time"]], roles["time"]))
    return Log(users, items, rows, places, ratings, times or None, table.notes)


def _ids(table: Table, name: str, source: Any, is_text: bool) -> tuple[Names, Array]:
    encoded = pc.utf8_trim_whitespace(table.labels[name]).dictionary_encode().combine_chunks()
    names, places = encoded.dictionary.to_pylist(), np.from_dlpack(encoded.indices)
    if "" in names:
        row = table.rows[(places == names.index("")).argmax()] + 1
        raise InputError(
            f"Data row {row} has nothing in column {name!r}. Fill it in, or delete it."
        )
    was_text = (
        not is_text
        and name in getattr(source, "columns", ())
        and isinstance(next(iter(source[name])), str)
    )
    return Names(names if was_text else _typed(names)), places


def _typed(names: list[str]) -> list[Any]:
    """Whole numbers, if all are written as such."""
    found = list(map(re.compile(r"(0|-?[1-9][0-9]{0,18})(\.0)?").fullmatch, names))
    numbers = [int(match[1]) for match in found if match]
    return numbers if len(set(numbers)) == len(names) else list(names)


def _times(column: Any, name: str) -> Array:
    column = pc.utf8_trim_whitespace(column)
    for kind in (pa.float64(), pa.timestamp("ns"), pa.timestamp("ns", "UTC")):
        with suppress(pa.ArrowInvalid):
            return np.asarray(column.cast(kind).to_numpy())
    raise InputError(
        f"Column {name!r}, which starts with {column[0].as_py()!r:.40}, must hold only numbers or "
        "dates such as 2024-03-01. Convert it, or delete it to go by the rows' order."
    )


def _from_wide(table: Table, user: str | None, guesses_mark: bool, first: int) -> Log:
    values, names, notes = table.values, table.names, table.notes
    if not names:
        raise InputError("No column holds ratings.")
    rated = ~np.isnan(values)
    if (
        guesses_mark
        and rated.all()
        and (mark := _mark(values[:, 1:] if len(names) > 1 else values)) is not None
    ):
        notes.append(f"Read {mark} as not rated.")
        rated = values != mark
    if len(names) > 2 and np.array_equal(values[:, 0], rated[:, 1:].sum(axis=1)):
        notes.append(f"Left out column {names[0]!r}, which counts each row's ratings.")
        values, rated, names = values[:, 1:], rated[:, 1:], names[1:]
    items = _typed(names) if any(table.heading.values()) else list(range(first, first + len(names)))
    users, rows = Names((table.rows + first).tolist()), np.arange(len(values), dtype=np.int32)
    if user := user or next(iter(table.labels), None):
        users, rows = _ids(table, user, None, True)
    notes.append("Read each row as a user, and each column as an item.")
    i, j = np.nonzero(rated)
    return Log(
        users, Names(items), rows[i], j.astype(np.int32), values[i, j].astype(float), None, notes
    )


def _mark(values: Array) -> int | None:
    """One that is common, and lies outside the ratings."""
    for mark in MARKS:
        others = values[values != mark]
        if 0 < len(others) <= 0.95 * values.size:
            low, high = others.min(), others.max()
            if not low - (high - low) <= mark <= high + (high - low) or (
                mark <= 0 and mark < low and low >= 0
            ):
                return mark
    return None


def read_titles(source: Any) -> dict[Any, str]:
    """From a mapping, or from a table whose first column has the ids."""
    if hasattr(source, "items") and not hasattr(source, "columns"):
        return {item: str(title) for item, title in source.items()}
    table = read_table(source, _dialect({}), lambda found: np.ones(len(found.heading), bool))
    names = [name for name in table.labels if table.heading[name]] or list(table.labels)
    if len(names) < 2:
        names = list(table.labels)
    if len(names) < 2:
        raise InputError("The titles need two columns: the item, and its title.")
    title = next((name for name in names[1:] if _TITLE.fullmatch(_word(name))), names[1])
    item = next((name for name in names if name != title and _role(name) == "item"), names[0])
    ids, titles = (
        pc.utf8_trim_whitespace(table.labels[name]).to_pylist() for name in (item, title)
    )
    return {
        key: text
        for key, text in zip(ids, titles, strict=True)
        if not cells.is_missing(text) or text.isalpha()
    }
