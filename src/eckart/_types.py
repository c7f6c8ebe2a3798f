"""Type names shared by every layer, and the two precisions the engine computes in."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]


def single(dtype: DType) -> DType:
    return np.dtype(np.complex64 if dtype.kind == "c" else np.float32)


def double(dtype: DType) -> DType:
    return np.dtype(np.complex128 if dtype.kind == "c" else np.float64)


def result_type(dtype: DType) -> DType:
    """The type of the factors: single precision stays single, all else becomes double."""
    narrow = dtype.kind in "fc" and dtype.itemsize <= single(dtype).itemsize
    return single(dtype) if narrow else double(dtype)


def eps(dtype: DType) -> float:
    return float(np.finfo(dtype).eps)
