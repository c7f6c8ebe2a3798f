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

MAX_ROUNDS = 30  # a round gains at least one digit of conditioning, and mostly several
BLUR = 8  # times the slack: the roundings by which a round may move W out of its own span
SHIFT_GROWTH = 100
LARGEST_SHIFT = 1e-2
TIGHT_BOUND = 0.7  # above this, a cheap bound on the smallest eigenvalue is as good as the value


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
    width = W.shape[1]
    dtype = dtype_of(W)
    rounding = eps(dtype)
    identity = np.eye(width)
    R = identity.astype(double(dtype))
    along = np.zeros((0 if basis is None else basis.shape[1], width), R.dtype)
    was_refilled = np.zeros(width, bool)
    for earlier_rounds in range(MAX_ROUNDS):
        projected = along if basis is None else algebra.project_out(W, basis)
        along = along + projected @ R
        gram = algebra.inner(W, W)
        squares = gram.diagonal().real
        squares_before = squares + (abs(projected) ** 2).sum(axis=0)
        lengths = np.sqrt(squares)
        if earlier_rounds == 0:
            original_lengths = np.sqrt(squares_before + removed)

        # A column is spent when it adds only rounding to each of the original ones.
        contributions = lengths[:, None] * abs(R)
        is_spent = (contributions <= rounding * original_lengths).all(axis=1) & ~was_refilled
        is_spent |= squares < np.finfo(dtype).tiny / rounding
        if is_spent.any():
            algebra.refill(W, np.flatnonzero(is_spent), rng)
            R[is_spent] = 0
            was_refilled |= is_spent
            continue

        cosines = gram / lengths / lengths[:, None]
        smallest = 1 - np.linalg.norm(cosines - identity)
        if smallest < TIGHT_BOUND:
            smallest = np.linalg.eigvalsh(cosines)[0]
        shift = max(10 * width * rounding - smallest, 0.0)
        factor, inverse = _cholesky(cosines, smallest, shift, slack)
        whitener = inverse / lengths[:, None]
        R = (factor * lengths) @ R

        # Rounding grows with the condition number, and with what the projection cancelled.
        surviving_share = (squares / squares_before).min()
        if smallest * slack * surviving_share >= 1:
            untouched = basis is None and earlier_rounds == 0
            return Factored(whitener, R, along, untouched)
        algebra.combine(W, whitener, out=W)
    return Factored(whitener, R, along, untouched=False)


def _cholesky(cosines: Array, smallest: float, shift: float, slack: float) -> tuple[Array, Array]:
    """Return the upper triangular factor of the shifted cosines, and its inverse.

    A product with the inverse rounds as if nothing in it cancelled. Where that would blur what
    the block spans, the shift is raised, so that the round takes a smaller step.
    """
    while True:
        factor = np.linalg.cholesky(cosines + shift * np.eye(len(cosines)), upper=True)
        inverse = np.linalg.inv(factor)
        shift = SHIFT_GROWTH * max(shift, smallest)
        if not shift <= LARGEST_SHIFT or (abs(inverse) @ abs(factor)).max() <= BLUR * slack:
            return factor, inverse
