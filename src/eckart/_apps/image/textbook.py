"""The textbook's rank-k picture: each channel as a matrix, cut to a rank."""

from collections.abc import Iterable
from numbers import Integral

import numpy as np

from eckart._apps.shared.channels import channels, decompose_each
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition
from eckart._engine.spectrum import singular_values


def approximate(colour: Array, rank: int | None) -> Array:
    """Return the best picture of this rank in each channel. By default the rank is the knee."""
    if rank is None:
        rank = knee(spectrum(colour))
    planes = (result.reconstruct() for result in decompose_channels(colour, rank))
    return as_samples(planes, like=colour)


def decompose_channels(colour: Array, rank: int) -> list[Decomposition]:
    """Decompose each channel at this rank, or refuse an impossible one."""
    rank = require_rank(rank, colour)
    return decompose_each(channels(colour), rank)


def spectrum(colour: Array) -> Array:
    """Return all the singular values, summed over the channels."""
    # Floats may be so large or small that their squares leave the range, so they are scaled.
    peak = 1.0
    if colour.dtype.kind == "f":
        peak = float(abs(colour).max()) or 1.0
    total = sum(singular_values(channel / peak) for channel in channels(colour))
    return np.asarray(peak * total)


def knee(values: Array) -> int:
    """Return the rank at which the values' running sum lies furthest above a straight line.

    The line joins the ends of the running sum, which gains on it while values exceed their mean.
    """
    threshold = values.mean() * (1 - 1e-9)  # equal values all count, however they are rounded
    return max(int((values > threshold).sum()), 1)


def require_rank(rank: object, colour: Array) -> int:
    """Return ``rank`` as an int, if a picture of this size can have it."""
    rows, columns = colour.shape[:2]
    full_rank = min(rows, columns)
    if not isinstance(rank, Integral) or isinstance(rank, bool) or not 1 <= int(rank) <= full_rank:
        raise InputError(
            f"rank={rank!r} is impossible for {columns} x {rows} pixels. "
            f"Give a whole number from 1 to {full_rank}."
        )
    return int(rank)


def as_samples(planes: Iterable[Array], like: Array) -> Array:
    """Stack planes of floats into a picture with the shape and type of ``like``.

    Integers are rounded. uint8 and uint16 are clipped to their type's range. No other type says
    what black and white are, so those are clipped to the range that ``like`` fills.
    """
    if like.dtype.type in (np.uint8, np.uint16):
        low = 0
        high = np.iinfo(like.dtype).max
    else:
        low = like.min()
        high = like.max()
    colour = np.empty(like.shape, like.dtype)
    for channel, plane in enumerate(planes):
        if like.dtype.kind != "f":
            plane = np.rint(plane)
        colour[..., channel] = plane.clip(low, high)
    return colour
