"""The recommender, its files and its commands."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from folders import SAVED
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import eckart
from eckart import Recommender
from eckart._apps.ratings.ranker import Catalogue
from eckart._cli.main import main

TITLES = [
    "Matrix, The (1999)",
    "Alien (1979)",
    "Serenity (2005)",
    "Casablanca (1942)",
    "Amélie (2001)",
]
ROWS = "11100 33300 44400 55500 02044 00055 01022"
WIDE = np.array([list(row) for row in ROWS.split()], float)
U, I = WIDE.nonzero()  # noqa: E741
LOG = pd.DataFrame(
    {"userId": U + 1, "movieId": I + 1, "rating": WIDE[U, I], "timestamp": 10**9 + U * I}
)
MOVIES = pd.DataFrame({"movieId": range(1, 6), "title": TITLES, "genres": "a|b"})
FILMS = Recommender().fit(LOG, titles=MOVIES)


def tastes(users=300, items=120, seed=0):
    """People choose what they like, and rate it from 1 to 5."""
    rng = np.random.default_rng(seed)
    liking = rng.normal(size=(users, 3)) @ rng.normal(size=(3, items)) / 2
    u, i = np.nonzero(rng.random(liking.shape) < 0.5 / (1 + np.exp(2 - 2 * liking)))
    return u, i, (3 + liking[u, i] + rng.normal(0, 0.3, len(u))).clip(1, 5)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    LOG.to_csv("log.csv", index=False)
    MOVIES.to_csv("movies.csv", index=False)
    FILMS.save("m.npz")

    def run(line, status=0):
        assert main(["ratings", *line.split()]) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out) if "--json" in line else out

    return run


def ids(scored):
    return [each for each, _ in scored]


def test_the_films():
    first, second = FILMS.concepts()
    assert_allclose([first.strength, second.strength], [12.4810, 9.5086], 1e-4)
    assert [sorted(ids(found)) for found in (*first[1:], *second[1:])] == [
        [1, 2, 3],
        [1, 2, 3, 4],
        [],
        [4, 5],
        [5, 6, 7],
        [],
    ]
    for liked in ("the matrix", "ALIEN", 3):
        assert {*ids(FILMS.recommend_for({liked: 5}, 2)), FILMS._items.find(liked) + 1} == {1, 2, 3}
    assert (
        ids(FILMS.recommend_for({"Alien": 1, "amelie": 5}, 1))
        == ids(FILMS.similar("Amélie", 1))
        == [4]
    )
    assert ids(FILMS.because({"Serenity": 5, "Amelie": 4}, "Matrix", 1)) == [3]


def test_it_beats_the_baselines():
    result = Recommender.evaluate(*tastes())
    assert result.rmse < 0.8 * result.bias_rmse
    assert result.ndcg > 1.5 * result.popularity_ndcg
    assert result.recall > 1.5 * result.popularity_recall


def test_a_planted_pattern_in_a_sparse_log_is_found():
    rng = np.random.default_rng(0)
    u, i = np.nonzero(rng.random((1000, 500)) < 0.05)
    ratings = np.vecdot(rng.normal(size=(1000, 5))[u], rng.normal(size=(500, 5))[i]) / 5**0.5
    assert Recommender.evaluate(u, i, ratings + rng.normal(0, 0.3, len(u))).rmse < 0.45


@pytest.mark.parametrize(("low", "high"), [(-10, 10), (1, 1000), (1e9, 1e9 + 4), (0, 1e-20)])
def test_any_scale_gives_the_same_predictions(low, high):
    u, i, r = tastes(60, 40)
    usual = Recommender().fit(u, i, r).predict(u, i)
    scaled = Recommender().fit(u, i, low + (r - 1) / 4 * (high - low)).predict(u, i)
    assert_allclose(1 + 4 * (scaled - low) / (high - low), usual, atol=1e-2)


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["a", "b", 7, (1, 2)]),
            st.integers(0, 6),
            st.sampled_from([1, 2, 5, None]),
        ),
        min_size=1,
        max_size=25,
    ),
    st.integers(1, 9),
)
def test_any_small_log(rows, n):
    users, items, ratings = zip(*rows, strict=True)
    model = Recommender().fit(users, items, ratings)
    for user, found in zip(
        [*model.users, "new"], model.recommend([*model.users, "new"], n), strict=True
    ):
        unseen = set(items) - {item for u, item, _ in rows if u == user}
        assert len(set(ids(found)) & unseen) == len(found) == min(n, len(unseen))
        assert [x for _, x in found] == sorted((x for _, x in found), reverse=True)
    if latest := [r for r in {row[:2]: row[2] for row in rows}.values() if r]:
        predicted = model.predict([*users, "new", users[0]], [*items, items[0], "new"])
        assert ((min(latest) <= predicted) & (predicted <= max(latest))).all()
    assert model.concepts()[0].strength > 0


def test_pruned_top_lists_equal_the_whole_score_matrix():
    rng = np.random.default_rng(0)
    vectors = (rng.normal(size=(5000, 8)) * rng.pareto(1, (5000, 1))).astype(np.float32)
    users = rng.normal(size=(700, 8)).astype(np.float32)
    seen = sparse.csr_array(rng.random((700, 5000)) < 0.3)
    scores = np.where(seen.toarray(), -np.inf, users @ vectors.T)
    items, found = Catalogue(vectors).best(users, seen, 50)
    assert_allclose(found, -np.sort(-scores)[:, :50], 1e-4)
    assert_allclose(np.take_along_axis(scores, items, 1), found, 1e-4)


def test_ranking_by_rating_and_one_user():
    model = Recommender().fit(*tastes(60, 40))
    found = model.recommend(5, by="rating")
    assert_allclose([x for _, x in found], model.predict(5, ids(found)), 1e-5)
    assert ids(model.recommend(5)) == ids(model.recommend()[model.users.index(5)])


def test_the_latest_of_a_repeated_pair_counts():
    log = ["a", "a", "a", "b"], ["x", "x", "x", "x"], [1, 2, 3, 5]
    assert Recommender().fit(*log)._matrix.data.tolist() == [3, 5]
    assert Recommender().fit(*log, timestamps=[5, 9, 7, 1])._matrix.data.tolist() == [2, 5]


@pytest.mark.parametrize(
    "text",
    [
        LOG.to_csv(index=False, header=False, sep="\t"),
        LOG.to_csv(index=False, header=False).replace(",", "::"),
        LOG.iloc[:, ::-1].rename(columns=str.upper).to_csv(sep=";", decimal=","),
        LOG.astype(float).to_csv(index=False),
        "My ratings\n\n" + LOG.assign(timestamp="2024-03-01").to_csv(index=False),
        LOG.iloc[:, :3].set_axis(["who", "what", "points"], axis=1).to_csv(index=False),
        "\n".join(",".join(map(str, [(row > 0).sum(), *np.where(row, row, 99)])) for row in WIDE),
        pd.DataFrame(np.where(WIDE, WIDE, np.nan)).to_csv(index=False, header=False),
    ],
)
def test_forms_of_one_log(text, tmp_path):
    (tmp_path / "log").write_text(text)
    model = Recommender().fit(tmp_path / "log")
    assert (model.users, sorted(model.items)) == (FILMS.users, FILMS.items)
    assert_array_equal(model._matrix.toarray()[:, np.argsort(model.items)], WIDE)


@pytest.mark.parametrize("source", [sparse.csr_matrix(WIDE), WIDE, pl.from_pandas(LOG)])
def test_logs_in_memory(source):
    assert_array_equal(Recommender().fit(source)._matrix.toarray(), WIDE)


@pytest.mark.parametrize("header", ["", "User,Film\n"])
def test_a_log_of_words_alone(header, tmp_path):
    (tmp_path / "log").write_text(header + 'ann,"Matrix, The"\nbob,Alien\nann,Alien\n')
    model = Recommender().fit(tmp_path / "log")
    assert ids(model.recommend("bob")) == ["Matrix, The"]
    with pytest.raises(eckart.InputError, match="can only rank"):
        model.predict("bob", "Alien")


def test_one_wild_rating_does_not_make_counts_of_them_all():
    wild = LOG.assign(rating=LOG.rating.mask(LOG.index == 2, 999))
    assert 1 <= Recommender().fit(wild).predict(1, 1) <= 999
    with pytest.raises(eckart.InputError, match=r"data row 3 .* is infinite"):
        Recommender().fit(wild.replace(999, np.inf))
    plays = LOG.assign(rating=2.0 ** np.arange(20))
    assert Recommender().fit(plays)._predictor is None


def test_saving_keeps_everything(tmp_path):
    model = Recommender().fit(
        [(1, "a"), (1, "a"), 2, "2 "], ["x", 5, 5, "x"], [1, 2, 3, 4], titles={5: "Five"}
    )
    model.save(tmp_path / "m.npz")
    for copy in (eckart.load(tmp_path / "m.npz"), pickle.loads(pickle.dumps(model))):
        assert (copy.users, copy.title(5), copy.recommend()) == (
            model.users,
            "Five",
            model.recommend(),
        )
        assert_array_equal(copy.predict(2, ["x", "y"]), model.predict(2, ["x", "y"]))


def test_format_version_2_opens():
    model = eckart.load(SAVED / "recommender-2.npz")
    assert [model.title(item) for item in ids(model.recommend_for(["Serenity"], 2))] == TITLES[
        1::-1
    ]
    assert model.predict(4, 1) > 4


def test_commands(run):
    Path("movies.dat").write_text(
        "".join(f"{i + 1}::{t}::a|b\n" for i, t in enumerate(TITLES)), "utf-8"
    )
    assert run("fit log.csv --titles movies.dat -o new.npz --json")["ratings"] == 20
    assert "Serenity (2005)" in run("recommend new.npz --rated matrix=5 -n 2")
    assert run("similar m.npz amelie -n 1 --json")["similar"][0]["title"] == TITLES[3]
    assert "strength 9.5086" in run("concepts m.npz --map map.png")
    run("predict m.npz --pairs log.csv -o p.csv")
    assert_allclose(pd.read_csv("p.csv").rating, FILMS.predict(LOG.userId, LOG.movieId))
    run("recommend m.npz -o all.csv")
    assert len(pd.read_csv("all.csv")) == (WIDE == 0).sum()
    assert run("evaluate log.csv --split time --json")["tested_on"] == 4


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit log.csv --item film -o x.npz", "no column 'film', for the item"),
        ("fit few.csv -o x.npz", "No column holds the item"),
        ("fit word.csv -o x.npz", "'good' in data row 3 ('1'), column 'rating' is not a number"),
        ("fit log.csv --titles movies.csv -o movies.csv", "replace the input"),
        ("evaluate word.csv --missing good --split time", "dates such as"),
        ("similar m.npz Serenty", "Did you mean 'Serenity (2005)'?"),
        ("recommend m.npz -n 0", "n=0"),
        ("predict m.npz 1", "either a user and items"),
    ],
)
def test_bad_input(line, message, run):
    LOG.drop(columns="movieId").to_csv("few.csv", index=False)
    LOG.assign(rating=LOG.rating.mask(LOG.index == 2, "good"), timestamp="01/02/2024").to_csv(
        "word.csv", index=False
    )
    assert message in run(line, status=1)


def test_misuse_in_python():
    twins = Recommender().fit([1, 2], [1, 2], titles={1: "Emma (1996)", 2: "Emma (2009)"})
    for call, message in (
        (lambda: twins.similar("emma"), "could be"),
        (lambda: Recommender().recommend(), "Call fit"),
        (lambda: Recommender().fit([1, 2], [1]), "one length"),
        (lambda: Recommender().fit([1, None], [1, 2]), "Entry 1 has no user"),
        (lambda: Recommender().fit([1, 2], [1, 2], [3, "x"]), "'x', not a number"),
    ):
        with pytest.raises(eckart.InputError, match=message):
            call()


def test_real_logs(data):
    films = Recommender.evaluate(data / "ratings/ml-latest-small/ratings.csv")
    music = Recommender.evaluate(data / "ratings/lastfm-2k/user_artists.dat")
    assert films.rmse <= 0.825
    assert films.ndcg >= 0.365
    assert music.ndcg >= 0.245
