"""Inputs of a given size. None of the product's constants was chosen on them."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse

SEED = 2027
MAX_PATTERNS = 40
MISSING_SHARE = 0.2
ZIPF_OFFSET = 20  # flattens the head, so that no few things take most of the choices
TASTES = 60
LEANING_SHARE = 0.4
COUNTS_PER_ROW = 40  # on average
RATINGS_PER_USER = 110  # on average, before repeated pairs are dropped
TRAITS = 6
WORDS_PER_TEXT = 50
TILE_SIDE = 280
NOISE_SIGMA = 20


def generator() -> np.random.Generator:
    """Start the same stream afresh."""
    return np.random.default_rng(SEED)


def measurements(rows: int, columns: int) -> np.ndarray:
    """Draw fading patterns and noise, about means that are not zero."""
    rng = generator()
    count = min(MAX_PATTERNS, columns // 3)
    strengths = np.arange(1, count + 1)[:, None] ** -0.7
    patterns = rng.normal(size=(count, columns)) * strengths
    A = rng.normal(size=(rows, count)) @ patterns
    A += rng.uniform(0, 3, columns)
    A += 0.3 * rng.standard_normal(A.shape, np.float32)
    return A


def table(rows: int, columns: int) -> pd.DataFrame:
    """Round `measurements`, and name their rows and columns."""
    frame = pd.DataFrame(measurements(rows, columns).round(4)).add_prefix("m")
    names = pd.Index([f"sample {i}" for i in range(rows)], name="name")
    return frame.set_index(names)


def with_gaps(rows: int, columns: int) -> pd.DataFrame:
    is_missing = generator().random((rows, columns)) < MISSING_SHARE
    return table(rows, columns).mask(is_missing)


def repeated_owners(count: int, mean_repeats: int) -> np.ndarray:
    """Repeat each of ``count`` owners' numbers, a geometric number of times."""
    repeats = generator().geometric(1 / mean_repeats, count)
    return np.repeat(np.arange(count), repeats)


def choices(owners: np.ndarray, things: int) -> np.ndarray:
    """Choose a thing for each entry of ``owners`` by Zipf's law. Some lean to the owner's taste."""
    rng = generator()
    spread = (1 + things / ZIPF_OFFSET) ** rng.random(len(owners))
    ranks = (ZIPF_OFFSET * spread - ZIPF_OFFSET).astype(int)
    is_leaning = rng.random(len(owners)) < LEANING_SHARE
    tastes = np.sqrt(owners % TASTES**2).astype(int)  # the root makes some commoner than others
    to_taste = ranks // TASTES * TASTES + tastes
    return np.where(is_leaning, to_taste, ranks) % things


def counts(rows: int, columns: int) -> sparse.csr_array:
    """Count how often each row chose each column."""
    owners = repeated_owners(rows, COUNTS_PER_ROW)
    chosen = choices(owners, columns)
    return sparse.csr_array((np.ones(len(owners)), (owners, chosen)), (rows, columns))


def ratings(users: int, items: int) -> pd.DataFrame:
    """Draw a log of whole ratings from 1 to 5, about a hundred from each user."""
    raters = repeated_owners(users, RATINGS_PER_USER)
    log = pd.DataFrame({"user": raters, "item": choices(raters, items)}).drop_duplicates()

    rng = generator()
    tastes = rng.normal(size=(users, TRAITS))
    traits = rng.normal(size=(items, TRAITS))
    agreement = np.vecdot(tastes[log.user], traits[log.item])
    liking = agreement / 4 + traits[log.item, 0] / 3
    exact = 3.4 + liking + rng.normal(0, 0.7, len(log))
    return log.assign(rating=exact.round().clip(1, 5))


def texts(count: int, words: int) -> list[str]:
    """Draw ``count`` texts from a vocabulary of ``words`` made-up words."""
    names = np.array([np.base_repr(i + 1000, 36).lower() for i in range(words)], object)
    owners = np.repeat(np.arange(count), WORDS_PER_TEXT)
    chosen = choices(owners, words).reshape(count, WORDS_PER_TEXT)
    return list(map(" ".join, names[chosen].tolist()))


def photograph(rows: int, columns: int) -> np.ndarray:
    """Make a mosaic of scikit-image's photographs, with each tile cut at its own offset."""
    from skimage import data

    rng = generator()
    sources = [data.astronaut(), data.coffee(), data.chelsea(), data.rocket()]

    def tile() -> np.ndarray:
        source = sources[rng.integers(len(sources))]
        top, left = rng.integers(np.subtract(source.shape[:2], TILE_SIDE))
        return source[top : top + TILE_SIDE, left : left + TILE_SIDE]

    def strip() -> np.ndarray:
        return np.hstack([tile() for _ in range(0, columns, TILE_SIDE)])

    mosaic = np.vstack([strip() for _ in range(0, rows, TILE_SIDE)])
    return mosaic[:rows, :columns].copy()


def noisy_photograph(rows: int, columns: int) -> np.ndarray:
    noise = generator().normal(0, NOISE_SIGMA, (rows, columns, 3))
    noisy = photograph(rows, columns) + noise
    return noisy.round().clip(0, 255).astype(np.uint8)
