"""Finding the table in a text file, from its first lines: separator, header and first row."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from eckart._base.errors import InputError
from eckart._io.dialect import Dialect
from eckart._io.tables.cells import decimal_mark, is_missing, is_number, is_value

SAMPLE_LINES, SAMPLE_BYTES, SAMPLE_CELLS = 300, 200_000, 2000
DOUBLE_COLON = "\x1f"  # stands for "::", since Arrow splits at one character
NO_DELIMITER = "\x1e"
DELIMITERS = DOUBLE_COLON + ";\t|,"
BLANKS = " "  # as a delimiter: any run of spaces and tabs
# A spreadsheet's errors, such as #DIV/0! and #N/A, also start with a hash.
is_comment = re.compile(r"```|#(?!N/A\b|[A-Z/0]+[!?])").match
_SEPARATOR_LINE = re.compile(rb'"?sep=([^\n"])"?[,;\t]*\n', re.IGNORECASE)  # as Excel reads it
_NO_UNIT = re.compile("[-\u2013\u2014]?")
_YEAR = re.compile("(18|19|20|21)[0-9][0-9]")
HEADER_HINT = "Say which with --header or --no-header (header= in read_matrix)."


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass
class Layout:
    delimiter: str
    decimal: str | None
    skip_lines: int
    names: list[str]
    """One for each column; empty where the header has none."""
    has_index: bool
    """Whether the first column is unnamed, as pandas and R write their row names."""
    notes: list[str] = field(default_factory=list)


def blanks_to_tabs(data: bytes) -> bytes:
    parts = data.split(b'"')
    parts[::2] = [re.sub(rb"[ \t]+", b"\t", part) for part in parts[::2]]
    return b'"'.join(parts).replace(b"\n\t", b"\n").replace(b"\t\n", b"\n").strip(b"\t")


def _sample(data: bytes, skip: int) -> bytes:
    file, lines = io.BytesIO(data), list[bytes]()
    for _ in range(skip):
        file.readline()
    while len(lines) < (SAMPLE_LINES if file.tell() < SAMPLE_BYTES else 8):
        lines.append(file.readline())
    return b"".join(lines)


def _rows(sample: bytes, delimiter: str) -> list[Row]:
    if delimiter == BLANKS:
        sample, delimiter = blanks_to_tabs(sample), "\t"
    reader = csv.reader(io.StringIO(sample.decode()), delimiter=delimiter)
    rows, line = [], 0
    try:
        for cells in reader:
            rows.append(Row(line, [cell.strip() for cell in cells]))
            line = reader.line_num
    except csv.Error:
        return []  # an endless cell: this is not the separator
    return [row for row in rows if any(row.cells)]


def _digits(row: Row) -> int:
    return sum(len(cell) for cell in row.cells[:SAMPLE_CELLS] if is_value(cell))


def _body(rows: list[Row]) -> list[Row]:
    """The rows that hold numbers, and are of the width that holds most of them."""
    numeric = [row for row in rows if any(map(is_value, row.cells))]
    numeric = [row for row in numeric if not is_comment(row.cells[0])] or numeric
    digits = Counter[int]()
    for row in numeric:
        digits[len(row.cells)] += _digits(row)
    width = max(digits, key=digits.__getitem__, default=0)
    return [row for row in numeric if len(row.cells) == width]


def _delimiter(sample: bytes) -> str:
    """The separator that leaves the most characters inside numbers."""
    marks = [mark for mark in DELIMITERS if mark.encode() in sample]
    bodies = {mark: _body(_rows(sample, mark)) for mark in [*marks, BLANKS]}
    bodies = {mark: body for mark, body in bodies.items() if body and len(body[0].cells) > 1}
    if BLANKS in bodies and len(bodies) > 1:
        # Blanks occur in labels such as "row 1", so a mark that splits as many rows comes first.
        spaced = bodies.pop(BLANKS)
        only_numbers = all(is_number(cell) for row in spaced for cell in row.cells)
        if only_numbers or len(spaced) > 2 * max(map(len, bodies.values())):
            bodies[BLANKS] = spaced
    best = max(bodies, key=lambda mark: sum(map(_digits, bodies[mark])), default=";")
    if best == "," and len(bodies[best][0].cells) == 2:
        heading, *rest = _rows(sample, ";")
        if (
            "," not in heading.cells[0]
            and not is_number(heading.cells[0])
            and all(is_number(row.cells[0]) for row in rest)
        ):
            if not all("," in row.cells[0] for row in rest):
                return ";"  # one column, with decimal commas where they are needed
            raise InputError(
                f"{rest[0].cells[0]!r} on line {rest[0].line + 1} could be two cells, or one with "
                "a decimal comma. Give --delimiter ',' or ';' (delimiter= in read_matrix)."
            )
    return best


def _counts_up(cells: list[str]) -> bool:
    if len(cells) < 2 or not all(re.fullmatch(r"[0-9]{1,9}", cell) for cell in cells):
        return False
    steps = {int(b) - int(a) for a, b in pairwise(cells)}
    return len(steps) == 1 and steps.pop() > 0


def _numbers_are_names(body: list[Row], numeric: list[int]) -> bool:
    """Whether a first row of numbers is a header: pandas's 0, 1, 2, or years, or wavelengths."""
    first, rest = body[0].cells, [row.cells for row in body[1:]]
    if not rest:
        return False
    labels = [cells[0] for cells in rest]
    has_corner = not first[0] and all(labels)
    if has_corner and (0 not in numeric or _counts_up(labels) or first[1:3] == ["0", "1"]):
        return True
    values = [first[i] for i in numeric]
    below = [rest[0][i] for i in numeric]
    if not _counts_up(values) and not (has_corner and _counts_up(first[1:])):
        return False
    if values[:2] == ["0", "1"] and all(not cells[numeric[0]].isdigit() for cells in rest):
        return True
    years = all(map(_YEAR.fullmatch, values)) and not any(map(_YEAR.fullmatch, below))
    long_run = len(values) >= (3 if len(values) < len(first) else 6) and len(rest) > 1
    if years or has_corner or (long_run and not _counts_up(below)):
        raise InputError(
            f"Line {body[0].line + 1} ({', '.join(first[:4])}, ...) could be column names or "
            f"the first row of numbers. {HEADER_HINT}"
        )
    return False


