"""Tiny matrices that are exactly of low rank, such as a times table with a cell left out.

With so few cells, the Bayesian fit settles for calling the pattern noise. But a fit with no
residual, from fewer numbers than there are cells, is no accident.
"""

from __future__ import annotations

import numpy as np

from eckart._base.types import Array
from eckart._engine.svd import svd

TINY = 150  # cells
MAX_SWEEPS, STALLED = 2000, 1e-4
EXACT = 1e-12


def exact_fit(A: Array, gaps: Array, rank: int | None) -> tuple[Array, Array, int] | None:
    """``(U, V, sweeps)`` with ``U @ V.T`` equal to every observed cell, at the lowest rank."""
    (m, n), seen = A.shape, ~gaps
    sizes = np.nanmax(abs(A), axis=0).astype(float)
    if not sizes.all():
        return None
    filled = np.where(gaps, 0, A / sizes)
    start = svd(np.where(gaps, filled.sum(axis=0) / seen.sum(axis=0), filled)).Vt.T
    # Every row and column must have the cells to fix its own factors.
    most = min(seen.sum(axis=0).min(), seen.sum(axis=1).min(), min(m, n) - 1, rank or n)
    for k in range(1, most + 1):
        if seen.sum() - k * (m + n - k) < (k != rank):
            return None
        if fit := _alternate(filled, seen, start[:, :k]):
            return fit[0], fit[1] * sizes[:, None], fit[2]
    return None


def _alternate(A: Array, seen: Array, V: Array) -> tuple[Array, Array, int] | None:
    error = np.inf
    for sweep in range(1, MAX_SWEEPS):
        U = np.linalg.qr(_least_squares(A, seen, V)).Q * np.sqrt(len(A))
        V = _least_squares(A.T, seen.T, U)
        before, error = error, float(np.linalg.norm((U @ V.T - A) * seen))
        if error < EXACT:
            return U, V, sweep
        if error > before * (1 - STALLED) or (sweep > 50 and error > before * 0.99):
            break
    return None


def _least_squares(A: Array, seen: Array, V: Array) -> Array:
    return np.asarray((np.linalg.pinv(seen[:, :, None] * V) @ A[:, :, None])[..., 0])
