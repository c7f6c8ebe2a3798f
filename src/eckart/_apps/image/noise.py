"""Estimating the level of an image's noise, and undoing the bias of noise that was clipped."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eckart._base.errors import InputError
from eckart._base.spans import spread_rows
from eckart._base.types import Array
from eckart._engine.spectrum import singular_values

MAX_PATCHES = 30_000
PATCH_SIZE = 7
SMALLEST_PATCH = 3
ROUNDS = 3  # of narrowing the patches down to the flat ones
FLAT_DEVIATIONS = 5  # a flat patch's variance is within this many standard errors of the noise's
PATCHES_PER_DIMENSION = 20  # with fewer, the spectrum of pure noise is too wide to show a floor
EVEN_ENOUGH = 1.005  # the most by which the mean of a floor exceeds its median


def noise_level(plane: Array, clipped: Array) -> float:
    """Estimate the standard deviation of a plane's noise. ``clipped`` marks pixels to avoid.

    It is the floor of the spectrum of flat patches: texture fills few directions, and noise all.
    The floor is found as by Chen, Zhu and Heng (2015), and the patches are narrowed down to the
    flat ones as by Liu, Tanaka and Okutomi (2013).
    """
    size = min(PATCH_SIZE, min(plane.shape) // 3)
    if size < SMALLEST_PATCH:
        raise InputError("An image under 9 pixels high or wide cannot show its noise. Give sigma.")
    patches = _spread_patches(plane, size).astype(float)
    variances = patches.var(axis=1)

    # Clipped patches, and borders of one colour, hold less noise than the picture.
    is_clipped = _spread_patches(clipped, size).any(axis=1)
    usable = (variances > 0) & ~is_clipped
    if usable.sum() < len(usable) / 10:
        usable[:] = True  # too few are left to choose

    level = _spectrum_floor(patches[usable])
    # The variance of size² samples of noise has a relative standard error of √2 / size.
    flat_ratio = 1 + FLAT_DEVIATIONS * math.sqrt(2) / size
    for _ in range(ROUNDS):
        flat = usable & (variances < level**2 * flat_ratio)
        if flat.sum() < PATCHES_PER_DIMENSION * size**2:
            break
        level = _spectrum_floor(patches[flat])
    return level


def undo_clipping(planes: Array, level: float) -> None:
    """Move denoised values back to where they were, in place, if their noise was clipped.

    Noise that was clipped to 0 and 1 has a mean, which pulls dark and bright parts inwards.
    """
    true_values = np.linspace(0, 1, 257)
    seen_values = []
    for value in true_values.tolist():
        from_black = _mean_excess(value / level)
        from_white = _mean_excess((1 - value) / level)
        seen_values.append(value + level * (from_black - from_white))
    for plane in planes:
        plane[:] = np.interp(plane, seen_values, true_values)


def _mean_excess(z: float) -> float:
    """Return the mean of max(X - z, 0), for a standard normal X."""
    density = math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    tail = math.erfc(z / math.sqrt(2)) / 2
    return density - z * tail


def _spread_patches(plane: Array, size: int) -> Array:
    """Return up to MAX_PATCHES patches from all over the plane, each as a row."""
    windows = sliding_window_view(plane, (size, size))
    down, across = windows.shape[:2]
    rows, columns = np.divmod(spread_rows(down * across, MAX_PATCHES), across)
    return np.asarray(windows[rows, columns]).reshape(len(rows), -1)


def _spectrum_floor(patches: Array) -> float:
    """Return the standard deviation along the directions that hold only noise.

    Noise lies evenly about its mean, while signal pulls the mean above the median. So the largest
    variances are dropped until the two agree.
    """
    centred = patches - patches.mean(axis=0)
    variances = singular_values(centred) ** 2 / max(patches.shape)
    while len(variances) > 1 and variances.mean() > np.median(variances) * EVEN_ENOUGH:
        variances = variances[1:]
    return math.sqrt(variances.mean())
