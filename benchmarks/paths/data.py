"""Inputs of a given size. None of the product's constants was chosen on them."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse


def generator() -> np.random.Generator:
    return np.random.default_rng(2027)


def measurements(rows: int, columns: int) -> np.ndarray:
    """Forty fading patterns and noise, about means that are not zero."""
    rng, count = generator(), min(40, columns // 3)
    patterns = rng.normal(size=(count, columns)) * np.arange(1, count + 1)[:, None] ** -0.7
    A = rng.normal(size=(rows, count)) @ patterns + rng.uniform(0, 3, columns)
    A += 0.3 * rng.standard_normal(A.shape, np.float32)
    return A


def table(rows: int, columns: int) -> pd.DataFrame:
    frame = pd.DataFrame(measurements(rows, columns).round(4)).add_prefix("m")
    return frame.set_index(pd.Index([f"sample {i}" for i in range(rows)], name="name"))


def with_gaps(rows: int, columns: int) -> pd.DataFrame:
    return table(rows, columns).mask(generator().random((rows, columns)) < 0.2)


def choices(owners: np.ndarray, things: int) -> np.ndarray:
    """A thing for each owner, by a Zipf law; two in five lean to one of 60 tastes."""
    rng = generator()
    ranks = (20 * (1 + things / 20) ** rng.random(len(owners)) - 20).astype(int)
    leaning = rng.random(len(owners)) < 0.4
    return (
        np.where(leaning, ranks // 60 * 60 + (owners % 3600) ** 0.5 // 1, ranks).astype(int)
        % things
    )


def counts(rows: int, columns: int) -> sparse.csr_array:
    owners = np.repeat(np.arange(rows), generator().geometric(1 / 40, rows))
    entries = np.ones(len(owners)), (owners, choices(owners, columns))
    return sparse.csr_array(entries, (rows, columns))


def ratings(users: int, items: int) -> pd.DataFrame:
    """About a hundred from each user."""
    rng, entries = generator(), np.repeat(np.arange(users), generator().geometric(1 / 110, users))
    log = pd.DataFrame({"user": entries, "item": choices(entries, items)}).drop_duplicates()
    tastes, traits = rng.normal(size=(users, 6)), rng.normal(size=(items, 6))
    liking = np.vecdot(tastes[log.user], traits[log.item]) / 4 + traits[log.item, 0] / 3
    return log.assign(rating=(3.4 + liking + rng.normal(0, 0.7, len(log))).round().clip(1, 5))


def texts(count: int, words: int) -> list[str]:
    """Of fifty words each."""
    names = np.array([np.base_repr(i + 1000, 36).lower() for i in range(words)], object)
    chosen = choices(np.repeat(np.arange(count), 50), words)
    return list(map(" ".join, names[chosen.reshape(count, 50)].tolist()))


def photograph(rows: int, columns: int) -> np.ndarray:
    """A mosaic of scikit-image's photographs, each tile at its own offset."""
    from skimage import data

    rng, sources = generator(), [data.astronaut(), data.coffee(), data.chelsea(), data.rocket()]

    def tile() -> np.ndarray:
        source = sources[rng.integers(len(sources))]
        top, left = rng.integers(np.subtract(source.shape[:2], 280))
        return source[top : top + 280, left : left + 280]

    strips = [np.hstack([tile() for _ in range(0, columns, 280)]) for _ in range(0, rows, 280)]
    return np.vstack(strips)[:rows, :columns].copy()


def noisy_photograph(rows: int, columns: int) -> np.ndarray:
    noisy = photograph(rows, columns) + generator().normal(0, 20, (rows, columns, 3))
    return noisy.round().clip(0, 255).astype(np.uint8)
