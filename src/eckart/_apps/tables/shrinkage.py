"""Denoising by the optimal shrinkage of Gavish and Donoho (2017), for squared error."""

import math
import time
from dataclasses import replace
from typing import Any

import numpy as np

from eckart._apps.tables.fitted import from_factors
from eckart._apps.tables.learning import learn
from eckart._base.errors import InputError
from eckart._base.spans import row_batches
from eckart._base.types import Array, eps
from eckart._base.validation import require_sigma
from eckart._engine.decomposition import Decomposition
from eckart._engine.operators.moments import Moments
from eckart._engine.options import Options
from eckart._engine.solution import Info
from eckart._engine.solvers.rank import AboveNoise
from eckart._engine.svd import decompose
from eckart._io.arrays import require_finite
from eckart._io.inputs import dense_matrix, with_names

GUARANTEE = "Values are shrunk for the least expected squared error under independent noise."
EDGE_MARGIN = 2.0  # Tracy-Widom units; pure noise passes this in 1 case of 100
TOL = 1e-4  # stricter than usual, since an error in the vectors is noise that stays in
UNEQUAL = 0.7  # the spread of the columns' log noise variances, beyond chance, that is acted on
ROUNDING = 1e3  # machine epsilons of relative error, below which a residual is not noise


def denoise(A: Any, sigma: float | None = None, *, center: bool = False) -> Decomposition:
    """Recover the low-rank signal in a noisy matrix.

    Singular values that noise alone could give are dropped, and the others are shrunk by what
    noise adds to them. That has less error than truncating at any rank.

    Parameters
    ----------
    A : array-like, data frame or path
        A matrix that fits in memory.
    sigma : float, optional
        The noise's standard deviation. By default it is estimated, for each column where theirs
        clearly differ. The estimate needs at least half of the spectrum to be noise.
    center : bool, default False
        Take out the column means first, and leave them as they are.

    Returns
    -------
    Decomposition
        Its ``reconstruct()`` is the denoised matrix, and its rank may be 0. It has no
        ``residuals``; ``info.noise`` is the noise level.

    Raises
    ------
    InputError
        If a cell is missing or infinite, or a single row or column comes without ``sigma``.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> clean = rng.normal(size=(200, 3)) @ rng.normal(size=(3, 100))
    >>> result = eckart.denoise(clean + rng.normal(scale=0.5, size=clean.shape))
    >>> result.rank, round(result.info.noise, 1)
    (3, 0.5)
    >>> print(f"{(result.reconstruct() - clean).std():.1f}")
    0.1
    """
    require_sigma(sigma)
    started = time.perf_counter()
    given = with_names(A)
    matrix = dense_matrix(given)
    require_finite(matrix)
    varying = _varying_columns(matrix, center=center)
    noisy = matrix if varying.all() else matrix[:, varying]
    columns = noisy.shape[1]
    if sigma is None and min(noisy.shape) < 2 and noisy.any():
        raise InputError("One row or column cannot show its noise level. Give sigma.")

    rule = AboveNoise.of(noisy.shape, centred=center)
    signal = _above_noise_edge(noisy, rule, center=center, sigma=sigma)
    passes = signal.info.passes
    divisors = np.ones(columns)
    if sigma is None and _noise_levels_differ(signal, noisy):
        divisors = _noise_levels(noisy)
        signal = _above_noise_edge(noisy, rule, center=center, divisors=divisors)
        passes += signal.info.passes

    if sigma is None:
        degrees_of_freedom = (rule.long - signal.rank) * (rule.short - signal.rank)
        sigma = signal.frobenius_error / math.sqrt(max(degrees_of_freedom, 1))
    s = _shrink(signal.s.astype(float), sigma, rule)

    # Back to all columns, in their own units.
    right = np.zeros((signal.rank, len(varying)), signal.Vt.dtype)
    right[:, varying] = s[:, None] * signal.Vt * divisors
    mean = None
    if center:
        mean = matrix[0].copy()
        mean[varying] = signal.mean
    info = Info(
        method="denoise",
        passes=passes,
        seconds=time.perf_counter() - started,
        tol=0.0,
        guarantee=GUARANTEE,
        noise=sigma * math.hypot(*divisors.tolist()) / math.sqrt(columns),
    )
    return from_factors(signal.U, right, matrix=matrix, mean=mean, info=info, given=given)


def _varying_columns(A: Array, *, center: bool) -> Array:
    """Flag the columns that are not all zeros, after any centring; or every column, if none is.

    Columns of zeros hold no noise, and would make the others seem to hold less.
    """
    baseline = A[0] if center else 0
    varying = np.asarray(np.not_equal(A, baseline).any(axis=0))
    return varying if varying.any() else np.ones_like(varying)


def _above_noise_edge(
    A: Array,
    rule: AboveNoise,
    *,
    center: bool,
    sigma: float | None = None,
    divisors: Array | None = None,
) -> Decomposition:
    """Find the components beyond the largest singular value that pure noise would have.

    That is lower than the rule's own threshold, which is for values that are kept unshrunk.
    """
    tracy_widom_unit = (rule.long**-0.5 + rule.short**-0.5) ** (1 / 3) / 2
    edge = math.sqrt(rule.long) + math.sqrt(rule.short) + EDGE_MARGIN * tracy_widom_unit

    def at_the_edge(moments: Moments) -> AboveNoise:
        variance = None if sigma is None else (sigma / moments.unit) ** 2
        return replace(rule, factor=edge**2 / rule.long, variance=variance)

    scale = divisors is not None
    options = Options(
        center=center, scale=scale, divisors=divisors, tol=TOL, rule=at_the_edge, once=True
    )
    return decompose(A, options)


def _shrink(s: Array, sigma: float, rule: AboveNoise) -> Array:
    """Shrink singular values by equation 7, factored at the two edges of the noise's spectrum."""
    upper_edge = sigma * (math.sqrt(rule.long) + math.sqrt(rule.short))
    lower_edge = sigma * (math.sqrt(rule.long) - math.sqrt(rule.short))
    squared_share = (1 - (upper_edge / s) ** 2) * (1 - (lower_edge / s) ** 2)
    shrunk = s * np.sqrt(squared_share.clip(min=0))
    return np.where(s > upper_edge, shrunk, 0)


def _noise_levels_differ(signal: Decomposition, A: Array) -> bool:
    """Tell whether the columns' residuals differ by more than one noise level would explain."""
    if signal.error < ROUNDING * eps(A.dtype):
        return False
    squares = np.zeros(A.shape[1])
    for rows in row_batches(A):
        residual = A[rows] - signal.expand(signal.U[rows] * signal.s)
        squares += (abs(residual / signal.frobenius_error) ** 2).sum(axis=0)

    # The fit takes up more of the noise of a column that weighs more in it. The lower limits
    # keep a column that is fitted exactly, or a table with hardly any rows, from dividing by zero.
    leverages = (abs(signal.Vt) ** 2).sum(axis=0)
    variances = squares / (1 - leverages).clip(min=0.01)
    spread = np.log(variances.clip(min=1e-30)).std()
    spread_by_chance = math.sqrt(2 / max(len(A) - signal.rank - 2, 0.1))
    return bool(spread > UNEQUAL + 2 * spread_by_chance)


def _noise_levels(A: Array) -> Array:
    """Estimate each column's noise level, by factor analysis."""
    real = np.vstack([A.real, A.imag]) if A.dtype.kind == "c" else A
    no_gaps = np.zeros(real.shape, bool)
    return learn(real, no_gaps).filler.noise
