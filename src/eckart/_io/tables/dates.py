"""Dates and times in their usual spellings, as numbers that sort as they do."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.arrow import to_arrow, to_numpy
from eckart._io.tables import numbers
from eckart._io.tables.numbers import Column

JUDGED = 50  # cells that choose among the formats
# After `_simplified`, which leaves only spaces between the parts. %b takes whole names too.
UNAMBIGUOUS = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %Y", "%Y %m")
DAY_FIRST = ("%d %m %Y", "%d %m %y")
MONTH_FIRST = ("%m %d %Y", "%m %d %y")
TIMES = (" %H:%M:%S", " %H:%M", " %I:%M:%S %p", " %I:%M %p", "")
YEARS = (1000, 3000)  # %Y would also take "24" for a year


def parse_times(column: Column, name: str, *, day_first: bool | None, decimal: str | None) -> Array:
    """Read a column of numbers or dates. Two readings are refused only if they sort differently.

    A blank is taken as the earliest time, so that its row never overrules a dated one.
    """
    column = pc.utf8_trim_whitespace(column)
    is_given = ~numbers.is_blank(column)
    if is_given.any() and not is_given.all():
        given = column.filter(to_arrow(is_given))
        known = parse_times(given, name, day_first=day_first, decimal=decimal)
        filled = np.full(len(column), known.min())
        filled[is_given] = known
        return filled
    for kind in (pa.float64(), pa.timestamp("ns"), pa.timestamp("ns", "UTC")):
        with suppress(pa.ArrowInvalid):
            column[:JUDGED].cast(kind)
            return to_numpy(column.cast(kind))
    as_numbers = numbers.parse(column[:JUDGED], decimal).values
    if not np.isnan(as_numbers).any() and decimal is not None:
        values = numbers.parse(column, decimal).values
        if not np.isnan(values).any():
            return values

    has_points = numbers.matches(column[:1], r"^[0-9]+\.[0-9]+\.").all()
    if day_first is None and has_points:
        day_first = True  # nobody writes the month first with points
    simple = _simplified(column)
    formats = [UNAMBIGUOUS, DAY_FIRST * (day_first is not False), MONTH_FIRST * (not day_first)]
    plain, by_day, by_month = (_parse_all(simple, dates) for dates in formats)
    if plain is None and by_day is not None and by_month is not None:
        orders = [np.argsort(times, stable=True) for times in (by_day, by_month)]
        if not np.array_equal(orders[0], orders[1]):
            example = column[int((by_day != by_month).argmax())].as_py()
            raise InputError(
                f"{example!r} in column {name!r} could have the day or the month first. "
                "Say which with --day-first or --no-day-first."
            )
    for times in (plain, by_day, by_month):
        if times is not None:
            return times
    raise InputError(
        f"Column {name!r}, which starts with {column[0].as_py()!r:.40}, must hold only numbers, or "
        "dates in one spelling. Convert it, or delete it to go by the rows' order."
    )


def _simplified(column: Column) -> Column:
    """Drop what does not change the order, and put single spaces between the parts."""
    replacements = (
        (r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +", ""),
        (r"(?i)(:[0-9]{2})([.,][0-9]+)? ?(z|utc|gmt|\+00:?00)?$", r"\1"),
        (r"(?i)([0-9])(st|nd|rd|th)\b", r"\1"),
        (r"([0-9])T([0-9])", r"\1 \2"),
        (r"(?i)([0-9])([ap]m)$", r"\1 \2"),
        (r"(?i)\bsept\b", "sep"),
        (r"[-/., 年月日]+", " "),
    )
    for pattern, replacement in replacements:
        column = pc.replace_substring_regex(column, pattern, replacement)
    return pc.utf8_trim_whitespace(column)


def _parse_all(column: Column, dates: tuple[str, ...]) -> Array | None:
    """Return seconds, if one of the date formats reads every cell, with a time or without."""
    for date in dates:
        if _parse(column[:JUDGED], date) is not None:
            return _parse(column, date)
    return None


def _parse(column: Column, date: str) -> Array | None:
    parsed = pa.nulls(len(column), pa.timestamp("s"))
    for time in TIMES:
        parsed = pc.coalesce(parsed, pc.strptime(column, date + time, "s", error_is_null=True))
        if not parsed.null_count:
            years = to_numpy(pc.year(parsed))
            is_plausible = YEARS[0] < years.min() and years.max() < YEARS[1]
            return to_numpy(parsed) if is_plausible else None
    return None
