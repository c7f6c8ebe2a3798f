"""Filling gaps from a low-rank fit to the observed cells."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from eckart._apps.shared.gaussian import in_chunks, outer, packed, unpacked
from eckart._apps.tables.exact_fit import TINY, exact_fit
from eckart._apps.tables.fitted import from_factors
from eckart._apps.tables.posterior import NOISE_FLOOR, Posterior
from eckart._base import memory
from eckart._base.errors import InputError
from eckart._base.threads import whole_team
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition, Info
from eckart._engine.options import Options
from eckart._io.arrays import refuse_non_finite
from eckart._io.inputs import dense_matrix

GUARANTEE = "A regularised fit to the observed cells. The rest are predictions, and unchecked."
AUTO_RANK = 128  # a sweep costs the square of the rank for every cell
# Loadings learnt from this many rows, and this many for each column, add about 2% to the error.
SAMPLE_ROWS, ROWS_PER_COLUMN = 20_000, 50
RARE = 1000  # observed cells that the sample takes of each column, where it has them


@dataclass(frozen=True)
class Filler:
    """``row = offset + loadings @ u + noise``, for a standard normal ``u``."""

    offset: Array
    loadings: Array
    noise: Array
    """A standard deviation for each column."""

    def factors(self, A: Array, rows: Array | None = None) -> Array:
        """The most likely ``u`` of each row, or of each of ``rows``, given its observed cells."""
        rank = self.loadings.shape[1]
        U = np.zeros((len(A) if rows is None else len(rows), rank))
        V = self.loadings / self.noise[:, None]
        moments = packed(outer(V))

        def task(chunks: Iterator[slice]) -> None:
            for chunk in chunks:
                Z = (A[chunk if rows is None else rows[chunk]] - self.offset) / self.noise
                gaps = np.isnan(Z)
                Z[gaps] = 0
                precision = unpacked(~gaps @ moments) + np.eye(rank)
                U[chunk] = np.linalg.solve(precision, (Z @ V)[..., None])[..., 0]

        if rank:
            with whole_team() as team:
                team.progress.report("filling the gaps", 0.5)
                in_chunks(team, len(U), max(rank**2, len(V)), task)
        return U

    def filled(self, A: Array, gaps: Array) -> Array:
        """A copy of ``A``, with predictions where ``gaps`` is true."""
        A, rows = A.copy("K"), np.flatnonzero(gaps.any(axis=1))
        U = self.factors(A, rows)
        for j in np.flatnonzero(gaps.any(axis=0)):
            among = np.flatnonzero(gaps[rows, j])
            A[rows[among], j] = self.offset[j] + U[among] @ self.loadings[j]
        return A


def complete(
    A: Any, rank: int | Literal["auto"] = "auto", *, center: bool = False
) -> Decomposition:
    """A low-rank fit to the observed cells of ``A``. Its ``reconstruct()`` fills the others.

    The regularisation comes from the data. Columns may be in different units.

    Parameters
    ----------
    A
        A matrix that fits in memory, with NaN, None or a mask for each missing cell.
    rank
        By default, the components that the observed cells support, up to 128.
    center
        Return the columns' offsets as ``mean``, and not as one of the components.

    Examples
    --------
    >>> A = np.outer([1, 2, 3, 4, 5], [1.0, 2, 3, 4])
    >>> A[4, 3] = np.nan
    >>> float(complete(A).reconstruct()[4, 3].round(3))
    20.0
    """
    started, matrix = time.perf_counter(), dense_matrix(A, gaps=True)
    Options(rank, center=center).check_against(matrix.shape, False)
    if matrix.dtype.kind == "c":
        raise InputError("complete takes real numbers. Complete the two parts side by side.")
    if np.isinf(matrix).any():
        row, column = np.argwhere(np.isinf(matrix))[0]
        refuse_non_finite(row, column, math.inf)
    fixed = None if rank in ("auto", None) else int(rank)
    gaps = np.isnan(matrix)
    filler, left, sweeps = learn(matrix, gaps, fixed)
    left = filler.factors(matrix) if left is None else left
    right, mean = filler.loadings.T, filler.offset
    if not center:
        left, right = _with_offset(left, filler, len(matrix) - gaps.sum(axis=0))
    noise = math.hypot(*filler.noise.tolist()) / math.sqrt(len(mean))
    info = Info("complete", sweeps, time.perf_counter() - started, 0.0, GUARANTEE, noise=noise)
    return from_factors(A, matrix, left, right, mean if center else None, fixed, info)


def learn(A: Array, gaps: Array, limit: int | None = None) -> tuple[Filler, Array | None, int]:
    """The model; each row's ``u``, unless a sample of rows sufficed; and the number of sweeps."""
    if (unseen := gaps.all(axis=0)).any():
        raise InputError(
            f"Column {unseen.argmax()} (counting from 0) has no observed cell. Leave it out."
        )
    if A.size <= TINY and (exact := exact_fit(A, gaps, limit)):
        left, right, sweeps = exact
        noise = np.linalg.norm(right, axis=1).clip(1e-290) * math.sqrt(NOISE_FLOOR)
        return Filler(np.zeros(len(right)), right, noise), left, sweeps
    rows = _sample(gaps)
    Z, seen = A[rows].astype(float), ~gaps[rows]
    mean, spread, constant = _standardise(Z, seen)
    live = ~constant
    limit = min(limit or AUTO_RANK, len(Z) - 1, int(live.sum()) - 1)
    size = 8 * (4 * Z.size + 2 * Z.shape[1] * limit**2)
    memory.require(size, "Fitting the observed cells", "Ask for a lower rank.")
    with whole_team() as team:
        fit = Posterior(Z[:, live], seen[:, live].astype(float), team)
        fit.fit(limit)
    V, variance = np.zeros((len(mean), fit.rank + 1)), np.full(len(mean), NOISE_FLOOR)
    V[live], variance[live] = fit.V, 1 / fit.precision + fit.uncertainty()
    V *= spread[:, None]
    filler = Filler(mean + V[:, 0], V[:, 1:], np.sqrt(variance) * spread)
    return filler, fit.U[:, 1:] if len(Z) == len(A) else None, fit.sweeps


