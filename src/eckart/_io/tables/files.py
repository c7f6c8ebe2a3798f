"""Reading the table in a file, whose format is told by its content."""

from __future__ import annotations

import io
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from eckart._base import memory
from eckart._base.errors import InputError
from eckart._base.progress import tracked
from eckart._base.types import Array
from eckart._io.dialect import Dialect
from eckart._io.named import Named
from eckart._io.packed import start_of
from eckart._io.stored.dense import Sliced
from eckart._io.stored.raw import RawFile
from eckart._io.tables.columns import Chooser
from eckart._io.tables.delimited import read_pieces
from eckart._io.tables.table import Table, joined, refuse_gap

PARQUET_MAGIC = b"PAR1"
WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

# Text is parsed in pieces.
PIECE_BYTES = 8_000_000
PIECE_LINES = 1000  # each column of a piece has a fixed cost, so a wide table needs larger ones
MAX_PIECE_BYTES = 400_000_000
PIECE_SHARE = 40  # of the budget: a piece takes up to twelve times its size while it is parsed
LINE_SAMPLE_BYTES = 1 << 20  # from which the length of a line is estimated


def read_table_file(
    path: Path, file: BinaryIO | None, dialect: Dialect, budget: int | None, choose: Chooser | None
) -> Any:
    """Read ``file``, which is ``path`` unpacked, or None for a folder.

    With ``choose`` the result is a table, with labels and gaps. Otherwise it is a `Named` matrix.
    """
    notes: list[str] = []
    if file is None or start_of(file).startswith(PARQUET_MAGIC):
        from eckart._io.tables.parquet import read_parquet, whole_parquet

        if file is None and not any(path.rglob("*.parq*")):
            raise InputError("This folder is neither a Zarr store nor a Parquet data set.")
        if file is not None and not isinstance(file, io.BufferedReader):
            raise InputError("Parquet is read in place. Give the unpacked file.")
        if choose is not None:
            return whole_parquet(path)
        return Named(read_parquet(path, memory.budget_or_share(budget), notes.append), notes=notes)
    if start_of(file).startswith(WORKBOOK_MAGIC):
        from eckart._io.tables.excel import sheet_as_text

        file = sheet_as_text(file, dialect.key, notes.append)
        dialect = replace(dialect, delimiter="\t", encoding="utf-8")

    size = _piece_size(file, memory.budget_or_share(budget))
    expected = path.stat().st_size / size
    pieces = tracked("reading", read_pieces(file, size, dialect, choose), expected)
    read = _stack_numbers(pieces, path, budget) if choose is None else joined(pieces, expected)
    read.notes[:0] = notes
    return read


def _stack_numbers(pieces: Iterator[Table], path: Path, budget: int | None) -> Named:
    """Stack the pieces in memory, or in a scratch file once they outgrow the budget."""
    held: list[Array] = []
    size = 0
    scratch = None
    for table in pieces:
        refuse_gap(table.values, table.place)
        held.append(table.values)
        size += table.values.nbytes
        if scratch is None and not memory.holds(size, budget):
            scratch = RawFile.scratch((0, len(table.names)), table.values.dtype)
        while scratch is not None and held:
            scratch.append(held.pop(0))

    names = table.names if any(table.heading.values()) else None
    if scratch is not None:
        return Named(Sliced(scratch, name=str(path)), None, names, table.notes)
    return Named(held[0] if len(held) == 1 else np.concatenate(held), None, names, table.notes)


def _piece_size(file: BinaryIO, budget: int) -> int:
    """Choose how many bytes of text to parse at a time."""
    sample = start_of(file, LINE_SAMPLE_BYTES)
    lines = sample.count(b"\n") + sample.count(b"\r") + 1
    line_bytes = len(sample) // lines
    for_wide_table = min(PIECE_LINES * line_bytes, MAX_PIECE_BYTES)
    wanted = max(PIECE_BYTES, for_wide_table)
    return min(wanted, budget // PIECE_SHARE)
