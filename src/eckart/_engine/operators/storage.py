"""What every way of storing a matrix has to offer."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from eckart._base.devices import dtype_of
from eckart._base.types import Array, DType, double, result_type
from eckart._engine.operators.algebra import READ, Algebra

type Entrywise = Callable[[Array], Array]

PANEL = 32  # columns at a time, where a matrix is read through its products
NARROW_RANK = 16  # up to here, halving the block adds few steps
EXACT_WORK = 2e10  # about half a second
PROBES = 64  # random vectors that estimate a norm to about 10% at worst


def unchanged(values: Array) -> Array:
    return values


def squared(values: Array) -> Array:
    squares: Array = (values * values.conj()).real
    return squares


class Storage(ABC):
    """The matrix ``S = (A - shift) * weight``, with both vectors running over A's columns.

    Products are with ``T``, which is S when that is tall and Sᵀ when it is wide, so they take and
    give the same shapes for both. They are computed in the type of the vectors they are given.
    """

    cancelled = 0.0
    """The norm of any part that products add and then subtract; it sets their rounding error."""
    cheap_norm = True
    fast_gram = False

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
        other = copy.copy(self)
        other.shift, other.weight = shift, weight
        return other

    @property
    @abstractmethod
    def work(self) -> float:
        """The cost of one product with one vector of a block, in dense multiply-adds."""

    @abstractmethod
    def times(self, X: Array) -> Array:
        """``T @ X``."""

    @abstractmethod
    def adjoint(self, Y: Array) -> Array:
        """``Tᴴ @ Y``."""

    @abstractmethod
    def column_sums(self, functions: Sequence[Entrywise]) -> list[Array]:
        """Each function of S's entries, summed down the columns in double precision."""

    @abstractmethod
    def survey(self, sums: bool) -> tuple[float, Array | None]:
        """Quickly, in S's own precision: its squared norm, and on request its column sums."""

    @abstractmethod
    def require_finite(self, first_row: int = 0) -> None:
        """Name the first entry that is NaN or infinite, if there is one."""

    def sums_and_squares(self) -> list[Array]:
        return self.column_sums([unchanged, squared])

    def normal(self, X: Array) -> Array:
        """``Tᴴ @ T @ X``."""
        return self.adjoint(self.times(X))

    def keep(self, dtype: DType | None, budget: int | None = None) -> int:
        """Many products in this type will follow, or none. Returns the bytes set aside."""
        return 0

    def block_width(self, dtype: DType, rank: int) -> int:
        """How many vectors to multiply at once."""
        return 8 if rank <= NARROW_RANK else 16

    def gram(self, dtype: DType) -> Array:
        """``Tᴴ @ T``."""
        gram = np.empty((self.short, self.short), dtype)
        for columns, unit_vectors in self.unit_panels(dtype):
            gram[:, columns] = self.algebra.get(self.normal(unit_vectors))
        return gram

    def to_dense(self) -> Array:
        """``T`` in double precision. It may be the user's own array, so it is never written to."""
        dense = np.empty((self.long, self.short), double(self.dtype))
        for columns, unit_vectors in self.unit_panels(dense.dtype):
            dense[:, columns] = self.times(unit_vectors)
        return dense

    def distance(self, left: Array, right: Array) -> float:
        """The squared norm of ``T - left @ right``: exact if affordable, else from probes."""
        dtype, algebra = double(self.dtype), self.algebra
        left = algebra.cast(left, dtype)
        work = self.short * (self.work + self.long * len(right) + READ * self.long)
        if self.short <= 4 * PROBES or work < EXACT_WORK or not self.cheap_norm:
            panels, weight = (panel for _, panel in self.unit_panels(dtype)), 1.0
        else:
            rng = np.random.default_rng(0)
            signs = (rng.choice([-1, 1], (self.short, PANEL)) for _ in range(PROBES // PANEL))
            panels, weight = (algebra.put(panel.astype(dtype)) for panel in signs), 1 / PROBES
        total = 0.0
        for panel in panels:
            rest = algebra.combine(left, -right @ algebra.get(panel), self.times(panel), add=True)
            total += weight * float(squared(rest).sum())
        return total

    def unit_panels(self, dtype: DType) -> Iterator[tuple[slice, Array]]:
        for first in range(0, self.short, PANEL):
            columns = slice(first, first + PANEL)
            yield columns, self.algebra.identity(self.short, columns, dtype)
