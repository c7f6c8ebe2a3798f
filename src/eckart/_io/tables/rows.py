"""Splitting a few lines into cells, in Python: the top of a file, and any row that is unusual.

This is lenient where Arrow's parser is not. A quote mark that does not enclose a whole cell is a
character like any other.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from eckart._io.tables.cells import ERROR_VALUE

# Separators that are not one character. Arrow needs one, so each is replaced by `STAND_IN`.
BLANKS = " "  # any run of spaces and tabs
WIDE_BLANKS = "  "  # two spaces or more, between cells that have single ones in them
DOUBLE_COLON = "::"
STAND_IN = "\x1f"
NO_SEPARATOR = "\x1e"  # for a file of one column

COMMENT_START = r"^\s*(#|!|%|//|```)"
_COMMENT = re.compile(rf"(?i)(?!{ERROR_VALUE}$){COMMENT_START}")
_QUOTED = r'"(?:[^"]++|"")*+"'
_BACKSLASH_QUOTED = r'"(?:[^"\\]++|\\.)*+"'


class Row(NamedTuple):
    line: int
    """Where it starts, from 1."""
    span: int
    """How many lines it takes."""
    cells: list[str]
    """Without their quotes, and without spaces around them."""

    @property
    def next_line(self) -> int:
        return self.line + self.span

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def text(self) -> str:
        """The start of the row, for a message."""
        return ", ".join(self.filled[:8])


def is_comment(first_cell: str) -> bool:
    """Whether a row starts as comments do. It may still be a label, such as "#1"."""
    return bool(_COMMENT.match(first_cell))


def delimiter_of(separator: str) -> str:
    """Return the one character that divides the cells after `with_one_delimiter`."""
    return STAND_IN if separator in (BLANKS, WIDE_BLANKS, DOUBLE_COLON) else separator


def with_one_delimiter(data: bytes, separator: str) -> bytes:
    """Replace a separator of several characters by `STAND_IN`."""
    stand_in = STAND_IN.encode()
    if separator == DOUBLE_COLON:
        return data.replace(b"::", stand_in)
    if separator == WIDE_BLANKS:
        data = re.sub(rb"[ \t]{2,}|\t", stand_in, data)
    elif separator != BLANKS:
        return data
    elif b'"' in data:
        data = re.sub(rb'[ \t]*+("[^"\n]*"(?!\S)|\S++)[ \t]*+', rb"\1" + stand_in, data)
    else:
        data = re.sub(rb"[ \t]+", stand_in, data)
    data = data.replace(b"\n" + stand_in, b"\n").replace(stand_in + b"\n", b"\n")
    return data.strip(stand_in)


def split_rows(text: str, delimiter: str, first_line: int = 1) -> list[Row]:
    """Split text into rows, blank ones included."""
    rows = []
    line = first_line
    for cells in raw_rows(text, delimiter):
        span = 1 + sum(cell.count("\n") for cell in cells) if '"' in text else 1
        rows.append(Row(line, span, [unquoted(cell) for cell in cells]))
        line += span
    return rows


def raw_rows(text: str, delimiter: str) -> Iterator[list[str]]:
    """Yield each row's cells exactly as they are written."""
    next_cell = _cell_pattern(delimiter).match
    position = 0
    while position < len(text):
        line_end = text.find("\n", position)
        line = text[position:] if line_end < 0 else text[position:line_end]
        if '"' not in line:
            yield line.split(delimiter)
            position += len(line) + 1
            continue
        cells = []
        while True:
            match = next_cell(text, position)
            assert match is not None  # a cell may be empty
            cells.append(match[0])
            position = match.end() + 1
            if text[match.end() : position] != delimiter:
                break
        yield cells


def unquoted(cell: str) -> str:
    """Take the quotes and the spaces off a cell."""
    cell = cell.strip()
    if len(cell) < 2 or cell[0] != '"' or cell[-1] != '"':
        return cell
    return cell[1:-1].replace('""', '"').replace('\\"', '"').strip()


def quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def as_line(cells: Iterable[str], delimiter: str) -> str:
    """Write cells so that any parser takes them as they are."""
    return delimiter.join(map(quoted, cells))


@cache
def _cell_pattern(delimiter: str) -> re.Pattern[str]:
    ends = re.escape(delimiter) + r"\n"
    in_quotes = rf" *+(?:{_QUOTED}|{_BACKSLASH_QUOTED}) *+(?![^{ends}])"
    return re.compile(rf"{in_quotes}|[^{ends}]*+")
