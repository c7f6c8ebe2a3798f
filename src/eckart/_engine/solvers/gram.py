"""Through the Gram matrix TᴴT: one pass, for matrices with a short side that is really short."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from eckart._base import memory
from eckart._base.types import Array, DType, double, eps
from eckart._engine.operators.operator import FormedGram
from eckart._engine.solvers.finish import finish
from eckart._engine.solvers.lanczos import Lanczos
from eckart._engine.solvers.problem import Factors, Problem
from eckart._engine.solvers.rank import Fixed


def working_memory(short: int, dtype: DType) -> int:
    """The Gram matrix, and what LAPACK needs for all its eigenvectors."""
    return 5 * short**2 * double(dtype).itemsize


class Gram:
    """Rounding in the Gram matrix is relative to s[0]², so small values can be lost in it.

    When they are, this goes on to double precision, and then to all the eigenvectors at once:
    those span everything, so finishing them is a full SVD that squares nothing. ``persist`` says
    whether that last step is wanted, or the next solver would be cheaper.
    """

    name = "gram"

    def __init__(self, problem: Problem, persist: bool) -> None:
        self._problem, self._persist = problem, persist
        self._precisions = problem.precisions
        if problem.op.formed is not None and problem.op.formed == self._precisions[-1]:
            self._precisions = self._precisions[-1:]
        self._gram: Array | None = None
        self._pairs: tuple[Array, Array] | None = None
        self._whole = False

    def propose(self) -> Factors | None:
        problem, op = self._problem, self._problem.op
        dtype = self._precisions[0]
        if self._gram is None:
            purpose = f"The Gram matrix of a short side of {op.short:,}"
            size = working_memory(op.short, dtype)
            memory.require(size, purpose, "Leave method at 'auto'.", problem.budget)
            op.algebra.team.progress.report("forming the Gram matrix", 0.1)
            self._gram, self._pairs = op.gram(dtype), None
        squares, X = self._leading(self._gram)
        if self._whole or self._resolves(squares, dtype):
            return finish(problem, X)
        return self.propose() if self.try_harder() else None

    def _leading(self, gram: Array) -> tuple[Array, Array]:
        problem, op = self._problem, self._problem.op
        few = isinstance(problem.rule, Fixed) and len(gram) > 8 * problem.rule.rank + 200
        if few and not self._whole:
            inner = replace(problem, tol=problem.tol / 2)
            if found := Lanczos(inner, FormedGram(gram, op.algebra.host)).eigenpairs():
                return found
        if self._pairs is None:
            wide = gram.astype(double(gram.dtype), copy=False)
            self._pairs = op.algebra.team.lapack(lambda: np.linalg.eigh(wide), 3 * len(gram) ** 3)
        squares, X = self._pairs[0][::-1].clip(0), self._pairs[1][:, ::-1]
        count = len(gram) if self._whole else problem.wanted(squares, gram.dtype)
        return squares[:count], X[:, :count].astype(gram.dtype, order="C")

    def _resolves(self, squares: Array, dtype: DType) -> bool:
        """Whether the check has a chance. Errors in a Gram matrix mostly average out."""
        problem = self._problem
        largest, smallest = np.sqrt(squares[[0, -1]])
        error = eps(dtype) * max(largest, problem.op.cancelled) ** 2 / np.sqrt(problem.op.short)
        allowed = smallest * max(problem.tol * smallest, problem.floor(largest))
        return len(squares) == problem.op.short or bool(error <= allowed)

    def try_harder(self) -> bool:
        if len(self._precisions) > 1:
            self._precisions, self._gram = self._precisions[1:], None
            return True
        if self._whole or not self._persist:
            return False
        self._whole = True
        return True
