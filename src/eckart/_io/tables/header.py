"""Finding a table's header among the rows above its numbers, and the names in it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from eckart._base.errors import InputError
from eckart._io.dialect import Dialect
from eckart._io.tables import number_header
from eckart._io.tables.account import shortened
from eckart._io.tables.cells import DASHES, VALUES, Kind, is_value, kind_of, pattern_of, series_of
from eckart._io.tables.rows import BLANKS, WIDE_BLANKS, Row, is_comment
from eckart._io.tables.separator import Split
from eckart._io.tables.shape import Shape

JUDGED_ROWS = 60
JUDGED_LABELS = 10
MAX_NAME = 40  # characters; in a table of records, a longer cell is no column's name
_NO_UNIT = re.compile(f"[{DASHES}]?")
_UNIT = re.compile(r"[(\[].*[)\]]|\S{0,3}|\S*[/%°]\S*")
_COMMENT_MARK = re.compile(r"(#|%|//) +(?!of )")


class Header(NamedTuple):
    rows: list[Row]
    start: int
    """The line on which the body starts."""


class HeaderFinder:
    """Finds the header in the top of a file."""

    def __init__(self, split: Split, shape: Shape, dialect: Dialect, decimal: str | None) -> None:
        self._shape = shape
        self._dialect = dialect
        self._decimal = decimal
        self._body = split.body
        self._is_spaced = split.separator in (BLANKS, WIDE_BLANKS)
        self._rows = [self._aligned(row) for row in split.rows]
        self._data = list(islice(filter(self._is_data, split.body), JUDGED_ROWS))

    def find(self) -> Header:
        if not self._shape.numeric:
            return self._above_words()
        first = self._first_data_row()
        above = [row for row in self._rows if row.line < first.line]
        if self._dialect.header is False:
            return Header([], self._start_without_header(above, first))

        rows = self._rows_of_names(above) or self._row_of_numbers(above, first)
        if not rows:
            self._refuse_misfit(above, first)
            return Header([], self._start_without_header(above, first))
        if self._dialect.header_rows is None:
            rows += self._annotations(rows)
        else:
            rows = self._from(rows[0])[: self._dialect.header_rows]
        return Header(rows, rows[-1].next_line)

    def _aligned(self, row: Row) -> Row:
        """Give a row of words the table's width, where that loses nothing."""
        cells = row.cells
        width = self._shape.width
        if len(cells) == width or row.line > self._body[0].line:
            return row
        mark = _COMMENT_MARK.match(cells[0] + " ")
        if mark and mark.end() > len(cells[0]) and self._is_spaced and any(cells[1:]):
            cells = cells[1:]  # numpy.savetxt sets its # apart
        elif len(cells) == width - 1 and self._has_row_names():
            cells = ["", *cells]  # R leaves out the corner
        elif not any(cell for other in self._body for cell in other.cells[len(cells) :]):
            cells = cells + [""] * (width - len(cells))
        return row._replace(cells=cells)

    def _has_row_names(self) -> bool:
        firsts = [row.cells[0] for row in self._body]
        ends_in_separator = not any(row.cells[-1] for row in self._body)
        are_names = self._shape.label == 0 or all(map(str.isdigit, firsts))
        is_distinct = len(set(firsts)) == len(firsts)
        return self._shape.width > 2 and are_names and is_distinct and not ends_in_separator

    def _from(self, first: Row) -> list[Row]:
        return [row for row in self._rows if row.line >= first.line]

    def _body_below(self, first: Row) -> list[Row]:
        return [row for row in self._data if row.line > first.line]

    def _is_data(self, row: Row) -> bool:
        shape = self._shape
        return shape.fits(row.cells) and shape.count_values(row.cells) > 0 and not self._names(row)

    def _count_words(self, row: Row) -> int:
        """Count the numeric columns in which a row has something that they have nowhere else."""
        shape = self._shape
        return sum(
            kind is Kind.WORD or (kind is Kind.DECORATED and column in shape.plain)
            for column, kind in zip(shape.numeric, shape.kinds(row.cells), strict=False)
        )

    def _is_header_wide(self, row: Row) -> bool:
        """Whether a row is as wide as the table, or names further columns that are empty."""
        surplus = len(row.cells) - self._shape.width
        return surplus == 0 or (surplus > 0 and not self._is_spaced and self._shape.width > 1)

    def _names(self, row: Row) -> bool:
        """Whether a row has words above most of the numbers."""
        words = self._count_words(row)
        if not words or not self._is_header_wide(row):
            return False
        cells = [row.cells[column] for column in self._shape.numeric]
        if self._shape.numeric[0] == 0 and not cells[0]:
            del cells[0]  # an index has no name
        if self._shape.is_in_series(row.cells):  # as a header of x0, x1, x2 may be
            return row.line <= self._body[0].line and words == len(set(cells)) == len(cells)
        return 2 * words > len(cells) and not self._is_spoilt_data(row)

    def _is_spoilt_data(self, row: Row) -> bool:
        """Whether a row of words is data all the same: a label of it recurs in the rows below, or
        its one word, such as ND, also stands among their numbers."""
        shape = self._shape
        below = [other.cells for other in self._body if other.line > row.line]
        below = [cells for cells in below if cells != row.cells and shape.count_values(cells)]
        has_one_word = self._count_words(row) == 1
        for column, cell in enumerate(row.cells[: min(shape.width, JUDGED_LABELS)]):
            if has_one_word and column not in shape.numeric and kind_of(cell) is Kind.WORD:
                others = [cells[column] for cells in below]
                is_date = not cell[0].isalpha() and pattern_of(cell) == series_of(others)
                if is_date or (others.count(cell) > 1 and len(cell) > 1):
                    return True
        words = {row.cells[column] for column in shape.numeric}
        if len(words) > 1 or len(shape.numeric) < 2 or "" in words:
            return False
        return any(cells[column] in words for cells in below for column in shape.numeric)

    def _describes(self, row: Row) -> bool:
        """Whether a row has words above some of the numbers, as one of groups or units has."""
        has_words = self._count_words(row) > 0 and Kind.NUMBER not in self._shape.kinds(row.cells)
        is_data = self._shape.is_in_series(row.cells)
        return (
            self._is_header_wide(row)
            and has_words
            and not is_data
            and not self._is_spoilt_data(row)
        )

    def _first_data_row(self) -> Row:
        """Find the first row of numbers that is not among settings above the header."""
        data = self._data
        if not data:
            return self._body[0]
        if self._dialect.header is False:
            return data[0]
        for previous, row in pairwise(self._rows):
            earlier = [other for other in data if other.line < row.line]
            if 2 * len(earlier) >= len(data):
                break
            if earlier and self._names(row) and self._are_settings(earlier, previous, row):
                return data[len(earlier)]
        return data[0]

    def _are_settings(self, rows: list[Row], previous: Row, names: Row) -> bool:
        """Whether rows such as "Gain, 3" only describe the table whose ``names`` are below them."""
        shape = self._shape
        if any(shape.is_in_series(row.cells) for row in rows):
            return False
        is_set_apart = previous.next_line < names.line
        has_own_header = any(
            self._names(row) and row.next_line == rows[0].line for row in self._rows
        )
        if has_own_header and len(shape.numeric) > 1:
            return False
        are_pairs = all(2 * shape.count_values(row.cells) < len(shape.numeric) for row in rows)
        is_labelled = shape.label is not None
        return (is_labelled and is_set_apart) or shape.series is not None or are_pairs

    def _rows_of_names(self, above: list[Row]) -> list[Row]:
        """Find the last row of names, with those that lie against it."""
        named = [row for row in above if self._names(row)]
        plain = [row for row in named if not is_comment(row.cells[0])]
        if not named:
            return []
        rows = [(plain or named)[-1]]
        for row in reversed(above):
            lies_against = row.next_line == rows[0].line and not is_comment(row.cells[0])
            is_title = len(row.filled) == 1 and row.cells[0] != ""
            if lies_against and (self._names(row) or (self._describes(row) and not is_title)):
                rows.insert(0, row)
        if len(rows) == 1 and _are_units(rows[0]):  # then the names may be in a comment
            rows[:0] = [row for row in named if row.next_line == rows[0].line]
        return rows

    def _row_of_numbers(self, above: list[Row], first: Row) -> list[Row]:
        """Find a header in which numbers are names, or in which most names are blank."""
        shape = self._shape
        if above and self._is_header_wide(above[-1]) and not is_comment(above[-1].cells[0]):
            last = above[-1]
            is_against = last.next_line == first.line
            if shape.count_values(last.cells) > 1:
                first = last  # its words kept it from being data
            elif is_against and len(last.filled) > 1 and self._describes(last):
                return [first] if self._is_names_in_numbers(first) else [last]
        return [first] if self._dialect.header or self._is_names_in_numbers(first) else []

    def _is_names_in_numbers(self, row: Row) -> bool:
        knows = self._dialect.header_words
        if knows is not None and self._shape.width > 4 and knows(row.cells[0]):
            return not self._shape.is_in_series(row.cells)
        return number_header.names_columns(row, self._body_below(row), self._shape, self._decimal)

    def _annotations(self, header: list[Row]) -> list[Row]:
        """Find the rows of units and the like below the names."""
        rows: list[Row] = []
        for row in self._from(header[-1])[1:-1]:
            if row.line != [*header, *rows][-1].next_line or len(row.cells) != self._shape.width:
                break
            has_no_units = all(map(_NO_UNIT.fullmatch, row.cells)) and not self._dialect.every_row
            is_annotation = has_no_units or self._describes(row)
            if not is_annotation and self._shape.count_values(row.cells):
                is_annotation = number_header.continues_header(
                    row, self._body_below(row), self._shape, self._decimal, len(header) + len(rows)
                )
            if not is_annotation:
                break
            rows.append(row)
        return rows

    def _refuse_misfit(self, above: list[Row], first: Row) -> None:
        """Refuse names that are too few for the cells below, which may be split wrongly."""
        if not above or self._is_spaced or above[-1].next_line != first.line:
            return
        row = above[-1]
        are_names = all(kind_of(cell) is Kind.WORD and " " not in cell for cell in row.cells)
        if len(row.cells) > 1 and are_names and not is_comment(row.cells[0]):
            raise InputError(
                f"Line {row.line} ({shortened(row.text)}) has {len(row.cells)} names, but the rows "
                f"have {self._shape.width} cells. Is a decimal comma taken for the separator? "
                "Save the file with semicolons; or, if that line is a title, give --no-header."
            )

    def _start_without_header(self, above: list[Row], first: Row) -> int:
        """Pass over titles only. Anything else may be a row with a fault in it."""
        for row in above:
            values = sum(map(is_value, row.cells))
            starts_with_word = kind_of(row.filled[0]) is Kind.WORD
            is_whole = len(row.cells) == self._shape.width and 2 * len(row.filled) > len(row.cells)
            is_title = starts_with_word and not is_whole and 2 * values <= len(row.filled)
            if self._shape.is_in_series(row.cells) or not (is_title or self._shape.width == 1):
                return row.line
        return first.line

    def _above_words(self) -> Header:
        """Decide on the first whole row of records that hold no numbers."""
        dialect = self._dialect
        assert dialect.header_words is not None
        whole = [row for row in self._body if 2 * len(row.filled) > len(row.cells)] or self._body
        known = [
            row
            for row in whole[:3]
            if any(dialect.header_words(cell) for cell in row.cells if len(cell) <= MAX_NAME)
            and not self._shape.is_in_series(row.cells)
        ]
        first = known[0] if known and self._shape.width > 1 else whole[0]
        has_header = dialect.header
        if has_header is None:
            is_short = all(len(cell) <= MAX_NAME for cell in first.cells)
            is_unlike = self._shape.is_named_otherwise(first.cells) or _is_shorter(first, whole[1:])
            has_header = first in known or (is_short and is_unlike)
        if not has_header:
            return Header([], first.line)
        rows = self._from(first)[: dialect.header_rows or 1]
        return Header(rows, rows[-1].next_line)


