"""Step 3: state the problem, and list the solvers to try on it, the quickest first."""

from __future__ import annotations

import math
from collections.abc import Iterator

from eckart._base import memory
from eckart._base.types import double, eps
from eckart._engine.operators.centred import Centred
from eckart._engine.operators.gram import GramOperator
from eckart._engine.operators.operator import Operator
from eckart._engine.options import Options
from eckart._engine.solvers import exact, gram, whole
from eckart._engine.solvers.eigen import Eigen
from eckart._engine.solvers.exact import Exact
from eckart._engine.solvers.gram import Gram
from eckart._engine.solvers.lanczos import Lanczos
from eckart._engine.solvers.problem import Problem, Solver
from eckart._engine.solvers.rank import AboveNoise, Fixed, Rule, WithinError
from eckart._engine.solvers.whole import Whole
from eckart._engine.steps.read import Input

TINY = 2500  # entries; LAPACK is done before another solver has set up
LAPACK_WORK = 8e6  # long² times short, up to which LAPACK's own SVD is the quickest
# A small matrix is expected to come out to many digits whatever `tol` allows. A Gram matrix
# holds half of them.
SMALL_GRAM_TOL = 1e-8


def plan(matrix: Input, operator: Operator) -> tuple[Problem, Iterator[Solver]]:
    """The problem, and the solvers for it. Each solver is made only if those before it failed."""
    options = matrix.options
    problem = Problem(
        op=operator,
        rule=_rank_rule(options, operator),
        tol=_tolerance(matrix, operator),
        budget=matrix.budget,
        seed=options.rng,
    )
    return problem, _solvers(problem, options)


def _rank_rule(options: Options, operator: Operator) -> Rule:
    if options.rule is not None:
        return options.rule(operator.moments)
    if options.rank == "auto":
        return AboveNoise.of(operator.shape, options.center)
    if options.energy is not None:
        return WithinError.of_energy(options.energy, operator.dtype)
    if options.error is not None:
        return WithinError(share=options.error**2, slack=8 * eps(operator.dtype))
    return Fixed(options.rank or operator.short)


def _tolerance(matrix: Input, operator: Operator) -> float:
    """The relative residual to reach; 0 means full precision."""
    if not matrix.small:
        return matrix.options.tol
    if isinstance(operator, GramOperator):
        return min(matrix.options.tol, SMALL_GRAM_TOL)
    return 0.0


def _solvers(problem: Problem, options: Options) -> Iterator[Solver]:
    if isinstance(problem.op, GramOperator):
        yield Eigen(problem, problem.op)
    elif options.method == "exact" or options.full_matrices:
        yield Exact(problem, options.full_matrices)
    elif options.method == "gram":
        yield Gram(problem, persist=True)
    elif options.method == "lanczos":
        yield Lanczos(problem)
    else:
        yield from _by_cost(problem)


def _by_cost(problem: Problem) -> Iterator[Solver]:
    """The automatic choice, followed by what to fall back on."""
    op = problem.op
    rank = problem.rule.rank if isinstance(problem.rule, Fixed) else 1
    lapack_memory = exact.working_memory(op.shape, op.dtype)
    lapack_fits = op.on_host and memory.fits(lapack_memory, problem.budget)
    is_tiny = op.long * op.short <= TINY
    most_of_a_squarish = rank > op.short / 2 and op.long < 4 * op.short
    if isinstance(op, Centred) and _suits_whole(problem, op, rank, most_of_a_squarish):
        problem.tol = 0.0  # since this stands in for LAPACK
        yield Whole(problem, op)
    if lapack_fits and (is_tiny or most_of_a_squarish):
        yield Exact(problem)
        return

    limit = _lanczos_limit(problem)
    if rank <= limit:
        yield Lanczos(problem, give_up_at=limit)
    if limit < math.inf:
        # Past a quarter of the short side, all of it takes little more room than the result.
        nearly_all = max(rank, problem.at_least) > op.short / 4
        yield Gram(problem, persist=nearly_all and op.algebra.compiled)
        lanczos_has_failed = rank <= limit and isinstance(problem.rule, Fixed)
        if not lanczos_has_failed:
            prefers_lapack = lapack_fits and not op.algebra.compiled
            yield Exact(problem) if prefers_lapack else Lanczos(problem)
    if lapack_fits and op.fast_gram:
        yield Exact(problem)


def _suits_whole(problem: Problem, op: Centred, rank: int, most_of_a_squarish: bool) -> bool:
    """Whether finding every triplet at once, by `Whole`, is the quickest way."""
    # In single precision, `Gram` takes a tall matrix apart in half the time and memory.
    all_of_a_dense = rank == op.short and op.fast_gram and op.dtype == double(op.dtype)
    if not (all_of_a_dense or most_of_a_squarish) or op.long**2 * op.short <= LAPACK_WORK:
        return False
    is_at_hand = op.on_host and op.storage.cheap_norm
    needed = whole.working_memory(op.shape, op.dtype, rank)
    return is_at_hand and memory.fits(needed, problem.budget)


def _lanczos_limit(problem: Problem) -> float:
    """The rank above which the Gram matrix is the quicker way.

    Lanczos multiplies by about 3.5 k + 100 vectors, twice each. A dense Gram matrix costs as much
    as n / 2 products and a sparse one 2 n, and then its eigenvectors have to be found.
    """
    op = problem.op
    if op.formed is not None:
        return 0
    if not memory.fits(gram.working_memory(op.short, op.dtype), problem.budget):
        return math.inf
    if not op.fast_gram:
        return op.short / 6 - 20
    if not op.algebra.compiled:
        return (op.short - 400) / 20
    gram_in_vectors = op.long * op.short / (4 * op.long - 2 * op.short)
    return (gram_in_vectors - 100) / 3.5
