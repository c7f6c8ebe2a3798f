"""A decomposition from factors that were fitted to a matrix, and are not its own SVD."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from eckart._base.spans import row_batches
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition, Info
from eckart._engine.options import Options
from eckart._engine.svd import decompose
from eckart._io.arrays import distinct_names


def from_factors(
    given: Any, A: Array, left: Array, right: Array, mean: Any, rank: int | None, info: Info
) -> Decomposition:
    """The SVD of ``left @ right``, cut or padded with zeros to ``rank``, with its distance from
    the observed cells of ``A - mean``. It lives where ``given`` does."""
    rank = min(len(right), *A.shape) if rank is None else rank
    whole = Options(tol=0, progress=False, once=True)
    padding = max(rank - len(right), not len(right))
    outer = decompose(np.pad(left, ((0, 0), (0, padding))), whole)
    middle = (outer.s[:, None] * outer.Vt) @ np.pad(right, ((0, padding), (0, 0)))
    inner = decompose(middle, whole).truncate(rank)
    U, s, Vt = outer.U @ inner.U, inner.s, inner.Vt
    leftover, along = _misfit(A, mean, U, s, Vt)
    result = Decomposition(
        U.astype(A.dtype, copy=False),
        s.astype(A.real.dtype),
        Vt.astype(A.dtype),
        None if mean is None else mean.astype(A.dtype),
        None,
        None,
        info,
        _leftover=leftover,
        _columns=distinct_names(given),
        # Without a component, the squared error grows by s² + 2 s uᴴ R v.
        _explained=np.sqrt(s) * np.sqrt((s + 2 * along).clip(0)),
    )
    if mean is not None:
        result = replace(result, _mean_remainder=mean - result.mean)
    return result._beside(given)


def _misfit(A: Array, mean: Any, U: Array, s: Array, Vt: Array) -> tuple[float, Array]:
    """The norm of the residual R over the observed cells, and each ``uᴴ R v``."""
    norm, along = 0.0, np.zeros(len(s))
    for rows in row_batches(A):
        rest = A[rows] - (0 if mean is None else mean) - (U[rows] * s) @ Vt
        rest[np.isnan(rest)] = 0
        along += np.vecdot(U[rows].T, Vt.conj() @ rest.T).real
        peak = float(abs(rest).max()) or 1.0
        norm = math.hypot(norm, peak * float(np.linalg.norm(rest / peak)))
    return norm, along
