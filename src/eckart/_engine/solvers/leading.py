"""Evidence that Lanczos has missed no large value, which residuals cannot give.

An eigenvector ``v`` of B with value ``λ`` has ``vᴴ Q₁ = vᴴ P F(λ)``, where ``Q₁`` is the random
starting block, P the next one, and F a small matrix that the iteration knows. So if F(λ) is tiny,
such a ``v`` must have been almost orthogonal to every starting vector, and the chance of that is
known. This is the bound of van Dorsselaer, Hochstenbach and van der Vorst (2000), for a block.
"""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from eckart._base.types import Array
from eckart._engine.solvers.krylov import Krylov, Ritz

MISS_CHANCE = 1e-6  # for each place that is examined
SINGLE = 8  # times the usual share of the start, which one eigenvector hardly ever exceeds
BESIDE_CLUSTER = 1e-3  # of the allowance: how far from a cluster its further copies are sought


def shows_leading(krylov: Krylov, ritz: Ritz, wanted: Array, allowances: Array) -> bool:
    """Whether no value can be missing that would raise one of the ``wanted`` by its allowance.

    ``wanted`` are the leading estimates, locked ones included. One that is missing among close
    values changes nothing, so it is sought above the lowest gap, and in each cluster above that.
    """
    if wanted[0] == 0:  # only a matrix of zeros takes random vectors to zero
        return True
    ceilings = wanted + allowances
    below_gaps = np.flatnonzero(wanted[:-1] > ceilings[1:]) + 1
    lowest = below_gaps[-1] if len(below_gaps) else 0
    places = [ceilings[lowest]]

    # A cluster uses up starting vectors, and leaves fewer in which a further copy could show.
    crowd = max(krylov.width // 4, 1)
    for last in (below_gaps - 1).tolist():
        is_crowded = last >= crowd and wanted[last - crowd] <= ceilings[last]
        if is_crowded and wanted[last] <= ritz.values[0]:
            places.append(wanted[last] + BESIDE_CLUSTER * allowances[last])

    found = min(int((ritz.values >= wanted[-1]).sum()), len(wanted))
    return all(_is_empty_at(place, krylov, ritz, found) for place in places)


def _is_empty_at(place: float, krylov: Krylov, ritz: Ritz, found: int) -> bool:
    """Whether B can have no eigenvalue here, beyond the first ``found`` Ritz values."""
    with np.errstate(all="ignore"):
        F = krylov.start_bound(ritz, place)
        limits = _least_lengths(krylov.width) / math.sqrt(len(krylov.basis))
        if np.linalg.norm(F) <= limits[0]:
            return True
        if not np.isfinite(F).all():
            return False

        # Values that were found near here make F large in their own directions. A missing one
        # must be as good as absent from all other directions, which are fewer.
        shares = krylov.start_shares(ritz, found)
        influence = ritz.residuals[:found] / abs(place - ritz.values[:found])
    # That does not go for a mixture of a whole plateau, whose direction a missing value can set.
    multiplicities = len(krylov.basis) * (abs(shares) ** 2).mean(axis=1)
    singles = np.flatnonzero(multiplicities < SINGLE)
    nearest = singles[np.argsort(-influence[singles])[: krylov.width - 1]]
    if not len(nearest):
        return False
    directions = np.linalg.qr(shares[nearest].conj().T, mode="complete").Q
    squares = (abs(F @ directions) ** 2).sum(axis=0)
    in_the_rest = np.sqrt(np.cumsum(squares[::-1])[::-1])
    return bool((in_the_rest <= limits)[: len(nearest) + 1].any())


@cache
def _least_lengths(width: int) -> Array:
    """The length that a standard normal vector nearly always reaches: in ``width`` dimensions,
    and in each number down to one. The chance of a length x in d is below (x²/2)^(d/2) / (d/2)!."""
    chance = MISS_CHANCE / width
    lengths = [
        math.sqrt(2) * (chance * math.gamma(dimensions / 2 + 1)) ** (1 / dimensions)
        for dimensions in range(width, 0, -1)
    ]
    return np.array(lengths)
