"""Finding rows that sum up a group each, where such groups make up the whole table."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from eckart._base.types import Array
from eckart._io.tables.row_marks import Mark, Marks
from eckart._io.tables.statistics import SUM, last_digit, match, witnesses

LEAST_ROWS = 6
MAX_GROUP = 2000
FOOT_ROWS = 6  # after the last group, for the grand total and the like
JUDGED_COLUMNS = 3  # that pick the rows worth a proof
MAX_TRIED = 4  # rows for each group
# How likely data are to agree by chance: all groups together if they are marked, else each of them.
PROOF_IF_MARKED = 1e-3
PROOF_OF_EACH = 1e-4


def find_subtotals(values: Array, marks: Marks) -> dict[int, str]:
    """Return the position of each subtotal, with what it holds. It may be above its group."""
    if marks.is_bare or len(values) < LEAST_ROWS:
        return {}
    for step, statistic in product((1, -1), (SUM, "mean")):
        rows = range(len(values))[::step]
        chances = dict(_group_ends(values[::step], rows, marks, statistic))
        if len(chances) < 2 or max(chances) < len(rows) - 1 - FOOT_ROWS:
            continue
        is_marked = all(marks[rows[end]] >= Mark.UNLIKE for end in list(chances)[:2])
        is_proved = np.median(list(chances.values())) < PROOF_OF_EACH
        if is_proved or (is_marked and math.prod(chances.values()) < PROOF_IF_MARKED):
            holds = f"the {statistic} of the group {'above' if step == 1 else 'below'}"
            return {rows[end]: holds for end in chances}
    return {}


def _group_ends(
    values: Array, rows: range, marks: Marks, statistic: str
) -> Iterator[tuple[int, float]]:
    """Yield each row that sums up those since the last such one, with the chance of that."""
    start = 0
    while start < len(rows) - 1:
        for size in _likely_sizes(values[start : start + MAX_GROUP], statistic):
            end = start + size
            mark = marks[rows[end]]
            if mark is Mark.IN_SERIES or end == 1:  # the first group has two rows at least
                continue
            found = match(values, end, slice(start, end), is_named=mark is Mark.NAMED)
            if found is not None and found.is_whole and (found.statistic == statistic or size == 1):
                yield end, found.chance
                start = end + 1
                break
        else:
            return


def _likely_sizes(run: Array, statistic: str) -> list[int]:
    """List the sizes of a leading group after which comes a row that is near its statistic."""
    run = run[:, witnesses(run.shape[1])[:JUDGED_COLUMNS]]
    rounding = min(0.51, 50 * min(map(last_digit, run[0].tolist())))
    with np.errstate(all="ignore"):
        running = np.nancumsum(run[:-1], axis=0)
        if statistic != SUM:
            running /= np.cumsum(~np.isnan(run[:-1]), axis=0)
        distances = abs(run[1:] - running)
        is_far = distances > rounding + 0.002 * abs(running)
    allowed_misses = statistic == SUM and run.shape[1] == JUDGED_COLUMNS  # for a rate
    near = np.flatnonzero(is_far.sum(axis=1) <= allowed_misses)
    if len(near) > MAX_TRIED:
        nearest = np.argsort(np.nansum(distances[near], axis=1), stable=True)[:MAX_TRIED]
        near = np.union1d(near[:1], near[nearest])
    return [int(position) + 1 for position in near]
