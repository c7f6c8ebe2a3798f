"""Tables with a known number of factors, and parallel analysis done the long way."""

import numpy as np

KINDS = ("plain", "noisy", "simple", "falling", "uneven noise", "skewed noise")


def simulated_tables(rng, count, widths):
    for number in range(count):
        columns = rng.choice(widths)
        rows = rng.choice([60, 150, 400])
        factors = rng.integers(min(8, columns // 3) + 1)
        loadings = rng.normal(size=(factors, columns))
        noise = rng.normal(size=(rows, columns))
        match KINDS[number % len(KINDS)]:
            case "noisy":
                noise *= 3
            case "simple":  # each column belongs to one factor
                belongs = np.arange(columns) % max(factors, 1) == np.arange(factors)[:, None]
                loadings = belongs * rng.uniform(0.6, 1.5, columns)
            case "falling":
                loadings *= 2 * 0.7 ** np.arange(factors)[:, None]
            case "uneven noise":
                noise *= 0.4 * rng.lognormal(0, 0.5, columns)
            case "skewed noise":
                noise = np.exp(noise) / 2
        yield rng.normal(size=(rows, factors)) @ loadings + noise, factors


def parallel_analysis(A, rng, shuffles=20):
    """Count the components above the 95th percentile of those with each column shuffled."""
    Z = (A - A.mean(axis=0)) / A.std(axis=0)
    shuffled = [np.linalg.svdvals(rng.permuted(Z, axis=0)) for _ in range(shuffles)]
    return int((np.linalg.svdvals(Z) > np.quantile(shuffled, 0.95, axis=0)).argmin())
