"""Kaiser's varimax rotation (1958)."""

import numpy as np

from eckart._base.types import Array
from eckart._engine.stacks.methods import Lapack

MAX_STEPS = 1000
LEAST_STEPS = 4
SETTLED = 1e-12  # the relative change of the criterion in a step
NEGLIGIBLE = 1e-8  # of the longest row; the direction of a shorter one is only rounding
NUDGE = 1e-2


def varimax(loadings: Array, s: Array, evens: bool = True) -> Array:
    """Find the rotation after which each column of the data weighs on as few components as it can.

    ``loadings`` has a row for each column of the data, and ``s`` holds the singular values. With
    ``evens``, the rows are first given equal length (Kaiser's normalisation). The components come
    out strongest first, each with its largest weight positive.
    """
    lengths = np.linalg.norm(loadings, axis=1)
    used = lengths > NEGLIGIBLE * lengths.max()
    if not evens:
        # One divisor for all rows, which makes the gradient as large as it is with unit rows.
        lengths[:] = np.mean(lengths[used] ** 4) ** 0.25
    rotation = _maximise_criterion(loadings[used] / lengths[used, None])
    rotation = _strongest_first(rotation, s)
    return _largest_weights_positive(rotation, loadings)


def _maximise_criterion(L: Array) -> Array:
    """Climb the variance of the squared loadings, by the rotation nearest to its gradient."""
    rows, rank = L.shape
    # The shift stops the iteration from swinging between two rotations. The nudge takes its first
    # step off a saddle, where two symmetric groups of columns would hold it.
    shift = rows / rank / 4
    nudge = np.triu(np.full((rank, rank), NUDGE), 1)

    rotation = np.eye(rank)
    previous = 0.0
    for step in range(1, MAX_STEPS + 1):
        rotated = L @ rotation
        gradient = L.T @ (rotated**3 - rotated * (rotated**2).mean(axis=0))
        anchor = rotation + nudge if step == 1 else rotation
        U, values, Vt = Lapack().svd(gradient + shift * anchor)
        rotation = U @ Vt
        criterion = float(values.sum())
        if step >= LEAST_STEPS and abs(criterion - previous) <= SETTLED * criterion:
            break
        previous = criterion
    return rotation


def _strongest_first(rotation: Array, s: Array) -> Array:
    relative = s / (s[0] or 1)  # so that no square overflows
    energies = relative**2 @ rotation**2
    return rotation[:, np.argsort(-energies, stable=True)]


def _largest_weights_positive(rotation: Array, loadings: Array) -> Array:
    rotated = loadings @ rotation
    heaviest_rows = abs(rotated).argmax(axis=0)
    signs = np.sign(rotated[heaviest_rows, range(len(rotation))])
    return np.asarray(rotation * signs)
