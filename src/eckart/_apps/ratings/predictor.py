"""Predicting ratings from the observed ones only, by variational Bayes.

    rating = user's bias + item's bias + user's factors · item's factors + noise

Each user's and item's vector has a Gaussian posterior, as in `complete`. What differs is the prior.
Who rated what says much about how they rated it, so its mean is a regression on the SVD of that.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from eckart._apps.ratings.ranker import leading, normalised
from eckart._apps.shared.gaussian import diagonals, in_chunks, layout, outer, packed, second_moments
from eckart._base.spans import cut
from eckart._base.threads import whole_team
from eckart._base.types import Array
from eckart._engine.operators.adapt import SMALL
from eckart._engine.operators.algebra import Algebra
from eckart._engine.operators.compressed import Compressed

RANK, FEATURES = 20, 32
SWEEPS, MAX_SWEEPS = 15, 60  # beyond the first, only while the noise falls: priors slowly overfit
SETTLED = 0.005
PRECISION, BOLD_PRECISION, BOLD_SWEEPS = 1.5, 4.0, 4  # of the noise at first; and for how long
NOTHING_FOUND, LEAST_TO_TEST = 0.9, 500
OWN_VARIANCE = 0.8  # the rest of each factor's prior variance is the mean of all
DAMPING = 5  # ratings' worth, in the first biases
LEAST_VARIANCE = 1e-4  # of the ratings'; it keeps single precision out of trouble


@dataclass(frozen=True)
class Predictor:
    """A row for each user and item: the bias, then the factors. The last is for unknown ones."""

    users: Array
    items: Array
    scale: Array
    """The ratings' mean, spread, lowest and highest."""

    def predict(self, users: Array, items: Array) -> Array:
        found = np.empty(len(users))
        for part in cut(len(users), 65536):
            a, b = self.users[users[part]], self.items[items[part]]
            found[part] = a[:, 0] + b[:, 0] + np.vecdot(a[:, 1:], b[:, 1:])
        return self.as_ratings(found)

    def as_ratings(self, standard: Array) -> Array:
        mean, spread, low, high = self.scale
        return np.asarray((mean + spread * standard.astype(float)).clip(low, high))


def standardised(ratings: Any) -> tuple[Any, Array]:
    """The rated entries with mean 0 and spread 1, and `Predictor.scale`."""
    R = ratings
    if (gaps := np.isnan(R.data)).any():
        entries = R.tocoo()
        R = sparse.csr_array((R.data[~gaps], (entries.row[~gaps], entries.col[~gaps])), R.shape)
    low, high = R.data.min(), R.data.max()
    values = (R.data - low) / (high - low or 1)
    mean, spread = values.mean(), values.std() or 1
    values = ((values - mean) / spread).astype(np.float32)
    scale = np.array([low + mean * (high - low), spread * (high - low), low, high])
    return sparse.csr_array((values, R.indices, R.indptr), R.shape), scale


def biases(R: Any) -> tuple[Array, Array]:
    """Of users and items, each pulled towards 0 as if by a few more ratings."""
    rows = np.repeat(np.arange(R.shape[0], dtype=np.int32), np.diff(R.indptr))
    counts = np.bincount(R.indices, None, R.shape[1])
    of_items = np.bincount(R.indices, R.data, R.shape[1]) / (counts + DAMPING)
    rest = np.bincount(rows, R.data - of_items[R.indices], R.shape[0])
    of_users = rest / (np.diff(R.indptr) + DAMPING)
    return of_users, of_items


def biases_only(ratings: Any) -> Predictor:
    R, scale = standardised(ratings)
    users, items = (np.append(found, 0)[:, None] for found in biases(R))
    return Predictor(users, items, scale)


def fit(ratings: Any) -> Predictor:
    """A cautious start suits real ratings. But where there are few to each user, it can lose a
    strong pattern before finding it; so if it finds none, a bold start is tried on a tenth."""
    model, unexplained = _fit(ratings, bold=False)
    if unexplained < NOTHING_FOUND or ratings.nnz < LEAST_TO_TEST:
        return model
    held = np.random.default_rng(0).random(ratings.nnz) < 0.1
    rest, rows = ratings.copy(), ratings.tocoo().row[held]
    rest.data[held] = np.nan
    if np.isnan(rest.data).all():
        return model
    bold, plain = (
        np.nansum((trial.predict(rows, ratings.indices[held]) - ratings.data[held]) ** 2)
        for trial in (_fit(rest, bold=True)[0], biases_only(rest))
    )
    return _fit(ratings, bold=True)[0] if bold < NOTHING_FOUND * plain else model


