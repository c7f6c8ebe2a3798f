"""The first look at a matrix: its norm, how to centre and scale it, and a safe unit to work in.

Centring is split in two. Means that dwarf their column's spread are subtracted entry by entry by
the storage (``shift``), since they would cancel in a product. What remains (``offset``) is
subtracted from each product, which leaves the matrix untouched and sparse.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from eckart._base.types import Array, DType, Spread, eps, single
from eckart._engine.operators.columns import (
    MAX_EXPONENT,
    MILD_MEAN,
    Columns,
    measure_columns,
    too_large,
)
from eckart._engine.operators.storage import Storage, squared

# Lanczos squares the entries of AᵀA, so the fourth power of the norm must fit single precision.
MIN_NORM, MAX_NORM = 2.0**-10, 2.0**30
# A difference of eps**0.6 of a total keeps 6 digits in double precision, and 3 in single.
RESOLUTION_POWER = 0.6
# A standard deviation of so many roundings of the mean is no variation. Single has fewer to spare.
DOUBLE_ROUNDINGS = 8
SINGLE_ROUNDINGS = 1


class Preparation(NamedTuple):
    """What is to be done to the columns."""

    center: bool
    scale: bool
    strict: bool
    """Whether centring must be right to the last digit, at the cost of a pass."""
    divisors: Array | None = None
    """With ``scale``, what to divide by in place of the standard deviations."""
    spread: bool = False
    """Whether to measure ``Moments.spread`` too, with or without centring."""

    def mild_mean(self, dense: bool) -> float:
        """Return how many variances a squared mean may be before its column is shifted.

        Strict centring shifts every column, unless that would fill in a sparse matrix.
        """
        return 0 if self.strict and dense else MILD_MEAN


@dataclass
class Moments:
    """What the first pass found, and how the matrix is prepared as a result.

    The matrix to decompose is ``unit * ((A - shift) * weight - offset)``, row by row. A vector
    that would change nothing is None.
    """

    shift: Array | None = None
    weight: Array | None = None
    offset: Array | None = None
    unit: float = 1.0
    total: float | None = None
    """The squared norm over ``unit``², unless that is costly and was not needed."""
    resolution: float = 0.0
    """Below this, ``total`` minus some squared singular values has too few correct digits."""
    mean: Array | None = None
    """The column means that are subtracted, in the type of the result."""
    mean_remainder: Array | None = None
    """What rounding to that type took from them."""
    scale: Array | None = None
    """What the columns are divided by."""
    spread: Spread | None = None
    passes: int = 1
    """How many it took to measure all this."""

    def for_products(self, columns: slice) -> Moments:
        """Keep only what products with these columns need."""
        return Moments(
            shift=None if self.shift is None else self.shift[columns],
            weight=None if self.weight is None else self.weight[columns],
            offset=None if self.offset is None else self.offset[columns],
        )

    def set_mean(self, shift: Array, rest: Array, dtype: DType) -> None:
        """Record the means ``shift + rest`` in this type, and what rounding them leaves over."""
        self.mean = (shift + rest).astype(dtype)
        self.mean_remainder = (shift - self.mean) + rest


def measure(storage: Storage, wanted: Preparation) -> Moments:
    """Measure a matrix: by a quick survey if that is enough, and else column by column."""
    with np.errstate(all="ignore"):
        needs_columns = wanted.scale or (wanted.center and wanted.strict)
        moments = None if needs_columns else _from_survey(storage, wanted)
        if moments is not None:
            return moments
        columns = measure_columns(storage, wanted.mild_mean(dense=storage.fast_gram))
        return from_columns(columns, storage.dtype, wanted)


def from_estimate(storage: Storage, norm: float, means: Array | None) -> Moments:
    """Choose the unit from a rough norm, and centre on ``means`` if they are given.

    On its own, this is for a matrix whose exact norm is not worth reading all of it for.
    """
    unit = _unit(norm)
    moments = Moments(unit=unit)
    if unit != 1:
        moments.weight = np.full(storage.shape[1], 1 / unit)
    if means is not None:
        moments.offset = means / unit
        moments.set_mean(np.zeros_like(means), means, storage.dtype)
    return moments


def _from_survey(storage: Storage, wanted: Preparation) -> Moments | None:
    """Measure in one pass. Returns None if the entries prove extreme, or the means large."""
    squared_norm, sums = storage.survey(sums=wanted.center or wanted.spread)
    clear_of_underflow = np.finfo(storage.dtype).tiny ** 0.5
    if not clear_of_underflow < squared_norm < math.inf:
        return None

    # The squared norm is the part in the means plus the part about them.
    rows = storage.shape[0]
    means = None if sums is None else sums / rows
    in_means = 0.0 if means is None else rows * float(squared(means).sum())
    about_means = squared_norm - in_means
    if in_means > MILD_MEAN * about_means:
        return None

    moments = from_estimate(storage, math.sqrt(squared_norm), means if wanted.center else None)
    total = about_means if wanted.center else squared_norm
    moments.total = total / moments.unit**2
    moments.resolution = _resolution(squared_norm / moments.unit**2, storage.dtype)
    if wanted.spread and means is not None:
        moments.spread = Spread(means, math.sqrt(about_means))
    return moments


def from_columns(columns: Columns, dtype: DType, wanted: Preparation) -> Moments:
    """Work out the centring, the scaling and the unit from the columns' statistics."""
    divisors = wanted.divisors
    if wanted.scale and divisors is None:
        columns = _without_rounding(columns, dtype)
        divisors = _standard_deviations(columns, dtype)
    weight = np.ones_like(columns.size)
    if divisors is not None:
        weight /= divisors
    if wanted.center:
        # A constant column becomes exactly zero, so that rounding cannot pose as a component.
        constant = (columns.spread == 0) & (columns.shift != 0)
        weight[constant] = 0

    squares = columns.spread if wanted.center else columns.spread + columns.in_means
    column_norms = np.sqrt(squares) * columns.size * weight
    norm = _length(column_norms)
    if not math.isfinite(norm):
        raise too_large(dtype)
    unit = _unit(norm)
    weight = np.where(column_norms > 0, weight / unit, weight)

    total = (norm / unit) ** 2
    moments = Moments(
        weight=None if (weight == 1).all() else weight,
        unit=unit,
        total=total,
        resolution=_resolution(total, dtype),
        scale=divisors,
        passes=columns.passes,
    )
    if wanted.center:
        moments.shift = columns.shift if columns.shift.any() else None
        moments.offset = columns.rest * weight
        moments.set_mean(columns.shift, columns.rest, dtype)
    if wanted.spread:
        distance = _length(np.sqrt(columns.spread) * columns.size)
        moments.spread = Spread(columns.shift + columns.rest, distance)
    return moments


