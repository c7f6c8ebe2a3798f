"""Measuring a model on ratings that it has not seen, beside the simplest alternatives."""

from dataclasses import dataclass
from numbers import Real
from typing import Literal

import numpy as np
from scipy import sparse

from eckart._apps.ratings.catalogue import Catalogue, TopLists, best_of_rows, merged_lists
from eckart._apps.ratings.fitted import Fitted
from eckart._apps.ratings.log import Log
from eckart._apps.ratings.measures import held_out, ranking_scores
from eckart._apps.ratings.predictor import Predictor, fit_biases
from eckart._apps.ratings.ranker import column_counts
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
    split : str
        "time" or "random".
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
        The same for lists of the most popular items.
    buy_again_ndcg, buy_again_recall : float or None
        The same for what each user has had most often. They are None unless people come back.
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

    split: str
    trained_on: int
    tested_on: int
    n: int
    rmse: float | None
    bias_rmse: float | None
    ndcg: float
    recall: float
    popularity_ndcg: float
    popularity_recall: float
    buy_again_ndcg: float | None
    buy_again_recall: float | None
    notes: list[str]

    def __str__(self) -> str:
        tested = f"{'the latest ' if self.split == 'time' else ''}{self.tested_on:,}"
        lines = [
            f"Trained on {self.trained_on:,} rows, and tested on {tested}.",
            f"{'model':>21}  baseline",
        ]
        rows = [
            ("RMSE", self.rmse, self.bias_rmse, "biases only"),
            (f"nDCG@{self.n}", self.ndcg, self.popularity_ndcg, "popularity"),
            (f"nDCG@{self.n}", self.ndcg, self.buy_again_ndcg, "buy again"),
            (f"recall@{self.n}", self.recall, self.popularity_recall, "popularity"),
            (f"recall@{self.n}", self.recall, self.buy_again_recall, "buy again"),
        ]
        for measure, model, baseline, baseline_name in rows:
            if model is not None and baseline is not None:
                lines.append(f"{measure:<12}{model:>9.4f}{baseline:>10.4f}  {baseline_name}")
        return "\n".join(lines)


def evaluate_log(
    log: Log, *, how: Split | None, share: float, seed: int, n: int, repeats: bool | None
) -> Evaluation:
    """Hold out a share of a log, fit the rest, and score the model and the baselines."""
    if how is None:
        times = log.times_if_readable()
        how = "time" if times is not None and np.ptp(times) > 0 else "random"
    train, test = split(log, how, share, seed)
    # A decay is chosen to foresee what comes next, which random rows are not.
    fitted = Fitted.learn(train, {}, repeats, uses_time=how == "time")
    repeats = fitted.scorer.habits.repeats

    users, wanted = held_out(test)
    if not len(users):
        raise InputError("No held-out row shows interest in anything. Give a larger share.")
    lists = {
        "model": fitted.best(users, n, by_rating=False, repeats=repeats),
        "popularity": _most_popular(train, users, n, repeats=repeats),
    }
    if repeats:
        lists["again"] = _buy_again(train, users, n)
    ndcg: dict[str, float] = {}
    recall: dict[str, float] = {}
    for name, top in lists.items():
        scores = ranking_scores(*top, wanted, n)
        ndcg[name] = float(scores.ndcg.mean())
        recall[name] = float(scores.recall.mean())

    rmse = None
    bias_rmse = None
    can_be_scored = test.ratings is not None and not np.isnan(test.ratings).all()
    if fitted.predictor is not None and can_be_scored:
        rmse = _rmse(fitted.predictor, test)
        bias_rmse = _rmse(fit_biases(fitted.matrix), test)
    return Evaluation(
        split=how,
        trained_on=len(train),
        tested_on=len(test),
        n=n,
        rmse=rmse,
        bias_rmse=bias_rmse,
        ndcg=ndcg["model"],
        recall=recall["model"],
        popularity_ndcg=ndcg["popularity"],
        popularity_recall=recall["popularity"],
        buy_again_ndcg=ndcg.get("again"),
        buy_again_recall=recall.get("again"),
        notes=list(dict.fromkeys(log.notes)),
    )


def _event_counts(log: Log) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(log), np.float32), (log.users, log.items)), log.shape)


def _most_popular(log: Log, users: Array, n: int, *, repeats: bool) -> TopLists:
    """List the items with the most events; or without repeats, the unseen with the most users."""
    counts = _event_counts(log)
    popularity = counts.sum(axis=0) if repeats else column_counts(counts)
    seen = sparse.csr_array((len(users), log.shape[1])) if repeats else counts[users]
    tastes = np.ones((len(users), 1), np.float32)
    return Catalogue(popularity[:, None]).best(tastes, seen, n)


def _buy_again(log: Log, users: Array, n: int) -> TopLists:
    """List what each user has had most often. Popularity breaks ties, and fills the list up."""
    counts = _event_counts(log)
    shares = counts.sum(axis=0) / (len(log) + 1)
    own = counts[users]
    tastes = np.ones((len(users), 1), np.float32)
    others = Catalogue(shares[:, None]).best(tastes, own, n)
    scores = own.data + shares[own.indices]
    return merged_lists(others, best_of_rows(own, scores, others.items.shape[1]))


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


def _rmse(predictor: Predictor, test: Log) -> float:
    errors = predictor.predict(test.users, test.items) - test.ratings
    return float(np.sqrt(np.nanmean(errors**2)))
