"""Pixels with what their colours mean, and how far two pictures are apart."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from eckart._base.errors import InputError
from eckart._base.spans import row_batches
from eckart._base.types import Array

MAX_PIXELS = 150_000_000


class Colours(NamedTuple):
    """An ICC profile, and the contents of PNG's own colour chunks. Each may be empty."""

    profile: bytes = b""
    gAMA: bytes = b""
    cHRM: bytes = b""
    cICP: bytes = b""


class Picture(NamedTuple):
    pixels: Array
    """Rows, columns, and then grey or RGB with or without alpha. Plain grey may have two axes."""
    colours: Colours = Colours()

    def split(self) -> tuple[Array, Array]:
        """The colour channels, and alpha or no channel; both with three axes."""
        pixels = np.atleast_3d(self.pixels)
        count = 3 if pixels.shape[2] > 2 else 1
        return pixels[..., :count], pixels[..., count:]

    def with_colour(self, colour: Array) -> Picture:
        alpha = self.split()[1]
        pixels = np.concatenate([colour, alpha], axis=2) if alpha.size else colour
        return Picture(pixels.reshape(self.pixels.shape), self.colours)

    def as_integers(self) -> Picture:
        """With 8 or 16 bits a sample, as files have them."""
        pixels = self.pixels
        if pixels.dtype.kind == "b":
            return self._replace(pixels=pixels * np.uint8(255))
        if pixels.dtype.kind not in "iu" or pixels.min() < 0 or pixels.max() > 65535:
            raise InputError(
                f"Pixels of type {pixels.dtype}, from {pixels.min():g} to {pixels.max():g}, cannot "
                "be stored. Scale and round them to uint8 (0 to 255) or uint16 (0 to 65535)."
            )
        deep = (pixels.dtype.kind, pixels.itemsize) == ("u", 2) or pixels.max() > 255
        return self._replace(pixels=pixels.astype(np.uint16 if deep else np.uint8, copy=False))


def require_size(rows: int, columns: int) -> None:
    """A very thin image costs as much as one of whole blocks."""
    if not min(rows, columns) > 0 or max(rows, 16) * max(columns, 16) > MAX_PIXELS:
        raise InputError(
            f"An image of {columns:,} x {rows:,} pixels is out of range: the limit is "
            f"{MAX_PIXELS:,} pixels, and no side may be 0."
        )


def psnr_of(squared_error: float, original: Array) -> float:
    """In decibels, against the largest value of the pixels' type."""
    peak = np.iinfo(original.dtype).max
    return (
        10 * float(np.log10(peak**2 * original.size / squared_error)) if squared_error else np.inf
    )


def squared_error(a: Array, b: Array) -> float:
    parts = (np.subtract(a[rows], b[rows], dtype=float) for rows in row_batches(a))
    return sum(float(np.vdot(part, part)) for part in parts)
