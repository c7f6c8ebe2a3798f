"""From pixels to coefficients and back: colour axes, lapping, and a basis for 16 x 16 patches.

Both the colour axes and the patch bases are singular vectors of the image's own samples. They are
stored as rotations away from fixed ones, so whatever a file holds, they are orthonormal. A rotation
is stored as *angles*: the upper triangle of a skew matrix, times a scale, rounded to bytes.
"""

import math
from functools import cache

import numpy as np

from eckart._apps.image.smoothing import smooth
from eckart._base.types import Array
from eckart._engine.svd import svd

# These are fixed by docs/eck-format.md.
BLOCK = 16
LAP_REACH = 6  # lapping mixes this many pixels on each side of a block's edge
LAP_GAIN = 1.35
COLOUR_ANGLES = 3
PATCH_ANGLES = (BLOCK - 1) * (BLOCK - 2) // 2  # a basis keeps its constant vector
ANGLES = COLOUR_ANGLES + 2 * PATCH_ANGLES  # for the colours, the vertical and the horizontal basis
COLOUR_SCALE = 128
# The opponent colour axes: brightness, red against blue, and green against both.
OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])

# These steer only the encoder's learning.
VISIBLE = 0.7  # in steps; a smaller coefficient ends as zero
STRONG_PATCH = 30  # in squared steps; beyond this energy a patch's vote hardly grows
SCALE_PER_ROOT = 0.05  # the angles' scale, over the root of the number of visible coefficients
ROUNDING_OFFSET = 0.3  # under a half, to favour angles of zero, which take no bytes
LARGEST_ANGLE = 127


