"""How many components of a table to keep, and the reason in words."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition
from eckart._engine.operators.adapt import SMALL
from eckart._engine.options import Options
from eckart._engine.ranks import rank_above_noise, rank_for_energy
from eckart._engine.solvers.rank import AboveNoise
from eckart._engine.svd import decompose

NARROW = 30  # up to here, too few components are noise for its level to be estimated well
NEARLY_ALL = 0.99
CLIFF = 2.5  # the ratio of a singular value to the next


def decompose_table(A: Array, options: Options, live: int) -> tuple[Decomposition, int, str]:
    """A decomposition of at least the rank to keep, that rank, and why. ``live`` columns vary."""
    options.check_against(A.shape, True)
    whole = "variance" if options.center else "energy"
    noise = AboveNoise.of((len(A), live), options.center)
    short = noise.short
    everything = A.size <= SMALL or short <= NARROW
    if isinstance(options.rank, int):
        result = decompose(A, replace(options, rank=None) if A.size <= SMALL else options)
        return result, options.rank, "That rank was asked for."
    if options.energy is not None:
        result = decompose(A, replace(options, energy=None) if A.size <= SMALL else options)
        rank = rank_for_energy(result, options.energy)
        return (
            result,
            max(rank, 1),
            f"It is the lowest that holds {100 * options.energy:g}% of the {whole}.",
        )

    result = decompose(A, replace(options, rank=None, rule=None if everything else lambda _: noise))
    rank = rank_above_noise(result, live)
    found = {0: "No component stands", 1: "One component stands"}.get(
        rank, f"{rank} components stand"
    )
    reason = f"{found} above the noise, by Gavish and Donoho's threshold."
    needed, why = _needed(result, rank, short, options.scale)
    if options.center and short > NARROW and max(needed, 2) < rank:
        rank = max(needed, 2)
        reason += f" Those after the first {rank} {why}."
    strong = int((np.diff(result.cumulative_energy, prepend=0) > (1 + 1e-9) / short).sum())
    if short <= NARROW and strong > rank:
        rank = strong
        reason += (
            f" On so small a table that keeps too few, so the {strong} with more than an average "
            f"share of the {whole} are kept (Kaiser's rule)."
        )
    if rank < (least := min(2, *A.shape)):
        rank, reason = least, f"{reason} At least {least} are kept, for the plots."
    return (
        result if result.rank >= rank else decompose(A, replace(options, rank=rank)),
        rank,
        reason,
    )


def _needed(result: Decomposition, rank: int, short: int, scaled: bool) -> tuple[int, str]:
    """Smooth curves, or many rows, put components above the noise that are too faint to matter.
    Those before a cliff in the spectrum are real at any size."""
    needed = [
        (
            rank_for_energy(result, NEARLY_ALL),
            f"add under {1 - NEARLY_ALL:.0%} to the variance",
        )
    ]
    if scaled:
        strong = int((result.s > math.sqrt(result.shape[0] - 1)).sum())
        needed.append((max(strong, 1), "each hold less than one column's variance"))
    rest = 2 * result.frobenius_error / math.sqrt(max(short - rank, 1))
    s = np.append(result.s, rest)[: rank + 1]
    cliff = int(np.flatnonzero(s[:-1] > CLIFF * s[1:]).max(initial=-1)) + 1
    return min(needed) if min(needed)[0] >= cliff else (cliff, "are far weaker")
