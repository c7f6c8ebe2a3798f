"""A low-rank model of the observed cells: variational Bayesian factor analysis.

    z[i, j] = offset[j] + u[i] · v[j] + noise of precision[j]

Every u and every (offset, v) has a full Gaussian posterior, so the regularisation needs no tuning.
It follows Ilin and Raiko (2010), with their change of basis after each sweep. It departs from them
in giving each column its own noise, and in growing the rank from the residual's singular vectors.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from eckart._apps.shared.gaussian import (
    diagonals,
    in_chunks,
    layout,
    outer,
    packed,
    posteriors,
    second_moments,
    unpacked,
)
from eckart._base.threads import Team
from eckart._base.types import Array
from eckart._engine.operators.algebra import add_up
from eckart._engine.options import Options
from eckart._engine.svd import decompose

FIRST_BATCH = 12  # components tried at first; a later batch may double the rank
SEED_TOL = 0.05  # new components are only where the sweeps start from, so they may be rough
ROUNDING = 1e-8  # a singular value of the standardised residual that is as good as zero
# Starting from too much noise would let weak components die before they are fitted. So the noise's
# variance is divided by this much for the first batch, and for each later one.
FIRST_OPTIMISM = 10
LATER_OPTIMISM = 2

MAX_SWEEPS = 1000
UNPRUNED_SWEEPS = 2  # new components get this many to take shape before they are judged
CALM_SWEEPS = 2  # so many in a row must change little for the fit to count as settled
TYPICAL_SWEEPS = 30  # the progress bar is half full by then
# Changes of the log noise variance in a sweep: enough to judge a batch, and enough to stop.
ROUGH = 2e-2
SETTLED = 3e-3
FALLING = 0.3  # a fall of the log noise variance that may have uncovered weaker components

COMPILED_WORK = 8e5  # entries of a sweep's matrices; from here on, a fit repays loading Numba
NOISE_FLOOR = 1e-13  # of a column's variance; below it, the sums of squares cancel
POOLED_CELLS = 5  # each column's noise is pulled towards the median as if by this many cells


class _RowSums(NamedTuple):
    """What the rest of a sweep needs to know about the rows' posteriors."""

    moments: Array
    """For each column, the packed sum of E[u uᵀ] over the rows that observe it."""
    crossed: Array
    """For each column, the sum of z u over those rows."""
    mean_moment: Array
    """The mean of E[u uᵀ] over all rows, as one packed row."""