def _sample(gaps: Array) -> Array | slice:
    m, n = gaps.shape
    count = max(SAMPLE_ROWS, ROWS_PER_COLUMN * n)
    if m <= 2 * count:
        return slice(None)
    rng, taken = np.random.default_rng(0), np.zeros(m, bool)
    taken[rng.choice(m, count, replace=False)] = True
    for column in np.flatnonzero(count - gaps[taken].sum(axis=0) < RARE):
        if np.count_nonzero(taken & ~gaps[:, column]) < RARE:
            taken[rng.permutation(np.flatnonzero(~gaps[:, column]))[:RARE]] = True
    return np.flatnonzero(taken)


def _standardise(Z: Array, seen: Array) -> tuple[Array, Array, Array]:
    """In place, with zeros in the gaps. Returns the means, the spreads, and which are constant."""
    highest, lowest = np.nanmax(Z, axis=0), np.nanmin(Z, axis=0)
    constant, counts = highest == lowest, seen.sum(axis=0)
    size = np.where(constant, 1, highest / 2 - lowest / 2)  # so that no square overflows
    Z /= size
    Z -= lowest / size
    Z[~seen] = 0
    step = Z.sum(axis=0) / counts
    Z -= step * seen
    spread = np.where(constant, 1, np.sqrt(np.einsum("ij,ij->j", Z, Z) / counts))
    Z /= spread
    return (
        lowest + step * size,
        np.where(constant, abs(lowest).clip(1e-290), spread * size),
        constant,
    )


def _with_offset(U: Array, filler: Filler, counts: Array) -> tuple[Array, Array]:
    """The offsets as a shift of the factors if they are one, up to noise; else as a component."""
    weights = np.sqrt(counts) / filler.noise
    V, offset = filler.loadings * weights[:, None], filler.offset * weights
    shift = np.linalg.lstsq(V, offset)[0]
    if np.linalg.norm(offset - V @ shift) < math.sqrt(len(U)) + math.sqrt(len(V)):
        return U + shift, filler.loadings.T
    return np.hstack([U, np.ones((len(U), 1))]), np.vstack([filler.loadings.T, filler.offset])
