"""Putting a table's pieces together, and then leaving out what the numbers prove to be no data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from eckart._base import memory
from eckart._base.errors import InputError
from eckart._io.arrow import to_arrow
from eckart._io.dialect import TOO_LARGE, Dialect
from eckart._io.named import Named
from eckart._io.stored.dense import Sliced
from eckart._io.stored.raw import RawFile
from eckart._io.tables.sentinels import blank_sentinels
from eckart._io.tables.statistics import Tally
from eckart._io.tables.summary_rows import UNPROVED, find_summary_rows
from eckart._io.tables.table import Table, refuse_gap

SPARE_ROOM = 1.1  # over the expected rows; room that is never written to costs nothing
JUDGED_NAMES = 1000


def whole_table(pieces: Iterable[Table], expected: float, dialect: Dialect) -> Table:
    """Join about ``expected`` pieces into a table, with labels and gaps."""
    table = _joined(pieces, expected)
    _clear(table, dialect)
    return _with_account(table)


def whole_matrix(pieces: Iterable[Table], dialect: Dialect, budget: int | None, name: str) -> Named:
    """Join pieces into a matrix without gaps: in memory, or past the budget in a scratch file."""
    pieces = iter(pieces)
    held: list[Table] = []
    size = 0
    for piece in pieces:
        held.append(piece)
        size += piece.values.nbytes + sum(column.nbytes for column in piece.labels.values())
        if len(held) > 1 and not memory.holds(size, budget):
            return _in_scratch_file(chain(_handed_over(held), pieces), dialect, name)

    return matrix_in_memory(_handed_over(held), len(held), dialect)


def matrix_in_memory(pieces: Iterable[Table], expected: float, dialect: Dialect) -> Named:
    """Join pieces that are known to fit into a matrix without gaps."""
    table = whole_table(pieces, expected, dialect)
    _refuse_gaps(table)
    return Named(table.values, _row_names(table), _column_names(table), table.notes)


def _handed_over(held: list[Table]) -> Iterator[Table]:
    """Yield the pieces, and let go of each."""
    while held:
        yield held.pop(0)


def _joined(pieces: Iterable[Table], expected: float) -> Table:
    """Copy each piece as it comes, since fresh memory costs more than parsing into it."""
    values = np.empty((0, 0))
    filled = 0
    stripped = []
    for piece in pieces:
        needed = filled + len(piece.values)
        if not filled and expected <= 1:
            values = piece.values
        else:
            if needed > len(values):
                room = int(needed * (2 if filled else SPARE_ROOM * expected))
                width = piece.values.shape[1]
                memory.require(8 * room * width, "Holding the table", TOO_LARGE)
                earlier = values[:filled]
                values = np.empty((room, width), piece.values.dtype, order="F")
                values[:filled, : earlier.shape[1]] = earlier
            values[filled:needed] = piece.values
        filled = needed
        stripped.append(replace(piece, values=np.empty(0)))

    last = stripped[-1]
    labels = {
        name: pa.chunked_array(
            [chunk for piece in stripped for chunk in piece.labels[name].chunks], pa.string()
        )
        for name in last.labels
    }
    lines = [piece.lines for piece in stripped if piece.lines is not None]
    return replace(
        last,
        values=values[:filled],
        labels=labels,
        limits=_joined_limits(stripped),
        rows=np.concatenate([piece.rows for piece in stripped]),
        lines=np.concatenate(lines) if lines else None,
        stubs={row: text for piece in stripped for row, text in piece.stubs.items()},
    )


def _joined_limits(pieces: list[Table]) -> dict[str, Any]:
    """Join each column's limits, of which some pieces may have none."""

    def chunks(piece: Table, name: str) -> list[pa.Array]:
        found = piece.limits.get(name)
        return [to_arrow([""] * len(piece.rows))] if found is None else list(found.chunks)

    names = dict.fromkeys(name for piece in pieces for name in piece.limits)
    return {
        name: pa.chunked_array([chunk for piece in pieces for chunk in chunks(piece, name)])
        for name in names
    }


