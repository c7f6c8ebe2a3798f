"""All that a recommender learns from a log, and the rankings that follow from it.

Users and items are positions here. `queries` translates from and to their ids.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from eckart._apps.ratings.catalogue import Catalogue, TopLists
from eckart._apps.ratings.log import Log, are_counts
from eckart._apps.ratings.predictor import Predictor, Scale
from eckart._apps.ratings.ranker import Ranker
from eckart._apps.ratings.titles import Items
from eckart._apps.ratings.variational import fit_predictor
from eckart._apps.shared.names import UNKNOWN, Names
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition

SAVED_LISTS = ("users", "items", "titles")
DISLIKE = -0.5  # the weight of a new user's lowest rating, beside 1 for the highest


@dataclass(frozen=True, eq=False, kw_only=True)
class Fitted:
    """A fitted model. A refit replaces it whole, so nothing that it caches can go stale."""

    users: Names
    items: Items
    matrix: sparse.csr_array
    """Users by items, with NaN where an item was seen and not rated."""
    ranker: Ranker
    predictor: Predictor | None
    """None if the log had no ratings."""

    @staticmethod
    def learn(log: Log, titles: Mapping[Hashable, str]) -> Fitted:
        """Fit the ranking, and the predictions if there are ratings."""
        items = Items.with_titles(log.item_names, titles)
        matrix = log.matrix()
        ranker = Ranker.fit(matrix)
        has_ratings = log.ratings is not None and not np.isnan(matrix.data).all()
        predictor = fit_predictor(matrix) if has_ratings else None
        return Fitted(
            users=log.user_names, items=items, matrix=matrix, ranker=ranker, predictor=predictor
        )

    def require_predictor(self) -> Predictor:
        """Return the predictor, or refuse a question that needs one."""
        if self.predictor is None:
            raise InputError(
                "This model was fitted without ratings, so it can only rank. Give it some."
            )
        return self.predictor

    def history(self, user: int) -> Array:
        """Return the items that a user has seen. An unknown user has seen none."""
        if user == UNKNOWN:
            return np.empty(0, np.int32)
        row = slice(self.matrix.indptr[user], self.matrix.indptr[user + 1])
        return np.asarray(self.matrix.indices[row])

    def seen(self, users: Array) -> sparse.csr_array:
        """Return a row for each of these users, with a one for each item that they have seen."""
        if len(users) == 1:  # SciPy's indexing would take longer than the ranking
            items = self.history(users[0])
            return self.as_row(items, np.ones(len(items), np.float32))
        # An unknown user borrows the first row, with zeros that are then removed.
        rows = self.matrix[users.clip(min=0)]
        is_known = (users != UNKNOWN).astype(np.float32)
        values = np.repeat(is_known, np.diff(rows.indptr))
        seen = sparse.csr_array((values, rows.indices, rows.indptr), rows.shape)
        seen.eliminate_zeros()
        return seen

    def as_row(self, items: Array, weights: Array) -> sparse.csr_array:
        """Return one user's choices as a matrix of one row."""
        return sparse.csr_array((weights, items, [0, len(items)]), (1, self.matrix.shape[1]))

    def weight_of(self, rating: float | None) -> float:
        """Say how far a new user's rating draws similar items up, or if low, pushes them down."""
        if rating is None or self.predictor is None or self._holds_counts:
            return 1
        scale = self.predictor.scale
        neutral = min((scale.lowest + scale.highest) / 2, scale.mean)
        if neutral == scale.highest:  # all ratings were the same
            return 1
        weight = (float(rating) - neutral) / (scale.highest - neutral)
        return min(max(weight, DISLIKE), 1)

    def most_interesting(self, seen: sparse.csr_array, n: int) -> TopLists:
        """Rank the unseen items for each row of weighted choices, or by popularity without any."""
        tastes = seen @ self.ranker.taste_vectors
        top = self.ranker.catalogue.best(tastes, seen, n)
        blank = np.flatnonzero(~tastes.any(axis=1))
        if len(blank):
            top.items[blank], top.scores[blank] = self.most_popular(seen[blank], n)
        return top

    def most_popular(self, seen: sparse.csr_array, n: int) -> TopLists:
        """Rank the unseen items for each row by the share of the users who chose them."""
        tastes = np.ones((seen.shape[0], 1), np.float32)
        return self._popularity_catalogue.best(tastes, seen, n)

    def best_rated(self, users: Array, n: int) -> TopLists:
        """Rank the unseen items for each user by their predicted ratings."""
        predictor = self.require_predictor()
        # A user's bias does not change the order. A 1 in its place brings in the items' biases.
        tastes = predictor.users[users]
        user_biases = tastes[:, :1].copy()
        tastes[:, 0] = 1
        items, scores = self._rating_catalogue.best(tastes, self.seen(users), n)

        is_listed = scores > -np.inf
        standard = np.where(is_listed, user_biases + scores, 0)
        ratings = predictor.scale.to_ratings(standard)
        return TopLists(items, np.where(is_listed, ratings, -np.inf))

    @cached_property
    def _holds_counts(self) -> bool:
        return are_counts(self.matrix.data)

    @cached_property
    def _popularity_catalogue(self) -> Catalogue:
        shares = self.ranker.counts / len(self.users)
        return Catalogue(shares[:, None])

    @cached_property
    def _rating_catalogue(self) -> Catalogue:
        known_items = self.require_predictor().items[:-1]
        return Catalogue(known_items)

    def entries(self) -> dict[str, Any]:
        """Return the lists and arrays that are saved and pickled beside the decomposition."""
        entries = {
            "users": self.users.list,
            "items": self.items.names.list,
            "titles": self.items.titles,
            "ratings": self.matrix.data,
            "indices": self.matrix.indices,
            "indptr": self.matrix.indptr,
            "counts": self.ranker.counts,
            "gains": self.ranker.gains,
        }
        if self.predictor is not None:
            entries["rating_users"] = self.predictor.users
            entries["rating_items"] = self.predictor.items
            entries["rating_scale"] = np.array(self.predictor.scale)
        return entries

    @staticmethod
    def from_entries(entries: dict[str, Any], decomposition: Decomposition) -> Fitted:
        """Undo `entries`."""
        users = Names(entries["users"])
        items = Items(Names(entries["items"]), entries["titles"])
        shape = (len(users), len(items.names))
        matrix = sparse.csr_array(
            (entries["ratings"], entries["indices"], entries["indptr"]), shape
        )
        matrix.check_format()  # SciPy's loops trust the indices, and a file may be damaged
        ranker = Ranker(decomposition, entries["counts"], entries["gains"])
        predictor = None
        if "rating_scale" in entries:
            scale = Scale(*entries["rating_scale"])
            predictor = Predictor(entries["rating_users"], entries["rating_items"], scale)
        return Fitted(users=users, items=items, matrix=matrix, ranker=ranker, predictor=predictor)