class Transform:
    """The lapped transform that a file's angles describe.

    Pixels are (rows, columns, planes), from -128 to 127, in whole blocks. Coefficients are
    (planes, vertical band, horizontal band, block row, block column).
    """

    def __init__(self, angles: Array, *, scale: int, planes: int) -> None:
        self.angles = angles
        self.scale = scale
        colour_axes = np.eye(1)
        if planes == 3:
            colour_axes = _rotation(angles[:COLOUR_ANGLES] / COLOUR_SCALE, size=3) @ OPPONENT
        self._colour_axes = colour_axes.astype(np.float32)

        unlapping = np.linalg.inv(_lapping())
        self._lapping = _lapping().astype(np.float32)
        self._unlapping = unlapping.astype(np.float32)

        # Each list gets the vertical matrix, and then the horizontal.
        self._analysis: list[Array] = []
        self._synthesis: list[Array] = []
        for tangents in angles[COLOUR_ANGLES:].reshape(2, PATCH_ANGLES) / scale:
            basis = _cosines(BLOCK)
            basis[1:] = _rotation(tangents, size=BLOCK - 1) @ basis[1:]
            # With unit length in the picture, one step for all bands gives the least error.
            between_zeros = np.pad(basis.T, ((BLOCK, BLOCK), (0, 0)))
            _mix_edges(between_zeros[None], unlapping)
            lengths = np.linalg.norm(between_zeros, axis=0)
            self._analysis.append((basis * lengths[:, None]).astype(np.float32))
            self._synthesis.append((basis.T / lengths).astype(np.float32))

    def forward(self, pixels: Array) -> Array:
        """Return the coefficients of these pixels."""
        rows, columns, planes = pixels.shape
        X = self._colour_axes @ pixels.reshape(-1, planes).T
        X = X.reshape(planes, rows, columns)
        # Each pass transforms axis 1 and swaps it with axis 2, so two passes do both.
        for analysis in self._analysis:
            _mix_edges(X, self._lapping)
            lines = X.shape[2]
            X = X.reshape(planes, -1, BLOCK, lines)
            X = X.swapaxes(2, 3) @ analysis.T  # (planes, block, line, band)
            X = X.swapaxes(1, 2).reshape(planes, lines, -1)
        X = X.reshape(planes, rows // BLOCK, BLOCK, columns // BLOCK, BLOCK)
        return X.transpose(0, 2, 4, 1, 3)

    def inverse(self, coefficients: Array, step: float) -> Array:
        """Return the pixels of coefficients that were quantised at this step, smoothed."""
        planes, _, _, block_rows, block_columns = coefficients.shape
        rows = block_rows * BLOCK
        columns = block_columns * BLOCK
        vertical, horizontal = self._synthesis

        X: Array = coefficients.transpose(0, 4, 2, 3, 1)
        X = X.reshape(planes, block_columns, BLOCK, rows)
        X = (horizontal @ X).reshape(planes, columns, rows)
        _mix_edges(X, self._unlapping)

        X = X.reshape(planes, columns, block_rows, BLOCK).transpose(0, 2, 3, 1)
        X = (vertical @ X).reshape(planes, rows, columns)
        _mix_edges(X, self._unlapping)

        smooth(X, step)
        pixels: Array = X.reshape(planes, -1).T @ self._colour_axes
        return pixels.reshape(rows, columns, planes)


def fixed(planes: int) -> Transform:
    """Return the transform without rotations: cosines, on the opponent colour axes."""
    return Transform(np.zeros(ANGLES, np.int8), scale=1, planes=planes)


def learn(patches: Array, *, step: float, share: float) -> Transform:
    """Learn a transform from some patches' coefficients under the `fixed` one.

    ``patches`` has the shape (planes, 16, 16, count), and is this ``share`` of the whole image.
    """
    planes = len(patches)
    patches = patches.astype(float) / step
    patches[:, 0, 0] = 0  # the blocks' means are no part of what is learnt

    # Finer angles pay only where more coefficients gain from them.
    visible = int((abs(patches[0]) > VISIBLE).sum())
    scale = int(np.clip(SCALE_PER_ROOT * math.sqrt(visible / share), 1, LARGEST_ANGLE))

    # Bits grow with the logarithm of the energy, so strong patches must not outvote the others.
    energies = (patches**2).sum(axis=(0, 1, 2))
    patches /= np.sqrt(1 + energies / STRONG_PATCH)

    colour_angles = np.zeros(COLOUR_ANGLES, np.int8)
    if planes == 3:
        colour_angles = _learn_angles(patches.reshape(3, -1).T, COLOUR_SCALE)
    columns = patches[0].reshape(BLOCK, -1).T
    rows = patches[0].swapaxes(0, 1).reshape(BLOCK, -1).T
    vertical_angles = _learn_angles(columns[:, 1:], scale)
    horizontal_angles = _learn_angles(rows[:, 1:], scale)
    angles = np.concatenate([colour_angles, vertical_angles, horizontal_angles])
    return Transform(angles, scale=scale, planes=planes)


def _learn_angles(samples: Array, scale: int) -> Array:
    """Return the angles of the rotation to the samples' right singular vectors."""
    size = samples.shape[1]
    # Faint rows along the axes settle the directions that the samples leave open.
    faint_axes = np.diag(np.geomspace(1e-3, 1e-4, size))
    vectors = svd(np.vstack([samples, faint_axes])).Vt
    rotation = _nearest_to_axes(vectors)

    # Cayley's transform is its own inverse. The pseudo-inverse leaves out half turns, whose
    # tangents are infinite.
    identity = np.eye(size)
    skew = np.linalg.pinv(identity + rotation, rcond=1e-3) @ (identity - rotation)
    angles = scale * (skew - skew.T)[np.triu_indices(size, 1)] / 2
    rounded: Array = np.trunc(angles + ROUNDING_OFFSET * np.sign(angles))
    return rounded.clip(-LARGEST_ANGLE, LARGEST_ANGLE).astype(np.int8)


def _nearest_to_axes(vectors: Array) -> Array:
    """Reorder and flip the rows so that each lies near its own axis, which keeps angles small."""
    arranged = np.zeros(vectors.shape)
    is_free = np.ones(len(vectors), bool)
    for vector in vectors:
        axis = np.argmax(np.where(is_free, abs(vector), -1))
        arranged[axis] = vector * math.copysign(1, vector[axis])
        is_free[axis] = False
    return arranged


def _rotation(tangents: Array, size: int) -> Array:
    """Return Cayley's transform of the skew matrix with this upper triangle."""
    upper = np.zeros((size, size))
    upper[np.triu_indices(size, 1)] = tangents
    skew = upper - upper.T
    identity = np.eye(size)
    return np.linalg.solve(identity + skew, identity - skew)


def _cosines(size: int, shift: float = 0.0) -> Array:
    """Return the orthonormal DCT-II, a vector in each row; with a shift of a half, the DCT-IV."""
    frequencies = np.arange(size) + shift
    centres = np.arange(size) + 0.5
    rows = np.cos(np.pi / size * np.outer(frequencies, centres))
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


@cache
def _lapping() -> Array:
    """Return Tran's pre-filter (2001). It steepens each edge, so that its inverse smooths them."""
    identity = np.eye(LAP_REACH)
    zeros = np.zeros_like(identity)
    reversal = identity[::-1]
    gains = identity.copy()
    gains[0, 0] = LAP_GAIN
    V = reversal @ _cosines(LAP_REACH).T @ gains @ _cosines(LAP_REACH, shift=0.5) @ reversal
    butterfly = np.block([[identity, reversal], [reversal, -identity]])
    on_differences = np.block([[identity, zeros], [zeros, V]])
    return np.asarray(butterfly @ on_differences @ butterfly / 2)


def _mix_edges(X: Array, matrix: Array) -> None:
    """Multiply the rows around each edge between two blocks of rows by ``matrix``, in place."""
    planes, rows, columns = X.shape
    half = BLOCK // 2
    edges = rows // BLOCK - 1
    centred_on_edges = X[:, half : rows - half].reshape(planes, edges, BLOCK, columns)
    within_reach = centred_on_edges[:, :, half - LAP_REACH : half + LAP_REACH]
    within_reach[:] = matrix @ within_reach
