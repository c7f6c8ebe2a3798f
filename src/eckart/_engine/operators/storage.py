"""``Storage``: what every way of holding a matrix has to offer, and fallbacks from products."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from eckart._base.devices import dtype_of
from eckart._base.spans import cut
from eckart._base.types import Array, DType, double, result_type
from eckart._engine.operators.algebra import Algebra
from eckart._engine.operators.tiles import READ

type Entrywise = Callable[[Array], Array]
"""A function of each entry. It must map zero to zero, as sparse storages skip the zeros."""

PANEL = 32  # columns at a time, where a matrix is read through its products
NARROW_RANK = 16  # up to this rank, halving the block adds few steps
EXACT_WORK = 2e10  # multiply-adds that an exact distance may take: about half a second
PROBES = 64  # random vectors that estimate a norm to about 10% at worst


def unchanged(values: Array) -> Array:
    """Return the values as they are: the ``Entrywise`` function for plain sums."""
    return values


def squared(values: Array) -> Array:
    """Return the squared magnitudes, which are real."""
    squares: Array = (values * values.conj()).real
    return squares


def usual_block_width(rank: int) -> int:
    """Choose how many vectors to multiply at once by a dense matrix in memory."""
    return 8 if rank <= NARROW_RANK else 16


class Storage(ABC):
    """The matrix ``S = (A - shift) * weight``, with both vectors running over A's columns.

    Products are with ``T``, which is S when that is tall and Sᵀ when it is wide, so they take and
    give the same shapes for both. They are computed in the type of the vectors they are given.
    """

    cancelled = 0.0
    """The norm of any part that products add and then subtract; it sets their rounding error."""
    cheap_norm = True
    """Whether the entries can be read, so that the norm takes only one pass."""
    fast_gram = False
    """Whether ``gram`` is formed directly, and not by products with unit vectors."""

    def __init__(self, A: Any, algebra: Algebra, wide: bool | None = None) -> None:
        """A block of a larger matrix is given that one's ``wide``, whatever its own shape."""
        self.shape: tuple[int, int] = (int(A.shape[0]), int(A.shape[1]))
        self.dtype = result_type(dtype_of(A))
        self.algebra = algebra
        self.wide = self.shape[0] < self.shape[1] if wide is None else wide
        self.long, self.short = self.shape[::-1] if self.wide else self.shape
        self.shift: Array | None = None
        self.weight: Array | None = None

    def transformed(self, shift: Array | None, weight: Array | None) -> Self:
        """Return a storage of the same entries, with this shift and weight."""
        other = copy.copy(self)
        other.shift = shift
        other.weight = weight
        return other

    @property
    @abstractmethod
    def work(self) -> float:
        """The cost of one product with one vector of a block, in dense multiply-adds."""

    @abstractmethod
    def times(self, X: Array) -> Array:
        """Compute ``T @ X``."""

    @abstractmethod
    def adjoint(self, Y: Array) -> Array:
        """Compute ``Tᴴ @ Y``."""

    @abstractmethod
    def column_sums(self, functions: Sequence[Entrywise]) -> list[Array]:
        """Sum each function of S's entries down the columns, in double precision."""

    @abstractmethod
    def survey(self, sums: bool) -> tuple[float, Array | None]:
        """Measure S's squared norm, and on request its column sums.

        This is the quick first look, for which S's own precision is enough.
        """

    @abstractmethod
    def require_finite(self, first_row: int = 0) -> None:
        """Raise an error that names the first entry that is NaN or infinite, if there is one.

        The rows are numbered from ``first_row``.
        """

    def sums_and_squares(self) -> list[Array]:
        """Sum S's entries, and their squared magnitudes, down the columns."""
        return self.column_sums([unchanged, squared])

    def normal(self, X: Array) -> Array:
        """Compute ``Tᴴ @ T @ X``."""
        return self.adjoint(self.times(X))

    def keep(self, dtype: DType | None, budget: int | None = None) -> int:
        """Prepare for many products in ``dtype``, or with None free what was prepared.

        Returns the bytes that are set aside.
        """
        return 0

    def block_width(self, dtype: DType, rank: int) -> int:
        """Choose how many vectors to multiply at once."""
        return usual_block_width(rank)

    def gram(self, dtype: DType) -> Array:
        """Form ``Tᴴ @ T``, on the host."""
        gram = np.empty((self.short, self.short), dtype)
        for columns, unit_vectors in self.unit_panels(dtype):
            gram[:, columns] = self.algebra.get(self.normal(unit_vectors))
        return gram

    def to_dense(self) -> Array:
        """Return ``T`` in double precision. It may be the user's own array: never write to it."""
        T = np.empty((self.long, self.short), double(self.dtype))
        for columns, unit_vectors in self.unit_panels(T.dtype):
            T[:, columns] = self.times(unit_vectors)
        return T

    def distance(self, left: Array, right: Array) -> float:
        """Measure the squared norm of ``T - left @ right``.

        The difference is multiplied by every unit vector if that is affordable. If not, it is
        multiplied by random signs, whose products have the same squared length on average.
        """
        algebra = self.algebra
        dtype = double(self.dtype)
        left = algebra.cast(left, dtype)
        if self._measures_exactly(rank=len(right)):
            panels: Iterator[Array] = (panel for _, panel in self.unit_panels(dtype))
            weight = 1.0
        else:
            panels = self._sign_panels(dtype)
            weight = 1 / PROBES
        total = 0.0
        for panel in panels:
            coefficients = -right @ algebra.get(panel)
            difference = algebra.combine(left, coefficients, out=self.times(panel), add=True)
            total += weight * float(squared(difference).sum())
        return total

    def _measures_exactly(self, rank: int) -> bool:
        """Whether ``distance`` should use every unit vector, and not probes."""
        if not self.cheap_norm:  # such a matrix is read in full for its norm too
            return True
        probes_save_little = self.short <= 4 * PROBES
        work_per_vector = self.work + self.long * rank + READ * self.long
        return probes_save_little or self.short * work_per_vector < EXACT_WORK

    def unit_panels(self, dtype: DType) -> Iterator[tuple[slice, Array]]:
        """Yield the short side's identity matrix a panel at a time, each with its columns."""
        for columns in cut(self.short, PANEL):
            yield columns, self.algebra.identity(self.short, columns, dtype)

    def _sign_panels(self, dtype: DType) -> Iterator[Array]:
        """Yield ``PROBES`` vectors of random signs, a panel at a time; the same in every run."""
        rng = np.random.default_rng(0)
        for _ in range(PROBES // PANEL):
            signs = rng.choice([-1, 1], (self.short, PANEL))
            yield self.algebra.put(signs.astype(dtype))
