"""Colouring points by their group, with a legend or a colour bar."""

import math
from collections import Counter
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.patches import Ellipse

from eckart._apps.plots.style import BLUE, GREY, ORANGE, PLAIN_TEXT, shortened
from eckart._base.types import Array

COLOURS = (
    BLUE,
    ORANGE,
    "#2a9d6f",  # green
    "#9a4fb0",  # purple
    "#e0b000",  # yellow
    "#45b3d8",  # light blue
    "#8c5a3c",  # brown
    "#e377b2",  # pink
    "#22282e",  # black
    "#9bc53d",  # lime
)
MARKERS = "o^sDv"
MAX_GROUPS = 20  # in a legend
ELLIPSE_SHARE = 0.95
LEAST_FOR_ELLIPSE = 4  # points
MAX_SHAPED_POINTS = 500  # more are drawn too small for their shapes to tell them apart
LEGEND_MARKER_AREA = 30  # in square points, however small the plot's own markers are


def draw_groups(
    ax: Axes,
    points: Array,
    groups: Array,
    title: object,
    style: dict[str, Any],
    ellipses: bool = False,
) -> None:
    """Draw points in the colours of their groups. ``style`` holds options for ``scatter``.

    Numbers of many values get a colour bar. Otherwise the commonest groups get a legend, and the
    rest are grey.
    """
    title = shortened(title or "")
    if groups.dtype.kind in "fiu" and len(np.unique(groups)) > MAX_GROUPS:
        coloured = ax.scatter(points[:, 0], points[:, 1], c=groups, **style)
        ax.figure.colorbar(coloured, ax=ax).set_label(title, **PLAIN_TEXT)
        return

    groups = groups.astype(str)
    commonest = [name for name, _ in Counter(groups.tolist()).most_common(MAX_GROUPS)]
    listed = sorted(commonest, key=_legend_order)
    handles = []
    labels = []
    for number, name in enumerate(listed):
        colour = COLOURS[number % len(COLOURS)] if name else GREY
        marker = _marker(number, len(points))
        handles.append(ax.scatter(*points[groups == name].T, color=colour, marker=marker, **style))
        labels.append(shortened(name) or "(none)")
        if ellipses and name:
            _draw_ellipse(ax, points[groups == name], colour)
    unlisted = ~np.isin(groups, listed)
    if unlisted.any():
        handles.append(ax.scatter(*points[unlisted].T, color=GREY, zorder=0.5, **style))
        labels.append("others")
    _add_legend(ax, handles, labels, title, marker_area=style["s"])


def _draw_ellipse(ax: Axes, points: Array, colour: str) -> None:
    """Outline the region of a normal distribution with the points' mean and covariance."""
    if len(points) < LEAST_FOR_ELLIPSE:
        return
    variances, axes = np.linalg.eigh(np.cov(points.T))
    radius = math.sqrt(-2 * math.log(1 - ELLIPSE_SHARE))  # chi-square with two degrees of freedom
    height, width = 2 * radius * np.sqrt(variances.clip(min=0))
    angle = math.degrees(math.atan2(axes[1, 1], axes[0, 1]))
    x, y = points.mean(axis=0)
    style = {"edgecolor": colour, "facecolor": (colour, 0.08), "linewidth": 1, "zorder": 0.8}
    ax.add_patch(Ellipse((x, y), width, height, angle=angle, **style))


def _legend_order(name: str) -> tuple[bool, int, str]:
    """Sort words by the alphabet, then whole numbers by their size, and the blank name last."""
    digit_count = len(name) if name.isdigit() else 0
    return name == "", digit_count, name


def _marker(group_number: int, point_count: int) -> str:
    """Give each group the next shape; among many points, only once the colours are used up."""
    if point_count > MAX_SHAPED_POINTS:
        return MARKERS[group_number // len(COLOURS)]
    return MARKERS[group_number % len(MARKERS)]


def _add_legend(
    ax: Axes, handles: list[PathCollection], labels: list[str], title: str, marker_area: float
) -> None:
    """Put a legend to the right of the axes."""
    legend = ax.legend(
        handles,
        [""] * len(handles),
        title=title or None,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize=8,
        title_fontsize=9,
        alignment="left",
        markerscale=math.sqrt(LEGEND_MARKER_AREA / marker_area),
    )
    # The labels are set afterwards, as Matplotlib drops an entry that starts with an underscore.
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **PLAIN_TEXT)
    legend.get_title().set(**PLAIN_TEXT)
