"""Kernels for groups of similar patches: finding them, reading them, and adding them back."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import types

from eckart._base.types import Array
from eckart._engine.kernels.compile import kernel


def _match(
    guide: Array, size: int, span: int, tops: Array, lefts: Array, places: Array, work: Array
) -> None:
    """For each reference patch, the nearest among ``span`` x ``span`` around it, nearest first.

    ``guide`` has ``span`` spare columns, so that every row of candidates can be read whole.
    """
    rows = guide.shape[0] - size + 1
    columns = guide.shape[1] - span - size + 1
    count = places.shape[1]
    sums, best = work[0], work[1]
    for g in range(len(places)):
        top, left = tops[g // len(lefts)], lefts[g % len(lefts)]
        first_row = max(min(top - span // 2, rows - span), 0)
        first = max(min(left - span // 2, columns - span), 0)
        best[:count] = np.inf
        height = min(span, rows)
        for turn in range(height):
            # From the middle outwards, as near rows tend to hold the best, and spare insertions.
            y = first_row + (height // 2 + (turn + 1) // 2 * (1 - 2 * (turn & 1)))
            sums[:span] = 0
            for a in range(size):
                for b in range(size):
                    pixel, line = guide[top + a, left + b], guide[y + a, first + b :]
                    for x in range(span):
                        sums[x] += (line[x] - pixel) ** 2
            if y == top:
                sums[left - first] = -1  # among equals, the reference itself must be in its group
            for x in range(min(span, columns)):
                k = count - 1
                if sums[x] < best[k]:
                    while k and best[k - 1] > sums[x]:
                        best[k], places[g, k, 0], places[g, k, 1] = (
                            best[k - 1],
                            places[g, k - 1, 0],
                            places[g, k - 1, 1],
                        )
                        k -= 1
                    best[k], places[g, k, 0], places[g, k, 1] = sums[x], y, first + x


def _gather(plane: Array, places: Array, groups: Array) -> None:
    size = groups.shape[2]
    for g in range(len(places)):
        for k in range(places.shape[1]):
            for a in range(size):
                line = plane[places[g, k, 0] + a, places[g, k, 1] :]
                for b in range(size):
                    groups[g, k, a, b] = line[b]


def _scatter(groups: Array, weights: Array, places: Array, sums: Array, totals: Array) -> None:
    size = groups.shape[2]
    for g in range(len(places)):
        for k in range(places.shape[1]):
            for a in range(size):
                y, x = places[g, k, 0] + a, places[g, k, 1]
                line, total = sums[y, x:], totals[y, x:]
                for b in range(size):
                    line[b] += weights[g] * groups[g, k, a, b]
                    total[b] += weights[g]


class Kernels(NamedTuple):
    match: Any
    gather: Any
    scatter: Any


@cache
def kernels() -> Kernels:
    plane = types.float32[:, ::1]
    places = types.int32[:, :, ::1]
    groups = types.float32[:, :, :, ::1]
    whole, line = types.int64, types.int64[::1]
    return Kernels(
        kernel(_match, types.void(plane, whole, whole, line, line, places, plane)),
        kernel(_gather, types.void(plane, places, groups)),
        kernel(_scatter, types.void(groups, types.float32[::1], places, plane, plane)),
    )
