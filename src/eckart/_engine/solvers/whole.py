"""Every triplet at LAPACK's accuracy, from the Gram matrix's eigenvectors.

The symmetric eigensolver is several times quicker than bidiagonalisation. With its vectors V, the
columns of ``B = T V`` are nearly orthogonal, and an SVD is had once they are exactly so. Squaring
costs a column digits in proportion to how short it is, so there are three kinds:

- the longest are orthogonal as they come;
- those down to a thousandth of that need one small rotation;
- the rest are first separated through a Gram matrix of their own.
"""

from __future__ import annotations

import math

import numpy as np

from eckart._base.types import Array, DType, double, eps
from eckart._engine.operators.algebra import Algebra
from eckart._engine.operators.centred import Centred
from eckart._engine.solvers.eigenpairs import descending_eigh
from eckart._engine.solvers.orthonormal import orthonormalise
from eckart._engine.solvers.problem import Factors, Problem
from eckart._engine.solvers.rotation import make_orthogonal

RESOLVED = 1e-3  # at this share of the largest value, a Gram matrix has lost six digits
SOUND_ROUNDINGS = 10  # how far squaring may magnify the rounding of a column that is left alone
NEGLIGIBLE_ROUNDINGS = 8  # of the largest value: a column this short is only rounding
PROBES = 2
PROBE_ROUNDINGS = 32  # for each entry of UᴴU, in the mean


def working_memory(shape: tuple[int, int], dtype: DType, rank: int) -> int:
    """The bytes of the square matrices, and of the long factor unless that is the result."""
    short, long = sorted(shape)
    is_result = rank == short and dtype == double(dtype)
    entries = 8 * short**2 + (0 if is_result else long * short)
    return entries * double(dtype).itemsize


class Whole:
    """It proposes once, or not at all if the columns will not come apart."""

    def __init__(self, problem: Problem, op: Centred) -> None:
        self._problem = problem
        self._op = op
        self._algebra = op.algebra
        self._precision = double(op.dtype)

    def propose(self) -> Factors | None:
        op = self._op
        algebra = self._algebra
        op.keep(None)
        algebra.team.progress.report("decomposing", 0.1)
        squares, V = descending_eigh(op.gram(self._precision), algebra.team)
        V = algebra.cast(V.conj() if op.wide else V, self._precision)
        B = op.adjoint(V) if op.wide else op.times(V)

        largest = max(math.sqrt(squares[0]), op.cancelled)
        negligible = NEGLIGIBLE_ROUNDINGS * eps(self._precision) * largest
        count = self._separate(B, V, _count_above(squares, RESOLVED * largest), negligible)
        sound_share = math.sqrt(eps(self._precision) / eps(op.dtype) / SOUND_ROUNDINGS)
        sound = _count_above(squares, max(sound_share, RESOLVED) * largest)
        s = np.zeros(op.short)
        s[:sound] = algebra.lengths(B[:, :sound])
        if sound < count:
            rest = slice(sound, count)
            _project_out(algebra, B[:, rest], B[:, :sound], s[:sound])
            lengths = make_orthogonal(algebra, B[:, rest], V[:, rest])
            if lengths is None:
                return None
            s[rest] = lengths

        algebra.scale_columns(B, 1 / np.where(s > 0, s, 1))
        self._complete(B, count)
        _sort(B, s, V)
        B = algebra.cast(B, op.dtype)  # so that single precision is also checked in single
        V = algebra.cast(V, op.dtype)
        if not self._is_orthonormal(B):
            return None
        if op.wide:
            return Factors(V, s, B, "gram", from_product=False)
        return Factors(B, s, V, "gram")

    def try_harder(self) -> bool:
        return False

    def _separate(self, B: Array, V: Array, resolved: int, negligible: float) -> int:
        """Rotate the columns after the ``resolved`` ones, until all are nearly orthogonal.

        Returns how many columns are longer than ``negligible``.
        """
        algebra = self._algebra
        while resolved < B.shape[1]:
            _decouple(algebra, B, V, resolved)
            tail = B[:, resolved:]
            gram = algebra.inner(tail, tail)
            if gram.trace().real <= negligible**2:
                break
            squares, rotation = descending_eigh(gram, algebra.team)
            if squares[0] <= negligible**2:
                break
            algebra.combine(tail, rotation, out=tail)
            algebra.combine(V[:, resolved:], rotation, out=V[:, resolved:])
            resolved += _count_above(squares, max(RESOLVED * math.sqrt(squares[0]), negligible))
        return resolved

    def _is_orthonormal(self, U: Array) -> bool:
        """Try ``UᴴU = I`` on random vectors. Among equal values, residuals do not show it."""
        algebra = self._algebra
        count = U.shape[1]
        probes = algebra.random(count, PROBES, U.dtype, self._problem.rng)
        returned = algebra.inner(U, algebra.combine(U, probes))
        allowed = PROBE_ROUNDINGS * math.sqrt(count) * eps(U.dtype)
        return bool(abs(returned - probes).max() <= allowed)

    def _complete(self, U: Array, count: int) -> None:
        """Fill the columns after the first ``count`` with any orthonormal complement."""
        if count == U.shape[1]:
            return
        algebra = self._algebra
        missing = U.shape[1] - count
        if len(U) < 4 * missing:  # random vectors would be far from independent
            complete = algebra.team.lapack(
                lambda: np.linalg.qr(U[:, :count], "complete").Q, len(U) ** 2 * count
            )
            U[:, count:] = complete[:, count : count + missing]
            return
        rng = self._problem.rng
        W = algebra.random(len(U), missing, U.dtype, rng)
        factored = orthonormalise(algebra, W, rng, basis=U[:, :count] if count else None)
        algebra.combine(W, factored.whitener, out=U[:, count:])


def _count_above(squares: Array, value: float) -> int:
    return int(np.count_nonzero(squares > value**2))


def _project_out(algebra: Algebra, columns: Array, others: Array, lengths: Array) -> Array:
    """Take from ``columns`` their part along the ``others``, and return the coefficients."""
    coefficients: Array = algebra.inner(others, columns) / lengths[:, None] ** 2
    if coefficients.size:
        algebra.combine(others, -coefficients, out=columns, add=True)
    return coefficients


def _decouple(algebra: Algebra, B: Array, V: Array, count: int) -> None:
    """Rotate out of the short columns what they hold of the first ``count``.

    It would otherwise swamp them. The angles are so small that their squares do not show.
    """
    if count == 0:
        return
    head = slice(0, count)
    tail = slice(count, None)
    angles = _project_out(algebra, B[:, tail], B[:, head], algebra.lengths(B[:, head]))
    algebra.combine(V[:, head], -angles, out=V[:, tail], add=True)
    for columns in (B, V):
        algebra.combine(columns[:, tail], angles.conj().T, out=columns[:, head], add=True)


def _sort(U: Array, s: Array, V: Array) -> None:
    """Put the triplets in descending order, in place. Only nearly equal ones are out of it."""
    order = np.argsort(-s, kind="stable")
    moved = np.flatnonzero(order != np.arange(len(s)))
    for array in (U, s, V):
        array[..., moved] = array[..., order[moved]]
