"""From a picture to the bytes of an .eck file that meet a target, and back."""

from __future__ import annotations

import math
import os
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from eckart._apps.image import exact, patches, textbook
from eckart._apps.image.container import Contents, Method, pack, unpack
from eckart._apps.image.search import forecast, search, step_for
from eckart._base import memory
from eckart._base.errors import InputError
from eckart._base.files import PathLike, reading
from eckart._base.threads import Team, whole_team
from eckart._base.types import Array
from eckart._io.images.picture import Picture

DEFAULT_QUALITY = 75
MARGIN_DB = 0.001  # another machine may round a few pixels the other way
SLACK_DB, SLACK_BYTES = 0.02, 0.01  # how far from its target a search may stop


@dataclass(frozen=True)
class Target:
    psnr: float | None = None
    quality: float | None = None
    max_bytes: int | None = None
    rank: int | None = None

    def __post_init__(self) -> None:
        given = [item.name for item in fields(self) if getattr(self, item.name) is not None]
        if len(given) > 1:
            raise InputError(f"{' and '.join(given)} each set the size. Give only one of them.")
        for name, kind, low, high, advice in (
            ("psnr", Real, 1, math.inf, "decibels, such as 34, or inf for no loss"),
            ("quality", Real, 1, 100, "a number from 1 to 100"),
            ("max_bytes", Integral, 1, math.inf, "a whole number of bytes"),
        ):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, kind) and low <= float(value) <= high):
                raise InputError(f"{name}={value!r} is out of range. Give {advice}.")


def packer(picture: Picture) -> Callable[[Method, Sequence[bytes]], bytes]:
    """Makes whole files from the sections of the colour channels."""
    colour, alpha = picture.split()
    shape = colour.shape[2] + alpha.shape[2], colour.itemsize, len(colour), colour.shape[1]
    rest = picture.colours, exact.encode(alpha)
    return lambda method, sections: pack(Contents(method, *shape, *rest, sections))


def compress(picture: Picture, target: Target, learns: bool = True) -> bytes:
    """Without ``learns``, fixed cosines take the place of the learnt bases, as a control."""
    picture = picture.as_integers()
    colour, as_file = picture.split()[0], packer(picture)
    if target.rank is not None:
        return as_file(Method.FACTORS, textbook.encode(textbook.factors(colour, target.rank)))
    lossy = None
    if target.psnr != math.inf:
        with whole_team() as team:
            team.progress.report("compressing", 0.1)
            lossy = _lossy(colour, target, learns, team, lambda s: as_file(Method.PATCHES, s))
    allowed = target.max_bytes or (len(lossy) if lossy else math.inf)
    # A sample of rows overstates the size, as it misses repeats.
    if lossy is None or exact.survey(colour)[0] < 1.5 * allowed:
        whole = as_file(Method.EXACT, [exact.encode(colour)])
        if len(whole) <= allowed:
            return whole
    if lossy is None:
        kept = len(as_file(Method.PATCHES, []))
        raise InputError(
            f"No file of this image fits in {allowed:,} bytes. Its header, transparency and colour "
            f"profile alone take {kept:,}. Allow more."
        )
    return lossy


def _lossy(
    colour: Array, target: Target, learns: bool, team: Team, as_file: Callable[[list[bytes]], bytes]
) -> bytes | None:
    encoder = patches.Encoder(colour, team)
    if target.psnr is None and target.max_bytes is None:
        # The first of three planes holds the brightness times √3.
        step = _step_of(target.quality or DEFAULT_QUALITY) * math.sqrt(colour.shape[2])
        encoder.prepare(step, learns)
        return as_file(encoder.encode(step))
    errors, sizes = forecast(encoder.sample)
    if target.psnr is not None:
        decibel = math.log(10) / 10
        curve = errors + math.log(colour.size * ((encoder.high - encoder.low) / 255) ** 2)
        limit = math.log(colour.size * np.iinfo(colour.dtype).max ** 2)
        limit, slack = limit - (target.psnr + MARGIN_DB) * decibel, SLACK_DB * decibel
    else:
        curve = np.log(np.exp(sizes) * colour.size + len(as_file([])))
        limit, slack = math.log((target.max_bytes or 0) + 0.5), SLACK_BYTES
    encoder.prepare(step_for(curve, limit), learns)
    shares = iter(1 - 0.6 ** np.arange(1, 100))

    def trial(step: float) -> tuple[float, bytes]:
        data = as_file(encoder.encode(step))
        measure = len(data) if target.psnr is None else encoder.squared_error()
        team.progress.report("compressing", next(shares))
        return math.log(measure) if measure else -math.inf, data

    return search(trial, curve, limit, slack)


def _step_of(quality: float) -> float:
    """For about the PSNR of a JPEG at the same quality, whose tables scale by this percentage."""
    percent = 5000 / quality if quality < 50 else 200 - 2 * quality
    return float(29 * (max(percent, 0.5) / 100) ** 0.6)


def decompress(data: bytes, name: PathLike = "The data") -> Picture:
    with reading(name, "an .eck image", struct.error, TypeError):
        contents = unpack(data)
        dtype, planes = np.dtype(f"u{contents.sample_bytes}"), 3 if contents.channels > 2 else 1
        shape = contents.rows, contents.columns, planes
        each = 8 * (contents.method == Method.FACTORS) + 3 * dtype.itemsize
        memory.require(each * math.prod(shape), "Decoding the image", "Free some memory.")
        if contents.method == Method.PATCHES:
            with whole_team() as team:
                team.progress.report("decoding", 0.5)
                pixels = patches.decode(contents.sections, shape, dtype, team)
        elif contents.method == Method.FACTORS:
            pixels = textbook.decode(contents.sections, shape, dtype)
        else:
            (section,) = contents.sections
            pixels = exact.decode(section, shape, dtype)
        if contents.channels > planes:
            alpha = exact.decode(contents.alpha, (*shape[:2], 1), dtype)
            pixels = np.concatenate([pixels, alpha], axis=2)
    return Picture(pixels[..., 0] if contents.channels == 1 else pixels, contents.colours)


def read_compressed(data: Any) -> Picture:
    if isinstance(data, str | os.PathLike):
        with reading(data, "an .eck image"):
            return decompress(Path(data).read_bytes(), data)
    if not isinstance(data, bytes | bytearray | memoryview):
        raise InputError(f"Expected the bytes or path of an .eck file, not {type(data).__name__}.")
    return decompress(bytes(data))
