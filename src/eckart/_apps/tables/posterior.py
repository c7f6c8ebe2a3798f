"""A low-rank model of the observed cells: variational Bayesian factor analysis.

    z[i, j] = offset[j] + u[i] · v[j] + noise of precision[j]

Every u and every (offset, v) has a full Gaussian posterior, so the regularisation needs no tuning.
It follows Ilin and Raiko (2010), with their change of basis after each sweep. It departs from them
in giving each column its own noise, and in growing the rank from the residual's singular vectors.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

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

FIRST_BATCH = 12
MAX_SWEEPS = 1000
COMPILED_WORK = 8e5  # entries of a sweep's matrices; from here on, a fit repays loading Numba
ROUGH, SETTLED = 2e-2, 3e-3  # changes of the log noise variance in a sweep
FALLING = 0.3  # a fall of it that may have uncovered weaker components
NOISE_FLOOR = 1e-13  # of a column's variance; below it, the sums of squares cancel
POOLED_CELLS = 5  # each column's noise is pulled towards the median as if by this many cells


class Posterior:
    """``Z`` is standardised, with zeros where ``seen`` (of ones and zeros) has them.

    Column 0 of ``U`` is all ones, and column 0 of ``V`` holds the offsets.
    """

    def __init__(self, Z: Array, seen: Array, team: Team) -> None:
        self._Z, self._seen, self._team = Z, seen, team
        self._counts, self._squares = seen.sum(axis=0), np.einsum("ij,ij->j", Z, Z)
        self.U, self.V = np.ones((len(Z), 1)), np.zeros((Z.shape[1], 1))
        self.precision, self.sweeps = np.ones(Z.shape[1]), 0
        self._moments = np.zeros((Z.shape[1], 1))  # of each column's (offset, v), packed
        self._prior = np.ones(1)

    @property
    def rank(self) -> int:
        return self.V.shape[1] - 1

    def fit(self, limit: int) -> None:
        """Add components in batches while most of them survive, or the noise keeps falling."""
        while self.rank < limit:
            before, noise = self.rank, -np.log(self.precision).mean()
            self._grow(limit - before)
            if not (added := self.rank - before):
                break
            self._settle(ROUGH)
            if self.rank < limit and 2 * (self.rank - before) > added >= FIRST_BATCH:
                continue
            self._settle(SETTLED)
            if self.rank <= before or noise + np.log(self.precision).mean() < FALLING:
                return
        if self.sweeps:
            self._settle(SETTLED)

    def _grow(self, room: int) -> None:
        m, n = self._Z.shape
        share, first = self._counts.sum() / (m * n), not self.sweeps
        rest = (self._Z - self.U @ self.V.T) * self._seen * np.sqrt(self.precision)
        count = min(room, max(self.rank, FIRST_BATCH), m, n)
        options = Options(count, tol=0.05, progress=False, once=True)
        found = decompose(rest, options)
        # On a narrow table the noise has no sharp edge, so the first batch is all tried.
        narrow = first and min(m, n) <= FIRST_BATCH + 1
        edge = 1e-8 if narrow else math.sqrt(share) * (math.sqrt(m) + math.sqrt(n))
        new = (found.Vt.T * found.s)[:, found.s > edge]
        if not new.size:
            return
        new /= np.sqrt(self.precision * m * share)[:, None]
        self.V, old = np.hstack([self.V, new]), self.V.shape[1]

        def moments(columns: slice) -> Array:
            whole = outer(self.V[columns])
            whole[:, :old, :old] = unpacked(self._moments[columns])
            return packed(whole)

        self._moments = self._by_columns(moments)
        self._prior = np.append(self._prior, 1 / (new**2).mean(axis=0))
        # Starting from too much noise would let weak components die before they are fitted.
        self.precision = np.minimum(self.precision * (10 if first else 2), 1 / NOISE_FLOOR)

    def _settle(self, change: float) -> None:
        calm = 0
        for sweep in range(MAX_SWEEPS):
            before, rank = self.precision, self.rank
            self._sweep(prunes=sweep > 1)
            still = abs(np.log(self.precision / before)).mean() < change and rank == self.rank
            calm = calm + 1 if still else 0
            self._team.progress.report(
                "fitting the observed cells", self.sweeps / (self.sweeps + 30)
            )
            if calm == 2:
                return

    def _sweep(self, prunes: bool) -> None:
        self.sweeps += 1
        moments, crossed, everywhere = self._update_rows()
        self._update_columns(moments, crossed)
        self._change_basis(everywhere, prunes)

    def _update_rows(self) -> tuple[Array, Array, Array]:
        """Returns, for each column, the sums of E[u uᵀ] and of z u over its observed rows; and
        the mean of E[u uᵀ] over all rows."""
        size = self.rank + 1
        weighted = self._moments * self.precision[:, None]
        loadings, places = self.V * self.precision[:, None], layout(weighted)
        self.U = U = np.empty((len(self._Z), size))
        compiled = len(U) * size**2 > COMPILED_WORK

        def task(chunks: Iterator[slice]) -> tuple[Array, Array, Array]:
            moments, crossed = np.zeros_like(weighted), np.zeros_like(self.V)
            everywhere = np.zeros((1, weighted.shape[1]))
            for rows in chunks:
                Z, seen = self._Z[rows], self._seen[rows]
                forms = seen @ weighted
                forms[:, :size] -= Z @ loadings
                forms[:, places.diagonal()] += 1
                second = second_moments(forms, 0, compiled)
                U[rows] = second[:, :size]
                moments += seen.T @ second
                crossed += Z.T @ U[rows]
                everywhere += second.sum(axis=0) / len(U)
            return moments, crossed, everywhere

        shares = in_chunks(self._team, len(U), size**2, task)
        moments, crossed, everywhere = map(add_up, map(list, zip(*shares, strict=True)))
        return moments, crossed, unpacked(everywhere)[0]

    def _update_columns(self, row_moments: Array, crossed: Array) -> None:
        errors = self._squares.copy()

        def moments(columns: slice) -> Array:
            sums, precision = unpacked(row_moments[columns]), self.precision[columns, None, None]
            V, covariance = posteriors(
                sums * precision + np.diag(self._prior), crossed[columns] * precision[:, 0]
            )
            self.V[columns] = V
            second = covariance + outer(V)
            errors[columns] += np.einsum("jab,jab->j", sums, second)
            errors[columns] -= 2 * np.vecdot(V, crossed[columns])
            return packed(second)

        self._moments = self._by_columns(moments)
        pooled = POOLED_CELLS * np.median(errors / self._counts)
        self.precision = 1 / ((errors + pooled) / (self._counts + POOLED_CELLS)).clip(NOISE_FLOOR)

    def _change_basis(self, everywhere: Array, prunes: bool) -> None:
        """Centre and whiten the u's, and make the v's orthogonal. The fit stays as it is, and
        hundreds of sweeps are saved."""
        root = np.linalg.cholesky(everywhere)  # its first column is the mean
        second = root.T @ unpacked(self._moments.mean(axis=0, keepdims=True))[0] @ root
        variances, turn = np.linalg.eigh(second[1:, 1:])
        change = np.hstack([root[:, :1], root[:, 1:] @ turn[:, ::-1]])
        U, V = self.U @ np.linalg.inv(change).T, self.V @ change
        strength = (self.precision * self._counts) @ V**2 * (U**2).mean(axis=0)
        variances = np.append(1, variances[::-1])
        keep = (strength > prunes * least_strength(*self._Z.shape)) & (variances > 0)
        keep[0] = True
        self.U, self.V, change = U[:, keep], V[:, keep], change[:, keep]
        self._prior = 1 / variances[keep]
        self._moments = self._by_columns(
            lambda columns: packed(change.T @ unpacked(self._moments[columns]) @ change)
        )

    def _by_columns(self, moments: Callable[[slice], Array]) -> Array:
        size = self.rank + 1
        out = np.empty((len(self.V), size * (size + 1) // 2))

        def task(chunks: Iterator[slice]) -> None:
            for columns in chunks:
                out[columns] = moments(columns)

        in_chunks(self._team, len(out), size**2, task)
        return out

    def uncertainty(self) -> Array:
        """What doubt about its own loadings adds to each column's noise variance."""
        return np.asarray((diagonals(self._moments) - self.V**2).sum(axis=1).clip(0))


def least_strength(m: int, n: int) -> float:
    """The squared size, in units of the noise, at which a component starts to raise the evidence
    (Nakajima, Tomioka, Sugiyama and Babacan, 2015)."""
    long, ratio = max(m, n), min(m, n) / max(m, n)
    tau = 2.5129 * math.sqrt(ratio)
    return long * tau**2 / ((1 + tau) * (1 + ratio / tau))
