"""Making a `Decomposition` from factors that were fitted to a matrix, and are not its own SVD."""

import math

import numpy as np

from eckart._base.spans import row_batches
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition
from eckart._engine.options import Options
from eckart._engine.solution import Info, labelling
from eckart._engine.svd import decompose
from eckart._io.named import Named


def from_factors(
    left: Array,
    right: Array,
    *,
    matrix: Array,
    mean: Array | None,
    info: Info,
    given: Named,
    rank: int | None = None,
) -> Decomposition:
    """Return the SVD of ``left @ right``, with its distance from the cells of ``matrix - mean``.

    Missing cells do not count. The result is cut to ``rank``, or padded to it with zeros. It has
    the names and notes of ``given``, the user's own input, and lives where that does.
    """
    if rank is None:
        rank = min(len(right), *matrix.shape)
    U, s, Vt = _svd_of_product(left, right, rank)
    leftover, along = _measure_residual(matrix, mean, U, s, Vt)
    # Without a component, the squared error grows by s² + 2 s uᴴ R v.
    explained = np.sqrt(s) * np.sqrt((s + 2 * along).clip(min=0))

    rounded_mean = mean_remainder = None
    if mean is not None:
        rounded_mean = mean.astype(matrix.dtype)
        mean_remainder = mean - rounded_mean
    result = Decomposition(
        U=U.astype(matrix.dtype, copy=False),
        s=s.astype(matrix.real.dtype),
        Vt=Vt.astype(matrix.dtype),
        mean=rounded_mean,
        scale=None,
        residuals=None,
        info=info,
        _leftover=leftover,
        _mean_remainder=mean_remainder,
        _explained=explained,
        **labelling(given, len(matrix)),
    )
    return result._beside(given.matrix)


def _svd_of_product(left: Array, right: Array, rank: int) -> tuple[Array, Array, Array]:
    """Return ``rank`` triplets of ``left @ right``, without forming the product."""
    width = max(len(right), rank, 1)  # an empty matrix has no SVD
    padding = width - len(right)
    whole = Options(tol=0, progress=False, once=True)
    outer = decompose(np.pad(left, ((0, 0), (0, padding))), whole)
    core = (outer.s[:, None] * outer.Vt) @ np.pad(right, ((0, padding), (0, 0)))
    inner = decompose(core, whole).truncate(rank)
    return outer.U @ inner.U, inner.s, inner.Vt


def _measure_residual(
    A: Array, mean: Array | None, U: Array, s: Array, Vt: Array
) -> tuple[float, Array]:
    """Return the norm of the residual R over the observed cells, and each ``uᴴ R v``."""
    offset = 0 if mean is None else mean
    norm = 0.0
    along = np.zeros(len(s))
    for rows in row_batches(A):
        residual = A[rows] - offset - (U[rows] * s) @ Vt
        residual[np.isnan(residual)] = 0
        along += np.vecdot(U[rows].T, Vt.conj() @ residual.T).real
        peak = float(abs(residual).max()) or 1.0  # divided out, so that no square overflows
        norm = math.hypot(norm, peak * float(np.linalg.norm(residual / peak)))
    return norm, along
