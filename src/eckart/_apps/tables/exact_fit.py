"""Completing tiny matrices that are exactly of low rank, such as a times table less one cell.

With so few cells, the Bayesian fit settles for calling the pattern noise. But a fit with no
residual, from fewer numbers than there are cells, is no accident.
"""

from typing import NamedTuple

import numpy as np

from eckart._base.types import Array
from eckart._engine.svd import svd

TINY = 150  # cells
EXACT = 1e-12  # the norm of the residual, with each column scaled to a largest entry of 1
MAX_SWEEPS = 2000
# The share of the error that a sweep must remove for another to follow: at first, and later on.
LEAST_EARLY_GAIN = 1e-4
LEAST_LATE_GAIN = 1e-2
EARLY_SWEEPS = 50


class ExactFit(NamedTuple):
    """Factors for which ``U @ V.T`` equals every observed cell."""

    U: Array
    V: Array
    sweeps: int


def exact_fit(A: Array, gaps: Array, asked_rank: int | None) -> ExactFit | None:
    """Find the exact fit of lowest rank, up to ``asked_rank``, if the observed cells prove one."""
    m, n = A.shape
    observed = ~gaps
    column_sizes = np.nanmax(abs(A), axis=0).astype(float)
    if not column_sizes.all():
        return None
    scaled = np.where(gaps, 0, A / column_sizes)

    per_row = observed.sum(axis=1)
    per_column = observed.sum(axis=0)
    column_means = scaled.sum(axis=0) / per_column
    start = svd(np.where(gaps, column_means, scaled)).Vt.T

    # Every row and column must have the cells to fix its own factors.
    highest_rank = min(per_column.min(), per_row.min(), min(m, n) - 1, asked_rank or n)
    for rank in range(1, highest_rank + 1):
        # Only a cell beyond the free parameters is evidence. A rank that was asked for needs none.
        parameters = rank * (m + n - rank)
        cells_needed = parameters if rank == asked_rank else parameters + 1
        if observed.sum() < cells_needed:
            return None
        fit = _alternate(scaled, observed, start[:, :rank])
        if fit is not None:
            return fit._replace(V=fit.V * column_sizes[:, None])
    return None


def _alternate(A: Array, observed: Array, V: Array) -> ExactFit | None:
    """Run alternating least squares from ``V``, until the fit is exact or stops improving."""
    previous_error = np.inf
    for sweep in range(1, MAX_SWEEPS):
        # Uncorrelated factors with a mean square of 1, as the model of a `Filler` has them.
        basis = np.linalg.qr(_row_factors(A, observed, V)).Q
        U = basis * np.sqrt(len(A))
        V = _row_factors(A.T, observed.T, U)

        error = float(np.linalg.norm(np.where(observed, U @ V.T - A, 0)))
        if error < EXACT:
            return ExactFit(U, V, sweep)
        least_gain = LEAST_EARLY_GAIN if sweep <= EARLY_SWEEPS else LEAST_LATE_GAIN
        if error > previous_error * (1 - least_gain):
            break
        previous_error = error
    return None


def _row_factors(A: Array, observed: Array, V: Array) -> Array:
    """Solve ``V @ u ≈ row`` by least squares over the observed cells, for each row of ``A``."""
    designs = np.where(observed[:, :, None], V, 0)
    solutions = np.linalg.pinv(designs) @ A[:, :, None]
    return np.asarray(solutions[..., 0])
