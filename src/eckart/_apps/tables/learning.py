"""Learning a `Filler` from the observed cells of a matrix."""

import math
from typing import NamedTuple

import numpy as np

from eckart._apps.tables.exact_fit import TINY, ExactFit, exact_fit
from eckart._apps.tables.filler import NEARLY_ZERO, Filler
from eckart._apps.tables.posterior import NOISE_FLOOR, Posterior
from eckart._base import memory
from eckart._base.errors import InputError
from eckart._base.threads import whole_team
from eckart._base.types import Array

AUTO_RANK = 128  # the limit by default; a sweep costs the square of the rank for every cell
# Loadings learnt from this many rows, and this many for each column, add about 2% to the error.
SAMPLE_ROWS = 20_000
ROWS_PER_COLUMN = 50
CELLS_PER_COLUMN = 1000  # observed cells that the sample takes of each column, where it has them


class Learnt(NamedTuple):
    """A model, and what was found on the way to it."""

    filler: Filler
    factors: Array | None
    """Each row's ``u``; or None if the model was learnt from a sample of the rows."""
    sweeps: int


class _Standardisation(NamedTuple):
    """What was taken out of each column."""

    mean: Array
    spread: Array
    constant: Array
    """Which columns have the same number in every observed cell."""


def learn(A: Array, gaps: Array, max_rank: int | None = None) -> Learnt:
    """Fit a factor model to the cells of ``A`` where ``gaps`` is false."""
    unobserved = gaps.all(axis=0)
    if unobserved.any():
        raise InputError(
            f"Column {unobserved.argmax()} (counting from 0) has no observed cell. Leave it out."
        )
    if A.size <= TINY:
        exact = exact_fit(A, gaps, max_rank)
        if exact is not None:
            return _from_exact_fit(exact)
    return _from_posterior(A, gaps, max_rank or AUTO_RANK)


def _from_exact_fit(fit: ExactFit) -> Learnt:
    """Give an exact fit the least noise that a model can have."""
    sizes = np.linalg.norm(fit.V, axis=1).clip(min=NEARLY_ZERO)
    noise = sizes * math.sqrt(NOISE_FLOOR)
    filler = Filler(offset=np.zeros(len(fit.V)), loadings=fit.V, noise=noise)
    return Learnt(filler, fit.U, fit.sweeps)


def _from_posterior(A: Array, gaps: Array, max_rank: int) -> Learnt:
    """Fit the Bayesian model to the columns that vary, on a sample of the rows if they are many."""
    rows = _sample_rows(gaps)
    Z = A[rows].astype(float)
    observed = ~gaps[rows]
    mean, spread, constant = _standardise(Z, observed)
    varying = ~constant
    columns = len(mean)

    max_rank = min(max_rank, len(Z) - 1, int(varying.sum()) - 1)
    numbers_held = 4 * Z.size + 2 * columns * max_rank**2
    memory.require(8 * numbers_held, "Fitting the observed cells", "Ask for a lower rank.")
    with whole_team() as team:
        posterior = Posterior(Z[:, varying], observed[:, varying].astype(float), team)
        posterior.fit(max_rank)

    # Back to all columns, in their own units. Column 0 of V holds offsets.
    V = np.zeros((columns, posterior.rank + 1))
    V[varying] = posterior.V
    V *= spread[:, None]
    variance = np.full(columns, NOISE_FLOOR)
    variance[varying] = 1 / posterior.precision + posterior.uncertainty()
    filler = Filler(offset=mean + V[:, 0], loadings=V[:, 1:], noise=np.sqrt(variance) * spread)
    factors = posterior.U[:, 1:] if len(Z) == len(A) else None
    return Learnt(filler, factors, posterior.sweeps)


def _sample_rows(gaps: Array) -> Array | slice:
    """Choose the rows to learn from: a random sample, and more for columns that it hardly sees."""
    rows, columns = gaps.shape
    count = max(SAMPLE_ROWS, ROWS_PER_COLUMN * columns)
    if rows <= 2 * count:
        return slice(None)

    rng = np.random.default_rng(0)
    taken = np.zeros(rows, bool)
    taken[rng.choice(rows, count, replace=False)] = True
    cells_taken = count - gaps[taken].sum(axis=0)
    for column in np.flatnonzero(cells_taken < CELLS_PER_COLUMN):
        observed = ~gaps[:, column]
        # The rows added for an earlier column may have served this one too.
        if np.count_nonzero(taken & observed) < CELLS_PER_COLUMN:
            shuffled = rng.permutation(np.flatnonzero(observed))
            taken[shuffled[:CELLS_PER_COLUMN]] = True
    return np.flatnonzero(taken)


def _standardise(Z: Array, observed: Array) -> _Standardisation:
    """Give each column's observed cells mean 0 and variance 1, in place. Gaps become zeros."""
    highest = np.nanmax(Z, axis=0)
    lowest = np.nanmin(Z, axis=0)
    constant = highest == lowest
    counts = observed.sum(axis=0)

    # First bring each column between 0 and 2, so that no square overflows.
    half_range = np.where(constant, 1, highest / 2 - lowest / 2)
    Z /= half_range
    Z -= lowest / half_range
    Z[~observed] = 0

    mean = Z.sum(axis=0) / counts
    Z -= np.where(observed, mean, 0)
    variance = np.einsum("ij,ij->j", Z, Z) / counts
    spread = np.where(constant, 1, np.sqrt(variance))
    Z /= spread

    # A constant column has no spread, so its own size is the unit of its noise.
    constant_size = abs(lowest).clip(min=NEARLY_ZERO)
    return _Standardisation(
        mean=lowest + mean * half_range,
        spread=np.where(constant, constant_size, spread * half_range),
        constant=constant,
    )
