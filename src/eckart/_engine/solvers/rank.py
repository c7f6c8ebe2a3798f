"""Rules for how many components to keep."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from eckart._base.types import Array, DType, eps


def _tails(squares: Array, leftover: float) -> Array:
    """The squared error at ranks 0, 1, ..., summed from the small end so that nothing cancels."""
    return np.cumsum(np.append(leftover, squares[::-1]))[::-1]


@dataclass(frozen=True)
class Fixed:
    rank: int

    def count(self, squares: Array, leftover: float, noise: float) -> int | None:
        """The rank, or None if it lies beyond the values known so far.

        ``squares`` are the leading squared singular values, ``leftover`` is the sum of the rest,
        and a sum of squares up to ``noise`` cannot be told from zero.
        """
        return self.rank if len(squares) >= self.rank else None

    def at_least(self, squares: Array, total: float) -> int:
        """A lower bound on the rank, from some leading squared values."""
        return self.rank


@dataclass(frozen=True)
class WithinError:
    """The smallest rank that leaves at most ``share`` of the squared norm."""

    share: float
    slack: float
    """Relative allowance for rounding, so that an exact tie counts as reached."""

    @classmethod
    def of_energy(cls, energy: float, dtype: DType) -> WithinError:
        share = 1 - energy
        return cls(share, 4 * eps(dtype) / (share or 1))

    def count(self, squares: Array, leftover: float, noise: float) -> int | None:
        tails = _tails(squares, leftover)
        enough = tails <= self.share * (1 + self.slack) * tails[0] + noise
        return int(enough.argmax()) if enough.any() else None

    def at_least(self, squares: Array, total: float) -> int:
        missing = (1 - self.share) * total - squares.sum()
        return len(squares) + int(missing / squares[-1]) if missing > 1e-3 * total else 0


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
        ratio = self.short / self.long
        optimal = 2 * (ratio + 1) + 8 * ratio / (ratio + 1 + math.sqrt(ratio**2 + 14 * ratio + 1))
        k, variance = np.arange(1, len(squares) + 1), self.variance
        if variance is None:
            k = k[: self.short // 2]
            variance = _tails(squares, leftover)[k] / ((self.long - k) * (self.short - k))
        above = squares[k - 1] > np.maximum((self.factor or optimal) * self.long * variance, noise)
        rank = int(k[above].max(initial=0))
        return rank if rank < len(squares) else None

    def at_least(self, squares: Array, total: float) -> int:
        return 0


type Rule = Fixed | WithinError | AboveNoise
