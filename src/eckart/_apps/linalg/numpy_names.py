"""The six functions of ``numpy.linalg``."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.linalg import LinAlgError
from numpy.linalg import cond as numpy_cond
from numpy.linalg import lstsq as numpy_lstsq
from numpy.typing import ArrayLike

from eckart._apps.linalg.inputs import (
    NonFiniteError,
    is_streamed,
    like,
    numpy_matrices,
    numpy_type,
    over_stack,
)
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._engine.stacks.methods import Engine, Lapack

NO_VALUE: Any = np._NoValue
PINV_RCOND = 1e-15


class SVDResult(NamedTuple):
    """What `svd` returns.

    Attributes
    ----------
    U, S, Vh : ndarray
        The left vectors as columns, the values in descending order, and the right vectors as rows.

    Examples
    --------
    >>> eckart.linalg.svd([[3, 0], [0, 4]]).S
    array([4., 3.])
    """

    U: Array
    S: Array
    Vh: Array


SVDResult.__module__ = "eckart.linalg"


def svd(
    a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    """Compute the whole SVD of a matrix, or of each in a stack, as ``numpy.linalg.svd`` does.

    Parameters
    ----------
    a : array of shape (..., M, N)
        Real or complex.
    full_matrices : bool, default True
        Square ``U`` and ``Vh``, or else only the ``min(M, N)`` vectors that have a value.
    compute_uv : bool, default True
        If False, only the values are returned.
    hermitian : bool, default False
        Take each matrix to be Hermitian, and read only its lower triangle.

    Returns
    -------
    SVDResult or ndarray
        ``U, S, Vh``; or ``S`` alone.

    Raises
    ------
    LinAlgError
        If ``a`` has fewer than two dimensions. For NaN or infinity it is a `NonFiniteError`.

    Examples
    --------
    >>> U, S, Vh = eckart.linalg.svd(np.ones((1000, 3, 2)))
    >>> U.shape, S.shape, Vh.shape
    ((1000, 3, 3), (1000, 2), (1000, 2, 2))
    """
    A = numpy_matrices(a, hermitian)
    if not compute_uv:
        return over_stack(_values, A, (), hermitian)[0]
    job = _full_svd if full_matrices else _thin_svd
    U, s, Vt = over_stack(job, A, (), hermitian, full_matrices)
    return SVDResult(U, s, Vt) if A is a else SVDResult(like(a, U), s, like(a, Vt))


def svdvals(x: ArrayLike, /) -> Array:
    """Compute every singular value, as ``numpy.linalg.svdvals`` does.

    Parameters
    ----------
    x : array of shape (..., M, N)
        Or one matrix that is sparse or on a disk, which is read in blocks.

    Returns
    -------
    ndarray of shape (..., min(M, N))
        In descending order.

    Examples
    --------
    >>> eckart.linalg.svdvals([[3, 0], [4, 5]]).round(4)
    array([6.7082, 2.2361])
    """
    if is_streamed(x):
        from eckart._engine.triangle import values_of

        return values_of(x)
    return over_stack(_values, numpy_matrices(x))[0]


def pinv(
    a: ArrayLike,
    rcond: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = NO_VALUE,
) -> Array:
    """Compute the Moore-Penrose pseudo-inverse, as ``numpy.linalg.pinv`` does.

    Parameters
    ----------
    a : array of shape (..., M, N)
        Real or complex.
    rcond : float or array of shape (...), default 1e-15
        Values up to this share of the largest count as zero.
    hermitian : bool, default False
        Take each matrix to be Hermitian.
    rtol : float or array of shape (...), optional
        The same as ``rcond``, except that None means ``max(M, N) * eps``.

    Returns
    -------
    ndarray of shape (..., N, M)

    Examples
    --------
    >>> eckart.linalg.pinv([[2, 0, 0], [0, 4, 0]]).T
    array([[0.5 , 0.  , 0.  ],
           [0.  , 0.25, 0.  ]])
    """
    A = numpy_matrices(a, hermitian)
    if rtol is not NO_VALUE:
        if rcond is not None:
            raise InputError("`rtol` and `rcond` can't be both set. Give only one of them.")
        rcond = _default_share(A.shape, A.dtype) if rtol is None else rtol
    share = np.asarray(PINV_RCOND if rcond is None else rcond)
    [inverse] = over_stack(_pseudo_inverse, A, [share], hermitian)
    result: Array = like(a, inverse)
    return result


def lstsq(a: ArrayLike, b: ArrayLike, rcond: float | None = None) -> tuple[Any, Any, Any, Array]:
    """Find the shortest x that minimises ``|a x - b|``, as ``numpy.linalg.lstsq`` does.

    Parameters
    ----------
    a : array of shape (M, N)
        Or a matrix that is sparse or on a disk, which is read in blocks.
    b : array of shape (M,) or (M, K)
        One right-hand side, or one in each column.
    rcond : float, optional
        Values up to this share of the largest count as zero. By default ``max(M, N) * eps64``.

    Returns
    -------
    x : ndarray of shape (N,) or (N, K)
    residuals : ndarray of shape (K,)
        Each column's sum of squares. It is empty unless ``M > N`` and the rank is N.
    rank : int
    s : ndarray
        Every singular value of ``a``.

    Examples
    --------
    >>> x, residuals, rank, s = eckart.linalg.lstsq([[1, 0], [1, 1], [1, 2]], [1, 2, 6])
    >>> x.round(4), residuals.round(4)
    (array([0.5, 2.5]), array([1.5]))
    """
    A: Any = a
    if not is_streamed(a):
        A = np.asarray(a)
        if A.ndim != 2 or not Engine.suits_triangle(*A.shape) or not np.isfinite(A).all():
            return numpy_lstsq(A, b, rcond)  # type: ignore[arg-type]
        A = numpy_matrices(A)
    from eckart._engine.triangle import least_squares

    B = np.asarray(b)
    if B.ndim not in (1, 2):
        raise LinAlgError(f"b must have one or two dimensions, but its shape is {B.shape}.")
    columns = B[:, None] if B.ndim == 1 else B
    x, residuals, rank, s = least_squares(A, columns.astype(numpy_type(B.dtype), copy=False), rcond)
    return like(b, x[:, 0] if B.ndim == 1 else x), like(b, residuals), np.int32(rank), s


def matrix_rank(
    A: ArrayLike,
    tol: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = None,
) -> Any:
    """Count the singular values above a threshold, as ``numpy.linalg.matrix_rank`` does.

    Parameters
    ----------
    A : array of shape (..., M, N) or (M,)
        Or one matrix that is sparse or on a disk.
    tol : float or array of shape (...), optional
        The threshold itself.
    hermitian : bool, default False
        Take each matrix to be Hermitian.
    rtol : float or array of shape (...), optional
        The threshold as a share of the largest value. By default ``max(M, N) * eps``.

    Returns
    -------
    int or ndarray of shape (...)

    Examples
    --------
    >>> eckart.linalg.matrix_rank([[[1, 2], [2, 4]], [[1, 2], [3, 4]]])
    array([1, 2])
    """
    if tol is not None and rtol is not None:
        raise InputError("`tol` and `rtol` can't be both set. Give only one of them.")

    def count_above(s: Array, shape: tuple[int, ...], largest: Array) -> Any:
        if tol is not None:
            threshold = np.asarray(tol)
        else:
            threshold = largest * (_default_share(shape, s.dtype) if rtol is None else rtol)
        return np.count_nonzero(s > threshold[..., None], axis=-1)

    if is_streamed(A):
        from eckart._apps.linalg.ends import streamed_rank

        return streamed_rank(A, count_above)
    matrices = np.asarray(A)
    if matrices.ndim < 2:
        return int(matrices.any())
    s = svd(matrices, compute_uv=False, hermitian=hermitian)
    largest = s[..., 0] if s.shape[-1] else np.zeros(s.shape[:-1])
    return count_above(s, matrices.shape, largest)


def cond(x: ArrayLike, p: float | str | None = None) -> Any:
    """Compute the condition number, as ``numpy.linalg.cond`` does.

    Parameters
    ----------
    x : array of shape (..., M, N)
        Or one matrix that is sparse or on a disk.
    p : {None, 2, -2, 1, -1, inf, -inf, "fro", "nuc"}, optional
        The norm. The default is 2: the largest singular value over the smallest. Norms other
        than 2 and -2 need the inverse, and are left to NumPy.

    Returns
    -------
    float or ndarray of shape (...)
        Infinity for a singular matrix, and NaN for one that holds NaN.

    Examples
    --------
    >>> eckart.linalg.cond([[3, 0], [4, 5]]).round(4)
    np.float64(3.0)
    """
    if p not in (None, 2, -2):
        return numpy_cond(numpy_matrices(x), p)  # type: ignore[arg-type]
    has_nan: Any = False
    if is_streamed(x):
        from eckart._apps.linalg.ends import extreme_values

        s = extreme_values(x)
    else:
        A = numpy_matrices(x)
        if 0 in A.shape[-2:]:
            raise LinAlgError(f"cond is not defined on empty arrays, and the shape is {A.shape}.")
        try:
            [s] = over_stack(_values, A)
        except NonFiniteError as error:
            [s] = error.result
            has_nan = np.isnan(A).any(axis=(-2, -1))
    with np.errstate(all="ignore"):
        ratio = s[..., -1] / s[..., 0] if p == -2 else s[..., 0] / s[..., -1]
    return np.where(np.isnan(ratio) > has_nan, np.inf, ratio)[()]


def _default_share(shape: tuple[int, ...], dtype: Any) -> Any:
    """The share of the largest value that rounding alone can explain."""
    return max(shape[-2:]) * np.finfo(dtype).eps


def _values(method: Lapack, A: Array) -> tuple[Array, ...]:
    return (method.values(A),)


def _full_svd(method: Lapack, A: Array) -> tuple[Array, ...]:
    return method.svd(A, True)


def _thin_svd(method: Lapack, A: Array) -> tuple[Array, ...]:
    return method.svd(A, False)


def _pseudo_inverse(method: Lapack, A: Array, share: Array) -> tuple[Array, ...]:
    U, s, Vt = method.svd(A.conj())
    is_kept = s > share[..., None] * s[..., :1]
    reciprocals = 1 / np.where(is_kept, s, np.inf)
    return (method.product(Vt.mT, reciprocals, U.mT),)
