"""Orthonormal bases for blocks of long vectors, however dependent they are.

This is shifted Cholesky QR (Fukaya, Kannan, Nakatsukasa, Yamamoto and Yanagisawa, 2020),
repeated until the block is well conditioned. It needs only inner products, so it runs wherever
the vectors live. Being triangular, it also keeps large directions out of later columns, which is
what lets single precision resolve small singular values beside large ones.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from eckart._base.devices import dtype_of
from eckart._base.types import Array, double, eps
from eckart._engine.operators.algebra import Algebra

MAX_ROUNDS = 30  # a round gains at least three digits of conditioning; five have always sufficed


class Factored(NamedTuple):
    """``W_before = basis @ along + Q @ R``, where ``Q = W_after @ whitener`` is orthonormal."""

    whitener: Array
    R: Array
    along: Array
    untouched: bool
    """Whether W is as it was."""


def orthonormalise(
    algebra: Algebra,
    W: Array,
    rng: np.random.Generator,
    basis: Array | None = None,
    removed: Array | float = 0.0,
    slack: float = 4.0,
) -> Factored:
    """Factor ``W``, overwriting it. The last multiplication is left for the caller to merge.

    ``removed`` is the squared length already projected out of each column. A column that holds
    only rounding error is replaced by a random one, with a zero row in R. Q is orthonormal, and
    orthogonal to ``basis``, to about ``slack`` rounding errors.
    """
    width, dtype = W.shape[1], dtype_of(W)
    R, rounding = np.eye(width, dtype=double(dtype)), eps(dtype)
    along = np.zeros((0 if basis is None else basis.shape[1], width), R.dtype)
    original, refilled = None, np.zeros(width, bool)
    for earlier_rounds in range(MAX_ROUNDS):
        part = along if basis is None else algebra.project_out(W, basis)
        along = along + part @ R
        gram = algebra.inner(W, W)
        squares = gram.diagonal().real
        before = squares + (abs(part) ** 2).sum(axis=0)
        if original is None:
            original = np.sqrt(before + removed)
        lengths = np.sqrt(squares)
        spent = (lengths[:, None] * abs(R) <= rounding * original).all(axis=1) & ~refilled
        spent |= squares < np.finfo(dtype).tiny / rounding
        if spent.any():
            algebra.refill(W, np.flatnonzero(spent), rng)
            R[spent], refilled[spent] = 0, True
            continue
        cosines = gram / lengths / lengths[:, None]
        least = 1 - np.linalg.norm(cosines - np.eye(width))
        if least < 0.7:
            least = np.linalg.eigvalsh(cosines)[0]
        shift = max(10 * width * rounding - least, 0.0)
        factor = np.linalg.cholesky(cosines + shift * np.eye(width), upper=True)
        whitener = np.linalg.inv(factor) / lengths[:, None]
        R = factor * lengths @ R
        if least * slack * (squares / before).min() >= 1:
            return Factored(whitener, R, along, basis is None and not earlier_rounds)
        algebra.combine(W, whitener, W)
    return Factored(whitener, R, along, False)
