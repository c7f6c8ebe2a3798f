"""Storing samples without loss: for alpha, and for drawings and icons that are smaller that way.

The samples are deflated after taking differences along none, one or both of the picture's axes.
That number of axes is the *order*.
"""

import math
import zlib
from typing import NamedTuple

import numpy as np

from eckart._apps.image.container import inflate
from eckart._base.types import Array, DType

ORDERS = range(3)
# A survey deflates about this many bytes, from this many strips of rows.
SURVEY_BYTES = 48_000
SURVEY_STRIPS = 6
MIN_STRIP_ROWS = 4  # so that differences down the columns can show their worth


class Survey(NamedTuple):
    """About how many bytes `encode` will take, and the order at which it takes fewest."""

    size: float
    order: int


def survey(samples: Array) -> Survey:
    """Try each order on a few strips of rows."""
    strip_rows = max(SURVEY_BYTES // SURVEY_STRIPS // samples[0].nbytes, MIN_STRIP_ROWS)
    part = samples
    if len(samples) > strip_rows * SURVEY_STRIPS:
        # Evenly spaced, but not at the very top or bottom.
        tops = np.linspace(0, len(samples) - strip_rows, SURVEY_STRIPS + 2, dtype=int)[1:-1]
        rows = np.add.outer(tops, np.arange(strip_rows))
        part = samples[rows.ravel()]
    sizes = [len(_deflate(part, order)) for order in ORDERS]
    smallest = min(sizes)
    return Survey(size=smallest * len(samples) / len(part), order=sizes.index(smallest))


def encode(samples: Array) -> bytes:
    """Return the section that holds these samples. It is empty if there are none."""
    if not samples.size:
        return b""
    return _deflate(samples, survey(samples).order)


def decode(section: bytes, shape: tuple[int, int, int], dtype: DType) -> Array:
    """Return the samples that a section holds."""
    if not section or section[0] not in ORDERS:
        raise ValueError("exact samples are missing")
    order = section[0]
    inflated = inflate(section[1:], math.prod(shape) * dtype.itemsize)
    stored = np.frombuffer(inflated, dtype.newbyteorder("<"))
    samples = stored.reshape(shape).astype(dtype)
    for axis in range(order):
        np.cumsum(samples, axis=axis, dtype=dtype, out=samples)
    return samples


def _deflate(samples: Array, order: int) -> bytes:
    """Take differences, which wrap around, along the first ``order`` axes, and deflate them."""
    differences = samples.astype(samples.dtype.newbyteorder("<"), order="C")
    for axis in range(order):
        lines = differences.swapaxes(0, axis)
        lines[1:] -= lines[:-1].copy()
    return bytes([order]) + zlib.compress(differences.data, level=6)
