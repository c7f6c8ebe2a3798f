"""The one interface between solvers and matrices."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from eckart._base.types import Array, DType
from eckart._engine.operators.algebra import Algebra
from eckart._engine.operators.moments import Moments
from eckart._engine.operators.storage import NARROW_RANK

PANEL_BYTES = 64_000_000  # of long vectors held at once while measuring


class Normal(Protocol):
    """All that an iteration needs: ``TᴴT`` as a product, and what it costs."""

    algebra: Algebra
    short: int
    dtype: DType
    work: float
    cancelled: float

    def normal(self, X: Array) -> Array: ...
    def keep(self, dtype: DType | None, budget: int | None = None) -> int: ...
    def block_width(self, dtype: DType, rank: int) -> int: ...


class FormedGram:
    """``TᴴT`` as a matrix that has been formed."""

    def __init__(self, gram: Array, algebra: Algebra) -> None:
        self._gram, self.algebra, self.dtype = gram, algebra, gram.dtype
        self.short, self.work, self.cancelled = len(gram), gram.size / 2, 0.0

    def normal(self, X: Array) -> Array:
        return self.algebra.combine(self._gram, X)

    def keep(self, dtype: DType | None, budget: int | None = None) -> int:
        return self._gram.nbytes

    def block_width(self, dtype: DType, rank: int) -> int:
        return 8 if rank <= NARROW_RANK else 16


class Operator(ABC):
    """The centred and scaled matrix ``M``, in a unit in which no square overflows.

    Solvers iterate with ``normal`` and ``gram``, which act on the short side and so never show a
    long vector. There ``T`` is M when that is tall, and Mᵀ when it is wide. Results have the type
    of the vectors passed in, and solvers touch them only through ``algebra``.
    """

    work: float
    """The cost of one product with one vector of a block, in dense multiply-adds."""
    fast_gram: bool
    on_host: bool
    """Whether the whole matrix is within LAPACK's reach."""
    held_rows: int
    """How many rows of the two factors take up this process's memory."""
    formed: DType | None = None
    """The precision of a Gram matrix that came with the first pass."""
    holds_left = True
    """False where U is only its coefficients, which must not be rounded."""
    stores_left = False
    """Whether ``measure`` also writes U out, so that changing U afterwards costs a pass."""

    def __init__(
        self, shape: tuple[int, int], dtype: DType, wide: bool, algebra: Algebra, moments: Moments
    ) -> None:
        self.shape, self.dtype, self.wide, self.algebra = shape, dtype, wide, algebra
        self.long, self.short = shape[::-1] if wide else shape
        self.moments, self.passes = moments, moments.passes
        self.cancelled = 0.0
        """The norm of what products subtract; they round as if s[0] were at least this."""
        if moments.offset is not None:
            self.cancelled = math.sqrt(shape[0]) * float(np.linalg.norm(moments.offset))

    @abstractmethod
    def keep(self, dtype: DType | None, budget: int | None = None) -> int:
        """Many products in this type will follow, or none. Returns the bytes set aside."""

    @abstractmethod
    def block_width(self, dtype: DType, rank: int) -> int:
        """How many vectors to multiply at once."""

    @abstractmethod
    def normal(self, X: Array) -> Array:
        """``Tᴴ @ T @ X``."""

    @abstractmethod
    def gram(self, dtype: DType) -> Array:
        """``Tᴴ @ T``, on the host."""

    @abstractmethod
    def right_vectors(self, X: Array) -> tuple[Array, Array | None]:
        """M's right singular vectors V, up to their lengths, from eigenvectors of ``normal``;
        and ``M @ V`` if that spares a pass."""

    @abstractmethod
    def times(self, V: Array) -> Any:
        """``M @ V``."""

    @abstractmethod
    def measure(
        self, U: Any, s: Array, V: Array, dtype: DType, distance: bool
    ) -> tuple[Array, float | None]:
        """The lengths of ``Mᴴ u - s v`` computed in ``dtype``, and on request ``distance``."""

    @abstractmethod
    def distance(self, U: Any, s: Array, V: Array) -> float:
        """The squared norm of ``M - U diag(s) Vᴴ``, measured directly so that nothing cancels."""

    def deliver(self, U: Any) -> Any:
        """U as the user is to have it."""
        return U


def misfit(
    algebra: Algebra, product: Callable[[Array], Array], X: Array, Y: Array, s: Array, dtype: DType
) -> Array:
    """The lengths of ``product(x) - s y``, computed in ``dtype``."""
    step = max(len(s), 1)
    if len(Y) > len(X):
        step = max(PANEL_BYTES // (len(Y) * dtype.itemsize) // 32, 1) * 32
    lengths = np.empty(len(s))
    for first in range(0, len(s), step):
        part = slice(first, first + step)
        lengths[part] = algebra.distances(
            product(algebra.cast(X[:, part], dtype)), Y[:, part], s[part]
        )
    return lengths
