"""Singular values without their vectors."""

import numpy as np

from eckart._base.types import Array, eps

ROUNDING = 8  # machine epsilons of the largest squared value, within which one counts as zero


def singular_values(A: Array) -> Array:
    """Find every singular value to about 1e-8 of the largest, in a tenth of a whole SVD's time."""
    rows, columns = A.shape
    tall = np.asarray(A.T if rows < columns else A, float)
    squares = np.linalg.eigvalsh(tall.T @ tall)[::-1]
    is_nonzero = squares > ROUNDING * eps(squares.dtype) * squares[0]
    return np.sqrt(np.where(is_nonzero, squares, 0.0))
