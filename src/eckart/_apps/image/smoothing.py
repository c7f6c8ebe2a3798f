"""The decoder's last step: taking out ripples that are smaller than the quantiser could mean.

A plane is covered four times by blocks of 4 x 4, each time one pixel further down and right. A
block's *ripple* is what its small cosine coefficients amount to. Each sample loses a part of the
weighted mean of its ripples, in which blocks with few large coefficients count most.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numba import types
from numba.extending import register_jitable

from eckart._base.types import Array
from eckart._engine.kernels.compile import kernel

# Both are fixed by docs/eck-format.md.
THRESHOLD = 0.4  # in steps; a coefficient up to this size is small
STRENGTH = 0.55  # the share of the ripple that is taken out

# Constants in single precision keep the kernel's arithmetic there.
_ZERO = np.float32(0)
_HALF = np.float32(0.5)
_NEAR = np.float32(0.6532814824)  # cos(π/8) / √2
_FAR = np.float32(0.2705980501)  # cos(3π/8) / √2

type Four = tuple[np.float32, np.float32, np.float32, np.float32]


def smooth(planes: Array, step: float) -> None:
    """Smooth contiguous float32 planes in place. Their sides must be multiples of 4."""
    most_blocks = planes.shape[2] // 4
    work = np.empty((5, 4, most_blocks), np.float32)
    for plane in planes:
        ripples, weights = np.zeros((2, *plane.shape), np.float32)
        _compiled()(plane, THRESHOLD * step, ripples, weights, work)
        ripples /= weights
        plane -= STRENGTH * ripples


@cache
def _compiled() -> Callable[..., None]:
    plane = types.float32[:, ::1]
    work = types.float32[:, :, ::1]
    return kernel(_add_ripples, types.void(plane, types.float32, plane, plane, work))


def _add_ripples(
    plane: Array, threshold: np.float32, ripples: Array, weights: Array, work: Array
) -> None:
    """Add each block's weighted ripple to ``ripples``, and its weight to ``weights``.

    A row of blocks lies in ``work[y, x, block]``, so that the loops over the blocks vectorise.
    """
    for shift in range(4):
        blocks = (plane.shape[1] - shift) // 4
        for top in range(shift, len(plane) - 3, 4):
            # Transform each block's rows.
            for y in range(4):
                line = plane[top + y, shift:]
                for n in range(blocks):
                    row = _dct(line[4 * n], line[4 * n + 1], line[4 * n + 2], line[4 * n + 3])
                    work[y, 0, n], work[y, 1, n], work[y, 2, n], work[y, 3, n] = row

            # Transform its columns, keep the small coefficients, and transform those back.
            large_counts = work[4, 0]  # at least 1 in the end, for the block's mean
            large_counts[:] = 0
            for x in range(4):
                first = work[0, x]
                second = work[1, x]
                third = work[2, x]
                fourth = work[3, x]
                for n in range(blocks):
                    a, b, c, d = _dct(first[n], second[n], third[n], fourth[n])
                    a_is_small = x > 0 and abs(a) <= threshold  # a block's mean is never small
                    b_is_small = abs(b) <= threshold
                    c_is_small = abs(c) <= threshold
                    d_is_small = abs(d) <= threshold
                    large_counts[n] += 4 - a_is_small - b_is_small - c_is_small - d_is_small
                    first[n], second[n], third[n], fourth[n] = _inverse_dct(
                        a if a_is_small else _ZERO,
                        b if b_is_small else _ZERO,
                        c if c_is_small else _ZERO,
                        d if d_is_small else _ZERO,
                    )

            # Transform its rows back, and add them up.
            for y in range(4):
                ripple_line = ripples[top + y, shift:]
                weight_line = weights[top + y, shift:]
                for n in range(blocks):
                    weight = np.float32(1) / large_counts[n]
                    row = _inverse_dct(work[y, 0, n], work[y, 1, n], work[y, 2, n], work[y, 3, n])
                    for x in range(4):
                        ripple_line[4 * n + x] += weight * row[x]
                        weight_line[4 * n + x] += weight


@register_jitable(_nrt=False)
def _dct(a: np.float32, b: np.float32, c: np.float32, d: np.float32) -> Four:
    """Return the orthonormal DCT-II of four samples."""
    outer_sum = a + d
    inner_sum = b + c
    outer_difference = a - d
    inner_difference = b - c
    return (
        _HALF * (outer_sum + inner_sum),
        _NEAR * outer_difference + _FAR * inner_difference,
        _HALF * (outer_sum - inner_sum),
        _FAR * outer_difference - _NEAR * inner_difference,
    )


@register_jitable(_nrt=False)
def _inverse_dct(a: np.float32, b: np.float32, c: np.float32, d: np.float32) -> Four:
    """Return the four samples that have these coefficients."""
    outer_mean = _HALF * (a + c)
    inner_mean = _HALF * (a - c)
    outer_offset = _NEAR * b + _FAR * d
    inner_offset = _FAR * b - _NEAR * d
    return (
        outer_mean + outer_offset,
        inner_mean + inner_offset,
        inner_mean - inner_offset,
        outer_mean - outer_offset,
    )
