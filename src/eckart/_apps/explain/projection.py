"""Two columns as points, and the axis that passes nearest to them all."""

import math

from eckart._apps.explain.steps import (
    Section,
    Step,
    format_angle,
    format_number,
    format_numbers,
    without_rounding,
)
from eckart._base.spans import spread_rows
from eckart._base.types import Array
from eckart._engine.svd import svd

MAX_POINTS = 400  # on the page, which draws them all again at each turn of the axis
MAX_LISTED = 12  # coordinates in the text


def section(A: Array) -> Section:
    """Describe the best axis through the origin, and how much worse the others are."""
    result = svd(A)
    along, across = without_rounding(result.s)
    x, y = direction = result.Vt[0]
    best_angle = math.degrees(math.atan2(y, x))
    coordinates = format_numbers(result.scores[:, 0], most=MAX_LISTED)
    worse = [format_number(_squared_error(along, across, turn)) for turn in (10, 45, 90)]
    steps = [
        Step(
            "Each row is a point. Of all axes through the origin, the one at "
            f"{format_angle(best_angle)} passes nearest to them: the first right singular vector, "
            f"({format_numbers(direction)})."
        ),
        Step(
            f"Their coordinates along it are {coordinates}. "
            f"That spread, {format_number(along)}, is the first singular value."
        ),
        Step(
            f"Their squared distances from it add up to {format_number(across**2)}, the second "
            f"value squared. Turned away by 10°, 45° and 90°, the axis has {', '.join(worse)}."
        ),
    ]
    data = {
        "points": A[spread_rows(len(A), MAX_POINTS)].tolist(),
        "count": len(A),
        "bestAngle": best_angle,
        "along": float(along),
        "across": float(across),
    }
    return Section("The best axis", steps, data)


def _squared_error(along: float, across: float, turn: float) -> float:
    """Sum the squared distances from an axis that is ``turn`` degrees away from the best.

    ``along`` and ``across`` are the two singular values.
    """
    return across**2 + (along**2 - across**2) * math.sin(math.radians(turn)) ** 2
