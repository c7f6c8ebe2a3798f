"""Reading and writing image files, with all their bits and what their colours mean."""

from __future__ import annotations

import io
import logging
import os
import struct
import warnings
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, UnidentifiedImageError

from eckart._base.devices import to_host
from eckart._base.errors import InputError
from eckart._base.files import PathLike, reading, whole_file
from eckart._base.types import Array
from eckart._io.arrays import as_numbers
from eckart._io.images.picture import MAX_PIXELS, Colours, Picture, require_size

# What each format can hold beyond 8-bit colour.
FORMATS = {
    ".png": ("PNG", {"transparency", "16 bits", "a colour profile"}),
    ".tif": ("TIFF", {"transparency", "16 bits", "a colour profile"}),
    ".webp": ("WEBP", {"transparency", "a colour profile"}),
    ".jpg": ("JPEG", {"a colour profile"}),
    ".bmp": ("BMP", set()),
    ".ppm": ("PPM", set()),
}
FORMATS |= {".tiff": FORMATS[".tif"], ".jpeg": FORMATS[".jpg"], ".pgm": FORMATS[".ppm"]}
_MODES = {
    "1": "L",
    "P": "RGB",
    "PA": "RGBA",
    "RGBX": "RGB",
    "YCbCr": "RGB",
    "La": "LA",
    "RGBa": "RGBA",
}
_REFUSED = {"CMYK": "CMYK", "LAB": "Lab", "HSV": "HSV", "F": "floating-point", "I": "32-bit"}
_ORIENTATION = 0x0112
_USUAL_GAMMAS = b"", *(struct.pack(">I", gamma) for gamma in (45454, 45455))
_PNG_TAGS = b"eXIf", b"Raw profile type exif", b"XML:com.adobe.xmp"
_PNG_HEAD = 33  # the signature and IHDR

# Without a handler, libpng's remarks on sound files would be printed.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())


def as_picture(source: Any) -> Picture:
    """From an array, a Pillow image or a path."""
    if isinstance(source, str | os.PathLike):
        return read_picture(source)
    if isinstance(source, Image.Image):
        return _from_pillow(source, None)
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
    """By its ending: Pillow also claims HDF5, and some text, by their content."""
    kind = Image.registered_extensions().get(Path(path).suffix.lower())
    return kind not in (None, "HDF5", "FITS", "GRIB", "BUFR")


def read_picture(path: PathLike) -> Picture:
    damage = SyntaxError, RuntimeError, TypeError, struct.error, IndexError
    with reading(path, "an image", *damage), warnings.catch_warnings(action="ignore"):
        data = Path(path).read_bytes()
        try:
            with Image.open(io.BytesIO(data)) as image:
                return _from_pillow(image, data)
        except UnidentifiedImageError:
            raise InputError(f"{path} is not an image of a known kind. Save it as PNG.") from None
        except Image.DecompressionBombError:
            raise InputError(f"{path} is beyond the limit of {MAX_PIXELS:,} pixels.") from None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None


def _from_pillow(image: Image.Image, data: bytes | None) -> Picture:
    require_size(image.height, image.width)
    # A camera's MPO holds previews after the photograph.
    if data and getattr(image, "is_animated", False) and image.format not in ("MPO", "PSD"):
        raise InputError("Animations and several pages are not supported. Save one frame.")
    if image.mode in _REFUSED and (image.mode, image.format) != ("I", "PPM"):
        raise InputError(
            f"{_REFUSED[image.mode]} images are not supported. Convert to 8- or 16-bit grey or RGB."
        )
    colours = Colours(image.info.get("icc_profile") or b"")
    if data and image.format == "PNG":
        import imagecodecs  # Pillow would cut 16-bit colour to 8 bits

        pixels, colours = imagecodecs.png_decode(data), colours._replace(**_colour_chunks(data))
    elif data and image.mode in ("RGB", "RGBA") and _is_deep(image):
        import imagecodecs

        decode = {"TIFF": imagecodecs.tiff_decode}.get(image.format or "")
        if decode is None:
            raise InputError(f"16-bit colour is not supported in {image.format}. Use PNG or TIFF.")
        pixels = decode(data)
        pixels = np.moveaxis(pixels, 0, 2) if image.tag_v2.get(284) == 2 else pixels  # type: ignore[attr-defined]
    else:
        mode = _MODES.get(image.mode, image.mode)
        mode += "A" * (mode in ("L", "RGB") and image.has_transparency_data)
        pixels = np.asarray(image if mode == image.mode else image.convert(mode))
        pixels = pixels.astype(np.uint16) if mode.startswith("I") else pixels
    orientation = 1
    # A PNG's getexif decodes all pixels again, in search of a late chunk.
    if not data or image.format != "PNG" or any(mark in data for mark in _PNG_TAGS):
        orientation = image.getexif().get(_ORIENTATION, 1)
    return Picture(_upright(pixels, orientation), colours)


