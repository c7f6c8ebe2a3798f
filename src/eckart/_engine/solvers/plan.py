"""Which solvers to try, in which order, and the loop that holds them to the promise."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from eckart._base import memory
from eckart._base.types import DType, double, single
from eckart._engine.options import Method
from eckart._engine.solvers import exact, gram
from eckart._engine.solvers.check import Checked, check
from eckart._engine.solvers.lanczos import Lanczos
from eckart._engine.solvers.problem import Problem, Solver
from eckart._engine.solvers.rank import Fixed

if TYPE_CHECKING:
    from eckart._engine.sources.source import Source

TINY = 2500  # entries; LAPACK is done before another solver has set up

# Reading a dense entry from a disk costs hundreds of multiply-adds, and Lanczos reads it ten times
# or more. Up to these short sides, dense and sparse, one pass for the Gram matrix is cheaper.
STREAMED_GRAM = (5000, 2000)
CHEAP_DOUBLE = 400  # up to here, double precision costs less than the risk of another pass


def first_pass_gram(
    source: Source, method: Method, budget: int | None, strict: bool
) -> DType | None:
    """The precision in which to form the Gram matrix along with the moments, if it is wanted."""
    short = min(source.shape)
    wanted = method == "gram" or (method == "auto" and short <= STREAMED_GRAM[source.sparse])
    if not wanted or not memory.fits(gram.working_memory(short, source.dtype), budget):
        return None
    return (double if strict or short <= CHEAP_DOUBLE else single)(source.dtype)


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
    return (op.long * op.short / (4 * op.long - 2 * op.short) - 100) / 3.5


def solvers(problem: Problem, method: Method, full_matrices: bool) -> Iterator[Solver]:
    """Solvers in the order to try them. Each is made only if those before it failed."""
    op, rule = problem.op, problem.rule
    rank = rule.rank if isinstance(rule, Fixed) else 1
    if method == "exact" or full_matrices:
        yield exact.Exact(problem, full_matrices)
        return
    if method != "auto":
        yield gram.Gram(problem, persist=True) if method == "gram" else Lanczos(problem)
        return

    size = op.long * op.short
    needed = exact.working_memory(op.shape, op.dtype)
    lapack_fits = op.on_host and memory.fits(needed, problem.budget)
    if lapack_fits and (size <= TINY or (rank > op.short / 2 and op.long < 4 * op.short)):
        yield exact.Exact(problem)
        return
    limit = _lanczos_limit(problem)
    if rank <= limit:
        yield Lanczos(problem, give_up_at=limit)
    if limit < math.inf:
        # Past a quarter of the short side, all of it takes little more room than the result.
        nearly_all = max(rank, problem.at_least) > op.short / 4
        yield gram.Gram(problem, persist=nearly_all and op.algebra.compiled)
        if rank > limit or not isinstance(rule, Fixed):
            yield (
                Lanczos(problem) if op.algebra.compiled or not lapack_fits else exact.Exact(problem)
            )
    if lapack_fits and op.fast_gram:
        yield exact.Exact(problem)


def solve(problem: Problem, method: Method, full_matrices: bool) -> tuple[Checked, str]:
    """The first answer that passes the check, or else the nearest, and its solver's name."""
    best: tuple[Checked, str] | None = None
    for solver in solvers(problem, method, full_matrices):
        while (factors := solver.propose()) is not None:
            checked = check(problem, factors)
            del factors
            if checked.short:
                problem.at_least = math.ceil(len(checked.s) * 1.25) + 1
                continue
            if best is None or checked.excess < best[0].excess:
                best = checked, solver.name
            if checked.excess <= 1:
                return best
            if not solver.try_harder():
                break
    assert best is not None  # the last solver of every plan always proposes
    return best
