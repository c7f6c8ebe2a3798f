"""Matrix completion: a low-rank fit to the observed cells, which predicts the missing ones."""

import math
import time
from typing import Any, Literal

import numpy as np

from eckart._apps.tables.filler import Filler
from eckart._apps.tables.fitted import from_factors
from eckart._apps.tables.learning import learn
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition
from eckart._engine.options import Options
from eckart._engine.solution import Info
from eckart._io.arrays import refuse_non_finite
from eckart._io.inputs import dense_matrix, with_names
from eckart._io.named import Named

GUARANTEE = "A regularised fit to the observed cells. The rest are predictions, and unchecked."


def complete(
    A: Any, rank: int | Literal["auto"] = "auto", *, center: bool = False
) -> Decomposition:
    """Fit a low-rank matrix to the observed cells of ``A``, in order to fill the others.

    The regularisation comes from the data. Columns may be in different units.

    Parameters
    ----------
    A : array-like, data frame or path
        A real matrix that fits in memory, with NaN, None or a mask for each missing cell.
    rank : int or "auto", default "auto"
        How many components. By default, those that the observed cells support, up to 128.
    center : bool, default False
        Return the columns' offsets as ``mean``, and not as one of the components.

    Returns
    -------
    Decomposition
        Its ``reconstruct()`` has a value for every cell, and its errors are measured over the
        observed ones. It has no ``residuals``; ``info.noise`` is the estimated noise level.

    Raises
    ------
    InputError
        If a column has no observed cell, a cell is infinite or complex, or the rank is impossible.

    Examples
    --------
    >>> A = np.outer([1, 2, 3, 4, 5], [1.0, 2, 3, 4])
    >>> A[4, 3] = np.nan
    >>> eckart.complete(A).reconstruct()[4].round(3)
    array([ 5., 10., 15., 20.])
    """
    given = with_names(A)
    matrix = dense_matrix(given, gaps=True)
    if matrix.dtype.kind == "c":
        raise InputError("complete takes real numbers. Complete the two parts side by side.")
    if np.isinf(matrix).any():
        row, column = np.argwhere(np.isinf(matrix))[0]
        refuse_non_finite(row, column, math.inf)
    return complete_gaps(matrix, np.isnan(matrix), rank=rank, center=center, given=given)


def complete_gaps(
    matrix: Array,
    gaps: Array | None,
    *,
    rank: int | Literal["auto"],
    center: bool,
    given: Named | None = None,
) -> Decomposition:
    """Complete a matrix whose gaps are already known, and whose other cells are real and finite.

    ``gaps`` is None if there are none. ``given`` is what the user passed, if the result must take
    its column names and its device.
    """
    started = time.perf_counter()
    Options(rank=rank, center=center).check_against(matrix.shape)
    fixed_rank = None if rank in ("auto", None) else int(rank)
    if gaps is None:
        gaps = np.zeros(matrix.shape, bool)

    filler, left, sweeps = learn(matrix, gaps, fixed_rank)
    if left is None:
        left = filler.factors(matrix)
    if center:
        right = filler.loadings.T
        mean = filler.offset
    else:
        observed_counts = len(matrix) - gaps.sum(axis=0)
        left, right = _absorb_offset(left, filler, observed_counts)
        mean = None

    info = Info(
        method="complete",
        passes=sweeps,
        seconds=time.perf_counter() - started,
        tol=0.0,
        guarantee=GUARANTEE,
        noise=math.hypot(*filler.noise.tolist()) / math.sqrt(len(filler.noise)),
    )
    return from_factors(
        left,
        right,
        matrix=matrix,
        mean=mean,
        info=info,
        rank=fixed_rank,
        given=given or Named(matrix),
    )


def _absorb_offset(U: Array, filler: Filler, observed_counts: Array) -> tuple[Array, Array]:
    """Return left and right factors whose product includes the columns' offsets.

    If the offsets are a combination of the loadings, up to noise, a shift of every row's factors
    gives them. Otherwise they take a component of their own.
    """
    # Weighted so, each offset has a standard error of 1.
    weights = np.sqrt(observed_counts) / filler.noise
    V = filler.loadings * weights[:, None]
    offset = filler.offset * weights

    shift = np.linalg.lstsq(V, offset)[0]
    unexplained = np.linalg.norm(offset - V @ shift)
    noise_edge = math.sqrt(len(U)) + math.sqrt(len(V))  # the largest singular value of unit noise
    if unexplained < noise_edge:
        return U + shift, filler.loadings.T

    left = np.hstack([U, np.ones((len(U), 1))])
    right = np.vstack([filler.loadings.T, filler.offset])
    return left, right
