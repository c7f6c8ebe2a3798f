"""Images: the rank-k picture, a codec, and a denoiser.

Pixels are an array of (rows, columns), or of (rows, columns, channels) for grey or RGB with or
without alpha; or a Pillow image; or the path of an image file. Alpha is always kept exactly.
"""

from numpy.typing import ArrayLike
from PIL.Image import Image

from eckart._apps.image import textbook
from eckart._base import endings
from eckart._base.files import PathLike
from eckart._base.origins import origins_of
from eckart._base.types import Array
from eckart._io.images.files import as_picture, write_picture
from eckart._io.images.picture import psnr_between
from eckart._io.outputs import require_output

# The codec and the denoiser load Numba, so only the functions that need them import them.

__all__ = ["approximate", "compress", "decompress", "denoise", "psnr", "read", "write"]


def approximate(pixels: ArrayLike | Image | PathLike, rank: int | None = None) -> Array:
    """Return the best picture of a given rank in each colour channel.

    Parameters
    ----------
    pixels : array, Pillow image or path
        Grey or RGB, with or without alpha.
    rank : int, optional
        From 1 to the shorter side. By default it is the knee of the cumulative sum of the
        singular values.

    Returns
    -------
    ndarray
        Pixels of the same shape and type, rounded and clipped as that type needs.

    Raises
    ------
    InputError
        If the pixels are not an image, or the rank is impossible.

    Examples
    --------
    >>> pixels = np.array([[10, 20, 30], [20, 40, 60], [30, 60, 99]], np.uint8)
    >>> eckart.image.approximate(pixels, rank=1)
    array([[10, 19, 31],
           [19, 38, 61],
           [31, 61, 98]], dtype=uint8)
    """
    picture = as_picture(pixels)
    colour = textbook.approximate(picture.colour, rank)
    return picture.with_colour(colour).pixels


def compress(
    pixels: ArrayLike | Image | PathLike,
    psnr: float | None = None,
    *,
    quality: float | None = None,
    max_bytes: int | None = None,
    rank: int | None = None,
) -> bytes:
    """Compress an image into the bytes of an .eck file. Give at most one of the four targets.

    Parameters
    ----------
    pixels : array, Pillow image or path
        Grey or RGB, with or without alpha, as integers of 8 or 16 bits.
    psnr : float, optional
        Decibels over the colour channels, which are always reached. ``inf`` loses nothing.
    quality : float, optional
        From 1 to 100, on about JPEG's scale. With no target, the quality is 75.
    max_bytes : int, optional
        A size that is never exceeded.
    rank : int, optional
        Store the textbook's factors of this rank. That takes far more bytes.

    Returns
    -------
    bytes
        The whole file, for `decompress`.

    Raises
    ------
    InputError
        If the pixels are not such integers, a target is out of range, several are given, or no
        file fits in ``max_bytes``.

    Examples
    --------
    >>> from sklearn.datasets import load_sample_image
    >>> pixels = load_sample_image("china.jpg")[:200, :300]
    >>> data = eckart.image.compress(pixels, psnr=34)
    >>> round(eckart.image.psnr(pixels, eckart.image.decompress(data)), 1)
    34.0
    >>> len(eckart.image.compress(pixels, max_bytes=2000)) <= 2000
    True
    """
    from eckart._apps.image import codec

    target = codec.Target(psnr=psnr, quality=quality, max_bytes=max_bytes, rank=rank)
    return codec.compress(as_picture(pixels), target)


def decompress(data: bytes | PathLike) -> Array:
    """Return the pixels of an .eck file.

    Parameters
    ----------
    data : bytes or path
        What `compress` returned, or a file that holds it.

    Returns
    -------
    ndarray
        uint8 or uint16, as (rows, columns, channels). Plain grey has only the first two axes.

    Raises
    ------
    InputError
        If the data is damaged, is not an .eck file, or needs a later eckart.

    Examples
    --------
    >>> data = eckart.image.compress([[0, 100], [200, 255]], psnr=np.inf)
    >>> eckart.image.decompress(data)
    array([[  0, 100],
           [200, 255]], dtype=uint8)
    """
    from eckart._apps.image import codec

    return codec.read_compressed(data).pixels


