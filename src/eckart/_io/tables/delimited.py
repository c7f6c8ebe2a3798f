"""Reading delimited text, piece by piece."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from eckart._base.errors import InputError
from eckart._base.threads import Team
from eckart._io.dialect import Dialect
from eckart._io.tables.account import Account
from eckart._io.tables.columns import Chooser, Converter
from eckart._io.tables.cut_short import JUDGED_CELLS, refuse_if_cut_short
from eckart._io.tables.grid import count_lines, split_carefully, split_plain
from eckart._io.tables.layout import Layout, find_layout, length_of_top, shows_layout
from eckart._io.tables.rows import with_one_delimiter
from eckart._io.tables.sifting import Sieve
from eckart._io.tables.table import Origin, Table
from eckart._io.text import Text

LANES = 2  # pieces under way while the next is decoded; Arrow spreads each over the cores
END_OF_FILE = b"\x1a"  # as DOS programs mark it
MAX_ROW_BYTES = 200_000_000


def read_pieces(text: Text, size: int, dialect: Dialect, choose: Chooser) -> Iterator[Table]:
    """Yield the table in pieces of about ``size`` bytes. The first decides what each column is.

    What ``dialect`` leaves open is worked out from the text; what stays ambiguous is refused.
    """
    pieces = text.pieces(size)
    top = b""
    for piece in pieces:
        top += piece
        if shows_layout(top, dialect):
            break
    if not re.search(rb"\S", top):
        raise InputError("The file is empty.")

    account = Account()
    layout = find_layout(top, dialect, account)
    account.total = layout.start - 1
    body = _Body(layout, dialect, choose, Origin(text, layout, account))
    first = top[length_of_top(top, layout) :]
    del top
    yield from body.read(chain([first], pieces))


class _Body:
    """Reads the lines below the header."""

    def __init__(self, layout: Layout, dialect: Dialect, choose: Chooser, origin: Origin) -> None:
        self._layout = layout
        self._account = origin.account
        self._sieve = Sieve(layout, dialect, origin.account)
        self._converter = Converter(
            layout.names,
            dialect,
            choose,
            decimal=layout.decimal,
            labels=[0] if layout.has_index else [],
            origin=origin,
        )
        if layout.decimal == ",":
            self._converter.notes.append("Read commas as decimal marks.")
        self._rows = 0
        self._last_column: list[str] = []
        """The latest cells at the end of a row, to compare the very last with."""
        self._unfinished = b""
        """A row whose quote was still open at the end of the last piece."""

    def read(self, pieces: Iterator[bytes]) -> Iterator[Table]:
        pieces = (with_one_delimiter(data, self._layout.separator) for data in pieces)
        for data in pieces:  # until the columns are known
            yield from self._read_carefully(data)
            if self._rows:
                break
        for data, table in Team(LANES).stream(self._try_plain, pieces, LANES):
            if table is None or self._unfinished:
                yield from self._read_carefully(data)
            else:
                assert table.lines is not None
                table.lines += self._account.total + 1
                self._account.total += len(table.rows)
                self._account.data += len(table.rows)
                yield self._numbered(table)
        yield from self._read_carefully(b"", is_last=True)
        if not self._rows:
            raise InputError("There is a header, but no rows below it.")

    def _try_plain(self, data: bytes) -> tuple[bytes, Table | None]:
        """Most pieces have only plain rows, which Arrow converts as it splits them."""
        converter = self._converter
        if data.endswith(b"\n") and not converter.has_spellings:
            grid = split_plain(data, self._layout, converter.numeric)
            if grid is not None and not len(self._sieve.suspects(grid)):
                with suppress(InputError):  # it will be raised again, with its place
                    return data, converter.table(grid.columns, lines=grid.lines)
        return data, None

    def _read_carefully(self, data: bytes, *, is_last: bool = False) -> Iterator[Table]:
        data = self._unfinished + data.replace(END_OF_FILE, b"")
        if not data:
            return
        first_line = self._account.total + 1
        grid = split_carefully(data, self._layout, first_line, is_last=is_last)
        self._unfinished = b""
        if grid.open_line is not None:
            self._unfinished = data.split(b"\n", grid.open_line - first_line)[-1]
            data = data[: len(data) - len(self._unfinished)]
            if is_last or len(self._unfinished) > MAX_ROW_BYTES:
                raise InputError(
                    f"A quote on line {grid.open_line} is never closed. Close or delete it; "
                    "the file may be cut off."
                )
        self._account.total += count_lines(data)

        grid = self._sieve.sift(grid, data, first_line)
        if not len(grid.lines):
            return
        if not data.endswith((b"\n", b'"')) and grid.lines[-1] == self._account.total:
            refuse_if_cut_short(grid, self._layout, self._last_column)
        self._last_column = grid.columns[-1][-JUDGED_CELLS:].to_pylist()
        table = self._converter.table(grid.columns, lines=grid.lines, first_row=self._rows)
        self._rows += len(table.rows)
        yield table

    def _numbered(self, table: Table) -> Table:
        table.rows += self._rows
        self._rows += len(table.rows)
        return table
