"""Lanczos on an operator whose leading eigenvectors are the matrix's last right vectors.

The iteration is the engine's own, so its evidence that no leading value was missed becomes
evidence that no smaller one was.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from eckart._base.types import Array, DType, double, eps
from eckart._engine.operators.operator import Operator
from eckart._engine.smallest.inverses import Inverse, Solve
from eckart._engine.solvers.lanczos import MAX_STEPS, Lanczos
from eckart._engine.solvers.problem import Problem

WIDTH = 4  # vectors in a block: a solve costs in proportion to them
ROUNDINGS = 128  # in double precision: what the check allows, at the least
INVERSE_STEPS = 60  # after which another factorisation is the better hope
ROUGH_TOL = 0.01
HEADROOM = 1.2  # over an estimate of the largest squared value
LARGEST_ENTRY = 1e34  # of a product; beyond this, a pivot was as good as zero


class _TooSlow(np.linalg.LinAlgError):
    """A search has used up its steps."""


class _Product:
    """A Hermitian operator as a `Normal`, for a limited number of steps."""

    def __init__(self, op: Operator, multiply: Callable[[Array], Array], steps: int) -> None:
        self._multiply = multiply
        self._steps_left = steps
        self.algebra = op.algebra
        self.short = op.short
        self.dtype = double(op.dtype)
        self.work = op.work
        self.cancelled = 0.0

    def normal(self, X: Array) -> Array:
        self._steps_left -= 1
        if self._steps_left < 0:
            raise _TooSlow
        product = self._multiply(X)
        if not abs(product).max() < LARGEST_ENTRY:
            raise np.linalg.LinAlgError("The factor is singular.")
        return self.algebra.cast(product, self.dtype)

    def keep(self, dtype: DType | None, budget: int | None = None) -> int:
        return 0

    def block_width(self, dtype: DType, rank: int) -> int:
        return WIDTH


def by_inverse(problem: Problem, count: int, inverse: Inverse) -> tuple[Array, float]:
    """Return the vectors, and the least value that they can be trusted to have told apart.

    Values that crowd together above zero are no further apart in the inverse. So where the search
    is slow, the spectrum is lowered until they lie near zero.
    """
    unit = problem.largest**2  # in which the limit on a product means the same for any matrix

    def search(solve: Solve, steps: int, tol: float) -> tuple[Array, Array]:
        return _leading(problem, _Product(problem.op, lambda X: solve(X) * unit, steps), tol)

    steps = min(INVERSE_STEPS + 2 * count, MAX_STEPS - 1)
    solve = inverse.solve
    offset = 0.0
    while True:
        try:
            values, vectors = search(solve, steps, tol=0.0)
            break
        except _TooSlow:
            if inverse.lowered is None:
                raise
            rough_values, _ = search(solve, 2 * steps, ROUGH_TOL)
            distance = unit / rough_values[0]  # from the offset up to the least squared value
            if distance < 100 * inverse.blur**2:
                raise
            offset += (1 - 5 * ROUGH_TOL) * distance
            solve = inverse.lowered(offset)
    # Rounding on the scale of the inverse's first value can also hide its last.
    is_hidden = values[-1] < 1e-20 * values[0]
    return vectors, math.inf if is_hidden else 100 * inverse.blur


def by_flipping(problem: Problem, steps: int) -> tuple[Array, float]:
    """Do the same on ``c I - AᴴA``, which needs only products, and is slow on small values."""
    op = problem.op
    ceiling = HEADROOM * problem.largest**2
    op.keep(double(op.dtype), problem.budget)
    product = _Product(op, lambda X: ceiling * X - op.normal(X), steps)
    _, vectors = _leading(problem, product, tol=0.0)
    return vectors, 100 * math.sqrt(ROUNDINGS * eps(product.dtype) * ceiling)


def _leading(problem: Problem, product: _Product, tol: float) -> tuple[Array, Array]:
    inner = replace(problem, tol=tol, largest=0.0)
    inner.rounding = ROUNDINGS * eps(product.dtype)  # also where the result is rounded to single
    pairs = Lanczos(inner, product).eigenpairs()
    if pairs is None:
        raise np.linalg.LinAlgError("The search would fill the whole space.")
    return pairs
