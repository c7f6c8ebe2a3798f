"""The decoder's last step: taking out ripples that are smaller than the quantiser could mean."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
from numba import types
from numba.extending import register_jitable

from eckart._base.types import Array
from eckart._engine.kernels.compile import kernel

THRESHOLD, STRENGTH = 0.4, 0.55  # of the step; of the change that is applied
_HALF, _NEAR, _FAR = map(np.float32, (0.5, 0.6532814824, 0.2705980501))
_helper = register_jitable(_nrt=False)


@_helper
def _cosines(a: Any, b: Any, c: Any, d: Any) -> Any:
    """The orthonormal DCT-II of four numbers."""
    outer, inner, wide, narrow = a + d, b + c, a - d, b - c
    return (
        _HALF * (outer + inner),
        _NEAR * wide + _FAR * narrow,
        _HALF * (outer - inner),
        _FAR * wide - _NEAR * narrow,
    )


@_helper
def _samples(a: Any, b: Any, c: Any, d: Any) -> Any:
    outer, inner = _HALF * (a + c), _HALF * (a - c)
    wide, narrow = _NEAR * b + _FAR * d, _FAR * b - _NEAR * d
    return outer + wide, inner + narrow, inner - narrow, outer - wide


def _smooth(X: Array, threshold: Any, removed: Array, weights: Array, work: Array) -> None:
    """Over four tilings by 4 x 4 blocks, add up what small coefficients amount to. Blocks with few
    large ones count most. Each row of blocks lies in ``work``, so that the loops vectorise."""
    for shift in range(4):
        count = (X.shape[1] - shift) // 4
        for top in range(shift, len(X) - 3, 4):
            for y in range(4):
                line = X[top + y, shift:]
                for n in range(count):
                    work[y, 0, n], work[y, 1, n], work[y, 2, n], work[y, 3, n] = _cosines(
                        line[4 * n], line[4 * n + 1], line[4 * n + 2], line[4 * n + 3]
                    )
            kept = work[4, 0]
            kept[:] = 1
            for x in range(4):
                w0, w1, w2, w3 = work[0, x], work[1, x], work[2, x], work[3, x]
                for n in range(count):
                    a, b, c, d = _cosines(w0[n], w1[n], w2[n], w3[n])
                    s = x > 0 and abs(a) <= threshold
                    t = abs(b) <= threshold
                    u = abs(c) <= threshold
                    v = abs(d) <= threshold
                    kept[n] += 4 - (x == 0) - s - t - u - v
                    w0[n], w1[n], w2[n], w3[n] = _samples(a * s, b * t, c * u, d * v)
            for y in range(4):
                out, total = removed[top + y, shift:], weights[top + y, shift:]
                for n in range(count):
                    weight = np.float32(1) / kept[n]
                    found = _samples(work[y, 0, n], work[y, 1, n], work[y, 2, n], work[y, 3, n])
                    for x in range(4):
                        out[4 * n + x] += weight * found[x]
                        total[4 * n + x] += weight


@cache
def _compiled() -> Any:
    plane = types.float32[:, ::1]
    return kernel(_smooth, types.void(plane, types.float32, plane, plane, types.float32[:, :, ::1]))


def smooth(planes: Array, step: float) -> None:
    """In place, on contiguous planes whose sides are multiples of 4."""
    work = np.empty((5, 4, planes.shape[2] // 4), np.float32)
    for plane in planes:
        removed, weights = np.zeros((2, *plane.shape), np.float32)
        _compiled()(plane, THRESHOLD * step, removed, weights, work)
        removed /= weights
        plane -= STRENGTH * removed
