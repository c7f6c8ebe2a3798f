"""Making nearly orthogonal columns orthogonal to rounding, by one small rotation of them all.

Two columns with inner product g and squared lengths a and b come apart at an angle of about
``g / (b - a)``. While all such angles are small, they can be applied at once, as in the refinement
of Ogita and Aishima (2018). Columns of nearly equal length need more, and get an eigenproblem.
"""

from __future__ import annotations

import numpy as np

from eckart._base.types import Array, eps, single
from eckart._engine.operators.algebra import Algebra, mirrored
from eckart._engine.solvers.eigenpairs import descending_eigh

SMALL_ANGLE = 1e-6
LARGEST_ANGLE = 1e-4  # beyond this, a rotation of second order is not unitary to rounding
ORTHOGONAL_ROUNDINGS = 4  # a cosine this small is as good as zero
MAX_ROUNDS = 3  # one nearly always does


def make_orthogonal(algebra: Algebra, B: Array, V: Array) -> Array | None:
    """Rotate the columns of ``B``, which descend in length, and those of ``V`` along with them.

    Returns B's new lengths, or None if its columns were too far from orthogonal.
    """
    rounding = ORTHOGONAL_ROUNDINGS * eps(B.dtype)
    for _ in range(MAX_ROUNDS):
        # Only a matrix that is exactly Hermitian gives angles that make a rotation.
        gram = mirrored(algebra.inner(B, B))
        lengths, cosines, angles = _geometry(gram)
        worst_cosine = float(cosines.max())
        if worst_cosine <= rounding:
            return lengths

        runs = _runs(~_is_small(angles) & (cosines > rounding))
        for run in runs:
            _solve_run(algebra, run, gram, B, V)
        if runs:
            lengths, cosines, angles = _geometry(gram)
        angles[~_is_small(angles) & (cosines <= rounding)] = 0
        worst_angle = float(abs(angles).max())
        if not worst_angle <= LARGEST_ANGLE:
            return None

        rotation = _rotation(algebra, angles, worst_angle)
        algebra.combine(B, rotation, out=B)
        algebra.combine(V, rotation, out=V)
        # What the rotation leaves is of second order.
        if worst_cosine * max(worst_angle, worst_cosine) <= rounding:
            return lengths
    return None


def _geometry(gram: Array) -> tuple[Array, Array, Array]:
    """Return the columns' lengths, and for each pair its cosine and the angle that parts it."""
    squares = gram.diagonal().real
    lengths = np.sqrt(squares)
    cosines = abs(gram)
    cosines /= lengths
    cosines /= lengths[:, None]
    with np.errstate(all="ignore"):  # equal lengths give no angle, which `_is_small` allows for
        angles = gram / (squares - squares[:, None])
    np.fill_diagonal(cosines, 0)
    np.fill_diagonal(angles, 0)
    return lengths, cosines, angles


def _is_small(angles: Array) -> Array:
    return np.asarray(abs(angles) <= SMALL_ANGLE)


def _runs(is_tangled: Array) -> list[slice]:
    """Find the shortest runs of neighbouring columns that hold every tangled pair."""
    size = len(is_tangled)
    columns = np.arange(size)
    last_partners = size - 1 - is_tangled[:, ::-1].argmax(axis=1)
    reach = np.where(is_tangled.any(axis=1), np.maximum(last_partners, columns), columns)
    stops = np.flatnonzero(np.maximum.accumulate(reach) == columns) + 1
    starts = np.append(0, stops[:-1])
    is_run = stops - starts > 1
    return list(map(slice, starts[is_run].tolist(), stops[is_run].tolist()))


def _solve_run(algebra: Algebra, run: slice, gram: Array, B: Array, V: Array) -> None:
    """Make one run of columns orthogonal among themselves, and keep ``gram`` true to B."""
    squares, rotation = descending_eigh(gram[run, run], algebra.team)
    for columns in (B[:, run], V[:, run], gram[:, run]):
        algebra.combine(columns, rotation, out=columns)
    gram[run] = gram[:, run].conj().T
    gram[run, run] = np.diag(squares)


def _rotation(algebra: Algebra, angles: Array, worst_angle: float) -> Array:
    """Turn the angles into their exponential, to second order if that shows. They are used up."""
    if worst_angle**2 > eps(angles.dtype) / 4:
        rough = angles.astype(single(angles.dtype))  # the term is tiny, and needs few digits
        angles += algebra.combine(rough, rough / 2)
    angles[np.diag_indices(len(angles))] += 1
    return angles