def _is_deep(image: Any) -> bool:
    if image.format == "TIFF":
        return bool(max(image.tag_v2[258]) > 8)
    layout = image.tile[0].args if image.tile else ""
    return (
        ";16" in str(layout)
        if image.format == "SGI"
        else image.format == "PPM" and 65535 in tuple(layout)
    )


def _colour_chunks(png: bytes) -> dict[str, bytes]:
    found, place = {}, _PNG_HEAD
    while (name := png[place + 4 : place + 8].decode()) != "IDAT":
        (length,) = struct.unpack_from(">I", png, place)
        if name in Colours._fields:
            found[name] = png[place + 8 : place + 8 + length]
        place += 12 + length
    return found


def _upright(pixels: Array, orientation: Any) -> Array:
    pixels = pixels.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else pixels
    down, across = (-1 if orientation in turned else 1 for turned in ((3, 4, 7, 8), (2, 3, 6, 7)))
    return np.ascontiguousarray(pixels[::down, ::across])


def require_format(path: PathLike, picture: Picture | None = None) -> str:
    """Pillow's name for the format that the ending asks for, if that holds all of the picture."""
    if (ending := Path(path).suffix.lower()) not in FORMATS:
        raise InputError(f"Cannot write {path}. End its name in one of {', '.join(FORMATS)}.")
    name, holds = FORMATS[ending]
    if picture is not None:
        alpha = picture.split()[1]
        has = {
            "transparency": alpha.size and alpha.min() < np.iinfo(alpha.dtype).max,
            "16 bits": alpha.itemsize > 1,
            "a colour profile": picture.colours.profile,
        }
        if lost := [what for what, present in has.items() if present and what not in holds]:
            raise InputError(
                f"The image has {' and '.join(lost)}, which {name} would lose. Write a .png."
            )
    return name


def losses(path: PathLike, picture: Picture) -> list[str]:
    """What the format leaves out, short of what `require_format` refuses."""
    name, colours, said = require_format(path), picture.colours, []
    if name == "JPEG":
        said.append("JPEG loses a little more; this one has quality 95.")
    if (
        name != "PNG"
        and not colours.profile
        and (colours.cICP or colours.gAMA not in _USUAL_GAMMAS)
    ):
        said.append(f"{name} cannot hold the image's gamma, so it may look different. PNG can.")
    return said


def write_picture(path: PathLike, picture: Picture) -> None:
    import imagecodecs

    picture = picture.as_integers()
    name, (colour, alpha) = require_format(path, picture), picture.split()
    profile = picture.colours.profile
    pixels = np.atleast_3d(picture.pixels) if name in ("PNG", "TIFF", "WEBP") else colour
    pixels = np.ascontiguousarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    with whole_file(path) as file:
        if name == "PNG":
            png = bytes(imagecodecs.png_encode(pixels, level=4))
            file.write(png[:_PNG_HEAD] + _as_chunks(picture.colours) + png[_PNG_HEAD:])
        elif name == "TIFF":
            layout: dict[str, Any] = {
                "photometric": "rgb" if colour.shape[2] == 3 else "minisblack",
                "planarconfig": "contig",
                "extrasample": "unassalpha" if alpha.size else None,
                "compression": "deflate",
            }
            file.write(imagecodecs.tiff_encode(pixels, iccprofile=profile or None, **layout))
        else:
            finest = {"lossless": True, "exact": True, "quality": 95, "subsampling": 0}
            try:
                Image.fromarray(pixels).save(file, name, icc_profile=profile, **finest)
            except ValueError as error:  # a side that is too long for the format
                raise InputError(f"Cannot write {path}: {error}. Write a .png.") from error


def _as_chunks(colours: Colours) -> bytes:
    contents = colours._asdict()
    profile = contents.pop("profile")
    contents["iCCP"] = profile and b"ICC profile\0\0" + zlib.compress(profile)
    chunks = (name.encode() + content for name, content in contents.items() if content)
    return b"".join(
        struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks
    )
