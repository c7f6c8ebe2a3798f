"""Reading logs and titles from files and data frames.

A long table has a row for each rating. A wide one has a row for each user and a column for each
item.
"""

import os
import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow.compute as pc

from eckart._apps.ratings.log import Log, are_counts
from eckart._apps.shared.names import Names
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.arrow import to_numpy
from eckart._io.dialect import Dialect
from eckart._io.frames import has_text_column, is_frame
from eckart._io.tables import cells
from eckart._io.tables.columns import Found
from eckart._io.tables.dates import parse_times
from eckart._io.tables.names import find_column, listed
from eckart._io.tables.summary_columns import find_summary_columns
from eckart._io.tables.table import Table, refuse_gap
from eckart._io.tabular import read_table

ROLES = ("user", "item", "rating", "time")  # in the order of a log without a header
MAX_LONG_COLUMNS = len(ROLES)
UNRATED_MARKS = (99, 999, -99, -999, -1, 0)  # for "not rated", where a wide table has no blanks
MAX_RATED_SHARE = 0.95  # of a wide table's cells, if one of those is to count as a mark

_ROLE_WORDS = {
    "user": "user|customer|person|member|reviewer|rater|reader|visitor|account|session|u",
    "item": "item|movie|film|product|artist|song|track|book|joke|game|article|anime|video"
    "|business|isbn|asin|sku|i",
    "rating": "(.*)rating|score|stars|overall|value|weight|plays?|playcount|count|clicks|hours",
    "time": "(.*)time|timestamp|date|datetime|ts|(created|rated)at",
}
_ROLE_NAMES = {role: re.compile(f"({words})(id|name|no)?") for role, words in _ROLE_WORDS.items()}
_TITLE_NAME = re.compile("(.*)title|(.*)name")
_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,18})(\.0)?")


def read_log(
    source: Any,
    *,
    user: str | None = None,
    item: str | None = None,
    rating: str | None = None,
    time: str | None = None,
    wide: bool | None = None,
    dialect: Dialect | None = None,
) -> Log:
    """Read a log from a file, a frame or a matrix. What is not given is worked out.

    ``user``, ``item``, ``rating`` and ``time`` name the columns that hold those.
    """
    given = {"user": user, "item": item, "rating": rating, "time": time}
    dialect = _for_logs(dialect or Dialect(), given.values())
    chooser = _ColumnChooser(given, wide)
    table = read_table(source, dialect, chooser)
    if not chooser.wide:
        return _from_long(table, chooser.columns, source, dialect, may_be_counts=rating is None)
    # Without names, a file's rows and columns count from 1, and an array's from 0.
    first_id = 1 if isinstance(source, str | os.PathLike) else 0
    user_column = chooser.columns.get("user")
    return _from_wide(table, user_column, first_id=first_id, guess_mark=not dialect.missing)


def read_titles(source: Any) -> dict[Hashable, str]:
    """Read items' titles from a mapping, or from a table that has their ids too."""
    if hasattr(source, "items") and not is_frame(source):
        return {item: str(title) for item, title in source.items()}
    table = read_table(source, _for_logs(Dialect()), _all_as_labels)
    names = [name for name in table.labels if table.heading[name]]
    if len(names) < 2:
        names = list(table.labels)
    if len(names) < 2:
        raise InputError("The titles need two columns: the item, and its title.")

    title_column = next(filter(_names_titles, names[1:]), names[1])
    item_columns = (name for name in names if name != title_column and _role_of(name) == "item")
    item_column = next(item_columns, names[0])
    ids = pc.utf8_trim_whitespace(table.labels[item_column]).to_pylist()
    titles = pc.utf8_trim_whitespace(table.labels[title_column]).to_pylist()
    return {
        item: title
        for item, title in zip(ids, titles, strict=True)
        if title.isalpha() or not cells.is_missing(title)  # a film may be called "None"
    }


def _all_as_labels(found: Found) -> Array:
    return np.ones(len(found.heading), bool)


