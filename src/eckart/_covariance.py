"""The right factors alone of a small, tall array, for callers that need no orthonormal U.

Forming and checking U is two thirds of such a call. Here the residuals are taken on the Gram
matrix instead, with its rounding added, and anything doubtful is left to the full engine.
"""

from __future__ import annotations

import math
import time
from typing import Any

import numpy as np

from eckart._operators.adapt import SMALL
from eckart._operators.algebra import Algebra
from eckart._operators.moments import Moments
from eckart._options import Options
from eckart._result import Decomposition, Info
from eckart._solvers.check import fix_signs
from eckart._solvers.rank import Fixed
from eckart._svd import rank_rule
from eckart._threads import Team
from eckart._types import Array, Spread, eps, result_type

TOL = 1e-8  # a small matrix is expected to come out to many digits, whatever `tol` allows
EPS = float(np.finfo(float).eps)


def right_factors(A: Any, options: Options) -> Decomposition | None:
    """None if this way will not do. U is good for the scores only: it is not orthonormalised, and
    without ``options.keeps_left`` it has no columns."""
    if type(A) is not np.ndarray or A.size > SMALL or len(A) < 2 * A.shape[1]:
        return None
    started, dtype = time.perf_counter(), result_type(A.dtype)
    gram, centred, spread = _gram(A, options.center)
    total = float(gram.trace())
    if not 1e-100 < total < 1e100:
        return None
    squares, V, live = _eigenpairs(gram)
    rule = rank_rule(options, A.shape, dtype, Moments(total=total, spread=spread))
    k = rule.count(squares, 0.0, 10 * eps(dtype) * total) or 0
    if not k or (not isinstance(rule, Fixed) and squares[live - 1] < TOL * total):
        return None
    V, s, leftover = V[:, :k].copy(), np.sqrt(squares[:k]), float(squares[k:].sum())
    misfit = gram @ V - V * squares[:k]
    misfit = np.sqrt(np.einsum("ij,ij->j", misfit, misfit)) + 2 * EPS * squares[0]
    misfit[live:] = 0
    allowed = s * np.maximum(min(options.tol, TOL) * s, 32 * eps(dtype) * s[0])
    if (misfit > allowed).any() or (k < live and leftover < TOL * total):
        return None
    residuals, U = misfit / np.where(s > 0, s * s, 1), np.empty((len(A), 0), dtype)
    fix_signs(Algebra(Team(1), False), np.empty((0, k)), V, residuals)
    if options.keeps_left:
        U = ((centred if options.center else A) @ (V / np.where(s > 0, s, 1))).astype(
            dtype, copy=False
        )
    moments = Moments()
    if options.center:
        moments.set_mean(np.zeros(len(V)), spread.mean, dtype)
    info = Info("gram", 1, time.perf_counter() - started, options.tol)
    return Decomposition(
        U, s.astype(dtype), V.T.astype(dtype), moments.mean, None, residuals, info,
        _leftover=math.sqrt(leftover), _mean_remainder=moments.mean_remainder, _spread=spread,
    )  # fmt: skip


def all_values(A: Array) -> Array:
    """Every singular value, each to about 1e-8 of the largest, for a tenth of a whole SVD."""
    T = np.asarray(A.T if len(A) < A.shape[1] else A, float)
    squares = np.linalg.eigvalsh(T.T @ T)[::-1]
    return np.asarray(np.sqrt(squares * (squares > 8 * EPS * squares[0])))


def _gram(A: Array, center: bool) -> tuple[Array, Array, Spread]:
    with np.errstate(all="ignore"):
        # About one of its own rows, a constant column is exactly zero and no mean is large.
        origin = A[0].astype(float)
        near = A - origin
        step = np.ones(len(A)) @ near / len(A)
        near -= step
        gram, mean = near.T @ near, origin + step
        spread = Spread(mean, math.sqrt(gram.trace()))
        return gram if center else gram + len(A) * np.outer(mean, mean), near, spread


def _eigenpairs(gram: Array) -> tuple[Array, Array, int]:
    """Descending. Columns of zeros come last and exact; the number of the others is returned."""
    used = gram.diagonal() > 0
    live = int(used.sum())
    values, vectors = np.linalg.eigh(gram if live == len(gram) else gram[used][:, used])
    squares, V = np.zeros(len(gram)), np.zeros_like(gram)
    squares[:live], V[used, :live] = values[::-1].clip(0), vectors[:, ::-1]
    V[~used, live:] = np.eye(len(gram) - live)
    return squares, V, live
