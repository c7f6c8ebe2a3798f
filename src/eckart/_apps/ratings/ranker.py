"""Ranking items by a filtered SVD of who chose what.

With B the matrix of ones, D the items' counts, and V and s from the SVD of B with its rows and
columns damped, a user's scores are ``b D⁻ᵝ V g(s) Vᵀ Dᵝ``. The filter g lets weak components fade.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from eckart._base.spans import cut
from eckart._base.threads import whole_team
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition
from eckart._engine.svd import svd

# Chosen on MovieLens and Last.fm.
RANK, USER_DAMPING, ITEM_DAMPING, STEEPNESS = 128, 0.4, 0.15, 4
PIVOT, PIVOT_RATINGS = 20, 80_000  # the component that counts half, at this size of log
TOL = 0.1  # the weak components are the slow ones, and the filter takes them out
FEW = 8  # users, who are served before threads could be set up
BATCH, FIRST_ITEMS, MOST_ITEMS = 512, 512, 4096


def normalised(R: Any, row_power: float, column_power: float) -> tuple[Any, Array]:
    """Ones where ``R`` has entries, over powers of the rows' and columns' counts; the latter."""
    lengths = np.diff(R.indptr)
    counts = np.bincount(R.indices, minlength=R.shape[1]).astype(np.float32)
    values = np.repeat(lengths.clip(1).astype(np.float32) ** -row_power, lengths)
    values *= (counts.clip(1) ** -column_power)[R.indices]
    return sparse.csr_array((values, R.indices, R.indptr), R.shape), counts


def leading(M: Any, rank: int) -> Decomposition:
    return svd(M, min(rank, *M.shape), tol=TOL, progress=False)


class Ranker:
    def __init__(self, fitted: Decomposition, counts: Array, gains: Array) -> None:
        self.fitted, self.counts, self.gains = fitted, counts, gains

    @staticmethod
    def fit(R: Any) -> Ranker:
        M, counts = normalised(R, USER_DAMPING, ITEM_DAMPING)
        fitted = leading(M, RANK)._without_left()
        # A longer log supports more components; a tiny one has few to spare.
        pivot = min(PIVOT * max(R.nnz / PIVOT_RATINGS, 1) ** 0.25, fitted.rank / 2)
        s = fitted.s / fitted.s[0]
        half = s[s > 1e-3][: max(int(pivot), 1)][-1]
        return Ranker(fitted, counts, s**STEEPNESS / (s**STEEPNESS + half**STEEPNESS))

    @cached_property
    def vectors(self) -> Array:
        """A row for each item. Cosines between them are similarities."""
        return np.ascontiguousarray(self.fitted.Vt.T * np.sqrt(self.gains))

    @cached_property
    def lengths(self) -> Array:
        return np.asarray(np.linalg.norm(self.vectors, axis=1).clip(1e-12))

    @cached_property
    def sources(self) -> Array:
        """What choosing each item adds to a user's taste."""
        return np.asarray(self.vectors * self.counts.clip(1)[:, None] ** -ITEM_DAMPING)

    @cached_property
    def targets(self) -> Catalogue:
        return Catalogue(self.vectors * self.counts.clip(1)[:, None] ** ITEM_DAMPING)


class Catalogue:
    """Finds the items with the largest products with each of many tastes, exactly.

    Items go longest first, so a user is done once none of the rest is long enough to matter.
    """

    def __init__(self, vectors: Array) -> None:
        lengths = np.linalg.norm(vectors, axis=1)
        self.vectors, self._order = vectors, np.argsort(-lengths, stable=True)
        self._sorted, self._lengths = vectors[self._order], lengths[self._order]
        self._places = np.argsort(self._order)

    def best(self, tastes: Array, seen: Any, count: int) -> tuple[Array, Array]:
        """Items and scores, best first, without those in ``seen``. Spare places score -inf."""
        count = min(count, len(self._order))
        if 0 < len(tastes) <= FEW:
            places, scores = self._batch(tastes, seen, count)
            return self._order[places], scores
        items = np.empty((len(tastes), count), np.int64)
        scores = np.empty((len(tastes), count), np.float32)

        def task(batches: Iterator[slice]) -> None:
            for rows in batches:
                items[rows], scores[rows] = self._batch(tastes[rows], seen[rows], count)

        with whole_team() as team:
            team.progress.report("ranking", 0.5)
            team.run(task, cut(len(tastes), BATCH), team.size)
        return self._order[items], scores

    def _batch(self, tastes: Array, seen: Any, count: int) -> tuple[Array, Array]:
        owners = np.repeat(np.arange(len(tastes)), np.diff(seen.indptr))
        places = self._places[seen.indices]
        items = np.zeros((len(tastes), count), np.int64)
        scores = np.full((len(tastes), count), -np.inf, np.float32)
        reach, first, width = 1.0001 * np.linalg.norm(tastes, axis=1), 0, max(FIRST_ITEMS, count)
        while first < len(self._order):
            bar = scores.min(axis=1)
            active = reach * self._lengths[first] > bar
            if not len(rows := np.flatnonzero(active)):
                break
            block = tastes[rows] @ self._sorted[first : first + width].T
            inside = (places >= first) & (places < first + width) & active[owners]
            block[active.cumsum()[owners[inside]] - 1, places[inside] - first] = -np.inf
            better = block.max(axis=1) > bar[rows]
            rows, both = rows[better], np.hstack([scores[rows[better]], block[better]])
            top = np.argpartition(both, -count, axis=1)[:, -count:]
            kept = np.take_along_axis(items[rows], top.clip(max=count - 1), axis=1)
            items[rows] = np.where(top < count, kept, top - count + first)
            scores[rows] = np.take_along_axis(both, top, axis=1)
            first, width = first + width, max(min(2 * width, MOST_ITEMS), count)
        order = np.lexsort((items, -scores))
        return np.take_along_axis(items, order, axis=1), np.take_along_axis(scores, order, axis=1)