def _without_rounding(columns: Columns, dtype: DType) -> Columns:
    """Take a column that varies only by rounding, as a sum of shares does, for a constant one.

    Scaling would otherwise raise its rounding errors to a component.
    """
    roundings = SINGLE_ROUNDINGS if dtype == single(dtype) else DOUBLE_ROUNDINGS
    is_rounding = columns.spread <= (roundings * eps(dtype)) ** 2 * columns.in_means
    return replace(columns, spread=np.where(is_rounding, 0.0, columns.spread))


def _standard_deviations(columns: Columns, dtype: DType) -> Array:
    """Return each column's standard deviation (ddof 1) in the result's type; 1 if constant."""
    variances = columns.spread / max(columns.rows - 1, 1)
    deviations = np.where(columns.spread > 0, np.sqrt(variances) * columns.size, 1)
    limits = np.finfo(dtype)
    return np.asarray(deviations.clip(limits.tiny, limits.max), limits.dtype)


def _length(vector: Array) -> float:
    """Return the Euclidean length, even where the entries' squares would overflow."""
    return math.hypot(*vector.tolist())


def _resolution(total: float, precision: DType) -> float:
    """Return the smallest difference from ``total`` that still has enough correct digits."""
    return float(total * eps(precision) ** RESOLUTION_POWER)


def _unit(norm: float) -> float:
    """Choose a unit in which the norm is safe: a power of two, so that dividing by it is exact."""
    if norm == 0 or MIN_NORM <= norm <= MAX_NORM:
        return 1.0
    _, exponent = math.frexp(norm)
    return math.ldexp(1.0, min(max(exponent, -MAX_EXPONENT), MAX_EXPONENT))
