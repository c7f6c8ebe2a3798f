"""Making a log from any of the forms that `Recommender.fit` takes."""

import os
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from eckart._apps.ratings.log import Log
from eckart._apps.shared.names import Names, factorize
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.arrays import as_numbers, is_sparse, with_gaps_as_nan
from eckart._io.dialect import Dialect


def as_log(
    users: Any,
    items: Any,
    ratings: Any,
    *,
    timestamps: Any,
    user: str | None,
    wide: bool | None,
    dialect: Dialect,
) -> Log:
    """Read and check a log. The arguments are those of `Recommender.fit`."""
    is_path = isinstance(users, str | os.PathLike)
    is_table = is_path or items is None or isinstance(items, str)
    if is_sparse(users):
        log = _from_sparse(users)
    elif is_table:
        from eckart._apps.ratings.tables import read_log  # which loads Arrow

        log = read_log(
            users,
            user=user,
            item=items,
            rating=ratings,
            time=timestamps,
            wide=wide,
            dialect=dialect,
        )
    else:
        log = _from_sequences(users=users, items=items, ratings=ratings, timestamps=timestamps)

    if not len(log):
        raise InputError("There are no ratings to learn from.")
    if log.ratings is not None:
        _refuse_infinite(log.ratings)
        if np.isnan(log.ratings).all():
            log.ratings = None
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


def _from_sequences(*, users: Any, items: Any, ratings: Any, timestamps: Any) -> Log:
    """Take parallel sequences, of which ``ratings`` and ``timestamps`` may be None."""
    given = {"users": users, "items": items, "ratings": ratings, "timestamps": timestamps}
    columns = {name: _with_length(column) for name, column in given.items() if column is not None}
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        raise InputError(f"The sequences must have one length, but have {lengths}.")

    user_names, user_positions = factorize(columns["users"], "user")
    item_names, item_positions = factorize(columns["items"], "item")
    return Log(
        user_names=user_names,
        item_names=item_names,
        users=user_positions,
        items=item_positions,
        ratings=None if ratings is None else _as_ratings(columns["ratings"]),
        times=None if timestamps is None else partial(np.asarray, columns["timestamps"]),
    )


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
