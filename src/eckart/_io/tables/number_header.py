"""Whether a first row of numbers names the columns, as years and wavelengths do."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.tables.cells import as_float
from eckart._io.tables.rows import Row
from eckart._io.tables.shape import Shape
from eckart._io.tables.summary_words import is_summary_word

JUDGED_ROWS = 40
YEARS = (1800, 2100)
MOST = 0.8
FAR = 1.5
FEW = 0.3  # of the other rows; where more are ordered too, order is what the data are like
FEW_ROWS = 5  # do not show a column's range, so the whole table's stands in for it
STEP_SLACK = 0.02  # of a step, for rounding


@dataclass
class _Evidence:
    """How the first row differs from the rest."""

    count: int
    is_ordered: bool
    is_even: bool
    """Evenly spaced."""
    is_far: bool
    """Far outside its columns."""
    is_whole: bool
    """Whole numbers, above fractions."""
    is_years: bool
    is_positions: bool
    """0, 1, 2 and so on, as pandas names columns."""
    is_named_otherwise: bool


def names_columns(first: Row, rest: Sequence[Row], shape: Shape, decimal: str | None) -> bool:
    """Decide on the first row of a table that has no row of words above it."""
    if not rest or shape.is_in_series(first.cells):
        return False
    has_corner = not first.cells[0] and all(row.cells[0] for row in rest[:JUDGED_ROWS])
    if has_corner and _has_index(first, rest, shape):
        return True
    found = _weigh(first, rest, shape, decimal)
    if found is not None and has_corner:
        found.is_named_otherwise = True
    if found is not None and _proves(found):
        return True
    if has_corner or (found is not None and _suggests(found, shape, len(rest))):
        raise InputError(
            f"Line {first.line} ({', '.join(first.cells[:4])}, ...) could be column names or the "
            "first row of numbers. Say which with --header or --no-header."
        )
    return False


def continues_header(
    first: Row, rest: Sequence[Row], shape: Shape, decimal: str | None, header_rows: int
) -> bool:
    """Decide on a row of numbers below the names. It takes more to doubt that this is data."""
    label = shape.label_of(first.cells)
    if not rest or shape.is_in_series(first.cells) or is_summary_word(label or ""):
        return False
    found = _weigh(first, rest, shape, decimal)
    if found is None:
        return False
    stands_out = found.is_named_otherwise or label == ""
    if found.is_years and found.is_far and (stands_out or found.count > 2):
        return True
    if found.is_even and found.is_far and (stands_out or found.count > 4):
        return True
    is_constant = len({first.cells[column] for column in shape.numeric}) == 1  # as a blank is
    if stands_out and found.is_whole and not is_constant:
        raise InputError(
            f"Line {first.line} ({', '.join(first.cells[:4])}, ...) could describe the columns or "
            f"be the first row of numbers. Give --header-rows {header_rows + 1} or {header_rows}."
        )
    return False


def _has_index(first: Row, rest: Sequence[Row], shape: Shape) -> bool:
    """Whether an empty corner stands above row names, and beside column names."""
    names = first.cells[1:]
    if len(set(names) - {""}) < len(shape.numeric) - 1:
        return False
    counts_rows = [row.cells[0] for row in rest[:2]] in (["0", "1"], ["1", "2"])
    return shape.label == 0 or counts_rows or names[:2] == ["0", "1"]


def _proves(found: _Evidence) -> bool:
    stands_out = found.is_far or found.is_named_otherwise
    if found.is_years and (stands_out or found.is_even or found.is_whole):
        return found.is_ordered or found.count == 2
    if found.is_positions and found.is_whole:
        return True
    if found.is_even and (stands_out or found.is_whole):
        return True
    if found.is_ordered and found.count > 4:
        return stands_out
    return found.is_ordered and found.is_far and found.is_named_otherwise


def _suggests(found: _Evidence, shape: Shape, rows: int) -> bool:
    if found.is_years:
        return True
    if found.is_even and (found.count > 5 or shape.label is not None):
        return True
    if found.is_positions and found.count > 3 and rows > FEW_ROWS:
        return True
    if found.is_ordered and (found.count > 7 or (found.is_far and rows > FEW_ROWS)):
        return True
    return found.is_named_otherwise + found.is_far + found.is_whole > 1


def _weigh(first: Row, rest: Sequence[Row], shape: Shape, decimal: str | None) -> _Evidence | None:
    """Compare the row with those below it. None if either has too few numbers."""
    columns = [j for j in shape.numeric if np.isfinite(as_float(first.cells[j], decimal))]
    values = np.array([as_float(first.cells[j], decimal) for j in columns])
    below = np.array(
        [[as_float(row.cells[j], decimal) for j in columns] for row in rest[:JUDGED_ROWS]]
    )
    below[np.isinf(below)] = np.nan
    present = below[~np.isnan(below)]
    if len(values) < 2 or not len(present):
        return None

    with np.errstate(all="ignore"):
        is_even = _is_even(values) and _is_even(below).mean() < FEW
        is_ordered = _is_ordered(values) and _is_ordered(below).mean() < FEW
        is_far = _is_far(values, below)
    is_positions = is_even and values[0] == 0 and values[1] == 1
    fractions = present != present.round()
    first_column = below[:, 0]
    is_above_fractions = (len(values) > 2 and fractions.mean() > MOST) or (
        is_positions and (first_column != first_column.round()).all()
    )
    return _Evidence(
        count=len(values),
        is_ordered=bool(is_ordered or is_even),
        is_even=bool(is_even),
        is_far=is_far,
        is_whole=bool((values == values.round()).all() and is_above_fractions),
        is_years=bool(_are_years(values).all() and _are_years(present).mean() < 0.5),
        is_positions=bool(is_positions),
        is_named_otherwise=shape.is_named_otherwise(first.cells),
    )


def _is_ordered(rows: Array) -> Array:
    steps = np.diff(rows)
    rises_or_falls = (steps > 0).all(axis=-1) | (steps < 0).all(axis=-1)
    return np.asarray(rises_or_falls & (steps.shape[-1] > 1))


def _is_even(rows: Array) -> Array:
    steps = np.diff(rows)
    spread = np.ptp(steps, axis=-1)
    return np.asarray(_is_ordered(rows) & (spread <= STEP_SLACK * abs(steps[..., 0])))


def _is_far(values: Array, below: Array) -> bool:
    """Whether most values are further from the bulk of their column than that is wide."""
    ordered = np.sort(below if len(below) >= FEW_ROWS else below.reshape(-1, 1), axis=0)
    present = np.count_nonzero(~np.isnan(ordered), axis=0)
    stray = present // 10  # at each end, for totals and marks such as -999
    lowest, highest = np.take_along_axis(ordered, np.array([stray, present - 1 - stray]), axis=0)
    distance = np.maximum(lowest - values, values - highest)
    return bool((distance > FAR * (highest - lowest)).mean() >= MOST)


def _are_years(values: Array) -> Array:
    return np.asarray((values == values.round()) & (YEARS[0] <= values) & (values <= YEARS[1]))
