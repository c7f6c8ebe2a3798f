"""Predicting a rating from the user's and the item's vectors.

    rating = user's bias + item's bias + user's factors · item's factors

The sum is in standard units, with mean 0 and spread 1. `variational` fits the vectors.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from eckart._base.spans import cut
from eckart._base.types import Array

BIAS_DAMPING = 5  # each bias is pulled towards 0 as if by this many more ratings
BATCH_PAIRS = 65_536  # bounds the memory of the vectors that are gathered for a prediction


class Scale(NamedTuple):
    """The units of a log's ratings."""

    mean: float
    spread: float
    lowest: float
    highest: float

    @staticmethod
    def of(ratings: Array) -> Scale | None:
        """Measure those that are not NaN, or return None if all are."""
        is_rated = ~np.isnan(ratings)
        if not is_rated.any():
            return None
        rated = ratings if is_rated.all() else ratings[is_rated]
        lowest = rated.min()
        highest = rated.max()
        span = highest - lowest
        # Going through the range 0 to 1 keeps the squares in the spread from under- or overflowing.
        shares = (rated - lowest) / (span or 1)
        return Scale(lowest + shares.mean() * span, shares.std() * span, lowest, highest)

    def to_ratings(self, standard: Array) -> Array:
        """Convert from standard units, staying within the ratings that were seen."""
        ratings: Array = self.mean + self.spread * standard.astype(float)
        return ratings.clip(self.lowest, self.highest)


@dataclass(frozen=True, eq=False)
class Predictor:
    """A row for each user and each item: its bias, and then its factors.

    Each side has one more row for those that are unknown. It is the last, where the position -1 of
    an unknown name finds it.
    """

    users: Array
    items: Array
    scale: Scale

    def predict(self, users: Array, items: Array) -> Array:
        """Predict the rating for each pair of positions."""
        standard = np.empty(len(users))
        for batch in cut(len(users), BATCH_PAIRS):
            user_rows = self.users[users[batch]]
            item_rows = self.items[items[batch]]
            interactions = np.vecdot(user_rows[:, 1:], item_rows[:, 1:])
            standard[batch] = user_rows[:, 0] + item_rows[:, 0] + interactions
        return self.scale.to_ratings(standard)


def standardise(ratings: sparse.csr_array) -> tuple[sparse.csr_array, Scale]:
    """Return the rated entries in standard units and single precision, and their scale."""
    rated = _without_unrated(ratings)
    scale = Scale.of(rated.data)
    assert scale is not None
    standard = ((rated.data - scale.mean) / (scale.spread or 1)).astype(np.float32)
    return sparse.csr_array((standard, rated.indices, rated.indptr), rated.shape), scale


def _without_unrated(ratings: sparse.csr_array) -> sparse.csr_array:
    is_rated = ~np.isnan(ratings.data)
    if is_rated.all():
        return ratings
    entries = ratings.tocoo()
    positions = (entries.row[is_rated], entries.col[is_rated])
    return sparse.csr_array((entries.data[is_rated], positions), ratings.shape)


def damped_biases(R: sparse.csr_array) -> tuple[Array, Array]:
    """Return the users' and the items' biases. The users' are in what the items' leave."""
    user_count, item_count = R.shape
    item_totals = np.bincount(R.indices, weights=R.data, minlength=item_count)
    ratings_per_item = np.bincount(R.indices, minlength=item_count)
    item_biases = item_totals / (ratings_per_item + BIAS_DAMPING)

    ratings_per_user = np.diff(R.indptr)
    users = np.repeat(np.arange(user_count, dtype=np.int32), ratings_per_user)
    user_totals = np.bincount(users, weights=R.data - item_biases[R.indices], minlength=user_count)
    user_biases = user_totals / (ratings_per_user + BIAS_DAMPING)
    return user_biases, item_biases


def fit_biases(ratings: sparse.csr_array) -> Predictor:
    """Fit the baseline that has biases and no factors."""
    R, scale = standardise(ratings)
    user_biases, item_biases = damped_biases(R)
    users = np.append(user_biases, 0)[:, None]
    items = np.append(item_biases, 0)[:, None]
    return Predictor(users, items, scale)
