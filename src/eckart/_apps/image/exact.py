"""Samples without loss: for alpha, and for drawings and icons that are smaller that way."""

from __future__ import annotations

import math
import zlib

import numpy as np

from eckart._apps.image.container import inflate
from eckart._base.types import Array, DType

SAMPLE_BYTES, SAMPLE_BANDS = 48_000, 6


def _packed(samples: Array, order: int) -> bytes:
    """Differences, which wrap around, along the first ``order`` axes."""
    samples = samples.astype(samples.dtype.newbyteorder("<"), order="C")
    for axis in range(order):
        lines = samples.swapaxes(0, axis)
        lines[1:] -= lines[:-1].copy()
    return bytes([order]) + zlib.compress(samples.data, 6)


def survey(samples: Array) -> tuple[float, int]:
    """About how many bytes `encode` will take, and the best order of differences."""
    height = max(SAMPLE_BYTES // SAMPLE_BANDS // samples[0].nbytes, 4)
    part = samples
    if len(samples) > height * SAMPLE_BANDS:
        tops = np.linspace(0, len(samples) - height, SAMPLE_BANDS + 2, dtype=int)[1:-1]
        part = samples[np.add.outer(tops, np.arange(height)).ravel()]
    size, order = min((len(_packed(part, order)), order) for order in range(3))
    return size * len(samples) / len(part), order


def encode(samples: Array) -> bytes:
    return _packed(samples, survey(samples)[1]) if samples.size else b""


def decode(data: bytes, shape: tuple[int, int, int], dtype: DType) -> Array:
    if not data or data[0] > 2:
        raise ValueError("exact samples are missing")
    inflated = inflate(data[1:], math.prod(shape) * dtype.itemsize)
    samples = np.frombuffer(inflated, dtype.newbyteorder("<")).reshape(shape).astype(dtype)
    for axis in range(data[0]):
        np.cumsum(samples, axis, dtype, samples)
    return samples
