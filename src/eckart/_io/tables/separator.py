"""Finding a file's separator: the one under which its rows are equally wide."""

from __future__ import annotations

from collections import Counter
from itertools import compress
from typing import NamedTuple

from eckart._base.errors import InputError
from eckart._io.tables.cells import is_number, is_value
from eckart._io.tables.rows import (
    BLANKS,
    DOUBLE_COLON,
    NO_SEPARATOR,
    WIDE_BLANKS,
    Row,
    delimiter_of,
    is_comment,
    split_rows,
    with_one_delimiter,
)

MARKS = (DOUBLE_COLON, "\t", ";", "|", ",")  # of two that do equally well, the first wins
JUDGED_CELLS = 60  # of each row
REGULAR = 0.7  # of the rows from the first to the last of a table, which must have its width


class Split(NamedTuple):
    """The top of a file, under one separator."""

    separator: str
    rows: list[Row]
    """All that are not blank."""
    body: list[Row]
    """Those that have the table's width, and numbers if it has any."""

    @property
    def width(self) -> int:
        return len(self.body[0].cells) if self.body else 0

    @property
    def is_regular(self) -> bool:
        among = [row for row in self.rows if self.body[0].line <= row.line <= self.body[-1].line]
        among = _without_comments(among)
        return sum(len(row.cells) == self.width for row in among) >= REGULAR * len(among)


def split_by(sample: bytes, separator: str, first_line: int, *, records: bool) -> Split:
    """Split the sample, and find the width that holds the most. ``records`` need no numbers."""
    text = with_one_delimiter(sample, separator).decode()
    rows = [row for row in split_rows(text, delimiter_of(separator), first_line) if any(row.cells)]
    weights = Counter[int]()
    candidates = []
    for row in _without_comments(rows):
        weight = len(row.cells) if records else _digits(row)
        if weight:
            weights[len(row.cells)] += weight
            candidates.append(row)
    width = max(weights, key=weights.__getitem__, default=0)
    return Split(separator, rows, [row for row in candidates if len(row.cells) == width])


def find_separator(sample: bytes, first_line: int, *, records: bool) -> Split:
    """Try each separator that the sample has, and return the split that proves best."""

    def attempts(*separators: str) -> list[Split]:
        present = [mark for mark in separators if mark.encode() in sample]
        splits = [split_by(sample, mark, first_line, records=records) for mark in present]
        return [split for split in splits if split.width > 1]

    splits = attempts(*MARKS)
    marked = splits[0] if len(splits) == 1 else max(splits, key=_merit, default=None)
    if marked is None or _may_be_spaced(marked):
        spaced = max(attempts(WIDE_BLANKS, BLANKS), key=_merit, default=None)
        if spaced is not None and _beats(spaced, marked, records=records):
            return spaced
    if marked is not None and marked.width > 2 and 2 * len(marked.body) > len(marked.rows):
        return marked
    whole_lines = split_by(sample, NO_SEPARATOR, first_line, records=records)
    if marked is None or _is_one_column(marked, whole_lines, records=records):
        return whole_lines
    return marked


def _without_comments(rows: list[Row]) -> list[Row]:
    """Where nearly every row starts as a comment does, those are labels."""
    firsts = (row.cells[0] for row in rows)
    is_plain = (not is_comment(first) or first[1:].isdigit() for first in firsts)  # as #1 is
    plain = list(compress(rows, is_plain))
    has_numbers = any(_digits(row) for row in plain[-3:])
    return plain if has_numbers or 2 * len(plain) > len(rows) else rows


def _digits(row: Row) -> int:
    """Count the characters that lie inside numbers."""
    return sum(len(cell) for cell in row.cells[:JUDGED_CELLS] if is_value(cell))


def _merit(split: Split) -> tuple[bool, int, int, int]:
    is_table = split.is_regular and 5 * len(split.body) >= len(split.rows)
    digits = sum(_digits(row) * max(len(row.cells) // JUDGED_CELLS, 1) for row in split.body)
    # A wrong separator does not see where quotes open, and so makes several rows of one.
    lines = sum(1 + "".join(row.cells).count("\n") for row in split.body)
    return is_table, digits, lines, -len(split.body)


def _may_be_spaced(marked: Split) -> bool:
    """Whether the mark may be no separator: it splits few rows, or it is a decimal comma."""
    if 2 * len(marked.body) <= len(marked.rows) or not marked.is_regular:
        return True
    last = marked.body[-1].cells
    return marked.separator == "," and any(" " in cell for cell in last[:JUDGED_CELLS])


def _beats(spaced: Split, marked: Split | None, *, records: bool) -> bool:
    """Blanks also occur in labels such as "row 1", so they need the better proof."""
    cells = [cell for row in spaced.body for cell in row.cells[:JUDGED_CELLS]]
    numbers = sum(is_value(cell) and not cell.endswith(",") for cell in cells)
    if records and (not spaced.is_regular or 4 * numbers < len(cells)):
        return False  # these are words of a text
    if marked is None:
        return records or _merit(spaced)[1] > _digits_in_single_cells(spaced.rows)
    if numbers == len(cells) and len(spaced.body) >= len(marked.body):
        return True
    return len(spaced.body) > 2 * len(marked.body) and _merit(spaced) > _merit(marked)


def _digits_in_single_cells(rows: list[Row]) -> int:
    return sum(_digits(row) for row in rows if len(row.cells) == 1)


def _is_one_column(marked: Split, whole_lines: Split, *, records: bool) -> bool:
    """Whether the mark only occurs inside cells, or in a title."""
    first = marked.rows[0]
    if records:
        splits_most = marked.is_regular and 2 * len(marked.body) >= len(marked.rows)
        return len(first.cells) == 1 and not splits_most

    has_one_name = len(first.cells) == 1 and not is_value(first.cells[0])
    rest = [row.cells[0] for row in whole_lines.rows[1:]]
    if marked.separator == "," and marked.width == 2 and has_one_name and all(map(is_number, rest)):
        if not all("," in cell for cell in rest):
            return True  # decimal commas, where they are needed
        raise InputError(
            f"{rest[0]!r} on line {whole_lines.rows[1].line} could be two cells, or one with a "
            "decimal comma. Give --delimiter ',' or ';'."
        )
    is_only_in_words = not any(is_value(row.cells[0]) for row in marked.body)
    return is_only_in_words and _digits_in_single_cells(marked.rows) > _merit(marked)[1]
