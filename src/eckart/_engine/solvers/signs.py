"""The sign convention: the largest entry of each right vector is positive."""

from __future__ import annotations

from typing import Any

import numpy as np

from eckart._base.devices import dtype_of
from eckart._base.types import Array, eps
from eckart._engine.operators.algebra import Algebra

WIDEST_TIE = 1e-3  # entries further apart than this share never count as equal


def turn_upright(algebra: Algebra, V: Array, accuracy: Array) -> Array:
    """Make each column's largest entry positive, and return by what the columns were multiplied.

    Entries tie within the column's relative ``accuracy``, and then the first of them decides.
    """
    narrowest_tie = eps(dtype_of(V)) ** (2 / 3)
    ties = np.minimum(np.maximum(4 * accuracy, narrowest_tie), WIDEST_TIE)
    peaks = algebra.peaks(V, ties)
    turns: Array = abs(peaks) / peaks
    if (turns != 1).any():
        algebra.scale_columns(V, turns)
    return turns


def fix_signs(algebra: Algebra, U: Any, V: Array, accuracy: Array) -> None:
    """Turn V upright, and U along with it."""
    if V.shape[1] == 0:
        return
    turns = turn_upright(algebra, V, accuracy)
    if (turns != 1).any():
        algebra.scale_columns(U, turns)
