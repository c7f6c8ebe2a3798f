"""Entry-by-entry work on a dense matrix, in one sweep where NumPy would make several.

The kernels read a C-contiguous ``M``, whose rows are called runs. Where the user's matrix is
stored by columns, ``M`` is its transpose, and a run is one of its columns.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import numba
from numba import types

from eckart._base.types import KERNEL_TYPES, Array, DType
from eckart._engine.kernels.compile import kernel

BAND = 16  # runs that are transposed together, and fill a cache line of the result

_VECTOR = types.float64[::1]


def takes(M: Array) -> bool:
    """Return whether the kernels can read ``M`` as it is."""
    known_type = M.dtype.isnative and M.dtype.char in KERNEL_TYPES
    return bool(known_type and M.flags.c_contiguous and M.flags.aligned)


@cache
def converter(source: DType, target: DType) -> Callable[..., None]:
    """Compile `_convert` for an ``M`` of type ``source`` and an ``out`` of type ``target``."""
    signature = types.void(
        _input(source), types.intp, _VECTOR, _VECTOR, types.boolean, _output(target)
    )
    return kernel(_convert, signature)


@cache
def transposer(dtype: DType) -> Callable[[Array, Array], None]:
    """Compile `_transpose` for matrices of this type."""
    return kernel(_transpose, types.void(_input(dtype), _output(dtype)))


@cache
def moment_adder(source: DType) -> Callable[[Array, Array, Array, Array], None]:
    """Compile `_add_moments` for an ``M`` of type ``source``."""
    return kernel(_add_moments, types.void(_input(source), _VECTOR, _VECTOR, _VECTOR))


def _input(dtype: DType) -> types.Array:
    """Numba's type for a matrix that is only read. A writable array passes as one too."""
    return types.Array(numba.from_dtype(dtype), 2, "C", readonly=True)


def _output(dtype: DType) -> types.Array:
    return types.Array(numba.from_dtype(dtype), 2, "C")


def _convert(M: Array, first: int, shift: Array, weight: Array, across: bool, out: Array) -> None:
    """Fill ``out`` from ``(M[:, first:] - shift) * weight``, worked out in double precision.

    ``shift`` and ``weight`` go along the runs, or with ``across`` have an entry for each run.
    """
    for i in range(len(M)):
        run = M[i, first:]
        if across:
            run_shift = shift[i]
            run_weight = weight[i]
            for j in range(out.shape[1]):
                out[i, j] = (run[j] - run_shift) * run_weight
        else:
            for j in range(out.shape[1]):
                out[i, j] = (run[j] - shift[j]) * weight[j]


def _transpose(M: Array, out: Array) -> None:
    """Write ``M.T`` into ``out``, a band of runs at a time."""
    for top in range(0, len(M), BAND):
        band = M[top : top + BAND]
        for j in range(M.shape[1]):
            line = out[j, top:]
            for i in range(len(band)):
                line[i] = band[i, j]


def _add_moments(M: Array, shift: Array, sums: Array, squares: Array) -> None:
    """Add the column sums of ``M - shift`` to ``sums``, and those of its square to ``squares``."""
    tail_start = len(M) // 4 * 4
    for i in range(0, tail_start, 4):  # four rows for each load and store of the sums
        for j in range(M.shape[1]):
            a = M[i, j] - shift[j]
            b = M[i + 1, j] - shift[j]
            c = M[i + 2, j] - shift[j]
            d = M[i + 3, j] - shift[j]
            sums[j] += (a + b) + (c + d)
            squares[j] += (a * a + b * b) + (c * c + d * d)
    for i in range(tail_start, len(M)):
        for j in range(M.shape[1]):
            a = M[i, j] - shift[j]
            sums[j] += a
            squares[j] += a * a
