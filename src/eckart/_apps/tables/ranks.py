"""Choosing how many components of a table to keep, and giving the reason in words."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition
from eckart._engine.operators.in_memory import SMALL
from eckart._engine.options import Options
from eckart._engine.ranks import rank_above_noise, rank_for_energy
from eckart._engine.solvers.rank import AboveNoise
from eckart._engine.svd import decompose

NARROW = 30  # up to here, too few components are noise for its level to be estimated well
NEARLY_ALL = 0.99  # of the variance
CLIFF = 2.5  # the ratio of a singular value to the next
PLOTTED = 2  # components that a plot of the rows needs
TIE = 1e-9  # the relative margin by which a share must pass the average; less is rounding


class RankChoice(NamedTuple):
    """The rank to keep, and why."""

    widest: Decomposition
    """A decomposition of at least that rank. What lies beyond it shows what is dropped."""
    rank: int
    reason: str


def decompose_table(A: Array, options: Options, varying_columns: int) -> RankChoice:
    """Decompose a table, and settle its rank as ``options`` ask or else by its spectrum."""
    options.check_against(A.shape)
    if not isinstance(options.rank, int) and options.energy is None:
        return _choose_rank(A, options, varying_columns)

    # A small table is decomposed whole in any case, so all its components may as well be kept.
    widest = decompose(A, _for_all_components(options) if A.size <= SMALL else options)
    if options.energy is None:
        return RankChoice(widest, int(options.rank), "That rank was asked for.")
    rank = max(rank_for_energy(widest, options.energy), 1)
    share = f"{100 * options.energy:g}% of the {_whole(options)}"
    return RankChoice(widest, rank, f"It is the lowest that holds {share}.")


def _choose_rank(A: Array, options: Options, varying_columns: int) -> RankChoice:
    """Start from the components above the noise, and adjust that to the size of the table."""
    rule = AboveNoise.of((len(A), varying_columns), centred=options.center)
    is_narrow = rule.short <= NARROW
    search = _for_all_components(options)
    if A.size > SMALL and not is_narrow:
        search = replace(search, rule=lambda moments: rule)
    widest = decompose(A, search)

    rank = rank_above_noise(widest, varying_columns)
    reasons = [f"{_components_stand(rank)} above the noise, by Gavish and Donoho's threshold."]
    if is_narrow:
        strong = _count_above_average(widest, rule.short)
        if strong > rank:
            rank = strong
            reasons.append(
                f"On so small a table that keeps too few, so the {strong} with more than an "
                f"average share of the {_whole(options)} are kept (Kaiser's rule)."
            )
    elif options.center:
        needed, weakness = _count_needed(widest, rank, rule.short, scaled=options.scale)
        needed = max(needed, PLOTTED)
        if needed < rank:
            rank = needed
            reasons.append(f"Those after the first {rank} {weakness}.")

    least = min(PLOTTED, *A.shape)
    if rank < least:
        rank = least
        reasons.append(f"At least {least} are kept, for the plots.")
    if widest.rank < rank:
        widest = decompose(A, replace(options, rank=rank))
    return RankChoice(widest, rank, " ".join(reasons))


def _count_above_average(result: Decomposition, dimensions: int) -> int:
    """Count the components with more than an average share of the whole: Kaiser's rule."""
    shares = np.diff(result.cumulative_energy, prepend=0)
    return int((shares > (1 + TIE) / dimensions).sum())


def _count_needed(
    result: Decomposition, above_noise: int, dimensions: int, *, scaled: bool
) -> tuple[int, str]:
    """Count the components that matter, and say what is wrong with the others.

    Smooth curves, or many rows, put components above the noise that are too faint to matter.
    But those before a cliff in the spectrum are real at any size.
    """
    needed = rank_for_energy(result, NEARLY_ALL)
    weakness = f"add under {1 - NEARLY_ALL:.0%} to the variance"
    if scaled:
        column_length = math.sqrt(result.shape[0] - 1)  # of any standardised column
        strong = max(int((result.s > column_length).sum()), 1)
        if strong < needed:
            needed = strong
            weakness = "each hold less than one column's variance"

    before_cliff = _count_before_last_cliff(result, above_noise, dimensions)
    if before_cliff > needed:
        return before_cliff, "are far weaker"
    return needed, weakness


def _count_before_last_cliff(result: Decomposition, above_noise: int, dimensions: int) -> int:
    """Count the components up to the last that stands above the noise and dwarfs the next."""
    # Where the next value was not computed, estimate it. The largest singular value of noise is
    # at most about twice their root mean square.
    next_value = 2 * result.frobenius_error / math.sqrt(max(dimensions - above_noise, 1))
    s = np.append(result.s, next_value)[: above_noise + 1]
    cliffs = np.flatnonzero(s[:-1] > CLIFF * s[1:])
    return int(cliffs[-1]) + 1 if cliffs.size else 0


def _for_all_components(options: Options) -> Options:
    return replace(options, rank=None, energy=None)


def _whole(options: Options) -> str:
    """Name what the components' shares are of."""
    return "variance" if options.center else "energy"


def _components_stand(count: int) -> str:
    match count:
        case 0:
            return "No component stands"
        case 1:
            return "One component stands"
        case _:
            return f"{count} components stand"
