"""Ranking items by a filtered SVD of who chose what.

Let B have a weight wherever a user chose an item, and let D hold the items' counts. V and s come
from the SVD of B with its rows and columns damped. The scores for a user's row b are
``b D⁻ᵝ V g(s) Vᵀ Dᵝ``, where the filter g lets weak components fade and β is `ITEM_DAMPING`.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from eckart._apps.ratings.habits import Habits
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition
from eckart._engine.svd import svd

# These were chosen on MovieLens and Last.fm.
RANK = 256
LONG_CATALOGUE = 30_000  # items; with more, half that rank keeps a list quick
RATINGS_PER_COMPONENT = 100  # in a short log, which supports fewer
LEAST_RANK = 48
USER_DAMPING = 0.4
ITEM_DAMPING = 0.15
FILTER_STEEPNESS = 4
PIVOT = 24  # the component that the filter halves, in a log of up to this many ratings:
PIVOT_RATINGS = 80_000
PIVOT_GROWTH = 0.25  # the power of a longer log's size that moves the pivot
# A user who has had less has a narrower taste, which later components describe.
OWN_PIVOT_POWER = -0.5
OWN_PIVOT_RANGE = 3

NEGLIGIBLE_VALUE = 1e-3  # of the largest singular value; a smaller one cannot be the pivot
TOL = 0.1  # the weak components are the slow ones, and the filter takes them out
HALF_SUPPORT = 5  # an item with this many ratings has its similarities halved
MIN_LENGTH = 1e-12  # stands in for a zero vector's, in a cosine


@dataclass(frozen=True, eq=False)
class Ranker:
    """The filtered SVD, and the item vectors that follow from it."""

    decomposition: Decomposition
    """Without its left vectors."""
    counts: Array
    """How many users chose each item."""
    gains: Array
    """The filter's value for each component."""

    @staticmethod
    def fit(ratings: sparse.csr_array, weights: Array) -> tuple[Ranker, int]:
        """Learn from the entries of users by items, with these weights. Also return the pivot."""
        counts = column_counts(ratings)
        damped = damped_pattern(ratings, counts, row_power=USER_DAMPING, column_power=ITEM_DAMPING)
        if (weights > 0).any():
            damped.data *= _in_fit(weights)
        rank = RANK if len(counts) <= LONG_CATALOGUE else RANK // 2
        rank = min(rank, max(ratings.nnz // RATINGS_PER_COMPONENT, LEAST_RANK))
        decomposition = rough_svd(damped, rank)._without_left()
        pivot = _pivot(decomposition.s, ratings.nnz)
        powers = (decomposition.s / decomposition.s[pivot - 1]) ** FILTER_STEEPNESS
        return Ranker(decomposition, counts, powers / (powers + 1)), pivot

    def extended(
        self, counts: Array, histories: sparse.csr_array, chosen: tuple[Array, Array]
    ) -> Ranker:
        """Return one for further items and choices, with the same components.

        ``histories`` has the weights of some users' choices, and ``chosen`` the rows and the
        columns of those that are new. A right vector is ``Bᵀ B v / s²``, to which each adds a term.
        """
        fitted = self.decomposition
        old = fitted.Vt.T
        V = np.zeros((len(counts), fitted.rank), old.dtype)
        V[: len(old)] = old
        if histories.nnz:
            damped = damped_pattern(
                histories, counts, row_power=USER_DAMPING, column_power=ITEM_DAMPING
            )
            damped.data *= _in_fit(histories.data)
            rows, items = chosen
            distinct, places = np.unique(items, return_inverse=True)
            terms = sparse.csr_array((damped[rows, items], (places, rows)))
            squares = np.maximum(fitted.s, NEGLIGIBLE_VALUE * fitted.s[0]) ** 2
            V[distinct] += terms @ (damped @ V)[: terms.shape[1]] / squares
        return Ranker(replace(fitted, Vt=V.T), counts, self.gains)

    def own_gains(self, item_counts: Array, habits: Habits) -> Array:
        """Return what turns the filter into each user's own, given how many items each has had."""
        if not habits.pivot:
            return np.ones(1, np.float32)
        relative = self._relative_values
        stretch = (item_counts.clip(min=1) / habits.typical_count) ** OWN_PIVOT_POWER
        pivots = habits.pivot * stretch.clip(1 / OWN_PIVOT_RANGE, OWN_PIVOT_RANGE)
        pivots = pivots.clip(max=max(habits.pivot, len(relative) / 2))
        own = np.interp(pivots, np.arange(1, len(relative) + 1), relative).astype(np.float32)
        powers = relative**FILTER_STEEPNESS
        usual = relative[habits.pivot - 1] ** FILTER_STEEPNESS
        return np.asarray((powers + usual) / (powers + own[:, None] ** FILTER_STEEPNESS))

    @cached_property
    def _relative_values(self) -> Array:
        s = self.decomposition.s
        return np.asarray(np.maximum(s / s[0], NEGLIGIBLE_VALUE), np.float32)

    @cached_property
    def vectors(self) -> Array:
        """A row for each item. Cosines between them are similarities."""
        return np.ascontiguousarray(self.decomposition.Vt.T * np.sqrt(self.gains))

    @cached_property
    def taste_vectors(self) -> Array:
        """What choosing each item adds to a user's taste."""
        damping = self.counts.clip(min=1) ** -ITEM_DAMPING
        return np.asarray(self.vectors * damping[:, None])

    @cached_property
    def boosts(self) -> Array:
        """What each item's vector is multiplied by, for its products with tastes to be scores."""
        return np.asarray(self.counts.clip(min=1) ** ITEM_DAMPING)

    @cached_property
    def _lengths(self) -> Array:
        return np.asarray(np.linalg.norm(self.vectors, axis=1).clip(min=MIN_LENGTH))

    def similarities(self, item: int) -> Array:
        """Return every item's cosine with one, damped where it rests on few ratings."""
        direction = self.vectors[item] / self._lengths[item]
        similarities: Array = self.vectors @ direction
        similarities *= self.counts / ((self.counts + HALF_SUPPORT) * self._lengths)
        return similarities


def _in_fit(weights: Array) -> Array:
    """Even a lukewarm choice shows which items go together, so weights count for less there."""
    return np.asarray(np.sqrt(weights.clip(min=0)))


def _pivot(values: Array, rating_count: int) -> int:
    """Choose the component, counting from 1, that the filter halves."""
    # A longer log supports more components; a tiny one has few to spare.
    growth = max(rating_count / PIVOT_RATINGS, 1) ** PIVOT_GROWTH
    pivot = max(int(min(PIVOT * growth, len(values) / 2)), 1)
    return min(pivot, int(np.count_nonzero(values > NEGLIGIBLE_VALUE * values[0])))


def column_counts(matrix: sparse.csr_array) -> Array:
    """Count the entries of each column, in single precision."""
    return np.bincount(matrix.indices, minlength=matrix.shape[1]).astype(np.float32)


def damped_pattern(
    matrix: sparse.csr_array, counts: Array, *, row_power: float, column_power: float
) -> sparse.csr_array:
    """Put a one at each entry, divided by powers of its row's and its column's ``counts``."""
    row_counts = np.diff(matrix.indptr)
    row_damping = row_counts.clip(min=1).astype(np.float32) ** -row_power
    column_damping = counts.clip(min=1) ** -column_power
    values = np.repeat(row_damping, row_counts)
    values *= column_damping[matrix.indices]
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def rough_svd(matrix: sparse.csr_array, rank: int) -> Decomposition:
    """Find up to ``rank`` leading components, to the loose accuracy that these models need."""
    return svd(matrix, min(rank, *matrix.shape), tol=TOL, progress=False)
