"""Work on many small matrices at once."""

from __future__ import annotations

from functools import cache
from typing import Any

import numba
import numpy as np

from eckart._kernels.compile import kernel
from eckart._types import Array, DType


def _invert(stack: Array, row: Array) -> None:
    size = stack.shape[1]
    for A in stack:
        for k in range(size):
            scale, A[k, k] = 1 / A[k, k], 1
            for j in range(size):
                row[j] = A[k, j] * scale
            for i in range(size):
                factor, A[i, k] = A[i, k], 0
                for j in range(size):
                    A[i, j] -= factor * row[j]
            for j in range(size):
                A[k, j] = row[j]


@cache
def _compiled(dtype: DType) -> Any:
    kind = numba.from_dtype(dtype)
    return kernel(_invert, numba.types.void(kind[:, :, ::1], kind[::1]))


def invert(stack: Array) -> None:
    """Positive definite matrices, in place, by Gauss and Jordan. LAPACK takes several times as
    long on ones of a few dozen rows."""
    _compiled(stack.dtype)(stack, np.empty(stack.shape[1], stack.dtype))
