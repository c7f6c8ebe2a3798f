"""Finding columns of whole numbers that name things, and measure nothing."""

from __future__ import annotations

import numpy as np

from eckart._base.types import Array
from eckart._io.tables import numbers
from eckart._io.tables.columns import Found
from eckart._io.tables.identifier_names import (
    CLASS,
    DATE,
    IDENTIFIER_IF_DISTINCT,
    YEAR,
    as_words,
    is_identifier,
)

FIRST_YEAR = 1800
LAST_YEAR = 2100
LEAST_DATE = 1e4  # a date as a serial number, as 20240131 or in seconds is larger
MAX_CLASSES = 50
LEAST_RUN = 8  # a shorter column can count up by chance
MOSTLY = 0.9  # of a row number's steps are 1, though it may skip or start again
UNLIKELY = 10  # expected repeats; measurements would have none once in 20,000 times
JUDGED_ROWS = 20_000  # about as many as the first piece of a file has
FIRST_ROWS = 50  # enough to show at once that most measurements are not whole numbers

IS_GROUPING = "its name marks it as a grouping"


def find_identifiers(
    found: Found, suspects: Array, numeric_columns: int, *, by_name_only: bool = False
) -> dict[int, str]:
    """Return the position of each of ``suspects`` that is an identifier, with the reason."""
    if found.cells is None:  # a bare matrix has none
        return {}
    headings = list(found.heading.values())
    first_rows = found.values[:, :FIRST_ROWS]
    starts_whole = ((first_rows == first_rows.round()) | np.isnan(first_rows)).all(axis=1)

    by_name = {}
    by_values = {}
    for column in np.flatnonzero(suspects & starts_whole).tolist():
        values = found.values[column, :JUDGED_ROWS]
        values = values[~np.isnan(values)]
        if not np.isfinite(values).all() or (values != values.round()).any():
            continue
        heading = headings[column]
        reason = _reason_from_name(heading, values) if heading else None
        if reason:
            by_name[column] = reason
        elif not by_name_only and (heading or column == 0):  # unnamed, only an index comes first
            reason = _reason_from_values(values, found.cells[column])
            if reason:
                by_values[column] = reason

    if len(by_name) >= numeric_columns:  # nothing would be left to analyse
        return {}
    # Where over a third look so, as in a table of ranks, that is what the data are like.
    if 3 * len(by_values) > numeric_columns:
        return by_name
    return dict(sorted((by_name | by_values).items()))


def _reason_from_name(heading: str, values: Array) -> str | None:
    """Say why a column of whole numbers with this heading is no measurement, if it is none."""
    words = as_words(heading)
    if is_identifier(words):
        return "its name marks it as an identifier"
    if IDENTIFIER_IF_DISTINCT.fullmatch(words) and len(values) > 2 and _are_distinct(values):
        mean_step = np.ptp(values) / len(values)
        if mean_step < 2 or (np.diff(values) > 0).all():
            return "it numbers the rows"
    if _holds_dates(words, values):
        return "it holds dates"
    if CLASS.fullmatch(words) and len(np.unique(values)) <= min(MAX_CLASSES, len(values) / 2):
        return IS_GROUPING
    return None


def _holds_dates(words: str, values: Array) -> bool:
    if YEAR.fullmatch(words):
        return bool(((values >= FIRST_YEAR) & (values <= LAST_YEAR)).all())
    if DATE.fullmatch(words):
        return bool((values > LEAST_DATE).all())
    return False


def _reason_from_values(values: Array, as_read: numbers.Column) -> str | None:
    """Say why these whole numbers are no measurement, whatever their heading, if they are none."""
    if len(values) < LEAST_RUN:
        return None
    steps = np.diff(values)
    counts_by_one = (steps == 1).mean() >= MOSTLY
    counts_evenly = steps[0] > 0 and (steps == steps[0]).all()
    if counts_by_one or counts_evenly:
        return "it counts up, as a row number does"

    # The birthday problem, for numbers drawn evenly from the column's range.
    expected_repeats = len(values) ** 2 / (2 * (np.ptp(values) + 1))
    if expected_repeats >= UNLIKELY and _are_distinct(values):
        return "no number in it repeats, as in an identifier"
    if _has_leading_zeros(as_read):
        return "its numbers have leading zeros, as codes do"
    return None


def _are_distinct(values: Array) -> bool:
    has_room = np.ptp(values) + 1 >= len(values)  # for so many whole numbers
    return bool(has_room) and len(np.unique(values)) == len(values)


def _has_leading_zeros(column: numbers.Column) -> bool:
    if isinstance(column, np.ndarray) or column.type != "string":
        return False
    return bool(numbers.matches(column[:1000], r"^\s*0[0-9]{2,}\s*$").any())
