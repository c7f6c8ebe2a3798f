"""Concepts: the plain SVD of the ratings, with the items and users that lead each component."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from eckart._apps.ratings.log import are_counts
from eckart._apps.shared.names import Names
from eckart._apps.shared.top_n import Scored, largest, members
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition
from eckart._engine.ranks import rank_above_noise
from eckart._engine.svd import svd

MOST = 10
LEADING = 0.3  # of a concept's largest weight


class Concept(NamedTuple):
    strength: float
    items: Scored
    users: Scored
    opposite: Scored
    """The items at its other end, if it has one."""


def decompose_ratings(ratings: Any, mean: float, rank: int | None) -> Decomposition:
    """An item that was seen and not rated counts as the ``mean``."""
    R = ratings.copy()
    if are_counts(R.data):
        R.data, mean = np.log1p(R.data), 1
    R.data[np.isnan(R.data)] = mean
    if rank is not None:
        return svd(R, rank)
    result = svd(R, min(MOST + 1, *R.shape))
    return result.truncate(min(max(rank_above_noise(result), 1), MOST))


def describe(result: Decomposition, users: Names, items: Names, n: int) -> list[Concept]:
    def scored(names: Names, values: Array, places: Array) -> Scored:
        return [(names.list[i], float(values[i])) for i in places]

    scores, found = result.scores, []
    dominant = abs(scores).argmax(axis=1)
    for i, (strength, weights) in enumerate(zip(result.s.tolist(), result.Vt, strict=True)):
        ends = []
        for side in (weights, -weights):
            top = largest(side, n)
            ends.append(scored(items, weights, top[side[top] > LEADING * weights.max()]))
        fans = scored(users, scores[:, i], members(scores[:, i], dominant, i, n))
        found.append(Concept(strength, ends[0], fans, ends[1]))
    return found
