"""What JPEG needs for the same fidelity, to say beside each result."""

from __future__ import annotations

import io
from bisect import bisect_left
from functools import cache

import numpy as np
from PIL import Image

from eckart._base.types import Array
from eckart._io.images.picture import psnr_of, squared_error

LONGEST_SIDE = 65_500


def fits_jpeg(colour: Array) -> bool:
    return colour.itemsize == 1 and max(colour.shape[:2]) <= LONGEST_SIDE


def jpeg_bytes(colour: Array, psnr: float) -> int | None:
    """Of Pillow's optimised JPEG, between the two qualities around ``psnr``, if it gets there."""
    if not fits_jpeg(colour) or psnr == np.inf:
        return None
    image = Image.fromarray(colour[..., 0] if colour.shape[2] == 1 else colour)

    @cache
    def trial(quality: int, subsampling: str) -> tuple[float, int]:
        file = io.BytesIO()
        try:
            image.save(file, "JPEG", quality=quality, optimize=True, subsampling=subsampling)
        except OSError:  # Pillow's buffer for optimising is too small for noise
            image.save(file := io.BytesIO(), "JPEG", quality=quality, subsampling=subsampling)
        decoded = np.atleast_3d(np.asarray(Image.open(file)))
        return psnr_of(squared_error(colour, decoded), colour), file.getbuffer().nbytes

    for subsampling in ("4:2:0", "4:4:4"):
        quality = 1 + bisect_left(range(1, 101), psnr, key=lambda q: trial(q, subsampling)[0])
        if quality <= 100:
            levels, sizes = zip(
                *(trial(q, subsampling) for q in (max(quality - 1, 1), quality)), strict=True
            )
            return round(float(np.interp(psnr, np.minimum(levels, 999), sizes)))
    return None
