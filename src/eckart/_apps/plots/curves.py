"""The singular values and their running share, as curves over the components."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from eckart._apps.plots.style import BLUE, GREY, INK, ORANGE, styled_axes
from eckart._apps.shared.view import Plottable, view_of
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._base.validation import require_count

NEGLIGIBLE = 1e-10  # beside the largest value; smaller ones would stretch a logarithmic axis
STEEP = 20  # the largest value over the median, beyond which a linear axis flattens the rest
MAX_LABELLED_BARS = 20
MAX_LARGE_MARKERS = 40  # more would touch each other


def spectrum(result: Plottable, *, rank: int | None = None, ax: Axes | None = None) -> Axes:
    """Plot the singular values, on a logarithmic axis if they fall steeply.

    Parameters
    ----------
    result : Decomposition, Reduction, TableModel, PCA or TruncatedSVD
        What `svd` or `reduce` returned, or a fitted model.
    rank : int, optional
        The values beyond this many are grey. By default, the result's own rank.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn in.

    Raises
    ------
    InputError
        If ``rank`` is beyond the values that the result holds.

    Examples
    --------
    >>> result = eckart.svd(np.diag([500.0, 20, 3, 2, 1]))
    >>> ax = eckart.plot.spectrum(result, rank=2)
    >>> ax.get_yscale()
    'log'
    >>> ax.figure.savefig("spectrum.png")
    """
    view = view_of(result)
    ax = styled_axes(ax)
    _draw_curve(ax, view.values, view.rank if rank is None else rank)
    positive = view.values[view.values > NEGLIGIBLE * view.values.max(initial=0)]
    if len(positive) and positive[0] > STEEP * np.median(positive):
        ax.set(yscale="log", ylim=(positive[-1] / 2, positive[0] * 2))
    else:
        ax.set_ylim(bottom=0)
    ax.set(xlabel="component", ylabel="singular value")
    return ax


def scree(result: Plottable, *, top: int = 15, ax: Axes | None = None) -> Axes:
    """Plot each component's share of the variance as a bar. Those that are dropped are grey.

    Parameters
    ----------
    result : Decomposition, Reduction, TableModel, PCA or TruncatedSVD
        What `svd` or `reduce` returned, or a fitted model.
    top : int, default 15
        The most bars to draw.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn in.

    Examples
    --------
    >>> ax = eckart.plot.scree(eckart.svd([[3, 0], [4, 5]]))
    >>> [text.get_text() for text in ax.texts]
    ['90.0', '10.0']
    """
    view = view_of(result)
    ax = styled_axes(ax)
    percents = 100 * np.diff(view.cumulative[: require_count(top, "top")], prepend=0)
    numbers = np.arange(1, len(percents) + 1)
    bars = ax.bar(numbers, percents, 0.75, color=np.where(numbers <= view.rank, BLUE, GREY))
    if len(bars) <= MAX_LABELLED_BARS:
        ax.bar_label(bars, fmt="%.1f", padding=2, fontsize=8, color=INK)
        ax.set_xticks(numbers)
    ax.set(xlabel="component", ylabel=f"percent of the {view.whole}")
    return ax


def cumulative_energy(
    result: Plottable, *, rank: int | None = None, ax: Axes | None = None
) -> Axes:
    """Plot the share of the energy, or of the variance, that the first components hold.

    Parameters
    ----------
    result : Decomposition, Reduction, TableModel, PCA or TruncatedSVD
        What `svd` or `reduce` returned, or a fitted model.
    rank : int, optional
        The rank to mark with its share. By default, the result's own.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn in.

    Raises
    ------
    InputError
        If ``rank`` is beyond the values that the result holds.

    Examples
    --------
    >>> ax = eckart.plot.cumulative_energy(eckart.svd([[3, 0], [4, 5]]), rank=1)
    >>> ax.texts[0].get_text()
    'rank 1: 90.0%'
    """
    view = view_of(result)
    ax = styled_axes(ax)
    if rank is None:
        rank = view.rank
    _draw_curve(ax, view.cumulative, rank)
    if rank:
        _mark_rank(ax, view.cumulative, rank)
    ax.set(xlabel="components kept", ylabel=f"share of the {view.whole}", ylim=(0, 1.04))
    ax.yaxis.set_major_formatter(PercentFormatter(xmax=1))
    return ax


def _draw_curve(ax: Axes, heights: Array, rank: int) -> None:
    """Draw a height for each component: the first ``rank`` in blue, and the rest in grey."""
    if not 0 <= rank <= len(heights):
        raise InputError(f"rank={rank} is out of range. Give one from 0 to {len(heights)}.")
    numbers = np.arange(1, len(heights) + 1)
    marker_size = 5 if len(heights) <= MAX_LARGE_MARKERS else 3
    ax.plot(numbers, heights, "o-", color=GREY, markersize=marker_size, linewidth=1)
    ax.plot(numbers[:rank], heights[:rank], "o-", color=BLUE, markersize=marker_size, linewidth=1.5)
    whole_numbers = MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
    ax.xaxis.set_major_locator(whole_numbers)


def _mark_rank(ax: Axes, cumulative: Array, rank: int) -> None:
    """Draw a line up to the curve at ``rank``, and write the share on the side that has room."""
    share = cumulative[rank - 1]
    near_right_edge = rank > 0.6 * len(cumulative)
    ax.vlines(rank, 0, share, colors=ORANGE, linestyles="dashed", linewidth=1)
    ax.annotate(
        f"rank {rank}: {share:.1%}",
        xy=(rank, 0),
        xytext=(-6 if near_right_edge else 6, 8),
        textcoords="offset points",
        ha="right" if near_right_edge else "left",
        color=ORANGE,
    )
