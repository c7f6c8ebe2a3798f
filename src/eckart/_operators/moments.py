"""The first look at a matrix: its norm, its column statistics, and a safe unit to work in.

Centring is split in two. Means that dwarf their column's spread are subtracted entry by entry by
the storage (``shift``), since they would cancel in a product. What remains (``offset``) is
subtracted from each product, which leaves the matrix untouched and sparse.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from eckart._errors import InputError
from eckart._operators.storage import Storage, squared
from eckart._types import Array, eps, single

# Lanczos squares the entries of AᵀA, so the fourth power of the norm must fit single precision.
SAFE_NORM = (2.0**-10, 2.0**30)
# A squared mean up to this many variances costs a product only two bits.
MILD_MEAN = 16


@dataclass
class Moments:
    """The matrix to decompose is ``unit * (storage - offset)``, with offset in every row."""

    storage: Storage
    total: float | None
    """The squared norm of ``storage - offset``, unless that is costly and was not needed."""
    resolution: float = 0.0
    """Below this, ``total`` minus some squared singular values has too few correct digits."""
    unit: float = 1.0
    offset: Array | None = None
    mean: Array | None = None
    mean_remainder: Array | None = None
    scale: Array | None = None
    passes: int = 1


def measure(storage: Storage, center: bool, scale: bool, strict: bool) -> Moments:
    """``strict`` asks for centring that is right to the last digit, at the cost of a pass."""
    with np.errstate(all="ignore"):
        quick = None if scale or (center and strict) else _quick(storage, center)
        return quick or _careful(storage, center, scale, strict)


def from_estimate(storage: Storage, norm: float, means: Array | None) -> Moments:
    """For a matrix whose exact norm is not worth reading all of it for."""
    unit = _unit(norm)
    moments = Moments(storage.transformed(None, _weights(storage, unit)), None, unit=unit)
    if means is not None:
        moments.offset = means / unit
        _set_mean(moments, np.zeros_like(means), means)
    return moments


def _resolution(raw_total: float, precision: np.dtype[np.generic]) -> float:
    return float(raw_total * eps(precision) ** 0.6)  # leaves 6 digits in double, 3 in single


def _unit(norm: float) -> float:
    """A power of two, so that dividing by it is exact."""
    if norm == 0 or SAFE_NORM[0] <= norm <= SAFE_NORM[1]:
        return 1.0
    return math.ldexp(1.0, min(max(math.frexp(norm)[1], -1000), 1000))


def _weights(storage: Storage, unit: float) -> Array | None:
    return None if unit == 1 else np.full(storage.shape[1], 1 / unit)


def _set_mean(moments: Moments, shift: Array, rest: Array) -> None:
    moments.mean = (shift + rest).astype(moments.storage.dtype)
    moments.mean_remainder = (shift - moments.mean) + rest


def _quick(storage: Storage, center: bool) -> Moments | None:
    """One pass, which is enough unless the entries are extreme or the means large."""
    raw, sums = storage.survey(center)
    if not np.finfo(storage.dtype).tiny ** 0.5 < raw < math.inf:
        return None
    rows = storage.shape[0]
    means = None if sums is None else sums / rows
    in_means = 0.0 if means is None else rows * float(squared(means).sum())
    if in_means > MILD_MEAN * (raw - in_means):
        return None
    moments = from_estimate(storage, math.sqrt(raw), means)
    moments.total = (raw - in_means) / moments.unit**2
    moments.resolution = _resolution(raw / moments.unit**2, storage.dtype)
    return moments


def _careful(storage: Storage, center: bool, scale: bool, strict: bool) -> Moments:
    rows, passes = storage.shape[0], 2
    # Each column is measured in a power of two of its own, where its squares are in range.
    size, weight = np.ones(storage.shape[1]), None
    sums, squares = storage.column_sums([np.asarray, squared])
    if not ((squares.real > 1e-200) & (squares.real < 1e200)).all():
        magnitude = storage.column_sums([np.abs])[0].real
        if not np.isfinite(magnitude).all():
            storage.require_finite()
            raise too_large(storage)
        exponents, passes = np.frexp(magnitude)[1], passes + 1
        if abs(exponents).max() > 300:
            size = np.ldexp(1.0, exponents.clip(-1000, 1000))
            weight, passes = 1 / size, passes + 1
            sums, squares = storage.transformed(None, weight).column_sums([np.asarray, squared])
    raw = squares = squares.real

    in_means = squared(sums) / rows
    shifted = in_means > (0 if strict and storage.fast_gram else MILD_MEAN) * (raw - in_means)
    shift = (
        np.where(shifted, sums / rows * size, 0) if (center or scale) and shifted.any() else None
    )
    if shift is not None:
        sums, squares = storage.transformed(shift, weight).column_sums([np.asarray, squared])
        squares, passes = squares.real, passes + 1
    spread = squares - squared(sums) / rows
    constant = spread <= 1e-13 * squares
    spread[constant] = 0

    factor, deviations = np.ones_like(size), None
    if scale:
        deviations = np.where(constant, 1, np.sqrt(spread / (rows - 1)) * size)
        limits = np.finfo(storage.dtype)
        deviations = deviations.clip(limits.tiny, limits.max).astype(limits.dtype)
        factor /= deviations
    if center:
        factor[constant & shifted] = 0  # exactly, so that rounding cannot pose as a component
    norms = np.sqrt(spread if center else raw) * size * factor
    norm = math.hypot(*norms.tolist())
    if not math.isfinite(norm):
        raise too_large(storage)
    unit = _unit(norm)
    factor = np.where(norms > 0, factor / unit, factor)
    storage = storage.transformed(
        shift if center else None, None if (factor == 1).all() else factor
    )
    total = (norm / unit) ** 2
    moments = Moments(storage, total, _resolution(total, storage.dtype), unit, scale=deviations)
    moments.passes = passes - 1
    if center:
        rest = sums / rows * size
        moments.offset = rest * factor
        _set_mean(moments, np.zeros_like(rest) if shift is None else shift, rest)
    return moments


def too_large(storage: Storage) -> InputError:
    narrow = storage.dtype == single(storage.dtype)
    return InputError(
        f"The matrix's norm is near or above {np.finfo(storage.dtype).max:.1e}, the largest "
        f"{storage.dtype}. Scale it down{' or convert it to double precision' * narrow}."
    )
