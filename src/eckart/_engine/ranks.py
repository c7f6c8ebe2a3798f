"""Counting the components of a finished decomposition, by the rules that the solvers use."""

from __future__ import annotations

from eckart._base.types import eps
from eckart._engine.solution import Solution
from eckart._engine.solvers.rank import AboveNoise, Rule, WithinError

ROUNDING = 32  # machine epsilons of the matrix's norm, within which a value counts as zero


def rank_above_noise(result: Solution, columns: int | None = None) -> int:
    """Count the components that ``rank="auto"`` would keep, up to all that ``result`` has.

    ``columns`` is how many columns hold noise, where some are known to be constant.
    """
    rows, all_columns = result.shape
    shape = (rows, all_columns if columns is None else columns)
    return _count(AboveNoise.of(shape, centred=result.mean is not None), result)


def rank_for_energy(result: Solution, energy: float) -> int:
    """Count the components that ``energy=`` would keep, up to all that ``result`` has."""
    return _count(WithinError.of_energy(energy, result._dtype), result)


def _count(rule: Rule, result: Solution) -> int:
    # As shares of the squared norm, the squares cannot overflow.
    shares = (result._gains() / (result._norm() or 1)) ** 2
    zero = (ROUNDING * eps(result._dtype)) ** 2
    count = rule.count(shares, result.error**2, zero)
    return result.rank if count is None else count
