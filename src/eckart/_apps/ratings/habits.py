"""What a model has found out about its log as a whole."""

from dataclasses import dataclass

import numpy as np

from eckart._base.types import Array


@dataclass(frozen=True, kw_only=True)
class Habits:
    """With the defaults, every choice counts alike and for ever, as in a model saved without these.

    Times are in the log's own unit, counted from ``origin``. A half-life of None is no decay.
    """

    weighs_ratings: bool = False
    """Whether a known user's low ratings count against similar items."""
    pivot: int = 0
    """The component that the filter halves for a typical user; 0 if that holds for all users."""
    typical_count: float = 1.0
    """How many items that user has had."""
    repeats: bool = False
    """Whether people come back to the same items."""
    repeat_weight: float = 0.0
    """What each recent visit adds to an item's score."""
    origin: float = 0.0
    end: float = 0.0
    taste_half_life: float | None = None
    """Of a choice's weight in its user's taste."""
    visit_half_life: float | None = None
    item_half_life: float | None = None
    """Of a choice's weight in its item's popularity."""
    trend_power: float = 0.0
    """How far an item's rise or fall in popularity moves its scores."""


def faded(ages: Array, half_life: float | None) -> Array:
    """Return what is left of a weight of 1 at each age."""
    if half_life is None:
        return np.ones(len(ages), np.float32)
    return np.asarray(np.exp2(ages / -half_life), np.float32)
