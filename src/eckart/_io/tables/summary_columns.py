"""Finding columns that only sum up the others, such as a total or a mean for each row."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.tables.cells import pattern_of, series_of
from eckart._io.tables.columns import Found
from eckart._io.tables.statistics import SUM, TELLING, USUAL, Match, match
from eckart._io.tables.summary_words import is_summary_word

JUDGED_ROWS = 200
FOOT_ROWS = 8  # at the end, where rows of statistics may be
LEAST_ROWS = 3
LEAST_BARE_ROWS = 8  # a smaller bare matrix is an example that was made so
LAST_COLUMNS = 3  # that are tried whatever their name, as the first one is
MAX_NAMES = 1000  # that are read, at the end of a wider table
MAX_NAMED = 40
MAX_RUNS = 30
PROOF = 1e-6
PROOF_IF_NAMED = 0.01
# Shares of the rows, since some may be statistics themselves, or have marks for gaps.
AGREEING = 0.9
AGREEING_IF_NAMED = 0.6


def find_summary_columns(found: Found, is_numeric: Array, kept: Array) -> dict[int, str]:
    """Return each column of summaries with the reason. The user wants those that are ``kept``."""
    places = np.flatnonzero(is_numeric)
    rows = found.values.shape[1]
    if found.cells is None or found.dialect.keep_totals or len(places) < 3 or rows < LEAST_ROWS:
        return {}
    judged = min(rows - FOOT_ROWS, JUDGED_ROWS) if rows > 2 * FOOT_ROWS else rows
    values = found.values[places, :judged]
    headings = list(found.heading.values())
    names = [headings[place] for place in places]
    series = series_of(names[:JUDGED_ROWS])

    edges = [*range(max(len(names) - LAST_COLUMNS, 1), len(names)), 0]
    judged_names = [0, *range(max(len(names) - MAX_NAMES, 1), len(names))]
    named = [j for j in judged_names if is_summary_word(names[j])][-MAX_NAMED:]
    is_part = np.ones(len(names), bool)
    reasons = {}
    for j in dict.fromkeys([*named, *edges]):
        is_named = j in named
        if kept[places[j]] or (pattern_of(names[j]) == series and not is_named):
            continue
        for parts in _runs(is_part, j, is_named=is_named):
            agreement = match(values, j, parts)
            if agreement is None or not _proves(agreement, values[j], is_named=is_named):
                continue
            if any(names) or _may_drop_bare(found, j, agreement.statistic):
                first, last = (list(found.heading)[places[k]] for k in (parts[0], parts[-1]))
                reason = f"it is the {agreement.statistic} of {first!r} to {last!r}"
                reasons[int(places[j])] = reason
                is_part[j] = False
            break
    return dict(sorted(reasons.items()))


def _proves(agreement: Match, column: Array, *, is_named: bool) -> bool:
    if is_named:
        is_telling = agreement.statistic in TELLING and agreement.chance < PROOF
        is_exact = agreement.share == 1 and agreement.chance < PROOF_IF_NAMED
        return is_exact or (is_telling and agreement.share >= AGREEING_IF_NAMED)
    # A column of flags or grades is often near the mean or the median of others like it.
    has_digits = (column != column.round()).mean() > 0.5
    is_varied = len(np.unique(column)) > 2
    is_telling = agreement.statistic == SUM or (agreement.statistic in USUAL and has_digits)
    return is_telling and is_varied and agreement.share >= AGREEING and agreement.chance < PROOF


def _runs(is_part: Array, column: int, *, is_named: bool) -> Iterator[Array]:
    """Yield the runs of columns that one could sum up: those before it, or those after it."""
    parts = np.flatnonzero(is_part)
    before = parts[parts < column]
    after = parts[parts > column]
    if is_named:
        lengths = range(2, min(len(before), MAX_RUNS))
        runs = [before, before[1:], *(before[-length:] for length in lengths), after]
        runs += [after[:length] for length in range(2, min(len(after), MAX_RUNS))]
        yield from (run for run in runs if len(run) > 1)
    else:  # the first may be an age or a year
        yield from (
            run for run in ([before, before[1:]] if len(before) else [after]) if len(run) > 2
        )


def _may_drop_bare(found: Found, column: int, statistic: str) -> bool:
    """Nothing tells a bare matrix that was made so from one that had a summary added."""
    if found.dialect.keep_totals is False:
        return True
    if found.values.shape[1] < LEAST_BARE_ROWS:
        return False
    raise InputError(
        f"Column {column + 1} of the numbers is the {statistic} of others, so it could be a "
        "summary or data. Say which with --no-keep-totals or --keep-totals."
    )
