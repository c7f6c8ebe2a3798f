"""Columns and rows that took no part in an analysis, placed on its components."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from eckart._apps.tables import statistics
from eckart._apps.tables.categories import coded
from eckart._apps.tables.labels import label_as_numbers, row_names
from eckart._base.errors import InputError
from eckart._base.public import public
from eckart._base.types import Array

if TYPE_CHECKING:
    from eckart._apps.tables.result import Reduction


@public
@dataclass(frozen=True, eq=False, kw_only=True)
class Supplementary:
    """The supplementary columns and rows of a `Reduction`.

    Each table has a column for each component. It is a frame if a frame was analysed.

    Attributes
    ----------
    columns : list of str
        One for each column of numbers, and one such as ``"sex=female"`` for each category.
    coordinates, correlations, cos2 : table with a row for each of ``columns``
        As those of the analysed columns. A number's come from the rows that have one.
    v_test : table with a row for each of ``columns``
        The correlation in standard errors. Beyond ±2, chance hardly explains it.
    rows : list of str
    scores, row_cos2 : table with a row for each of ``rows``

    Examples
    --------
    >>> table = {"x": [1, 2, 6, 7], "y": [10, 30, 50, 80], "price": [2.5, 3, 8, 9.5]}
    >>> found = eckart.reduce(table, 1, supplementary="price").supplementary
    >>> found.columns, found.correlations.round(3)
    (['price'], array([[0.982]]))
    """

    columns: list[str]
    coordinates: Any
    correlations: Any
    cos2: Any
    v_test: Any
    rows: list[str]
    scores: Any
    row_cos2: Any


class Placed(NamedTuple):
    """Supplementary columns."""

    names: list[str]
    is_category: Array
    coordinates: Array
    correlations: Array
    cos2: Array
    v_test: Array


def place_columns(reduction: Reduction) -> Placed:
    """Relate each supplementary column to the scores."""
    nothing = np.empty((0, reduction.rank))
    parts = [Placed([], np.empty(0, bool), nothing, nothing, nothing, nothing)]
    for name in reduction._supplementary:
        values = label_as_numbers(reduction._table, name, reduction.model._missing_marks)
        if values is None or name in reduction._coded_columns:
            parts.append(_place_categories(reduction, name))
        else:
            parts.append(_place_numbers(reduction, name, values))
    names = [name for part in parts for name in part.names]
    return Placed(names, *map(np.concatenate, zip(*(part[1:] for part in parts), strict=True)))


def place_rows(reduction: Reduction) -> tuple[list[str], Array, Array]:
    """Return the supplementary rows' names, scores and cos2."""
    table = reduction._extra_rows
    model = reduction.model
    if table is None:
        nothing = np.empty((0, reduction.rank))
        return [], nothing, nothing
    matrix, _ = model._coded(table)
    scores = model._scores(matrix)
    cos2 = statistics.row_cos2(model, scores, reduction._weighted.row_lengths(matrix))
    return row_names(table, reduction._naming_column, np.arange(len(scores))), scores, cos2


def _place_numbers(reduction: Reduction, name: str, values: Array) -> Placed:
    weighted = reduction._weighted
    if reduction.kind == "ca":
        if (values < 0).any():
            row = reduction._table.row_name(int((values < 0).argmax()))
            raise InputError(f"The supplementary count in {row}, column {name!r} is negative.")
        totals = reduction._table.values.sum(axis=1)
        values = values / np.where(totals > 0, totals, np.nan)
    known = np.isfinite(values)
    weights = weighted.weights[known]
    if not weights.any():
        raise InputError(f"The supplementary column {name!r} has no number in the analysed rows.")
    weights = weights / weights.sum()
    mean, deviation, standard = _standardised(values[known, None], weights)
    correlations = (weights * standard.T) @ _standardised(reduction.scores[known], weights)[2]

    coordinates = correlations
    if reduction.kind == "ca":
        coordinates = correlations * deviation / (mean if mean.any() else 1)
    elif reduction.kind == "pca" and not weighted.coding.standardised:
        coordinates = correlations * deviation
    v_test = correlations * math.sqrt(len(weights) - 1)
    return Placed([name], np.zeros(1, bool), coordinates, correlations, correlations**2, v_test)


def _place_categories(reduction: Reduction, name: str) -> Placed:
    from scipy import sparse

    weighted = reduction._weighted
    levels, codes = coded(reduction._table.labels[name], reduction.model._missing_marks)
    rows = len(codes)
    indicators = sparse.csr_array((np.ones(rows), codes, np.arange(rows + 1)), (rows, len(levels)))
    weights = weighted.weights / rows
    mean, deviations, standard = _standardised(reduction.scores, weights)
    shares = (indicators.T @ weights)[:, None]
    centres = indicators.T @ (weights[:, None] * standard) / np.where(shares > 0, shares, 1)
    correlations = centres * np.sqrt(shares / np.maximum(1 - shares, 1e-15))

    if reduction.kind == "mca":
        coordinates = centres
        cos2 = correlations**2
    else:
        coordinates = mean + centres * deviations
        lengths = statistics.centre_lengths(weighted, indicators)
        cos2 = statistics.row_cos2(reduction.model, coordinates, lengths)
    names = [f"{name}={level}" for level in levels]
    v_test = correlations * math.sqrt(rows - 1)
    return Placed(names, np.ones(len(names), bool), coordinates, correlations, cos2, v_test)


def _standardised(A: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Return the columns' means and deviations for weights that add up to 1, and A in those."""
    mean = weights @ A
    offsets = np.where(np.ptp(A, axis=0) > 0, A - mean, 0)
    unit = abs(offsets).max(axis=0).clip(min=1e-300)  # in which no square overflows
    deviations = np.sqrt(weights @ (offsets / unit) ** 2) * unit
    return mean, deviations, offsets / np.where(deviations > 0, deviations, 1)
