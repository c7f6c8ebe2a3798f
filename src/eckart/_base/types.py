"""Type names shared by every layer, and the two precisions the engine computes in."""

import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type DType = np.dtype[Any]

KERNEL_TYPES = "?fd" + np.typecodes["AllInteger"]  # the entries that compiled loops read


class Spread(NamedTuple):
    """A matrix's column means, and its Frobenius distance from them."""

    mean: Array
    distance: float


def is_a(A: object, module: str, name: str) -> bool:
    """``isinstance``, without an import: whoever holds such an object has imported its module."""
    return isinstance(A, getattr(sys.modules.get(module), name, ()))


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
