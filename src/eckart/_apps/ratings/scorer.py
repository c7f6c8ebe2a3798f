"""Scoring items for users: the filtered SVD, the trend, and what each has had before.

    score = taste · item's vector x item's trend

Where people come back, an item that the user has had also gains by their recent visits, and is
weighted by how often anybody comes back to it. Users and items are positions here.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from eckart._apps.ratings import interest
from eckart._apps.ratings.catalogue import Catalogue, TopLists, best_of_rows, merged_lists
from eckart._apps.ratings.habits import Habits, faded
from eckart._apps.ratings.log import Log
from eckart._apps.ratings.pairs import Pairs
from eckart._apps.ratings.predictor import Scale
from eckart._apps.ratings.ranker import Ranker
from eckart._base.spans import cut
from eckart._base.types import Array

LASTING_POPULARITY = 0.05  # of an item's share over all time, which is added to its recent one
PRIOR_VISITS = 10  # at the average rate of return, which every item is taken to have had
BATCH_PAIRS = 16_384


class Profiles(NamedTuple):
    """Some users' choices."""

    weights: sparse.csr_array
    """A row for each, with an entry for each item that they have had, even if its weight is 0."""
    visits: Array
    """Along those entries: the recent visits."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Scorer:
    """The half of a model that ranks."""

    pairs: Pairs
    ranker: Ranker
    habits: Habits
    scale: Scale | None
    """That of the ratings, if they weigh on a user's taste."""
    recent: Array | None = None
    """How many chose each item, each faded to the end of the log."""
    return_rates: Array | None = None
    """How often people come back to each item, over the average."""

    @staticmethod
    def fit(log: Log, habits: Habits, times: Array | None) -> Scorer:
        pairs = Pairs.of(log, habits, times)
        matrix = pairs.matrix
        scale = Scale.of(matrix.data) if habits.weighs_ratings else None
        weights = interest.lasting_weights(pairs, pairs.everyone(), scale)
        ranker, pivot = Ranker.fit(matrix, weights)
        counts = np.diff(matrix.indptr)
        habits = replace(habits, pivot=pivot, typical_count=float(np.median(counts[counts > 0])))

        recent = None
        if habits.item_half_life is not None and pairs.times is not None:
            freshness = faded((habits.end - pairs.times).clip(min=0), habits.item_half_life)
            recent = np.bincount(matrix.indices, freshness, minlength=matrix.shape[1])
        rates = _return_rates(log, ranker.counts) if habits.repeats else None
        return Scorer(
            pairs=pairs,
            ranker=ranker,
            habits=habits,
            scale=scale,
            recent=recent,
            return_rates=rates,
        )

    def with_habits(self, habits: Habits, pairs: Pairs) -> Scorer:
        """Return one with other settings, which shares the catalogue if that stays as it is."""
        other = replace(self, habits=habits, pairs=pairs)
        if habits.trend_power == self.habits.trend_power:
            vars(other)["catalogue"] = self.catalogue
        return other

    def profiles(self, users: Array) -> Profiles:
        """Weigh the choices of known users. An unknown one has none."""
        pairs = self.pairs
        rows = pairs.rows(users)
        weights = interest.current_weights(pairs, rows, self.scale, self.habits)
        visits = np.ones(len(weights), np.float32)
        if pairs.visits is not None:
            freshness = faded(interest.ages(pairs, rows), self.habits.visit_half_life)
            visits = pairs.visits[rows.places] * freshness
        entries = (weights, pairs.matrix.indices[rows.places], rows.pointers)
        return Profiles(sparse.csr_array(entries, (len(users), pairs.matrix.shape[1])), visits)

    def newcomer(self, items: Array, weights: Array) -> Profiles:
        """Make the profile of someone who has had each of these items once."""
        row = sparse.csr_array((weights, items, [0, len(items)]), (1, self.pairs.matrix.shape[1]))
        return Profiles(row, np.ones(len(items), np.float32))

    def tastes(self, profiles: Profiles) -> Array:
        """Return the vectors whose products with the catalogue's are the scores."""
        tastes: Array = profiles.weights @ self.ranker.taste_vectors
        tastes *= self.ranker.own_gains(np.diff(profiles.weights.indptr), self.habits)
        return tastes

    def best(
        self, profiles: Profiles, n: int, *, repeats: bool, allowed: Array | None = None
    ) -> TopLists:
        """Rank the ``allowed`` items for each profile; by popularity, for one without a taste."""
        tastes = self.tastes(profiles)
        top = self.catalogue.best(tastes, profiles.weights, n, allowed)
        blank = np.flatnonzero(~tastes.any(axis=1))
        if len(blank):
            ones = np.ones((len(blank), 1), np.float32)
            popular = self._popular_now.best(ones, profiles.weights[blank], n, allowed)
            top.items[blank], top.scores[blank] = popular
        if not repeats:
            return top
        had = profiles.weights
        scores = self.scores_of_own(profiles, tastes)
        if allowed is not None:
            scores[~allowed[had.indices]] = -np.inf
        return merged_lists(top, best_of_rows(had, scores, top.items.shape[1]))

    def scores_of_own(self, profiles: Profiles, tastes: Array) -> Array:
        """Score the items that each user has had. What they disliked or sent back gets -inf."""
        had = profiles.weights
        owners = np.repeat(np.arange(len(tastes)), np.diff(had.indptr))
        scores = np.empty(had.nnz, np.float32)
        for batch in cut(had.nnz, BATCH_PAIRS):
            vectors = self.catalogue.vectors_of(had.indices[batch])
            scores[batch] = np.vecdot(tastes[owners[batch]], vectors)
        scores += self.habits.repeat_weight * profiles.visits
        if self.return_rates is not None:
            scores *= self.return_rates[had.indices]
        scores[had.data <= 0] = -np.inf
        return scores

    def parts_of_score(self, profile: Profiles, item: int) -> Array:
        """Say what each of one user's choices adds to an item's score."""
        had = profile.weights
        gains = self.ranker.own_gains(np.diff(had.indptr), self.habits).ravel()
        target = self.catalogue.vectors_of(item) * gains
        parts: Array = had.data * (self.ranker.taste_vectors[had.indices] @ target)
        is_itself = had.indices == item
        parts += is_itself * self.habits.repeat_weight * profile.visits
        if is_itself.any() and self.return_rates is not None:
            parts *= self.return_rates[item]
        return parts

    @cached_property
    def catalogue(self) -> Catalogue:
        """The items' vectors, with their trends in them."""
        factors = self.ranker.boosts
        if self.recent is not None and self.habits.trend_power:
            counts = self.ranker.counts
            expected = counts * (self.recent.sum() / counts.sum())
            factors = factors * ((self.recent + 1) / (expected + 1)) ** self.habits.trend_power
        return Catalogue(self.ranker.vectors * factors.astype(np.float32)[:, None])

    @cached_property
    def _popular_now(self) -> Catalogue:
        """Each item's share of the users, with the recent ones counting for more."""
        counts = self.ranker.counts
        if self.recent is not None:
            recent = self.recent * (counts.sum() / (self.recent.sum() or 1))
            counts = (recent + LASTING_POPULARITY * counts).astype(np.float32)
        return Catalogue(counts[:, None] / self.pairs.matrix.shape[0])


def _return_rates(log: Log, user_counts: Array) -> Array:
    """Find the share of each item's events that come back to it, over that of all items."""
    is_visit = None if log.amounts is None else log.amounts > 0
    events = np.maximum(np.bincount(log.items, is_visit, minlength=len(user_counts)), user_counts)
    returns = events - user_counts
    average = returns.sum() / events.sum()
    if average == 0:
        return np.ones(len(user_counts), np.float32)
    rates = (returns + PRIOR_VISITS * average) / (events + PRIOR_VISITS)
    return np.asarray(rates / average, np.float32)
