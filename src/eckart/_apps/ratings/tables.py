"""Reading logs and titles from files and data frames.

A long table has a row for each rating. A wide one has a row for each user and a column for each
item.
"""

import os
import re
from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import cache, partial
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from eckart._apps.ratings.log import Log, are_counts, as_seconds
from eckart._apps.ratings.meaning import add_amounts, compacted
from eckart._apps.ratings.roles import ROLES, ColumnChooser, is_usual_name, letters, role_of
from eckart._apps.shared.names import Names
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.arrow import to_arrow, to_numpy
from eckart._io.dialect import Dialect
from eckart._io.frames import has_text_column, is_frame
from eckart._io.tables import cells
from eckart._io.tables.account import counted
from eckart._io.tables.columns import all_as_labels
from eckart._io.tables.dates import parse_times
from eckart._io.tables.table import Table, refuse_gap
from eckart._io.tabular import read_table

UNRATED_MARKS = (99, 999, -99, -999, -1, 0)  # for "not rated", where a wide table has no blanks
MAX_RATED_SHARE = 0.95  # of a wide table's cells, if one of those is to count as a mark

# How exports write "no id". "Nan" and "None" can be names, so the letter case counts.
NO_ID = frozenset(
    ["", "NULL", "null", "NaN", "nan", "NA", "N/A", "n/a", "#N/A", "<NA>", "\\N", "-"]
)
_TITLE_NAME = re.compile("(.*)title|(.*)name")
_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,18})(\.0)?")


def read_log(
    source: Any,
    *,
    user: str | None = None,
    item: str | None = None,
    rating: str | None = None,
    time: str | None = None,
    quantity: str | None = None,
    event: str | None = None,
    wide: bool | None = None,
    dialect: Dialect | None = None,
    guesses: bool = True,
) -> Log:
    """Read a log from a file, a frame or a matrix. What is not given is worked out.

    The first six options name the columns that hold those. Without ``guesses``, ratings are never
    taken for counts.
    """
    given = dict(zip(ROLES, (user, item, rating, time, quantity, event), strict=True))
    dialect = _for_logs(dialect or Dialect(), given.values())
    chooser = ColumnChooser(given, wide)
    table = read_table(source, dialect, chooser)
    if not chooser.wide:
        return _from_long(table, chooser, source, dialect, guesses=guesses)
    # Without names, a file's rows and columns count from 1, and an array's from 0.
    first_id = 1 if isinstance(source, str | os.PathLike) else 0
    user_column = chooser.columns.get("user")
    return _from_wide(table, user_column, first_id=first_id, guess_mark=not dialect.missing)


def read_titles(source: Any) -> dict[Hashable, str]:
    """Read items' titles from a mapping, or from a table that has their ids too."""
    if hasattr(source, "items") and not is_frame(source):
        return {item: str(title) for item, title in source.items()}
    table = read_table(source, _for_logs(Dialect()), all_as_labels)
    names = [name for name in table.labels if table.heading[name]]
    if len(names) < 2:
        names = list(table.labels)
    if len(names) < 2:
        raise InputError("The titles need two columns: the item, and its title.")

    title_column = next(filter(_names_titles, names[1:]), names[1])
    item_columns = (name for name in names if name != title_column and role_of(name) == "item")
    item_column = next(item_columns, names[0])
    ids = pc.utf8_trim_whitespace(table.labels[item_column]).to_pylist()
    titles = pc.utf8_trim_whitespace(table.labels[title_column]).to_pylist()
    return {
        item: title
        for item, title in zip(ids, titles, strict=True)
        if title.isalpha() or not cells.is_missing(title)  # a film may be called "None"
    }


def read_items(path: Path) -> list[str]:
    """Read a list of items: the table's column that is named for them, or else its first."""
    table = read_table(path, _for_logs(Dialect()), all_as_labels)
    named = (name for name in table.labels if role_of(name) == "item")
    texts, _ = _distinct(table, next(named, next(iter(table.labels))))
    return [text for text in texts if text]


def _for_logs(dialect: Dialect, named: Iterable[str | None] = ()) -> Dialect:
    """Let the reader know a header by its words: the usual ones, and those that the user named."""
    given = {letters(name) for name in named if name and not name.isdigit()}

    def is_header_word(name: str) -> bool:
        is_usual = len(name) > 1 and (is_usual_name(name) or _names_titles(name))
        return is_usual or letters(name) in given

    return replace(dialect, header_words=is_header_word)