def _clear(table: Table, dialect: Dialect, before: Tally | None = None) -> None:
    """Take out the marks for gaps, and the rows of summaries."""
    # A total may have been taken with the marks or without them, so both are tried.
    doubt = None
    try:
        summaries = find_summary_rows(table, dialect, before)
    except InputError as error:
        summaries = {}
        doubt = error
    is_exact = bool(summaries) and not any(UNPROVED in holds for holds in summaries.values())
    if is_exact:
        _set_aside(table, summaries)
    has_marks = blank_sentinels(table, dialect.missing, asks=not dialect.holds_records)
    if has_marks and not is_exact:
        summaries = find_summary_rows(table, dialect, before)
    elif doubt is not None:
        raise doubt
    if not is_exact:
        _set_aside(table, summaries)
    _refuse_stubs(table)


def _set_aside(table: Table, summaries: dict[int, str]) -> None:
    if not summaries:
        return
    for count, (row, holds) in enumerate(summaries.items()):
        stub = table.stubs.pop(int(table.rows[row]), "")
        if table.origin is not None and table.lines is not None:
            label = next((cells[row].as_py().strip() for cells in table.labels.values()), stub)
            table.origin.account.data -= 1
            table.origin.account.set_aside(int(table.lines[row]), label, f"as {holds}")
        elif count < JUDGED_NAMES:
            table.notes.append(f"Left out {table.row_name(row)}, as {holds}.")
    is_data = np.ones(len(table.rows), bool)
    is_data[list(summaries)] = False
    table.keep_rows(is_data)
    if table.origin is not None and not table.stubs:
        table.rows = np.arange(len(table.rows))


def _refuse_gaps(table: Table) -> None:
    try:
        refuse_gap(table.values, table.place)
    except InputError as error:
        if not table.gap_marks:
            raise
        advice = f"{table.gap_marks[0]} marks gaps here; if it is a number, give --missing none."
        raise InputError(f"{error} {advice}") from None


def _refuse_stubs(table: Table) -> None:
    for position, text in table.stubs.items():
        raise table.not_a_number(int(np.searchsorted(table.rows, position)), 0, text)


def _with_account(table: Table) -> Table:
    if table.origin is not None:
        table.notes[:0] = table.origin.sentences()
    return table


def _in_scratch_file(pieces: Iterator[Table], dialect: Dialect, name: str) -> Named:
    """Write all pieces but the last two as they come. Those may end in summaries of all."""
    held = [next(pieces), next(pieces)]
    scratch = RawFile.scratch((0, len(held[0].names)), held[0].values.dtype)
    tally = None
    for piece in pieces:
        done = held.pop(0)
        held.append(piece)
        if tally is None and find_summary_rows(done, dialect):
            raise InputError(
                "The table has subtotals, or totals at its top, and is too large to take them out. "
                "Delete them, allow more memory, or give --keep-totals."
            )
        blank_sentinels(done, dialect.missing, asks=True)
        _refuse_stubs(done)
        _refuse_gaps(done)
        scratch.append(done.values)
        with np.errstate(all="ignore"):
            tally = Tally.of(done.values) if tally is None else tally + Tally.of(done.values)

    end = _joined(held, len(held))
    first_row = end.rows[0]
    _clear(end, dialect, tally)
    end.rows = first_row + np.arange(len(end.rows))
    _refuse_gaps(end)
    scratch.append(end.values)
    return Named(Sliced(scratch, name=name), None, _column_names(end), _with_account(end).notes)


def _column_names(table: Table) -> list[str] | None:
    return table.names if any(table.heading.values()) else None


def _row_names(table: Table) -> pa.ChunkedArray | None:
    """Take the first label that tells the rows apart."""
    for column in table.labels.values():
        first = column[:JUDGED_NAMES]
        if len(first.unique()) == len(first):
            return column
    return None
