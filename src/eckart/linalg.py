"""NumPy's, SciPy's and scikit-learn's functions of the SVD, under their own names.

Signatures, defaults, order, shapes, types and kinds of error are the originals', so a program
changes one import. docs/linalg.md lists every difference.
"""

from numpy.linalg import LinAlgError

from eckart._apps.linalg.inputs import NonFiniteError
from eckart._apps.linalg.numpy_names import SVDResult, cond, lstsq, matrix_rank, pinv, svd, svdvals
from eckart._apps.linalg.scipy_names import null_space, orth, orthogonal_procrustes, polar
from eckart._apps.linalg.truncated import randomized_svd, svds

__all__ = [
    "LinAlgError",
    "NonFiniteError",
    "SVDResult",
    "cond",
    "lstsq",
    "matrix_rank",
    "null_space",
    "orth",
    "orthogonal_procrustes",
    "pinv",
    "polar",
    "randomized_svd",
    "svd",
    "svds",
    "svdvals",
]