def _names_titles(name: str) -> bool:
    return bool(_TITLE_NAME.fullmatch(letters(name)))


def _from_long(
    table: Table, chooser: ColumnChooser, source: Any, dialect: Dialect, *, guesses: bool
) -> Log:
    """Make a log of a table with a row for each event."""
    columns = chooser.columns
    choices = ", ".join(f"{role} from {columns[role]!r}" for role in ROLES if role in columns)
    table.notes.append(f"Read the {choices}.")
    infinities_only = np.where(np.isinf(table.values), np.inf, 0)
    refuse_gap(infinities_only, table.place)  # a missing rating is fine

    def numbers_of(role: str) -> Array | None:
        return table.values[:, table.names.index(columns[role])] if role in columns else None

    ratings = numbers_of("rating")
    quantities = numbers_of("quantity")
    may_be_counts = guesses and quantities is None and chooser.given["rating"] is None
    if ratings is not None and may_be_counts and are_counts(ratings):
        table.notes.append(f"Column {columns['rating']!r} holds counts, and no ratings.")
        ratings, quantities = None, ratings

    user_names, users = _read_ids(table, columns["user"], source)
    item_names, items = _read_ids(table, columns["item"], source)
    log = Log(
        user_names=user_names,
        item_names=item_names,
        users=users,
        items=items,
        ratings=ratings,
        times_were_named=chooser.given["time"] is not None,
        notes=table.notes,
    )
    kinds = _distinct(table, columns["event"]) if "event" in columns else None
    add_amounts(log, quantities, kinds and (Names(kinds[0]), kinds[1]))
    rows = _rows_with_ids(log, columns)
    if "time" in columns:
        name = columns["time"]
        texts = table.labels[name] if rows is None else table.labels[name].take(to_arrow(rows))
        times = cache(partial(read_times, texts, name, dialect.day_first, table.decimal))
    else:
        times = None
    return replace(log if rows is None else compacted(log.select(rows)), times=times)


def read_times(texts: Any, name: str, day_first: bool | None, decimal: str | None) -> Array:
    """Read a column of numbers or dates, in which every cell must have one."""
    times = as_seconds(parse_times(texts, name, day_first=day_first, decimal=decimal))
    if not np.isfinite(times).all():
        raise InputError(f"Entry {np.isfinite(times).argmin()} of {name!r} is no time.")
    return times


def _rows_with_ids(log: Log, columns: dict[str, str]) -> Array | None:
    """Find the rows that have both a user and an item, or return None if all have."""
    is_kept = None
    for role, names, positions in (
        ("user", log.user_names, log.users),
        ("item", log.item_names, log.items),
    ):
        if None in names.list:
            has_id = positions != names.list.index(None)
            is_kept = has_id if is_kept is None else is_kept & has_id
            rows = counted(int((~has_id).sum()), "row")
            log.notes.append(f"Left out {rows} with no {role} in column {columns[role]!r}.")
    return None if is_kept is None else np.flatnonzero(is_kept)


def _distinct(table: Table, column: str) -> tuple[list[str], Array]:
    encoded = pc.utf8_trim_whitespace(table.labels[column]).dictionary_encode().combine_chunks()
    return encoded.dictionary.to_pylist(), to_numpy(encoded.indices)


def _read_ids(table: Table, column: str, source: Any = None) -> tuple[Names, Array]:
    """Return a column's distinct ids, and each row's position among them. A gap's id is None.

    Ids that look like integers become those, unless ``source`` is a frame that has them as text.
    """
    texts, positions = _distinct(table, column)
    gaps = [place for place, text in enumerate(texts) if text in NO_ID]
    if gaps:
        is_id = np.ones(len(texts), bool)
        is_id[gaps] = False
        texts = list(compress(texts, is_id))
        positions = np.where(is_id, is_id.cumsum() - 1, len(texts)).astype(np.int32)[positions]
    ids = texts if has_text_column(source, column) else _as_integers_if_all_are(texts)
    return Names([*ids, None] if gaps else ids), positions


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
        if None in user_names.list:
            row = table.rows[(user_of_row == len(user_names) - 1).argmax()] + 1
            raise InputError(f"Data row {row} names no user in column {user_column!r}. Fill it in.")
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
