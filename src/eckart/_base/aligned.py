"""Arrays that start on the boundary of a cache line or of a huge page."""

from __future__ import annotations

from typing import Literal

import numpy as np

from eckart._base.types import Array, DType

CACHE_LINE = 64  # bytes
HUGE_PAGE = 1 << 21  # bytes


def aligned(shape: tuple[int, int], dtype: DType, order: Literal["C", "F"] = "C") -> Array:
    """Allocate an empty array in which a row of 64 bytes is one cache line, and not two halves.

    A large array gets whole huge pages, which NumPy asks for from 4 MiB on. They are five times
    quicker to touch for the first time than ordinary pages.
    """
    size = shape[0] * shape[1] * dtype.itemsize
    unit = HUGE_PAGE if size >= HUGE_PAGE // 2 else CACHE_LINE
    whole_units = size + (-size) % unit
    buffer = np.empty(whole_units + unit, np.uint8)  # one more, to have room to start late
    offset = (-buffer.ctypes.data) % unit
    return np.ndarray(shape, dtype, buffer, offset, order=order)
