"""Finding the quantiser's step that just meets a target.

A *measure* is the logarithm of what must stay below a limit: a file's squared error, or its size.
A *curve* forecasts the measure at each of STEPS.
"""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eckart._apps.image.patches import COARSEST, FINEST
from eckart._base.types import Array

STEPS = np.geomspace(FINEST, COARSEST, 113)  # eight to each doubling
LOG_STEPS = np.log(STEPS)
MAX_TRIALS = 8  # after these, a search takes the best file that passes

# The forecast's rough model of the quantiser.
DEAD_ZONE = 0.72  # in steps; smaller coefficients end as zero
ROUNDING_DIVISOR = 11  # the others err by step² over this; plain rounding would give 12
BYTES_PER_COEFFICIENT = 0.6  # for each that is not zero
FORECAST_STRIDE = 5  # one coefficient in this many is looked at


class Forecast(NamedTuple):
    """Curves for one sample of the image: rough figures whose slopes are about right."""

    log_error: Array
    log_bytes: Array


class Trial(NamedTuple):
    """The file that one step gives, and its measure."""

    measure: float
    data: bytes


def forecast(coefficients: Array) -> Forecast:
    """Forecast the error and the size at every step, from a histogram of some coefficients."""
    magnitudes = abs(coefficients.ravel()[::FORECAST_STRIDE]).clip(1e-3)
    vanishing_steps = magnitudes / DEAD_ZONE
    # A coefficient's bin is the index of the first of STEPS at which it ends as zero.
    positions = np.log(vanishing_steps / FINEST) / math.log(STEPS[1] / FINEST)
    bins = (positions + 1).astype(int).clip(0, len(STEPS))
    shares = np.bincount(bins, minlength=len(STEPS) + 1) / len(bins)
    squares = (DEAD_ZONE * vanishing_steps) ** 2
    energies = np.bincount(bins, weights=squares, minlength=len(STEPS) + 1)

    energy_lost = energies.cumsum()[:-1] / len(bins)
    share_kept = np.cumsum(shares[::-1])[::-1][1:]
    errors = energy_lost + share_kept * STEPS**2 / ROUNDING_DIVISOR
    sizes = BYTES_PER_COEFFICIENT * share_kept + 1e-5  # never 0, for the logarithm
    tilt = 1e-3 * LOG_STEPS  # so that no curve is flat anywhere, and both can be inverted
    return Forecast(log_error=np.log(errors) + tilt, log_bytes=np.log(sizes) - tilt)


def step_for(curve: Array, measure: float) -> float:
    """Return the step at which a curve, rising or falling, has this measure."""
    sign = 1 if _rises(curve) else -1
    never_falling = np.maximum.accumulate(sign * curve)
    log_step = np.interp(sign * measure, never_falling, LOG_STEPS)
    return float(np.exp(log_step))


def search(
    try_step: Callable[[float], Trial], curve: Array, *, limit: float, slack: float
) -> bytes | None:
    """Return the file whose measure comes nearest below ``limit``, or None if none gets there.

    A measure within ``slack`` of the limit is near enough. Each trial shifts the curve onto the
    truth. Where that leads outside the steps known to pass and to fail, those are bisected.
    """
    aim = limit - slack / 2
    safest_step = FINEST if _rises(curve) else COARSEST
    boldest_step = COARSEST if _rises(curve) else FINEST
    best: Trial | None = None
    passing_step: float | None = None
    failing_step: float | None = None
    step = step_for(curve, aim)
    for count in itertools.count(1):
        trial = try_step(step)
        if trial.measure <= limit:
            passing_step = step
            furthest_step = boldest_step
            if best is None or trial.measure >= best.measure:
                best = trial
        else:
            failing_step = step
            furthest_step = safest_step
        if math.isclose(step, furthest_step, rel_tol=1e-6):
            break
        if best is not None and (best.measure >= limit - slack or count >= MAX_TRIALS):
            break

        expected = float(np.interp(math.log(step), LOG_STEPS, curve))
        miss = aim - trial.measure
        if passing_step is not None and failing_step is not None:
            step = step_for(curve, expected + miss)
            if not min(passing_step, failing_step) < step < max(passing_step, failing_step):
                step = math.sqrt(passing_step * failing_step)
        elif count < 2 * MAX_TRIALS:
            # While every trial falls on one side, reach further each time.
            reach = max(count - 1, 1) ** 2
            step = step_for(curve, expected + reach * miss)
        else:
            step = safest_step
    return None if best is None else best.data


def _rises(curve: Array) -> bool:
    return bool(curve[-1] > curve[0])
