"""Writing a table: delimited text, Parquet or a bare array, by the file's ending."""

from __future__ import annotations

import gzip
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from eckart._base.errors import InputError
from eckart._base.files import PathLike, whole_file
from eckart._base.progress import tracked
from eckart._base.threads import Team, default_threads
from eckart._io.arrow import to_arrow
from eckart._io.cells import from_typed, number_pattern
from eckart._io.table import unique_names

type Columns = Sequence[tuple[str, Any]]
"""Each a name, and NumPy numbers or else text."""

BATCH_CELLS = 500_000
_UNWRITTEN = {".xlsx", ".xls", ".xlsm", ".xlsb", ".ods", ".npz", ".mtx", ".h5", ".h5ad", ".zarr"}
_UNWRITTEN |= {".json", ".html", ".zip", ".bz2", ".xz"}


def require_format(path: PathLike) -> None:
    if (ending := Path(path).suffix.lower()) in _UNWRITTEN:
        raise InputError(
            f"Cannot write a table as {ending}. Use .csv, .tsv, .csv.gz, .parquet or .npy."
        )


def write_table(path: PathLike, columns: Columns) -> None:
    require_format(path)
    name = Path(path).name.lower()
    with whole_file(path) as file:
        if name.endswith(".npy"):
            np.save(file, np.stack([c for _, c in columns if isinstance(c, np.ndarray)], axis=1))
        elif name.endswith((".parquet", ".pq")):
            from pyarrow import parquet

            names = list(unique_names([name for name, _ in columns]))
            parquet.write_table(pa.table([to_arrow(column) for _, column in columns], names), file)
        else:
            delimiter = "\t" if name.removesuffix(".gz").endswith((".tsv", ".tab")) else ","
            packed: Any = name.endswith(".gz") and gzip.GzipFile("", "wb", 3, file, 0)
            with packed or nullcontext(file) as text:
                write_text(text, columns, delimiter)


def write_text(file: BinaryIO, columns: Columns, delimiter: str = ",") -> None:
    """Columns that are all unnamed get no header."""
    arrays = [
        to_arrow(c) if isinstance(c, np.ndarray) else _inert(from_typed(c)) for _, c in columns
    ]
    names = _inert(to_arrow([name for name, _ in columns])).to_pylist()
    table = pa.table(arrays, names)
    height = max(BATCH_CELLS // len(names), 200)

    def as_bytes(top: int) -> Any:
        sink, header = pa.BufferOutputStream(), top == 0 and any(names)
        options = pyarrow.csv.WriteOptions(include_header=header, delimiter=delimiter)
        pyarrow.csv.write_csv(table.slice(top, height), sink, options)
        return sink.getvalue()

    threads, tops = default_threads(), range(0, len(table), height)
    for piece in tracked("writing", Team(threads).stream(as_bytes, tops, threads + 1), len(tops)):
        file.write(piece)


def _inert(text: Any) -> Any:
    """An apostrophe in front keeps a spreadsheet from running text as a formula."""
    risky = pc.and_not(
        pc.match_substring_regex(text, r"^[\t\r]|^\s*([=@]|[-+]\s*\S)"),
        pc.match_substring_regex(text, number_pattern(".")),
    )
    return pc.if_else(risky, pc.utf8_replace_slice(text, 0, 0, "'"), text)