def denoise(pixels: ArrayLike | Image | PathLike, sigma: float | None = None) -> Array:
    """Remove noise that is independent from pixel to pixel.

    Parameters
    ----------
    pixels : array, Pillow image or path
        Grey or RGB, with or without alpha, as integers or floats.
    sigma : float, optional
        The standard deviation of the noise, in the pixels' own units. By default it is estimated.

    Returns
    -------
    ndarray
        Pixels of the same shape and type.

    Raises
    ------
    InputError
        If the pixels are not finite, or ``sigma`` is negative, or it is left out for an image
        under 9 pixels high or wide.

    Examples
    --------
    >>> clean = np.full((60, 60), 80, np.uint8)
    >>> clean[20:40, 20:40] = 170
    >>> noisy = clean + np.random.default_rng(0).normal(0, 20, clean.shape)
    >>> round(eckart.image.psnr(clean, noisy))
    22
    >>> round(eckart.image.psnr(clean, eckart.image.denoise(noisy)))
    44
    """
    from eckart._apps.image import denoiser

    picture = as_picture(pixels)
    denoised = denoiser.denoise(picture.colour, sigma)
    return picture.with_colour(denoised.colour).pixels


def psnr(original: ArrayLike | Image | PathLike, other: ArrayLike | Image | PathLike) -> float:
    """Measure the peak signal-to-noise ratio of an image, over its colour channels.

    Parameters
    ----------
    original : array, Pillow image or path
        Integers of 8 or 16 bits, which make the peak 255 or 65535.
    other : array, Pillow image or path
        An image of the same size and in the same units, as integers or floats.

    Returns
    -------
    float
        Decibels, or ``inf`` if the two are equal.

    Raises
    ------
    InputError
        If the original is not such integers, or the two differ in shape.

    Examples
    --------
    >>> original = np.full((4, 4), 100, np.uint8)
    >>> round(eckart.image.psnr(original, original + 1), 2)
    48.13
    """
    original_colour = as_picture(original).as_integers().colour
    return psnr_between(original_colour, as_picture(other).colour)


def read(path: PathLike) -> Array:
    """Read an image file's pixels, upright and with all their bits.

    Parameters
    ----------
    path : str or path
        A grey, RGB or palette image, in any format that Pillow opens.

    Returns
    -------
    ndarray
        uint8 or uint16, as (rows, columns, channels). Plain grey has only the first two axes.
        Transparency of any kind comes as alpha.

    Raises
    ------
    InputError
        If the file is missing or damaged, or is of a kind that is not supported, such as CMYK or
        an animation.

    Examples
    --------
    >>> from PIL import Image
    >>> Image.new("RGB", (2, 1), "orange").save("orange.png")
    >>> eckart.image.read("orange.png")
    array([[[255, 165,   0],
            [255, 165,   0]]], dtype=uint8)
    """
    return as_picture(path).pixels


def write(path: PathLike, pixels: ArrayLike | Image | PathLike) -> None:
    """Write an image file, whole or not at all.

    Parameters
    ----------
    path : str or path
        Its ending chooses the format: PNG, TIFF, WebP, JPEG, BMP or PPM. Only JPEG is lossy.
    pixels : array, Pillow image or path
        Grey or RGB, with or without alpha, as integers of 8 or 16 bits.

    Raises
    ------
    InputError
        If the file cannot be written, or its format would lose transparency, bits or a colour
        profile.

    Examples
    --------
    >>> eckart.image.write("deep.png", np.array([[0, 1000, 65535]], np.uint16))
    >>> eckart.image.read("deep.png")
    array([[    0,  1000, 65535]], dtype=uint16)
    """
    require_output(path, endings.PICTURE, origins_of(pixels))
    write_picture(path, as_picture(pixels))
