"""Finding numbers such as -999 that mark a gap: they recur exactly, far outside their columns."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.tables.names import listed
from eckart._io.tables.table import Table

NO_MARKS = "none"  # as a mark for gaps, it says that every number is a number
FOOT_ROWS = 6  # may be totals, which would hide a mark, as may the first row
LEAST_OTHERS = 4
FAR = 3  # times the range of a column's other values
VERY_FAR = 10
MAX_ROUNDS = 3  # a survey may have one code for "refused", and another for "not asked"
MAX_JUDGED = 12  # columns, for each number
MAX_CANDIDATES = 20
SAMPLE_ROWS = 64
HUGE = 1e19
_FILL_VALUE = re.compile(r"(1|9\.9+|9\.9[67][0-9]*|3\.4[0-9]*)e\+(20|3[0-8])")  # such as NetCDF's

_CODE = re.compile(r"9{2,}[0-9](\.(9+|25))?|99\.9+|8{3,}|7{3,}|3276[78]|65535|214748364[78]")
_SHORT_CODES = {99, -99, -98, -88, -77, -9, -1}
_WEAK_CODES = {-9, -1}


class Sentinel(NamedTuple):
    value: float
    columns: list[int]


def blank_sentinels(table: Table, missing: tuple[str, ...], *, asks: bool) -> bool:
    """Turn the marks for gaps into NaN, and return whether there were any.

    If it ``asks``, a number that may or may not be a mark is refused.
    """
    if NO_MARKS in map(str.lower, missing) or not table.names or len(table.rows) <= LEAST_OTHERS:
        return False
    values = table.values
    any_found = False
    for _ in range(MAX_ROUNDS):
        with np.errstate(all="ignore"):
            found = _find(table, asks=asks, has_codes=any_found)
        for value, columns in found:
            count = 0
            for column in columns:
                is_mark = values[:, column] == value
                values[is_mark, column] = np.nan
                count += int(is_mark.sum())
            names = listed([table.names[column] for column in columns])
            table.notes.append(f"Read {value:.12g} as a gap, {count:,} time(s), in {names}.")
            if not (values == value).any():
                table.gap_marks.append(repr(value).removesuffix(".0"))
        if not found:
            break
        any_found = True
    return any_found


def _find(table: Table, *, asks: bool, has_codes: bool) -> list[Sentinel]:
    values = table.values
    inner = values[1:-FOOT_ROWS] if len(values) > 3 * FOOT_ROWS else values[:-1]
    outer = np.concatenate([values[:1], values[-FOOT_ROWS:]])
    lowest = np.fmin.reduce(inner)
    highest = np.fmax.reduce(inner)
    extremes = np.vstack(
        [lowest, highest, np.where((outer < lowest) | (outer > highest), outer, 0)]
    )

    sentinels = []
    doubtful = []
    for value in _candidates(extremes, inner):
        columns = np.flatnonzero((extremes == value).any(axis=0)).tolist()
        if not _is_far_somewhere(value, inner, columns) or _is_structure(value, values, columns):
            continue
        columns = [column for column in columns if _is_outside(value, inner[:, column])]
        count = sum(int((values[:, column] == value).sum()) for column in columns)
        is_negative_in_positive = value < 0 and not (_others(value, inner[:, columns[0]]) < 0).any()
        if (_is_code(value) and (count > 1 or has_codes)) or (
            count > 1 and is_negative_in_positive
        ):
            sentinels.append(Sentinel(value, columns))
        elif count > 1 or (_is_code(value) and value not in _WEAK_CODES):
            doubtful.append(Sentinel(value, columns))

    if asks and doubtful and not sentinels:  # else the next round knows more
        value, columns = doubtful[0]
        row = int((values[:, columns[0]] == value).argmax())
        raise InputError(
            f"{value:.12g} in {table.place(row, columns[0])} is far outside its column, so it "
            f"could mark a gap. Say so with --missing {value:.12g}, or give --missing none."
        )
    return sentinels


def _is_code(value: float) -> bool:
    size = abs(value)
    pattern = _FILL_VALUE if size >= HUGE else _CODE
    return value in _SHORT_CODES or bool(pattern.fullmatch(f"{size:.12g}"))


def _candidates(extremes: Array, inner: Array) -> list[float]:
    """List the columns' extremes that look like codes, and the whole ones that stand far out."""
    sample = np.sort(inner[:SAMPLE_ROWS], axis=0)
    present = np.count_nonzero(~np.isnan(sample), axis=0)
    low, high = np.take_along_axis(
        sample, np.array([present // 4, present * 3 // 4]).clip(max=len(sample) - 1), 0
    )
    distance = np.maximum(low - extremes[:2], extremes[:2] - high)
    stands_out = (high > low) & (distance > 2 * VERY_FAR * (high - low))
    wild = extremes[:2][stands_out & (extremes[:2] == extremes[:2].round())]

    distinct = np.unique(extremes[np.isfinite(extremes)])
    may_be_code = (distinct * 100 == (distinct * 100).round()) & ((distinct < 0) | (distinct >= 99))
    codes = filter(_is_code, distinct[may_be_code | (abs(distinct) > 99)].tolist())
    # Heavy tails give many wild values, of which a mark would be the most common.
    wild, counts = np.unique(wild[np.isfinite(wild) & (wild != 0)], return_counts=True)
    commonest = wild[np.argsort(-counts, stable=True)[:MAX_CANDIDATES]]
    return list(dict.fromkeys([*codes, *commonest.tolist()]))


def _others(value: float, column: Array) -> Array:
    """Return a column without this mark, and without codes next to it, such as 998."""
    reach = 0.01 * abs(value) + 2 if abs(value) > 50 else 0
    return np.asarray(column[np.isfinite(column) & (abs(column - value) > reach)])


def _distance_and_range(value: float, others: Array) -> tuple[float, float]:
    low = float(others.min())
    high = float(others.max())
    return max(low - value, value - high), high - low


def _is_far_somewhere(value: float, inner: Array, columns: list[int]) -> bool:
    for column in columns[:MAX_JUDGED]:
        others = _others(value, inner[:, column])
        if len(others) < LEAST_OTHERS:
            continue
        distance, span = _distance_and_range(value, others)
        is_varied = len(np.unique(others[:1000])) > LEAST_OTHERS
        if not _is_code(value):
            is_far = is_varied and distance > VERY_FAR * span
        elif value in _WEAK_CODES:
            is_far = is_varied and others.min() >= 0 and distance > span / 2
        elif value < 0:
            is_far = others.min() >= 0 or distance > (span / 2 if value < -100 else FAR * span)
        else:
            is_far = distance > FAR * span
        if is_far and (span > 0 or abs(value) > 100):
            return True
    return False


def _is_outside(value: float, column: Array) -> bool:
    """Once a number is known as a mark, less is needed to take it for one in another column."""
    others = _others(value, column)
    if not len(others):
        return True
    distance, span = _distance_and_range(value, others)
    return distance > span / 4 or (value < 0 <= others.min())


def _is_structure(value: float, values: Array, columns: list[int]) -> bool:
    """Whether the number is a matrix's diagonal, or one of many spikes such as counts have."""
    if values.shape[0] == values.shape[1] and (values.diagonal() == value).mean() > 0.5:
        return True
    if value < 0 or value >= HUGE:
        return False
    step = max(values.shape[1] // 200, 1)
    sample = values[:5000, ::step]
    spikes = 0
    for column in sample.T:
        top = float(np.fmax.reduce(column))
        others = _others(top, column)
        if len(others) and not _is_code(top) and top != value:
            distance, span = _distance_and_range(top, others)
            spikes += (
                distance > FAR * span > 0 and int(np.nanargmax(column)) < len(column) - FOOT_ROWS
            )
    return spikes * step > len(columns)
