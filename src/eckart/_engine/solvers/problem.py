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
    """An operator, how many of its triplets are wanted, and how accurately."""

    op: Operator
    rule: Rule
    tol: float
    """The relative residual to reach; 0 means full precision."""
    budget: int | None
    """The bytes to work in, or None for whatever is free."""
    seed: np.random.Generator | None
    at_least: int = 0
    """How many vectors to propose at least. The check raises it when they turn out too few."""
    largest: float = 0.0
    """The largest singular value, where that is not among those that are wanted."""

    @cached_property
    def rng(self) -> np.random.Generator:
        """The user's generator, or else one with a fixed seed."""
        return self.seed or np.random.default_rng(0)

    @cached_property
    def rounding(self) -> float:
        """The promise's "small multiple of eps". Sums of n terms err by about √n roundings."""
        in_factors = 32 * eps(self.op.dtype)
        in_sums = math.sqrt(self.op.long) / 2 * eps(double(self.op.dtype))
        return in_factors + in_sums

    def floor(self, largest: float) -> float:
        """The residual that is put down to rounding, given the largest singular value."""
        return self.rounding * max(largest, self.largest, self.op.cancelled)

    @property
    def precisions(self) -> list[DType]:
        """The types worth working in, fastest first."""
        dtype = self.op.dtype
        accuracy = self.tol
        if isinstance(self.rule, WithinError):
            accuracy = min(accuracy, math.sqrt(self.rule.share))
        if accuracy < SINGLE_PRECISION_TOL or not self.op.algebra.true_single:
            return [double(dtype)]
        return [single(dtype), double(dtype)]

    def noise(self, precision: DType) -> float:
        """The sum of estimated squares that cannot be told from zero."""
        moments = self.op.moments
        return max(moments.resolution / 100, 10 * eps(precision) * (moments.total or 0.0))

    def wanted(self, squares: Array, precision: DType) -> int | None:
        """How many vectors to propose, judging by estimates of the leading squared values.

        None means more than there are estimates.
        """
        if isinstance(self.rule, Fixed):
            return self.rule.count(squares, leftover=0.0, noise=0.0)
        leftover = max((self.op.moments.total or 0.0) - squares.sum(), 0.0)
        count = self.rule.count(squares, leftover, self.noise(precision))
        if count is None:
            return len(squares) if len(squares) == self.op.short else None
        if isinstance(self.rule, AboveNoise):
            count += 1  # the threshold is confirmed by the first value that falls below it
        count = max(count, self.at_least, 1)
        count = min(count, self.op.short)
        return count if count <= len(squares) else None


class Factors(NamedTuple):
    """``M ≈ U diag(s) Vᴴ``, in the operator's unit."""

    U: Any
    s: Array
    V: Array
    method: str
    """The name of the solver that found them."""
    leftover: float | None = None
    """The squared error, where it is known."""
    from_product: bool = True
    """Whether ``U * s`` was computed as ``M @ V``, so that this side needs no second measuring."""


class Solver(Protocol):
    """A way to find factors, which can be asked again when they fail the check."""

    def propose(self) -> Factors | None:
        """The best factors for the problem as it stands, or None to leave it to the next solver."""

    def try_harder(self) -> bool:
        """Prepare for another proposal after a failed check. Returns whether one could pass."""


def require_room(shape: tuple[int, int], rank: int, dtype: DType, held_rows: int) -> None:
    """Refuse a result that memory cannot hold. ``held_rows`` counts the rows of both factors."""
    purpose = f"The result at rank {rank:,} of a {shape[0]:,} x {shape[1]:,} matrix"
    memory.require(held_rows * rank * dtype.itemsize, purpose, "Ask for a lower rank.")
