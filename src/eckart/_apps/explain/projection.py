"""Two columns as points, and the axis that passes nearest to them all."""

from __future__ import annotations

import math

from eckart._apps.explain.steps import Section, Step, degrees, figure, figures
from eckart._base.spans import spread_rows
from eckart._base.types import Array
from eckart._engine.svd import svd

MAX_POINTS, LISTED = 400, 12


def section(A: Array) -> Section:
    result = svd(A)
    (x, y), (along, across) = result.Vt[0], result.s * (result.s > 1e-12 * result.s[0])
    best = math.degrees(math.atan2(y, x))
    turned = (
        across**2 + (along**2 - across**2) * math.sin(math.radians(t)) ** 2 for t in (10, 45, 90)
    )
    coordinates = figures(result.scores[:LISTED, 0]) + ", ..." * (len(A) > LISTED)
    steps = [
        Step(
            f"Each row is a point. Of all axes through the origin, the one at {degrees(best)} "
            f"passes nearest to them: the first right singular vector, ({figures(result.Vt[0])})."
        ),
        Step(
            f"Their coordinates along it are {coordinates}. "
            f"That spread, {figure(along)}, is the first singular value."
        ),
        Step(
            f"Their squared distances from it add up to {figure(across**2)}, the second "
            "value squared. "
            f"Turned away by 10°, 45° and 90°, the axis has {', '.join(map(figure, turned))}."
        ),
    ]
    data = {
        "points": A[spread_rows(len(A), MAX_POINTS)].tolist(),
        "count": len(A),
        "best": best,
        "along": float(along),
        "across": float(across),
    }
    return Section("The best axis", steps, data)
