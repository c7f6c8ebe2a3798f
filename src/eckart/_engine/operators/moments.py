"""The first look at a matrix: its norm, its column statistics, and a safe unit to work in.

Centring is split in two. Means that dwarf their column's spread are subtracted entry by entry by
the storage (``shift``), since they would cancel in a product. What remains (``offset``) is
subtracted from each product, which leaves the matrix untouched and sparse.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eckart._base.types import Array, DType, Spread, eps
from eckart._engine.operators.columns import MILD_MEAN, Columns, measure_columns, too_large
from eckart._engine.operators.storage import Storage, squared

# Lanczos squares the entries of AᵀA, so the fourth power of the norm must fit single precision.
SAFE_NORM = (2.0**-10, 2.0**30)


class Preparation(NamedTuple):
    """What is to be done to the columns."""

    center: bool
    scale: bool
    strict: bool
    """Whether centring must be right to the last digit, at the cost of a pass."""
    divisors: Array | None = None
    """With ``scale``, what to divide by in place of the standard deviations."""
    spread: bool = False

    def mild_mean(self, dense: bool) -> float:
        return 0 if self.strict and dense else MILD_MEAN


@dataclass
class Moments:
    """The matrix to decompose is ``unit * ((A - shift) * weight - offset)``, row by row."""

    shift: Array | None = None
    weight: Array | None = None
    offset: Array | None = None
    unit: float = 1.0
    total: float | None = None
    """Its squared norm over ``unit``², unless that is costly and was not needed."""
    resolution: float = 0.0
    """Below this, ``total`` minus some squared singular values has too few correct digits."""
    mean: Array | None = None
    mean_remainder: Array | None = None
    scale: Array | None = None
    spread: Spread | None = None
    passes: int = 1

    def for_products(self, columns: slice) -> Moments:
        """Only what products with these columns need."""
        shift, weight, offset = (
            None if vector is None else vector[columns]
            for vector in (self.shift, self.weight, self.offset)
        )
        return Moments(shift, weight, offset)

    def set_mean(self, shift: Array, rest: Array, dtype: DType) -> None:
        self.mean = (shift + rest).astype(dtype)
        self.mean_remainder = (shift - self.mean) + rest


def measure(storage: Storage, wanted: Preparation) -> Moments:
    with np.errstate(all="ignore"):
        careful = wanted.scale or (wanted.center and wanted.strict)
        if not careful and (quick := _quick(storage, wanted)):
            return quick
        columns = measure_columns(storage, wanted.mild_mean(storage.fast_gram))
        return from_columns(columns, storage.dtype, wanted)


def from_estimate(storage: Storage, norm: float, means: Array | None) -> Moments:
    """For a matrix whose exact norm is not worth reading all of it for."""
    unit = _unit(norm)
    moments = Moments(None, None if unit == 1 else np.full(storage.shape[1], 1 / unit), unit=unit)
    if means is not None:
        moments.offset = means / unit
        moments.set_mean(np.zeros_like(means), means, storage.dtype)
    return moments


def _resolution(raw_total: float, precision: DType) -> float:
    return float(raw_total * eps(precision) ** 0.6)  # leaves 6 digits in double, 3 in single


def _unit(norm: float) -> float:
    """A power of two, so that dividing by it is exact."""
    if norm == 0 or SAFE_NORM[0] <= norm <= SAFE_NORM[1]:
        return 1.0
    return math.ldexp(1.0, min(max(math.frexp(norm)[1], -1000), 1000))


def _quick(storage: Storage, wanted: Preparation) -> Moments | None:
    """One pass, which is enough unless the entries are extreme or the means large."""
    raw, sums = storage.survey(wanted.center or wanted.spread)
    if not np.finfo(storage.dtype).tiny ** 0.5 < raw < math.inf:
        return None
    rows = storage.shape[0]
    means = None if sums is None else sums / rows
    in_means = 0.0 if means is None else rows * float(squared(means).sum())
    if in_means > MILD_MEAN * (raw - in_means):
        return None
    moments = from_estimate(storage, math.sqrt(raw), means if wanted.center else None)
    moments.total = (raw - in_means * wanted.center) / moments.unit**2
    if wanted.spread and means is not None:
        moments.spread = Spread(means, math.sqrt(raw - in_means))
    moments.resolution = _resolution(raw / moments.unit**2, storage.dtype)
    return moments


def from_columns(columns: Columns, dtype: DType, wanted: Preparation) -> Moments:
    size, spread, center = columns.size, columns.spread, wanted.center
    factor, deviations = np.ones_like(size), wanted.divisors
    if wanted.scale and deviations is None:
        deviations = np.where(spread > 0, np.sqrt(spread / max(columns.rows - 1, 1)) * size, 1)
        limits = np.finfo(dtype)
        deviations = deviations.clip(limits.tiny, limits.max).astype(limits.dtype)
    if deviations is not None:
        factor /= deviations
    if center:  # exactly zero, so that rounding cannot pose as a component
        factor[(spread == 0) & (columns.shift != 0)] = 0
    norms = np.sqrt(spread if center else spread + columns.in_means) * size * factor
    norm = math.hypot(*norms.tolist())
    if not math.isfinite(norm):
        raise too_large(dtype)
    unit = _unit(norm)
    factor = np.where(norms > 0, factor / unit, factor)
    total = (norm / unit) ** 2
    moments = Moments(
        columns.shift if center and columns.shift.any() else None,
        None if (factor == 1).all() else factor,
        columns.rest * factor if center else None,
        unit,
        total,
        _resolution(total, dtype),
        scale=deviations,
        passes=columns.passes,
    )
    if wanted.spread:
        distance = math.hypot(*(np.sqrt(spread) * size).tolist())
        moments.spread = Spread(columns.shift + columns.rest, distance)
    if center:
        moments.set_mean(columns.shift, columns.rest, dtype)
    return moments
