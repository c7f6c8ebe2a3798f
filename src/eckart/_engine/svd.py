"""The public call: adapt the input, choose a solver, solve, check."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from eckart._base.files import PathLike, require_writable
from eckart._base.progress import watching
from eckart._base.types import Array, DType, eps
from eckart._engine.decomposition import ConvergenceError, Decomposition, Info
from eckart._engine.operators.columns import too_large
from eckart._engine.operators.moments import Moments, Preparation
from eckart._engine.options import Method, Options
from eckart._engine.read import Input
from eckart._engine.solvers.check import Checked
from eckart._engine.solvers.plan import solve
from eckart._engine.solvers.problem import SINGLE_PRECISION_TOL, Problem, require_room
from eckart._engine.solvers.rank import AboveNoise, Fixed, Rule, WithinError
from eckart._io.arrays import distinct_names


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
    """The leading singular triplets of ``A``, with their accuracy measured.

    ``U`` and ``Vt`` are orthonormal to working precision, and for every triplet ``|A v - s u|``
    and ``|Aᴴ u - s v|`` are at most ``tol * s`` plus a small multiple of ``eps * s[0]``.

    Parameters
    ----------
    A
        Nested lists, an array, a SciPy sparse matrix or ``LinearOperator``, a pandas or Polars
        frame, a memory map, an HDF5, Zarr, Dask, torch or CuPy array, or the path of a file that
        `read_matrix` opens. It is never modified, and the result lives where it does.
    rank
        How many triplets, or ``"auto"`` for those that stand above the noise (possibly none).
        With no rank, energy or error, the whole thin SVD.
    energy
        Keep the smallest rank that holds this share of the squared Frobenius norm.
    error
        Keep the smallest rank whose relative Frobenius error is at most this.
    center, scale
        Subtract the column means; divide by the column standard deviations (ddof 1).
    tol
        The relative residual allowed. Up to 500,000 entries, results have full precision.
    full_matrices
        Square ``U`` and ``Vt``, for a whole SVD only.
    method
        ``"exact"`` (LAPACK), ``"gram"`` or ``"lanczos"``, in place of the automatic choice.
    rng
        A seed or generator for the starting vectors. The default is a fixed seed.
    threads
        By default every core, or as many as BLAS has been limited to.
    memory
        A budget such as ``"500MB"`` for working memory, beyond the input and the result. A
        matrix on a disk that takes more than half of it is streamed.
    device
        ``"cpu"``, ``"cuda"`` or ``"cuda:1"``. By default, where the matrix is.
    progress
        Whether to draw a bar. By default, for long work in a terminal or notebook.
    out
        An ``.npz`` to save the result as. A ``U`` too large for memory goes straight into it.

    Raises
    ------
    InputError
        If the matrix or an option cannot be used.
    ConvergenceError
        If the accuracy cannot be reached. Its ``result`` is the best that was found.

    Examples
    --------
    >>> U, s, Vt = svd([[1, 1, 0], [3, 3, 0], [0, 0, 2]], rank=1)
    >>> s.round(4), Vt.round(4) + 0
    (array([4.4721]), array([[0.7071, 0.7071, 0.    ]]))
    """
    options = Options(
        rank, energy, error, center, scale, tol, full_matrices,
        method, rng, threads, memory, device, progress, out,
    )  # fmt: skip
    with watching(progress):  # reading a file has a bar too
        return decompose(A, options)


def decompose(A: Any, options: Options, divisors: Array | None = None) -> Decomposition:
    """With ``options.scale``, ``divisors`` take the place of the standard deviations."""
    started, names = time.perf_counter(), distinct_names(A)
    if options.out is not None:
        require_writable(options.out, _file_of(A))
    matrix = Input(A, options)
    shape, dtype = matrix.shape, matrix.dtype
    options.check_against(shape, scaled_by_spread=divisors is None)
    if not matrix.streamed:
        least = 1 if options.chooses_by_norm else options.rank or min(shape)
        require_room(shape, least, dtype, sum(shape))

    aim = 0.0 if matrix.small else options.tol
    with matrix:
        strict = aim < SINGLE_PRECISION_TOL
        wanted = Preparation(options.center, options.scale, strict, divisors, options.spread)
        op = matrix.operator(wanted)
        rule = rank_rule(options, shape, dtype, op.moments)
        problem = Problem(op, rule, aim, matrix.budget, options.rng)
        checked, solver = solve(problem, options.method, options.full_matrices)
        checked.U = op.deliver(checked.U)
        info = Info(solver, op.passes, time.perf_counter() - started, options.tol)
        result = _decomposition(problem, checked, info, names)._beside(matrix.given)
        if checked.excess > 1:
            raise ConvergenceError(
                f"A residual is {checked.excess:.3g} times what tol={options.tol:g} allows, after "
                f"{op.passes} passes. Raise tol, try method='exact', or use this error's .result.",
                result,
            )
        if matrix.destination and matrix.destination.output:
            result._write_all_but_left(matrix.destination.output)
        elif options.out is not None:
            result.save(options.out)
    return result


def _file_of(A: Any) -> PathLike | None:
    """The path behind a path, a memory map, an HDF5 array, or what ``read_matrix`` returned."""
    holders = A, getattr(A, "base", None), getattr(A, "file", None)
    names = A, *(getattr(holder, "filename", None) for holder in holders)
    return next((name for name in names if isinstance(name, str | os.PathLike)), None)


def rank_rule(options: Options, shape: tuple[int, int], dtype: DType, moments: Moments) -> Rule:
    if options.rule is not None:
        return options.rule(moments)
    if options.rank == "auto":
        return AboveNoise.of(shape, options.center)
    if options.energy is not None:
        return WithinError.of_energy(options.energy, dtype)
    if options.error is not None:
        return WithinError(options.error**2, 8 * eps(dtype))
    return Fixed(options.rank or min(shape))


def _decomposition(
    problem: Problem, checked: Checked, info: Info, names: list[str] | None
) -> Decomposition:
    """Back from the operator's unit to the user's."""
    op, moments = problem.op, problem.op.moments
    if checked.s.size and float(checked.s[0]) * moments.unit > float(np.finfo(op.dtype).max):
        raise too_large(op.dtype)
    # Relative to s, or where s is too small for that to mean anything, to the rounding level.
    sizes = np.maximum(checked.s.astype(float), checked.floor / max(info.tol, problem.rounding))
    leftover: float | Callable[[], float]
    if checked.leftover is None:

        def leftover() -> float:
            return math.sqrt(op.distance(checked.U, checked.s, checked.V)) * moments.unit
    else:
        leftover = math.sqrt(checked.leftover) * moments.unit
    return Decomposition(
        checked.U,
        (checked.s.astype(float) * moments.unit).astype(checked.s.dtype),
        checked.V.conj().T,
        moments.mean,
        moments.scale,
        checked.residuals / np.where(sizes > 0, sizes, 1),
        info,
        _leftover=leftover,
        _coupling=float(np.linalg.norm(checked.residuals)) * moments.unit,
        _mean_remainder=moments.mean_remainder,
        _spread=moments.spread,
        _columns=names,
    )
