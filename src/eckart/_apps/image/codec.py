"""From a picture to the bytes of an .eck file that meet a target, and back."""

import math
import os
import struct
from dataclasses import dataclass, fields
from numbers import Integral, Real
from pathlib import Path

import numpy as np

from eckart._apps.image import exact, factors, patches, textbook
from eckart._apps.image.container import Contents, Frame, Layout, Method, unpack
from eckart._apps.image.search import Trial, forecast, search, step_for
from eckart._base import memory
from eckart._base.errors import InputError
from eckart._base.files import PathLike, reading
from eckart._base.threads import Team, whole_team
from eckart._base.types import Array, DType
from eckart._io.images.picture import Picture, without_lone_channel

DEFAULT_QUALITY = 75
DECIBEL = math.log(10) / 10  # as a change in the natural logarithm of the squared error
MARGIN_DB = 0.001  # another machine may round a few pixels the other way
# How far from its target a search may stop: in decibels, and as a share of the size.
SLACK_DB = 0.02
SLACK_SHARE = 0.01
# A survey of some rows misses repeats, so it may overstate an exact file's size by this factor.
SURVEY_EXCESS = 1.5


@dataclass(frozen=True)
class Target:
    """What a file must meet: at most one of these. The rank is checked against the picture."""

    psnr: float | None = None
    quality: float | None = None
    max_bytes: int | None = None
    rank: int | None = None

    def __post_init__(self) -> None:
        given = [field.name for field in fields(self) if getattr(self, field.name) is not None]
        if len(given) > 1:
            raise InputError(f"{' and '.join(given)} each set the size. Give only one of them.")
        self._require("psnr", Real, advice="decibels, such as 34, or inf for no loss")
        self._require("quality", Real, highest=100, advice="a number from 1 to 100")
        self._require("max_bytes", Integral, advice="a whole number of bytes")

    def _require(self, name: str, kind: type, *, highest: float = math.inf, advice: str) -> None:
        """Refuse a field that is given, unless it is a number of this kind from 1 to highest."""
        value = getattr(self, name)
        if value is None:
            return
        is_of_kind = isinstance(value, kind)
        if not (is_of_kind and 1 <= value <= highest):
            raise InputError(f"{name}={value!r} is out of range. Give {advice}.")


def compress(picture: Picture, target: Target, learns: bool = True) -> bytes:
    """Return the .eck file of a picture. An exact file is preferred wherever it is small enough.

    Without ``learns``, fixed cosines take the place of the learnt bases, as a control.
    """
    picture = picture.as_integers()
    colour = picture.colour
    frame = frame_of(picture)
    if target.rank is not None:
        results = textbook.decompose_channels(colour, target.rank)
        return frame.pack(Method.FACTORS, factors.encode(results))

    lossy = None
    if target.psnr != math.inf:
        with whole_team() as team:
            team.progress.report("compressing", 0.1)
            lossy = _lossy_file(colour, frame, target, team, learns=learns)

    allowed = math.inf
    if target.max_bytes is not None:
        allowed = target.max_bytes
    elif lossy is not None:
        allowed = len(lossy)
    if lossy is None or exact.survey(colour).size < SURVEY_EXCESS * allowed:
        lossless = frame.pack(Method.EXACT, [exact.encode(colour)])
        if len(lossless) <= allowed:
            return lossless
    if lossy is None:
        raise InputError(
            f"No file of this image fits in {allowed:,} bytes. Its header, transparency and colour "
            f"profile alone take {_overhead(frame):,}. Allow more."
        )
    return lossy


def frame_of(picture: Picture) -> Frame:
    """Encode all of a picture but its colour channels."""
    rows, columns, channels = np.atleast_3d(picture.pixels).shape
    sample_bytes = picture.pixels.itemsize
    layout = Layout(channels=channels, sample_bytes=sample_bytes, rows=rows, columns=columns)
    return Frame(layout, picture.colour_space, exact.encode(picture.alpha))


def _overhead(frame: Frame) -> int:
    """Return the size of a file without any colour channels."""
    return len(frame.pack(Method.PATCHES, []))


