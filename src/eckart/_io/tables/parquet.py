"""Reading Parquet: in batches of rows, or where that takes too much memory, in tiles."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from eckart._base import memory
from eckart._base.errors import InputError
from eckart._base.progress import tracked
from eckart._base.spans import cut
from eckart._base.types import Array, DType
from eckart._io.arrow import to_scalar
from eckart._io.dialect import Dialect
from eckart._io.frames import FrameColumns, frame_as_columns
from eckart._io.named import Named
from eckart._io.stored.dense import Sliced
from eckart._io.stored.raw import RawFile
from eckart._io.tables.columns import Chooser, Found
from eckart._io.tables.parts import Part, find_parts
from eckart._io.tables.table import Table, refuse_gap
from eckart._io.tables.typed import spread_vectors, typed_pieces

COLUMN_BYTES = 4_000_000  # a column that is being decoded holds a page, a dictionary and a batch
MAX_TILE_COLUMNS = 256
BATCH_CELLS = 1_000_000
BATCH_ROWS = (1000, 65_536)  # each column of a batch has a fixed cost
HEAD_ROWS = 200
SINGLE = (pa.float16(), pa.float32())


class DataSet:
    """A Parquet file, or a folder of parts that have the same columns."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._parts = find_parts(path)
        self._schema = pyarrow.parquet.read_schema(self._parts[0].path)
        if len(set(self._schema.names)) < len(self._schema.names):
            raise InputError("Two columns have the same name. Rename one.")
        keys = dict.fromkeys(key for part in self._parts for key in part.partition)
        self._partition_names = [key for key in keys if key not in self._schema.names]

        self.rows = 0
        self.cells = 0
        for part in self._parts:
            metadata = pyarrow.parquet.read_metadata(part.path)
            self.rows += metadata.num_rows
            self.cells += _count_cells(metadata)
        self.batch_rows = int(np.clip(BATCH_CELLS * self.rows // max(self.cells, 1), *BATCH_ROWS))

    @property
    def dtype(self) -> DType:
        """Single precision if all numbers have it, and else double."""
        index = (self._schema.pandas_metadata or {}).get("index_columns", [])
        types = [field.type for field in self._schema if field.name not in index]
        types = [getattr(kind, "value_type", kind) for kind in types]
        numeric = (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal)
        types = [kind for kind in types if any(is_kind(kind) for is_kind in numeric)]
        return np.dtype(np.float32 if types and all(kind in SINGLE for kind in types) else float)

    def pieces(self, dialect: Dialect, choose: Chooser) -> Iterator[Table]:
        frames = (
            frame_as_columns(self._with_partition(batch, part))
            for part in self._parts
            for batch in self._batches(part, self._schema.names, self.batch_rows)
        )
        return typed_pieces(frames, dialect, choose, last_labels=len(self._partition_names))

    def matrix_pieces(self, dialect: Dialect, choose: Chooser) -> Iterator[Table]:
        dtype = self.dtype
        for piece in self.pieces(dialect, choose):
            yield replace(piece, values=piece.values.astype(dtype, copy=False))

    def fits(self, budget: int) -> bool:
        return memory.holds(self.cells * self.dtype.itemsize, budget)

    def is_too_wide(self, budget: int) -> bool:
        """Whether the table exceeds the budget, and so would a batch of whole rows."""
        in_batch = len(self._schema) * COLUMN_BYTES + 40 * self.batch_rows * self.cells / self.rows
        return not self.fits(budget) and in_batch > budget / 2

    def copy_in_tiles(self, dialect: Dialect, choose: Chooser, budget: int) -> Named:
        """Copy the numbers to a scratch file, a few columns at a time. Only the first rows are
        judged, so rows of totals are not looked for."""
        width = min(max(budget // 4 // COLUMN_BYTES, 1), MAX_TILE_COLUMNS)
        groups = [self._schema.names[group] for group in cut(len(self._schema), width)]
        head = next(typed_pieces([self._head(groups)], dialect, choose))
        places = {name: place for place, name in enumerate(head.names)}
        matrix = RawFile.scratch((self.rows, len(places)), self.dtype, fortran=True)

        def flag_others(found: Found) -> Array:
            return np.array([name not in places for name in found.heading])

        for group in groups:
            frames = (
                FrameColumns(batch.column_names, batch.columns, has_index=False)
                for part in self._parts
                for batch in self._batches(part, group, self.batch_rows)
            )
            tiles = typed_pieces(frames, replace(dialect, every_row=True), flag_others)
            for tile in tracked("reading", tiles, self.rows / self.batch_rows):
                if not tile.names:
                    break
                refuse_gap(tile.values, tile.place)
                rows = slice(int(tile.rows[0]), int(tile.rows[-1]) + 1)
                first = places[tile.names[0]]
                matrix[rows, first : first + len(tile.names)] = tile.values
        return Named(Sliced(matrix, str(self._path)), None, head.names, head.notes)

    def _head(self, groups: list[list[str]]) -> FrameColumns:
        """Read the first rows of all columns, a group at a time."""
        columns = []
        for group in groups:
            batches = (b for part in self._parts for b in self._batches(part, group, HEAD_ROWS))
            columns += next(batches).columns
        table = pa.Table.from_arrays(columns, schema=self._schema)
        return spread_vectors(frame_as_columns(table))

    def _batches(self, part: Part, names: list[str], rows: int) -> Iterator[pa.Table]:
        with pyarrow.parquet.ParquetFile(part.path, buffer_size=1 << 16, pre_buffer=False) as file:
            if set(file.schema_arrow.names) != set(self._schema.names):
                raise InputError(f"Its part {part.path.name} has other columns than the first.")
            for batch in file.iter_batches(rows, columns=names):
                if len(batch):
                    yield pa.Table.from_batches([batch]).select(names)

    def _with_partition(self, batch: pa.Table, part: Part) -> pa.Table:
        for name in self._partition_names:
            value = to_scalar(part.partition.get(name, ""))
            batch = batch.append_column(name, pa.repeat(value, len(batch)))
        return batch.replace_schema_metadata(self._schema.metadata)


def _count_cells(metadata: pyarrow.parquet.FileMetaData) -> int:
    """Count a file's entries, those inside vectors too."""
    nested = [
        j for j in range(metadata.num_columns) if metadata.schema.column(j).max_repetition_level
    ]
    groups = [metadata.row_group(i) for i in range(metadata.num_row_groups if nested else 0)]
    in_vectors = sum(group.column(j).num_values for group in groups for j in nested)
    return int(metadata.num_rows * metadata.num_columns + in_vectors)
