"""A few triplets, as SciPy's ``svds`` and scikit-learn's ``randomized_svd`` give them.

The options that tune those solvers are checked as they are there, and then have no effect. Error
messages open with the originals' words, for programs that look for them.
"""

from __future__ import annotations

import math
import warnings
from numbers import Integral
from typing import Any

import numpy as np

from eckart._base.errors import InputError
from eckart._base.types import Array, eps
from eckart._base.validation import require_count

LOOSEST_TOL = 1e-3
LOBPCG_ROOM = 5  # SciPy's LOBPCG warns unless the short side is this many times k


def svds(
    A: Any,
    k: int = 6,
    ncv: int | None = None,
    tol: float = 0,
    which: str = "LM",
    v0: Any = None,
    maxiter: int | None = None,
    return_singular_vectors: bool | str = True,
    solver: str = "arpack",
    rng: Any = None,
    options: dict[str, Any] | None = None,
    *,
    random_state: Any = None,
) -> Any:
    """Find the largest or the smallest triplets, as ``scipy.sparse.linalg.svds`` does.

    The answer is checked on the matrix, as that of `eckart.svd` is.

    Parameters
    ----------
    A : array, sparse matrix, LinearOperator or pathlib.Path
        For the largest, also anything else that `eckart.svd` takes.
    k : int, default 6
        How many: fewer than ``min(A.shape)``, or that many with ``solver="propack"``.
    ncv : int, optional
        This has no effect.
    tol : float, default 0
        Residuals are at most ``tol**2 * s`` plus rounding, which is how SciPy hands it to its
        solvers; and never above ``1e-3 * s``.
    which : {"LM", "SM"}
        The largest values, or the smallest.
    v0, maxiter : optional
        These have no effect.
    return_singular_vectors : {True, False, "u", "vh"}
        With "u" or "vh", None stands for the other side.
    solver : {"arpack", "propack", "lobpcg"}
        This only decides which arguments are allowed.
    rng : int or generator, optional
        For the starting vectors. The default is a fixed seed.
    options : dict, optional
        This has no effect.
    random_state : int or generator, optional
        Another name for ``rng``.

    Returns
    -------
    u, s, vh : ndarray
        With ``s`` ascending; or ``s`` alone.

    Raises
    ------
    eckart.ConvergenceError
        If the accuracy cannot be reached.

    Examples
    --------
    >>> A = np.diag([5.0, 4, 3, 2, 1])
    >>> eckart.linalg.svds(A, k=2, which="SM", return_singular_vectors=False)
    array([1., 2.])
    """
    from eckart._engine.svd import svd

    solver = str(solver).lower()
    which = str(which).upper()
    _require_choice("solver must be one of", solver, ("arpack", "propack", "lobpcg"))
    _require_choice("`which` must be in", which, ("LM", "SM"))
    sides = return_singular_vectors
    _require_choice("`return_singular_vectors` must be in", sides, (True, False, "u", "vh"))
    if tol < 0 or not math.isfinite(tol):
        raise InputError(f"`tol` must be a non-negative floating point value, not {tol}.")
    if rng is not None and random_state is not None:
        raise TypeError("svds() got multiple values for rng: random_state is its other name.")
    matrix = _opened(A)
    _check_sizes(matrix.shape, solver, k, ncv, maxiter)
    _check_start(matrix.shape, solver, v0)

    tolerance = min(float(tol) ** 2, LOOSEST_TOL)
    generator = _generator(random_state if rng is None else rng)
    if which == "LM":
        U, s, Vt = svd(matrix, int(k), tol=tolerance, rng=generator)._beside(None)
    else:
        from eckart._engine.smallest.call import smallest

        U, s, Vt = smallest(matrix, int(k), tolerance, generator)
    s = s[::-1].copy()  # torch takes no negative strides
    if not sides:
        return s
    left = None if sides == "vh" else U[:, ::-1].copy()
    right = None if sides == "u" else Vt[::-1].copy()
    return left, s, right


