"""The recommender beside Surprise, implicit and EASE; and on a generated log of 25 million."""

from __future__ import annotations

import resource
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import threadpool_limits

from benchmarks.reporting import print_heading, print_row, run_parts
from benchmarks.shop import shop_log
from benchmarks.timing import best_time, clocked
from eckart import Recommender
from eckart._apps.ratings.evaluation import split
from eckart._apps.ratings.inputs import Given, as_log
from eckart._apps.ratings.log import Log
from eckart._apps.ratings.measures import held_out, ranking_scores
from eckart._apps.ratings.tables import read_log
from eckart._io.dialect import Dialect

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
ALS_SETTINGS = {"factors": 64, "regularization": 20, "alpha": 2}
SECONDS_PER_FIT = 2
SMALL_ROWS = (1000, 3000, 8000)

# On a split by time, the peers get the best of these settings, chosen on the test rows themselves.
ALS_GRID = tuple(product((32, 128), (1, 20, 100), (1, 8)))
EASE_GRID = (10, 30, 100, 300, 1000, 3000)

# The generated logs. A shorter one has fewer users, and as many items.
FULL_COUNT = 25_000_000
COUNTS = (5_000_000, FULL_COUNT)
WARM_UP_COUNT = 250_000
FULL_USERS = 160_000
ITEMS = 60_000
TASTES = 40
ITEM_KINDS = 97
SERVED_ITEMS = 110_000  # of which about 100,000 are drawn
SERVED_USERS = 200


def train_and_test(folder: Path, name: str) -> tuple[Log, Log]:
    return split(read_log(folder / FILES[name]), "random", TEST_SHARE, seed=0)


def choices(
    users: np.ndarray, items: np.ndarray, shape: tuple[int, int] | None = None
) -> sparse.csr_matrix:
    """Make a matrix of users by items, with a one for each choice."""
    ones = np.ones(len(users), np.float32)
    return sparse.csr_matrix((ones, (users, items)), shape)


def tuned_als(seen: sparse.csr_matrix, **settings: Any) -> Any:
    """Fit implicit's alternating least squares."""
    from implicit.als import AlternatingLeastSquares

    with threadpool_limits(1, "blas"):  # as implicit asks
        model = AlternatingLeastSquares(**(ALS_SETTINGS | settings), random_state=0)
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
    """Score each user's items by EASE, through the Gram matrix of the users."""
    dense = seen.toarray()
    gram = (seen @ seen.T).toarray() + penalty * np.eye(seen.shape[0])
    solved = np.linalg.solve(gram, dense)
    diagonal = 1 - (dense * solved).sum(axis=0)
    return dense - solved / diagonal


