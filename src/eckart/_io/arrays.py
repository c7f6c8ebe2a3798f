"""From what users call a matrix to a numeric NumPy or SciPy one, or to a clear refusal."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from eckart._base.errors import InputError
from eckart._base.spans import row_batches
from eckart._base.types import NUMERIC_KINDS, Array, is_a, result_type
from eckart._io.entries import objects_as_numbers, place_of
from eckart._io.frames import frame_as_numbers, is_frame


def is_sparse(A: object) -> bool:
    """Whether ``A`` is a SciPy sparse matrix or array."""
    # Whoever holds a sparse matrix has imported SciPy; nobody else should pay for that.
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(A))


def is_linear_operator(A: object) -> bool:
    """Whether ``A`` is a SciPy ``LinearOperator``."""
    return is_a(A, "scipy.sparse.linalg", "LinearOperator")


def as_matrix(A: Any) -> Any:
    """Return a non-empty matrix of numbers. What is one already is not copied."""
    if hasattr(A, "matvec") and hasattr(A, "shape"):
        from scipy.sparse.linalg import aslinearoperator

        A = aslinearoperator(A)
    elif not is_sparse(A):
        A = as_numbers(A)
    require_matrix_shape(A.shape)
    return A


def require_matrix_shape(shape: tuple[int, ...]) -> None:
    """Refuse a shape that is empty, or has other than two dimensions."""
    if 0 in shape:
        raise InputError(f"The matrix is empty: its shape is {shape}. Give at least one entry.")
    if len(shape) != 2:
        remedy = "reshape(1, -1) for one row" if len(shape) < 2 else "reshape(len(A), -1)"
        raise InputError(f"A matrix has 2 dimensions, but the shape is {shape}. Use {remedy}.")


def require_sound(A: Any) -> None:
    """Refuse a sparse matrix whose indices point outside it, since SciPy's loops trust them."""
    if not is_sparse(A) or not hasattr(A, "indptr"):  # the other formats check when they are made
        return
    try:
        if (A.indptr[1:] < A.indptr[:-1]).any():  # which SciPy overlooks if the last one is 0
            raise ValueError("indptr must not decrease")
        A.check_format()
    except ValueError as error:
        raise InputError(
            f"The sparse matrix is damaged: its indices or indptr do not fit its shape ({error})."
        ) from None


def as_numbers(A: Any) -> Any:
    """Return a numeric array of any shape, or a sparse matrix for a frame of sparse columns."""
    if is_frame(A):
        return frame_as_numbers(A)
    # Only what has a mask is handed to numpy.ma, which is imported on first use.
    if hasattr(A, "mask") and np.ma.is_masked(A):
        place = place_of(np.unravel_index(np.argmax(A.mask), A.shape))
        raise InputError(f"The entry at {place} is masked. Fill masked entries with A.filled(...).")
    array = _to_array(A)
    if _holds_sequences(array):
        array = _to_array(array.tolist())
    if array.dtype.kind in NUMERIC_KINDS:
        return array
    return objects_as_numbers(array)


def with_gaps_as_nan(A: Any) -> Any:
    """Put NaN in each missing cell, whether a mask, None or a frame's null marks it."""
    if isinstance(A, np.ma.MaskedArray):
        return np.ma.filled(A.astype(result_type(A.dtype)), np.nan)
    if is_frame(A):
        return frame_as_numbers(A, gaps=True)
    holds_objects = isinstance(A, np.ndarray) and A.dtype == object
    if holds_objects or isinstance(A, list | tuple):
        cells = np.array(A, object)
        is_none = np.equal(cells, np.array(None))
        return np.where(is_none, np.nan, cells)
    return A


def require_finite(A: Any, origin: tuple[int, int] = (0, 0)) -> None:
    """Refuse the first entry that is NaN or infinite.

    ``origin`` is where ``A`` starts in the matrix that it is a block of.
    """
    top, left = origin
    if is_sparse(A):
        entries = A.tocoo()
        finite = np.isfinite(entries.data)
        if not finite.all():
            first = finite.argmin()
            row = top + entries.row[first]
            column = left + entries.col[first]
            refuse_non_finite(row, column, entries.data[first])
        return
    for rows in row_batches(A):
        batch = A[rows]
        finite = np.isfinite(batch)
        if not finite.all():
            row, column = np.argwhere(~finite)[0]
            refuse_non_finite(top + rows.start + row, left + column, batch[row, column])


def refuse_non_finite(row: int, column: int, value: complex) -> NoReturn:
    """Raise the error for an entry that is NaN or infinite."""
    raise InputError(
        f"The entry at {place_of((row, column))} (counting from 0) is "
        f"{'NaN' if np.isnan(value) else 'infinite'}. Fill it in, or drop its row or column."
    )


def _to_array(A: Any) -> Array:
    """Convert to an array of any type, and refuse ragged rows or a single value."""
    try:
        array = np.asarray(A)
    except ValueError as error:
        _refuse_ragged(A, error)
    if array.ndim == 0:
        raise InputError(f"Expected a matrix, but got the {type(A).__name__} {A!r:.60}.")
    if array.dtype.kind in "US":  # one string has made text of every number beside it
        return np.array(A, dtype=object)
    return array


def _holds_sequences(array: Array) -> bool:
    """Whether an array has sequences as entries, as a column with a list for each row does."""
    if array.dtype != object:
        return False
    types = set(map(type, array.flat))
    return any(issubclass(each, list | tuple | np.ndarray) for each in types)


def _refuse_ragged(rows: Sequence[Any], error: ValueError) -> NoReturn:
    """Name the first row of another length, which is most often why NumPy raised ``error``."""
    lengths = [len(row) if hasattr(row, "__len__") else 1 for row in rows]
    for index, length in enumerate(lengths):
        if length != lengths[0]:
            raise InputError(
                f"The rows are ragged: row {index} has {length} entries and row 0 has "
                f"{lengths[0]}. Give every row the same length."
            ) from None
    raise InputError(f"The input is not a matrix of numbers: {error}") from error
