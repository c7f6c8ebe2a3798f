"""Ranking items by a filtered SVD of who chose what.

Let B have a one wherever a user chose an item, and let D hold the items' counts. V and s come from
the SVD of B with its rows and columns damped. The scores for a user's row b are
``b D⁻ᵝ V g(s) Vᵀ Dᵝ``, where the filter g lets weak components fade and β is `ITEM_DAMPING`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from eckart._apps.ratings.catalogue import Catalogue
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition
from eckart._engine.svd import svd

# These were chosen on MovieLens and Last.fm.
RANK = 128
USER_DAMPING = 0.4
ITEM_DAMPING = 0.15
FILTER_STEEPNESS = 4
PIVOT = 20  # the component that the filter halves, in a log of up to this many ratings:
PIVOT_RATINGS = 80_000
PIVOT_GROWTH = 0.25  # the power of a longer log's size that moves the pivot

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
    def fit(ratings: sparse.csr_array) -> Ranker:
        """Learn from where a matrix of users by items has entries, whatever their values."""
        counts = column_counts(ratings)
        damped = damped_pattern(ratings, counts, row_power=USER_DAMPING, column_power=ITEM_DAMPING)
        decomposition = rough_svd(damped, RANK)._without_left()
        return Ranker(decomposition, counts, _filter_gains(decomposition.s, ratings.nnz))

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
    def catalogue(self) -> Catalogue:
        """The vectors whose products with a taste are the items' scores."""
        boost = self.counts.clip(min=1) ** ITEM_DAMPING
        return Catalogue(self.vectors * boost[:, None])

    @cached_property
    def _lengths(self) -> Array:
        return np.asarray(np.linalg.norm(self.vectors, axis=1).clip(min=MIN_LENGTH))

    def similarities(self, item: int) -> Array:
        """Return every item's cosine with one, damped where it rests on few ratings."""
        direction = self.vectors[item] / self._lengths[item]
        similarities: Array = self.vectors @ direction
        similarities *= self.counts / ((self.counts + HALF_SUPPORT) * self._lengths)
        return similarities


def _filter_gains(values: Array, rating_count: int) -> Array:
    """Return a weight for each singular value: near 1 above the pivot's, and near 0 below."""
    # A longer log supports more components; a tiny one has few to spare.
    growth = max(rating_count / PIVOT_RATINGS, 1) ** PIVOT_GROWTH
    pivot = max(int(min(PIVOT * growth, len(values) / 2)), 1)
    relative = values / values[0]
    up_to_pivot = relative[relative > NEGLIGIBLE_VALUE][:pivot]
    powers = relative**FILTER_STEEPNESS
    return np.asarray(powers / (powers + up_to_pivot[-1] ** FILTER_STEEPNESS))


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
