"""What is being asked for, and what every solver offers towards it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from eckart._base import memory
from eckart._base.types import Array, DType, double, eps, single
from eckart._engine.operators.operator import Operator
from eckart._engine.solvers.rank import AboveNoise, Fixed, Rule, WithinError

# Below this tolerance single precision would seldom get there, and the attempt is wasted.
SINGLE_PRECISION_TOL = 5e-5


@dataclass
class Problem:
    op: Operator
    rule: Rule
    tol: float
    budget: int | None
    seed: np.random.Generator | None
    at_least: int = 0
    """Raised when the vectors found turn out too few for the rule."""

    @cached_property
    def rng(self) -> np.random.Generator:
        return self.seed or np.random.default_rng(0)

    @property
    def rounding(self) -> float:
        """The promise's "small multiple of eps". Sums of n terms err by about √n roundings."""
        return 32 * eps(self.op.dtype) + math.sqrt(self.op.long) / 2 * eps(double(self.op.dtype))

    def floor(self, largest: float) -> float:
        """The residual that is put down to rounding, given the largest singular value."""
        return self.rounding * max(largest, self.op.cancelled)

    @property
    def precisions(self) -> list[DType]:
        """The types worth working in, fastest first."""
        dtype = self.op.dtype
        error = math.sqrt(self.rule.share) if isinstance(self.rule, WithinError) else 1.0
        if min(self.tol, error) < SINGLE_PRECISION_TOL or not self.op.algebra.true_single:
            return [double(dtype)]
        return [single(dtype), double(dtype)]

    def wanted(self, squares: Array, precision: DType) -> int | None:
        """How many vectors to hand over, judging by estimates of the leading squared values."""
        moments, rule = self.op.moments, self.rule
        if isinstance(rule, Fixed):
            return rule.count(squares, 0.0, 0.0)
        total = moments.total or 0.0
        noise = max(moments.resolution / 100, 10 * eps(precision) * total)
        count = rule.count(squares, max(total - squares.sum(), 0.0), noise)
        if count is None:
            return len(squares) if len(squares) == self.op.short else None
        # The threshold is confirmed by the first value that falls below it.
        count = min(max(count + isinstance(rule, AboveNoise), self.at_least, 1), self.op.short)
        return count if count <= len(squares) else None


def require_room(shape: tuple[int, int], rank: int, dtype: DType, rows: int) -> None:
    """``rows`` is how many rows of the two factors are held in memory."""
    purpose = f"The result at rank {rank:,} of a {shape[0]:,} x {shape[1]:,} matrix"
    memory.require(rows * rank * dtype.itemsize, purpose, "Ask for a lower rank.")


class Factors(NamedTuple):
    """``M ≈ U diag(s) Vᴴ``, not yet checked."""

    U: Any
    s: Array
    V: Array
    leftover: float | None = None
    """The squared error, where the solver knows it from the rest of the spectrum."""
    from_product: bool = True
    """Whether ``U * s`` was computed as ``M @ V``, so that this side needs no second measuring."""


class Solver(Protocol):
    name: str

    def propose(self) -> Factors | None:
        """The best factors for the problem as it stands, or None to leave it to the next solver."""

    def try_harder(self) -> bool:
        """The last proposal failed the check. Returns whether another one could pass."""
