"""A map of a model's items or words, on which similar ones lie close."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from matplotlib.axes import Axes

from eckart._apps.plots.labels import write_names
from eckart._apps.plots.style import BLUE, styled_axes
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._engine.svd import svd

MIN_LENGTH = 1e-30  # so that a vector of zeros is not divided by zero


class Mappable(Protocol):
    """A model with a vector for each of its names: a `Recommender` or `WordVectors`."""

    def _named_vectors(self, names: Sequence[Any] | None, /) -> tuple[list[str], Array]: ...


def map(model: Mappable, names: Sequence[Any] | None = None, *, ax: Axes | None = None) -> Axes:
    """Plot a model's items or words so that similar ones lie close.

    The plane is that of the first two principal components of their vectors' directions. A name
    that would cover another is left out.

    Parameters
    ----------
    model : Recommender or WordVectors
        A fitted model.
    names : sequence, optional
        The items or words to plot. By default, common ones.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn in.

    Raises
    ------
    InputError
        If there are fewer than two names, or the model does not know one of them.

    Examples
    --------
    >>> lines = ["the cat drinks milk", "the dog drinks water", "a cat chases a dog"] * 20
    >>> words = eckart.WordVectors(dim=3, min_count=1).fit(lines)
    >>> ax = eckart.plot.map(words, ["cat", "dog", "milk"])
    >>> [text.get_text() for text in ax.texts]
    ['cat', 'dog', 'milk']
    """
    if not hasattr(model, "_named_vectors"):
        raise InputError(f"Cannot map a {type(model).__name__}. Give a Recommender or WordVectors.")
    labels, vectors = model._named_vectors(names)
    if len(labels) < 2:
        raise InputError("A map needs at least two names.")
    points = _in_a_plane(vectors)
    ax = styled_axes(ax)
    ax.scatter(points[:, 0], points[:, 1], s=16, color=BLUE, linewidths=0)
    ax.set(xticks=[], yticks=[], frame_on=False, xmargin=0.12)
    write_names(ax, points, labels, font_size=8)
    return ax


def _in_a_plane(vectors: Array) -> Array:
    """Find an (x, y) for each vector's direction, since similarity is measured by angles."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    directions = vectors / lengths.clip(MIN_LENGTH)
    points: Array = svd(directions, center=True).scores[:, :2]
    if points.shape[1] == 1:  # vectors of one entry lie on a line
        points = np.pad(points, ((0, 0), (0, 1)))
    return points
