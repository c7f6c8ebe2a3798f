"""Splitting the body of a text file into columns of cells, strictly, with Arrow's parser.

Every line ends up in a row or a misfit. A quote mark that swallows rows is found, not absorbed.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.arrow import to_numpy
from eckart._io.tables.layout import Layout
from eckart._io.tables.numbers import Column
from eckart._io.tables.rows import DOUBLE_COLON, Row, as_line, is_comment, split_rows

USUAL_GAPS = ["", "NA", "N/A", "#N/A", "null", "NULL"]
LEAST_BLOCK = 1 << 21  # Arrow's unit of work, which must hold many rows
BLOCK_PER_COLUMN = 20_000
MAX_BLOCK = 1 << 30
MAX_REPAIRS = 20  # mending one stray quote can bring the next to light
JUDGED_LINES = 20  # of a row that takes several
LEAST_SWALLOWED = 4  # lines of words; fewer can have the table's width by chance


class Grid(NamedTuple):
    columns: list[Column]
    lines: Array
    """The line on which each row starts."""
    spans: Array
    misfits: list[Row]
    """The rows of another width."""
    open_line: int | None
    """Where a last row starts whose quote is still open. That row is left out."""


def count_lines(data: bytes) -> int:
    """Count the lines of a piece, of which the last need not be ended."""
    line_ends = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
    return line_ends + (bool(data) and not data.endswith(b"\n"))


def split_plain(data: bytes, layout: Layout, numeric: Sequence[int] | Array) -> Grid | None:
    """Split a piece and convert its numbers in one go. None if any line is unusual.

    The lines are numbered from 0.
    """
    try:
        table = _parse(data, layout, numeric)
    except pa.ArrowInvalid:
        return None
    has_quotes = b'"' in data  # without which each line is a row
    count = count_lines(data) if has_quotes else table.num_rows
    if table.num_rows != count + has_quotes:
        return None
    return Grid(table[:count].columns, np.arange(count), np.ones(count, int), [], None)


def split_carefully(data: bytes, layout: Layout, first_line: int, *, is_last: bool) -> Grid:
    """Split a piece into text, and mend the rows whose meaning is beyond doubt."""
    for _ in range(MAX_REPAIRS):
        grid = _split(data, layout, first_line)
        if grid.open_line is None and not grid.misfits and (grid.spans == 1).all():
            return grid
        lines = data.split(b"\n")
        repairs = _without_stray_quotes(grid, lines, layout, first_line, is_last=is_last)
        if not repairs:
            cut_line = first_line + len(lines) - 1  # there is none, if the data end a line
            repairs = _widened(grid.misfits, layout, cut_line)
        if not repairs:
            return grid
        for line, text in repairs.items():
            lines[line - first_line] = text.encode()
        data = b"\n".join(lines)
    raise InputError(
        f"From line {min(repairs)} on, quote marks open cells that they do not close. "
        "Double each that is part of a cell, or delete them."
    )


def _end_lines(data: bytes) -> int:
    """A blank line is added to a piece with quotes. An open quote swallows it, and so shows."""
    return int(b'"' in data)


def _parse(
    data: bytes, layout: Layout, numeric: Sequence[int] | Array = (), misfits: Any = None
) -> pa.Table:
    """Call Arrow. With a list for the ``misfits`` it goes in order, and so knows their numbers."""
    types = {str(column): pa.string() for column in range(layout.shape.width)}
    types.update((str(column), pa.float64()) for column in numeric)
    block = max(LEAST_BLOCK, BLOCK_PER_COLUMN * len(types), 0 if misfits is None else len(data) + 2)
    ending = b"\n" * (_end_lines(data) + (not data.endswith(b"\n")))

    def keep_misfit(row: Any) -> str:
        misfits.append(row)
        return "skip"

    return pyarrow.csv.read_csv(
        pa.py_buffer(data + ending),
        pyarrow.csv.ReadOptions(
            column_names=list(types), block_size=min(block, MAX_BLOCK), use_threads=misfits is None
        ),
        pyarrow.csv.ParseOptions(
            delimiter=layout.delimiter,
            quote_char=layout.separator != DOUBLE_COLON and '"',
            newlines_in_values=b'"' in data,
            ignore_empty_lines=False,
            invalid_row_handler=None if misfits is None else keep_misfit,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=types,
            null_values=USUAL_GAPS,
            decimal_point=layout.decimal or ".",
            check_utf8=False,
        ),
    )


def _split(data: bytes, layout: Layout, first_line: int) -> Grid:
    """Split a piece as it is, and work out the line of each row."""
    invalid: list[Any] = []
    try:
        table = _parse(data, layout)
    except pa.ArrowInvalid:
        table = _parse(data, layout, misfits=invalid)

    is_row = np.ones(table.num_rows + len(invalid), bool)
    positions = [row.number - 1 for row in invalid]
    is_row[positions] = False
    spans = np.ones(len(is_row), int)
    line_count = count_lines(data)
    if len(is_row) != line_count + _end_lines(data):
        spans[is_row] += sum(to_numpy(pc.count_substring(cells, "\n")) for cells in table.columns)
        spans[positions] += np.array([row.text.count("\n") for row in invalid], int)
    lines = first_line + spans.cumsum() - spans

    kept = len(is_row) - _end_lines(data)
    is_open = kept < len(is_row) and lines[-1] < first_line + line_count
    misfits = [
        Row(int(lines[position]), int(spans[position]), _cells_of(row.text, layout))
        for position, row in zip(positions, invalid, strict=True)
        if position < kept
    ]
    is_row = is_row[:kept]
    return Grid(
        columns=table[: int(is_row.sum())].columns,
        lines=lines[:kept][is_row],
        spans=spans[:kept][is_row],
        misfits=misfits,
        open_line=int(lines[-1]) if is_open else None,
    )


def _cells_of(text: str, layout: Layout) -> list[str]:
    return [cell for row in split_rows(text, layout.delimiter) for cell in row.cells] or [""]


def _without_stray_quotes(
    grid: Grid, lines: list[bytes], layout: Layout, first_line: int, *, is_last: bool
) -> dict[int, str]:
    """Write again, by their line, the rows in which an inch mark or the like opens a quote."""
    several = np.flatnonzero(grid.spans > 1)
    suspects = list(zip(grid.lines[several].tolist(), grid.spans[several].tolist(), strict=True))
    suspects += [(row.line, row.span) for row in grid.misfits if row.span > 1]
    if grid.open_line is not None:
        suspects.append((grid.open_line, first_line + len(lines) - grid.open_line))

    repairs = {}
    for line, span in suspects:
        own_lines = lines[line - first_line : line - first_line + span]
        never_closes = is_last and line == grid.open_line
        if _are_rows(own_lines[:JUDGED_LINES], layout, never_closes=never_closes):
            for offset, text in enumerate(own_lines):
                if text.count(b'"') % 2:
                    cells = _cells_of(text.decode(), layout)
                    repairs[line + offset] = as_line(cells, layout.delimiter)
    return repairs


def _are_rows(lines: list[bytes], layout: Layout, *, never_closes: bool) -> bool:
    """Whether lines that a quote joins are whole rows of the table, each on its own."""
    shape = layout.shape
    first = _cells_of(lines[0].decode(), layout)
    if len(first) != shape.width:
        return never_closes and is_comment(first[0])
    rows = [_cells_of(line.decode(), layout) for line in lines if line.strip()]
    rows = [cells for cells in rows if not is_comment(cells[0])]
    if never_closes:
        return all(map(shape.fits, rows[:2])) and (len(lines) > 1 or shape.width == 1)
    if len(rows) < 2 or not all(map(shape.fits, rows[:2])):
        return False
    if shape.numeric:
        return all(map(shape.count_values, rows[:2]))
    is_named_alike = shape.is_in_series(rows[1])
    is_long_run = len(rows) >= LEAST_SWALLOWED and shape.width > 1 and all(map(shape.fits, rows))
    return is_named_alike or is_long_run


def _widened(misfits: list[Row], layout: Layout, cut_line: int) -> dict[int, str]:
    """Write again, by their line, the rows that only add or lack empty cells at the end."""
    shape = layout.shape
    repairs = {}
    for row in misfits:
        is_cut = row.line == cut_line and len(row.cells) < shape.width
        lacks_only_text = len(row.cells) >= shape.needed_width and not is_cut
        if row.span == 1 and lacks_only_text and not any(row.cells[shape.width :]):
            cells = row.cells[: shape.width] + [""] * (shape.width - len(row.cells))
            repairs[row.line] = as_line(cells, layout.delimiter)
    return repairs
