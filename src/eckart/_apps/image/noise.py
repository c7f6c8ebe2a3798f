"""The level of an image's noise."""

from __future__ import annotations

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eckart._base.errors import InputError
from eckart._base.spans import spread_rows
from eckart._base.types import Array
from eckart._engine.spectrum import singular_values

PATCHES, SIZE, ROUNDS = 30_000, 7, 3


def noise_level(plane: Array, clipped: Array) -> float:
    """From the floor of the spectrum of flat patches: texture fills few directions, and noise all.

    The floor is found as by Chen, Zhu and Heng (2015), and the patches are narrowed down to the
    flat ones as by Liu, Tanaka and Okutomi (2013).
    """
    size = min(SIZE, min(plane.shape) // 3)
    if size < 3:
        raise InputError("An image under 9 pixels high or wide cannot show its noise. Give sigma.")
    windows = sliding_window_view(plane, (size, size))
    count = windows.shape[0] * windows.shape[1]
    rows, columns = np.divmod(spread_rows(count, PATCHES), windows.shape[1])
    patches = windows[rows, columns].reshape(len(rows), -1).astype(float)
    variances, least = patches.var(axis=1), 20 * size**2
    # Clipped patches, and borders of one colour, hold less noise than the picture.
    touched = sliding_window_view(clipped, (size, size))[rows, columns].any(axis=(1, 2))
    good = (variances > 0) & ~touched
    if good.sum() < len(good) / 10:
        good = variances >= 0
    level = _floor(patches[good])
    for _ in range(ROUNDS):
        flat = good & (variances < level**2 * (1 + 5 * math.sqrt(2) / size))
        if flat.sum() < least:
            break
        level = _floor(patches[flat])
    return level


def unclipped(values: Array, level: float) -> Array:
    """Noise that was clipped to 0 and 1 has a mean, which pulls dark and bright parts inwards."""

    def excess(z: float) -> float:
        return math.exp(-z * z / 2) / math.sqrt(2 * math.pi) - z * math.erfc(z / math.sqrt(2)) / 2

    true = np.linspace(0, 1, 257)
    seen = [x + level * (excess(x / level) - excess((1 - x) / level)) for x in true.tolist()]
    for plane in values:
        plane[:] = np.interp(plane, seen, true)
    return values


def _floor(patches: Array) -> float:
    """Noise lies evenly about its mean, while signal pulls the mean above the median."""
    squares = singular_values(patches - patches.mean(axis=0)) ** 2 / max(patches.shape)
    while len(squares) > 1 and squares.mean() > np.median(squares) * 1.005:
        squares = squares[1:]
    return math.sqrt(squares.mean())
