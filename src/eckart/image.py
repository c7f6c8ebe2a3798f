"""Images: the rank-k picture, a codec, and a denoiser.

``pixels`` is an array of (rows, columns), or of (rows, columns, channels) for grey or RGB with or
without alpha; or a Pillow image; or the path of an image file. Alpha is always kept exactly.
"""

from __future__ import annotations

from typing import Any

from eckart._apps.image import textbook
from eckart._base.errors import InputError
from eckart._base.files import PathLike
from eckart._base.types import Array
from eckart._io.images.files import as_picture, write_picture
from eckart._io.images.picture import psnr_of, squared_error

__all__ = ["approximate", "compress", "decompress", "denoise", "psnr", "read", "write"]


def approximate(pixels: Any, rank: int | None = None) -> Array:
    """The best picture of this rank in each channel, rounded and clipped to the pixels' type.

    By default the rank is the knee of the cumulative sum of the singular values.
    """
    picture = as_picture(pixels)
    colour = picture.split()[0]
    rank = textbook.knee(textbook.spectrum(colour)) if rank is None else rank
    planes = (result.reconstruct() for result in textbook.factors(colour, rank))
    return picture.with_colour(textbook.as_samples(planes, colour)).pixels


def compress(
    pixels: Any,
    psnr: float | None = None,
    *,
    quality: float | None = None,
    max_bytes: int | None = None,
    rank: int | None = None,
) -> bytes:
    """The bytes of an .eck file, from 8- or 16-bit pixels. Give at most one target.

    Parameters
    ----------
    psnr
        Decibels over the colour channels, which are always reached. ``inf`` loses nothing.
    quality
        From 1 to 100, on about JPEG's scale. The default is 75.
    max_bytes
        A size that is never exceeded.
    rank
        Store the textbook's factors of this rank. That takes far more bytes.
    """
    from eckart._apps.image import codec

    target = codec.Target(psnr, quality, max_bytes, rank)
    return codec.compress(as_picture(pixels), target)


def decompress(data: bytes | PathLike) -> Array:
    """The pixels of an .eck file, given its bytes or its path. Grey comes with two axes."""
    from eckart._apps.image import codec

    return codec.read_compressed(data).pixels


def denoise(pixels: Any, sigma: float | None = None) -> Array:
    """The image without its noise, in the same type; integers or floats.

    ``sigma`` is the standard deviation of the noise in the pixels' own units. By default it is
    estimated. The noise is taken to be independent from pixel to pixel.
    """
    from eckart._apps.image import denoiser

    picture = as_picture(pixels)
    return picture.with_colour(denoiser.denoise(picture.split()[0], sigma)[0]).pixels


def psnr(original: Any, other: Any) -> float:
    """The peak signal-to-noise ratio over the colour channels, for an 8- or 16-bit original."""
    a, b = as_picture(original).as_integers().split()[0], as_picture(other).split()[0]
    if a.shape != b.shape:
        raise InputError(f"The images differ in shape: {a.shape} and {b.shape}.")
    return psnr_of(squared_error(a, b), a)


def read(path: PathLike) -> Array:
    """An image file's pixels, upright and with all their bits. Transparency comes as alpha."""
    return as_picture(path).pixels


def write(path: PathLike, pixels: Any) -> None:
    """Save as PNG, TIFF, WebP, JPEG, BMP or PPM, by the ending, if that can hold the pixels."""
    write_picture(path, as_picture(pixels))