def best_items(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    items = np.argsort(-scores)[:, :TOP_N]
    return items, np.take_along_axis(scores, items, axis=1)


def own_lists(model: Recommender, users: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lists = np.array(model.recommend(users, TOP_N))
    return lists[..., 0].astype(int), lists[..., 1]


def top_lists(train: Log, users: np.ndarray) -> Iterator[tuple[str, np.ndarray, np.ndarray, str]]:
    """Yield each model's name, its items and scores for these users, and its fit's seconds."""
    seen = choices(train.users, train.items, train.shape)

    fit = partial(Recommender().fit, train.users, train.items)
    seconds = best_time(fit, SECONDS_PER_FIT)
    yield "eckart, choices alone", *own_lists(fit(), users), f"{seconds:.3f}"

    fit = partial(fit, ratings=train.ratings, quantities=train.amounts)
    seconds = best_time(fit, SECONDS_PER_FIT)
    yield "eckart, with ratings or plays", *own_lists(fit(), users), f"{seconds:.3f}"

    fit = partial(tuned_als, seen)
    items, scores = fit().recommend(users, seen[users])
    seconds = best_time(fit, SECONDS_PER_FIT)
    yield "implicit ALS, tuned", items, scores, f"{seconds:.3f}"

    for penalty in EASE_PENALTIES:
        scores = np.where(seen.toarray(), -np.inf, ease_scores(seen, penalty))
        yield f"EASE, penalty {penalty}", *best_items(scores[users]), ""


def ranking(folder: Path) -> None:
    """Print how well each model's lists hold the choices that it has not seen."""
    print_heading("data", "model", "nDCG@10", "recall@10", "fit s")
    for name in RANKED_LOGS:
        train, test = train_and_test(folder, name)
        users, wanted = held_out(test)
        for label, items, scores, seconds in top_lists(train, users):
            ndcg, recall = ranking_scores(items, scores, wanted, TOP_N)
            print_row(name, label, f"{ndcg.mean():.3f}", f"{recall.mean():.3f}", seconds)


def small(folder: Path) -> None:
    """Print the time of a fit to the first rows of a log, from a data frame."""
    import surprise

    def fit_surprise(frame: pd.DataFrame) -> None:
        data = surprise.Dataset.load_from_df(frame, surprise.Reader(rating_scale=(0.5, 5)))
        surprise.SVD(random_state=0).fit(data.build_full_trainset())

    print_heading("rows", "eckart ms", "Surprise SVD ms")
    for rows in SMALL_ROWS:
        frame = pd.read_csv(folder / FILES["ml-latest-small"], nrows=rows, usecols=range(3))
        fits = partial(Recommender().fit, frame), partial(fit_surprise, frame)
        print_row(f"{rows:,}", *(f"{1000 * best_time(fit, SECONDS_PER_FIT):.0f}" for fit in fits))


def timed_logs(folder: Path) -> Iterator[tuple[str, Log]]:
    yield "ml-latest-small", read_log(folder / FILES["ml-latest-small"])
    yield "simulated shop", as_log(Given(shop_log(seed=0)), Dialect())


def arguments(log: Log) -> dict[str, Any]:
    """Spell out a log as `Recommender.fit` takes it."""
    return {
        "users": log.users,
        "items": log.items,
        "ratings": log.ratings,
        "timestamps": log.times(),
    }


def peers_scores(log: Log, *, repeats: bool) -> Iterator[tuple[str, np.ndarray]]:
    """Yield a peer's name and its scores of every item for every user, for each of its settings."""
    counts = choices(log.users, log.items, log.shape)
    shares = np.bincount(log.items, minlength=log.shape[1]) / len(log)
    yield "popularity", np.broadcast_to(shares, log.shape)
    if repeats:
        yield "buy again", counts.toarray() + shares
    for seen in (counts.sign(), counts.log1p(), counts) if repeats else (counts,):
        for factors, regularization, alpha in ALS_GRID:
            model = tuned_als(seen, factors=factors, regularization=regularization, alpha=alpha)
            yield "implicit ALS, tuned", model.user_factors @ model.item_factors.T
        for penalty in EASE_GRID:
            yield "EASE, tuned", ease_scores(seen, penalty)


def over_time(folder: Path) -> None:
    """Print how well each model foresees the last fifth of a log."""
    print_heading("data", "model", "nDCG@10", "of known users")
    for name, log in timed_logs(folder):
        train, test = split(log, "time", TEST_SHARE, seed=0)
        users, wanted = held_out(test)
        had = choices(train.users, train.items, train.shape)[users].toarray() > 0
        is_known = had.any(axis=1)
        popularity = np.bincount(train.items, minlength=train.shape[1])

        model = Recommender().fit(**arguments(train))
        best = {"eckart": ranking_scores(*own_lists(model, users), wanted, TOP_N).ndcg}
        for label, all_scores in peers_scores(train, repeats=model.repeats):
            scores = np.where(is_known[:, None], all_scores[users], popularity)
            if not model.repeats:
                scores[had] = -np.inf
            ndcg = ranking_scores(*best_items(scores), wanted, TOP_N).ndcg
            best[label] = max(best.get(label, ndcg), ndcg, key=np.mean)
        for label, ndcg in best.items():
            print_row(name, label, f"{ndcg.mean():.3f}", f"{ndcg[is_known].mean():.3f}")


def updating(folder: Path) -> None:
    """Print what an update with the latest hundredth of a log costs, beside a refit."""
    print_heading("data", "update ms", "refit ms", "nDCG@10 before", "updated", "refitted")
    for name, log in timed_logs(folder):
        train, test = split(log, "time", TEST_SHARE, seed=0)
        earlier, latest = split(train, "time", 0.01, seed=0)
        users, wanted = held_out(test)
        model = Recommender().fit(**arguments(earlier))
        update = partial(model.update, **arguments(latest))
        refit = partial(Recommender().fit, **arguments(train))
        times = [f"{1000 * best_time(call, SECONDS_PER_FIT):.0f}" for call in (update, refit)]
        lists = [own_lists(each, users) for each in (model, update(), refit())]
        gains = [ranking_scores(*top, wanted, TOP_N).ndcg.mean() for top in lists]
        print_row(name, *times, *(f"{gain:.4f}" for gain in gains))


def serving(_: Path) -> None:
    """Print the time of one user's list from a long catalogue."""
    print_heading("items", "eckart ms", "implicit ms")
    users, items, _ = generated(COUNTS[0], item_count=SERVED_ITEMS)
    model = Recommender().fit(users, items)
    seen = choices(users, items)
    peer = tuned_als(seen, iterations=2)
    rows = [seen[user] for user in range(SERVED_USERS)]

    def own() -> None:
        for user in range(SERVED_USERS):
            model.recommend(user)

    def peers() -> None:
        for user, row in enumerate(rows):
            peer.recommend(user, row)

    times = [1000 * best_time(call, SECONDS_PER_FIT) / SERVED_USERS for call in (own, peers)]
    print_row(f"{len(model.items):,}", *(f"{time:.2f}" for time in times))


def generated(count: int, item_count: int = ITEMS) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Draw the users, items and ratings of a log with long tails and several kinds of taste.

    The peak memory that `scale` prints includes this, so few long arrays are kept under a name.
    """
    rng = np.random.default_rng(0)
    user_count = int(FULL_USERS * (count / FULL_COUNT))
    activity = rng.lognormal(0, 1.1, user_count)
    popularity = 1 / (np.arange(item_count) + 100) ** 1.3

    # A quarter more are drawn than are needed, since repeated pairs are dropped.
    draws_per_user = (activity * 1.25 * count / activity.sum()).astype(int)
    users = np.repeat(np.arange(user_count, dtype=np.int32), draws_per_user)
    items = rng.choice(item_count, len(users), p=popularity / popularity.sum()).astype(np.int32)
    follows_taste = rng.random(len(users), np.float32) < 0.3
    items = np.where(follows_taste, items // TASTES * TASTES + users % TASTES, items)
    del follows_taste

    pairs = np.unique(users.astype(np.int64) * item_count + items)
    users, items = np.divmod(rng.permutation(pairs)[:count], item_count)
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
    parts = [scale, prediction, ranking, small, over_time, updating, serving]
    run_parts(__doc__, parts, f"with {', '.join(FILES.values())}")
