"""Storing the textbook's factors: method 2 of docs/eck-format.md.

Each singular vector is stored times its value, so that one quantiser's step suits them all, and
as its cosine transform, since the leading vectors are smooth.
"""

import math
import struct
from collections.abc import Sequence

import numpy as np

from eckart._apps.image import entropy
from eckart._apps.image.textbook import as_samples
from eckart._base.errors import InputError
from eckart._base.types import Array, DType
from eckart._engine.decomposition import Decomposition

MAX_STORED_RANK = 4096
MAX_STEP = 1e12  # beyond any that a picture needs; it keeps a damaged file's products finite
ADDED_ERROR = 0.05  # quantising adds this share of the truncation's squared error: 0.2 dB
EXACT_ERROR = 0.04  # of a sample's unit, in root mean square; rounding then takes it out
LARGEST_INTEGER = 2**23  # the entropy coder takes float32, which is exact up to here

_SETTINGS = struct.Struct("<fH")  # the step and the rank


def encode(results: Sequence[Decomposition]) -> list[bytes]:
    """Return the sections for one decomposition of each channel."""
    rank = results[0].rank
    if rank > MAX_STORED_RANK:
        raise InputError(
            f"A rank above {MAX_STORED_RANK} cannot be stored. Ask for a PSNR instead."
        )
    step = _choose_step(results)
    left = _encode_vectors([result.scores.T for result in results], step)
    right = _encode_vectors([result.Vt * result.s[:, None] for result in results], step)
    return [_SETTINGS.pack(step, rank), left, right]


def decode(sections: Sequence[bytes], shape: tuple[int, int, int], dtype: DType) -> Array:
    """Return the colour channels that these sections hold."""
    rows, columns, planes = shape
    settings, left_stream, right_stream = sections
    step, rank = _SETTINGS.unpack(settings)
    if not (0 < step < MAX_STEP and 1 <= rank <= min(rows, columns, MAX_STORED_RANK)):
        raise ValueError("its settings are impossible")
    left = _decode_vectors(left_stream, (planes, rank, rows), step)
    right = _decode_vectors(right_stream, (planes, rank, columns), step)
    # Both sides carry the singular value as their length, and the product needs it once.
    values = np.sqrt(np.linalg.norm(left, axis=2) * np.linalg.norm(right, axis=2))
    right /= np.where(values > 0, values, 1)[..., None]
    products = (left[plane].T @ right[plane] for plane in range(planes))
    return as_samples(products, like=np.empty(shape, dtype))


def _choose_step(results: Sequence[Decomposition]) -> float:
    """Choose the quantiser's step. Rounding to it adds a squared error of step²/12 to a number."""
    rows, columns = results[0].shape
    numbers = results[0].rank * (rows + columns)
    truncation_error = np.mean([result.frobenius_error**2 for result in results])
    step = math.sqrt(12 * ADDED_ERROR * truncation_error / numbers)

    # The last pair of vectors must not be rounded away.
    weakest_entry = max(result.s[-1] for result in results) / math.sqrt(rows + columns)
    step = min(step, 1.5 * weakest_entry)

    # Nothing is gained by a step finer than one that gives the samples back exactly.
    exact_step = EXACT_ERROR * math.sqrt(12 * rows * columns / numbers)
    finest_step = max(result.s[0] for result in results) / LARGEST_INTEGER
    step = max(step, exact_step, finest_step)
    return float(np.float32(step))  # as the file holds it


def _encode_vectors(vectors: Sequence[Array], step: float) -> bytes:
    """Return one stream for an array of (rank, length) from each plane."""
    from scipy.fft import dct

    coefficients = dct(np.array(vectors) / step, norm="ortho")
    one_band = coefficients[:, None, None]
    stream, _ = entropy.encode(one_band, price=0, predicts=False)
    return stream


def _decode_vectors(stream: bytes, shape: tuple[int, int, int], step: float) -> Array:
    """Return a stream's vectors, in a ``shape`` of (planes, rank, length)."""
    from scipy.fft import idct

    planes, rank, length = shape
    one_band = entropy.decode(stream, (planes, 1, 1, rank, length), predicts=False)
    return np.asarray(idct(step * one_band[:, 0, 0], norm="ortho"))
