"""LAPACK's SVD, for small matrices and for most or all of the spectrum."""

from __future__ import annotations

import math

import numpy as np

from eckart._base import memory
from eckart._base.types import Array, DType, double, eps
from eckart._engine.operators.centred import Centred
from eckart._engine.solvers.problem import Factors, Problem
from eckart._engine.solvers.rank import Fixed


def working_memory(shape: tuple[int, int], dtype: DType, full_matrices: bool = False) -> int:
    """The bytes of the matrix and its long factor, each copied once by NumPy, and a workspace."""
    long = max(shape)
    short = min(shape)
    long_factor = long * (long if full_matrices else short)
    entries = 2 * long * short + 2 * long_factor + 6 * short**2
    return entries * double(dtype).itemsize


def part_tiny_values(A: Array, U: Array, s: Array, Vt: Array) -> None:
    """Mend LAPACK's SVD of ``A`` in place, by an SVD of its tiny values alone.

    LAPACK mixes values that lie within dozens of roundings of each other, measured on the largest,
    and along a run of them that adds up to hundreds. The promise allows less.
    """
    tiny = np.flatnonzero(s < math.sqrt(eps(A.dtype)) * s[0])
    if len(tiny) < 2:
        return
    block = U[:, tiny].conj().T @ A @ Vt[tiny].conj().T
    block_U, s[tiny], block_Vt = np.linalg.svd(block)
    U[:, tiny] = U[:, tiny] @ block_U
    Vt[tiny] = block_Vt @ Vt[tiny]
    np.minimum.accumulate(s, out=s)  # rounding must not lift one above the last large value


class Exact:
    """LAPACK on the whole matrix, in double precision. It can keep the ``smallest`` values."""

    def __init__(
        self, problem: Problem, full_matrices: bool = False, smallest: bool = False
    ) -> None:
        self._smallest = smallest
        self._problem = problem
        self._full_matrices = full_matrices
        self._has_failed = False

    def propose(self) -> Factors:
        op = self._problem.op
        assert isinstance(op, Centred)  # for this solver, any matrix is first brought to the host
        memory.require(
            working_memory(op.shape, op.dtype, self._full_matrices),
            f"A whole SVD of a {op.shape[0]:,} x {op.shape[1]:,} matrix",
            "Ask for a lower rank, and leave method at 'auto'.",
            self._problem.budget,
        )
        op.algebra.team.progress.report("decomposing", 0.1)
        op.keep(None)
        dense = op.to_dense()
        if op.wide:  # LAPACK is much quicker on the transpose
            left, s, right = self._lapack_svd(dense.T)
            U = right.T
            V = left.conj()
        else:
            U, s, Vt = self._lapack_svd(dense)
            V = Vt.conj().T

        rule = self._problem.rule
        leftover = 0.0
        if isinstance(rule, Fixed) and rule.rank < len(s):
            kept = slice(-rule.rank, None) if self._smallest else slice(rule.rank)
            dropped = np.delete(s, kept)
            leftover = float(dropped @ dropped)
            s = s[kept]
            # Copies, so that the rest can be freed.
            U = U[:, kept].copy()
            V = V[:, kept].copy()
        return Factors(U, s, V, "exact", leftover, from_product=False)

    def try_harder(self) -> bool:
        is_first_failure = not self._has_failed
        self._has_failed = True
        return is_first_failure

    def _lapack_svd(self, tall: Array) -> tuple[Array, Array, Array]:
        long, short = tall.shape
        work = 4 * tall.size * short
        if self._full_matrices:
            work += tall.size * long
        team = self._problem.op.algebra.team
        U, s, Vt = team.lapack(lambda: np.linalg.svd(tall, self._full_matrices), work)
        if self._has_failed:
            team.lapack(lambda: part_tiny_values(tall, U, s, Vt), work)
        return U, s, Vt
