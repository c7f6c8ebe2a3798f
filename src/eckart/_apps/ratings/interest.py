"""How much each of a user's choices says about their taste: by its rating, amount and age."""

import numpy as np

from eckart._apps.ratings.habits import Habits, faded
from eckart._apps.ratings.pairs import Pairs, Rows
from eckart._apps.ratings.predictor import Scale
from eckart._base.types import Array

# The weights of the lowest rating, a middling one and the highest. Having chosen an item at all
# says much, so only a clear dislike counts against it.
RATING_WEIGHTS = (-0.25, 0.6, 1.0)
DISLIKE = -0.5  # that of a new user's lowest rating. They were asked, so a middling one is 0
AMOUNT_POWER = 0.25
LASTING = 0.05  # of a choice's weight, which no age takes away


def lasting_weights(pairs: Pairs, rows: Rows, scale: Scale | None) -> Array:
    """Weigh pairs by their amounts, and with a ``scale`` by their ratings."""
    weights = np.ones(rows.pointers[-1], np.float32)
    if scale is not None and scale.lowest < scale.highest:
        ratings = pairs.matrix.data[rows.places]
        # Where nobody gave less than 4, that is not the bottom of the scale.
        lowest = min(scale.lowest, 1) if scale.highest <= 10 else scale.lowest
        middle = min((lowest + scale.highest) / 2, scale.mean)
        ratings = np.where(np.isnan(ratings), scale.mean, ratings)
        weights[:] = np.interp(ratings, (lowest, middle, scale.highest), RATING_WEIGHTS)
    if pairs.amounts is not None and len(weights):
        amounts = pairs.amounts[rows.places]
        logarithms = np.log(np.where(amounts > 0, amounts, 1))
        weights *= np.exp(AMOUNT_POWER * (logarithms - rows.means(logarithms))) * (amounts > 0)
    return weights


def ages(pairs: Pairs, rows: Rows) -> Array:
    """How long before its user's latest event each pair was last seen."""
    if pairs.times is None or not rows.pointers[-1]:
        return np.zeros(rows.pointers[-1], np.float32)
    times = pairs.times[rows.places]
    return np.asarray(rows.spread(np.maximum, times) - times)


def current_weights(pairs: Pairs, rows: Rows, scale: Scale | None, habits: Habits) -> Array:
    """Do as `lasting_weights`, and shift each user's weight towards their latest choices."""
    weights = lasting_weights(pairs, rows, scale)
    if habits.taste_half_life is not None and len(weights):
        freshness = LASTING + faded(ages(pairs, rows), habits.taste_half_life)
        weights *= freshness / rows.means(freshness)
    return weights


def newcomers_weight(rating: float, scale: Scale) -> float:
    """Say how far a new user's rating draws similar items up, or if low, pushes them down."""
    neutral = min((scale.lowest + scale.highest) / 2, scale.mean)
    if neutral == scale.highest:  # all ratings were the same
        return 1
    weight = (float(rating) - neutral) / (scale.highest - neutral)
    return min(max(weight, DISLIKE), 1)
