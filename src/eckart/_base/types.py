"""Type names shared by every layer, and the two precisions that the engine computes in."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type DType = np.dtype[Any]

NUMERIC_KINDS = "biufc"  # NumPy's kinds of boolean, integer, unsigned, float and complex
KERNEL_TYPES = "?fd" + np.typecodes["AllInteger"]  # the entries that compiled loops read


class Spread(NamedTuple):
    """A matrix's column means, and its Frobenius distance from them."""

    mean: Array
    distance: float


def is_a(A: object, module: str, name: str) -> bool:
    """Whether ``A`` is an instance of the class ``module.name``, without importing that module.

    Whoever holds such an object has imported the module already.
    """
    cls = getattr(sys.modules.get(module), name, None)
    return cls is not None and isinstance(A, cls)


def single(dtype: DType) -> DType:
    """Return the single-precision type, real or complex as ``dtype`` is."""
    return np.dtype(np.complex64 if dtype.kind == "c" else np.float32)


def double(dtype: DType) -> DType:
    """Return the double-precision type, real or complex as ``dtype`` is."""
    return np.dtype(np.complex128 if dtype.kind == "c" else np.float64)


def result_type(dtype: DType) -> DType:
    """Return the type of the factors: half and single precision give single, all else double."""
    narrow = dtype.kind in "fc" and dtype.itemsize <= single(dtype).itemsize
    return single(dtype) if narrow else double(dtype)


def eps(dtype: DType) -> float:
    """Return the gap between 1 and the next number of this type."""
    return float(np.finfo(dtype).eps)
