"""The solver for a `GramOperator`: the Gram matrix's eigenvectors are the answer as they are."""

from __future__ import annotations

import numpy as np

from eckart._base.types import Array
from eckart._engine.operators.gram import DOUBLE, GramOperator
from eckart._engine.solvers.eigenpairs import descending_eigh
from eckart._engine.solvers.problem import Factors, Problem


class Eigen:
    """It proposes once. Values that the Gram matrix has rounded away cannot be got back."""

    def __init__(self, problem: Problem, op: GramOperator) -> None:
        self._problem = problem
        self._op = op
        self._has_proposed = False

    def propose(self) -> Factors | None:
        if self._has_proposed:
            return None
        self._has_proposed = True
        squares, V = self._eigenpairs()
        count = self._problem.wanted(squares, DOUBLE)
        s = np.sqrt(squares[:count])
        V = V[:, :count].copy()
        U = self._op.times(V)
        U /= np.where(s > 0, s, np.inf)
        # What is left out is exactly zero if all of it belongs to columns of zeros.
        leftover = None if squares[count:].any() else 0.0
        return Factors(U, s, V, "gram", leftover)

    def try_harder(self) -> bool:
        return False

    def _eigenpairs(self) -> tuple[Array, Array]:
        """All of them, descending. Those of columns of zeros come last, and are exact."""
        gram = self._op.gram(DOUBLE)
        size = len(gram)
        used = np.flatnonzero(gram.diagonal())
        if len(used) == size:
            return self._descending_eigh(gram)
        squares = np.zeros(size)
        V = np.zeros((size, size))
        count = len(used)
        squares[:count], V[used, :count] = self._descending_eigh(gram[used][:, used])
        unused = np.flatnonzero(gram.diagonal() == 0)
        V[unused, np.arange(count, size)] = 1
        return squares, V

    def _descending_eigh(self, gram: Array) -> tuple[Array, Array]:
        values, vectors = descending_eigh(gram, self._op.algebra.team)
        # A value that is lost in rounding must fail the check, and not pass for an exact zero.
        return np.maximum(values, self._op.rounding(values[0])), vectors
