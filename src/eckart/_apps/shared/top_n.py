"""Picking the entries that lead a list of scores, or a concept."""

from __future__ import annotations

from typing import Any

import numpy as np

from eckart._base.types import Array

Scored = list[tuple[Any, float]]

RUN = 512


def largest(values: Array, count: int) -> Array:
    """Their positions, largest first."""
    if not 0 < count < len(values):
        return np.argsort(-values, stable=True)[:count]
    if len(values) > 100 * RUN and count <= 50:  # the best of each run give a bar for all
        peaks = values[: len(values) // RUN * RUN].reshape(-1, RUN).max(axis=1)
        top = np.flatnonzero(values >= np.sort(peaks)[-count])
        return top[np.argsort(-values[top], stable=True)[:count]]
    top = np.sort(np.argpartition(values, -count)[-count:])
    return top[np.argsort(-values[top], stable=True)]


def members(strengths: Array, dominant: Array, concept: int, count: int) -> Array:
    """The strongest of those that belong to this concept more than to any other; or if hardly any
    do, the strongest of all."""
    own = (dominant == concept) & (strengths > 0)
    own = own if own.sum() > 1 else strengths > 0
    return largest(strengths * own, min(count, int(own.sum())))
