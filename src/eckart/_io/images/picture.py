"""A picture's pixels with their colour space, and how far two pictures are apart."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from eckart._base.errors import InputError
from eckart._base.spans import row_batches
from eckart._base.types import Array

MAX_PIXELS = 150_000_000
COUNTED_SIDE = 16  # a thinner image costs the codec as much as one of whole blocks


class ColourSpace(NamedTuple):
    """An ICC profile, and the contents of PNG's own colour chunks. Each may be empty."""

    profile: bytes = b""
    gAMA: bytes = b""
    cHRM: bytes = b""
    cICP: bytes = b""


class Picture(NamedTuple):
    """Pixels, and what their colours mean."""

    pixels: Array
    """Rows, columns, and then grey or RGB with or without alpha. Plain grey may have two axes."""
    colour_space: ColourSpace = ColourSpace()

    @property
    def colour(self) -> Array:
        """The pixels without alpha: (rows, columns, 1 or 3)."""
        return self.split()[0]

    @property
    def alpha(self) -> Array:
        """The alpha channel: (rows, columns, 1), or (rows, columns, 0) if there is none."""
        return self.split()[1]

    def split(self) -> tuple[Array, Array]:
        """Return `colour` and `alpha`, as views."""
        pixels = np.atleast_3d(self.pixels)
        colour_channels = 3 if pixels.shape[2] > 2 else 1
        return pixels[..., :colour_channels], pixels[..., colour_channels:]

    def with_colour(self, colour: Array) -> Picture:
        """Return the picture with other colour channels, and the same alpha and shape."""
        pixels = colour
        if self.alpha.size:
            pixels = np.concatenate([colour, self.alpha], axis=2)
        return self._replace(pixels=pixels.reshape(self.pixels.shape))

    def as_integers(self) -> Picture:
        """Return the picture in uint8 or uint16, as files have it. Refuse what is neither."""
        pixels = self.pixels
        if pixels.dtype.kind == "b":
            return self._replace(pixels=np.where(pixels, np.uint8(255), np.uint8(0)))
        if pixels.dtype.kind not in "iu" or pixels.min() < 0 or pixels.max() > 65535:
            raise InputError(
                f"Pixels of type {pixels.dtype}, from {pixels.min():g} to {pixels.max():g}, cannot "
                "be stored. Scale and round them to uint8 (0 to 255) or uint16 (0 to 65535)."
            )
        has_16_bits = pixels.dtype.type is np.uint16 or pixels.max() > 255
        dtype = np.uint16 if has_16_bits else np.uint8
        return self._replace(pixels=pixels.astype(dtype, copy=False))


def without_lone_channel(pixels: Array) -> Array:
    """Return plain grey with two axes, as image libraries want it, and all else as it is."""
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        return pixels[..., 0]
    return pixels


def require_size(rows: int, columns: int) -> None:
    """Refuse an image that is empty, or beyond MAX_PIXELS."""
    counted_pixels = max(rows, COUNTED_SIDE) * max(columns, COUNTED_SIDE)
    if min(rows, columns) < 1 or counted_pixels > MAX_PIXELS:
        raise InputError(
            f"An image of {columns:,} x {rows:,} pixels is out of range: the limit is "
            f"{MAX_PIXELS:,} pixels, and no side may be 0."
        )


def psnr_between(original: Array, other: Array) -> float:
    """Return the peak signal-to-noise ratio of ``other``, for an original of integers."""
    if original.shape != other.shape:
        raise InputError(f"The images differ in shape: {original.shape} and {other.shape}.")
    return psnr_of(squared_error(original, other), original)


def psnr_of(squared_error: float, original: Array) -> float:
    """Turn a squared error into decibels, against the largest value of the original's type."""
    if squared_error == 0:
        return math.inf
    peak = np.iinfo(original.dtype).max
    return 10 * float(np.log10(peak**2 * original.size / squared_error))


def squared_error(original: Array, other: Array) -> float:
    """Return the sum of the squared differences, taking a few rows at a time to spare memory."""
    differences = (
        np.subtract(original[rows], other[rows], dtype=float) for rows in row_batches(original)
    )
    return sum(float(np.vdot(difference, difference)) for difference in differences)
