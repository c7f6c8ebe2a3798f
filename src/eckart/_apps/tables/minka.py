"""The rank with the most evidence under probabilistic PCA."""

from __future__ import annotations

import math

import numpy as np

from eckart._base.types import Array

NEGLIGIBLE = 1e-15  # of the largest variance


def most_likely_rank(s: Array, rows: int) -> int:
    """Minka's Laplace approximation (2000, equation 30), from all the singular values.

    Its determinant is a sum over pairs of variances. Each rank adds its own pairs to the last
    one's, so the whole search is quadratic.
    """
    d, variances = len(s), (s / (s[0] or 1)) ** 2
    best, prior, pairs, log_kept = (-math.inf, 1), 0.0, 0.0, 0.0
    for k in range(1, min(d, int((variances >= NEGLIGIBLE).sum()) + 1)):
        kept, last = variances[:k], variances[k - 1]
        noise = max(variances[k:].mean(), NEGLIGIBLE)
        half = (d - k + 1) / 2
        prior += math.lgamma(half) - half * math.log(math.pi) - math.log(2)
        log_kept += math.log(last)
        pairs += _log_sum(last - variances[k:]) + _log_sum(1 / last - 1 / kept[:-1])
        determinant = pairs + (d - k) * _log_sum(1 / noise - 1 / kept)
        freedom = d * k - k * (k + 1) / 2 + k
        likelihood = -rows / 2 * (log_kept + (d - k) * math.log(noise))
        evidence = prior + likelihood + (freedom * math.log(2 * math.pi / rows) - determinant) / 2
        best = max(best, (evidence, k))
    return best[1]


def _log_sum(gaps: Array) -> float:
    """Equal variances would make the approximation infinite."""
    return float(np.log(gaps.clip(NEGLIGIBLE**2)).sum())
