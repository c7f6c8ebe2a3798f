"""The right factors alone of a tall array with few columns, where no orthonormal U is needed.

Forming and checking U is two thirds of such a call. Here the residuals are taken on the Gram
matrix in double precision, with its rounding added. Anything doubtful is left to the full engine.
"""

from __future__ import annotations

import math
import time
from dataclasses import replace
from typing import Any

import numpy as np

from eckart._base.threads import Team
from eckart._base.types import Array, Spread, eps, result_type
from eckart._engine.decomposition import Decomposition, Info
from eckart._engine.operators.adapt import SMALL
from eckart._engine.operators.algebra import Algebra
from eckart._engine.operators.moments import Moments, Preparation
from eckart._engine.options import Options
from eckart._engine.read import Input
from eckart._engine.solvers.check import turn_upright
from eckart._engine.solvers.rank import Fixed
from eckart._engine.svd import rank_rule

TOL = 1e-8  # a small matrix is expected to come out to many digits, whatever `tol` allows
NARROW = 128  # with more columns, single precision and a check are quicker
EPS = float(np.finfo(float).eps)


def right_factors(A: Any, options: Options) -> Decomposition | None:
    """None if this way will not do. U is good for the scores only: it is not orthonormalised, and
    without ``options.keeps_left`` it has no columns."""
    if type(A) is not np.ndarray or len(A) < 2 * A.shape[1]:
        return None
    started, dtype, small = time.perf_counter(), result_type(A.dtype), A.size <= SMALL
    if small:
        gram, centred, spread = _small_gram(A, options.center)
        moments, cancelled = Moments(spread=spread), 0.0
        if options.center:
            moments.set_mean(np.zeros(len(gram)), spread.mean, dtype)
    elif options.keeps_left or A.shape[1] > NARROW:
        return None
    else:
        with Input(A, options) as matrix:
            op = matrix.operator(Preparation(options.center, False, False, spread=True))
            gram, moments, cancelled = op.gram(np.dtype(float)), op.moments, op.cancelled
        if moments.unit != 1:
            return None
    total = float(gram.trace())
    if not 1e-100 < total < 1e100:
        return None
    least = TOL * total + 1e4 * eps(dtype) * cancelled**2  # smaller sums have too few digits
    squares, V, live = _eigenpairs(gram)
    rule = rank_rule(options, A.shape, dtype, replace(moments, total=total))
    k = rule.count(squares, 0.0, 10 * eps(dtype) * total) or 0
    if not k or (not isinstance(rule, Fixed) and squares[live - 1] < least):
        return None
    V, s, leftover = V[:, :k].copy(), np.sqrt(squares[:k]), float(squares[k:].sum())
    misfit = gram @ V - V * squares[:k]
    misfit = np.sqrt(np.einsum("ij,ij->j", misfit, misfit))
    misfit += 2 * EPS * squares[0] * (1 if small else 8) + 2 * eps(dtype) * cancelled**2
    misfit[live:] = 0
    allowed = s * np.maximum(min(options.tol, TOL if small else 1) * s, 32 * eps(dtype) * s[0])
    if (misfit > allowed).any() or (k < live and leftover < least):
        return None
    residuals, U = misfit / np.where(s > 0, s * s, 1), np.empty((len(A), 0), dtype)
    turn_upright(Algebra(Team(1), False), V, residuals)
    if options.keeps_left:
        U = ((centred if options.center else A) @ (V / np.where(s > 0, s, 1))).astype(
            dtype, copy=False
        )
    info = Info("gram", 1 if small else op.passes, time.perf_counter() - started, options.tol)
    return Decomposition(
        U, s.astype(dtype), V.T.astype(dtype), moments.mean, None, residuals, info,
        _leftover=math.sqrt(leftover), _mean_remainder=moments.mean_remainder,
        _spread=moments.spread,
    )  # fmt: skip


def _small_gram(A: Array, center: bool) -> tuple[Array, Array, Spread]:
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