def _for_logs(dialect: Dialect, named: Iterable[str | None] = ()) -> Dialect:
    """Let the reader know a header by its words: the usual ones, and those that the user named."""
    given = {_letters(name) for name in named if name and not name.isdigit()}

    def is_header_word(name: str) -> bool:
        is_usual = len(name) > 1 and (_role_of(name) is not None or _names_titles(name))
        return is_usual or _letters(name) in given

    return replace(dialect, header_words=is_header_word)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _role_of(name: str) -> str | None:
    """Return the role that a column's name suggests, if any."""
    letters = _letters(name)
    return next((role for role in ROLES if _ROLE_NAMES[role].fullmatch(letters)), None)


def _names_titles(name: str) -> bool:
    return bool(_TITLE_NAME.fullmatch(_letters(name)))


@dataclass
class _ColumnChooser:
    """Decides from a table's first rows whether it is wide, and which column has which role."""

    given: dict[str, str | None]
    """The column that the user named for each role."""
    wide: bool | None
    columns: dict[str, str] = field(default_factory=dict)
    """The column that was found for each role that has one."""

    def __call__(self, found: Found) -> Array:
        """Flag the columns to keep as labels: all but the ratings."""
        names = list(found.heading)
        has_header = any(found.heading.values())
        usable = [
            name
            for name, is_empty in zip(names, found.empty, strict=True)
            if not is_empty and (found.heading[name] or not has_header)
        ]
        self._assign_by_name(names)
        if self.wide is None:
            any_given = any(name is not None for name in self.given.values())
            self.wide = not (any_given or self._looks_long(found, len(usable)))
        if self.wide:
            is_label = np.asarray(found.text | np.isin(names, [self.columns.get("user", "")]))
            if has_header:
                summaries = find_summary_columns(found, ~is_label, kept=np.zeros_like(is_label))
                found.leave_out(summaries, is_label)
            return is_label
        self._assign_by_order(found, usable)
        return ~np.isin(names, [self.columns.get("rating", "")])

    def _assign_by_name(self, names: list[str]) -> None:
        """Take the columns that the user named, and then the first whose name suggests a role."""
        self.columns = {
            role: find_column(name, names, f"for the {role}")
            for role, name in self.given.items()
            if name is not None
        }
        for name in names:
            role = _role_of(name)
            if role is not None and name not in self.columns.values():
                self.columns.setdefault(role, name)

    def _assign_by_order(self, found: Found, usable: list[str]) -> None:
        """Fill the remaining roles from the columns that no name gave away, in the usual order."""
        names = list(found.heading)
        spare = [name for name in usable if name not in self.columns.values()]
        has_header = any(found.heading.values())
        for role in ("user", "item") if has_header else ROLES:
            if role not in self.columns and spare:
                self.columns[role] = spare.pop(0)
        if len(spare) == 1 and not found.text[names.index(spare[0])]:
            self.columns.setdefault("rating", spare[0])
        for role in ("user", "item"):
            if role not in self.columns:
                raise InputError(
                    f"No column holds the {role}: there are {listed(names)}. Name it with --{role}."
                )

    def _looks_long(self, found: Found, column_count: int) -> bool:
        if len(self.columns) > 1 or found.text.sum() > 1:
            return True
        if column_count > MAX_LONG_COLUMNS or found.cells is None:
            return False
        if found.text[0] and any(found.heading.values()):  # a wide table names each user once
            users = found.cells[0]
            return column_count == 2 or len(pc.unique(users)) < len(users)
        numeric_ids = found.values[:2][~found.text[:2]]
        return bool((numeric_ids == numeric_ids.round()).all())


