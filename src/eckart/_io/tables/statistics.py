"""Whether a line of numbers is a statistic of other lines, to the digits shown.

A line is a row or a column. The numbers across it are its witnesses, and each must agree.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from eckart._base.types import Array

MAX_WITNESSES = 40
SUM = "sum"
USUAL = (SUM, "mean", "median", "standard deviation")
# The others are values that the data have anyway, so they need a name or a neighbour as well.
TELLING = (*USUAL, "variance", "standard error")
QUANTILES = (("median", 0.5), ("quartile", 0.25), ("quartile", 0.75))
ROUNDED_DIGITS = 4  # zeros after so many digits may stand for others
UNINFORMATIVE = 0.3  # a witness of which so many values would agree proves nothing
RELATIVE_ERROR = 1e-6  # for a statistic that was computed in single precision
LOOSE_ERROR = 1e-3  # for one that is named, whose parts may have been rounded afterwards


@dataclass(frozen=True)
class Tally:
    """What the statistics need of rows that are no longer in memory; an entry for each column."""

    count: int
    mean: Array
    squares: Array
    """The sum of the squared distances from the mean."""
    lowest: Array
    highest: Array

    @classmethod
    def of(cls, rows: Array) -> Tally:
        mean = rows.mean(axis=0)
        squares = ((rows - mean) ** 2).sum(axis=0)
        return cls(len(rows), mean, squares, rows.min(axis=0), rows.max(axis=0))

    def column(self, index: int) -> Tally:
        parts = (self.mean, self.squares, self.lowest, self.highest)
        return Tally(self.count, *(part[index] for part in parts))

    def __add__(self, other: Tally) -> Tally:
        count = self.count + other.count
        step = other.mean - self.mean
        return Tally(
            count=count,
            mean=self.mean + step * other.count / count,
            squares=self.squares + other.squares + step**2 * self.count * other.count / count,
            lowest=np.minimum(self.lowest, other.lowest),
            highest=np.maximum(self.highest, other.highest),
        )


class _Statistic(NamedTuple):
    name: str
    value: float
    error: float = 0.0
    """How far the rounding of its parts can have moved it."""


class Match(NamedTuple):
    statistic: str
    """The one that most witnesses agree with."""
    share: float
    """Of the witnesses, that agree with it."""
    share_of_any: float
    """That agree with some statistic: a row of totals has means below percentages."""
    chance: float
    """That a line of data would agree as well."""

    @property
    def is_whole(self) -> bool:
        """Whether all agree. Most will do for sums, beside which there may be rates."""
        return self.share == 1 or (self.statistic == SUM and self.share >= 0.75)


def witnesses(count: int) -> list[int]:
    """Choose witnesses that are spread out, starting in the middle, where identifiers are not."""
    spread = range(0, count, math.ceil(count / MAX_WITNESSES))
    middle = len(spread) // 2
    return [*spread[middle:], *spread[:middle]]


def match(
    values: Array,
    line: int,
    others: slice | Array,
    *,
    is_named: bool = False,
    before: Tally | None = None,
) -> Match | None:
    """Compare row ``line`` of ``values`` with the statistics of the rows ``others``.

    Unless it ``is_named`` as a summary, the search ends as soon as that is hopeless.
    """
    agreeing = Counter[str]()
    chances: dict[str, float] = {}
    seen = 0
    any_agreeing = 0
    for column in witnesses(values.shape[1]):
        value = float(values[line, column])
        parts = values[others, column]
        parts = parts[np.isfinite(parts)]
        if not math.isfinite(value) or not len(parts):
            continue
        earlier = None if before is None else before.column(column)
        with np.errstate(all="ignore"):
            found = _agreeing(value, parts, earlier, is_named=is_named)
        seen += 1
        any_agreeing += bool(found)
        agreeing.update(found.keys())
        for name, chance in found.items():
            chances[name] = chances.get(name, 1.0) * (chance if chance < UNINFORMATIVE else 1.0)
        if not is_named and 2 * max(agreeing.values(), default=0) < seen:
            return None
    if not agreeing:
        return None
    best = max(agreeing, key=lambda name: (agreeing[name], -chances[name]))
    chance = 1.0 if _is_ordinary(values, line, others) else chances[best]
    return Match(best, agreeing[best] / seen, any_agreeing / seen, chance)


def last_digit(value: float) -> float:
    """Return the unit of the last digit that a number shows: 0.01 for 2.25, and 1 for 300."""
    _, digits, exponent = Decimal(f"{value:.12g}").normalize().as_tuple()
    if not isinstance(exponent, int):
        return 1.0
    is_rounded = len(digits) >= ROUNDED_DIGITS  # as 1.12352e6 is
    return 10.0 ** (exponent if is_rounded else min(exponent, 0))


def _agreeing(
    value: float, parts: Array, earlier: Tally | None, *, is_named: bool
) -> dict[str, float]:
    """Return the statistics that a value agrees with, each with the chance of that."""
    tally = Tally.of(parts) if earlier is None else Tally.of(parts) + earlier
    count = tally.count
    mean = float(tally.mean)
    variance = float(tally.squares) / max(count - 1, 1)
    deviation = math.sqrt(variance)

    # The parts may be shown with fewer digits than the statistic was computed from.
    step = min(map(last_digit, parts[:4].tolist()))
    if step >= 1:
        step = float(is_named)
    in_mean = step / math.sqrt(count)
    candidates = [
        _Statistic(SUM, mean * count, step * math.sqrt(count)),
        _Statistic("mean", mean, in_mean),
        _Statistic("standard deviation", deviation, in_mean),
        _Statistic("standard deviation", deviation * math.sqrt(1 - 1 / count), in_mean),
        _Statistic("variance", variance, 2 * deviation * in_mean),
        _Statistic("variance", variance * (1 - 1 / count), 2 * deviation * in_mean),
        _Statistic("standard error", deviation / math.sqrt(count), in_mean),
        _Statistic("minimum", float(tally.lowest)),
        _Statistic("maximum", float(tally.highest)),
        _Statistic("range", float(tally.highest - tally.lowest)),
        _Statistic("count", count),
    ]
    shown = last_digit(value) / 2
    slack = shown + abs(value) * (LOOSE_ERROR if is_named else RELATIVE_ERROR)
    if earlier is None and tally.lowest <= value <= tally.highest:
        quantiles = QUANTILES if is_named else QUANTILES[:1]
        candidates += _quantiles_near(value, parts, quantiles, slack + step / 2, step / 2)

    chances = {}
    spread = deviation + abs(value - mean) or math.inf
    for name, exact, error in candidates:
        if abs(value - exact) <= slack + error:
            reach = max(abs(value - exact), shown)
            share_as_near = float((abs(parts - exact) <= reach).mean())
            chances[name] = max(share_as_near, reach / spread)
    return chances


def _quantiles_near(
    value: float, parts: Array, quantiles: Sequence[tuple[str, float]], reach: float, error: float
) -> list[_Statistic]:
    """Compute only the quantiles that the value's rank allows, which spares most sorting."""
    below = np.count_nonzero(parts < value - reach)
    up_to = np.count_nonzero(parts <= value + reach)
    possible = [each for each in quantiles if below - 1 <= each[1] * len(parts) <= up_to + 1]
    # Among counts, all that are so near often equal the value, and so does the quantile.
    are_tied = bool(possible) and np.count_nonzero(parts == value) == up_to - below
    found = []
    for name, share in possible:
        is_value = are_tied and below <= share * (len(parts) - 1) <= up_to - 1
        found.append(
            _Statistic(name, value if is_value else float(np.quantile(parts, share)), error)
        )
    return found


def _is_ordinary(values: Array, line: int, others: slice | Array) -> bool:
    """Whether a line is a copy of another, or all 0 or 1. Those equal statistics by themselves."""
    columns = [j for j in witnesses(values.shape[1]) if not np.isnan(values[line, j])]
    own = values[line, columns]
    if len(own) > 1 and own[0] in (0, 1) and (own == own[0]).all():
        return True
    is_copy = values[others, columns[0]] == own[0]
    for column, value in zip(columns[1:], own[1:], strict=True):
        if not is_copy.any():
            return False
        is_copy &= values[others, column] == value
    return bool(is_copy.any())
