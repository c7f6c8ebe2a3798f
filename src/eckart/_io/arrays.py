"""From what users call a matrix to a numeric NumPy or SciPy one, or to a clear refusal."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from numbers import Number
from typing import Any, NoReturn

import numpy as np

from eckart._base.errors import InputError
from eckart._base.spans import row_batches
from eckart._base.types import Array, is_a, result_type


def is_sparse(A: object) -> bool:
    # Whoever holds a sparse matrix has imported SciPy; nobody else should pay for that.
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(A))


def is_linear_operator(A: object) -> bool:
    return is_a(A, "scipy.sparse.linalg", "LinearOperator")


def column_names(A: object) -> list[Any] | None:
    """The column names of a pandas or Polars frame."""
    return list(A.columns) if hasattr(A, "to_numpy") and hasattr(A, "columns") else None


def distinct_names(A: object) -> list[str] | None:
    """A frame's column names as text, if columns can be matched by them."""
    names = list(map(str, column_names(A) or ()))
    return names if names and len(set(names)) == len(names) else None


def with_gaps_as_nan(A: Any) -> Any:
    """A mask, None and pandas's NA all mean a missing cell."""
    if isinstance(A, np.ma.MaskedArray):
        return np.ma.filled(A.astype(result_type(A.dtype)), np.nan)
    if hasattr(A, "isna") and not all(isinstance(t, np.dtype) and t != "O" for t in A.dtypes):
        return A.astype(object).mask(A.isna(), np.nan)
    if isinstance(A, list | tuple) or (isinstance(A, np.ndarray) and A.dtype.kind == "O"):
        cells = np.array(A, object)
        return np.where(np.equal(cells, np.array(None)), np.nan, cells)
    return A.fill_null(np.nan) if hasattr(A, "fill_null") else A


def as_matrix(A: Any) -> Any:
    """A non-empty matrix of numbers; arrays, sparse matrices and operators are not copied."""
    if not is_sparse(A) and not is_linear_operator(A):
        A = as_numbers(A)
    require_matrix_shape(A.shape)
    return A


def require_matrix_shape(shape: tuple[int, ...]) -> None:
    if 0 in shape:
        raise InputError(f"The matrix is empty: its shape is {shape}. Give at least one entry.")
    if len(shape) != 2:
        remedy = "reshape(1, -1) for one row" if len(shape) < 2 else "reshape(len(A), -1)"
        raise InputError(f"A matrix has 2 dimensions, but the shape is {shape}. Use {remedy}.")


def as_numbers(A: Any) -> Any:
    """A numeric array of any shape, or a sparse matrix for a frame of sparse columns."""
    names = column_names(A)
    if names is not None:
        return _from_frame(A, names)
    if hasattr(A, "mask") and np.ma.is_masked(A):
        place = _place(np.unravel_index(np.argmax(A.mask), A.shape))
        raise InputError(f"The entry at {place} is masked. Fill masked entries with A.filled(...).")
    try:
        array = np.asarray(A)
    except ValueError as error:
        _refuse_ragged(A, error)
    if array.ndim == 0:
        raise InputError(f"Expected a matrix, but got the {type(A).__name__} {A!r:.60}.")
    if array.dtype.kind in "biufc":
        return array
    return _from_objects(np.array(A, dtype=object) if array.dtype.kind in "OUS" else array)


def _from_frame(frame: Any, names: list[Any]) -> Any:
    if names and hasattr(frame, "sparse") and all(t.fill_value == 0 for t in frame.dtypes):
        return frame.sparse.to_coo()
    kinds = [t.kind if hasattr(t, "kind") else _polars_kind(t) for t in frame.dtypes]
    if set(kinds) <= set("biufc") and (array := frame.to_numpy()).dtype.kind in "biufc":
        return array
    # Mixed, nullable and object columns make a frame of objects, so take them one at a time.
    columns = []
    for index, name in enumerate(names):
        column = np.asarray(frame.iloc[:, index] if hasattr(frame, "iloc") else frame[name])
        numeric = column.dtype.kind in "biufc"
        columns.append(column if numeric else _from_objects(column, f", column {name!r}"))
    return np.array(columns).T


def _polars_kind(dtype: Any) -> str:
    """Polars would turn a date beside numbers into a number without a word."""
    return "f" if dtype.is_float() or dtype.is_integer() else "O"


def _from_objects(array: Array, column: str = "") -> Array:
    """Fractions, Decimals and huge integers are numbers; text, dates and None are not."""
    any_complex = False
    for index, value in np.ndenumerate(array):
        if not isinstance(value, Number | np.bool_) or isinstance(value, np.timedelta64):
            if isinstance(value, list | tuple | np.ndarray) and not column:
                return np.asarray(as_numbers(array.tolist()))
            raise InputError(
                f"The entry at {_place(index)}{column} is {value!r:.40}, not a number. "
                "Convert it, fill it in, or leave its column out."
            )
        any_complex |= isinstance(value, complex | np.complexfloating)
    try:
        return array.astype(complex if any_complex else float)
    except OverflowError as error:
        raise InputError("An entry is above 1.8e308, the largest float. Scale it down.") from error


def _refuse_ragged(rows: Sequence[Any], error: ValueError) -> NoReturn:
    lengths = [len(row) if hasattr(row, "__len__") else 1 for row in rows]
    for index, length in enumerate(lengths):
        if length != lengths[0]:
            raise InputError(
                f"The rows are ragged: row {index} has {length} entries and row 0 has "
                f"{lengths[0]}. Give every row the same length."
            ) from None
    raise InputError(f"The input is not a matrix of numbers: {error}") from error


def _place(index: Sequence[Any]) -> str:
    return ", ".join(f"{axis} {i}" for axis, i in zip(("row", "column"), index, strict=False))


def _non_finite(A: Any) -> Iterator[tuple[int, int, Any]]:
    if is_sparse(A):
        entries = A.tocoo()
        for i in np.flatnonzero(~np.isfinite(entries.data)):
            yield entries.row[i], entries.col[i], entries.data[i]
        return
    for rows in row_batches(A):
        finite = np.isfinite(A[rows])
        for row, column in () if finite.all() else np.argwhere(~finite):
            yield rows.start + row, column, A[rows][row, column]


def require_finite(A: Any, origin: tuple[int, int] = (0, 0)) -> None:
    """``origin`` is where ``A`` starts in the matrix that it is a block of."""
    for row, column, value in _non_finite(A):
        refuse_non_finite(origin[0] + row, origin[1] + column, value)


def refuse_non_finite(row: int, column: int, value: complex) -> NoReturn:
    raise InputError(
        f"The entry at {_place((row, column))} (counting from 0) is "
        f"{'NaN' if np.isnan(value) else 'infinite'}. Fill it in, or drop its row or column."
    )
