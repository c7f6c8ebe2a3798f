"""The weights of the data's columns in the components: as bars, or as a curve."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from eckart._apps.plots.arguments import one_each, require_components
from eckart._apps.plots.style import BLUE, GREY, INK, ORANGE, PLAIN_TEXT, shortened, styled_axes
from eckart._apps.shared.view import Plottable, View, view_of
from eckart._base.types import Array

# Weights are drawn as a curve where there are many, and their squared steps from one column to
# the next add up to little beside their squares. For unrelated columns that ratio is about 2.
MAX_BARS_ONLY = 40
MAX_ROUGHNESS = 0.2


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
    names = column_names(view, columns)
    title = f"weight in {view.titles[component]}"
    if _runs_smoothly(weights):
        _draw_curve(ax, weights, names)
        ax.set_ylabel(title)
    else:
        _draw_bars(ax, weights, names, top)
        ax.set_xlabel(title)
    return ax


def column_names(view: View, given: Sequence[str] | None) -> Sequence[str]:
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
