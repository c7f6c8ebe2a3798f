"""Choosing how many components of a table to keep, and giving the reason in words.

The rule is Horn's parallel analysis (1965): a component counts while it holds more than the one of
the same number would in noise. That noise is not simulated, since Marchenko and Pastur's law gives
its spectrum. Strong components leave less for the others, and so can hide real ones from this test.
A later component therefore counts too if it stands clear of all that follows.
"""

import math
from typing import NamedTuple

import numpy as np

from eckart._apps.tables.weighting import Weighted
from eckart._base.errors import InputError
from eckart._base.types import Array, eps
from eckart._engine.decomposition import Decomposition
from eckart._engine.operators.in_memory import SMALL
from eckart._engine.ranks import ROUNDING, rank_for_energy

PLOTTED = 2  # components that a plot of the rows needs
FIRST_TRY = 12  # components of a large table; more are found if the rule needs them
BEYOND = 5  # components that must be known after the last that counts
# A component stands clear if it has this many times the variance of the next one, of the strongest
# that noise would give, and of any one column's own noise.
CLEAR = 1.6
LIKE_NOISE = 3  # times that strongest, which the next component may have
CLIFF = 1000  # times all that follows: such a component stands clear without further tests
QUANTILE_STEPS = 400


class RankChoice(NamedTuple):
    """The rank to keep, and why."""

    widest: Decomposition
    """A decomposition of at least that rank. What lies beyond it shows what is dropped."""
    rank: int
    reason: str


class Noise(NamedTuple):
    """A table of unrelated columns, with the size and the variances of the real one."""

    rows: float
    """How many are free, once means are subtracted and gaps are allowed for."""
    shares: Array
    """Each free column's share of the variance, descending."""


def decompose_table(
    weighted: Weighted, rank: int | str | None, energy: float | None, observed_share: float
) -> RankChoice:
    """Decompose a table, at the rank or the energy that is asked for, or else by the rule."""
    most = weighted.dimensions
    if isinstance(rank, int) and rank > most:
        raise InputError(f"rank={rank} is impossible: this table has {most} dimensions.")
    # A small table is decomposed whole in any case, so all its components may as well be kept.
    is_small = math.prod(weighted.shape) <= SMALL
    if isinstance(rank, int):
        widest = weighted.decompose(most if is_small else rank)
        return RankChoice(widest, rank, "That rank was asked for.")

    known = most if is_small else min(FIRST_TRY, most)
    while True:
        widest = weighted.decompose(known)
        if energy is None:
            found, reason = _by_rule(weighted, widest, observed_share)
            needed = found + BEYOND
        else:
            found = max(rank_for_energy(widest, energy), 1)
            reason = f"It is the lowest that holds {100 * energy:g}% of the {weighted.whole}."
            needed = found + 1
        if needed <= known or known == most:
            return RankChoice(widest, found, reason)
        known = most if 6 * known > most else 3 * known


def _by_rule(weighted: Weighted, result: Decomposition, observed_share: float) -> tuple[int, str]:
    shares = (result.s.astype(float) / (result._norm() or 1)) ** 2
    zero = (ROUNDING * eps(result.s.dtype)) ** 2
    noise = _noise_like(weighted, observed_share)
    shares = np.where(shares > zero, shares, 0)
    above = count_above_noise(shares, noise)
    clear = _last_clear(weighted, result, shares, noise, above)

    reasons = [f"{_components_hold(above)} more than noise would, by parallel analysis."]
    if clear > above:
        reasons.append(f"The first {clear} stand clear of all that follows.")
    least = min(PLOTTED, weighted.dimensions)
    if max(above, clear) < least:
        reasons.append(f"At least {least} are kept, for the plots.")
    return max(above, clear, least), " ".join(reasons)


