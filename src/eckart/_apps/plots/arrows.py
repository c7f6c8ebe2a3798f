"""The data's columns in the plane of two components: in a biplot, and in the correlation circle."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from numpy.typing import ArrayLike

from eckart._apps.plots.arguments import require_components
from eckart._apps.plots.columns import column_names
from eckart._apps.plots.labels import write_names
from eckart._apps.plots.scatter import MAX_NAMED, draw_points, name_axes, scatter
from eckart._apps.plots.style import BLUE, GREY, INK, ORANGE, shortened, styled_axes
from eckart._apps.shared.view import Plottable, view_of
from eckart._base.errors import InputError
from eckart._base.types import Array

CHARACTER_SHARE = 0.022  # of the cloud's width, roughly
MAX_CATEGORIES = 40
CIRCLE_MARGIN = 1.5  # across, to leave room for names
CIRCLE_TICKS = (-1, -0.5, 0, 0.5, 1)
ARROW_REACH = 0.9  # the longest arrow, over the distance of the farthest point
MAX_CANDIDATE_ARROWS = 5000  # only the longest are looked at
# Where arrows must be chosen, these are the least length and the least distance between two tips,
# as shares of the longest arrow.
MIN_ARROW_LENGTH = 0.4
MIN_ARROW_GAP = 0.25


def biplot(
    result: Plottable,
    groups: ArrayLike | None = None,
    *,
    components: tuple[int, int] = (0, 1),
    columns: Sequence[str] | None = None,
    top: int = 12,
    rows: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the rows as points, and the columns that weigh most in their plane as arrows.

    An arrow is the column's loadings times the components' deviations, so the cosine between two
    is about their columns' correlation. All are stretched alike, to the size of the cloud.
    Categories, and the columns of a table of counts, are points on the same scale as the rows.
    Supplementary ones are hollow.

    Parameters
    ----------
    result : Decomposition, Reduction, TableModel, PCA or TruncatedSVD
        What `svd` or `reduce` returned, or a fitted model.
    groups : array_like, optional
        A label or a number for each row, which sets its colour. By default, a reduction's own
        groups.
    components : (int, int), default (0, 1)
        The components to plot across and up, counting from 0.
    columns : sequence of str, optional
        A name for each column. By default, those that the data had.
    top : int, default 12
        The most arrows to draw. If there are more columns than this, short arrows are left out,
        and so are those that would lie on a longer one.
    rows : matrix or table, optional
        Rows to project and plot in place of the result's own. A model keeps none, so it needs them.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn in.

    Raises
    ------
    InputError
        If the rank is below 2 or a component beyond it, ``groups`` or ``columns`` has the wrong
        length, or a model comes without ``rows``.

    Examples
    --------
    >>> result = eckart.svd([[3, 0], [-3, 0], [0, 1], [0, -1]], center=True)
    >>> ax = eckart.plot.biplot(result, columns=["length", "width"])
    >>> sorted(text.get_text() for text in ax.texts if text.get_text())
    ['length', 'width']
    """
    view = view_of(result)
    ax = styled_axes(ax)
    if view.rank < 2:
        raise InputError("A biplot needs two components. Decompose again with a higher rank.")
    points = draw_points(result, view, rows, components)
    scatter(ax, view, points, groups, components=components, opacity=0.45, ellipses=False)

    places = view.arrows[:, list(components)].real
    names = np.array(column_names(view, columns), object)
    is_point = np.zeros(len(places), bool) if view.is_point is None else view.is_point
    directions = places[~is_point]
    chosen = _chosen_arrows(directions, top)
    longest = _lengths(directions).max(initial=0) or 1
    tips = directions[chosen] * ARROW_REACH * _lengths(points).max() / longest
    _draw_arrows(ax, tips)

    # The categories that weigh most come first, since a name is left out where there is no room.
    weights = _lengths(view.loadings[is_point][:, list(components)].real)
    heaviest = np.flatnonzero(is_point)[np.argsort(-weights, stable=True)[:MAX_CATEGORIES]]
    if len(heaviest):
        ax.scatter(
            places[heaviest, 0], places[heaviest, 1], marker="^", s=36, color=INK, linewidths=0
        )
    extra_names, extra = _in_plane(view.extra_points, components, MAX_CATEGORIES)
    if extra_names:
        ax.scatter(extra[:, 0], extra[:, 1], marker="D", s=30, facecolors="white", edgecolors=INK)

    arrow_names = names[~is_point][chosen]
    _make_room(ax, tips, arrow_names, width=float(np.ptp(points[:, 0])))
    taken = write_names(ax, tips, arrow_names, font_size=9, at_arrows=True)
    taken = write_names(ax, extra, extra_names, font_size=8, taken=taken)
    taken = write_names(ax, places[heaviest], names[heaviest], font_size=8, taken=taken)
    if is_point.all() and rows is None and view.names is not None and len(points) <= MAX_NAMED:
        write_names(ax, points, view.names, font_size=7, taken=taken, colour=BLUE)
    return ax