def _is_shorter(first: Row, rest: Sequence[Row]) -> bool:
    """Whether a row has a word or two above a column of longer texts."""
    if not rest:
        return False
    for position, cell in enumerate(first.cells):
        lengths = sorted(len(row.cells[position].split()) for row in rest)
        if len(cell.split()) <= 2 < lengths[len(lengths) // 10]:
            return True
    return False


def _are_units(row: Row) -> bool:
    return all(map(_UNIT.fullmatch, row.cells))


def names_in(header: Sequence[Row], shape: Shape) -> list[str]:
    """Name each column: by the one row that tells them all apart, or else by all the rows."""
    width = max([shape.width, *(_used_width(row) for row in header)])
    rows = [_padded(row.cells, width) for row in header]
    if not rows:
        return [""] * width
    rows[0][0] = _without_comment_mark(rows[0][0])

    columns = shape.numeric or range(shape.width)
    telling = [cells for cells in rows if len({cells[j] for j in columns} - {""}) == len(columns)]
    if len(columns) <= 2 and shape.width <= 2:  # settings above the header look the same
        telling = [cells for cells in telling if not _are_units(Row(0, 1, cells))][-1:] or telling
    if telling:
        names = telling[0]
        return [name or _first_word(rows, j) for j, name in enumerate(names)]

    for cells in rows[:-1]:  # a group's name stands above its first column only
        for left, right in pairwise(columns):
            cells[right] = cells[right] or cells[left]
    return [" ".join(dict.fromkeys(filter(None, parts))) for parts in zip(*rows, strict=True)]


def _used_width(row: Row) -> int:
    return max((position + 1 for position, cell in enumerate(row.cells) if cell), default=0)


def _padded(cells: list[str], width: int) -> list[str]:
    names = [re.sub(r"\s*\n\s*", " ", cell) if "\n" in cell else cell for cell in cells[:width]]
    return names + [""] * (width - len(names))


def _without_comment_mark(name: str) -> str:
    mark = _COMMENT_MARK.match(name)
    return name[mark.end() :] if mark else name


def _first_word(rows: list[list[str]], column: int) -> str:
    """Find a label's name, which may stand in another row than the numbers' names."""
    words = (cells[column] for cells in rows if kind_of(cells[column]) not in (*VALUES, Kind.GAP))
    return next(filter(None, words), "")
