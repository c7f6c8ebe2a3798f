"""``Operator``, the one interface between solvers and matrices."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from eckart._base.types import Array, DType
from eckart._engine.operators.algebra import Algebra
from eckart._engine.operators.moments import Moments
from eckart._engine.operators.storage import PANEL, usual_block_width

PANEL_BYTES = 64_000_000  # of long vectors held at once while measuring residuals


class Normal(Protocol):
    """The part of an ``Operator`` that an iteration needs: products with ``TᴴT``, and their cost.

    The members mean what they do there.
    """

    algebra: Algebra
    short: int
    dtype: DType
    work: float
    cancelled: float

    def normal(self, X: Array) -> Array: ...
    def keep(self, dtype: DType | None, budget: int | None = None) -> int: ...
    def block_width(self, dtype: DType, rank: int) -> int: ...


class FormedGram:
    """A Gram matrix ``TᴴT`` that has been formed, as a ``Normal`` to iterate on."""

    def __init__(self, gram: Array, algebra: Algebra) -> None:
        self._gram = gram
        self.algebra = algebra
        self.dtype = gram.dtype
        self.short = len(gram)
        self.work = gram.size / 2  # ``normal`` is costed as two products, and here it is one
        self.cancelled = 0.0

    def normal(self, X: Array) -> Array:
        return self.algebra.combine(self._gram, X)

    def keep(self, dtype: DType | None, budget: int | None = None) -> int:
        return self._gram.nbytes

    def block_width(self, dtype: DType, rank: int) -> int:
        return usual_block_width(rank)


class Operator(ABC):
    """The centred and scaled matrix ``M``, in a unit in which no square overflows.

    Solvers iterate with ``normal`` and ``gram``, which act on the short side and so never show a
    long vector. There ``T`` is M when that is tall, and Mᵀ when it is wide. Results have the type
    of the vectors passed in, and solvers touch them only through ``algebra``.
    """

    work: float
    """The cost of one product with one vector of a block, in dense multiply-adds."""
    fast_gram: bool
    """Whether ``gram`` is formed directly, and not by products with unit vectors."""
    on_host: bool
    """Whether the whole matrix is within LAPACK's reach."""
    held_rows: int
    """How many rows of the two factors take up this process's memory."""
    passes: int
    """How many times the matrix has been read so far."""
    cancelled: float
    """The norm of what products subtract; they round as if s[0] were at least this."""
    formed: DType | None = None
    """The precision of a Gram matrix that came with the first pass."""
    holds_left = True
    """False where U is only its coefficients, which must not be rounded."""
    stores_left = False
    """Whether ``measure`` also writes U out, so that changing U afterwards costs a pass."""

    def __init__(
        self, shape: tuple[int, int], dtype: DType, wide: bool, algebra: Algebra, moments: Moments
    ) -> None:
        self.shape = shape
        self.dtype = dtype
        self.wide = wide
        self.long, self.short = shape[::-1] if wide else shape
        self.algebra = algebra
        self.moments = moments
        self.passes = moments.passes
        self.cancelled = 0.0
        if moments.offset is not None:
            self.cancelled = math.sqrt(shape[0]) * float(np.linalg.norm(moments.offset))

    @abstractmethod
    def keep(self, dtype: DType | None, budget: int | None = None) -> int:
        """Prepare for many products in ``dtype``, or with None free what was prepared.

        Returns the bytes that are set aside.
        """

    @abstractmethod
    def block_width(self, dtype: DType, rank: int) -> int:
        """Choose how many vectors to multiply at once."""

    @abstractmethod
    def normal(self, X: Array) -> Array:
        """Compute ``Tᴴ @ T @ X``."""

    @abstractmethod
    def gram(self, dtype: DType) -> Array:
        """Form ``Tᴴ @ T``, on the host."""

    @abstractmethod
    def right_vectors(self, X: Array) -> tuple[Array, Array | None]:
        """Turn eigenvectors of ``TᴴT`` into M's right singular vectors V, up to their lengths.

        Returns V, and ``M @ V`` as well if that spares a pass.
        """

    @abstractmethod
    def times(self, V: Array) -> Any:
        """Compute ``M @ V``, as whatever kind of left vectors ``algebra`` works on."""

    @abstractmethod
    def measure(
        self, U: Any, s: Array, V: Array, dtype: DType, distance: bool
    ) -> tuple[Array, float | None]:
        """Measure the length of each ``Mᴴ u - s v`` in ``dtype``, and on request ``distance``."""

    @abstractmethod
    def distance(self, U: Any, s: Array, V: Array) -> float:
        """Measure the squared norm of ``M - U diag(s) Vᴴ`` directly, so that nothing cancels."""

    def deliver(self, U: Any) -> Any:
        """Return U in the form that the user is handed."""
        return U


def misfit(
    algebra: Algebra, product: Callable[[Array], Array], X: Array, Y: Array, s: Array, dtype: DType
) -> Array:
    """Measure the length of ``product(x) - s y`` for each pair of columns, in ``dtype``."""
    if len(Y) > len(X):  # the products are the long vectors, so only some are held at once
        affordable = PANEL_BYTES // (len(Y) * dtype.itemsize)
        width = max(affordable // PANEL, 1) * PANEL
    else:
        width = max(len(s), 1)
    lengths = np.empty(len(s))
    for first in range(0, len(s), width):
        columns = slice(first, first + width)
        Z = product(algebra.cast(X[:, columns], dtype))
        lengths[columns] = algebra.distances(Z, Y[:, columns], s[columns])
        del Z  # or it would be held while the next is made
    return lengths
