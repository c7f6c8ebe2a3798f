"""From pixels to coefficients and back: colour axes, lapping, and a basis for 16 x 16 patches.

Both the colour axes and the patch bases are singular vectors of the image's own samples. They are
stored as rotations away from fixed ones, so whatever a file holds, they are orthonormal.
"""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from eckart._apps.image.smoothing import smooth
from eckart._base.types import Array
from eckart._engine.svd import svd

BLOCK = 16
REACH = 6  # lapping mixes this many pixels on each side of a block's edge
LAP_GAIN = 1.35
COLOUR_ANGLES, PATCH_ANGLES = 3, (BLOCK - 1) * (BLOCK - 2) // 2
ANGLES = COLOUR_ANGLES + 2 * PATCH_ANGLES
COLOUR_SCALE = 128
OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])


def cosines(n: int, shift: float = 0.0) -> Array:
    """The orthonormal DCT-II, a vector in each row; with a shift of a half, the DCT-IV."""
    rows = np.cos(np.pi / n * np.outer(np.arange(n) + shift, np.arange(n) + 0.5))
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


@cache
def _lapping() -> Array:
    """Tran's pre-filter (2001). It steepens each edge, so that its inverse smooths them all."""
    same, flip = np.eye(REACH), np.eye(REACH)[::-1]
    gains = np.diag([LAP_GAIN, *[1] * (REACH - 1)])
    turn = flip @ cosines(REACH).T @ gains @ cosines(REACH, 0.5) @ flip
    butterfly = np.block([[same, flip], [flip, -same]])
    return np.asarray(butterfly @ np.block([[same, 0 * same], [0 * same, turn]]) @ butterfly / 2)


def _lap(X: Array, matrix: Array) -> None:
    """In place, across the edges between blocks of rows."""
    planes, rows, columns = X.shape
    between = X[:, BLOCK // 2 : rows - BLOCK // 2].reshape(
        planes, rows // BLOCK - 1, BLOCK, columns
    )
    near = between[:, :, BLOCK // 2 - REACH : BLOCK // 2 + REACH]
    near[:] = matrix @ near


def _rotation(tangents: Array, size: int) -> Array:
    """Cayley's transform of the skew matrix with this upper triangle."""
    skew = np.zeros((size, size))
    skew[np.triu_indices(size, 1)] = tangents
    skew -= skew.T.copy()
    return np.linalg.solve(np.eye(size) + skew, np.eye(size) - skew)


def _learnt(samples: Array, scale: int) -> Array:
    """The rounded rotation to the samples' right singular vectors, each kept near its own axis."""
    size = samples.shape[1]
    vectors = svd(np.vstack([samples, np.diag(np.geomspace(1e-3, 1e-4, size))])).Vt
    nearest, free = np.zeros((size, size)), np.ones(size, bool)
    for vector in vectors:
        axis = np.argmax(abs(vector) * free + free)
        nearest[axis], free[axis] = vector * math.copysign(1, vector[axis]), False
    skew = np.linalg.pinv(np.eye(size) + nearest, 1e-3) @ (np.eye(size) - nearest)
    tangents = scale * (skew - skew.T)[np.triu_indices(size, 1)] / 2
    return np.asarray(np.trunc(tangents + 0.3 * np.sign(tangents)).clip(-127, 127).astype(np.int8))


class Transform:
    """Pixels are (rows, columns, planes), from -128 to 127, in whole blocks. Coefficients are
    (planes, vertical band, horizontal band, block row, block column)."""

    def __init__(self, angles: Array, scale: int, planes: int) -> None:
        self.angles, self.scale = angles, scale
        colour = _rotation(angles[:COLOUR_ANGLES] / COLOUR_SCALE, 3) @ OPPONENT
        self._colour = (colour if planes == 3 else np.eye(1)).astype(np.float32)
        unlap = np.linalg.inv(_lapping())
        self._lap, self._unlap = _lapping().astype(np.float32), unlap.astype(np.float32)
        self._analysis, self._synthesis = [], []
        for tangents in angles[COLOUR_ANGLES:].reshape(2, -1) / scale:
            basis = cosines(BLOCK)
            basis[1:] = _rotation(tangents, BLOCK - 1) @ basis[1:]
            # With unit length in the picture, one step for all bands gives the least error.
            drawn = np.pad(basis.T, ((BLOCK, BLOCK), (0, 0)))[None]
            _lap(drawn, unlap)
            lengths = np.linalg.norm(drawn[0], axis=0)
            self._analysis.append((basis * lengths[:, None]).astype(np.float32))
            self._synthesis.append((basis.T / lengths).astype(np.float32))

    def forward(self, pixels: Array) -> Array:
        rows, columns, planes = pixels.shape
        X = (self._colour @ pixels.reshape(-1, planes).T).reshape(planes, rows, columns)
        for analysis in self._analysis:
            _lap(X, self._lap)
            X = (X.reshape(planes, -1, BLOCK, X.shape[2]).swapaxes(2, 3) @ analysis.T).swapaxes(
                1, 2
            )
            X = X.reshape(planes, X.shape[1], -1)
        return X.reshape(planes, rows // BLOCK, BLOCK, -1, BLOCK).transpose(0, 2, 4, 1, 3)

    def inverse(self, coefficients: Array, step: float) -> Array:
        planes, _, _, high, wide = coefficients.shape
        vertical, horizontal = self._synthesis
        X = horizontal @ coefficients.transpose(0, 4, 2, 3, 1).reshape(planes, wide, BLOCK, -1)
        _lap(X := X.reshape(planes, wide * BLOCK, -1), self._unlap)
        X = vertical @ X.reshape(planes, -1, high, BLOCK).transpose(0, 2, 3, 1)
        _lap(X := X.reshape(planes, high * BLOCK, -1), self._unlap)
        smooth(X, step)
        return np.asarray(X.reshape(planes, -1).T @ self._colour).reshape(high * BLOCK, -1, planes)


def fixed(planes: int) -> Transform:
    return Transform(np.zeros(ANGLES, np.int8), 1, planes)


def learn(patches: Array, step: float, share: float) -> Transform:
    """From some of the image's patches under the `fixed` transform, as (planes, 16, 16, count).
    They are this ``share`` of all."""
    patches, angles = patches.astype(float) / step, np.zeros(ANGLES, np.int8)
    patches[:, 0, 0] = 0
    # Bits grow with the logarithm of the energy, so strong patches must not outvote the others.
    visible = int((abs(patches[0]) > 0.7).sum())
    patches /= np.sqrt(1 + (patches**2).sum(axis=(0, 1, 2)) / 30)
    if len(patches) == 3:
        angles[:COLOUR_ANGLES] = _learnt(patches.reshape(3, -1).T, COLOUR_SCALE)
    # Finer angles pay only where more coefficients gain from them.
    scale = int(np.clip(0.05 * math.sqrt(visible / share), 1, 127))
    columns, rows = patches[0].reshape(BLOCK, -1).T, patches[0].swapaxes(0, 1).reshape(BLOCK, -1).T
    angles[COLOUR_ANGLES:] = np.append(_learnt(columns[:, 1:], scale), _learnt(rows[:, 1:], scale))
    return Transform(angles, scale, len(patches))
