"""The call for the smallest triplets: the engine's steps, with a plan of its own."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from eckart._base import memory
from eckart._base.devices import is_lazy, to_host
from eckart._base.errors import InputError
from eckart._base.types import double
from eckart._engine.decomposition import ConvergenceError, Decomposition
from eckart._engine.operators.operator import Operator
from eckart._engine.options import Options
from eckart._engine.smallest import search
from eckart._engine.smallest.inverses import Inverses
from eckart._engine.smallest.refine import Refined
from eckart._engine.solvers import exact
from eckart._engine.solvers.exact import Exact
from eckart._engine.solvers.lanczos import MAX_STEPS
from eckart._engine.solvers.problem import Problem, Solver
from eckart._engine.solvers.rank import Fixed
from eckart._engine.steps.adapt import adapt
from eckart._engine.steps.check import check
from eckart._engine.steps.read import Input, read
from eckart._engine.steps.solve import solve
from eckart._engine.steps.wrap import wrap
from eckart._io.inputs import is_elsewhere, is_stored

LAPACK_SIDE = 100  # with 4 more for each value: up to here, LAPACK's whole SVD is the quickest
POWER_STEPS = 8
# Where the factor would be dense and this wide, a short iteration is tried before it.
COSTLY_SIDE = 1000
TRIAL_RATIO = 2  # of the sides; a squarer matrix is seldom well enough conditioned
TRIAL_STEPS = 400


def smallest(A: Any, count: int, tol: float = 0.0, rng: Any = None) -> Decomposition:
    """Find the ``count`` smallest triplets of an opened matrix, which is brought into memory.

    They descend, and keep the promise of `svd`, with rounding on the scale of the largest value.
    """
    if is_stored(A):
        A = A.load()
    elif is_elsewhere(A):
        A = to_host(A.compute() if is_lazy(A) else A)
    is_wide = A.shape[0] < A.shape[1]
    options = Options(rank=count, tol=tol, rng=rng, once=min(A.shape) < COSTLY_SIDE)
    with read(A.T if is_wide else A, options) as matrix:
        op = adapt(matrix)
        problem = Problem(op, Fixed(count), 0.0 if matrix.small else tol, None, options.rng)
        problem.largest = _rough_norm(op, problem.rng)
        checked = check(problem, _proposals(matrix, problem))
        result = wrap(Decomposition, matrix, problem, checked)
    if is_wide:
        result = replace(result, U=result.Vt.T, Vt=result.U.T)
    if not checked.passed:
        raise ConvergenceError(
            f"A residual of the smallest values is {checked.excess:.3g} times what is allowed. "
            "Raise tol, or use this error's .result.",
            result,
        )
    return result


def _proposals(matrix: Input, problem: Problem) -> Iterator[Any]:
    has_proposed = False
    for factors in solve(problem, _solvers(matrix, problem)):
        has_proposed = True
        yield factors
    if not has_proposed:
        raise InputError(
            f"The smallest values of this {problem.op.long:,} x {problem.op.short:,} matrix are "
            "too small to find by iteration, and no factorisation that resolves them fits in "
            "memory. Give a sparse matrix for a LinearOperator, or scale its columns alike."
        )


def _solvers(matrix: Input, problem: Problem) -> Iterator[Solver]:
    op = problem.op
    largest = problem.largest
    count = matrix.options.rank
    if op.short <= LAPACK_SIDE + 4 * count:
        yield Exact(problem, smallest=True)
        return
    if largest == 0:  # any vectors will do
        yield Refined(problem, np.eye(op.short, count, dtype=double(op.dtype)), 0.0, None)
        return

    inverses = Inverses(matrix, op, largest)
    if op.short >= COSTLY_SIDE and op.long >= TRIAL_RATIO * op.short and inverses.fills_in:
        with suppress(np.linalg.LinAlgError):
            yield Refined(problem, *search.by_flipping(problem, TRIAL_STEPS), None)
    has_factorised = False
    for factorise in inverses.factorisations():
        with suppress(np.linalg.LinAlgError):
            inverse = factorise()
            has_factorised = True
            yield Refined(problem, *search.by_inverse(problem, count, inverse), inverse.solve)
    if not has_factorised:
        with suppress(np.linalg.LinAlgError):
            found = search.by_flipping(problem, MAX_STEPS - 1)
            yield Refined(problem, *found, inverses.by_iteration().solve)
    if memory.fits(exact.working_memory(op.shape, op.dtype)):
        yield Exact(problem, smallest=True)


def _rough_norm(op: Operator, rng: np.random.Generator) -> float:
    """Estimate the largest singular value from below, by the power method."""
    x = op.algebra.random(op.short, 1, double(op.dtype), rng)
    for _ in range(POWER_STEPS):
        x = op.normal(x / (np.linalg.norm(x) or 1))
    return float(np.linalg.norm(x) ** 0.5)
