"""The recommender beside Surprise, implicit and EASE; and on a generated log of 25 million."""

from __future__ import annotations

import resource
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import threadpool_limits

from benchmarks.reporting import print_heading, print_row, run_parts
from benchmarks.timing import best_time, clocked
from eckart import Recommender
from eckart._apps.ratings.evaluation import ranking_scores, split
from eckart._apps.ratings.log import Log
from eckart._apps.ratings.tables import read_log

FILES = {
    "ml-latest-small": "ml-latest-small/ratings.csv",
    "Jester": "jester/jester-data-1.csv.gz",
    "Last.fm": "lastfm-2k/user_artists.dat",
}
SURPRISE_MODELS = {"ml-latest-small": ("SVD", "SVDpp"), "Jester": ("SVD",)}
RANKED_LOGS = ("ml-latest-small", "Last.fm")
TEST_SHARE = 0.2
TOP_N = 10
EASE_PENALTIES = (100, 300)
SECONDS_PER_FIT = 2

# The generated logs. A shorter one has fewer users, and as many items.
FULL_COUNT = 25_000_000
COUNTS = (5_000_000, FULL_COUNT)
WARM_UP_COUNT = 250_000
FULL_USERS = 160_000
ITEMS = 60_000
TASTES = 40
ITEM_KINDS = 97


def train_and_test(folder: Path, name: str) -> tuple[Log, Log]:
    return split(read_log(folder / FILES[name]), "random", TEST_SHARE, seed=0)


def choices(
    users: np.ndarray, items: np.ndarray, shape: tuple[int, int] | None = None
) -> sparse.csr_matrix:
    """Make a matrix of users by items, with a one for each choice."""
    ones = np.ones(len(users), np.float32)
    return sparse.csr_matrix((ones, (users, items)), shape)


def tuned_als(seen: sparse.csr_matrix, iterations: int = 15) -> Any:
    """Fit implicit's alternating least squares."""
    from implicit.als import AlternatingLeastSquares

    with threadpool_limits(1, "blas"):  # as implicit asks
        model = AlternatingLeastSquares(
            factors=64, regularization=20, alpha=2, iterations=iterations, random_state=0
        )
        model.fit(seen, show_progress=False)
    return model


def predictions(train: Log, test: Log, peers: tuple[str, ...]) -> Iterator[tuple[str, Any, float]]:
    """Yield each model's name, its predictions of the test ratings, and the seconds of its fit."""
    import surprise

    model, seconds = clocked(partial(Recommender().fit, train.users, train.items, train.ratings))
    yield "eckart", model.predict(test.users, test.items), seconds

    frame = pd.DataFrame({"user": train.users, "item": train.items, "rating": train.ratings})
    reader = surprise.Reader(rating_scale=(frame.rating.min(), frame.rating.max()))
    trainset = surprise.Dataset.load_from_df(frame, reader).build_full_trainset()
    for peer in peers:
        model = getattr(surprise, peer)(random_state=0)
        _, seconds = clocked(partial(model.fit, trainset))
        pairs = zip(test.users.tolist(), test.items.tolist(), strict=True)
        yield f"Surprise {peer}", [model.predict(user, item).est for user, item in pairs], seconds


def prediction(folder: Path) -> None:
    """Print how near each model comes to ratings that it has not seen."""
    print_heading("data", "model", "RMSE", "fit s")
    for name, peers in SURPRISE_MODELS.items():
        train, test = train_and_test(folder, name)
        for label, predicted, seconds in predictions(train, test, peers):
            rmse = np.sqrt(np.mean((predicted - test.ratings) ** 2))
            print_row(name, label, f"{rmse:.3f}", f"{seconds:.1f}")


def ease_scores(seen: sparse.csr_matrix, penalty: float) -> np.ndarray:
    """Score each user's unseen items by EASE, through the Gram matrix of the users."""
    dense = seen.toarray()
    gram = (seen @ seen.T).toarray() + penalty * np.eye(seen.shape[0])
    solved = np.linalg.solve(gram, dense)
    diagonal = 1 - (dense * solved).sum(axis=0)
    return np.where(dense, -np.inf, -solved / diagonal)


