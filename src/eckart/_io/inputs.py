"""From whatever a user calls a matrix to one whose shape and type are known."""

from __future__ import annotations

import math
import os
from typing import Any

import numpy as np

from eckart._base import memory
from eckart._base.devices import device_of, dtype_of, is_lazy, to_host
from eckart._base.errors import InputError
from eckart._base.types import Array, is_a, result_type
from eckart._io.arrays import (
    as_matrix,
    is_linear_operator,
    is_sparse,
    require_matrix_shape,
    with_gaps_as_nan,
)

_ON_DISK = ("h5py", "zarr", "anndata")


def dense_matrix(A: Any, gaps: bool = False) -> Array:
    """Whatever ``svd`` takes, as floats in this process's memory. Not to be written to."""
    A = open_input(with_gaps_as_nan(A) if gaps else A, None)
    dtype = result_type(dtype_of(A))
    if not isinstance(A, np.ndarray) or A.dtype != dtype:
        purpose = f"A dense {A.shape[0]:,} x {A.shape[1]:,} matrix"
        size = math.prod(A.shape) * dtype.itemsize
        memory.require(size, purpose, "Use eckart.svd, which needs none.")
    if is_linear_operator(A):
        raise InputError("This needs the entries, and a LinearOperator has none. Give an array.")
    A = A.load() if is_stored(A) else to_host(A)
    return np.asarray(A.toarray() if is_sparse(A) else A, dtype)


def is_elsewhere(A: Any) -> bool:
    """Whether ``A`` is on a disk, a cluster or a device, so that converting it would move it."""
    if type(A) is np.ndarray:
        return False
    named = isinstance(A, str | os.PathLike) or hasattr(A, "to_dask_array")
    return named or _is_on_disk(A) or is_stored(A) or is_lazy(A) or device_of(A) is not None


def _is_on_disk(A: object) -> bool:
    return isinstance(A, np.memmap) or type(A).__module__.partition(".")[0] in _ON_DISK


def is_stored(A: object) -> bool:
    return is_a(A, "eckart._io.stored.matrix", "StoredMatrix")


def open_input(A: Any, budget: int | None) -> Any:
    if isinstance(A, str | os.PathLike):
        from eckart._io.matrix import open_matrix

        A = open_matrix(A, budget=budget)
    elif _is_on_disk(A):
        from eckart._io.containers import as_stored

        A = as_stored(A)
    elif hasattr(A, "to_dask_array"):
        A = A.to_dask_array(lengths=True)
    if is_lazy(A):
        A = with_known_shape(A)
    elif not is_stored(A) and device_of(A) is None:
        return as_matrix(A)
    require_matrix_shape(tuple(A.shape))
    return A


def with_known_shape(A: Any) -> Any:
    return A.copy().compute_chunk_sizes() if any(map(math.isnan, A.shape)) else A
