"""Measuring a model on ratings that it has not seen, beside the simplest alternatives."""

from dataclasses import dataclass
from numbers import Real
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from eckart._apps.ratings.fitted import Fitted
from eckart._apps.ratings.log import Log
from eckart._apps.ratings.predictor import Predictor, fit_biases
from eckart._base.errors import InputError
from eckart._base.public import public
from eckart._base.types import Array

type Split = Literal["random", "time"]

ROUNDING = 1e-6  # of a number of rows: (1 - 0.9) * 10 falls just short of 1


@public
@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """How a model did on held-out rows, from `Recommender.evaluate`. It prints as a table.

    Attributes
    ----------
    trained_on, tested_on : int
        How many rows of the log were fitted, and how many were held out.
    n : int
        The length of the lists that were scored.
    rmse, bias_rmse : float or None
        The root mean square error of the predicted ratings, and that of a model with biases only.
        They are None for a log without ratings.
    ndcg, recall : float
        The lists' normalised discounted cumulative gain, and the share of a user's held-out items
        that is in their list. Both are means over the users with a held-out item.
    popularity_ndcg, popularity_recall : float
        The same for lists of the most popular unseen items.
    notes : list of str
        What was decided while reading.

    Examples
    --------
    >>> result = eckart.Recommender.evaluate(np.full((10, 10), 4), n=10)
    >>> print(result)
    Trained on 80 rows, and tested on 20.
                    model  baseline
    RMSE           0.0000    0.0000  biases only
    nDCG@10        1.0000    1.0000  popularity
    recall@10      1.0000    1.0000  popularity
    """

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
        lines = [
            f"Trained on {self.trained_on:,} rows, and tested on {self.tested_on:,}.",
            f"{'model':>21}  baseline",
        ]
        rows = [
            ("RMSE", self.rmse, self.bias_rmse, "biases only"),
            (f"nDCG@{self.n}", self.ndcg, self.popularity_ndcg, "popularity"),
            (f"recall@{self.n}", self.recall, self.popularity_recall, "popularity"),
        ]
        for measure, model, baseline, baseline_name in rows:
            if model is not None:
                lines.append(f"{measure:<12}{model:>9.4f}{baseline:>10.4f}  {baseline_name}")
        return "\n".join(lines)


class RankingScores(NamedTuple):
    """The means over users of two measures of their lists."""

    ndcg: float
    recall: float


def evaluate_log(log: Log, *, how: Split, share: float, seed: int, n: int) -> Evaluation:
    """Hold out a share of a log, fit the rest, and score the model and the baselines."""
    train, test = split(log, how, share, seed)
    fitted = Fitted.learn(train, titles={})

    held_out = test.matrix()
    users = np.flatnonzero(np.diff(held_out.indptr))
    wanted = held_out[users]
    seen = fitted.seen(users)
    model = ranking_scores(*fitted.most_interesting(seen, n), wanted, n)
    popularity = ranking_scores(*fitted.most_popular(seen, n), wanted, n)

    rmse = None
    bias_rmse = None
    can_be_scored = test.ratings is not None and not np.isnan(test.ratings).all()
    if fitted.predictor is not None and can_be_scored:
        rmse = _rmse(fitted.predictor, test)
        bias_rmse = _rmse(fit_biases(fitted.matrix), test)
    return Evaluation(
        trained_on=len(train),
        tested_on=len(test),
        n=n,
        rmse=rmse,
        bias_rmse=bias_rmse,
        ndcg=model.ndcg,
        recall=model.recall,
        popularity_ndcg=popularity.ndcg,
        popularity_recall=popularity.recall,
        notes=log.notes,
    )


def split(log: Log, how: Split, share: float, seed: int) -> tuple[Log, Log]:
    """Return the rows to train on, and the ``share`` to test on: random ones, or the latest."""
    if how not in ("random", "time"):
        raise InputError(f"split={how!r} is not 'random' or 'time'.")
    is_share = isinstance(share, Real) and 0 < share < 1
    train_count = int((1 - share) * len(log) + ROUNDING) if is_share else 0
    if not 0 < train_count < len(log):
        raise InputError(
            f"test={share!r} leaves nothing to train or test on. Give a share such as 0.2."
        )

    if how == "random":
        order = np.random.default_rng(seed).permutation(len(log))
    elif log.times is None:
        raise InputError("A split by time needs timestamps. Name their column with --time.")
    else:
        order = np.argsort(log.times(), stable=True)
    train_rows = np.sort(order[:train_count])  # the log's order says which repeat is the latest
    return log.select(train_rows), log.select(order[train_count:])


def ranking_scores(items: Array, scores: Array, wanted: sparse.csr_array, n: int) -> RankingScores:
    """Score each user's list of up to ``n`` items against their row of held-out ones."""
    user_count, item_count = wanted.shape
    wanted_counts = np.diff(wanted.indptr)
    row_offsets = np.arange(user_count) * item_count  # a pair's key is its place in the flat matrix
    wanted_pairs = np.repeat(row_offsets, wanted_counts) + wanted.indices
    listed_pairs = row_offsets[:, None] + items
    hits = np.isin(listed_pairs, wanted_pairs) & (scores > -np.inf)

    discounts = 1 / np.log2(np.arange(n) + 2)
    gains = hits @ discounts[: hits.shape[1]]
    ideal_gains = discounts.cumsum()[wanted_counts.clip(max=n) - 1]
    ndcg = gains / ideal_gains
    recall = hits.sum(axis=1) / wanted_counts
    return RankingScores(float(ndcg.mean()), float(recall.mean()))


def _rmse(predictor: Predictor, test: Log) -> float:
    errors = predictor.predict(test.users, test.items) - test.ratings
    return float(np.sqrt(np.nanmean(errors**2)))
