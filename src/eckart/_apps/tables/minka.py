"""The rank with the most evidence under probabilistic PCA."""

import math

import numpy as np

from eckart._base.types import Array

NEGLIGIBLE = 1e-15  # of the largest variance


def most_likely_rank(s: Array, rows: int) -> int:
    """Maximise Minka's Laplace approximation (2000, equation 30), given all the singular values.

    Its determinant is a sum over pairs of variances. Each rank adds its own pairs to the last
    one's, so the whole search is quadratic.
    """
    columns = len(s)
    variances = (s / (s[0] or 1)) ** 2
    highest_rank = min(columns - 1, int((variances >= NEGLIGIBLE).sum()))

    best_rank = 1
    best_evidence = -math.inf
    log_prior = 0.0
    log_pairs = 0.0
    log_kept = 0.0
    for rank in range(1, highest_rank + 1):
        kept = variances[:rank]
        dropped = variances[rank:]
        last = kept[-1]
        noise = max(dropped.mean(), NEGLIGIBLE)

        half_dimension = (len(dropped) + 1) / 2
        log_prior += math.lgamma(half_dimension) - half_dimension * math.log(math.pi) - math.log(2)
        log_kept += math.log(last)
        log_pairs += _log_sum(last - dropped) + _log_sum(1 / last - 1 / kept[:-1])

        log_determinant = log_pairs + len(dropped) * _log_sum(1 / noise - 1 / kept)
        parameters = columns * rank - rank * (rank + 1) / 2 + rank
        log_volume = (parameters * math.log(2 * math.pi / rows) - log_determinant) / 2
        log_likelihood = -rows / 2 * (log_kept + len(dropped) * math.log(noise))
        evidence = log_prior + log_likelihood + log_volume
        if evidence >= best_evidence:
            best_evidence = evidence
            best_rank = rank
    return best_rank


def _log_sum(gaps: Array) -> float:
    """Sum the logarithms, but keep equal variances from making the sum infinite."""
    return float(np.log(gaps.clip(NEGLIGIBLE**2)).sum())
