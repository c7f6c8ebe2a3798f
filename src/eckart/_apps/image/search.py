"""Finding the quantiser's step that just meets a target."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eckart._apps.image.patches import COARSEST, FINEST
from eckart._base.types import Array

STEPS = np.geomspace(FINEST, COARSEST, 113)
DEAD_ZONE = 0.72  # in steps; smaller coefficients end as zero
MAX_TRIALS = 8


class Forecast(NamedTuple):
    """For each of STEPS, per sample: rough figures whose slopes are about right."""

    log_error: Array
    log_bytes: Array


def forecast(coefficients: Array) -> Forecast:
    sizes = abs(coefficients.ravel()[::5]).clip(1e-3) / DEAD_ZONE
    bins = (
        (np.log(sizes / FINEST) / math.log(STEPS[1] / FINEST) + 1).astype(int).clip(0, len(STEPS))
    )
    shares = np.bincount(bins, minlength=len(STEPS) + 1) / len(bins)
    lost = np.bincount(bins, (DEAD_ZONE * sizes) ** 2, len(STEPS) + 1).cumsum()[:-1] / len(bins)
    kept = shares[::-1].cumsum()[::-1][1:]
    tilt = 1e-3 * np.log(STEPS)  # so that both can be inverted
    return Forecast(np.log(lost + kept * STEPS**2 / 11) + tilt, np.log(0.6 * kept + 1e-5) - tilt)


def step_for(curve: Array, value: float) -> float:
    """Where a curve over STEPS, rising or falling, has this value."""
    sign = 1 if curve[-1] > curve[0] else -1
    return float(
        np.exp(np.interp(sign * value, np.maximum.accumulate(sign * curve), np.log(STEPS)))
    )


def search(
    trial: Callable[[float], tuple[float, bytes]], curve: Array, limit: float, slack: float
) -> bytes | None:
    """The file whose measure comes nearest below ``limit``, or None if none gets there.

    ``trial`` gives a step's measure and file. Each trial shifts ``curve``, its forecast, onto the
    truth; where that leads outside the steps known to pass and to fail, those are bisected.
    """
    aim, rising = limit - slack / 2, curve[-1] > curve[0]
    safest, boldest = (FINEST, COARSEST) if rising else (COARSEST, FINEST)
    step, passed, failed, trials = step_for(curve, aim), 0.0, 0.0, 0
    best: tuple[float, bytes | None] = -math.inf, None
    while True:
        measure, data = trial(step)
        trials += 1
        if measure <= limit:
            passed, best = step, (measure, data) if measure >= best[0] else best
        else:
            failed = step
        ends = math.isclose(step, safest if measure > limit else boldest, rel_tol=1e-6)
        if ends or (passed and (best[0] >= limit - slack or trials >= MAX_TRIALS)):
            return best[1]
        expected = float(np.interp(math.log(step), np.log(STEPS), curve))
        # While every trial falls on one side, reach further each time.
        reach = 1 if passed and failed else max(trials - 1, 1) ** 2
        step = (
            step_for(curve, expected + reach * (aim - measure))
            if trials < 2 * MAX_TRIALS
            else safest
        )
        if passed and failed and not min(passed, failed) < step < max(passed, failed):
            step = math.sqrt(passed * failed)
