"""From a table that has been read to its weighted matrix: the rows, the gaps and the weights."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from eckart._apps.tables import arranging
from eckart._apps.tables.categories import NO_ANSWER, coded
from eckart._apps.tables.coding import Coding
from eckart._apps.tables.doubt import doubt_of
from eckart._apps.tables.filler import Filler
from eckart._apps.tables.intake import Intake
from eckart._apps.tables.labels import find_rows, label_as_numbers
from eckart._apps.tables.reading import blanks_as_zero, describe_gaps, fill_gaps, find_gaps
from eckart._apps.tables.weighting import Choices, Weighted
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.tables.account import counted
from eckart._io.tables.names import find_column, listed
from eckart._io.tables.table import Table, refuse_gap

type GapPolicy = Literal["fill", "drop", "refuse"]

# A column is nearly empty if it has under this share of the numbers of the median column.
NEARLY_EMPTY = 0.25


@dataclass(kw_only=True)
class Preparation:
    """What the user has said about the numbers."""

    center: bool
    scale: bool
    tol: float
    gaps: GapPolicy
    log_offset: float | None
    transposed: bool
    used: list[str]
    missing_marks: tuple[str, ...]
    weights: Any
    """A number for each row, unless a column holds them."""
    column_weights: Mapping[str, float] | Sequence[float] | None
    supplementary_rows: Any


class Prepared(NamedTuple):
    """The matrix to decompose, and what was learnt on the way."""

    weighted: Weighted
    gaps: Array | None
    """The cells that were filled, if any were."""
    filler: Filler | None
    extra_rows: Table | None
    """The supplementary rows, as they were read."""


def prepare(intake: Intake, wanted: Preparation) -> Prepared:
    """Leave in ``intake.table`` the rows that are analysed, without gaps, and weigh them."""
    table = intake.table
    weights = _row_weights(intake, wanted)
    extra_rows = None
    if len(wanted.supplementary_rows):
        is_extra = find_rows(table, wanted.supplementary_rows)
        extra_rows = replace(table, notes=[])
        extra_rows.keep_rows(is_extra)
        table.notes.append(f"Set {counted(int(is_extra.sum()), 'supplementary row')} aside.")
        weights = _keep_rows(table, weights, ~is_extra)

    ignored = _leave_out_nearly_empty(table, wanted) if intake.kind != "ca" else []
    coding = Coding(
        kind=intake.kind,
        measurements=table.names,
        log_offset=wanted.log_offset,
        standardised=wanted.scale and intake.kind == "pca",
        transposed=wanted.transposed,
        ignored=ignored,
    )
    find_gaps(table)  # which refuses infinity while it still has its own value
    table.values = coding.transformed(table.values, table.place)
    if wanted.log_offset is not None:
        added = f", after adding {wanted.log_offset:g}" if wanted.log_offset else ""
        table.notes.append(f"Took natural logarithms{added}.")
    if wanted.gaps != "fill":
        weights = _keep_rows(table, weights, _complete_rows(intake, wanted))
    if len(table.rows) < 2:
        raise InputError(f"At least 2 rows are needed, and there are {len(table.rows)}.")
    gaps, filler = _fill(intake, are_logarithms=wanted.log_offset is not None)

    found = [coded(table.labels[name], wanted.missing_marks) for name in intake.categories]
    levels = {name: each.levels for name, each in zip(intake.categories, found, strict=True)}
    coding = replace(coding, levels=levels)
    constant_columns = _note_what_varies(table, coding, center=wanted.center)
    if intake.kind == "ca":
        weights = _weights_of_counts(table, weights)
    weights = _averaging_one(weights)
    choices = Choices(wanted.center, wanted.tol, _column_weights(coding, wanted))
    weighted = Weighted(
        matrix=coding.matrix(table.values, [each.codes for each in found]),
        coding=coding,
        choices=choices,
        row_weights=weights,
        constant_columns=constant_columns,
        doubt=None if gaps is None or filler is None else doubt_of(filler, gaps, weights),
    )
    if intake.kind == "ca":
        weighted.matrix[~table.values.any(axis=1)] = weighted.mean
    table.notes.append(_describe(weighted))
    return Prepared(weighted, gaps, filler, extra_rows)


def _row_weights(intake: Intake, wanted: Preparation) -> Array | None:
    table = intake.table
    if intake.jobs.weights is not None:
        weights = label_as_numbers(table, intake.jobs.weights, wanted.missing_marks)
        if weights is None:
            raise InputError(f"The weights in column {intake.jobs.weights!r} are not all numbers.")
    elif wanted.weights is None:
        return None
    else:
        weights = _as_numbers(wanted.weights, "weights")
        if weights.ndim != 1 or len(weights) not in (len(table.rows), table.rows[-1] + 1):
            raise InputError(f"weights has shape {weights.shape}, for {len(table.rows):,} rows.")
        if len(weights) > len(table.rows):  # empty rows have been left out
            weights = weights[table.rows]
    is_bad = ~(np.isfinite(weights) & (weights >= 0))
    if is_bad.any():
        row = int(is_bad.argmax())
        found = "missing" if np.isnan(weights[row]) else f"{weights[row]:g}"
        raise InputError(f"The weight of {table.row_name(row)} is {found}. Give 0 or more.")
    table.notes.append("Weighted the rows.")
    return weights


def _averaging_one(weights: Array | None) -> Array | None:
    if weights is None:
        return None
    if np.count_nonzero(weights) < 2:
        raise InputError("At least 2 rows must have a weight, or a total, above 0.")
    relative = weights / weights.max()
    return np.asarray(relative / relative.mean())


def _column_weights(coding: Coding, wanted: Preparation) -> Array | None:
    given = wanted.column_weights
    if given is None:
        return None
    variables = coding.variables
    if hasattr(given, "items"):
        by_name = {find_column(str(name), variables, "to weigh"): w for name, w in given.items()}
        given = [by_name.get(name, 1.0) for name in variables]
    weights = _as_numbers(given, "column_weights")
    if weights.shape != (len(variables),) or not (np.isfinite(weights) & (weights > 0)).all():
        raise InputError(f"column_weights needs a number above 0 for each of {listed(variables)}.")
    return np.repeat(weights, coding.widths)


def _as_numbers(given: Any, name: str) -> Array:
    try:
        return np.asarray(given, float)
    except TypeError, ValueError:
        raise InputError(f"{name}={given!r:.60} must be numbers.") from None


def _keep_rows(table: Table, weights: Array | None, keep: Array) -> Array | None:
    if keep.all():
        return weights
    table.keep_rows(keep)
    return None if weights is None else weights[keep]


def _leave_out_nearly_empty(table: Table, wanted: Preparation) -> list[int]:
    """Set aside columns that would be nearly all prediction.

    Those of a bare matrix are known by position, so they stay, and their positions are returned.
    """
    gaps = find_gaps(table)
    if gaps is None:
        return []
    counts = len(gaps) - gaps.sum(axis=0)
    least = NEARLY_EMPTY * np.median(counts) if wanted.gaps == "fill" else 0
    used = {name.casefold() for name in wanted.used}
    positions = [
        column
        for column in np.flatnonzero(counts < max(least, 1)).tolist()
        if table.names[column].casefold() not in used or counts[column] == 0
    ]
    if not positions or len(positions) == len(table.names):
        return []
    names = [table.names[column] for column in positions]
    most = f"numbers in at most {counts[positions].max():,} of {len(gaps):,} rows"
    table.notes.append(f"Left out, with {most}: {listed(names)}. --use keeps a column.")
    if not any(table.heading[name] for name in table.names):
        return positions
    arranging.set_aside(table, names)
    return []


def _complete_rows(intake: Intake, wanted: Preparation) -> Array:
    """Flag the rows without a gap, or refuse the first gap."""
    table = intake.table
    is_complete = np.ones(len(table.rows), bool)
    gaps = find_gaps(table)
    if gaps is not None:
        if wanted.gaps == "refuse":
            refuse_gap(table.values, table.place)
        is_complete &= ~gaps.any(axis=1)
        rows = counted(int((~is_complete).sum()), "row")
        table.notes.append(f"Dropped {rows}, with {describe_gaps(table, gaps)}.")
    for name in intake.categories:
        levels, codes = coded(table.labels[name], wanted.missing_marks)
        lacks = is_complete & (codes == len(levels) - 1) & (levels[-1] == NO_ANSWER)
        if lacks.any() and wanted.gaps == "refuse":
            raise InputError(f"Column {name!r} is empty in {table.row_name(int(lacks.argmax()))}.")
        if lacks.any():
            table.notes.append(f"Dropped {counted(int(lacks.sum()), 'row')} without {name!r:.60}.")
        is_complete &= ~lacks
    return is_complete


def _fill(intake: Intake, *, are_logarithms: bool) -> tuple[Array | None, Filler | None]:
    table = intake.table
    gaps = find_gaps(table)
    if gaps is None:
        return None, None
    if intake.kind != "ca":
        return gaps, fill_gaps(table, gaps, are_logarithms=are_logarithms)
    blanks_as_zero(table, gaps)
    return None, None


def _weights_of_counts(table: Table, weights: Array | None) -> Array:
    if len(table.names) < 2:
        raise InputError("Correspondence analysis needs at least 2 columns of counts.")
    totals: Array = table.values.sum(axis=1, dtype=float)
    empty = int((totals == 0).sum())
    if empty:
        table.notes.append(f"Put {counted(empty, 'row')} without any count at the centre.")
    return totals if weights is None else totals * weights


def _note_what_varies(table: Table, coding: Coding, *, center: bool) -> int:
    """Note which columns are analysed, and count the constant ones. One at least must vary."""
    A = table.values
    baseline = A[0] if center else np.zeros(A.shape[1])
    # A few rows clear nearly every column, so that only the rest are read to the end.
    first_rows = A[: math.isqrt(len(A)) + 1]
    suspects = np.flatnonzero((first_rows == baseline).all(axis=0))
    constant = [table.names[j] for j in suspects if (A[:, j] == baseline[j]).all()]
    constant += [name for name, levels in coding.levels.items() if len(levels) == 1]
    if len(constant) == len(coding.variables):
        raise InputError("Every row has the same numbers, so there is nothing to reduce.")

    if table.names:
        table.notes.append(f"Analysed {listed(table.names)}.")
    if coding.levels:
        count = len(coding.columns) - len(table.names)
        table.notes.append(f"Analysed {count:,} categories of {listed(list(coding.levels))}.")
    unanswered = [name for name, levels in coding.levels.items() if levels[-1] == NO_ANSWER]
    if unanswered:
        table.notes.append(f"Gaps are a category of their own in {listed(unanswered)}.")
    if constant and coding.kind != "ca":
        table.notes.append(f"Constant, and so of no weight: {listed(constant)}.")
    return len(constant)


def _describe(weighted: Weighted) -> str:
    match weighted.coding.kind, weighted.choices.center, weighted.coding.standardised:
        case "ca", _, _:
            return "Correspondence analysis: compared the rows' profiles by chi-square distance."
        case "mca", _, _:
            return "Multiple correspondence analysis: weighted each category by its rarity."
        case "famd", _, _:
            return "Factor analysis of mixed data: gave numbers and categories equal weight."
        case _, True, True:
            return "Centred each column, and scaled it to a standard deviation of 1."
        case _, True, False:
            return "Centred each column, and left it in its own units."
        case _, False, True:
            return "Divided each column by its standard deviation, without centring."
        case _:
            return "Neither centred nor scaled the columns."
