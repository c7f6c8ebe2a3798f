"""Writing a table: delimited text, Parquet or a bare array, by the file's ending."""

from __future__ import annotations

import gzip
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from eckart._base.errors import InputError
from eckart._base.files import PathLike, whole_file
from eckart._base.progress import tracked
from eckart._base.threads import Team, default_threads
from eckart._io.arrow import to_arrow
from eckart._io.tables.cells import from_typed, number_pattern
from eckart._io.tables.table import unique_names

type Columns = Sequence[tuple[str, Any]]
"""Each column's name, and its cells: a NumPy vector of numbers, or else text."""

# Text is formatted in batches of rows, one on each core.
BATCH_CELLS = 500_000
LEAST_BATCH_ROWS = 200  # each column of a batch has a fixed cost
GZIP_LEVEL = 3  # higher levels take much longer, and gain little on digits

# Any other unknown ending gets CSV. These promise a format that the file would not have.
MISLEADING_ENDINGS = {
    *(".xlsx", ".xls", ".xlsm", ".xlsb", ".ods"),
    *(".npz", ".mtx", ".h5", ".h5ad", ".zarr"),
    *(".json", ".html", ".zip", ".bz2", ".xz"),
}
FORMULA_START = r"^[\t\r]|^\s*([=@]|[-+]\s*\S)"  # of text that a spreadsheet would run


def require_format(path: PathLike) -> None:
    """Refuse a file's name whose ending is that of a format which cannot be written."""
    ending = Path(path).suffix.lower()
    if ending in MISLEADING_ENDINGS:
        raise InputError(
            f"Cannot write a table as {ending}. Use .csv, .tsv, .csv.gz, .parquet or .npy."
        )


def write_table(path: PathLike, columns: Columns) -> None:
    """Write a table whole or not at all, in the format that the file's ending names."""
    require_format(path)
    name = Path(path).name.lower()
    has_tabs = name.removesuffix(".gz").endswith((".tsv", ".tab"))
    delimiter = "\t" if has_tabs else ","
    with whole_file(path) as file:
        if name.endswith(".npy"):
            _write_npy(file, columns)
        elif name.endswith((".parquet", ".pq")):
            _write_parquet(file, columns)
        elif name.endswith(".gz"):
            _write_gzip(file, columns, delimiter)
        else:
            write_text(file, columns, delimiter)


def write_text(file: BinaryIO, columns: Columns, delimiter: str = ",") -> None:
    """Write a table as delimited text, with a header unless every column is unnamed."""
    header = to_arrow([name for name, _ in columns])
    names = _defuse_formulas(header).to_pylist()
    table = pa.table([_text_column(cells) for _, cells in columns], names)
    height = max(BATCH_CELLS // len(names), LEAST_BATCH_ROWS)

    def format_batch(top: int) -> pa.Buffer:
        include_header = top == 0 and any(names)
        options = pyarrow.csv.WriteOptions(include_header=include_header, delimiter=delimiter)
        sink = pa.BufferOutputStream()
        pyarrow.csv.write_csv(table.slice(top, height), sink, options)
        return sink.getvalue()

    threads = default_threads()
    tops = range(0, len(table), height)
    # With one lane more than there are threads, the cores stay busy while a batch is written.
    batches = Team(threads).stream(format_batch, tops, lanes=threads + 1)
    for batch in tracked("writing", batches, expected=len(tops)):
        file.write(batch)


def _write_npy(file: BinaryIO, columns: Columns) -> None:
    """Write the numbers alone, without names or labels."""
    numbers = [cells for _, cells in columns if isinstance(cells, np.ndarray)]
    np.save(file, np.stack(numbers, axis=1))


def _write_parquet(file: BinaryIO, columns: Columns) -> None:
    """Write Parquet, in which every column needs a name of its own."""
    from pyarrow import parquet

    names = list(unique_names([name for name, _ in columns]))
    table = pa.table([to_arrow(cells) for _, cells in columns], names)
    parquet.write_table(table, file)


def _write_gzip(file: BinaryIO, columns: Columns, delimiter: str) -> None:
    """Write compressed text. It records no name or time, so equal tables give equal files."""
    packed = gzip.GzipFile(filename="", mode="wb", compresslevel=GZIP_LEVEL, fileobj=file, mtime=0)
    with packed:
        write_text(cast(BinaryIO, packed), columns, delimiter)


def _text_column(cells: Any) -> pa.Array:
    """Convert one column for a text file."""
    if isinstance(cells, np.ndarray):
        return to_arrow(cells)
    return _defuse_formulas(from_typed(cells))


def _defuse_formulas(text: pa.Array) -> pa.Array:
    """Put an apostrophe in front of text that a spreadsheet would run as a formula."""
    starts_like_formula = pc.match_substring_regex(text, FORMULA_START)
    is_number = pc.match_substring_regex(text, number_pattern("."))
    with_apostrophe = pc.utf8_replace_slice(text, start=0, stop=0, replacement="'")
    return pc.if_else(pc.and_not(starts_like_formula, is_number), with_apostrophe, text)
