"""Reading and writing image files, with all their bits and what their colours mean.

Pillow does most of it. It would cut 16-bit colour to 8 bits, so imagecodecs reads every PNG and
the deep TIFFs, and writes both formats.
"""

from __future__ import annotations

import io
import logging
import os
import struct
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from eckart._base import endings
from eckart._base.devices import to_host
from eckart._base.errors import InputError
from eckart._base.files import PathLike, reading, whole_file
from eckart._base.types import Array
from eckart._io.arrays import as_numbers
from eckart._io.images import png
from eckart._io.images.picture import (
    MAX_PIXELS,
    ColourSpace,
    Picture,
    require_size,
    without_lone_channel,
)

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile
    from PIL.TiffImagePlugin import TiffImageFile


class Format(NamedTuple):
    """A format that can be written: Pillow's name for it, and what it holds beyond 8-bit grey."""

    name: str
    holds_alpha: bool = False
    holds_16_bits: bool = False
    holds_profile: bool = False
    holds_colour: bool = True


_TIFF = Format("TIFF", holds_alpha=True, holds_16_bits=True, holds_profile=True)
_JPEG = Format("JPEG", holds_profile=True)
FORMATS = {
    ".png": Format("PNG", holds_alpha=True, holds_16_bits=True, holds_profile=True),
    ".tif": _TIFF,
    ".webp": Format("WEBP", holds_alpha=True, holds_profile=True),
    ".jpg": _JPEG,
    ".bmp": Format("BMP"),
    ".ppm": Format("PPM"),
    ".tiff": _TIFF,
    ".jpeg": _JPEG,
    ".pgm": Format("PPM", holds_colour=False),
}
JPEG_QUALITY = 95

# Pillow's modes that are converted to plain grey or RGB, and those that are refused by name.
_CONVERTED_MODES = {
    "1": "L",
    "P": "RGB",
    "PA": "RGBA",
    "RGBX": "RGB",
    "YCbCr": "RGB",
    "La": "LA",
    "RGBa": "RGBA",
}
_REFUSED_MODES = {"CMYK": "CMYK", "LAB": "Lab", "HSV": "HSV", "F": "floating-point", "I": "32-bit"}
# Pillow registers these formats, though they hold data and not pictures.
_DATA_FORMATS = ("HDF5", "FITS", "GRIB", "BUFR")
# What the decoders raise for a damaged file, beside the usual errors.
_DECODER_ERRORS = (SyntaxError, RuntimeError, TypeError, struct.error, IndexError)
# No gAMA chunk, or one of 1 / 2.2 rounded either way: what viewers assume of any file.
_USUAL_GAMMAS = (b"", struct.pack(">I", 45454), struct.pack(">I", 45455))
_SEPARATE_PLANES = 2  # as a TIFF's planar configuration

# Without a handler, libpng's remarks on sound files would be printed.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())


def as_picture(source: object) -> Picture:
    """Return the picture in an array, a Pillow image or a file."""
    if isinstance(source, str | os.PathLike):
        return read_picture(source)
    if isinstance(source, Image.Image):
        return _from_image(source)
    pixels = np.asarray(as_numbers(to_host(source)))
    if pixels.ndim not in (2, 3) or np.atleast_3d(pixels).shape[2] not in (1, 2, 3, 4):
        raise InputError(
            f"An array of shape {pixels.shape} is not an image. Give (rows, columns), or "
            "(rows, columns, channels) with up to 4 channels."
        )
    require_size(*pixels.shape[:2])
    if pixels.dtype.kind == "c" or (pixels.dtype.kind == "f" and not np.isfinite(pixels).all()):
        raise InputError("Pixels must be real and finite. Replace NaN and infinity first.")
    return Picture(pixels)


def is_picture(path: PathLike) -> bool:
    """Tell an image file by its ending. By content, Pillow would also claim HDF5 and some text."""
    format_name = Image.registered_extensions().get(Path(path).suffix.lower())
    return format_name is not None and format_name not in _DATA_FORMATS


def read_picture(path: PathLike) -> Picture:
    """Read an image file, and turn it upright."""
    with reading(path, "an image", *_DECODER_ERRORS), warnings.catch_warnings(action="ignore"):
        data = Path(path).read_bytes()
        try:
            with Image.open(io.BytesIO(data)) as image:
                return _from_file(image, data)
        except UnidentifiedImageError:
            raise InputError(f"{path} is not an image of a known kind. Save it as PNG.") from None
        except Image.DecompressionBombError:
            raise InputError(f"{path} is beyond the limit of {MAX_PIXELS:,} pixels.") from None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None


def _from_file(image: ImageFile, data: bytes) -> Picture:
    """Decode the file whose bytes are ``data``, and which Pillow has opened as ``image``."""
    # A camera's MPO holds previews after the photograph, and a PSD its layers.
    if getattr(image, "is_animated", False) and image.format not in ("MPO", "PSD"):
        raise InputError("Animations and several pages are not supported. Save one frame.")
    if image.format == "PNG":
        return _from_png(image, data)
    if not _has_deep_colour(image):
        return _from_image(image)
    if image.format != "TIFF":
        raise InputError(f"16-bit colour is not supported in {image.format}. Use PNG or TIFF.")
    return _from_deep_tiff(cast("TiffImageFile", image), data)


def _from_image(image: Image.Image) -> Picture:
    """Take the pixels as Pillow decodes them."""
    _require_supported(image)
    colour_space = ColourSpace(_profile(image))
    mode = _CONVERTED_MODES.get(image.mode, image.mode)
    if mode in ("L", "RGB") and image.has_transparency_data:
        mode += "A"
    pixels = np.asarray(image if mode == image.mode else image.convert(mode))
    if mode.startswith("I"):
        pixels = pixels.astype(np.uint16)
    # Only now: Pillow turns a TIFF as it decodes it, and then drops the orientation.
    return Picture(_upright(pixels, _orientation(image)), colour_space)


