"""Data frames of every kind, as a matrix of numbers or as the columns of a table.

Narwhals recognises frames, runs lazy ones and converts them. Three kinds are read directly. pandas
frames and Arrow tables hold what Narwhals has no place for: repeated column names, row labels,
sparse columns, and blocks of columns. Dask frames need a plugin there, and are pandas frames once
they are computed. So only other kinds wait for Narwhals's import, which takes about 50 ms.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from eckart._base import memory
from eckart._base.errors import InputError
from eckart._base.spans import as_slice, row_batches
from eckart._base.types import NUMERIC_KINDS, Array, is_a
from eckart._io.entries import objects_as_numbers

if TYPE_CHECKING:
    import narwhals as nw

type Frame = Any
"""A frame of pandas, Polars, Arrow, Dask, or any other library that Narwhals knows."""

UNNAMED_INDEX = "__index_level_0__"  # what Arrow calls a pandas index that has no name


class FrameColumns(NamedTuple):
    """A frame taken apart into the columns of a table."""

    names: list[Any]
    columns: list[Any]
    """Each a NumPy vector of numbers, or something that Arrow can convert."""
    has_index: bool
    """Whether the first column holds the row labels."""
    values: Array | None = None
    """A row for each column, into which those that are NumPy vectors have been copied."""


def is_frame(A: object) -> bool:
    """Whether ``A`` is a data frame, eager or lazy."""
    # The class is asked, since reading a lazy frame's columns would resolve its query.
    if not hasattr(type(A), "columns"):
        return False
    if _is_pandas(A) or _is_arrow(A) or is_dask_frame(A):
        return True
    import narwhals as nw

    return isinstance(nw.from_native(A, pass_through=True), nw.DataFrame | nw.LazyFrame)


def is_dask_frame(A: object) -> bool:
    """Whether ``A`` is a Dask frame, the one kind that can be decomposed where it lies."""
    return is_a(A, "dask.dataframe", "DataFrame")


def column_names(A: Any) -> list[Any] | None:
    """Return a frame's column names without those of its row labels, or None if it is no frame."""
    if not is_frame(A):
        return None
    if _is_pandas(A) or is_dask_frame(A):
        return list(A.columns)
    if _is_arrow(A):
        return list(_without_index(A).column_names)
    return _wrap(A).collect_schema().names()


def row_labels(A: Any) -> Any:
    """Return a frame's index as it lies, or None if it has none or that only counts the rows."""
    if _is_arrow(A):
        places = _index_places(A)
        return A.column(places[0]) if places else None
    if not _is_pandas(A) and not is_dask_frame(A):
        return None
    index = A.index
    if is_dask_frame(A):  # each partition that is read from a file counts from 0
        counts = index.dtype.kind == "i"
    else:
        counts = is_a(index, "pandas", "RangeIndex") and (index.start, index.step) == (0, 1)
    return None if counts and index.name is None else index


def select_columns(frame: Frame, names: Sequence[Any]) -> Frame:
    """Return a frame of the same kind with the named columns, in that order."""
    uses = Counter(column_names(frame))
    for name in names:
        if uses[name] > 1:
            raise InputError(f"{uses[name]} columns are named {name!r}. Rename all but one.")
    if _is_pandas(frame) or is_dask_frame(frame):
        return frame[list(names)]
    if _is_arrow(frame):
        return frame.select(names)
    return _wrap(frame).select(names).to_native()


def has_text_column(A: object, name: str) -> bool:
    """Whether ``A`` is a frame with one column of this name, which starts with a string."""
    names = column_names(A) or []
    if names.count(name) != 1:
        return False
    column = select_columns(A, [name])
    if is_dask_frame(column):
        column = column.head(1, npartitions=-1)
    top = _wrap(column).head(1).lazy().collect()
    return len(top) == 1 and isinstance(top.item(), str)


def frame_as_numbers(frame: Frame, *, gaps: bool = False) -> Any:
    """Convert a frame to a NumPy array, or one of sparse columns to a SciPy matrix.

    A null in a column of numbers becomes NaN. With ``gaps`` so does one in a column of objects or
    booleans, which is otherwise refused, and the result is always dense.
    """
    frame = _in_memory(frame)
    if _is_arrow(frame):
        frame = _without_index(frame)
    if not gaps and _is_sparse(frame):
        return frame.sparse.to_coo()
    block = _as_one_block(frame)
    if block is not None:
        return block
    columns = [_column_as_numbers(cells, name, gaps=gaps) for name, cells in _named_columns(frame)]
    return np.array(columns).T


def frame_as_columns(frame: Frame) -> FrameColumns:
    """Take a frame apart into columns of any type, with its row labels first."""
    frame = _in_memory(frame)
    if _is_pandas(frame):
        return _pandas_columns(frame)
    if _is_arrow(frame):
        return _arrow_columns(frame)
    return _arrow_columns(_wrap(frame).to_arrow())


def _is_pandas(A: object) -> bool:
    return is_a(A, "pandas", "DataFrame")


def _is_arrow(A: object) -> bool:
    return is_a(A, "pyarrow", "Table")


def _wrap(frame: Frame) -> nw.DataFrame[Any]:
    """Hand a frame to Narwhals. A lazy one keeps only the methods that need no rows."""
    import narwhals as nw

    wrapped: nw.DataFrame[Any] = nw.from_native(frame)
    return wrapped