def _fit(ratings: Any, bold: bool) -> tuple[Predictor, float]:
    """The model, and its noise as a share of what the biases leave."""
    R, scale = standardised(ratings)
    of_users, of_items = biases(R)
    rest = R.data - np.repeat(of_users.astype(np.float32), np.diff(R.indptr))
    rest -= of_items.astype(np.float32)[R.indices]
    U, _, Vt = leading(sparse.csr_array((rest, R.indices, R.indptr), R.shape), RANK)
    left = float(rest @ rest) / R.nnz
    del rest
    variance = 0.3 / math.sqrt(len(Vt))
    of_users = np.column_stack([of_users, U * math.sqrt(len(U) * variance)])
    of_items = np.column_stack([of_items, Vt.T * math.sqrt(Vt.shape[1] * variance / 4)])
    precision, squares = BOLD_PRECISION if bold else PRECISION, float(R.data @ R.data)
    with whole_team() as team:
        algebra = Algebra(team, compiled=math.prod(R.shape) > SMALL)  # as in the engine's calls
        users = _Side(R, of_users, variance, 0, algebra)
        items = _Side(R.T.tocsr(), of_items, variance, 1, algebra)
        for sweep in range(MAX_SWEEPS):
            team.progress.report("fitting the ratings", sweep / (sweep + 5))
            before, adapts = precision, not bold or sweep >= BOLD_SWEEPS
            users.update(items, precision, adapts)
            error = items.update(users, precision, adapts) + squares
            precision = 1 / max(error / R.nnz, LEAST_VARIANCE) if adapts else precision
            if sweep + 1 >= SWEEPS and precision < before * (1 + SETTLED):
                break
    model = Predictor(users.vectors(), items.vectors(), scale)
    return model, 1 / precision / max(left, LEAST_VARIANCE)


class _Side:
    """The users, or the items. Each has a row of ``R``.

    A rating is the product of (1, bias, factors) for the user and (bias, 1, factors) for the item.
    ``constant`` is the place of this side's 1.
    """

    def __init__(
        self, R: Any, means: Array, variance: float, constant: int, algebra: Algebra
    ) -> None:
        self._constant, self._algebra, size = constant, algebra, means.shape[1]
        self.means, self._degrees = means.astype(np.float32), np.diff(R.indptr)
        self._ratings, self._ones = (
            Compressed(R.indptr, R.indices, values, R.shape[1], algebra)
            for values in (R.data, np.ones(R.nnz, np.uint8))
        )
        self.moments = np.empty((len(means), (size + 1) * (size + 2) // 2), np.float32)
        """Of the vectors with their 1, packed: all that the other side's update needs."""
        for rows in cut(len(means), 4096):
            self.moments[rows] = packed(outer(np.insert(self.means[rows], constant, 1, axis=1)))
        self._features = self._describe(R)
        self._squares, self._axes = np.linalg.eigh(self._features.T @ self._features)
        self._expected = np.zeros_like(self.means)
        self._precisions = np.array([5, *[1 / variance] * (size - 1)])
        self._ridges = np.full(size, 20.0)

    def _describe(self, R: Any) -> Array:
        scores = leading(normalised(R, 0.5, 0.25)[0], FEATURES).scores.astype(float)
        logs = np.log(self._degrees.clip(1))[:, None]
        parts = [part - part.mean(axis=0) for part in (logs, scores)]
        sized = (part / (np.linalg.norm(part) / math.sqrt(len(part)) or 1) for part in parts)
        return np.hstack([np.ones_like(logs), *sized])

    def update(self, other: _Side, noise: float, adapts: bool) -> float:
        """Returns the expected squared error, less the ratings' own squares."""
        constant, places = self._constant, layout(self.moments)
        linear, diagonal = (
            np.delete(row, constant) for row in (places[constant], places.diagonal())
        )
        repeats, prior = np.bincount(places.ravel()), self._precisions.astype(np.float32)
        del self.moments
        self.moments = self._ones.gather(other.moments)
        crossed = self._ratings.gather(np.insert(other.means, other._constant, 1, axis=1))
        crossed[:, constant] *= 2  # it is in the row and in the column

        def task(chunks: Iterator[slice]) -> float:
            error = 0.0
            for rows in chunks:
                squared_miss = self.moments[rows]
                squared_miss[:, places[constant]] -= crossed[rows]
                forms = noise * squared_miss
                forms[:, diagonal] += prior
                forms[:, linear] -= prior * self._expected[rows]
                moments = second_moments(forms, constant, self._algebra.compiled)
                squared_miss *= moments
                error += float((squared_miss @ repeats.astype(np.float32)).sum(dtype=float))
                self.moments[rows], self.means[rows] = moments, moments[:, linear]
            return error

        error = sum(in_chunks(self._algebra.team, len(self.means), places.size, task))
        self._update_prior(adapts)
        return error

    def _update_prior(self, adapts: bool) -> None:
        """Bayesian ridge regression of each coordinate on the features, and one step of EM."""
        doubts = 1 / (self._ridges + self._precisions * self._squares[:, None].clip(0))
        weights = self._axes @ (
            doubts * self._precisions * (self._axes.T @ (self._features.T @ self.means))
        )
        self._expected = (self._features @ weights).astype(np.float32)
        self._ridges = len(weights) / ((weights**2).sum(axis=0) + doubts.sum(axis=0))
        squares = np.delete(diagonals(self.moments).mean(axis=0, dtype=float), self._constant)
        crossed = (self._expected * (self._expected - 2 * self.means)).mean(axis=0, dtype=float)
        variances = squares + crossed + self._squares @ doubts / len(self.means)
        variances[1:] += (1 - OWN_VARIANCE) * (variances[1:].mean() - variances[1:])
        if adapts:
            self._precisions = 1 / variances.clip(LEAST_VARIANCE)

    def vectors(self) -> Array:
        """A newcomer is like the average of those with the fewest ratings."""
        few = self._degrees <= np.quantile(self._degrees, 0.5)
        return np.vstack([self.means, self.means[few].mean(axis=0)])
