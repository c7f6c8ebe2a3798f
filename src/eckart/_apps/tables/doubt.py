"""What filled cells lack: the covariance of the missing values about their predictions.

A prediction lies on the model's components, so a filled table looks more orderly than it is. Adding
this covariance gives the sums of squares that the whole table is expected to have had, as the EM
algorithm does.
"""

import numpy as np

from eckart._apps.tables.filler import Filler
from eckart._apps.tables.weighting import Doubt
from eckart._base.spans import cut, spread_rows
from eckart._base.types import Array

MAX_MIXED_COLUMNS = 1000  # with more, each row's factors are so well known that only noise is left
MAX_WORK = 2e9  # multiply-adds; beyond this, a sample of the rows stands for all
LEAST_SAMPLE = 100
BATCH_ENTRIES = 1 << 20


def doubt_of(filler: Filler, gaps: Array, weights: Array | None) -> Doubt:
    """Sum that covariance over the rows, with their weights."""
    rows, columns = gaps.shape
    weights = np.ones(rows) if weights is None else weights
    # In units of each column's noise, a gap has a variance of 1, and what the factors add to it.
    variances = np.einsum("i,ij->j", weights, gaps)
    if columns > MAX_MIXED_COLUMNS:
        return Doubt(np.sqrt(variances) * filler.noise, None)
    covariance = np.diag(variances) + _through_factors(filler, gaps, weights)

    deviations = np.sqrt(covariance.diagonal())
    divisors = np.where(deviations > 0, deviations, 1)
    values, vectors = np.linalg.eigh(covariance / divisors / divisors[:, None])
    is_kept = values > 1e-12
    mix = (vectors[:, is_kept] * np.sqrt(values[is_kept])).T
    return Doubt(deviations * filler.noise, mix)


def _through_factors(filler: Filler, gaps: Array, weights: Array) -> Array:
    """Sum the covariance that the gaps of a row share, because its factors are uncertain."""
    columns, rank = filler.loadings.shape
    total = np.zeros((columns, columns))
    holed = np.flatnonzero(gaps.any(axis=1))
    if rank == 0:
        return total
    row_work = columns * rank * (columns + 4 * rank) + 3000
    sample = holed[spread_rows(len(holed), max(int(MAX_WORK / row_work), LEAST_SAMPLE))]
    V = filler.loadings / filler.noise[:, None]
    for part in cut(len(sample), max(BATCH_ENTRIES // (columns * rank), 1)):
        rows = sample[part]
        unseen = V.T * gaps[rows, None, :]
        # With the precision of the factors as RᵀR, the rows of R⁻ᵀ unseen give that covariance.
        seen = V * ~gaps[rows, :, None]
        prior = np.broadcast_to(np.eye(rank), (len(rows), rank, rank))
        R = np.linalg.qr(np.concatenate([seen, prior], axis=1), mode="r")
        roots = np.linalg.solve(R.mT, unseen) * np.sqrt(weights[rows, None, None])
        flat = roots.reshape(-1, columns)
        total += flat.T @ flat
    return total * (len(holed) / len(sample))
