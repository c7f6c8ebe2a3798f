"""A log of ratings, whatever it came as: who, what, how much and when."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from eckart._apps.shared.names import Names, numbered
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.arrays import as_numbers, is_sparse, with_gaps_as_nan


@dataclass
class Log:
    """One entry for each row of the source, in its order."""

    user_names: Names
    item_names: Names
    users: Array
    items: Array
    ratings: Array | None = None
    """NaN where an item was seen and not rated."""
    times: Callable[[], Array] | None = None
    """Read on demand, since most uses need none."""
    notes: list[str] = field(default_factory=list)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.user_names), len(self.item_names)

    def part(self, rows: Array) -> Log:
        ratings, times = self.ratings, self.times
        return replace(
            self,
            users=self.users[rows],
            items=self.items[rows],
            notes=[],
            ratings=None if ratings is None else ratings[rows],
            times=times and (lambda: times()[rows]),
        )

    def matrix(self) -> Any:
        """Users by items, with the latest rating of each pair; or with NaN, if there is none."""
        keys = self.users.astype(np.int64) * self.shape[1] + self.items
        order = np.argsort(keys)
        keys = keys[order]
        last = np.append(keys[1:] != keys[:-1], True)
        if not last.all():
            self.notes.append(
                f"{(~last).sum():,} of the rows repeat a pair; the latest one counts."
            )
            repeated = np.flatnonzero(~last | ~np.roll(last, 1))
            rows = order[repeated]
            when = self.times()[rows] if self.times and self.ratings is not None else rows
            order[repeated] = rows[np.lexsort((rows, when, keys[repeated]))]
            keys, order = keys[last], order[last]
        starts = np.searchsorted(keys, np.arange(self.shape[0] + 1) * self.shape[1])
        values = np.full(len(order), np.nan) if self.ratings is None else self.ratings[order]
        return sparse.csr_array(
            (values, self.items[order], starts.astype(_index_type(len(order)))), self.shape
        )


def _index_type(count: int) -> Any:
    return np.int32 if count < 2**31 else np.int64


def as_log(users: Any, items: Any, ratings: Any, timestamps: Any, reading: dict[str, Any]) -> Log:
    if is_sparse(users):
        entries = sparse.coo_array(users, copy=True)
        entries.sum_duplicates()
        entries.eliminate_zeros()
        user_names, item_names = (Names(list(range(count))) for count in entries.shape)
        log = Log(user_names, item_names, entries.row, entries.col, _numbers(entries.data))
    elif isinstance(users, str | os.PathLike) or items is None or isinstance(items, str):
        from eckart._apps.ratings.tables import read_log

        log = read_log(users, item=items, rating=ratings, time=timestamps, **reading)
    else:
        users, items, ratings, timestamps = (
            list(column) if isinstance(column, Iterator) else column
            for column in (users, items, ratings, timestamps)
        )
        given = {"users": users, "items": items, "ratings": ratings, "timestamps": timestamps}
        lengths = {name: len(column) for name, column in given.items() if column is not None}
        if len(set(lengths.values())) > 1:
            raise InputError(f"The sequences must have one length, but have {lengths}.")
        (user_names, rows), (item_names, columns) = numbered(users, "user"), numbered(items, "item")
        times = None if timestamps is None else lambda: np.asarray(timestamps)
        log = Log(
            user_names,
            item_names,
            rows,
            columns,
            None if ratings is None else _numbers(ratings),
            times,
        )
    if not len(log.users):
        raise InputError("There are no ratings to learn from.")
    if log.ratings is not None and np.isinf(log.ratings).any():
        raise InputError(f"Rating {np.isinf(log.ratings).argmax()} (counting from 0) is infinite.")
    if log.ratings is not None and np.isnan(log.ratings).all():
        log.ratings = None
    return log


def _numbers(ratings: Any) -> Array:
    ratings = ratings.to_frame("rating") if hasattr(ratings, "to_frame") else ratings
    numbers = as_numbers(with_gaps_as_nan(ratings))
    if numbers.dtype.kind == "c":
        raise InputError("Ratings must be real numbers.")
    return np.asarray(numbers, float).ravel()


def are_counts(values: Array) -> bool:
    """Plays and clicks have a long tail, and even a low one is a sign of interest."""
    some = values[:: max(len(values) // 100_000, 1)]
    some = some[np.isfinite(some)]
    if not len(some) or some.min() < 0:
        return False
    usual, high = np.quantile(some, [0.5, 0.98], method="lower")
    return bool(high > 10 * max(usual, 1))
