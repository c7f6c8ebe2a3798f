"""The size of a JPEG of the same fidelity, to report beside each result."""

import io
from bisect import bisect_left
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from PIL import Image

from eckart._base.types import Array
from eckart._io.images.picture import psnr_between, without_lone_channel

LONGEST_SIDE = 65_500  # libjpeg's limit
QUALITIES = range(1, 101)
SUBSAMPLINGS = ("4:2:0", "4:4:4")  # the usual one, and then one that reaches further
HIGHEST_PSNR = 999  # stands in for the infinity of an exact JPEG, which cannot be interpolated


class _Trial(NamedTuple):
    """One JPEG's fidelity, and its size in bytes."""

    psnr: float
    size: int


def fits_jpeg(colour: Array) -> bool:
    """Tell whether JPEG can hold a picture of this depth and size."""
    return colour.itemsize == 1 and max(colour.shape[:2]) <= LONGEST_SIDE


def jpeg_bytes(colour: Array, psnr: float) -> int | None:
    """Return the bytes that Pillow's optimised JPEG needs for a PSNR, or None if it falls short.

    The size is interpolated between the two qualities around ``psnr``.
    """
    if not fits_jpeg(colour) or psnr == np.inf:
        return None
    image = Image.fromarray(without_lone_channel(colour))
    for subsampling in SUBSAMPLINGS:
        trial = cache(partial(_try_quality, image, colour, subsampling))
        index = bisect_left(QUALITIES, psnr, key=lambda quality: trial(quality).psnr)
        if index < len(QUALITIES):
            below = trial(QUALITIES[max(index - 1, 0)])
            above = trial(QUALITIES[index])
            levels = np.minimum([below.psnr, above.psnr], HIGHEST_PSNR)
            return round(float(np.interp(psnr, levels, [below.size, above.size])))
    return None


def _try_quality(image: Image.Image, colour: Array, subsampling: str, quality: int) -> _Trial:
    """Save ``image``, whose pixels are ``colour``, as a JPEG in memory, and measure that."""
    file = io.BytesIO()
    try:
        image.save(file, "JPEG", quality=quality, subsampling=subsampling, optimize=True)
    except OSError:  # Pillow's buffer for optimising is too small for noise
        file = io.BytesIO()
        image.save(file, "JPEG", quality=quality, subsampling=subsampling)
    decoded = np.atleast_3d(np.asarray(Image.open(file)))
    return _Trial(psnr_between(colour, decoded), file.getbuffer().nbytes)
