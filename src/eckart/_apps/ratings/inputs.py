"""Making a log from any of the forms that `Recommender.fit` takes."""

import os
from collections.abc import Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from eckart._apps.ratings.log import Log, as_seconds
from eckart._apps.ratings.meaning import (
    MAX_AMOUNT,
    add_amounts,
    are_amounts,
    without_guests,
    without_nothings,
    zeros_are_unrated,
)
from eckart._apps.shared.names import Names, factorize
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.arrays import as_numbers, is_sparse, with_gaps_as_nan
from eckart._io.dialect import Dialect


class Given(NamedTuple):
    """A log as the user gave it: parallel sequences, or a table and the names of its columns."""

    users: Any
    items: Any = None
    ratings: Any = None
    timestamps: Any = None
    quantities: Any = None
    events: Any = None
    user: str | None = None
    wide: bool | None = None


def as_log(given: Given, dialect: Dialect, *, guesses: bool = True) -> Log:
    """Read and check a log. With ``guesses``, its numbers show what they mean."""
    is_path = isinstance(given.users, str | os.PathLike)
    is_table = is_path or given.items is None or isinstance(given.items, str)
    if is_sparse(given.users):
        log = _from_sparse(given.users)
    elif is_table:
        from eckart._apps.ratings.tables import read_log  # which loads Arrow

        log = read_log(
            given.users,
            user=given.user,
            item=given.items,
            rating=given.ratings,
            time=given.timestamps,
            quantity=given.quantities,
            event=given.events,
            wide=given.wide,
            dialect=dialect,
            guesses=guesses,
        )
    else:
        log = _from_sequences(given, dialect)

    if log.ratings is not None:
        _refuse_infinite(log.ratings)
        if guesses and not dialect.missing and zeros_are_unrated(log.ratings):
            log.notes.append("Read 0 as not rated. --missing none keeps it as a rating.")
            log.ratings = np.where(log.ratings == 0, np.nan, log.ratings)
        if np.isnan(log.ratings).all():
            log.ratings = None
        elif guesses and log.amounts is None and are_amounts(log.ratings):
            log.ratings_are_amounts = True
            log.amounts = np.nan_to_num(log.ratings, nan=1).clip(max=MAX_AMOUNT)
    log = without_nothings(log if is_sparse(given.users) or not len(log) else without_guests(log))
    if not len(log):
        raise InputError("There are no ratings to learn from.")
    return log


def _from_sparse(matrix: sparse.sparray) -> Log:
    """Take the non-zero entries of users by items, whose ids are their positions."""
    entries = sparse.coo_array(matrix, copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    user_count, item_count = entries.shape
    return Log(
        user_names=Names(list(range(user_count))),
        item_names=Names(list(range(item_count))),
        users=entries.row,
        items=entries.col,
        ratings=_as_ratings(entries.data),
    )


def _from_sequences(given: Given, dialect: Dialect) -> Log:
    """Take parallel sequences, of which all but the first two may be None."""
    columns = {
        name: _with_length(column)
        for name, column in zip(Given._fields[:6], given, strict=False)
        if column is not None
    }
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        raise InputError(f"The sequences must have one length, but have {lengths}.")

    def numbers(name: str) -> Array | None:
        return _as_ratings(columns[name]) if name in columns else None

    user_names, user_positions = factorize(columns["users"], "user")
    item_names, item_positions = factorize(columns["items"], "item")
    log = Log(
        user_names=user_names,
        item_names=item_names,
        users=user_positions,
        items=item_positions,
        ratings=numbers("ratings"),
    )
    if "timestamps" in columns:
        log.times = cache(partial(_as_times, columns["timestamps"], dialect.day_first))
    if len(log):
        kinds = factorize(columns["events"], "event") if "events" in columns else None
        add_amounts(log, numbers("quantities"), kinds)
    return log


def _as_times(timestamps: Any, day_first: bool | None) -> Array:
    given = np.asarray(timestamps)
    if given.dtype.kind in "fiuM":
        times = as_seconds(given)
        if np.isfinite(times).all():
            return times
    from eckart._apps.ratings.tables import read_times  # which loads Arrow
    from eckart._io.tables.numbers import as_text, from_typed

    return read_times(as_text(from_typed(given.tolist())), "timestamps", day_first, None)


def _with_length(column: Any) -> Any:
    return list(column) if isinstance(column, Iterator) else column


def _as_ratings(ratings: Any) -> Array:
    """Convert ratings to a vector of floats, with NaN for those that are missing."""
    if hasattr(ratings, "to_frame"):  # a series; gaps are found in frames
        ratings = ratings.to_frame("rating")
    numbers = as_numbers(with_gaps_as_nan(ratings))
    if numbers.dtype.kind == "c":
        raise InputError("Ratings must be real numbers.")
    return np.asarray(numbers, float).ravel()


def _refuse_infinite(ratings: Array) -> None:
    is_infinite = np.isinf(ratings)
    if is_infinite.any():
        raise InputError(f"Rating {is_infinite.argmax()} (counting from 0) is infinite.")
