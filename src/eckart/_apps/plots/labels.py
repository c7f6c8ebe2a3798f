"""Writing names beside points so that no name covers another.

Lengths here are in typographic points, as font sizes are.
"""

from collections.abc import Iterable
from typing import NamedTuple

from matplotlib.axes import Axes

from eckart._apps.plots.style import INK, PLAIN_TEXT, shortened
from eckart._base.types import Array

POINTS_PER_INCH = 72
CHARACTER_WIDTH = 0.56  # on average, in font sizes


class _Placing(NamedTuple):
    """Where a name may stand beside its point."""

    alignment: str
    share_on_left: float  # of its width
    nudge: float  # to the right
    lifts: tuple[float, ...]  # the heights above the point to try in turn, in font sizes


_AT_A_POINT = _Placing("center", share_on_left=0.5, nudge=0, lifts=(1, -1.1, 2.1, -2.2))
_ARROW_LIFTS = (0.7, -0.7, 1.8, -1.8, 2.9, -2.9, 4)


class Box(NamedTuple):
    """The room that a name takes. It is one font size high."""

    left: float
    middle: float
    width: float


def write_names(
    ax: Axes,
    points: Array,
    names: Iterable[object],
    *,
    font_size: int,
    at_arrows: bool = False,
    taken: Iterable[Box] = (),
    colour: str = INK,
) -> list[Box]:
    """Write each name at the first place where it covers no earlier one, or else leave it out.

    With ``at_arrows``, the points are the tips of arrows from the origin. Their names are bold,
    and stand on the far side. Returns the room that is taken, with what was ``taken`` before.
    """
    # The limits and the aspect must be final before data are converted to lengths.
    ax.autoscale_view()
    ax.apply_aspect()
    taken = list(taken)
    for point, name in zip(points, names, strict=True):
        text = shortened(name)
        placing = _beyond_arrow(point) if at_arrows else _AT_A_POINT
        x, y = ax.transData.transform(point) * POINTS_PER_INCH / ax.figure.dpi
        width = CHARACTER_WIDTH * font_size * len(text)
        for lift in placing.lifts:
            rise = font_size * lift
            box = Box(left=x - placing.share_on_left * width, middle=y + rise, width=width)
            if all(_apart(box, other, font_size) for other in taken):
                taken.append(box)
                ax.annotate(
                    text,
                    xy=point,
                    xytext=(placing.nudge, rise),
                    textcoords="offset points",
                    ha=placing.alignment,
                    va="center",
                    color=colour,
                    fontsize=font_size,
                    fontweight="bold" if at_arrows else None,
                    **PLAIN_TEXT,
                )
                break
    return taken


def _beyond_arrow(tip: Array) -> _Placing:
    """Place a name on the side of a tip that faces away from the origin."""
    x, y = tip
    lifts = _ARROW_LIFTS if y >= 0 else tuple(-lift for lift in _ARROW_LIFTS)
    if x >= 0:
        return _Placing("left", share_on_left=0, nudge=2, lifts=lifts)
    return _Placing("right", share_on_left=1, nudge=-2, lifts=lifts)


def _apart(a: Box, b: Box, height: float) -> bool:
    on_other_lines = abs(a.middle - b.middle) > height
    side_by_side = a.left > b.left + b.width or b.left > a.left + a.width
    return on_other_lines or side_by_side