def randomized_svd(
    M: Any,
    n_components: int,
    *,
    n_oversamples: int = 10,
    n_iter: int | str = "auto",
    power_iteration_normalizer: str = "auto",
    transpose: bool | str = "auto",
    flip_sign: bool = True,
    random_state: Any = None,
    svd_lapack_driver: str = "gesdd",
) -> tuple[Array, Array, Array]:
    """Find the leading triplets, as scikit-learn's function of this name does, but checked.

    Residuals are at most ``1e-6 * s`` in double precision and ``1e-4 * s`` in single, so the values
    are right to about the square of that.

    Parameters
    ----------
    M : array or sparse matrix
        Or anything else that `eckart.svd` takes.
    n_components : int
        How many. More than ``min(M.shape)`` gives all that there are.
    n_oversamples, n_iter, power_iteration_normalizer, transpose
        These have no effect.
    flip_sign : bool, default True
        Make the largest entry of each left vector positive.
    random_state : int or generator, optional
        For the starting vectors. The default is a fixed seed.
    svd_lapack_driver : {"gesdd", "gesvd"}
        This has no effect.

    Returns
    -------
    U, s, Vt : ndarray
        With ``s`` descending.

    Examples
    --------
    >>> U, s, Vt = eckart.linalg.randomized_svd([[3, 0], [4, 5]], 1)
    >>> s.round(4)
    array([6.7082])
    """
    from eckart._base.devices import dtype_of
    from eckart._base.types import result_type
    from eckart._engine.svd import svd
    from eckart._io.inputs import open_input

    count = require_count(n_components, "n_components")
    iterations = 0 if n_iter == "auto" else n_iter
    for name, value in ("n_oversamples", n_oversamples), ("n_iter", iterations):
        if not isinstance(value, Integral) or value < 0:
            raise InputError(f"{name}={value!r} must be a whole number of 0 or more.")
    choices = ("auto", "QR", "LU", "none")
    _require_choice("power_iteration_normalizer must be in", power_iteration_normalizer, choices)
    _require_choice("transpose must be in", transpose, ("auto", True, False))
    _require_choice("flip_sign must be in", flip_sign, (True, False))
    _require_choice("svd_lapack_driver must be in", svd_lapack_driver, ("gesdd", "gesvd"))

    matrix = open_input(M, budget=None).matrix
    is_single = eps(result_type(dtype_of(matrix))) > 1e-10
    rank = min(count, *matrix.shape)
    result = svd(matrix, rank, tol=1e-4 if is_single else 1e-6, rng=_generator(random_state))
    U, s, Vt = result._beside(None)
    if not flip_sign:
        return U, s, Vt
    peaks = U[abs(U).argmax(axis=0), np.arange(rank)]
    turns = abs(peaks) / peaks
    return U * turns, s, Vt * turns.conj()[:, None]


def _opened(A: Any) -> Any:
    """Open the matrix, with SciPy's errors for what is none."""
    from eckart._io.inputs import open_input

    if isinstance(A, str):
        raise TypeError("type not understood: a str. Give a file as a pathlib.Path.")
    shape = getattr(A, "shape", (1, 1))
    if isinstance(A, np.ndarray) and A.dtype.kind not in "biufc":
        raise InputError(f"`A` must be of numeric data type, not {A.dtype}.")
    if 0 in shape:
        raise InputError(f"`A` must not be empty. Its shape is {shape}.")
    if len(shape) != 2:
        raise InputError(f"Only 2-D input is taken, not the shape {shape}. svd takes stacks.")
    return open_input(A, budget=None).matrix


def _require_choice(opening: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise InputError(f"{opening} {choices}, and is {value!r}.")


def _check_sizes(shape: tuple[int, int], solver: str, k: Any, ncv: Any, maxiter: Any) -> None:
    short = min(shape)
    most = short if solver == "propack" else short - 1
    if int(k) != k or not 1 <= k <= most:
        raise InputError(f"`k` must be an integer satisfying 1 <= k <= {most}, and is {k!r}.")
    if solver == "arpack" and ncv is not None and (int(ncv) != ncv or not k < ncv < short):
        raise InputError(f"`ncv` must be an integer satisfying {k} < ncv < {short}, not {ncv!r}.")
    if maxiter is not None and (int(maxiter) != maxiter or maxiter < 1):
        raise InputError(f"`maxiter` must be a positive integer, not {maxiter!r}.")
    if solver == "lobpcg" and short < LOBPCG_ROOM * k:
        message = f"The problem size {short} is too small for LOBPCG at k={k}. Leave out solver."
        warnings.warn(message, UserWarning, stacklevel=3)


def _check_start(shape: tuple[int, int], solver: str, v0: Any) -> None:
    if v0 is None:
        return
    start = np.atleast_1d(v0)
    if start.dtype.kind not in "fc":
        message = f"`v0` must be of floating or complex floating data type, not {start.dtype}."
        raise InputError(message)
    length = shape[0] if solver == "propack" else min(shape)
    if start.shape != (length,):
        raise InputError(f"`v0` must have shape ({length},), not {start.shape}.")


def _generator(seed: Any) -> Any:
    """Return a seed that `svd` takes. NumPy's global and older generators give one by a draw."""
    if seed is np.random or isinstance(seed, np.random.RandomState):
        return int(seed.randint(2**31))
    return seed
