"""Entry-by-entry work on contiguous runs of memory, in one sweep where NumPy would make several.

A run is a row of ``M``. Vectors go along the runs, or with ``across`` have an entry for each run.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from numba import types

from eckart._base.types import KERNEL_TYPES, Array, DType
from eckart._engine.kernels.compile import kernel

_VECTOR = types.float64[::1]
BAND = 16  # runs that are transposed together, and fill a cache line of the result


def _runs_of(dtype: DType) -> Any:
    return types.Array(numba.from_dtype(dtype), 2, "C", readonly=True)


def _convert(M: Array, first: int, shift: Array, weight: Array, across: bool, out: Array) -> None:
    for i in range(len(M)):
        run = M[i, first:]
        if across:
            less, times = shift[i], weight[i]
            for j in range(out.shape[1]):
                out[i, j] = (run[j] - less) * times
        else:
            for j in range(out.shape[1]):
                out[i, j] = (run[j] - shift[j]) * weight[j]


def _transpose(M: Array, out: Array) -> None:
    for top in range(0, len(M), BAND):
        band = M[top : top + BAND]
        for j in range(M.shape[1]):
            line = out[j, top:]
            for i in range(len(band)):
                line[i] = band[i, j]


def _add_moments(M: Array, shift: Array, sums: Array, squares: Array) -> None:
    whole = len(M) // 4 * 4
    for i in range(0, whole, 4):  # four rows for each load and store of the sums
        for j in range(M.shape[1]):
            a, b = M[i, j] - shift[j], M[i + 1, j] - shift[j]
            c, d = M[i + 2, j] - shift[j], M[i + 3, j] - shift[j]
            sums[j] += (a + b) + (c + d)
            squares[j] += (a * a + b * b) + (c * c + d * d)
    for i in range(whole, len(M)):
        for j in range(M.shape[1]):
            a = M[i, j] - shift[j]
            sums[j] += a
            squares[j] += a * a


def takes(M: Array) -> bool:
    types_known = M.dtype.isnative and M.dtype.char in KERNEL_TYPES
    return bool(types_known and M.flags.c_contiguous and M.flags.aligned)


@cache
def converter(source: DType, target: DType) -> Callable[..., None]:
    """``(M, first, shift, weight, across, out)``: ``out = (M[:, first:] - shift) * weight`` as far
    as it reaches, worked out in double."""
    out = _runs_of(target).copy(readonly=False)
    signature = types.void(_runs_of(source), types.intp, _VECTOR, _VECTOR, types.boolean, out)
    return kernel(_convert, signature)


@cache
def transposer(dtype: DType) -> Callable[[Array, Array], None]:
    return kernel(_transpose, types.void(_runs_of(dtype), _runs_of(dtype).copy(readonly=False)))


@cache
def moment_adder(source: DType) -> Callable[[Array, Array, Array, Array], None]:
    """``(M, shift, sums, squares)``: adds those of the columns of ``M - shift``."""
    return kernel(_add_moments, types.void(_runs_of(source), _VECTOR, _VECTOR, _VECTOR))
