"""Rules for how many components to keep.

Each rule has two methods, and both take the leading squared singular values that are known so far.

``count(squares, leftover, noise)``
    The rank, or None if it lies beyond those values. ``leftover`` is the sum of the other squares,
    and a sum of squares up to ``noise`` cannot be told from zero.
``at_least(squares, total)``
    A lower bound on the rank, where ``total`` is the sum of all the squares.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from eckart._base.types import Array, DType, eps


@dataclass(frozen=True)
class Fixed:
    """A given rank."""

    rank: int

    def count(self, squares: Array, leftover: float, noise: float) -> int | None:
        return self.rank if len(squares) >= self.rank else None

    def at_least(self, squares: Array, total: float) -> int:
        return self.rank


@dataclass(frozen=True)
class WithinError:
    """The smallest rank that leaves at most ``share`` of the squared norm."""

    share: float
    slack: float
    """Relative allowance for rounding, so that an exact tie counts as reached."""

    @classmethod
    def of_energy(cls, energy: float, dtype: DType) -> WithinError:
        """The rule that keeps the share ``energy`` of the squared norm."""
        share = 1 - energy
        return cls(share, slack=4 * eps(dtype) / (share or 1))

    def count(self, squares: Array, leftover: float, noise: float) -> int | None:
        errors = _squared_errors(squares, leftover)
        allowed = self.share * (1 + self.slack) * errors[0] + noise
        is_enough = errors <= allowed
        return int(is_enough.argmax()) if is_enough.any() else None

    def at_least(self, squares: Array, total: float) -> int:
        missing = (1 - self.share) * total - squares.sum()
        if missing <= 1e-3 * total:  # so little may be the error of the estimates
            return 0
        # No further value is larger than the last one known.
        return len(squares) + int(missing / squares[-1])


@dataclass(frozen=True)
class AboveNoise:
    """The optimal hard threshold of Gavish and Donoho (2014), equation 11.

    They estimate the noise from the median singular value, which needs the whole spectrum. Here
    its variance is what rank k leaves over, per remaining degree of freedom, and the rank is the
    largest k whose last value stands above the threshold for that variance. As with the median,
    at least half of the spectrum must be noise.
    """

    long: int
    short: int
    factor: float | None = None
    """Another threshold for a squared value, in units of ``long`` times the variance."""
    variance: float | None = None
    """The noise's variance, where it is known."""

    @classmethod
    def of(cls, shape: tuple[int, int], centred: bool) -> AboveNoise:
        """The rule for a matrix of this shape. Centring takes one row's worth of its noise."""
        rows, columns = shape
        free_rows = max(rows - 1, 1) if centred else rows
        return cls(max(free_rows, columns), min(free_rows, columns))

    def count(self, squares: Array, leftover: float, noise: float) -> int | None:
        ranks = np.arange(1, len(squares) + 1)
        variance: float | Array | None = self.variance
        if variance is None:
            ranks = ranks[: self.short // 2]
            freedom = (self.long - ranks) * (self.short - ranks)
            variance = _squared_errors(squares, leftover)[ranks] / freedom
        factor = self.factor or self._optimal_factor()
        threshold = np.maximum(factor * self.long * variance, noise)
        is_above = squares[ranks - 1] > threshold
        rank = int(ranks[is_above].max(initial=0))
        return rank if rank < len(squares) else None

    def at_least(self, squares: Array, total: float) -> int:
        return 0

    def _optimal_factor(self) -> float:
        ratio = self.short / self.long
        root = math.sqrt(ratio**2 + 14 * ratio + 1)
        return 2 * (ratio + 1) + 8 * ratio / (ratio + 1 + root)


type Rule = Fixed | WithinError | AboveNoise


def _squared_errors(squares: Array, leftover: float) -> Array:
    """The squared error at ranks 0, 1, ..., summed from the small end so that nothing cancels."""
    ascending = np.append(leftover, squares[::-1])
    return np.cumsum(ascending)[::-1]
