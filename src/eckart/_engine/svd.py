"""The public call, and the whole way of a matrix through the engine."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from eckart._base.files import PathLike
from eckart._base.progress import watching
from eckart._engine import saving
from eckart._engine.decomposition import ConvergenceError, Decomposition
from eckart._engine.options import Method, Options
from eckart._engine.steps.adapt import adapt
from eckart._engine.steps.check import check
from eckart._engine.steps.plan import plan
from eckart._engine.steps.read import read
from eckart._engine.steps.solve import solve
from eckart._engine.steps.wrap import wrap


def svd(
    A: Any,
    rank: int | Literal["auto"] | None = None,
    *,
    energy: float | None = None,
    error: float | None = None,
    center: bool = False,
    scale: bool = False,
    tol: float = 1e-3,
    full_matrices: bool = False,
    method: Method = "auto",
    rng: int | np.random.Generator | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    device: str | None = None,
    progress: bool | None = None,
    out: PathLike | None = None,
) -> Decomposition:
    """Compute the leading singular triplets of a matrix, and measure their accuracy.

    ``U`` and ``Vt`` are orthonormal to working precision, and for every triplet ``|A v - s u|``
    and ``|Aᴴ u - s v|`` are at most ``tol * s`` plus a small multiple of ``eps * s[0]``.

    Parameters
    ----------
    A : matrix or path
        Nested lists, an array, a SciPy sparse matrix or ``LinearOperator``, a data frame, a memory
        map, an HDF5, Zarr, Dask, torch or CuPy array, or the path of a file that `read_matrix`
        opens. It is never modified, and the result lives where it does.
    rank : int or "auto", optional
        How many triplets, or ``"auto"`` for those that stand above the noise (possibly none).
        With no rank, energy or error, the whole thin SVD.
    energy : float, optional
        Keep the smallest rank that holds this share of the squared Frobenius norm.
    error : float, optional
        Keep the smallest rank whose relative Frobenius error is at most this.
    center : bool, default False
        Subtract the column means. A sparse matrix stays sparse.
    scale : bool, default False
        Divide by the column standard deviations (ddof 1).
    tol : float, default 1e-3
        The relative residual allowed. Up to 500,000 entries, results have full precision.
    full_matrices : bool, default False
        Square ``U`` and ``Vt``, for a whole SVD only.
    method : {"auto", "exact", "gram", "lanczos"}, default "auto"
        A solver in place of the automatic choice. ``"exact"`` is LAPACK.
    rng : int or numpy.random.Generator, optional
        A seed or generator for the starting vectors. The default is a fixed seed.
    threads : int, optional
        By default every core, or as many as BLAS has been limited to.
    memory : int or str, optional
        A budget such as ``"500MB"`` for working memory, beyond the input and the result. A
        matrix on a disk that takes more than half of it is streamed.
    device : str, optional
        ``"cpu"``, ``"cuda"`` or ``"cuda:1"``. By default, where the matrix is.
    progress : bool, optional
        Whether to draw a bar. By default, for long work in a terminal or notebook.
    out : str or path, optional
        An ``.npz`` to save the result as. A ``U`` too large for memory goes straight into it.

    Returns
    -------
    Decomposition
        The factors with their residuals. It unpacks as ``U, s, Vt``, with ``s`` descending.

    Raises
    ------
    InputError
        If the matrix or an option cannot be used.
    ConvergenceError
        If the accuracy cannot be reached. Its ``result`` is the best that was found.

    Examples
    --------
    >>> U, s, Vt = eckart.svd([[1, 1, 0], [3, 3, 0], [0, 0, 2]], rank=1)
    >>> s.round(4)
    array([4.4721])
    >>> eckart.svd(np.diag([4, 2, 1]), energy=0.9).rank
    2
    """
    options = Options(
        rank=rank,
        energy=energy,
        error=error,
        center=center,
        scale=scale,
        tol=tol,
        full_matrices=full_matrices,
        method=method,
        rng=rng,
        threads=threads,
        memory=memory,
        device=device,
        progress=progress,
        out=out,
    )
    with watching(progress):  # reading a file has a bar too
        return decompose(A, options)


def decompose(A: Any, options: Options) -> Decomposition:
    """Take a matrix through the six steps. Applications call this, for its further options."""
    with read(A, options) as matrix:
        operator = adapt(matrix)
        problem, solvers = plan(matrix, operator)
        proposals = solve(problem, solvers)
        checked = check(problem, proposals)
        result = wrap(Decomposition, matrix, problem, checked)

        if not checked.passed:
            raise ConvergenceError(
                f"A residual is {checked.excess:.3g} times what tol={options.tol:g} allows, after "
                f"{operator.passes} passes. Raise tol, try method='exact', or use this error's "
                ".result.",
                result,
            )
        if matrix.destination is not None and matrix.destination.output is not None:
            saving.write_all_but_left(result, matrix.destination.output)
        elif options.out is not None:
            result.save(options.out)
    return result