def _lossy_file(
    colour: Array, frame: Frame, target: Target, team: Team, *, learns: bool
) -> bytes | None:
    """Return the file of patches that meets the target, or None if no step does."""
    encoder = patches.Encoder(colour, team, learns=learns)
    if target.psnr is not None:
        # The forecast is for one sample, on the transform's scale of 255.
        to_whole_image = colour.size * ((encoder.high - encoder.low) / 255) ** 2
        curve = forecast(encoder.sample).log_error + math.log(to_whole_image)
        error_at_0_db = colour.size * np.iinfo(colour.dtype).max ** 2
        limit = math.log(error_at_0_db) - (target.psnr + MARGIN_DB) * DECIBEL
        slack = SLACK_DB * DECIBEL
    elif target.max_bytes is not None:
        bytes_per_sample = np.exp(forecast(encoder.sample).log_bytes)
        curve = np.log(bytes_per_sample * colour.size + _overhead(frame))
        limit = math.log(target.max_bytes + 0.5)  # the half keeps rounding from deciding
        slack = SLACK_SHARE
    else:
        step = _step_of_quality(target.quality or DEFAULT_QUALITY, planes=colour.shape[2])
        encoder.prepare(step)
        return frame.pack(Method.PATCHES, encoder.encode(step))

    # Nobody knows how many trials it will take, so each fills a share of what is left of the bar.
    shares_done = iter(1 - 0.6 ** np.arange(1, 100))

    def try_step(step: float) -> Trial:
        data = frame.pack(Method.PATCHES, encoder.encode(step))
        amount = len(data) if target.psnr is None else encoder.squared_error()
        team.progress.report("compressing", next(shares_done))
        return Trial(measure=math.log(amount) if amount else -math.inf, data=data)

    encoder.prepare(rough_step=step_for(curve, limit))
    return search(try_step, curve, limit=limit, slack=slack)


def _step_of_quality(quality: float, planes: int) -> float:
    """Return the step that gives about the PSNR of a JPEG of the same quality."""
    # libjpeg scales its tables by this percentage.
    percent = 5000 / quality if quality < 50 else 200 - 2 * quality
    grey_step = float(29 * (max(percent, 0.5) / 100) ** 0.6)
    # The first of three planes holds the brightness times √3.
    return grey_step * math.sqrt(planes)


def read_compressed(source: object) -> Picture:
    """Decode an .eck file, given its bytes or its path."""
    if isinstance(source, str | os.PathLike):
        with reading(source, "an .eck image"):
            return decompress(Path(source).read_bytes(), name=source)
    if not isinstance(source, bytes | bytearray | memoryview):
        kind = type(source).__name__
        raise InputError(f"Expected the bytes or path of an .eck file, not {kind}.")
    return decompress(bytes(source))


def decompress(data: bytes, name: PathLike = "The data") -> Picture:
    """Decode the bytes of an .eck file. A message about damage calls them by ``name``."""
    with reading(name, "an .eck image", struct.error, TypeError):
        contents = unpack(data)
        channels, sample_bytes, rows, columns = contents.layout
        dtype = np.dtype(f"u{sample_bytes}")
        planes = 3 if channels > 2 else 1
        pixels = _decode_colour(contents, (rows, columns, planes), dtype)
        if channels > planes:
            alpha = exact.decode(contents.alpha, (rows, columns, 1), dtype)
            pixels = np.concatenate([pixels, alpha], axis=2)
    return Picture(without_lone_channel(pixels), contents.colour_space)


def _decode_colour(contents: Contents, shape: tuple[int, int, int], dtype: DType) -> Array:
    """Decode the colour channels by the file's method, if they fit in memory."""
    bytes_per_sample = 3 * dtype.itemsize
    if contents.method == Method.FACTORS:
        bytes_per_sample += 8  # their product is formed in double precision
    memory.require(bytes_per_sample * math.prod(shape), "Decoding the image", "Free some memory.")
    match contents.method:
        case Method.PATCHES:
            with whole_team() as team:
                team.progress.report("decoding", 0.5)
                return patches.decode(contents.sections, shape, dtype, team)
        case Method.FACTORS:
            return factors.decode(contents.sections, shape, dtype)
        case Method.EXACT:
            (section,) = contents.sections
            return exact.decode(section, shape, dtype)
