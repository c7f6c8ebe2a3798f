"""Taking arguments as NumPy and SciPy do, and refusing what they refuse."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from eckart._base.devices import is_lazy
from eckart._base.errors import InputError
from eckart._base.types import Array, DType, is_a, result_type
from eckart._engine.stacks.runs import Job, for_each_matrix

LAPACK_TYPES = "fdFD"


class NonFiniteError(LinAlgError, InputError):
    """A matrix holds NaN or infinity.

    Attributes
    ----------
    bad : ndarray of bool
        Which matrices of the stack do.
    result : tuple of ndarray
        The call's results, in which those matrices have NaN (or a rank of -1) and all others
        their right answer.

    Examples
    --------
    >>> stack = np.array([np.eye(2), np.full((2, 2), np.nan)])
    >>> try:
    ...     eckart.linalg.svdvals(stack)
    ... except eckart.linalg.NonFiniteError as error:
    ...     print(error.bad, error.result[0].tolist())
    [False  True] [[1.0, 1.0], [nan, nan]]
    """

    __module__ = "eckart.linalg"
    bad: Array
    result: tuple[Array, ...]


def is_array_like(a: object) -> bool:
    """Whether NumPy makes an array of ``a``, and it is not only for the engine to open."""
    if type(a) is np.ndarray:
        return True
    is_operator = hasattr(a, "matvec")
    is_sparse = is_a(a, "scipy.sparse", "sparray") or is_a(a, "scipy.sparse", "spmatrix")
    is_stored = isinstance(a, str | os.PathLike) or type(a).__module__.startswith("eckart.")
    return not (is_operator or is_sparse or is_stored)


def is_streamed(a: object) -> bool:
    """Whether ``a`` is one matrix that should not be made into an array if that can be avoided."""
    if not is_array_like(a):
        return True
    if type(a) is np.ndarray or getattr(a, "ndim", None) != 2:
        return False
    library = type(a).__module__.partition(".")[0]
    return isinstance(a, np.memmap) or library in ("h5py", "zarr") or is_lazy(a)


def numpy_matrices(a: Any, hermitian: bool = False) -> Array:
    """Return a matrix or a stack in the type that ``numpy.linalg`` gives its results."""
    A = _as_array(a)
    if A.ndim < 2:
        raise LinAlgError(f"A matrix has two dimensions, and a stack more, but this has {A.ndim}.")
    if A.dtype.char not in LAPACK_TYPES or not A.dtype.isnative:
        A = A.astype(numpy_type(A.dtype))
    if hermitian:
        if A.shape[-1] != A.shape[-2]:
            raise LinAlgError(f"A Hermitian matrix is square, but the shape is {A.shape}.")
        A = _from_lower_triangle(A)
    return A


def numpy_type(dtype: DType) -> DType:
    """Return the type of NumPy's results for this type of entries."""
    if dtype.kind in "biu":
        return np.dtype(np.float64)
    if dtype.char not in LAPACK_TYPES:
        raise TypeError(f"array type {dtype.name} is unsupported in linalg. Convert it to float64.")
    return np.dtype(dtype.char)


def scipy_matrices(a: Any) -> Array:
    """Do the same for ``scipy.linalg``, where the narrow integers give single precision."""
    A = _as_array(a)
    if A.ndim < 2 or A.dtype.kind not in "biufc":
        raise InputError(f"A matrix of numbers is needed, not {A.dtype} of shape {A.shape}.")
    if A.dtype.char in LAPACK_TYPES and A.dtype.isnative:
        return A
    return A.astype(result_type(np.promote_types(A.dtype, np.float32)))


def like(given: Any, result: Array) -> Any:
    """Give a result the class of a ``numpy.matrix`` or the like, as NumPy does."""
    if type(given) is np.ndarray or not hasattr(given, "__array_wrap__"):
        return result
    return given.__array_wrap__(result)


def over_stack(
    job: Job,
    A: Array,
    arguments: Sequence[Array] = (),
    hermitian: bool = False,
    full_matrices: bool = False,
) -> tuple[Array, ...]:
    """Run a job on each matrix. If some are not finite, the error holds the others' results."""
    try:
        return for_each_matrix(job, A, arguments, hermitian, full_matrices)
    except LinAlgError:
        bad = ~np.isfinite(A).all(axis=(-2, -1))
        if not bad.any():
            raise
    mended = np.where(bad[..., None, None], 0, A)
    results = for_each_matrix(job, mended, arguments, hermitian, full_matrices)
    results = tuple(np.array(result) for result in results)
    for result in results:
        result[bad] = -1 if result.dtype.kind == "i" else np.nan
    raise non_finite(bad, results)


def non_finite(bad: Array, results: tuple[Array, ...]) -> NonFiniteError:
    """Make the error for the matrices that are ``bad``."""
    if bad.ndim == 0:
        error = NonFiniteError("SVD did not converge: the matrix must not contain infs or NaNs.")
    else:
        error = NonFiniteError(
            f"SVD did not converge: a matrix must not contain infs or NaNs, and {bad.sum():,} of "
            f"{bad.size:,} do. The first is at {np.argwhere(bad)[0].tolist()}. This error's .bad "
            "marks them, and its .result has the answers for the others."
        )
    error.bad = bad
    error.result = results
    return error


def _as_array(a: Any) -> Array:
    if is_array_like(a):
        return np.asarray(a)
    from eckart._io.inputs import dense_matrix

    return dense_matrix(a)


def _from_lower_triangle(A: Array) -> Array:
    """Return the Hermitian matrices that LAPACK would take these for."""
    size = A.shape[-1]
    mirrored = np.where(np.tri(size, dtype=bool), A, A.conj().mT)
    if A.dtype.kind == "c":
        mirrored.imag[..., range(size), range(size)] = 0
    return mirrored
