"""Finding the table in a text file, from its first lines."""

from __future__ import annotations

import io
import re
from dataclasses import dataclass, replace

from eckart._base.errors import NoNumbers
from eckart._io.dialect import Dialect
from eckart._io.tables.account import Account
from eckart._io.tables.cells import decimal_mark
from eckart._io.tables.header import HeaderFinder, names_in
from eckart._io.tables.rows import NO_SEPARATOR, Row, delimiter_of
from eckart._io.tables.separator import Split, find_separator, split_by
from eckart._io.tables.shape import JUDGED_COLUMNS, Shape

# The sample has this many lines that are no comments, or fewer if they are long.
SAMPLE_LINES = 300
SAMPLE_BYTES = 100_000
LEAST_LINES = 20
SHAPE_ROWS = 80
MAX_CELL = 300_000
MAX_COMMENTS = 20_000
DECIMAL_COLUMNS = 2000
_COMMENT_STARTS = (b"#", b"!", b"%", b'"#')
_STATED_SEPARATOR = re.compile(rb'"?sep=([^\n"])"?[,;\t]*\n', re.IGNORECASE)  # as Excel reads it


@dataclass
class Layout:
    separator: str
    decimal: str | None
    header: list[Row]
    start: int
    """The line on which the body starts, from 1."""
    names: list[str]
    """One for each column; empty where the header has none."""
    shape: Shape

    @property
    def delimiter(self) -> str:
        return delimiter_of(self.separator)

    @property
    def has_index(self) -> bool:
        """Whether the first column is unnamed, as pandas and R write their row names."""
        return bool(self.header) and not self.names[0] and len(self.names) > 1


def shows_layout(data: bytes, dialect: Dialect) -> bool:
    """Whether the start of a file is long enough for `find_layout`."""
    return len(_sample(data, dialect.skip)) < len(data) - _length_of_lines(data, dialect.skip)


def find_layout(data: bytes, dialect: Dialect, account: Account) -> Layout:
    """Work out what ``dialect`` leaves open, and account for the lines above the body."""
    sample = _sample(data, dialect.skip)
    first_line = dialect.skip + 1
    if dialect.skip:
        account.set_aside(1, "", "as --skip asks", span=dialect.skip)
    separator = dialect.delimiter
    stated = _STATED_SEPARATOR.match(sample)
    if stated:
        account.set_aside(first_line, stated[0].decode().strip(), "which names the separator")
        separator = separator or stated[1].decode()
        sample = sample[stated.end() :]
        first_line += 1

    records = dialect.holds_records
    if separator is None:
        split = find_separator(sample, first_line, records=records)
    else:
        split = split_by(sample, separator, first_line, records=records)
    if not split.body:
        raise NoNumbers("There are no rows of numbers. Is this the right file, and is it whole?")
    shape = Shape.of(split.body[: 2 * SHAPE_ROWS])
    if not (shape.numeric or records):
        raise NoNumbers("No column holds numbers. Is this the right file, and is it whole?")

    decimal = dialect.decimal or _decimal_mark(split, shape)
    header = HeaderFinder(split, shape, dialect, decimal).find()
    _account_for_top(account, split.rows, header.rows, range(first_line, header.start))
    names = names_in(header.rows, shape)
    below = [row for row in split.body if row.line >= header.start]
    shape = replace(Shape.of(below[:SHAPE_ROWS] or split.body), width=len(names))
    return Layout(split.separator, decimal, header.rows, header.start, names, shape)


def length_of_top(data: bytes, layout: Layout) -> int:
    """Count the bytes above the body."""
    return _length_of_lines(data, layout.start - 1)


def _length_of_lines(data: bytes, count: int) -> int:
    length = 0
    for _ in range(count):
        length = data.find(b"\n", length) + 1 or len(data)
    return length


def _sample(data: bytes, skip: int) -> bytes:
    file = io.BytesIO(data)
    file.seek(_length_of_lines(data, skip))
    lines = []
    count = 0
    size = 0
    is_quoted = False
    for line in file:
        lines.append(line)
        if line.count(b'"') % 2:  # a cell of many lines counts as one, if its quote is closed
            is_quoted = not is_quoted and data.find(b'"', file.tell(), file.tell() + MAX_CELL) >= 0
        if is_quoted:
            continue
        if line.strip() and (len(lines) > MAX_COMMENTS or not line.startswith(_COMMENT_STARTS)):
            count += 1
            size += len(line)
        if count >= SAMPLE_LINES or (count >= LEAST_LINES and size >= SAMPLE_BYTES):
            break
    return b"".join(lines)


def _decimal_mark(split: Split, shape: Shape) -> str | None:
    """Let the numeric columns decide. An address or a date must not."""
    judged = [*shape.numeric, *range(JUDGED_COLUMNS, min(shape.width, DECIMAL_COLUMNS))]
    columns = [[row.cells[column] for row in split.body] for column in judged]
    usual = "," if split.separator in (";", NO_SEPARATOR) else "."
    if split.separator == NO_SEPARATOR and not any(
        "," in cell for cells in columns for cell in cells
    ):
        usual = "."
    return decimal_mark(columns, usual)


def _account_for_top(account: Account, rows: list[Row], header: list[Row], lines: range) -> None:
    header_lines = {row.line for row in header}
    account.blank += len(lines)
    for row in rows:
        if row.line in lines:
            account.blank -= row.span
            if row.line in header_lines:
                account.header += row.span
            else:
                account.set_aside(row.line, row.text, "above the table", row.span)