def _mostly_values(cells: tuple[str, ...]) -> bool:
    if all(map(is_value, cells[: (len(cells) + 1) // 2])):
        return True
    return 2 * sum(map(is_value, cells)) >= max(sum(not is_missing(cell) for cell in cells), 1)


def _split(rows: list[Row], body: list[Row], header: bool | None) -> tuple[list[Row], int]:
    """The header's rows, and the line on which the data start."""
    width = len(body[0].cells)
    columns = zip(*(row.cells[:SAMPLE_CELLS] for row in body), strict=True)
    numeric = [i for i, cells in enumerate(columns) if _mostly_values(cells)] or list(range(width))

    def cells_of(row: Row) -> list[str]:
        cells = [""] * (len(row.cells) == width - 1) + row.cells  # R leaves out the corner
        return [cells[i] for i in numeric if i < len(cells)]

    def is_header(row: Row) -> bool:
        cells = cells_of(row)
        words = sum(not is_missing(cell) and not is_value(cell) for cell in cells)
        fits = abs(len(row.cells) - width) <= 1 and (len(row.cells) > 1 or width == 1)
        return fits and words > 0 and (2 * words > len(numeric) or not any(map(is_value, cells)))

    def is_data(row: Row) -> bool:
        return 2 * sum(map(is_value, cells_of(row))) >= len(numeric) and not is_header(row)

    first = next(filter(is_data, body), body[0])
    above = [row for row in rows if row.line < first.line]
    headers = [row for row in above if is_header(row)] if header is not False else []
    if headers:
        while len(headers) > 1 and headers[-1].line - headers[0].line >= len(headers):
            del headers[0]  # a title that is set apart
        below = [row for row in rows if row.line > headers[-1].line]
        if len(below) > 1 and all(map(_NO_UNIT.fullmatch, below[0].cells)):
            headers.append(Row(below.pop(0).line, []))
        return headers, below[0].line
    # Without a header, only a comment or a title is passed over; anything else may be a bad row.
    for row in above:
        title = not any(cell and (is_value(cell) or is_missing(cell)) for cell in row.cells)
        if not is_comment(row.cells[0]) and (not title or is_header(row)):
            first = row
            break
    if header or (header is None and first is body[0] and _numbers_are_names(body, numeric)):
        return [first], first.line + 1
    return [], first.line


def _of_words(sample: bytes, delimiter: str | None, dialect: Dialect) -> Layout | None:
    """A table with no column of numbers, by the separator that gives the most rows of one width."""
    assert dialect.header_words
    found = []
    for mark in [delimiter] if delimiter else DELIMITERS:
        rows = [row for row in _rows(sample, mark) if len(row.cells) > 1]
        widths = Counter(len(row.cells) for row in rows).most_common(1)
        found += [(mark, [row for row in rows if len(row.cells) == width]) for width, _ in widths]
    mark, rows = max(found, key=lambda each: len(each[1]), default=("", []))
    lines = [] if delimiter else _rows(sample, NO_DELIMITER)
    # One column, if the first line has no separator and the others do not agree on one.
    unsplit = len(lines) > 1 and (not rows or rows[0].line > lines[0].line)
    if unsplit and len(rows) < max(0.8 * (len(lines) - 1), 2):
        mark, rows = NO_DELIMITER, lines
    columns = zip(*(row.cells for row in rows), strict=True)
    if not rows or any(2 * sum(map(is_value, cells)) >= len(cells) for cells in columns):
        return None
    first = rows[0]
    named = (
        any(map(dialect.header_words, first.cells)) if dialect.header is None else dialect.header
    )
    names = first.cells if named else [""] * len(first.cells)
    return Layout(mark, dialect.decimal, first.line + named, names, False)


def find_layout(data: bytes, dialect: Dialect) -> Layout:
    """``data`` is UTF-8 with plain line ends."""
    delimiter, decimal, header = dialect.delimiter, dialect.decimal, dialect.header
    sample = b"\n" * dialect.skip + _sample(data, dialect.skip)
    if stated := _SEPARATOR_LINE.match(sample):
        sample, delimiter = sample[stated.end() - 1 :], delimiter or stated[1].decode()
    if dialect.header_words and (layout := _of_words(sample, delimiter, dialect)):
        return layout
    delimiter = delimiter or _delimiter(sample)
    rows = _rows(sample, delimiter)
    body = _body(rows)
    if not body:
        raise InputError("There are no rows of numbers. Is this the right file, and is it whole?")
    headers, start = _split(rows, body, header)
    width = len(body[0].cells)
    columns = [[""] * (len(row.cells) == width - 1) + row.cells + [""] * width for row in headers]
    if all(not row.cells[-1] for row in body):  # the rows end in a separator; the header need not
        columns = [row.cells + [""] * width for row in headers]
    names = [" ".join(filter(None, (cells[i] for cells in columns))) for i in range(width)]
    cells = (cell for row in body if row.line >= start for cell in row.cells)
    decimal = decimal or decimal_mark(cells, delimiter)
    layout = Layout(delimiter, decimal, start, names, bool(headers) and not names[0] and width > 1)
    if skipped := [row for row in rows if row.line < (headers[0].line if headers else start)]:
        layout.notes.append(f"Passed over {len(skipped)} line(s) above the table.")
    if len(headers) > 1 or (headers and any(map(is_number, headers[0].cells))):
        lines = " and ".join(str(row.line + 1) for row in headers)
        layout.notes.append(f"Read line {lines} as the column names.")
    if decimal == ",":
        layout.notes.append("Read commas as decimal marks.")
    return layout
