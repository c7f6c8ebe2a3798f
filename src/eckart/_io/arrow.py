"""Conversions to and from Arrow that do not import pandas.

Wherever pandas is installed, Arrow imports it to ask whether a value is one of pandas's, and that
takes longer than a small command does. It does so in ``pa.array``, ``pa.scalar`` and ``to_numpy``,
whatever types are given, and so in every call that is handed a Python or NumPy value where it
expects its own: ``filter(mask)``, ``take(rows)``, ``fill_null("")``, ``pc.equal(column, 0)``.
Convert such values here first. Numbers, booleans and text go through their buffers; anything
rarer is left to Arrow.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from eckart._base.types import Array

MAX_STRING_BYTES = 2**31 - 1  # the offsets of an Arrow string array have 32 bits


def to_arrow(values: Array | Sequence[object] | pa.Array) -> pa.Array:
    """Convert a NumPy vector or a list to an Arrow array, as ``pa.array`` does.

    What is Arrow's already is returned as it is.
    """
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype.kind in "biuf":
        return _from_numbers(values)
    if isinstance(values, list | tuple) and set(map(type, values)) <= {str}:
        return _from_strings(values)
    return pa.array(values)


def to_scalar(value: str | float) -> pa.Scalar:
    """Convert a string, number or boolean to an Arrow scalar, as ``pa.scalar`` does."""
    values = [value] if isinstance(value, str) else np.array([value])
    return to_arrow(values)[0]


def to_numpy(column: pa.Array | pa.ChunkedArray) -> Array:
    """Convert an Arrow array to a NumPy vector, which may be a read-only view of it.

    Numbers with nulls among them become floats, with NaN for null.
    """
    if isinstance(column, pa.ChunkedArray):
        column = _as_one_chunk(column)
    kind = column.type
    if pa.types.is_floating(kind) or pa.types.is_integer(kind):
        return np.from_dlpack(_with_nulls_as_nan(column))
    if pa.types.is_boolean(kind) and not column.null_count:
        return np.from_dlpack(column.cast(pa.uint8())).astype(bool)
    if pa.types.is_timestamp(kind) and not column.null_count:
        return np.from_dlpack(column.view(pa.int64())).view(f"datetime64[{kind.unit}]")
    return np.asarray(column.to_numpy(zero_copy_only=False))


def _from_numbers(values: Array) -> pa.Array:
    """Wrap a vector of numbers or booleans. Contiguous numbers are not copied."""
    native = values.dtype.newbyteorder("=")
    if native.kind == "b":
        data = np.packbits(values, bitorder="little")
    else:
        data = np.ascontiguousarray(values, native)
    buffers = [None, pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.from_numpy_dtype(native), len(values), buffers)


def _from_strings(texts: Sequence[str]) -> pa.Array:
    """Lay strings end to end in UTF-8, with the offset at which each starts."""
    joined = "".join(texts)
    data = joined.encode()
    if len(data) > MAX_STRING_BYTES:
        return pa.array(texts)  # which cuts them into chunks
    encoded = texts if joined.isascii() else map(str.encode, texts)
    lengths = np.fromiter(map(len, encoded), np.int32, len(texts))
    offsets = np.zeros(len(texts) + 1, np.int32)
    np.cumsum(lengths, out=offsets[1:])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)


def _as_one_chunk(column: pa.ChunkedArray) -> pa.Array:
    """Join the chunks. ``combine_chunks`` copies a single one, and imports pandas for none."""
    if column.num_chunks == 0:
        return pa.nulls(0, column.type)
    if column.num_chunks == 1:
        return column.chunk(0)
    return column.combine_chunks()


def _with_nulls_as_nan(numbers: pa.Array) -> pa.Array:
    """Put NaN in place of each null, for which integers must become floats."""
    if not numbers.null_count:
        return numbers
    if pa.types.is_integer(numbers.type):
        numbers = numbers.cast(pa.float64(), safe=False)
    return numbers.fill_null(to_scalar(np.nan).cast(numbers.type))