def count_above_noise(shares: Array, noise: Noise) -> int:
    """Count the leading components whose shares of the variance are above those of noise."""
    # Columns of unequal variance act as fewer equal ones, except that each is a component itself.
    columns = 1 / float(noise.shares @ noise.shares)
    known = min(len(shares), len(noise.shares))
    expected = _noise_spectrum(noise.rows, columns, known)
    own = noise.shares[:known] * (1 + 1 / math.sqrt(noise.rows))
    is_above = shares[:known] > np.maximum(expected, own)
    return int(np.append(is_above, False).argmin())


def _last_clear(
    weighted: Weighted, result: Decomposition, shares: Array, noise: Noise, after: int
) -> int:
    """Find the last rank that stands clear of all that follows, or 0 if none ``after`` does."""
    dimensions = min(len(noise.shares), noise.rows)
    # With fewer than half left, those could be anything: one column may be the sum of others.
    ranks = np.arange(after + 1, min(len(shares) - 1, int(dimensions / 2)) + 1)
    rests = result.error**2 + np.cumsum(shares[::-1])[::-1][ranks]
    last = shares[ranks - 1]
    following = shares[ranks]
    # The largest share that noise would have, if all that follows were noise.
    edges = rests * ((noise.rows - ranks) ** -0.5 + (len(noise.shares) - ranks) ** -0.5) ** 2

    is_cliff = last > CLIFF * rests
    is_clear = (last > CLEAR * np.maximum(following, edges)) & (following < LIKE_NOISE * edges)
    for place in np.flatnonzero(is_cliff | is_clear)[::-1]:
        rank = int(ranks[place])
        if is_cliff[place] or last[place] > CLEAR * _noisiest_column(weighted, result, rank - 1):
            return rank
    return 0


def _noisiest_column(weighted: Weighted, result: Decomposition, rank: int) -> float:
    """Find the largest share that one column has for itself, beyond the first components."""
    norm = result._norm()
    squares = result.Vt[:rank].astype(float) ** 2
    left = (weighted.column_lengths / norm) ** 2 - (result.s[:rank] / norm) ** 2 @ squares
    # Those components have taken a part of each column's noise with them.
    return float((left / np.maximum(1 - squares.sum(axis=0), 1e-9)).max())


def _noise_like(weighted: Weighted, observed_share: float) -> Noise:
    rows: float = weighted.shape[0]
    weights = weighted.row_weights
    if weights is not None and weighted.coding.kind != "ca":
        rows = rows**2 / float(weights @ weights)  # Kish's effective number
    rows = max(rows * observed_share - weighted.choices.center, 1)

    coding = weighted.coding
    if coding.kind != "pca":  # whose weights make every direction alike
        free = weighted.shape[1] - (1 if coding.kind == "ca" else len(coding.levels))
        return Noise(rows, np.full(free, 1 / free))
    if weighted.is_plain and coding.standardised and weighted.choices.center:
        lengths = np.ones(weighted.shape[1] - weighted.constant_columns)
    else:
        lengths = weighted.column_lengths / weighted.column_lengths.max()
    squares = np.sort(lengths[lengths > 0] ** 2)[::-1]
    return Noise(rows, squares / squares.sum())


def _noise_spectrum(rows: float, columns: float, count: int) -> Array:
    """Give the shares that the first components of noise reach, from Marchenko and Pastur's law."""
    short, long = sorted((rows, columns))
    root = math.sqrt(short / long)
    angles = np.linspace(0, math.pi, QUANTILE_STEPS)  # in which the law's density is smooth
    values = 1 + root**2 + 2 * root * np.cos(angles)
    density = np.sin(angles) ** 2 / np.maximum(values, 1e-300)
    larger = np.cumsum(density) / density.sum()
    # Each is taken a little above its usual place, where noise puts it once in twenty times.
    places = np.maximum(np.arange(count) - 0.2, 0.05) / short
    return np.asarray(np.interp(places, larger, values) / short)


def _components_hold(count: int) -> str:
    match count:
        case 0:
            return "No component holds"
        case 1:
            return "One component holds"
        case _:
            return f"{count} components hold"
