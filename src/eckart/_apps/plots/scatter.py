"""The rows as points in the plane of two components."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from eckart._apps.plots.arguments import one_each, projected, require_components
from eckart._apps.plots.groups import draw_groups
from eckart._apps.plots.labels import write_names
from eckart._apps.plots.style import BLUE, GREY, styled_axes
from eckart._apps.shared.view import Plottable, View, view_of
from eckart._base.devices import to_host
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition

MAX_NAMED = 60  # more points than this leave no room for their names
MAX_VECTOR_POINTS = 5000  # more are drawn as a bitmap, which keeps an SVG or a PDF small


def scores(
    result: Plottable,
    groups: ArrayLike | None = None,
    *,
    components: tuple[int, int] = (0, 1),
    names: Sequence[str] | None = None,
    ellipses: bool = False,
    rows: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot each row as a point in the plane of two components.

    A result of rank 1 is plotted against the order of the rows.

    Parameters
    ----------
    result : Decomposition, Reduction, TableModel, PCA or TruncatedSVD
        What `svd` or `reduce` returned, or a fitted model.
    groups : array_like, optional
        A label or a number for each row, which sets its colour. By default, a reduction's own
        groups.
    components : (int, int), default (0, 1)
        The components to plot across and up, counting from 0.
    names : sequence of str, optional
        A name for each row, written beside up to 60 points. By default, a reduction's own names.
    ellipses : bool, default False
        Draw around each group the ellipse that would hold 95% of it, if it is normal.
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
        If a component is beyond the rank, ``groups`` or ``names`` has the wrong length, or a model
        comes without ``rows``.

    Examples
    --------
    >>> result = eckart.svd([[3, 0], [-3, 0], [0, 1], [0, -1]], center=True)
    >>> ax = eckart.plot.scores(result, ["far", "far", "near", "near"])
    >>> ax.get_xlabel()
    'PC1 (90.0% of the variance)'
    """
    view = view_of(result)
    ax = styled_axes(ax)
    points = draw_points(result, view, rows, components)
    scatter(ax, view, points, groups, components=components, opacity=0.85, ellipses=ellipses)
    if names is None and rows is None:
        names = view.names
    if names is not None and len(points) <= MAX_NAMED:
        write_names(ax, points, one_each(names, len(points), "names"), font_size=7)
    return ax


def draw_points(result: Plottable, view: View, rows: Any, components: tuple[int, int]) -> Array:
    """Return the (x, y) at which to draw each of ``rows``, or of the result's own rows.

    A single component is drawn against the rows' order.
    """
    coordinates = _scores_of(result, view, rows)
    if view.rank == 1:
        row_numbers = np.arange(1, len(coordinates) + 1)
        return np.column_stack([np.asarray(to_host(coordinates)).real, row_numbers])
    require_components(view, components)
    return np.asarray(to_host(coordinates[:, list(components)])).real


def scatter(
    ax: Axes,
    view: View,
    points: Array,
    groups: ArrayLike | None,
    *,
    components: tuple[int, int],
    opacity: float,
    ellipses: bool,
) -> None:
    """Draw the points, coloured by ``groups`` or the view's own, and name the axes."""
    group_title = getattr(groups, "name", None)  # a data frame's column has one
    if groups is None and view.groups is not None and len(view.groups) == len(points):
        groups = view.groups
        group_title = view.group_title
    style: dict[str, Any] = {
        "s": _marker_area(len(points)),
        "alpha": opacity,
        "linewidths": 0,
        "rasterized": len(points) > MAX_VECTOR_POINTS,
    }
    if groups is None:
        ax.scatter(*points.T, color=BLUE, **style)
    else:
        group_of_each = np.asarray(one_each(groups, len(points), "groups"))
        draw_groups(
            ax, points, group_of_each, group_title, style, ellipses=ellipses and view.rank > 1
        )

    if view.rank == 1:
        ax.set(xlabel=view.titles[0], ylabel="row")
    else:
        name_axes(ax, view, components)


def name_axes(ax: Axes, view: View, components: tuple[int, int]) -> None:
    """Name each axis with its component's share, and draw the axes through a meaningful origin."""
    across, up = components
    ax.set(xlabel=_axis_title(view, across), ylabel=_axis_title(view, up))
    if view.centred:  # the origin is then the mean row
        ax.axhline(0, color=GREY, linewidth=0.6, zorder=0)
        ax.axvline(0, color=GREY, linewidth=0.6, zorder=0)


def _scores_of(result: Plottable, view: View, rows: Any) -> Any:
    """Find the scores to draw. They may be on a device or a cluster."""
    if rows is not None:
        return projected(result, rows)
    if view.scores is not None:
        return view.scores
    if isinstance(result, Decomposition):
        return result.scores
    raise InputError("A model keeps no rows. Give the ones to draw, as rows=X.")


def _marker_area(point_count: int) -> float:
    """Choose an area in square points, which shrinks as the plot gets crowded."""
    return float(np.clip(300 / math.sqrt(point_count), 4, 30))


def _axis_title(view: View, component: int) -> str:
    return f"{view.titles[component]} ({view.shares[component]:.1%} of the {view.whole})"