def _from_long(
    table: Table, columns: dict[str, str], source: Any, dialect: Dialect, *, may_be_counts: bool
) -> Log:
    """Make a log of a table with a row for each rating."""
    choices = ", ".join(f"{role} from {columns[role]!r}" for role in ROLES if role in columns)
    table.notes.append(f"Read the {choices}.")

    infinities_only = np.where(np.isinf(table.values), np.inf, 0)
    refuse_gap(infinities_only, table.place)  # a missing rating is fine
    ratings = table.values[:, 0] if "rating" in columns else None
    if ratings is not None and may_be_counts and are_counts(ratings):
        table.notes.append(
            f"Column {columns['rating']!r} holds counts, so each row counts as interest."
        )
        ratings = None

    times = None
    if "time" in columns:
        name = columns["time"]
        parse = partial(parse_times, day_first=dialect.day_first, decimal=table.decimal)
        times = cache(partial(parse, table.labels[name], name))
    user_names, users = _read_ids(table, columns["user"], source)
    item_names, items = _read_ids(table, columns["item"], source)
    return Log(
        user_names=user_names,
        item_names=item_names,
        users=users,
        items=items,
        ratings=ratings,
        times=times,
        notes=table.notes,
    )


def _read_ids(table: Table, column: str, source: Any = None) -> tuple[Names, Array]:
    """Return a column's distinct ids, and each row's position among them.

    Ids that look like integers become those, unless ``source`` is a frame that has them as text.
    """
    encoded = pc.utf8_trim_whitespace(table.labels[column]).dictionary_encode().combine_chunks()
    ids = encoded.dictionary.to_pylist()
    positions = to_numpy(encoded.indices)
    if "" in ids:
        first_blank = (positions == ids.index("")).argmax()
        row = table.rows[first_blank] + 1
        raise InputError(
            f"Data row {row} has nothing in column {column!r}. Fill it in, or delete it."
        )
    if not has_text_column(source, column):
        ids = _as_integers_if_all_are(ids)
    return Names(ids), positions


def _as_integers_if_all_are(ids: list[str]) -> list[Any]:
    matches = map(_WHOLE_NUMBER.fullmatch, ids)
    numbers = [int(match[1]) for match in matches if match]
    all_are_distinct_numbers = len(set(numbers)) == len(ids)
    return numbers if all_are_distinct_numbers else list(ids)


def _from_wide(table: Table, user_column: str | None, *, first_id: int, guess_mark: bool) -> Log:
    """Make a log of a table with a row for each user. Unnamed ones count from ``first_id``."""
    values = table.values
    names = table.names
    if not names:
        raise InputError("No column holds ratings.")
    is_rated = ~np.isnan(values)
    if guess_mark and is_rated.all():
        # The first column is left out of the guess, since it may count the ratings.
        mark = _unrated_mark(values[:, 1:] if len(names) > 1 else values)
        if mark is not None:
            table.notes.append(f"Read {mark} as not rated.")
            is_rated = values != mark
    if len(names) > 2 and np.array_equal(values[:, 0], is_rated[:, 1:].sum(axis=1)):
        table.notes.append(f"Left out column {names[0]!r}, which counts each row's ratings.")
        values = values[:, 1:]
        is_rated = is_rated[:, 1:]
        names = names[1:]

    if any(table.heading.values()):
        item_ids = _as_integers_if_all_are(names)
    else:
        item_ids = list(range(first_id, first_id + len(names)))
    user_column = user_column or next(iter(table.labels), None)
    if user_column:
        user_names, user_of_row = _read_ids(table, user_column)
    else:
        user_names = Names((table.rows + first_id).tolist())
        user_of_row = np.arange(len(values), dtype=np.int32)

    table.notes.append("Read each row as a user, and each column as an item.")
    rows, columns = np.nonzero(is_rated)
    return Log(
        user_names=user_names,
        item_names=Names(item_ids),
        users=user_of_row[rows],
        items=columns.astype(np.int32),
        ratings=values[rows, columns].astype(float),
        notes=table.notes,
    )


def _unrated_mark(values: Array) -> int | None:
    """Find a usual mark for "not rated" that is common here, and lies outside the ratings."""
    for mark in UNRATED_MARKS:
        ratings = values[values != mark]
        if not 0 < len(ratings) <= MAX_RATED_SHARE * values.size:
            continue
        low = ratings.min()
        high = ratings.max()
        span = high - low
        is_far_outside = not low - span <= mark <= high + span
        is_below_unsigned_scale = mark <= 0 <= low
        if is_far_outside or is_below_unsigned_scale:
            return mark
    return None