def top_lists(train: Log, users: np.ndarray) -> Iterator[tuple[str, np.ndarray, np.ndarray, str]]:
    """Yield each model's name, its items and scores for these users, and its fit's seconds."""
    seen = choices(train.users, train.items, train.shape)

    fit = partial(Recommender().fit, train.users, train.items)
    lists = np.array(fit().recommend(users))
    items = lists[..., 0].astype(int)
    scores = lists[..., 1]
    seconds = best_time(fit, SECONDS_PER_FIT)
    yield "eckart", items, scores, f"{seconds:.3f}"

    fit = partial(tuned_als, seen)
    items, scores = fit().recommend(users, seen[users])
    seconds = best_time(fit, SECONDS_PER_FIT)
    yield "implicit ALS, tuned", items, scores, f"{seconds:.3f}"

    for penalty in EASE_PENALTIES:
        all_scores = ease_scores(seen, penalty)[users]
        items = np.argsort(-all_scores)[:, :TOP_N]
        scores = np.take_along_axis(all_scores, items, axis=1)
        yield f"EASE, penalty {penalty}", items, scores, ""


def ranking(folder: Path) -> None:
    """Print how well each model's lists hold the choices that it has not seen."""
    print_heading("data", "model", "nDCG@10", "recall@10", "fit s")
    for name in RANKED_LOGS:
        train, test = train_and_test(folder, name)
        wanted = choices(test.users, test.items, test.shape)
        tested_users = np.flatnonzero(np.diff(wanted.indptr))
        for label, items, scores, seconds in top_lists(train, tested_users):
            ndcg, recall = ranking_scores(items, scores, wanted[tested_users], TOP_N)
            print_row(name, label, f"{ndcg:.3f}", f"{recall:.3f}", seconds)


def generated(count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Draw the users, items and ratings of a log with long tails and several kinds of taste.

    The peak memory that `scale` prints includes this, so few long arrays are kept under a name.
    """
    rng = np.random.default_rng(0)
    user_count = int(FULL_USERS * (count / FULL_COUNT))
    activity = rng.lognormal(0, 1.1, user_count)
    popularity = 1 / (np.arange(ITEMS) + 100) ** 1.3

    # A quarter more are drawn than are needed, since repeated pairs are dropped.
    draws_per_user = (activity * 1.25 * count / activity.sum()).astype(int)
    users = np.repeat(np.arange(user_count, dtype=np.int32), draws_per_user)
    items = rng.choice(ITEMS, len(users), p=popularity / popularity.sum()).astype(np.int32)
    follows_taste = rng.random(len(users), np.float32) < 0.3
    items = np.where(follows_taste, items // TASTES * TASTES + users % TASTES, items)
    del follows_taste

    pairs = np.unique(users.astype(np.int64) * ITEMS + items)
    users, items = np.divmod(rng.permutation(pairs)[:count], ITEMS)
    users = users.astype(np.int32)
    items = items.astype(np.int32)

    liking_by_kind = rng.normal(size=(TASTES, ITEM_KINDS)).astype(np.float32)
    liking = liking_by_kind[users % TASTES, items % ITEM_KINDS]
    ratings = 3.5 + liking / 2 + 0.7 * rng.standard_normal(len(users), np.float32)
    return users, items, ratings.round().clip(1, 5)


def scale(_: Path) -> None:
    """Print the time and the memory that generated logs take."""
    print_heading(
        "ratings", "users", "fit s", "ranking only s", "peak GB", "top 10 for all s", "implicit's s"
    )
    Recommender().fit(*generated(WARM_UP_COUNT))
    for count in COUNTS:
        users, items, ratings = generated(count)
        _, ranking_seconds = clocked(partial(Recommender().fit, users, items))
        model, fit_seconds = clocked(partial(Recommender().fit, users, items, ratings))
        _, list_seconds = clocked(model.recommend)
        peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6

        seen = choices(users, items)
        user_count = seen.shape[0]
        peer = tuned_als(seen, iterations=2)  # only its lists are timed
        _, peer_seconds = clocked(partial(peer.recommend, np.arange(user_count), seen))
        del peer  # or it would count towards the next log's peak

        figures = (fit_seconds, ranking_seconds, peak_gb, list_seconds, peer_seconds)
        print_row(f"{len(users):,}", f"{user_count:,}", *(f"{figure:.1f}" for figure in figures))


if __name__ == "__main__":
    run_parts(__doc__, [scale, prediction, ranking], f"with {', '.join(FILES.values())}")
