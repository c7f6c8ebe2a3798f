"""Parts of a long axis: runs to work through, and a sample to stand for all of it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from eckart._base.types import Array

BATCH_ENTRIES = 1 << 18  # 2 MB in double precision, so that temporary arrays stay in the cache


def cut(length: int, step: int) -> list[slice]:
    """Cut ``range(length)`` into runs of ``step``, of which the last may be shorter."""
    return [slice(first, min(first + step, length)) for first in range(0, length, step)]


def row_batches(A: Array) -> list[slice]:
    """Cut an array's rows into runs whose temporary arrays stay in the cache."""
    row_entries = max(A[:1].size, 1)
    height = max(BATCH_ENTRIES // row_entries, 1)
    return cut(len(A), height)


def as_slice(places: Sequence[int] | Array) -> Any:
    """Return ascending places as a slice if they are one run, since that indexes without a copy."""
    is_run = len(places) > 0 and places[-1] - places[0] == len(places) - 1
    return slice(places[0], places[-1] + 1) if is_run else places


def spread_rows(count: int, most: int) -> Array:
    """Choose ``most`` of ``count`` rows at random, the same each time, and return them in order."""
    if count <= most:
        return np.arange(count)
    chosen = np.random.default_rng(0).choice(count, most, replace=False)
    return np.sort(chosen)


def joined_ranges(starts: Array, stops: Array) -> Array:
    """List the numbers from each start up to its stop."""
    lengths = stops - starts
    return np.asarray(np.arange(lengths.sum()) + np.repeat(stops - lengths.cumsum(), lengths))
