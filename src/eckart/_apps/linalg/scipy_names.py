"""The four functions of ``scipy.linalg``."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eckart._apps.linalg.inputs import over_stack, scipy_matrices
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._engine.stacks.methods import Lapack


def null_space(
    A: ArrayLike,
    rcond: float | None = None,
    *,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: str = "gesdd",
) -> Array:
    """Find an orthonormal basis of the null space, as ``scipy.linalg.null_space`` does.

    Parameters
    ----------
    A : array of shape (..., M, N)
        The matrices of a stack must have the same rank.
    rcond : float, optional
        Values up to this share of the largest count as zero. By default ``max(M, N) * eps``.
    overwrite_a, check_finite : bool
        These have no effect: ``A`` is never changed, and NaN is always refused.
    lapack_driver : {"gesdd", "gesvd"}
        This has no effect.

    Returns
    -------
    ndarray of shape (..., N, N - rank)

    Examples
    --------
    >>> abs(eckart.linalg.null_space([[3, 4], [6, 8]]))
    array([[0.8],
           [0.6]])
    """
    if lapack_driver not in ("gesdd", "gesvd"):
        raise InputError(f'lapack_driver must be "gesdd" or "gesvd", not {lapack_driver!r}.')
    matrices = scipy_matrices(A)
    is_wide = matrices.shape[-2] < matrices.shape[-1]  # only then does a thin SVD lack vectors
    s, Vt = over_stack(lambda method, M: method.svd(M, is_wide)[1:], matrices, (), False, is_wide)
    return Vt[..., _common_rank(s, matrices.shape, rcond) :, :].conj().mT


def orth(A: ArrayLike, rcond: float | None = None) -> Array:
    """Find an orthonormal basis of the range, as ``scipy.linalg.orth`` does.

    Parameters
    ----------
    A : array of shape (..., M, N)
        The matrices of a stack must have the same rank.
    rcond : float, optional
        Values up to this share of the largest count as zero. By default ``max(M, N) * eps``.

    Returns
    -------
    ndarray of shape (..., M, rank)

    Examples
    --------
    >>> abs(eckart.linalg.orth([[3, 6], [4, 8]]))
    array([[0.6],
           [0.8]])
    """
    matrices = scipy_matrices(A)
    U, s = over_stack(lambda method, M: method.svd(M)[:2], matrices)
    return U[..., : _common_rank(s, matrices.shape, rcond)]


def polar(a: ArrayLike, side: str = "right") -> tuple[Array, Array]:
    """Split a matrix into a rotation and a stretch, as ``scipy.linalg.polar`` does.

    Parameters
    ----------
    a : array of shape (..., M, N)
        Real or complex.
    side : {"right", "left"}
        Where the stretch stands: ``a = u @ p``, or ``a = p @ u``.

    Returns
    -------
    u : ndarray of shape (..., M, N)
        With orthonormal columns, or rows if it is wide. It may be a reflection.
    p : ndarray of shape (..., N, N) or (..., M, M)
        Hermitian, with no negative eigenvalue.

    Examples
    --------
    >>> u, p = eckart.linalg.polar([[0, -2], [3, 0]])
    >>> abs(p.round(4))
    array([[3., 0.],
           [0., 2.]])
    """
    if side not in ("right", "left"):
        raise InputError(f"`side` must be either 'right' or 'left', not {side!r}.")
    job: Callable[..., tuple[Array, ...]] = partial(_polar, side=side)
    rotation, stretch = over_stack(job, scipy_matrices(a))
    return rotation, stretch


def orthogonal_procrustes(
    A: ArrayLike, B: ArrayLike, check_finite: bool = True
) -> tuple[Array, Any]:
    """Find the unitary R that minimises ``|A R - B|``, as SciPy's function of this name does.

    Parameters
    ----------
    A, B : arrays of shape (..., M, N)
        Points as rows. The leading dimensions broadcast.
    check_finite : bool
        This has no effect: NaN is always refused.

    Returns
    -------
    R : ndarray of shape (..., N, N)
        It may be a reflection.
    scale : float or ndarray of shape (...)
        The sum of the singular values of ``Aᴴ B``.

    Examples
    --------
    >>> points = np.array([[1, 0], [0, 2]])
    >>> R, scale = eckart.linalg.orthogonal_procrustes(points, points[:, ::-1])
    >>> abs(R.round(4)), scale.round(4)
    (array([[0., 1.],
           [1., 0.]]), np.float64(5.0))
    """
    moved = scipy_matrices(A)
    target = scipy_matrices(B)
    if moved.shape[-2:] != target.shape[-2:]:
        raise InputError(f"the shapes of A and B differ: {moved.shape} and {target.shape}.")
    with np.errstate(invalid="ignore"):  # which is refused next
        cross = moved.conj().mT @ target
    rotation, scale = over_stack(_nearest_unitary, cross)
    return rotation, scale


def _common_rank(s: Array, shape: tuple[int, ...], rcond: float | None) -> int:
    share = max(shape[-2:]) * np.finfo(s.dtype).eps if rcond is None else rcond
    ranks = (s > share * s[..., :1]).sum(axis=-1)
    if ranks.ndim == 0:
        return int(ranks)
    if ranks.size == 0 or ranks.min() != ranks.max():
        raise InputError(
            f"The matrices have the ranks {np.unique(ranks).tolist()}, so their bases do not "
            "stack. Use matrix_rank to take those of one rank at a time."
        )
    return int(ranks.max())


def _polar(method: Lapack, A: Array, side: str) -> tuple[Array, ...]:
    U, s, Vt = method.svd(A)
    axes = Vt.conj().mT if side == "right" else U
    return method.product(U, None, Vt), method.product(axes, s, axes.conj().mT)


def _nearest_unitary(method: Lapack, A: Array) -> tuple[Array, ...]:
    U, s, Vt = method.svd(A)
    return method.product(U, None, Vt), s.sum(axis=-1)
