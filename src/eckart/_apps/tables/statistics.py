"""The numbers that papers report of a table's columns and rows, as FactoMineR defines them."""

from typing import TYPE_CHECKING, Any

import numpy as np

from eckart._apps.tables.weighting import Weighted
from eckart._base.spans import cut
from eckart._base.types import Array

if TYPE_CHECKING:
    from eckart._apps.tables.model import TableModel

BATCH_ENTRIES = 1 << 20


def correlations(model: TableModel, weighted: Weighted) -> Array:
    """Each column's correlation with each component. That of a constant column is 0."""
    products = model._column_weights() * np.sqrt(weighted.divisor)
    return _ratio(products, weighted.column_lengths[:, None]).clip(-1, 1)


def contributions(model: TableModel) -> Array:
    """Each column's percentage of each component."""
    loadings = model.loadings
    squares = (loadings / abs(loadings).max(axis=0)) ** 2
    return np.asarray(100 * squares / squares.sum(axis=0))


def column_coordinates(model: TableModel, weighted: Weighted) -> Array:
    """Where each column lies in a map."""
    coordinates = model._column_coordinates()
    weights = weighted.choices.column_weights
    if weights is not None and model.kind != "ca":
        count = len(weighted.coding.measurements)
        coordinates[:count] /= np.sqrt(weights[:count, None])
    return coordinates


def column_cos2(model: TableModel, weighted: Weighted) -> Array:
    """How much of each column each component shows."""
    cos2 = correlations(model, weighted) ** 2
    count = len(weighted.coding.measurements)
    if model.kind == "famd":  # where a category stands for the centre of its rows
        lengths = centre_lengths(weighted, weighted.matrix[:, count:])
        cos2[count:] = _ratio(model._column_coordinates()[count:], lengths[:, None]) ** 2
    return cos2


def correlation_ratios(model: TableModel, weighted: Weighted) -> Array:
    """The share of each component that each variable explains: r², or η² of categories."""
    squares = correlations(model, weighted) ** 2
    count = len(weighted.coding.measurements)
    squares[count:] *= 1 - weighted.mean[count:, None]
    starts = np.cumsum([0, *weighted.coding.widths[:-1]])
    return np.asarray(np.add.reduceat(squares, starts))


def row_contributions(scores: Array, weighted: Weighted) -> Array:
    """Each row's percentage of each component."""
    squares = _ratio(scores, abs(scores).max(axis=0)) ** 2
    if weighted.row_weights is not None:
        squares *= weighted.row_weights[:, None]
    return 100 * _ratio(squares, squares.sum(axis=0))


def row_cos2(model: TableModel, scores: Array, lengths: Array) -> Array:
    """The squared cosine between each component's axis and each row, whose length is given."""
    along = scores
    if model._rotation is not None:  # whose axes are neither of unit length nor perpendicular
        axes = model.loadings / abs(model.loadings).max()
        products = axes.T @ axes
        along = scores @ products / np.sqrt(products.diagonal()) * abs(model.loadings).max()
    return (_ratio(along, lengths[:, None]) ** 2).clip(max=1)


def centre_lengths(weighted: Weighted, indicators: Any) -> Array:
    """Measure how far the centre of each group of rows lies from that of all.

    ``indicators`` is sparse, with a column for each group.
    """
    members = indicators.T.tocsr()
    if weighted.row_weights is not None:
        members = members.multiply(weighted.row_weights).tocsr()
    sizes = members.sum(axis=1)
    lengths = np.zeros(len(sizes))
    for groups in cut(len(sizes), max(BATCH_ENTRIES // weighted.shape[1], 1)):
        sums = members[groups] @ weighted.matrix
        sums = sums if isinstance(sums, np.ndarray) else sums.toarray()
        lengths[groups] = weighted.row_lengths(_ratio(sums, sizes[groups, None]))
    return lengths


def _ratio(above: Array, below: Array) -> Array:
    """Divide, with 0 where the divisor is 0."""
    return np.asarray(above / np.where(below > 0, below, np.inf))
