"""Kernels for groups of similar patches: finding them, reading them, and adding them back.

``corners[group, member]`` is the top row and the left column of a patch. ``groups`` holds the
patches themselves, as (group, member, row, column).
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numba import types

from eckart._base.types import Array
from eckart._engine.kernels.compile import kernel

GROUP = 32  # patches in a group
SPAN = 32  # places along each side of the search for them


def find_groups(guide: Array, size: int, tops: Array, lefts: Array) -> Array:
    """Return the corners of the patches that are most like each reference, the nearest first.

    There is a reference at each pair of one of ``tops`` and one of ``lefts``. It is the first
    member of its own group.
    """
    rows, columns = guide.shape
    candidates = min(rows - size + 1, SPAN) * min(columns - size + 1, SPAN)
    members = min(GROUP, candidates)
    corners = np.empty((len(tops) * len(lefts), members, 2), np.int32)
    padded = np.pad(guide, ((0, 0), (0, SPAN)))
    work = np.empty((2, max(SPAN, members)), np.float32)
    _kernels().match(padded, size, SPAN, tops, lefts, corners, work)
    return corners


def gather(plane: Array, corners: Array, size: int) -> Array:
    """Return copies of the patches at these corners."""
    groups = np.empty((*corners.shape[:2], size, size), np.float32)
    _kernels().gather(plane, np.ascontiguousarray(corners), groups)
    return groups


def scatter(groups: Array, weights: Array, corners: Array, *, sums: Array, totals: Array) -> None:
    """Add each patch, times its group's weight, to ``sums``; and that weight to ``totals``."""
    _kernels().scatter(groups, weights, corners, sums, totals)


def _match(
    guide: Array, size: int, span: int, tops: Array, lefts: Array, corners: Array, work: Array
) -> None:
    """Fill ``corners`` with the nearest patches among ``span`` x ``span`` around each reference.

    ``guide`` has ``span`` spare columns, so that every row of candidates can be read whole.
    """
    rows = guide.shape[0] - size + 1
    columns = guide.shape[1] - span - size + 1
    members = corners.shape[1]
    distances = work[0]  # of one row of candidates
    nearest = work[1]  # the members' distances so far, in rising order
    for group in range(len(corners)):
        top = tops[group // len(lefts)]
        left = lefts[group % len(lefts)]
        first_row = max(min(top - span // 2, rows - span), 0)
        first_column = max(min(left - span // 2, columns - span), 0)
        nearest[:members] = np.inf
        height = min(span, rows)
        for turn in range(height):
            # From the middle outwards, as near rows tend to hold the best, and spare insertions.
            away = (turn + 1) // 2
            row = first_row + height // 2 + (-away if turn & 1 else away)
            distances[:span] = 0
            for i in range(size):
                for j in range(size):
                    pixel = guide[top + i, left + j]
                    line = guide[row + i, first_column + j :]
                    for x in range(span):
                        distances[x] += (line[x] - pixel) ** 2
            if row == top:
                # Among equals, the reference itself must be in its group.
                distances[left - first_column] = -1
            for x in range(min(span, columns)):
                place = members - 1
                if distances[x] < nearest[place]:
                    while place and nearest[place - 1] > distances[x]:
                        nearest[place] = nearest[place - 1]
                        corners[group, place, 0] = corners[group, place - 1, 0]
                        corners[group, place, 1] = corners[group, place - 1, 1]
                        place -= 1
                    nearest[place] = distances[x]
                    corners[group, place, 0] = row
                    corners[group, place, 1] = first_column + x


def _gather(plane: Array, corners: Array, groups: Array) -> None:
    size = groups.shape[2]
    for group in range(len(corners)):
        for member in range(corners.shape[1]):
            for i in range(size):
                row = corners[group, member, 0] + i
                left = corners[group, member, 1]
                line = plane[row, left:]
                for j in range(size):
                    groups[group, member, i, j] = line[j]


def _scatter(groups: Array, weights: Array, corners: Array, sums: Array, totals: Array) -> None:
    size = groups.shape[2]
    for group in range(len(corners)):
        for member in range(corners.shape[1]):
            for i in range(size):
                row = corners[group, member, 0] + i
                left = corners[group, member, 1]
                sum_line = sums[row, left:]
                total_line = totals[row, left:]
                for j in range(size):
                    sum_line[j] += weights[group] * groups[group, member, i, j]
                    total_line[j] += weights[group]


class _Kernels(NamedTuple):
    match: Callable[..., None]
    gather: Callable[..., None]
    scatter: Callable[..., None]


@cache
def _kernels() -> _Kernels:
    """Compile the kernels at their first use, or load them from the cache."""
    count = types.int64
    starts = types.int64[::1]
    weights = types.float32[::1]
    plane = types.float32[:, ::1]
    corners = types.int32[:, :, ::1]
    groups = types.float32[:, :, :, ::1]
    return _Kernels(
        match=kernel(_match, types.void(plane, count, count, starts, starts, corners, plane)),
        gather=kernel(_gather, types.void(plane, corners, groups)),
        scatter=kernel(_scatter, types.void(groups, weights, corners, plane, plane)),
    )
