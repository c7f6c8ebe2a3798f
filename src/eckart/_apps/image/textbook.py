"""The textbook's compression: each channel as a matrix, cut to a rank."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable, Sequence
from numbers import Integral

import numpy as np

from eckart._apps.shared.channels import channels, decompose_each
from eckart._base.errors import InputError
from eckart._base.types import Array, DType
from eckart._engine.decomposition import Decomposition
from eckart._engine.spectrum import singular_values

MAX_STORED_RANK = 4096
ADDED_ERROR = 0.05  # quantising adds this share of the truncation's squared error: 0.2 dB
EXACT_ERROR = 0.04  # of a sample's unit, in root mean square; rounding then takes it out
_SETTINGS = struct.Struct("<fH")


def spectrum(colour: Array) -> Array:
    """All singular values, summed over the channels."""
    peak = 1 if colour.dtype.kind != "f" else float(abs(colour).max()) or 1
    return np.asarray(peak * sum(singular_values(channel / peak) for channel in channels(colour)))


def knee(values: Array) -> int:
    """Where the running sum of the values is furthest above the straight line between its ends."""
    return max(int((values > values.mean() * (1 - 1e-9)).sum()), 1)


def require_rank(rank: object, colour: Array) -> int:
    most = min(colour.shape[:2])
    if not isinstance(rank, Integral) or isinstance(rank, bool) or not 1 <= int(rank) <= most:
        raise InputError(
            f"rank={rank!r} is impossible for {colour.shape[1]} x {len(colour)} pixels. "
            f"Give a whole number from 1 to {most}."
        )
    return int(rank)


def factors(colour: Array, rank: int) -> list[Decomposition]:
    return decompose_each(channels(colour), require_rank(rank, colour))


def as_samples(planes: Iterable[Array], like: Array) -> Array:
    """Rounded and clipped as ``like``'s type needs. Where that sets no range, to its own."""
    low, high = (
        (0, np.iinfo(like.dtype).max) if like.dtype.char in "BH" else (like.min(), like.max())
    )
    colour = np.empty(like.shape, like.dtype)
    for i, plane in enumerate(planes):
        colour[..., i] = (plane if like.dtype.kind == "f" else np.rint(plane)).clip(low, high)
    return colour


def encode(results: Sequence[Decomposition]) -> list[bytes]:
    """Each vector times its value, so that one step suits all; as cosines, being smooth."""
    from scipy.fft import dct

    from eckart._apps.image import entropy

    (rows, columns), rank = results[0].shape, results[0].rank
    if rank > MAX_STORED_RANK:
        raise InputError(
            f"A rank above {MAX_STORED_RANK} cannot be stored. Ask for a PSNR instead."
        )
    numbers, left_out = rank * (rows + columns), np.mean([r.frobenius_error**2 for r in results])
    weakest = max(result.s[-1] for result in results) / math.sqrt(rows + columns)
    step = min(math.sqrt(12 * ADDED_ERROR * left_out / numbers), 1.5 * weakest)
    step = max(step, EXACT_ERROR * math.sqrt(12 * rows * columns / numbers))
    step = float(np.float32(max(step, max(result.s[0] for result in results) / 2**23)))
    sections = [_SETTINGS.pack(step, rank)]
    for side in ([r.scores.T for r in results], [r.Vt * r.s[:, None] for r in results]):
        wanted = dct(np.array(side) / step, norm="ortho")[:, None, None]
        sections.append(entropy.encode(wanted, 0, False)[0])
    return sections


def decode(sections: Sequence[bytes], shape: tuple[int, int, int], dtype: DType) -> Array:
    from scipy.fft import idct

    from eckart._apps.image import entropy

    settings, *streams = sections
    step, rank = _SETTINGS.unpack(settings)
    if not (0 < step < 1e12 and 1 <= rank <= min(*shape[:2], MAX_STORED_RANK)):
        raise ValueError("its settings are impossible")
    left, right = (
        idct(
            step * entropy.decode(stream, (shape[2], 1, 1, rank, length), False)[:, 0, 0],
            norm="ortho",
        )
        for stream, length in zip(streams, shape[:2], strict=True)
    )
    values = np.sqrt(np.linalg.norm(left, axis=2) * np.linalg.norm(right, axis=2))
    right /= np.where(values > 0, values, 1)[..., None]
    return as_samples((a.T @ b for a, b in zip(left, right, strict=True)), np.empty(shape, dtype))
