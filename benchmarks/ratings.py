"""The recommender beside Surprise, implicit and EASE; and on a generated log of 25 million."""

from __future__ import annotations

import resource
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import threadpool_limits

from benchmarks.measure import print_row, run_parts
from benchmarks.timing import best_time, clocked
from eckart import Recommender
from eckart._apps.ratings.evaluation import ranking_scores, split
from eckart._apps.ratings.tables import read_log

FILES = {
    "ml-latest-small": "ml-latest-small/ratings.csv",
    "Jester": "jester/jester-data-1.csv.gz",
    "Last.fm": "lastfm-2k/user_artists.dat",
}


def ones(log):
    return sparse.csr_matrix(
        (np.ones(len(log.users), np.float32), (log.users, log.items)), log.shape
    )


def tuned_als(B, iterations=15):
    from implicit.als import AlternatingLeastSquares

    with threadpool_limits(1, "blas"):  # as implicit asks
        model = AlternatingLeastSquares(64, 20, 2, iterations=iterations, random_state=0)
        model.fit(B, show_progress=False)
    return model


def prediction(folder: Path) -> None:
    import surprise

    print_row("data", "model", "RMSE", "fit s", heading=True)
    for name, peers in ("ml-latest-small", ["SVD", "SVDpp"]), ("Jester", ["SVD"]):
        train, test = split(read_log(folder / FILES[name]), "random", 0.2, 0)
        model, seconds = clocked(
            partial(Recommender().fit, train.users, train.items, train.ratings)
        )
        found = [("eckart", model.predict(test.users, test.items), seconds)]
        frame = pd.DataFrame({"u": train.users, "i": train.items, "r": train.ratings})
        reader = surprise.Reader(rating_scale=(frame.r.min(), frame.r.max()))
        rows = surprise.Dataset.load_from_df(frame, reader).build_full_trainset()
        for peer in peers:
            model, seconds = clocked(partial(getattr(surprise, peer)(random_state=0).fit, rows))
            pairs = zip(test.users.tolist(), test.items.tolist(), strict=True)
            found.append(
                (f"Surprise {peer}", [model.predict(*pair).est for pair in pairs], seconds)
            )
        for label, predicted, seconds in found:
            print_row(
                name,
                label,
                f"{np.sqrt(np.mean((predicted - test.ratings) ** 2)):.3f}",
                f"{seconds:.1f}",
            )


def ranking(folder: Path) -> None:
    print_row("data", "model", "nDCG@10", "recall@10", "fit s", heading=True)
    for name in "ml-latest-small", "Last.fm":
        train, test = split(read_log(folder / FILES[name]), "random", 0.2, 0)
        B, wanted = ones(train), ones(test)
        users = np.flatnonzero(np.diff(wanted.indptr))

        def row(label, top, seconds, name=name, wanted=wanted[users]):
            print_row(name, label, *(f"{x:.3f}" for x in ranking_scores(*top, wanted, 10)), seconds)

        fit = partial(Recommender().fit, train.users, train.items)
        lists = np.array(fit().recommend(users))
        row("eckart", (lists[..., 0].astype(int), lists[..., 1]), f"{best_time(fit, 2):.3f}")
        row(
            "implicit ALS, tuned",
            tuned_als(B).recommend(users, B[users]),
            f"{best_time(partial(tuned_als, B), 2):.3f}",
        )
        for penalty in 100, 300:  # EASE, through the users' Gram matrix
            solved = np.linalg.solve(
                (B @ B.T).toarray() + penalty * np.eye(B.shape[0]), dense := B.toarray()
            )
            scores = np.where(dense, -np.inf, -solved / (1 - (dense * solved).sum(axis=0)))[users]
            items = np.argsort(-scores)[:, :10]
            row(f"EASE, penalty {penalty}", (items, np.take_along_axis(scores, items, 1)), "")


def generated(count: int) -> tuple[np.ndarray, ...]:
    """160,000 users by 60,000 items at 25 million rows, with long tails and 40 kinds of taste."""
    rng, share = np.random.default_rng(0), count / 25e6
    activity = rng.lognormal(0, 1.1, int(160_000 * share))
    popularity = 1 / (np.arange(60_000) + 100) ** 1.3
    users = np.repeat(
        np.arange(len(activity), dtype=np.int32),
        (activity * 1.25 * count / activity.sum()).astype(int),
    )
    items = rng.choice(60_000, len(users), p=popularity / popularity.sum()).astype(np.int32)
    items = np.where(rng.random(len(users), np.float32) < 0.3, items // 40 * 40 + users % 40, items)
    keys = np.unique(users.astype(np.int64) * 60_000 + items)
    users, items = (x.astype(np.int32) for x in np.divmod(rng.permutation(keys)[:count], 60_000))
    liking = rng.normal(size=(40, 97)).astype(np.float32)[users % 40, items % 97]
    return (
        users,
        items,
        (3.5 + liking / 2 + 0.7 * rng.standard_normal(len(users), np.float32)).round().clip(1, 5),
    )


def scale(_: Path) -> None:
    print_row(
        "ratings",
        "users",
        "fit s",
        "ranking only s",
        "peak GB",
        "top 10 for all s",
        "implicit's s",
        heading=True,
    )
    Recommender().fit(*generated(250_000))
    for count in 5_000_000, 25_000_000:
        users, items, ratings = generated(count)
        _, ranked = clocked(partial(Recommender().fit, users, items))
        model, fitted = clocked(partial(Recommender().fit, users, items, ratings))
        _, listed = clocked(model.recommend)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        B = sparse.csr_matrix((np.ones(len(users), np.float32), (users, items)))
        _, peer = clocked(partial(tuned_als(B, 2).recommend, np.arange(B.shape[0]), B))
        print_row(
            f"{len(users):,}",
            f"{B.shape[0]:,}",
            *(f"{x:.1f}" for x in (fitted, ranked, peak, listed, peer)),
        )


if __name__ == "__main__":
    run_parts(__doc__, [scale, prediction, ranking], f"with {', '.join(FILES.values())}")
