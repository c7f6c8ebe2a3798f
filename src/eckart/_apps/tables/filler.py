"""The model that predicts a row's missing cells from its observed ones."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eckart._apps.shared.gaussian import in_chunks, outer, packed, unpacked
from eckart._base.threads import whole_team
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition

NEARLY_ZERO = 1e-290  # stands in for a size of zero where one must be divided by
LEAST_PROOF = 10  # numbers, none of them negative, that show that a column cannot be
LEAST_NOISE = 1e-6  # of the first singular value, for a table that its components fit exactly


@dataclass(frozen=True)
class Filler:
    """A factor model: ``row = offset + loadings @ u + noise``, for a standard normal ``u``."""

    offset: Array
    loadings: Array
    noise: Array
    """A standard deviation for each column."""
    floors: Array | None = None
    """As `floors_of` gives them."""

    @classmethod
    def from_components(cls, result: Decomposition, count: int, floors: Array | None) -> Filler:
        """Make the model of the first ``count`` columns of a table that had no gaps.

        It is probabilistic PCA, with the dropped components as the noise.
        """
        rows, columns = result.shape
        s = result.s.astype(float)
        dropped = max(columns - result.rank, 1)
        noise = max(result.frobenius_error / math.sqrt(dropped), LEAST_NOISE * s[0], NEARLY_ZERO)
        signal = s * np.sqrt(1 - (noise / s.clip(min=noise)) ** 2)

        # Those are lengths over all rows, in the analysed units. The model is of one raw row.
        scale = np.ones(columns) if result.scale is None else result.scale
        unit = scale / math.sqrt(rows)
        offset = np.zeros(columns) if result.mean is None else result.mean
        loadings = result.Vt.T * signal * unit[:, None]
        return cls(offset[:count], loadings[:count], noise * unit[:count], floors)

    def factors(self, A: Array, rows: Array | None = None) -> Array:
        """Return the most likely ``u`` of every row, or of ``rows``, from the observed cells."""
        columns, rank = self.loadings.shape
        count = len(A) if rows is None else len(rows)
        U = np.zeros((count, rank))
        if rank == 0:
            return U

        # In units of each column's noise, every observed cell has a precision of 1.
        V = self.loadings / self.noise[:, None]
        moments = packed(outer(V))

        def solve_rows(chunks: Iterator[slice]) -> None:
            for chunk in chunks:
                chosen = chunk if rows is None else rows[chunk]
                Z = (A[chosen] - self.offset) / self.noise
                gaps = np.isnan(Z)
                Z[gaps] = 0
                precisions = unpacked(~gaps @ moments) + np.eye(rank)
                pulls = Z @ V
                U[chunk] = np.linalg.solve(precisions, pulls[..., None])[..., 0]

        with whole_team() as team:
            team.progress.report("filling the gaps", 0.5)
            in_chunks(team, count, max(rank**2, columns), solve_rows)
        return U

    def filled(self, A: Array, gaps: Array) -> Array:
        """Return a copy of ``A``, with predictions where ``gaps`` is true."""
        filled = A.copy(order="K")
        rows = np.flatnonzero(gaps.any(axis=1))
        U = self.factors(filled, rows)
        for column in np.flatnonzero(gaps.any(axis=0)):
            missing = np.flatnonzero(gaps[rows, column])
            predictions = self.offset[column] + U[missing] @ self.loadings[column]
            if self.floors is not None:
                predictions = floored(predictions, self.floors[column])
            filled[rows[missing], column] = predictions
        return filled


def floors_of(A: Array) -> Array:
    """Find what should replace a prediction of 0 or less in each column; NaN if nothing should.

    In a column that is never negative it is half of the least value, which may be 0.
    """
    least = np.fmin.reduce(A, axis=0).astype(float)
    is_proved = least >= 0
    for column in np.flatnonzero(is_proved & np.isnan(A[:LEAST_PROOF]).any(axis=0)):
        is_proved[column] = np.count_nonzero(~np.isnan(A[:, column])) >= LEAST_PROOF
    return np.where(is_proved & (len(A) >= LEAST_PROOF), least / 2, np.nan)


def floored(predictions: Array, floors: Array) -> Array:
    return np.where((predictions <= 0) & ~np.isnan(floors), floors, predictions)
