"""From whatever a user calls a matrix to one whose shape and type are known."""

from __future__ import annotations

import math
import os
from dataclasses import replace
from typing import Any

import numpy as np

from eckart._base import memory
from eckart._base.devices import device_of, dtype_of, is_lazy, to_host
from eckart._base.errors import InputError
from eckart._base.origins import origins_of
from eckart._base.types import Array, is_a, result_type
from eckart._io.arrays import (
    as_matrix,
    as_numbers,
    is_linear_operator,
    is_sparse,
    require_matrix_shape,
    require_sound,
    with_gaps_as_nan,
)
from eckart._io.frames import column_names, is_dask_frame, row_labels
from eckart._io.named import Named

DISK_LIBRARIES = ("h5py", "zarr", "anndata")


def open_input(A: Any, budget: int | None, gaps: bool = False) -> Named:
    """Return the input as a matrix with a shape and a dtype, and leave it where it lies.

    That is a NumPy or SciPy matrix, a ``LinearOperator``, a `StoredMatrix`, or a Dask, torch or
    CuPy array. ``budget`` is the memory in bytes within which a file is read. Without ``gaps``,
    an entry that a file marks as missing is refused when it is read.
    """
    named = with_names(A, budget)
    A = named.matrix
    if is_dask_frame(A):
        A = A.to_dask_array(lengths=True)
    if is_lazy(A):
        A = _with_known_shape(A)
    elif is_stored(A):
        A = A if gaps else A._refusing_gaps()
    elif device_of(A) is None:
        A = as_matrix(A)
    require_matrix_shape(tuple(A.shape))
    return replace(named, matrix=A)


def with_names(A: Any, budget: int | None = None) -> Named:
    """Open what is on a disk, and find the names that the input has. Nothing is converted."""
    if isinstance(A, Named):
        return A
    # The readers are imported here, so that an array in memory does not wait for them.
    if isinstance(A, str | os.PathLike):
        from eckart._io.matrix import open_matrix

        named: Named = open_matrix(A, budget=budget)
        return replace(named, origins=origins_of(A))
    if _is_on_disk(A):
        from eckart._io.formats.containers import as_stored

        return replace(as_stored(A, budget), origins=origins_of(A))
    names = column_names(A)
    if names is None:
        return Named(A, origins=origins_of(A))
    return Named(A, row_labels(A), [str(name) for name in names])


def dense_matrix(A: Any, gaps: bool = False) -> Array:
    """Return whatever ``svd`` takes as floats in this process's memory, not to be written to.

    With ``gaps``, a missing cell becomes NaN where it would otherwise be refused.
    """
    A = with_names(A).matrix
    if gaps:
        A = with_gaps_as_nan(A)
    elif is_dask_frame(A):
        A = as_numbers(A)  # while its columns still have their names and types
    A = open_input(A, budget=None, gaps=gaps).matrix
    dtype = result_type(dtype_of(A))
    needs_copy = not isinstance(A, np.ndarray) or A.dtype != dtype
    if needs_copy:
        size = math.prod(A.shape) * dtype.itemsize
        purpose = f"A dense {A.shape[0]:,} x {A.shape[1]:,} matrix"
        memory.require(size, purpose, remedy="Use eckart.svd, which needs none.")
    if is_linear_operator(A):
        raise InputError("This needs the entries, and a LinearOperator has none. Give an array.")
    if is_lazy(A):
        A = A.compute()
        A = with_gaps_as_nan(A) if gaps else A
    A = A.load() if is_stored(A) else to_host(A)
    if is_sparse(A):
        require_sound(A)
        A = A.toarray()
    elif type(A) is not np.ndarray:
        A = as_numbers(A)  # which refuses a masked entry
    return np.asarray(A, dtype)


def is_elsewhere(A: Any) -> bool:
    """Whether ``A`` is on a disk, a cluster or a device, so that converting it would move it."""
    if type(A) is np.ndarray:  # the usual case is answered first
        return False
    on_disk = isinstance(A, str | os.PathLike) or _is_on_disk(A) or is_stored(A)
    on_cluster = is_lazy(A) or is_dask_frame(A)
    return on_disk or on_cluster or device_of(A) is not None


def is_stored(A: object) -> bool:
    """Whether ``A`` is a `StoredMatrix`, without importing that class."""
    return is_a(A, "eckart._io.stored.matrix", "StoredMatrix")


def _with_known_shape(A: Any) -> Any:
    """Return a Dask array with the sizes of its chunks computed, if they are unknown."""
    if not any(math.isnan(length) for length in A.shape):
        return A
    return A.copy().compute_chunk_sizes()  # which would otherwise change the user's array


def _is_on_disk(A: object) -> bool:
    """Whether ``A`` is a memory map, or an open object of a library for arrays on disk."""
    library = type(A).__module__.partition(".")[0]
    return isinstance(A, np.memmap) or library in DISK_LIBRARIES
