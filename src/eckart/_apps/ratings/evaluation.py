"""How well a model does on ratings that it has not seen, beside the simplest alternatives."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from eckart._apps.ratings.log import Log
from eckart._apps.ratings.predictor import biases_only
from eckart._base.errors import InputError
from eckart._base.types import Array

if TYPE_CHECKING:
    from eckart._apps.ratings.recommender import Recommender


@dataclass(frozen=True)
class Evaluation:
    trained_on: int
    tested_on: int
    n: int
    rmse: float | None
    bias_rmse: float | None
    ndcg: float
    recall: float
    popularity_ndcg: float
    popularity_recall: float
    notes: list[str]

    def __str__(self) -> str:
        rows = [
            ("RMSE", self.rmse, self.bias_rmse, "biases only"),
            (f"nDCG@{self.n}", self.ndcg, self.popularity_ndcg, "popularity"),
            (f"recall@{self.n}", self.recall, self.popularity_recall, "popularity"),
        ]
        lines = [
            f"{name:<12}{ours:>9.4f}{theirs:>10.4f}  {label}"
            for name, ours, theirs, label in rows
            if ours is not None
        ]
        return "\n".join(
            [
                f"Trained on {self.trained_on:,} rows, and tested on {self.tested_on:,}.",
                f"{'model':>21}  baseline",
                *lines,
            ]
        )


def split(log: Log, how: str, share: float, seed: int) -> tuple[Log, Log]:
    if how not in ("random", "time"):
        raise InputError(f"split={how!r} is not 'random' or 'time'.")
    usable = isinstance(share, Real) and 0 < share < 1
    count = int((1 - share) * len(log.users) + 1e-6) if usable else 0
    if not 0 < count < len(log.users):
        raise InputError(
            f"test={share!r} leaves nothing to train or test on. Give a share such as 0.2."
        )
    if how == "random":
        order = np.random.default_rng(seed).permutation(len(log.users))
    elif log.times is None:
        raise InputError("A split by time needs timestamps. Name their column with --time.")
    else:
        order = np.argsort(log.times(), stable=True)
    return log.part(np.sort(order[:count])), log.part(order[count:])


def ranking_scores(items: Array, scores: Array, wanted: Any, n: int) -> tuple[float, float]:
    """nDCG and recall; ``wanted`` has each user's held-out items."""
    counts, gains = np.diff(wanted.indptr), 1 / np.log2(np.arange(n) + 2)
    keys = np.repeat(np.arange(len(counts)), counts) * wanted.shape[1] + wanted.indices
    listed = np.arange(len(counts))[:, None] * wanted.shape[1] + items
    hits = np.isin(listed, keys) & (scores > -np.inf)
    ndcg = hits @ gains[: hits.shape[1]] / gains.cumsum()[counts.clip(max=n) - 1]
    return float(ndcg.mean()), float((hits.sum(axis=1) / counts).mean())


def evaluate(model: Recommender, train: Log, test: Log, n: int, notes: list[str]) -> Evaluation:
    """``model`` has been fitted to ``train``."""
    wanted, errors = test.matrix(), [None, None]
    users = np.flatnonzero(np.diff(wanted.indptr))
    lists = model._top(users, n), model._popular(model._matrix[users], n)
    ours, theirs = (ranking_scores(*top, wanted[users], n) for top in lists)
    if model._predictor and test.ratings is not None and not np.isnan(test.ratings).all():
        misses = (
            p.predict(test.users, test.items) - test.ratings
            for p in (model._predictor, biases_only(model._matrix))
        )
        errors = [float(np.sqrt(np.nanmean(miss**2))) for miss in misses]  # type: ignore[misc]
    return Evaluation(
        len(train.users), len(test.users), n, errors[0], errors[1], *ours, *theirs, notes
    )
