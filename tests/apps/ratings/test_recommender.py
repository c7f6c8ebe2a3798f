"""`Recommender`: saving, loading and misuse."""

import pickle

import pytest
from folders import SAVED
from numpy.testing import assert_allclose, assert_array_equal
from rating_logs import TITLES, ids

import eckart
from eckart import Recommender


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
    assert_allclose(model.predict(4, 1), 4.9668, atol=1e-4)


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
