"""Three ways to the whole SVD of dense matrices, and which is the quickest for a shape.

All compute in double precision, round to the input's, and refuse NaN as NumPy does.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.linalg import svd as numpy_svd  # bound now, since a program may put ours in its place

from eckart._base.types import Array, double

type Triple = tuple[Array, Array, Array]
"""U, s and Vt."""

LARGE = 500_000  # entries; below this, LAPACK is done before the engine has set up
TALL = 8  # the ratio of the sides from which a Gram matrix is always the quicker way
LEAST_SQUARISH_SIDE = 700
STEEP = 3e-3  # the middle value over the largest, below which LAPACK wins on a squarish matrix

JACOBI_SIDE = 24  # beyond this LAPACK is the quicker, at least on falling spectra
PRODUCT_SIDE = 6  # beyond this, a call of BLAS for each matrix is quicker than the kernel
JACOBI_ENTRIES = 2048  # of a matrix or its U; sixteen of them must stay in the cache


class Lapack:
    """NumPy's own call. A ``hermitian`` matrix goes through its eigenvalues."""

    def __init__(self, hermitian: bool = False) -> None:
        self.hermitian = hermitian

    def svd(self, A: Array, full_matrices: bool = False) -> Triple:
        return numpy_svd(A, full_matrices, hermitian=self.hermitian)

    def values(self, A: Array) -> Array:
        return numpy_svd(A, compute_uv=False, hermitian=self.hermitian)

    def product(self, left: Array, weights: Array | None, right: Array) -> Array:
        """Compute ``left @ diag(weights) @ right``."""
        if weights is None:
            return np.asarray(left @ right)
        if left.size < right.size:
            return np.asarray((left * weights[..., None, :]) @ right)
        return np.asarray(left @ (weights[..., None] * right))


class Jacobi(Lapack):
    """The compiled kernel, for a stack of three dimensions whose matrices are small and real."""

    @staticmethod
    def suits(rows: int, columns: int, full_matrices: bool) -> bool:
        short, long = sorted((rows, columns))
        largest_factor = long * (long if full_matrices else short)
        return short <= JACOBI_SIDE and largest_factor <= JACOBI_ENTRIES

    def svd(self, A: Array, full_matrices: bool = False) -> Triple:
        count, rows, columns = A.shape
        short = min(rows, columns)
        U = np.empty((count, rows, rows if full_matrices else short), A.dtype)
        Vt = np.empty((count, columns if full_matrices else short, columns), A.dtype)
        s = self._factorise(A, U, Vt)
        return super().svd(A, full_matrices) if s is None else (U, s, Vt)

    def values(self, A: Array) -> Array:
        nothing = np.empty((len(A), 0, 0), A.dtype)
        s = self._factorise(A, nothing, nothing)
        return super().values(A) if s is None else s

    def product(self, left: Array, weights: Array | None, right: Array) -> Array:
        from eckart._engine.kernels import jacobi

        if left.shape[1] * right.shape[2] > JACOBI_ENTRIES or left.shape[2] > PRODUCT_SIDE:
            return super().product(left, weights, right)
        if weights is None:
            weights = np.ones(right.shape[:2], right.dtype)
        return jacobi.multiply(left, weights, right)

    def _factorise(self, A: Array, U: Array, Vt: Array) -> Array | None:
        """Fill in the factors and return the values, or None if a matrix needs LAPACK."""
        from eckart._engine.kernels import jacobi

        count, rows, columns = A.shape
        s = np.empty((count, min(rows, columns)), A.dtype)
        if rows < columns:
            jacobi.factorise(A.mT, Vt.mT, s, U.mT)
        else:
            jacobi.factorise(A, U, s, Vt)
        return s if np.isfinite(s).all() else None


class Engine(Lapack):
    """The checked solvers, for one large matrix. What they would not gain on goes to LAPACK."""

    @staticmethod
    def suits(rows: int, columns: int) -> bool:
        is_squarish_and_large = min(rows, columns) >= LEAST_SQUARISH_SIDE and rows * columns > LARGE
        return is_squarish_and_large or Engine.suits_triangle(rows, columns)

    @staticmethod
    def suits_triangle(rows: int, columns: int) -> bool:
        """Whether the matrix is large, and far longer one way than the other."""
        return rows * columns > LARGE and max(rows, columns) >= TALL * min(rows, columns)

    def svd(self, A: Array, full_matrices: bool = False) -> Triple:
        from eckart._engine.options import Options
        from eckart._engine.svd import decompose

        needs_complement = full_matrices and A.shape[0] != A.shape[1]
        if needs_complement or self.hermitian or not np.isfinite(A).all():
            return super().svd(A, full_matrices)
        precise = A.astype(double(A.dtype), copy=False)
        if not self.suits_triangle(*A.shape) and _falls_steeply(precise):
            return super().svd(A, full_matrices)
        U, s, Vt = decompose(precise, Options(tol=0, once=True, progress=False))
        real_type = np.finfo(A.dtype).dtype
        return np.asarray(U, A.dtype), s.astype(real_type), np.ascontiguousarray(Vt, A.dtype)

    def values(self, A: Array) -> Array:
        from eckart._engine.triangle import values_of

        if self.suits_triangle(*A.shape) and np.isfinite(A).all():
            return values_of(A)
        return super().values(A)


def _falls_steeply(A: Array) -> bool:
    """Guess whether half of the values are tiny, for a thirtieth of an SVD's time.

    A Cholesky pivot is the squared distance of a column from those before it. So the last pivots
    among every other column are about as large as the middle of the spectrum.
    """
    tall: Any = A.T if A.shape[0] < A.shape[1] else A
    half = tall[:, ::2].copy()
    size = abs(half).max()
    if size == 0:
        return True
    half /= size
    gram = half.conj().T @ half
    least_square = STEEP**2 * np.linalg.norm(gram)
    gram[np.diag_indices(len(gram))] += least_square / 100  # which makes it definite
    pivots = abs(np.linalg.cholesky(gram).diagonal()) ** 2
    return bool(np.median(pivots[-len(pivots) // 8 :]) < least_square)
