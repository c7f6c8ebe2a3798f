"""The weights of the data's columns in the components: as bars, as a curve, or as arrows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from eckart._apps.plots.arguments import one_each, require_components
from eckart._apps.plots.labels import write_names
from eckart._apps.plots.scatter import draw_points, scatter
from eckart._apps.plots.style import BLUE, GREY, INK, ORANGE, PLAIN_TEXT, shortened, styled_axes
from eckart._apps.shared.view import Plottable, View, view_of
from eckart._base.errors import InputError
from eckart._base.types import Array

# Weights are drawn as a curve where there are many, and their squared steps from one column to
# the next add up to little beside their squares. For unrelated columns that ratio is about 2.
MAX_BARS_ONLY = 40
MAX_ROUGHNESS = 0.2

ARROW_REACH = 0.9  # the longest arrow, over the distance of the farthest point
MAX_CANDIDATE_ARROWS = 5000  # only the longest are looked at
# Where arrows must be chosen, these are the least length and the least distance between two tips,
# as shares of the longest arrow.
MIN_ARROW_LENGTH = 0.4
MIN_ARROW_GAP = 0.25


def loadings(
    result: Plottable,
    component: int = 0,
    *,
    columns: Sequence[str] | None = None,
    top: int = 12,
    ax: Axes | None = None,
) -> Axes:
    """Plot the columns' weights in one component.

    The heaviest are drawn as bars. Where the weights run smoothly over more than 40 columns, as
    in a spectrum, all are drawn as a curve.

    Parameters
    ----------
    result : Decomposition, Reduction, TableModel, PCA or TruncatedSVD
        What `svd` or `reduce` returned, or a fitted model.
    component : int, default 0
        The component, counting from 0.
    columns : sequence of str, optional
        A name for each column. By default, those that the data had.
    top : int, default 12
        The most bars to draw.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn in.

    Raises
    ------
    InputError
        If the component is beyond the rank, or ``columns`` has the wrong length.

    Examples
    --------
    >>> result = eckart.svd([[1, 8, -4], [2, 16, -8]], rank=1)
    >>> ax = eckart.plot.loadings(result, columns=["age", "income", "debt"], top=2)
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['debt', 'income']
    """
    view = view_of(result)
    ax = styled_axes(ax)
    require_components(view, [component])
    weights = view.loadings[:, component].real
    names = _column_names(view, columns)
    title = f"weight in {view.titles[component]}"
    if _runs_smoothly(weights):
        _draw_curve(ax, weights, names)
        ax.set_ylabel(title)
    else:
        _draw_bars(ax, weights, names, top)
        ax.set_xlabel(title)
    return ax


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
    scatter(ax, view, points, groups, components=components, opacity=0.45)

    weights = view.loadings[:, list(components)].real
    chosen = _chosen_arrows(weights, top)
    farthest_point = _lengths(points).max()
    longest_arrow = _lengths(weights).max() or 1
    tips = weights[chosen] * ARROW_REACH * farthest_point / longest_arrow
    _draw_arrows(ax, tips)
    names = _column_names(view, columns)
    write_names(ax, tips, [names[column] for column in chosen], font_size=9, at_arrows=True)
    return ax


def _column_names(view: View, given: Sequence[str] | None) -> Sequence[str]:
    """Take the names that were given, else the data's own, else number the columns."""
    count = len(view.loadings)
    names = view.columns if given is None else given
    if names is None:
        return [f"column {column}" for column in range(count)]
    return one_each(names, count, "columns")


def _runs_smoothly(weights: Array) -> bool:
    if len(weights) <= MAX_BARS_ONLY:
        return False
    return bool(np.sum(np.diff(weights) ** 2) < MAX_ROUGHNESS * np.sum(weights**2))


def _draw_curve(ax: Axes, weights: Array, names: Sequence[str]) -> None:
    """Draw every weight in the columns' order, and name five of the columns."""
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.plot(weights, color=BLUE, linewidth=1.3)
    ticks = np.linspace(0, len(weights) - 1, 5).round().astype(int)
    ax.set_xticks(ticks, [shortened(names[column], 12) for column in ticks], **PLAIN_TEXT)


def _draw_bars(ax: Axes, weights: Array, names: Sequence[str], top: int) -> None:
    """Draw the ``top`` heaviest weights, from the most negative at the bottom."""
    heaviest = np.argsort(-abs(weights), stable=True)[:top]
    ascending = heaviest[np.argsort(weights[heaviest], stable=True)]
    lengths = weights[ascending]
    positions = range(len(ascending))
    ax.barh(positions, lengths, height=0.7, color=np.where(lengths > 0, BLUE, ORANGE))
    ax.set_yticks(positions, [shortened(names[column]) for column in ascending], **PLAIN_TEXT)
    ax.axvline(0, color=INK, linewidth=0.8)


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


def _draw_arrows(ax: Axes, tips: Array) -> None:
    """Draw arrows from the origin, and leave room for their names."""
    arrow = {"arrowstyle": "-|>", "color": INK, "linewidth": 1, "shrinkA": 0, "shrinkB": 0}
    for tip in tips:
        ax.annotate("", xy=tip, xytext=(0, 0), arrowprops=arrow)
    ax.set_aspect("equal", adjustable="datalim")  # or the angles between arrows would mislead
    ax.update_datalim(1.25 * tips)
    ax.autoscale_view()


def _lengths(vectors: Array) -> Array:
    """The length of each (x, y)."""
    return np.asarray(np.hypot(vectors[:, 0], vectors[:, 1]))
