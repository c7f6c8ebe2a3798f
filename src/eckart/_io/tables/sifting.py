"""Setting aside the lines of a table's body that are no data: blanks, comments and notes."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.arrow import to_arrow, to_numpy, to_scalar
from eckart._io.dialect import Dialect
from eckart._io.tables import numbers
from eckart._io.tables.account import Account, shortened
from eckart._io.tables.cells import Kind, as_float, is_value, kind_of, pattern_of
from eckart._io.tables.grid import Grid
from eckart._io.tables.layout import Layout
from eckart._io.tables.rows import COMMENT_START, Row, is_comment

MAX_NOTE_CELLS = 2
PROSE_WORDS = 5

BLANK = "blank"
COMMENT = "as a comment"
NOTE = "as a note or heading"
RULE = "as a ruled line"
REPEAT = "as a repeat of the header"

ODD_STARTS = b" #!%/`-=_+:|"  # of comments and rules
RULE_CELL = r"^\s*[-=_+:|]{3,}\s*$"
# As in "Source: ...", "* provisional" and "(24 rows)".
_NOTE_START = re.compile(
    r"[*†‡©(\[]|[^:]{1,40}[^\W\d] ?:( |$)|(source|note|quelle|fuente)s?\b", re.I
)


@dataclass
class Sieve:
    """Judges the rows that do not look like the rest."""

    layout: Layout
    dialect: Dialect
    account: Account
    _empty_lines: set[int] = field(default_factory=set)
    """The piece's lines that lack even separators. Arrow gives them as rows of empty cells."""

    def suspects(self, grid: Grid) -> Array:
        """Find the rows that need a look, without making Python objects of the others."""
        shape = self.layout.shape
        is_suspect = self._starts_as_header(grid)
        first = grid.columns[0]
        if first.type == "string" and numbers.starts_with(first, ODD_STARTS).any():
            is_suspect |= numbers.matches(first, f"{COMMENT_START}|{RULE_CELL}")

        last = grid.columns[shape.numeric[-1] if shape.numeric else shape.needed_width - 1]
        may_be_note = numbers.is_blank(last)
        if shape.numeric and last.type == "string":
            is_no_number = ~numbers.starts_with(last, b"0123456789") & ~may_be_note
            if is_no_number.any():
                values, is_text = numbers.parse(last, self.layout.decimal)
                is_suspect |= is_text
                if np.isnan(values[is_no_number]).any():
                    is_suspect |= numbers.matches(last, RULE_CELL)
        filled = np.zeros(len(grid.lines), int)
        for column in grid.columns:
            if not may_be_note.any():
                break
            filled += ~numbers.is_blank(column)
            may_be_note = may_be_note & (filled <= MAX_NOTE_CELLS)
        return np.flatnonzero(is_suspect | may_be_note)

    def _starts_as_header(self, grid: Grid) -> Array:
        """Flag the rows that have the header's first name, as where files were joined."""
        flags = np.zeros(len(grid.lines), bool)
        for names in self.layout.header:
            name = names.filled[0]
            column = grid.columns[min(names.cells.index(name), len(grid.columns) - 1)]
            if column.type != "string":
                flags |= to_numpy(column) == as_float(name, self.layout.decimal)
            elif numbers.starts_with(column, b" " + name.encode()[:1]).any():
                flags |= to_numpy(pc.equal(pc.utf8_trim_whitespace(column), to_scalar(name)))
        return flags

    def sift(self, grid: Grid, data: bytes, first_line: int) -> Grid:
        """Return the rows of data, and account for all lines of the piece ``data``."""
        suspects = self.suspects(grid)
        cut_line = None if data.endswith(b"\n") else first_line + data.count(b"\n")
        if self.dialect.every_row and len(suspects):
            lines = enumerate(data.split(b"\n"), first_line)
            self._empty_lines = {line for line, text in lines if not text.strip(b" ")}
        is_clear = np.ones(len(grid.lines), bool)
        is_clear[suspects] = False
        last_clear = int(grid.lines[is_clear].max(initial=0))

        dropped = []
        break_ends = 0
        for row in sorted([*_rows_at(grid, suspects), *grid.misfits]):
            is_apart = row.line == break_ends
            reason = self._reason(row, is_apart=is_apart, is_below=row.line > last_clear)
            is_misfit = len(row.cells) != self.layout.shape.width
            may_be_cut = row.line == cut_line and reason == NOTE and not is_apart
            if is_misfit and (reason is None or (may_be_cut and not self._is_surely_note(row))):
                raise self._misfit_error(row)
            if reason is None:
                continue
            if reason == BLANK:
                self.account.blank += row.span
            else:
                self.account.set_aside(row.line, row.text, reason, row.span)
            dropped.append(row.line)
            if reason in (BLANK, NOTE) and (reason == BLANK or row.line > last_clear):
                break_ends = row.next_line

        is_data = ~np.isin(grid.lines, dropped)
        self.account.data += int(grid.spans[is_data].sum())
        return grid if is_data.all() else _only(grid, is_data)

    def _reason(self, row: Row, *, is_apart: bool, is_below: bool) -> str | None:
        """Say why a row is no data. It may be set apart by a blank line, or below all others."""
        filled = row.filled
        if not filled:
            is_unlabelled = self.layout.shape.label is None and not self.layout.has_index
            is_gaps = self.dialect.every_row and is_unlabelled and row.line not in self._empty_lines
            return None if is_gaps and len(row.cells) == self.layout.shape.width else BLANK
        if any(filled == names.filled for names in self.layout.header):
            return REPEAT
        if all(re.match(RULE_CELL, cell) for cell in filled):
            return RULE
        if is_comment(row.cells[0]) and self._is_commented_out(row):
            return COMMENT
        if self.layout.shape.is_in_series(row.cells) or kind_of(filled[0]) is not Kind.WORD:
            return None
        is_note = self._is_note(row, is_apart=is_apart, is_below=is_below)
        return NOTE if is_note else None

    def _is_commented_out(self, row: Row) -> bool:
        """Tell a comment from a row whose label starts with # or the like."""
        shape = self.layout.shape
        start = row.cells[0]
        if self.dialect.comments is not None and start.startswith("#"):
            return self.dialect.comments
        if shape.is_in_series(row.cells):
            return False
        if len(row.cells) != shape.width or 0 in shape.numeric:
            return True
        if self.dialect.holds_records and shape.width == 1:
            return False
        if len(row.filled) == 1 or (shape.numeric and not shape.count_values(row.cells)):
            return True
        if shape.label == 0 and pattern_of(start.lstrip("#!%/ ")) == shape.series:
            return True
        is_label = shape.has_marked_labels or not start.startswith("#") or start[1:2].isdigit()
        if is_label or (self.dialect.holds_records and shape.series is None):
            return False
        if shape.series is not None:
            return True
        raise InputError(
            f"Line {row.line} ({shortened(row.text)}) could be commented out, or a row whose label "
            "starts with #. Say which with --comments or --no-comments."
        )

    def _is_note(self, row: Row, *, is_apart: bool, is_below: bool) -> bool:
        """Decide on a row that starts with a word, and is not named as the others are."""
        shape = self.layout.shape
        filled = row.filled
        is_marked = bool(_NOTE_START.match(filled[0]))
        is_unlike = shape.is_named_otherwise(row.cells)
        values = sum(map(is_value, filled))

        if len(row.cells) != shape.width:
            if 2 * values > len(filled):
                return False
            loses_nothing = not values and not self.dialect.holds_records
            return loses_nothing or is_marked or (is_below and (is_apart or is_unlike))
        if shape.width == 1:
            return bool(shape.numeric) and (is_marked or (is_apart and is_below))
        if len(filled) == 1:
            if self.dialect.holds_records and shape.width <= 4:
                return is_marked or (is_below and (is_apart or is_unlike))
            may_be_sample = shape.label is not None and (shape.has_blanks or self.dialect.every_row)
            return self._is_surely_note(row) or (is_apart and is_below) or not may_be_sample
        if len(filled) > MAX_NOTE_CELLS or Kind.GAP in shape.kinds(row.cells):
            return False
        # Two cells, such as "Source:" and a name, or "Exported" and a year.
        if values:
            return is_marked and shape.width > 3
        if Kind.WORD in shape.kinds(row.cells):
            return is_marked or (is_below and is_apart)
        return is_marked and is_below and (is_apart or filled[0].endswith(":"))

    def _is_surely_note(self, row: Row) -> bool:
        first = row.filled[0]
        is_prose = len(" ".join(row.filled).split()) >= PROSE_WORDS
        shape = self.layout.shape
        starts_a_label = shape.series is not None and shape.series.startswith(first)
        is_unlike = shape.is_named_otherwise(row.cells) and not starts_a_label
        return is_prose or is_unlike or bool(_NOTE_START.match(first))

    def _misfit_error(self, row: Row) -> InputError:
        width = self.layout.shape.width
        if len(row.cells) < width:
            remedy = "Complete or delete it; the file may be cut off."
        else:
            remedy = "Put quotes around a cell that has the separator in it, or give --delimiter."
        return InputError(
            f"Line {row.line} ({shortened(row.text)}) has {len(row.cells)} cell(s), but the other "
            f"rows have {width}. {remedy}"
        )


def _rows_at(grid: Grid, positions: Array) -> list[Row]:
    if not len(positions):
        return []
    indices = to_arrow(positions)
    columns = [column.take(indices).to_pylist() for column in grid.columns]
    return [
        Row(int(grid.lines[position]), int(grid.spans[position]), [cell.strip() for cell in cells])
        for position, cells in zip(positions, zip(*columns, strict=True), strict=True)
    ]


def _only(grid: Grid, is_kept: Array) -> Grid:
    count = int(is_kept.sum())
    if is_kept[:count].all():  # only the end goes, so nothing need be copied
        columns = [column[:count] for column in grid.columns]
    else:
        mask = to_arrow(is_kept)
        columns = [column.filter(mask) for column in grid.columns]
    return grid._replace(columns=columns, lines=grid.lines[is_kept], spans=grid.spans[is_kept])
