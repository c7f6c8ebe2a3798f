"""From one image file to another: compressed, decompressed, denoised, or drawn at several ranks.

Each function imports its own part of the application, since each part loads kernels or Matplotlib.
"""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from eckart._base.files import whole_file
from eckart._io.images.files import losses, read_picture, require_format, write_picture
from eckart._io.images.picture import Picture, psnr_of, squared_error

if TYPE_CHECKING:
    from eckart._apps.image.codec import Target
    from eckart._apps.image.sheet import Stage

type Note = Callable[[str], object]
"""Takes a sentence that the user should read."""


class Size(NamedTuple):
    """A picture's dimensions."""

    width: int
    height: int
    channels: int
    bits: int
    """In each sample."""


class Compressed(NamedTuple):
    """An .eck file that has been written, beside the original and a JPEG."""

    size: Size
    file_bytes: int
    psnr: float
    """Measured on the decoded file; infinite if nothing is lost."""
    original_bytes: int
    fits_jpeg: bool
    """Whether JPEG can hold such a picture at all."""
    jpeg_bytes: int | None
    """What JPEG needs for the same PSNR, if it can reach that."""

    @property
    def bits_per_pixel(self) -> float:
        return 8 * self.file_bytes / (self.size.width * self.size.height)


class Denoised(NamedTuple):
    """A denoised image that has been written."""

    size: Size
    sigma: float
    """The level of the noise that was removed, as given or estimated."""


class DrawnRanks(NamedTuple):
    """A drawing of an image at several ranks."""

    size: Size
    stages: list[Stage]
    knee: int


def compress_file(source: Path, destination: Path, target: Target) -> Compressed:
    """Write an image as an .eck file, and measure the result."""
    from eckart._apps.image import codec
    from eckart._apps.image.jpeg import fits_jpeg, jpeg_bytes

    picture = read_picture(source)
    data = codec.compress(picture, target)
    colour, _ = picture.split()
    decoded_colour, _ = codec.decompress(data).split()
    psnr = psnr_of(squared_error(colour, decoded_colour), colour)
    with whole_file(destination) as file:
        file.write(data)
    return Compressed(
        size=_size_of(picture),
        file_bytes=len(data),
        psnr=psnr,
        original_bytes=source.stat().st_size,
        fits_jpeg=fits_jpeg(colour),
        jpeg_bytes=jpeg_bytes(colour, psnr),
    )


def decompress_file(source: Path, destination: Path, *, note: Note) -> Size:
    """Write an .eck file's picture in the format that the destination's ending names."""
    from eckart._apps.image.codec import read_compressed

    picture = read_compressed(source)
    _write(destination, picture, note)
    return _size_of(picture)


def denoise_file(source: Path, destination: Path, *, sigma: float | None, note: Note) -> Denoised:
    """Write an image again without its noise. With no ``sigma``, its level is estimated."""
    from eckart._apps.image.denoiser import denoise

    picture = read_picture(source)
    require_format(destination, picture)
    noisy_colour, _ = picture.split()
    clean_colour, sigma = denoise(noisy_colour, sigma)
    clean = picture.with_colour(clean_colour)
    _write(destination, clean, note)
    return Denoised(_size_of(clean), sigma)


def draw_ranks(source: Path, destination: Path, ranks: Sequence[int] | None) -> DrawnRanks:
    """Draw an image at the given ranks; by default, at some up to the knee of its spectrum."""
    from eckart._apps.image.sheet import draw

    picture = read_picture(source)
    stages, knee = draw(picture, destination, ranks)
    return DrawnRanks(_size_of(picture), stages, knee)


def _write(destination: Path, picture: Picture, note: Note) -> None:
    """Write a picture, and say what the format could not hold."""
    write_picture(destination, picture)
    for loss in losses(destination, picture):
        note(loss)


def _size_of(picture: Picture) -> Size:
    height, width, *channel_axis = picture.pixels.shape  # a grey picture may lack the last
    bits = 8 * picture.pixels.itemsize
    return Size(width=width, height=height, channels=math.prod(channel_axis), bits=bits)