def correlations(
    result: Plottable,
    *,
    components: tuple[int, int] = (0, 1),
    top: int = 25,
    ax: Axes | None = None,
) -> Axes:
    """Plot the correlation circle: each column as an arrow to its correlations with two components.

    An arrow that reaches the circle lies wholly in this plane. Supplementary columns are orange.

    Parameters
    ----------
    result : Reduction
        What `reduce` returned.
    components : (int, int), default (0, 1)
        The components to plot across and up, counting from 0.
    top : int, default 25
        The most arrows to draw, chosen as in `biplot`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn in.

    Raises
    ------
    InputError
        If the result is no reduction, or a component is beyond its rank.

    Examples
    --------
    >>> reduction = eckart.reduce({"x": [1, 2, 6, 7], "y": [10, 50, 30, 80]})
    >>> ax = eckart.plot.correlations(reduction)
    >>> sorted(text.get_text() for text in ax.texts if text.get_text())
    ['x', 'y']
    """
    view = view_of(result)
    if view.correlations is None:
        raise InputError("The correlation circle needs the table. Give what reduce returned.")
    require_components(view, components)
    ax = styled_axes(ax)
    ax.add_patch(Circle((0, 0), 1, fill=False, color=GREY, linewidth=1))
    name_axes(ax, view, components)

    tips = view.correlations[:, list(components)]
    chosen = _chosen_arrows(tips, top)
    extra_names, extra_tips = _in_plane(view.extra_arrows, components, top)
    _draw_arrows(ax, tips[chosen])
    _draw_arrows(ax, extra_tips, ORANGE)
    ax.set_aspect("equal", adjustable="box")
    ax.set(xlim=(-CIRCLE_MARGIN, CIRCLE_MARGIN), ylim=(-1.1, 1.1))
    ax.set(xticks=CIRCLE_TICKS, yticks=CIRCLE_TICKS)
    names = np.array(column_names(view, None), object)[chosen]
    taken = write_names(ax, tips[chosen], names, font_size=9, at_arrows=True)
    write_names(
        ax, extra_tips, extra_names, font_size=9, at_arrows=True, taken=taken, colour=ORANGE
    )
    return ax


def _in_plane(
    named: dict[str, Array], components: tuple[int, int], most: int
) -> tuple[list[str], Array]:
    """Return the first names, and their places on two components."""
    names = list(named)[:most]
    return names, np.array([named[name][list(components)] for name in names]).reshape(-1, 2)


def _make_room(ax: Axes, tips: Array, names: Array, width: float) -> None:
    """Widen the axes for the names beyond the arrows. ``width`` is that of the cloud of points."""
    lengths = np.array([len(shortened(name)) for name in names])
    ends = tips.copy()
    ends[:, 0] += np.sign(tips[:, 0]) * lengths * CHARACTER_SHARE * width
    ax.update_datalim(ends)


def _chosen_arrows(weights: Array, top: int) -> list[int]:
    """Choose up to ``top`` columns, longest first. Of too many, take long ones that lie apart."""
    lengths = _lengths(weights)
    candidates: list[int] = np.argsort(-lengths, stable=True)[:MAX_CANDIDATE_ARROWS].tolist()
    if len(weights) <= top:
        return candidates
    longest = lengths.max()
    chosen: list[int] = []
    for column in candidates:
        if len(chosen) >= top or lengths[column] <= MIN_ARROW_LENGTH * longest:
            break
        gaps = _lengths(weights[chosen] - weights[column])
        if (gaps > MIN_ARROW_GAP * longest).all():
            chosen.append(column)
    return chosen


def _draw_arrows(ax: Axes, tips: Array, colour: str = INK) -> None:
    """Draw arrows from the origin, and leave room for their names."""
    arrow = {"arrowstyle": "-|>", "color": colour, "linewidth": 1, "shrinkA": 0, "shrinkB": 0}
    for tip in tips:
        ax.annotate("", xy=tip, xytext=(0, 0), arrowprops=arrow)
    ax.set_aspect("equal", adjustable="datalim")  # or the angles between arrows would mislead
    ax.update_datalim(1.25 * tips)
    ax.autoscale_view()


def _lengths(vectors: Array) -> Array:
    """The length of each (x, y)."""
    return np.asarray(np.hypot(vectors[:, 0], vectors[:, 1]))
