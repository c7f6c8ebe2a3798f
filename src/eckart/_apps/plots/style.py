"""The look that all plots share: their colours, their axes, and how names are written."""

from typing import Any

from matplotlib.axes import Axes

from eckart._base.errors import printable

BLUE = "#2166ac"
ORANGE = "#d6602a"
GREY = "#b4bac1"
INK = "#30363c"

# For any text that comes from the user: a name with two dollar signs is no formula.
PLAIN_TEXT: dict[str, Any] = {"parse_math": False}


def styled_axes(ax: Axes | None) -> Axes:
    """Return ``ax``, or the axes of a new figure, without a top or a right border."""
    if ax is None:
        from matplotlib import pyplot  # pages bring their own axes, and so need no backend

        _, ax = pyplot.subplots(layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def shortened(name: object, length: int = 28) -> str:
    """Write a name in at most ``length`` printable characters."""
    text = printable(str(name)[: length + 1])
    if len(text) <= length:
        return text
    return text[: length - 1] + "…"
