"""Denoising by the optimal shrinkage of Gavish and Donoho (2017), for squared error."""

from __future__ import annotations

import math
import time
from typing import Any

import numpy as np

from eckart._apps.tables.completion import learn
from eckart._apps.tables.fitted import from_factors
from eckart._base.errors import InputError
from eckart._base.spans import row_batches
from eckart._base.types import Array, eps
from eckart._base.validation import require_sigma
from eckart._engine.decomposition import Decomposition, Info
from eckart._engine.operators.moments import Moments
from eckart._engine.options import Options
from eckart._engine.solvers.rank import AboveNoise
from eckart._engine.svd import decompose
from eckart._io.arrays import require_finite
from eckart._io.inputs import dense_matrix

GUARANTEE = "Values are shrunk for the least expected squared error under independent noise."
EDGE_MARGIN = 2.0  # Tracy-Widom units; pure noise passes this in 1 case of 100
UNEQUAL = 0.7  # the spread of the columns' log noise variances, beyond chance, that is acted on


def denoise(A: Any, sigma: float | None = None, *, center: bool = False) -> Decomposition:
    """The low-rank signal in a noisy matrix. Its ``reconstruct()`` is the denoised matrix.

    Values that noise alone could give are dropped, and the others shrunk by what noise adds to
    them. That has less error than truncating at any rank.

    Parameters
    ----------
    A
        A matrix that fits in memory.
    sigma
        The noise's standard deviation. By default it is estimated, for each column where theirs
        clearly differ. The estimate needs at least half of the spectrum to be noise.
    center
        Take out the column means first, and leave them as they are.
    """
    require_sigma(sigma)
    started, matrix = time.perf_counter(), dense_matrix(A)
    require_finite(matrix)
    # Columns of zeros hold no noise, and would make the others seem to hold less.
    live = (matrix != (matrix[0] if center else 0)).any(axis=0)
    live |= not live.any()
    M = matrix if live.all() else matrix[:, live]
    if sigma is None and min(M.shape) < 2 and M.any():
        raise InputError("One row or column cannot show its noise level. Give sigma.")
    found, divisors = _above_noise(M, sigma, center, None), np.ones(M.shape[1])
    passes = found.info.passes
    if sigma is None and _are_unequal(found, M):
        real = np.vstack([M.real, M.imag]) if M.dtype.kind == "c" else M
        divisors = learn(real, np.zeros(real.shape, bool))[0].noise
        found = _above_noise(M, None, center, divisors)
        passes += found.info.passes

    m, n, k = len(M) - center, M.shape[1], found.rank
    if sigma is None:
        sigma = found.frobenius_error / math.sqrt(max((m - k) * (n - k), 1))
    right, mean = np.zeros((k, len(live)), found.Vt.dtype), None
    right[:, live] = shrunk(found.s.astype(float), sigma, m, n)[:, None] * found.Vt * divisors
    if center:
        mean = matrix[0].copy()
        mean[live] = found.mean
    noise = sigma * math.hypot(*divisors.tolist()) / math.sqrt(n)
    info = Info("denoise", passes, time.perf_counter() - started, 0.0, GUARANTEE, noise=noise)
    return from_factors(A, matrix, found.U, right, mean, None, info)


def shrunk(s: Array, sigma: float, m: int, n: int) -> Array:
    """Equation 7, factored at the two edges of the noise's spectrum."""
    upper, lower = (sigma * (math.sqrt(m) + sign * math.sqrt(n)) / s for sign in (1, -1))
    return np.asarray(s * np.sqrt(((1 - upper**2) * (1 - lower**2)).clip(0)) * (upper < 1))


def _above_noise(A: Array, sigma: float | None, center: bool, divisors: Any) -> Decomposition:
    short, long = sorted((max(len(A) - center, 1), A.shape[1]))
    width = (long**-0.5 + short**-0.5) ** (1 / 3) / 2
    edge = math.sqrt(long) + math.sqrt(short) + EDGE_MARGIN * width

    def rule(moments: Moments) -> AboveNoise:
        variance = None if sigma is None else (sigma / moments.unit) ** 2
        return AboveNoise(long, short, edge**2 / long, variance)

    # An error in the vectors is noise that stays in, so ask for more than the usual.
    options = Options(center=center, scale=divisors is not None, tol=1e-4, rule=rule, once=True)
    return decompose(A, options, divisors)


def _are_unequal(found: Decomposition, A: Array) -> bool:
    """Whether the columns' residuals differ by more than one noise level would explain."""
    if found.error < 1e3 * eps(A.dtype):  # there is only rounding
        return False
    squares = np.zeros(A.shape[1])
    for rows in row_batches(A):
        rest = A[rows] - found.expand(found.U[rows] * found.s)
        squares += (abs(rest / found.frobenius_error) ** 2).sum(axis=0)
    # The fit takes up more of the noise of a column that weighs more in it.
    free = (1 - (abs(found.Vt) ** 2).sum(axis=0)).clip(0.01)
    chance = math.sqrt(2 / max(len(A) - found.rank - 2, 0.1))
    return bool(np.log((squares / free).clip(1e-30)).std() > UNEQUAL + 2 * chance)
