"""LAPACK's SVD, for small matrices and for most or all of the spectrum."""

from __future__ import annotations

import numpy as np

from eckart._base import memory
from eckart._base.types import Array, DType, double
from eckart._engine.operators.centred import Centred
from eckart._engine.solvers.problem import Factors, Problem
from eckart._engine.solvers.rank import Fixed


def working_memory(shape: tuple[int, int], dtype: DType, full_matrices: bool = False) -> int:
    """NumPy's copy of the matrix, LAPACK's factors and NumPy's copy of them, and the workspace."""
    long, short = max(shape), min(shape)
    factor = long * (long if full_matrices else short)
    return (2 * long * short + 2 * factor + 6 * short**2) * double(dtype).itemsize


class Exact:
    name = "exact"

    def __init__(self, problem: Problem, full_matrices: bool = False) -> None:
        self._problem, self._full_matrices = problem, full_matrices

    def propose(self) -> Factors:
        problem, op = self._problem, self._problem.op
        assert isinstance(op, Centred)  # for this solver, any matrix is first brought to the host
        memory.require(
            working_memory(op.shape, op.dtype, self._full_matrices),
            f"A whole SVD of a {op.shape[0]:,} x {op.shape[1]:,} matrix",
            "Ask for a lower rank, and leave method at 'auto'.",
            problem.budget,
        )
        op.algebra.team.progress.report("decomposing", 0.1)
        op.keep(None)
        dense = op.to_dense()
        if op.wide:  # LAPACK is much quicker on the transpose
            Vt, s, U = (factor.T for factor in self._decompose(dense.T))
        else:
            U, s, Vt = self._decompose(dense)
        if isinstance(problem.rule, Fixed) and (k := problem.rule.rank) < len(s):
            leftover = float(s[k:] @ s[k:])
            return Factors(U[:, :k].copy(), s[:k], Vt[:k].conj().T.copy(), leftover, False)
        return Factors(U, s, Vt.conj().T, 0.0, False)

    def _decompose(self, T: Array) -> tuple[Array, Array, Array]:
        work = 4 * T.size * T.shape[1] + self._full_matrices * T.size * len(T)
        return self._problem.op.algebra.team.lapack(
            lambda: np.linalg.svd(T, self._full_matrices), work
        )

    def try_harder(self) -> bool:
        return False