def _in_memory(frame: Frame) -> Frame:
    """Return a frame as an eager pandas, Arrow or Polars one. A lazy frame's query is run."""
    if _is_pandas(frame) or _is_arrow(frame):
        return frame
    if is_dask_frame(frame):
        return _gather(frame)
    import narwhals as nw

    wrapped = nw.from_native(frame)
    if isinstance(wrapped, nw.LazyFrame):
        wrapped = wrapped.collect()
    if wrapped.implementation.is_pandas_like():
        return wrapped.to_pandas()
    return wrapped.to_native()


def _gather(frame: Frame) -> Frame:
    """Compute a Dask frame, if it fits in memory."""
    size = 8 * len(frame) * len(frame.columns)
    memory.require(size, "Gathering the Dask frame", "Use eckart.svd, which leaves it in place.")
    gathered = frame.compute()
    index = gathered.index
    # In a frame that was read from files, each partition counts from 0. Those are no labels.
    if index.name is None and index.dtype.kind == "i" and not index.is_unique:
        return gathered.reset_index(drop=True)
    return gathered


def _is_sparse(frame: Frame) -> bool:
    """Whether this is a pandas frame whose columns all store their non-zero entries only."""
    if not _is_pandas(frame) or frame.empty:
        return False
    return all(
        is_a(dtype, "pandas", "SparseDtype") and dtype.fill_value == 0 for dtype in frame.dtypes
    )


def _as_one_block(frame: Frame) -> Array | None:
    """Let the frame's own library convert it in one call, if that gives numbers."""
    if _is_arrow(frame):
        return None  # it has no such call
    if _is_pandas(frame):
        numeric = all(dtype.kind in NUMERIC_KINDS for dtype in frame.dtypes)
    else:
        # Polars would turn a date beside numbers into a number without a word.
        dtypes = _wrap(frame).schema.dtypes()
        numeric = all(dtype.is_float() or dtype.is_integer() for dtype in dtypes)
    if not numeric:
        return None
    block: Array = frame.to_numpy()
    # Nullable columns, or booleans beside numbers, make pandas return objects.
    return block if block.dtype.kind in NUMERIC_KINDS else None


def _named_columns(frame: Frame) -> Iterable[tuple[Any, Any]]:
    """Pair each column of an eager frame with its name."""
    if _is_pandas(frame):
        return list(frame.items())
    if _is_arrow(frame):
        return zip(frame.column_names, frame.columns, strict=True)
    return [(column.name, column) for column in _wrap(frame).iter_columns()]


def _column_as_numbers(column: Any, name: object, *, gaps: bool) -> Array:
    """Convert one column, or refuse its first entry that is no number."""
    entries = _to_numpy(column)
    if entries.dtype.kind in NUMERIC_KINDS:
        return entries
    if gaps and entries.dtype == object:
        is_null = column.isna() if is_a(column, "pandas", "Series") else column.is_null()
        entries = np.where(_to_numpy(is_null), np.nan, entries)
    return objects_as_numbers(entries, where=f", column {name!r}")


def _to_numpy(column: Any) -> Array:
    """Convert a column of any library to a NumPy vector."""
    if is_a(column, "pyarrow", "ChunkedArray"):
        from eckart._io.arrow import to_numpy

        return to_numpy(column)
    return np.asarray(column)


def _index_places(table: Frame) -> list[int]:
    """Find the columns of an Arrow table in which a pandas index was stored."""
    names = table.column_names
    stored = (table.schema.pandas_metadata or {}).get("index_columns", [])
    return [names.index(name) for name in stored if name in names]


def _without_index(table: Frame) -> Frame:
    """Drop a stored pandas index from an Arrow table."""
    for place in sorted(_index_places(table), reverse=True):
        table = table.remove_column(place)
    return table


def _arrow_columns(table: Frame) -> FrameColumns:
    """Take an Arrow table apart, with a stored pandas index first."""
    index = _index_places(table)
    if index:
        others = [place for place in range(table.num_columns) if place not in index]
        table = table.select([*index, *others])
    names = ["" if name == UNNAMED_INDEX else name for name in table.column_names]
    return FrameColumns(names, table.columns, has_index=bool(index))


def _pandas_columns(frame: Frame) -> FrameColumns:
    """Take a pandas frame apart, and copy its plain numbers into one array.

    Columns of one type lie together in a block, and are copied together: taking them one by one
    would cost more than the SVD.
    """
    has_index = not _is_default_index(frame.index)
    columns: list[Any] = [None] * frame.shape[1]
    places_by_type = defaultdict(list)
    for place, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, np.dtype) and dtype.kind in "fiu":
            places_by_type[dtype].append(place)
        else:
            columns[place] = frame.iloc[:, place]

    index_rows = 1 if has_index else 0
    values = np.empty((index_rows + len(columns), len(frame)))
    for places in places_by_type.values():
        together = as_slice(places)
        block = frame.iloc[:, together].to_numpy()
        for place, column in zip(places, block.T, strict=True):
            columns[place] = column
        for rows in row_batches(block):
            values[index_rows:, rows][together] = block[rows].T

    names = list(frame.columns)
    if has_index:
        names.insert(0, frame.index.name or "")
        columns.insert(0, frame.index)
    return FrameColumns(names, columns, has_index, values)


def _is_default_index(index: Any) -> bool:
    """Whether a pandas index only counts the rows."""
    return index.name is None and np.array_equal(index, np.arange(len(index)))
