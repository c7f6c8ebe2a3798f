"""Parquet, decoded once: into memory if it fits, and else into a scratch file."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from eckart._base import memory
from eckart._base.errors import InputError
from eckart._base.progress import tracked
from eckart._base.spans import cut
from eckart._io.arrow import to_numpy
from eckart._io.dialect import TOO_LARGE
from eckart._io.stored.dense import Sliced
from eckart._io.stored.raw import RawFile
from eckart._io.tables.table import listed, refuse_gap

COLUMN_BYTES = 4_000_000  # a column that is being decoded holds a page, a dictionary and a batch
BATCH_ROWS = 65_536


def _parts(path: Path) -> list[str]:
    if path.is_file():
        return [str(path)]
    # As pyarrow.dataset finds them, which imports pandas. Markers such as _SUCCESS are no parts.
    parts = [
        str(found)
        for found in path.rglob("*")
        if found.is_file()
        and not any(step.startswith((".", "_")) for step in found.relative_to(path).parts)
    ]
    return sorted(parts, key=lambda name: (len(name), name))


def whole_parquet(path: Path) -> Any:
    """Every column, as an Arrow table."""
    files = [pyarrow.parquet.ParquetFile(part) for part in _parts(path)]
    cells = sum(file.metadata.num_rows * file.metadata.num_columns for file in files)
    memory.require(2 * 8 * cells, "Holding the table", TOO_LARGE)
    return pa.concat_tables([file.read() for file in files], promote_options="permissive")


def read_parquet(path: Path, budget: int, note: Callable[[str], object]) -> Any:
    """``path`` is a file, or a folder of parts."""
    paths = _parts(path)
    schema = pyarrow.parquet.read_schema(paths[0])
    names, dtype = _numeric(schema, note)
    shape = sum(pyarrow.parquet.read_metadata(part).num_rows for part in paths), len(names)
    held = memory.holds(shape[0] * shape[1] * dtype.itemsize, budget)
    matrix = np.empty(shape, dtype, "F") if held else RawFile.scratch(shape, dtype, fortran=True)
    top = 0
    for part in paths:
        with pyarrow.parquet.ParquetFile(part, buffer_size=1 << 16, pre_buffer=False) as file:
            if file.schema_arrow.names != schema.names:
                raise InputError(f"Its part {Path(part).name} has other columns than the first.")
            for columns in cut(len(names), min(max(budget // 4 // COLUMN_BYTES, 1), 256)):
                first = top
                batches = file.iter_batches(BATCH_ROWS, columns=names[columns])
                for batch in tracked("reading", batches, file.metadata.num_rows / BATCH_ROWS):
                    tile = _numbers(batch, dtype, first)
                    matrix[first : first + len(tile), columns] = tile
                    first += len(tile)
            top += file.metadata.num_rows
    return matrix if held else Sliced(matrix, str(path))


def _numeric(schema: Any, note: Callable[[str], object]) -> tuple[list[str], Any]:
    kinds = (pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean, pa.types.is_decimal)
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    numeric = {
        f.name: f.type for f in schema if any(k(f.type) for k in kinds) and f.name not in index
    }
    if len(set(schema.names)) < len(schema.names):
        raise InputError("Two columns have the same name. Rename one.")
    for field in schema:
        if pa.types.is_nested(field.type):
            raise InputError(
                f"Column {field.name!r} holds {field.type}. Split it into columns, or drop it."
            )
    if not numeric:
        raise InputError("No column holds numbers.")
    if labels := [name for name in schema.names if name not in numeric]:
        note(f"Left out as labels: {listed(labels)}.")
    narrow = set(numeric.values()) <= {pa.float16(), pa.float32()}
    return list(numeric), np.dtype(np.float32 if narrow else np.float64)


def _numbers(batch: Any, dtype: Any, first: int) -> Any:
    tile = np.empty((batch.num_columns, batch.num_rows), dtype).T
    for i, column in enumerate(batch.columns):
        tile[:, i] = to_numpy(column.cast(pa.from_numpy_dtype(dtype), safe=False))
    refuse_gap(tile, lambda row, i: f"data row {first + row + 1}, column {batch.schema.names[i]!r}")
    return tile
