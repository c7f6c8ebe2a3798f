"""Picking the highest few of many scores."""

from typing import Any

import numpy as np

from eckart._base.types import Array

type Scored = list[tuple[Any, float]]
"""Ids with their scores, best first."""

# A partition copies and reorders every value. When few are wanted from many, it is quicker to
# find a threshold from the maxima of blocks, and to sort only the values that reach it.
BLOCK = 512
MIN_BLOCKS = 100
MAX_COUNT_BY_BLOCKS = 50


def largest(values: Array, count: int) -> Array:
    """Return the positions of the ``count`` largest values, largest first."""
    if not 0 < count < len(values):
        return np.argsort(-values, stable=True)[:count]
    if len(values) > MIN_BLOCKS * BLOCK and count <= MAX_COUNT_BY_BLOCKS:
        candidates = np.flatnonzero(values >= _threshold(values, count))
    else:
        candidates = np.sort(np.argpartition(values, -count)[-count:])
    order = np.argsort(-values[candidates], stable=True)
    return candidates[order[:count]]


def _threshold(values: Array, count: int) -> Any:
    """Find a value that at least ``count`` values reach: the maxima of that many blocks do."""
    whole_blocks = len(values) // BLOCK
    blocks = values[: whole_blocks * BLOCK].reshape(whole_blocks, BLOCK)
    maxima = blocks.max(axis=1)
    return np.sort(maxima)[-count]


def members(strengths: Array, dominant: Array, concept: int, count: int) -> Array:
    """Return the positions of the ``count`` rows that stand best for a concept.

    ``strengths`` holds each row's score on the concept, and ``dominant`` each row's strongest
    concept. Rows that belong more to another concept are left out, unless fewer than two would
    remain. A row whose score is not positive is never chosen.
    """
    positive = strengths > 0
    eligible = positive & (dominant == concept)
    if eligible.sum() < 2:
        eligible = positive
    count = min(count, int(eligible.sum()))
    return largest(np.where(eligible, strengths, 0), count)
