"""Step 4: let the solvers propose factors."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from eckart._engine.solvers.problem import Factors, Problem, Solver


def solve(problem: Problem, solvers: Iterable[Solver]) -> Iterator[Factors]:
    """Yield ever better factors, for as long as the check asks for more.

    After a proposal has been turned down, its solver is asked to try harder. When it cannot, the
    next solver takes over.
    """
    for solver in solvers:
        while (factors := solver.propose()) is not None:
            least_rank = problem.at_least
            yield factors
            del factors  # the next proposal needs their memory
            were_too_few = problem.at_least > least_rank
            if not were_too_few and not solver.try_harder():
                break
