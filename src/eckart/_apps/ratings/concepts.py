"""Concepts: the plain SVD of the ratings, with the items and users that lead each component."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from eckart._apps.ratings.fitted import Fitted
from eckart._apps.ratings.log import are_counts
from eckart._apps.shared.names import Names
from eckart._apps.shared.top_n import Scored, largest, members
from eckart._base.public import public
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition
from eckart._engine.ranks import rank_above_noise
from eckart._engine.svd import svd

MAX_DEFAULT_RANK = 10
MIN_WEIGHT = 0.3  # of a concept's largest weight, for an item to be listed


@public
class Concept(NamedTuple):
    """One component of the ratings, from `Recommender.concepts`.

    Attributes
    ----------
    strength : float
        Its singular value.
    items : list of (id, float)
        The items that weigh most on it, with their weights.
    users : list of (id, float)
        The users who follow it most, with their scores.
    opposite : list of (id, float)
        The items at its other end, if it has one. Their weights are negative.

    Examples
    --------
    >>> model = eckart.Recommender().fit(["ann", "ann"], ["Alien", "Heat"], [4, 3])
    >>> [concept] = model.concepts()
    >>> round(concept.strength, 2), [(item, round(weight, 2)) for item, weight in concept.items]
    (5.0, [('Alien', 0.8), ('Heat', 0.6)])
    """

    strength: float
    items: Scored
    users: Scored
    opposite: Scored


def find_concepts(fitted: Fitted, *, rank: int | None, n: int) -> list[Concept]:
    """Decompose the ratings, and list up to ``n`` items and users for each component."""
    result = _decompose(_filled_ratings(fitted), rank)
    user_scores = result.scores
    dominant = np.abs(user_scores).argmax(axis=1)

    concepts = []
    for number, strength in enumerate(result.s.tolist()):
        weights = result.Vt[number]
        scores = user_scores[:, number]
        cutoff = MIN_WEIGHT * weights.max()
        near_end = _largest_above(weights, cutoff, n)
        far_end = _largest_above(-weights, cutoff, n)
        followers = members(scores, dominant, number, n)
        concept = Concept(
            strength=strength,
            items=_scored(fitted.items.names, weights, near_end),
            users=_scored(fitted.users, scores, followers),
            opposite=_scored(fitted.items.names, weights, far_end),
        )
        concepts.append(concept)
    return concepts


def _filled_ratings(fitted: Fitted) -> sparse.csr_array:
    """Copy the ratings, with the mean or else 1 for an item that was seen and not rated.

    Counts are replaced by their logarithms, so that a few huge ones do not take every component.
    """
    matrix = fitted.matrix.copy()
    filler = 1.0
    if are_counts(matrix.data):
        matrix.data = np.log1p(matrix.data)
    elif fitted.predictor is not None:
        filler = fitted.predictor.scale.mean
    matrix.data[np.isnan(matrix.data)] = filler
    return matrix


def _decompose(matrix: sparse.csr_array, rank: int | None) -> Decomposition:
    """Find ``rank`` components; or by default those above the noise, and at least one."""
    if rank is not None:
        return svd(matrix, rank)
    result = svd(matrix, min(MAX_DEFAULT_RANK + 1, *matrix.shape))
    above_noise = max(rank_above_noise(result), 1)
    return result.truncate(min(above_noise, MAX_DEFAULT_RANK))


def _largest_above(values: Array, cutoff: float, n: int) -> Array:
    top = largest(values, n)
    return np.asarray(top[values[top] > cutoff])


def _scored(names: Names, values: Array, positions: Array) -> Scored:
    return [(names.list[position], float(values[position])) for position in positions]