class Posterior:
    """The model's posterior, improved by sweeps over the rows and the columns in turn.

    ``Z`` is standardised, with zeros in its gaps. ``observed`` holds ones, and zeros in the gaps.

    Attributes
    ----------
    U, V
        The posterior means. Column 0 of ``U`` is all ones, and column 0 of ``V`` holds the offsets.
    precision
        The inverse of each column's noise variance.
    sweeps
        How many have been made.
    """

    def __init__(self, Z: Array, observed: Array, team: Team) -> None:
        m, n = Z.shape
        self._Z = Z
        self._observed = observed
        self._team = team
        self._counts = observed.sum(axis=0)
        self._squares = np.einsum("ij,ij->j", Z, Z)

        self.U = np.ones((m, 1))
        self.V = np.zeros((n, 1))
        self.precision = np.ones(n)
        self.sweeps = 0
        self._moments = np.zeros((n, 1))  # the packed second moment of each column's (offset, v)
        self._prior = np.ones(1)  # the prior precision of each entry of (offset, v)

    @property
    def rank(self) -> int:
        return self.V.shape[1] - 1

    def fit(self, max_rank: int) -> None:
        """Add components in batches while most of them survive, or the noise keeps falling."""
        while self.rank < max_rank:
            old_rank = self.rank
            old_noise = self._log_noise()
            added = self._grow(room=max_rank - old_rank)
            if added == 0:
                break

            self._settle(ROUGH)
            most_survived = 2 * (self.rank - old_rank) > added
            if self.rank < max_rank and most_survived and added >= FIRST_BATCH:
                continue

            self._settle(SETTLED)
            if self.rank <= old_rank or old_noise - self._log_noise() < FALLING:
                return
        if self.sweeps > 0:
            self._settle(SETTLED)

    def uncertainty(self) -> Array:
        """Return what doubt about its own loadings adds to each column's noise variance."""
        variances = diagonals(self._moments) - self.V**2
        return np.asarray(variances.sum(axis=1).clip(min=0))

    def _log_noise(self) -> float:
        """Return the mean of the columns' log noise variances."""
        return float(-np.log(self.precision).mean())

    def _grow(self, room: int) -> int:
        """Add a batch of at most ``room`` components, and return how many."""
        new = self._loadings_in_residual(room)
        if new.size == 0:
            return 0
        old_size = self.V.shape[1]
        self.V = np.hstack([self.V, new])

        def widened_moments(columns: slice) -> Array:
            """The old loadings keep their uncertainty, and the new ones start with none."""
            moments = outer(self.V[columns])
            moments[:, :old_size, :old_size] = unpacked(self._moments[columns])
            return packed(moments)

        self._moments = self._for_all_columns(widened_moments)
        self._prior = np.append(self._prior, 1 / (new**2).mean(axis=0))
        optimism = FIRST_OPTIMISM if self.sweeps == 0 else LATER_OPTIMISM
        self.precision = np.minimum(self.precision * optimism, 1 / NOISE_FLOOR)
        return int(new.shape[1])

    def _loadings_in_residual(self, room: int) -> Array:
        """Return loadings for the residual's leading components that stand above its noise."""
        m, n = self._Z.shape
        observed_share = self._counts.sum() / (m * n)
        residual = (self._Z - self.U @ self.V.T) * self._observed * np.sqrt(self.precision)
        batch = min(room, max(self.rank, FIRST_BATCH), m, n)
        leading = decompose(residual, Options(rank=batch, tol=SEED_TOL, progress=False, once=True))

        if self.sweeps == 0 and min(m, n) <= FIRST_BATCH + 1:
            # On a narrow table the noise has no sharp edge, so the first batch is all tried.
            noise_edge = ROUNDING
        else:
            noise_edge = math.sqrt(observed_share) * (math.sqrt(m) + math.sqrt(n))
        loadings: Array = (leading.Vt.T * leading.s)[:, leading.s > noise_edge]
        loadings /= np.sqrt(self.precision * m * observed_share)[:, None]
        return loadings

    def _settle(self, tolerance: float) -> None:
        """Sweep until the rank stays, and the log noise variances move less than ``tolerance``."""
        calm_sweeps = 0
        for sweep in range(MAX_SWEEPS):
            old_precision = self.precision
            old_rank = self.rank
            self._sweep(prune=sweep >= UNPRUNED_SWEEPS)
            progress = self.sweeps / (self.sweeps + TYPICAL_SWEEPS)
            self._team.progress.report("fitting the observed cells", progress)

            change = abs(np.log(self.precision / old_precision)).mean()
            is_calm = change < tolerance and self.rank == old_rank
            calm_sweeps = calm_sweeps + 1 if is_calm else 0
            if calm_sweeps == CALM_SWEEPS:
                return

    def _sweep(self, *, prune: bool) -> None:
        self.sweeps += 1
        sums = self._update_rows()
        self._update_columns(sums)
        self._change_basis(unpacked(sums.mean_moment)[0], prune=prune)

    def _update_rows(self) -> _RowSums:
        """Find each row's posterior, given the columns'."""
        m = len(self._Z)
        size = self.rank + 1
        weighted_moments = self._moments * self.precision[:, None]
        weighted_loadings = self.V * self.precision[:, None]
        diagonal = layout(weighted_moments).diagonal()
        compiled = m * size**2 > COMPILED_WORK
        self.U = np.empty((m, size))

        def update(chunks: Iterator[slice]) -> _RowSums:
            moments = np.zeros_like(weighted_moments)
            crossed = np.zeros_like(self.V)
            mean_moment = np.zeros((1, weighted_moments.shape[1]))
            for rows in chunks:
                Z = self._Z[rows]
                observed = self._observed[rows]
                # Each row's log density is a quadratic form in (1, u). The first `size` packed
                # entries are those that meet the 1: linear terms in a form, means in a moment.
                forms = observed @ weighted_moments
                forms[:, :size] -= Z @ weighted_loadings
                forms[:, diagonal] += 1  # the standard normal prior
                row_moments = second_moments(forms, constant=0, compiled=compiled)
                self.U[rows] = row_moments[:, :size]

                moments += observed.T @ row_moments
                crossed += Z.T @ self.U[rows]
                mean_moment += row_moments.sum(axis=0) / m
            return _RowSums(moments, crossed, mean_moment)

        parts = in_chunks(self._team, m, size**2, update)
        return _RowSums(
            moments=add_up([part.moments for part in parts]),
            crossed=add_up([part.crossed for part in parts]),
            mean_moment=add_up([part.mean_moment for part in parts]),
        )

    def _update_columns(self, sums: _RowSums) -> None:
        """Find each column's posterior and its noise, given the rows'."""
        # The expected sum of (z - u · v)² over a column is Σ z² + Σ E[(u · v)²] - 2 v · Σ z u.
        errors = self._squares.copy()

        def update(columns: slice) -> Array:
            row_moments = unpacked(sums.moments[columns])
            crossed = sums.crossed[columns]
            precision = self.precision[columns]
            V, covariances = posteriors(
                precisions=row_moments * precision[:, None, None] + np.diag(self._prior),
                pulls=crossed * precision[:, None],
            )
            self.V[columns] = V
            moments = covariances + outer(V)
            errors[columns] += np.einsum("jab,jab->j", row_moments, moments)
            errors[columns] -= 2 * np.vecdot(V, crossed)
            return packed(moments)

        self._moments = self._for_all_columns(update)
        pooled_error = POOLED_CELLS * np.median(errors / self._counts)
        variances = (errors + pooled_error) / (self._counts + POOLED_CELLS)
        self.precision = 1 / variances.clip(min=NOISE_FLOOR)

    def _change_basis(self, row_moment: Array, *, prune: bool) -> None:
        """Centre and whiten the u's, and make the v's orthogonal.

        The fit stays as it is, and hundreds of sweeps are saved. ``row_moment`` is the mean of
        E[u uᵀ]. With ``prune``, components that are too weak to raise the evidence are dropped.
        """
        root = np.linalg.cholesky(row_moment)  # its first column is the mean
        column_moment = unpacked(self._moments.mean(axis=0, keepdims=True))[0]
        whitened_moment = root.T @ column_moment @ root
        ascending, axes = np.linalg.eigh(whitened_moment[1:, 1:])
        variances = np.append(1, ascending[::-1])
        change = np.hstack([root[:, :1], root[:, 1:] @ axes[:, ::-1]])
        U = self.U @ np.linalg.inv(change).T
        V = self.V @ change

        strengths = (self.precision * self._counts) @ V**2 * (U**2).mean(axis=0)
        threshold = least_strength(*self._Z.shape) if prune else 0
        keep = (strengths > threshold) & (variances > 0)
        keep[0] = True  # the offsets
        self.U = U[:, keep]
        self.V = V[:, keep]
        self._prior = 1 / variances[keep]
        change = change[:, keep]

        def changed_moments(columns: slice) -> Array:
            return packed(change.T @ unpacked(self._moments[columns]) @ change)

        self._moments = self._for_all_columns(changed_moments)

    def _for_all_columns(self, moments_of: Callable[[slice], Array]) -> Array:
        """Gather the packed moments of all columns, computed in parallel some at a time."""
        n, size = self.V.shape
        moments = np.empty((n, size * (size + 1) // 2))

        def fill(chunks: Iterator[slice]) -> None:
            for columns in chunks:
                moments[columns] = moments_of(columns)

        in_chunks(self._team, n, size**2, fill)
        return moments


def least_strength(m: int, n: int) -> float:
    """Return the squared size at which a component starts to raise the evidence.

    It is in units of the noise. The formula and its constant are those of Nakajima, Tomioka,
    Sugiyama and Babacan (2015).
    """
    long = max(m, n)
    ratio = min(m, n) / long
    tau = 2.5129 * math.sqrt(ratio)
    return long * tau**2 / ((1 + tau) * (1 + ratio / tau))
