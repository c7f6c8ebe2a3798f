"""Parts of a long axis: runs to work through, and a sample to stand for all of it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from eckart._base.types import Array

BATCH_ENTRIES = 1 << 18


def cut(length: int, step: int) -> list[slice]:
    return [slice(first, min(first + step, length)) for first in range(0, length, step)]


def row_batches(A: Array) -> list[slice]:
    """Runs of rows whose temporary arrays stay in the cache."""
    return cut(len(A), max(BATCH_ENTRIES // max(A[:1].size, 1), 1))


def as_slice(places: Sequence[int] | Array) -> Any:
    """Ascending places as a slice if they are one run, since that indexes without a copy."""
    run = len(places) and places[-1] - places[0] == len(places) - 1
    return slice(places[0], places[-1] + 1) if run else places


def spread_rows(count: int, most: int) -> Array:
    """Every row, or a fixed random choice of ``most``, in order."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))
