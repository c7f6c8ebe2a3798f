"""Left vectors that are never held: each block of them is worked out from that of the matrix.

The same steps on the same block round the same way, so what one pass measures on them holds in
the next.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from eckart._base.threads import Team
from eckart._base.types import Array, DType, eps
from eckart._engine.operators.algebra import Algebra
from eckart._engine.operators.centred import Centred

type Step = Callable[[Centred, slice, Any], Array]
"""Takes the matrix's block, its rows, and what the step before made, which it may overwrite."""
type Sum = Callable[[Callable[[Centred, slice], Array]], Array]
"""Makes one pass over the matrix, and sums a function of each block and its rows."""

NEGLIGIBLE_ROUNDINGS = 4  # a factor this close to 1 is not worth a step, which may cost a pass


@dataclass
class Tall:
    """A block of long vectors, as the steps that make any of its rows from the matrix's."""

    shape: tuple[int, int]
    dtype: DType
    steps: tuple[Step, ...]

    @classmethod
    def product(cls, rows: int, V: Array) -> Tall:
        """Stand for ``M @ V``, with V as it is now."""
        first_step = partial(_times, V.copy())
        return cls(shape=(rows, V.shape[1]), dtype=V.dtype, steps=(first_step,))

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: tuple[slice, slice]) -> Tall:
        """Take the leading columns. The only index understood is ``[:, :count]``."""
        _, columns = index
        count = columns.stop
        if count == self.shape[1]:
            return self
        narrower = self.then(partial(_leading, count))
        return replace(narrower, shape=(len(self), count))

    def then(self, step: Step) -> Tall:
        """Return these vectors with one more step."""
        return replace(self, steps=(*self.steps, step))

    def on(self, block: Centred, rows: slice) -> Array:
        """Compute these rows, from the block of the matrix that has them."""
        Y = None
        for step in self.steps:
            Y = step(block, rows, Y)
        return np.asarray(Y)


class TallAlgebra(Algebra):
    """An algebra that also takes a ``Tall`` wherever solvers hand over left vectors.

    On one of those, ``inner`` makes a pass over the matrix. The rest only add a step.
    """

    def __init__(self, team: Team, total: Sum) -> None:
        super().__init__(team, compiled=True)
        self._sum_over_blocks = total

    def inner(self, A: Any, B: Any) -> Array:
        if not isinstance(A, Tall):
            return super().inner(A, B)
        assert A is B

        def of_block(block: Centred, rows: slice) -> Array:
            Y = A.on(block, rows)
            return block.algebra.inner(Y, Y)

        return self._sum_over_blocks(of_block)

    def combine(self, A: Array | Tall, S: Array, out: Any = None, add: bool = False) -> Any:
        if not isinstance(A, Tall):
            return super().combine(A, S, out, add)
        assert out is A
        A.steps += (partial(_combine, S),)
        return A

    def cast(self, A: Array | Tall, dtype: DType) -> Any:
        if not isinstance(A, Tall):
            return super().cast(A, dtype)
        converted = A.then(partial(_cast, dtype))
        return replace(converted, dtype=dtype)

    def leading(self, A: Array | Tall, count: int) -> Any:
        if not isinstance(A, Tall):
            return super().leading(A, count)
        return A[:, :count]

    def refill(self, W: Array | Tall, columns: Array, rng: np.random.Generator) -> None:
        if not isinstance(W, Tall):
            super().refill(W, columns, rng)
            return
        seed = int(rng.integers(2**63))
        W.steps += (partial(_refill, columns, seed),)

    def scale_columns(self, A: Array | Tall, factors: Array) -> None:
        if not isinstance(A, Tall):
            super().scale_columns(A, factors)
            return
        if (abs(factors - 1) > NEGLIGIBLE_ROUNDINGS * eps(A.dtype)).any():
            A.steps += (partial(_scale_columns, factors),)


# The steps. They are plain functions, so that a result with a lazy U can be pickled.


def _times(V: Array, block: Centred, rows: slice, Y: None) -> Array:
    return block.times(V)


def _leading(count: int, block: Centred, rows: slice, Y: Array) -> Array:
    return block.algebra.leading(Y, count)


def _combine(S: Array, block: Centred, rows: slice, Y: Array) -> Array:
    return block.algebra.combine(Y, S)


def _cast(dtype: DType, block: Centred, rows: slice, Y: Array) -> Array:
    return block.algebra.cast(Y, dtype)


def _scale_columns(factors: Array, block: Centred, rows: slice, Y: Array) -> Array:
    block.algebra.scale_columns(Y, factors)
    return Y


def _refill(columns: Array, seed: int, block: Centred, rows: slice, Y: Array) -> Array:
    rng = np.random.default_rng([seed, rows.start])  # the same for this block in every pass
    block.algebra.refill(Y, columns, rng)
    return Y
