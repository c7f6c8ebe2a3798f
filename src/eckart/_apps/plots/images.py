"""Rows that are images, shown above their approximations."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from eckart._apps.plots.arguments import expanded, projected, require_components
from eckart._apps.plots.style import styled_axes
from eckart._apps.shared.view import Plottable, view_of
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.inputs import dense_matrix

MAX_IMAGES = 12  # side by side
WHITE = 1


def reconstructions(
    result: Plottable,
    rows: Any,
    shape: Sequence[int] | None = None,
    *,
    ranks: Sequence[int] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Show rows as images, above their approximations at one or more ranks.

    Parameters
    ----------
    result : Decomposition, Reduction, TableModel, PCA or TruncatedSVD
        What `svd` or `reduce` returned, or a fitted model.
    rows : matrix
        A flattened image in each row. The first 12 are shown.
    shape : sequence of int, optional
        An image's ``(height, width)``, or ``(height, width, 3)`` for colour. By default it is a
        grey square.
    ranks : sequence of int, optional
        A strip of approximations is shown for each. By default, the result's own rank.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn in.

    Raises
    ------
    InputError
        If the rows are not images of that shape, or a rank is beyond the result's.

    Examples
    --------
    >>> images = np.random.default_rng(0).random((30, 8 * 8))
    >>> ax = eckart.plot.reconstructions(eckart.svd(images), images[:4], ranks=[2, 20])
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['original', 'rank 2', 'rank 20']
    """
    view = view_of(result)
    if np.ndim(rows) == 1:
        rows = np.atleast_2d(rows)
    originals = dense_matrix(rows)[:MAX_IMAGES]
    shape = _image_shape(shape, originals.shape[1])
    if ranks is None:
        ranks = [view.rank]
    require_components(view, [rank - 1 for rank in ranks])

    scores = projected(result, originals)
    strips = [originals]
    for rank in ranks:
        leading_scores = np.where(np.arange(view.rank) < rank, scores, 0)
        strips.append(expanded(result, leading_scores))
    # Every strip has the originals' scale of brightness.
    brightness = (np.array(strips) - originals.min()) / (np.ptp(originals) or 1)
    images = brightness.clip(0, 1).reshape(len(strips), -1, *shape)

    ax = styled_axes(ax)
    _show_strips(ax, images, ["original", *(f"rank {rank}" for rank in ranks)])
    return ax


def _image_shape(given: Sequence[int] | None, row_length: int) -> tuple[int, ...]:
    """Check the shape that was given, or else that the rows are square images."""
    side = math.isqrt(row_length)
    shape = (side, side) if given is None else tuple(given)
    grey_or_colour = len(shape) == 2 or shape[2:] == (3,)
    if not grey_or_colour or math.prod(shape) != row_length:
        raise InputError(
            f"Rows of {row_length} numbers are not images of shape {shape}. "
            "Give shape=(height, width), or (height, width, 3)."
        )
    return shape


def _show_strips(ax: Axes, images: Array, labels: list[str]) -> None:
    """Show an array of (strip, image, y, x), with or without colours, as one labelled sheet."""
    strip_count, _, height, _, *colours = images.shape
    gap = max(height // 10, 1)
    margins = [(0, 0)] * images.ndim
    margins[2] = margins[3] = (0, gap)  # below each image, and to its right
    spaced = np.pad(images, margins, constant_values=WHITE)
    strip_height = height + gap
    sheet = spaced.swapaxes(1, 2).reshape(strip_count * strip_height, -1, *colours)
    ax.imshow(sheet[:-gap, :-gap], cmap="gray", vmin=0, vmax=WHITE, interpolation="nearest")
    middles = np.arange(strip_count) * strip_height + (height - 1) / 2
    ax.set_yticks(middles, labels)
    ax.set(xticks=[], frame_on=False)
    ax.tick_params(length=0)
