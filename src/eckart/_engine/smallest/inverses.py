"""Factorisations that solve with the Gram matrix ``AᴴA`` of a tall matrix, the quickest first.

Each tells small values apart only down to its own ``blur``. The matrix is in the operator's unit.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple, cast

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import LinearOperator, cg, splu

from eckart._base import memory
from eckart._base.types import Array, double, eps
from eckart._engine.operators.operator import Operator
from eckart._engine.steps.read import Input
from eckart._engine.triangle import HELD_SQUARES, triangle
from eckart._io.arrays import is_linear_operator, is_sparse

EPS = eps(np.dtype(np.float64))
# Shifts that make a singular matrix definite, as shares of the largest value.
GRAM_SHIFT = math.sqrt(16 * EPS)
DIRECT_SHIFT = 1e-11

FILLED = 0.05  # the share of all entries from which a factor is as good as dense
ENTRY_BYTES = 24  # of a sparse factor: an entry and its index, in both triangles
MAX_OPERATOR_SIDE = 5000  # a LinearOperator's Gram matrix takes a product for each column
CG_TOL = 1e-8
CG_STEPS = 10_000


type Solve = Callable[[Array], Array]


class Inverse(NamedTuple):
    solve: Solve
    """It multiplies a block by the inverse of ``AᴴA + blur² I``, or nearly."""
    blur: float
    lowered: Callable[[float], Solve] | None = None
    """It factorises again, with an offset taken from the diagonal."""


class Inverses:
    """The ways to invert one matrix. ``largest`` is roughly its largest singular value."""

    def __init__(self, matrix: Input, op: Operator, largest: float) -> None:
        self._matrix = matrix
        self._op = op
        self._largest = largest
        self._dtype = double(op.dtype)
        self._sparse = None
        if is_sparse(matrix.given):
            self._sparse = sparse.csr_array(matrix.given, dtype=self._dtype) / op.moments.unit

    @property
    def fills_in(self) -> bool:
        """Whether the matrix is sparse, but its Gram matrix's factor would be nearly dense."""
        return self._sparse is not None and self._gram_entries > FILLED * self._op.short**2

    def factorisations(self) -> Iterator[Callable[[], Inverse]]:
        """Yield those that fit in memory. Each raises LinAlgError if it meets a zero pivot."""
        op = self._op
        square_bytes = op.short**2 * self._dtype.itemsize
        is_sparse_square = self._sparse is not None and op.long == op.short
        if is_sparse_square and memory.fits(ENTRY_BYTES * _envelope(self._sparse)):
            yield partial(self._lu, 0.0)
            yield partial(self._lu, DIRECT_SHIFT * self._largest)

        is_operator = is_linear_operator(self._matrix.given)
        if self._sparse is not None and not self.fills_in:
            if memory.fits(ENTRY_BYTES * self._gram_entries):
                yield partial(self._gram_inverse, self._sparse_cholesky)
        elif memory.fits(5 * square_bytes) and not (is_operator and op.short > MAX_OPERATOR_SIDE):
            yield partial(self._gram_inverse, self._dense_cholesky)
        if not is_operator and memory.fits(self._matrix.team.size * HELD_SQUARES * square_bytes):
            yield self._triangle

    def by_iteration(self) -> Inverse:
        """Conjugate gradients, which need no memory and many products."""
        op = self._op
        shift = GRAM_SHIFT * self._largest

        def product(x: Array) -> Array:
            return np.asarray(op.normal(x.reshape(-1, 1).copy())[:, 0] + shift**2 * x)

        gram = LinearOperator((op.short, op.short), product, dtype=self._dtype)

        def solve(X: Array) -> Array:
            return np.column_stack([cg(gram, x, rtol=CG_TOL, maxiter=CG_STEPS)[0] for x in X.T])

        return Inverse(solve, shift)

    @cached_property
    def _gram(self) -> Any:
        assert self._sparse is not None
        return self._sparse.conj().T @ self._sparse

    @cached_property
    def _has_sparse_gram(self) -> bool:
        if self._sparse is None:
            return False
        row_lengths = np.diff(self._sparse.indptr).astype(float)
        products = row_lengths @ row_lengths
        return products <= 2 * FILLED * self._op.short**2 and memory.fits(ENTRY_BYTES * products)

    @cached_property
    def _dense_gram(self) -> Array:
        if self._has_sparse_gram:
            return np.asarray(self._gram.toarray())
        return self._op.gram(self._dtype)

    @cached_property
    def _gram_entries(self) -> float:
        """Estimate the entries of the Gram matrix's factor."""
        return _envelope(self._gram) if self._has_sparse_gram else self._op.short**2 / 2

    def _lu(self, shift: float) -> Inverse:
        A = self._sparse
        if shift:
            A = A + shift * sparse.eye_array(self._op.short)
        factors = _sparse_lu(A)
        return Inverse(lambda X: factors.solve(factors.solve(X, "H")), shift)

    def _gram_inverse(self, factorise: Callable[[float], Solve]) -> Inverse:
        """``factorise`` takes what to add to the Gram matrix's diagonal."""
        blur = GRAM_SHIFT * self._largest
        return Inverse(factorise(blur**2), blur, lambda offset: factorise(blur**2 - offset))

    def _sparse_cholesky(self, added: float) -> Solve:
        gram = self._gram + added * sparse.eye_array(self._op.short)
        # SuperLU's settings for a definite matrix, which needs no pivoting.
        options = {"SymmetricMode": True}
        factors = _sparse_lu(gram, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options=options)
        return cast(Solve, factors.solve)

    def _dense_cholesky(self, added: float) -> Solve:
        op = self._op
        gram = self._dense_gram.copy()
        gram[np.diag_indices(op.short)] += added
        R = op.algebra.team.lapack(lambda: np.linalg.cholesky(gram, upper=True), op.short**3 / 6)
        return _through_triangle(R)

    def _triangle(self) -> Inverse:
        shift = DIRECT_SHIFT / 10 * self._largest
        R = triangle(self._matrix) / self._op.moments.unit
        shifted = np.linalg.qr(np.vstack([R, shift * np.eye(len(R))]), mode="r")
        return Inverse(_through_triangle(shifted), shift)


def _through_triangle(R: Array) -> Solve:
    factor = (np.asfortranarray(R), False)
    return partial(linalg.cho_solve, factor, check_finite=False)


def _sparse_lu(A: Any, **settings: Any) -> Any:
    try:
        return splu(A.tocsc(), **settings)
    except (RuntimeError, MemoryError) as error:  # the first is SuperLU's "exactly singular"
        raise np.linalg.LinAlgError(str(error)) from error


def _envelope(A: Any) -> float:
    """Count the entries between each row's first and the diagonal, once A is made narrow.

    Elimination in that order fills no others. SuperLU's own order usually fills fewer.
    """
    size = A.shape[0]
    pattern = sparse.csr_array(abs(A) + abs(A.T) + sparse.eye_array(size))
    places = np.empty(size, int)
    places[csgraph.reverse_cuthill_mckee(pattern, symmetric_mode=True)] = np.arange(size)
    firsts = np.minimum.reduceat(places[pattern.indices], pattern.indptr[:-1])
    return float((places - firsts + 1).sum())
