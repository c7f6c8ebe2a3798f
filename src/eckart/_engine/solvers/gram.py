"""Through the Gram matrix TᴴT: one pass, for matrices with a short side that is really short."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from eckart._base import memory
from eckart._base.types import Array, DType, double, eps
from eckart._engine.operators.operator import FormedGram
from eckart._engine.solvers.eigenpairs import Eigenpairs, descending_eigh
from eckart._engine.solvers.finish import finish
from eckart._engine.solvers.lanczos import Lanczos
from eckart._engine.solvers.problem import Factors, Problem
from eckart._engine.solvers.rank import Fixed


def working_memory(short: int, dtype: DType) -> int:
    """The bytes of the Gram matrix, and of what LAPACK needs for all its eigenvectors."""
    return 5 * short**2 * double(dtype).itemsize


class Gram:
    """Form the Gram matrix, and finish its leading eigenvectors.

    Its rounding is relative to s[0]², so small values can be lost in it. When they are, this goes
    on to double precision, and then to all the eigenvectors at once: those span everything, so
    finishing them is a full SVD that squares nothing. ``persist`` says whether that last step is
    wanted, or the next solver would be cheaper.
    """

    def __init__(self, problem: Problem, persist: bool) -> None:
        self._problem = problem
        self._persist = persist
        self._precisions = problem.precisions
        """Those that are left to try; the first is in use."""
        formed = problem.op.formed
        if formed is not None and formed == self._precisions[-1]:
            self._precisions = [formed]
        self._gram: Array | None = None
        self._all_pairs: Eigenpairs | None = None
        self._takes_all = False

    def propose(self) -> Factors | None:
        if self._gram is None:
            self._all_pairs = None
            self._gram = self._form(self._precisions[0])
        pairs = self._leading_pairs(self._gram)
        if self._takes_all or self._resolves(pairs.values):
            return finish(self._problem, pairs.vectors, "gram")
        return self.propose() if self.try_harder() else None

    def try_harder(self) -> bool:
        if len(self._precisions) > 1:
            self._precisions = self._precisions[1:]
            self._gram = None
            return True
        if self._takes_all or not self._persist:
            return False
        self._takes_all = True
        return True

    def _form(self, dtype: DType) -> Array:
        op = self._problem.op
        memory.require(
            working_memory(op.short, dtype),
            f"The Gram matrix of a short side of {op.short:,}",
            "Leave method at 'auto'.",
            self._problem.budget,
        )
        op.algebra.team.progress.report("forming the Gram matrix", 0.1)
        return op.gram(dtype)

    def _leading_pairs(self, gram: Array) -> Eigenpairs:
        """As many eigenpairs as the rank rule wants: a few by Lanczos, or many by LAPACK."""
        problem = self._problem
        algebra = problem.op.algebra
        size = len(gram)
        wants_few = isinstance(problem.rule, Fixed) and size > 8 * problem.rule.rank + 200
        if wants_few and not self._takes_all:
            # The other half of the tolerance is left for the Gram matrix's own rounding.
            stricter = replace(problem, tol=problem.tol / 2)
            pairs = Lanczos(stricter, FormedGram(gram, algebra.host)).eigenpairs()
            if pairs is not None:
                return pairs
        if self._all_pairs is None:
            precise = gram.astype(double(gram.dtype), copy=False)
            self._all_pairs = descending_eigh(precise, algebra.team)
        values, vectors = self._all_pairs
        count = size if self._takes_all else problem.wanted(values, gram.dtype)
        return Eigenpairs(values[:count], vectors[:, :count].astype(gram.dtype, order="C"))

    def _resolves(self, squares: Array) -> bool:
        """Whether the check has a chance. Errors in a Gram matrix mostly average out."""
        problem = self._problem
        op = problem.op
        if len(squares) == op.short:
            return True
        largest = np.sqrt(squares[0])
        smallest = np.sqrt(squares[-1])
        error = eps(self._precisions[0]) * max(largest, op.cancelled) ** 2 / np.sqrt(op.short)
        allowed = smallest * max(problem.tol * smallest, problem.floor(largest))
        return bool(error <= allowed)