def _from_png(image: Image.Image, data: bytes) -> Picture:
    import imagecodecs

    _require_supported(image)
    pixels = imagecodecs.png_decode(data)
    colour_space = png.read_colour_space(data, _profile(image))
    # Asked for the orientation, Pillow decodes all pixels again, in search of a late chunk.
    orientation = _orientation(image) if png.may_have_exif(data) else None
    return Picture(_upright(pixels, orientation), colour_space)


def _from_deep_tiff(image: TiffImageFile, data: bytes) -> Picture:
    import imagecodecs

    _require_supported(image)
    pixels = imagecodecs.tiff_decode(data)
    if image.tag_v2.get(ExifTags.Base.PlanarConfiguration) == _SEPARATE_PLANES:
        pixels = np.moveaxis(pixels, 0, 2)
    return Picture(_upright(pixels, _orientation(image)), ColourSpace(_profile(image)))


def _require_supported(image: Image.Image) -> None:
    """Refuse an image of the wrong size or mode, before its pixels are decoded."""
    require_size(image.height, image.width)
    is_16_bit_pgm = image.format == "PPM" and image.mode == "I"
    if image.mode in _REFUSED_MODES and not is_16_bit_pgm:
        kind = _REFUSED_MODES[image.mode]
        raise InputError(f"{kind} images are not supported. Convert to 8- or 16-bit grey or RGB.")


def _has_deep_colour(image: ImageFile) -> bool:
    """Tell whether a file has more than 8 bits for each colour, which Pillow's mode hides."""
    if image.mode not in ("RGB", "RGBA"):
        return False
    decoder_arguments = image.tile[0].args if image.tile else None
    match image.format:
        case "TIFF":
            bits = cast("TiffImageFile", image).tag_v2[ExifTags.Base.BitsPerSample]
            return bool(max(bits) > 8)
        case "SGI":
            return ";16" in str(decoder_arguments)
        case "PPM":
            return isinstance(decoder_arguments, tuple) and 65535 in decoder_arguments
        case _:
            return False


def _profile(image: Image.Image) -> bytes:
    return image.info.get("icc_profile") or b""


def _orientation(image: Image.Image) -> int | None:
    return image.getexif().get(ExifTags.Base.Orientation)


def _upright(pixels: Array, orientation: int | None) -> Array:
    """Apply one of EXIF's eight orientations. Any other value leaves the pixels as they are."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return np.ascontiguousarray(pixels)


def require_format(path: PathLike, picture: Picture | None = None) -> Format:
    """Return the format that the ending asks for, if that holds all of the picture."""
    file_format = FORMATS[endings.PICTURE.ending_of(path).format]
    if picture is None:
        return file_format
    lost = []
    if not file_format.holds_colour and picture.colour.shape[2] > 1:
        lost.append("colour")
    if not file_format.holds_alpha and _has_transparency(picture):
        lost.append("transparency")
    if not file_format.holds_16_bits and picture.pixels.itemsize > 1:
        lost.append("16 bits")
    if not file_format.holds_profile and picture.colour_space.profile:
        lost.append("a colour profile")
    if lost:
        name = file_format.name if file_format.holds_colour else "PGM"
        raise InputError(
            f"The image has {' and '.join(lost)}, which {name} would lose. Write a .png."
        )
    return file_format


def _has_transparency(picture: Picture) -> bool:
    alpha = picture.alpha
    return alpha.size > 0 and bool(alpha.min() < np.iinfo(alpha.dtype).max)


def losses(path: PathLike, picture: Picture) -> list[str]:
    """Return notes on what the format leaves out, short of what `require_format` refuses."""
    name = require_format(path).name
    colour_space = picture.colour_space
    notes = []
    if name == "JPEG":
        notes.append(f"JPEG loses a little more; this one has quality {JPEG_QUALITY}.")
    has_own_gamma = bool(colour_space.cICP) or colour_space.gAMA not in _USUAL_GAMMAS
    if has_own_gamma and not colour_space.profile and name != "PNG":
        notes.append(f"{name} cannot hold the image's gamma, so it may look different. PNG can.")
    return notes


def write_picture(path: PathLike, picture: Picture) -> None:
    """Write a picture in the format of the path's ending, whole or not at all."""
    import imagecodecs

    picture = picture.as_integers()
    file_format = require_format(path, picture)
    profile = picture.colour_space.profile
    pixels = picture.pixels if file_format.holds_alpha else picture.colour
    pixels = np.ascontiguousarray(without_lone_channel(pixels))
    with whole_file(path) as file:
        if file_format.name == "PNG":
            plain = bytes(imagecodecs.png_encode(pixels, level=4))
            file.write(png.with_colour_space(plain, picture.colour_space))
        elif file_format.name == "TIFF":
            tiff = imagecodecs.tiff_encode(
                pixels,
                photometric="rgb" if picture.colour.shape[2] == 3 else "minisblack",
                planarconfig="contig",
                extrasample="unassalpha" if picture.alpha.size else None,
                compression="deflate",
                iccprofile=profile or None,
            )
            file.write(tiff)
        else:
            # The finest settings of WebP and of JPEG. Each format ignores those of the other.
            finest = {"lossless": True, "exact": True, "quality": JPEG_QUALITY, "subsampling": 0}
            try:
                Image.fromarray(pixels).save(file, file_format.name, icc_profile=profile, **finest)
            except ValueError as error:  # a side that is too long for the format
                raise InputError(f"Cannot write {path}: {error}. Write a .png.") from error
