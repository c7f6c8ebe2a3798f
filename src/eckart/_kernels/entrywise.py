"""Entry-by-entry work on contiguous rows, in one sweep where NumPy would make several."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from numba import types

from eckart._kernels.compile import kernel
from eckart._types import KERNEL_TYPES, Array, DType

_VECTOR = types.float64[::1]


def _rows_of(dtype: DType) -> Any:
    return types.Array(numba.from_dtype(dtype), 2, "C", readonly=True)


def _convert(A: Array, shift: Array, weight: Array, out: Array) -> None:
    for i in range(len(A)):
        for j in range(A.shape[1]):
            out[i, j] = (A[i, j] - shift[j]) * weight[j]


def _add_moments(A: Array, shift: Array, sums: Array, squares: Array) -> None:
    whole = len(A) // 4 * 4
    for i in range(0, whole, 4):  # four rows for each load and store of the sums
        for j in range(A.shape[1]):
            a, b = A[i, j] - shift[j], A[i + 1, j] - shift[j]
            c, d = A[i + 2, j] - shift[j], A[i + 3, j] - shift[j]
            sums[j] += (a + b) + (c + d)
            squares[j] += (a * a + b * b) + (c * c + d * d)
    for i in range(whole, len(A)):
        for j in range(A.shape[1]):
            a = A[i, j] - shift[j]
            sums[j] += a
            squares[j] += a * a


def takes(A: Array) -> bool:
    types_known = A.dtype.isnative and A.dtype.char in KERNEL_TYPES
    return bool(types_known and A.flags.c_contiguous and A.flags.aligned)


@cache
def converter(source: DType, target: DType) -> Callable[[Array, Array, Array, Array], None]:
    """``(A, shift, weight, out)``: ``out = (A - shift) * weight``, worked out in double."""
    out = _rows_of(target).copy(readonly=False)
    return kernel(_convert, types.void(_rows_of(source), _VECTOR, _VECTOR, out))


@cache
def moment_adder(source: DType) -> Callable[[Array, Array, Array, Array], None]:
    """``(A, shift, sums, squares)``: adds those of the columns of ``A - shift``."""
    return kernel(_add_moments, types.void(_rows_of(source), _VECTOR, _VECTOR, _VECTOR))
