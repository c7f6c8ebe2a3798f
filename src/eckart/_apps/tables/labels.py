"""Using a table's labels: to name rows, to group them, and to stand beside the results."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eckart._base.errors import InputError
from eckart._base.spans import spread_rows
from eckart._base.types import Array
from eckart._io.arrow import to_numpy, to_scalar
from eckart._io.dialect import Dialect
from eckart._io.tables import cells, numbers
from eckart._io.tables.columns import Converter
from eckart._io.tables.names import find_column, listed
from eckart._io.tables.table import Table

if TYPE_CHECKING:
    from eckart._io.write import Columns

SAMPLE = 5000  # rows that a label is judged by
MAX_CANDIDATES = 50  # labels that are considered for naming or grouping
MAX_GROUPS = 20
MAX_GROUP_NAME = 200  # characters


class _NamingMerit(NamedTuple):
    """How well a label would name the rows. The greater one is better."""

    distinct_share: float
    """Rounded, so that labels which are about as distinct tie."""
    is_words: bool


def drop_empty(table: Table, candidates: Sequence[str]) -> None:
    """Remove those of ``candidates`` that are labels with nothing in them."""
    named = []
    for name in candidates:
        if name in table.labels and numbers.matches(table.labels[name], cells.MISSING).all():
            del table.labels[name]
            # A column without even a heading is only a separator too many, and not worth a note.
            if table.heading[name]:
                named.append(name)
    if named:
        table.notes.append(f"Left out as empty: {listed(named)}.")


def naming_column(table: Table, target: str | None) -> str | None:
    """Choose the label that comes nearest to telling every row apart; words before numbers."""
    merits = {}
    for name in _candidates(table):
        sample = table.labels[name][:SAMPLE]
        distinct_share = _count_distinct(sample) / len(sample)
        if name != target and distinct_share > 0.5:
            is_words = not cells.is_number(sample[0].as_py())
            merits[name] = _NamingMerit(round(distinct_share, 1), is_words)
    return max(merits, key=lambda name: merits[name], default=None)


def grouping_column(table: Table, U: Array, analysed: Collection[str] = ()) -> str | None:
    """Choose the label whose groups are tightest on the first two components.

    One that was ``analysed`` is bound to look so, and is taken only if there is no other.
    """
    rows = spread_rows(len(U), SAMPLE)
    points = U[rows, :2] - U[rows, :2].mean(axis=0)
    variances = {}
    for name in _candidates(table):
        # A quick look first. It leaves room for spellings that `groups` will merge.
        if _count_distinct(table.labels[name][:SAMPLE]) > 3 * MAX_GROUPS:
            continue
        found = np.unique_all(groups(table, name, rows))
        if 1 < len(found.counts) <= min(MAX_GROUPS, len(rows) / 2):
            variances[name] = _variance_within(points, found.inverse_indices, found.counts)
    return min(variances, key=lambda name: (name in analysed, variances[name]), default=None)


def _candidates(table: Table) -> list[str]:
    return list(table.labels)[:MAX_CANDIDATES]


def _count_distinct(column: pa.ChunkedArray) -> int:
    return len(pc.unique(column))


def _variance_within(points: Array, group_of_point: Array, group_sizes: Array) -> float:
    """Return the pooled variance of centred points about their own group's mean."""
    between = 0.0
    for coordinates in points.T:
        group_sums = np.bincount(group_of_point, weights=coordinates)
        between += (group_sums**2 / group_sizes).sum()
    within = (points**2).sum() - between
    return float(within / (len(points) - len(group_sizes)))


def groups(table: Table, name: str, rows: Array) -> Array:
    """Return the group of each of ``rows`` as text, with every spelling of a gap made empty."""
    return np.array([_group_name(text) for text in _texts(table.labels[name], rows)])


def _group_name(text: str) -> str:
    # Among words, "none" is a group like any other.
    if cells.is_missing(text) and text.lower() != "none":
        return ""
    return text[:MAX_GROUP_NAME]


def row_names(table: Table, label: str | None, rows: Sequence[int] | Array) -> list[str]:
    """Name each of ``rows`` by its cell of ``label``, or by its number, or where needed by both."""
    numbers = [f"row {position + 1}" for position in table.rows[rows]]
    if label is None:
        return numbers

    sample = table.labels[label][:SAMPLE]
    is_unique = _count_distinct(sample) == len(sample)
    names = []
    for text, number in zip(_texts(table.labels[label], rows), numbers, strict=True):
        if not text:
            names.append(number)
        elif not is_unique:
            names.append(f"{text} ({number})")
        elif text.isdigit() and table.heading[label]:
            names.append(f"{label} {text}")
        else:
            names.append(text)
    return names


def _texts(column: pa.ChunkedArray, rows: Sequence[int] | Array) -> list[str]:
    return [column[int(row)].as_py().strip() for row in rows]


def label_as_numbers(table: Table, name: str, missing_marks: Sequence[str]) -> Array | None:
    """Read a label as numbers, with NaN for its gaps; or return None if it is text."""
    dialect = Dialect(decimal=table.decimal, missing=tuple(missing_marks))
    converter = Converter([name], dialect, choose=lambda found: found.text)
    column = converter.table([table.labels[name]])
    return None if column.labels else np.asarray(column.values[:, 0])


def find_rows(table: Table, wanted: Any) -> Array:
    """Flag the rows that are meant by a mask, by positions from 0, or by cells of their labels.

    "column=value" means the rows with that value in that label.
    """
    given = np.asarray(wanted)
    count = int(table.rows[-1]) + 1
    if given.dtype.kind == "b" and given.ndim == 1 and len(given) >= count:
        return np.asarray(given[table.rows])
    if given.dtype.kind in "iu" and ((given >= -count) & (given < count)).all():
        return np.isin(table.rows, given % count)
    if given.dtype.kind not in "UOT":
        raise InputError(
            f"supplementary_rows must be names, positions below {count:,}, or a mask of the rows."
        )
    flags = np.zeros(len(table.rows), bool)
    for text in map(str, given.tolist()):
        found = _rows_with(table, _candidates(table), text)
        name, _, value = text.partition("=")
        if not found.any() and value:
            found = _rows_with(table, [find_column(name, table.labels, "among its labels")], value)
        if not found.any():
            raise InputError(f"No row has the label {text!r:.60}, to be supplementary.")
        flags |= found
    return flags


def _rows_with(table: Table, labels: Sequence[str], text: str) -> Array:
    """Flag the rows that have this text, in the first of the labels where any has."""
    for name in labels:
        found = to_numpy(
            pc.equal(pc.utf8_trim_whitespace(table.labels[name]), to_scalar(text.strip()))
        )
        if found.any():
            return found
    return np.zeros(len(table.rows), bool)


def scores_beside(table: Table, titles: list[str], scores: Array) -> Columns:
    """Return the table's labels, followed by a column of scores for each of ``titles``."""
    columns = [(table.heading[name], text) for name, text in table.labels.items()]
    rows_are_gone = table.rows[-1] != len(table.rows) - 1
    if rows_are_gone and not columns:
        columns.append(("row", table.rows + 1))  # else nothing would tell which rows are left
    columns.extend(zip(titles, scores.T, strict=True))
    return columns


def in_file_order(table: Table, values: Array) -> Columns:
    """Return every column of the table, with ``values`` in place of its numbers."""
    by_name = table.labels | dict(zip(table.names, values.T, strict=True))
    return [(heading, by_name[name]) for name, heading in table.heading.items()]
