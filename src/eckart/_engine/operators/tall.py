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


@dataclass
class Tall:
    shape: tuple[int, int]
    dtype: DType
    steps: tuple[Step, ...]

    @classmethod
    def product(cls, rows: int, V: Array) -> Tall:
        """``M @ V``, with V as it is now."""
        return cls((rows, V.shape[1]), V.dtype, (partial(_times, V.copy()),))

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: tuple[slice, slice]) -> Tall:
        """Only ``[:, :count]``."""
        count = index[1].stop
        if count == self.shape[1]:
            return self
        narrower = self.then(partial(_apply, Algebra.leading, count))
        return replace(narrower, shape=(len(self), count))

    def then(self, step: Step) -> Tall:
        return replace(self, steps=(*self.steps, step))

    def on(self, block: Centred, rows: slice) -> Array:
        Y: Any = None
        for step in self.steps:
            Y = step(block, rows, Y)
        return np.asarray(Y)


class TallAlgebra(Algebra):
    """Also takes a ``Tall`` wherever the finish and the check hand over left vectors."""

    def __init__(self, team: Team, total: Sum) -> None:
        super().__init__(team, compiled=True)
        self._total = total

    def inner(self, A: Any, B: Any) -> Array:
        if not isinstance(A, Tall):
            return super().inner(A, B)
        assert A is B

        def part(block: Centred, rows: slice) -> Array:
            Y = A.on(block, rows)
            return block.algebra.inner(Y, Y)

        return self._total(part)

    def combine(self, A: Any, S: Array, out: Any = None, add: bool = False) -> Any:
        if not isinstance(A, Tall):
            return super().combine(A, S, out, add)
        assert out is A
        A.steps += (partial(_apply, Algebra.combine, S),)
        return A

    def cast(self, A: Any, dtype: DType) -> Any:
        if not isinstance(A, Tall):
            return super().cast(A, dtype)
        return replace(A.then(partial(_apply, Algebra.cast, dtype)), dtype=dtype)

    def leading(self, A: Any, count: int) -> Any:
        return A[:, :count] if isinstance(A, Tall) else super().leading(A, count)

    def refill(self, W: Any, columns: Array, rng: np.random.Generator) -> None:
        if not isinstance(W, Tall):
            return super().refill(W, columns, rng)
        W.steps += (partial(_refill, columns, int(rng.integers(2**63))),)

    def scale_columns(self, A: Any, factors: Array) -> None:
        if not isinstance(A, Tall):
            return super().scale_columns(A, factors)
        if (abs(factors - 1) > 4 * eps(A.dtype)).any():
            A.steps += (partial(_apply, Algebra.scale_columns, factors),)


# Steps are plain functions, so that a result with a lazy U can be pickled.
def _times(V: Array, block: Centred, rows: slice, Y: None) -> Array:
    return block.times(V)


def _apply(method: Callable[..., Any], argument: Any, block: Centred, _: slice, Y: Array) -> Any:
    made = method(block.algebra, Y, argument)
    return Y if made is None else made


def _refill(columns: Array, seed: int, block: Centred, rows: slice, Y: Array) -> Array:
    block.algebra.refill(Y, columns, np.random.default_rng([seed, rows.start]))
    return Y
