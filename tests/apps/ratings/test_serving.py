"""What a running service needs: filters, reasons, updates and exports."""

import pickle

import numpy as np
import pandas as pd
import pytest
from folders import SAVED
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from rating_logs import camps, groceries, ids, tastes

import eckart
from eckart import InputError, Recommender


@pytest.fixture(scope="module")
def shop():
    return Recommender().fit(groceries())


@settings(max_examples=40)
@given(
    among=st.none() | st.lists(st.integers(0, 199), max_size=60),
    exclude=st.lists(st.integers(0, 250), max_size=60),
    users=st.lists(st.integers(0, 160), min_size=1, max_size=12),
    repeats=st.booleans(),
)
def test_filters_give_the_best_of_what_they_allow(shop, among, exclude, users, repeats):
    lists = shop.recommend(users, n=5, among=among, exclude=exclude, repeats=repeats)
    allowed = set(shop.items if among is None else among) - set(exclude)
    for top, whole in zip(lists, shop.recommend(users, n=200, repeats=repeats), strict=True):
        expected = [score for item, score in whole if item in allowed][:5]
        assert set(ids(top)) <= allowed
        assert_allclose([score for _, score in top], expected, atol=1e-5)


def test_a_filter_of_unknown_items_alone_is_refused(shop):
    with pytest.raises(InputError, match="tea"):
        shop.recommend(0, among=["tea"])


def test_reasons_are_the_users_own_items_and_cover_the_score(shop):
    log = groceries()
    for item, score in shop.recommend(3):
        reasons = shop.because(3, item, n=200)
        assert set(ids(reasons)) <= set(log.item[log.user == 3])
        assert sum(part for _, part in reasons) >= score - 1e-4


def test_vectors_give_the_scores(shop):
    users, items = shop.vectors()
    for item, score in shop.recommend(shop.users[7], repeats=False):
        assert users[7] @ items[shop.items.index(item)] == pytest.approx(score, abs=1e-5)


def test_every_list_is_written(shop, tmp_path):
    shop.save_recommendations(tmp_path / "lists.csv", n=3, exclude=[0])
    table = pd.read_csv(tmp_path / "lists.csv")
    assert table.user.tolist() == np.repeat(shop.users, 3).tolist()
    assert table.item.tolist() == [i for top in shop.recommend(n=3, exclude=0) for i in ids(top)]


def test_an_update_takes_new_users_and_items_and_leaves_the_old_model():
    model = Recommender().fit(*camps(), repeats=False)
    before = model.recommend()
    fans = list(range(0, 120, 2))
    updated = model.update([*fans, "new", "new"], [*["tea"] * len(fans), 21, 22])
    assert model.recommend() == before
    assert "tea" not in model.items
    assert all(item in range(20, 40) for item in ids(updated.recommend("new", n=5)))
    assert max(ids(updated.similar("tea", n=5))) < 20
    assert "tea" in ids(updated.recommend(150, n=15))


def test_an_update_predicts_a_new_users_ratings():
    users, items, ratings = tastes()
    is_new = users >= 270
    is_tested = is_new & (np.arange(len(users)) % 4 == 0)
    model = Recommender().fit(users[~is_new], items[~is_new], ratings[~is_new])
    rows = is_new & ~is_tested
    updated = model.update(users[rows], items[rows], ratings[rows])

    def error(model):
        return np.std(model.predict(users[is_tested], items[is_tested]) - ratings[is_tested])

    assert error(updated) < 0.8 * error(model)


EVENTS = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(1, 5)), min_size=1)


@settings(max_examples=25)
@given(first=EVENTS, second=EVENTS)
def test_an_update_holds_the_same_ratings_as_a_refit(first, second):
    def table(model):
        frame = pd.DataFrame(model._matrix.toarray(), model.users, model.items)
        return frame.sort_index().sort_index(axis=1)

    updated = Recommender().fit(*zip(*first, strict=True)).update(*zip(*second, strict=True))
    assert_array_equal(table(updated), table(Recommender().fit(*zip(*first, *second, strict=True))))


def test_an_update_in_another_unit_of_time_is_refused(shop):
    with pytest.raises(InputError, match="same unit"):
        shop.update([0], [0], timestamps=[1.7e12])


def test_an_updated_model_is_saved_and_pickled_whole(shop, tmp_path):
    model = shop.update([0, 500], [900, 1], quantities=[3, 1])
    model.save(tmp_path / "model.npz")
    for copy in eckart.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model)):
        assert copy.repeats
        assert copy.recommend() == model.recommend()


def test_the_commands_serve_too(run):
    def listed(line):
        run(f"{line} -o out.csv")
        return pd.read_csv("out.csv")

    assert set(listed("recommend m.npz 1 --among amelie").item) == {5}
    assert set(listed("recommend m.npz 1 --exclude amelie").item) == {4}
    assert set(listed("recommend m.npz 1 --repeats").item) >= {4, 5}
    pd.DataFrame({"item": [4]}).to_csv("stock.csv", index=False)
    assert set(listed("recommend m.npz --among-file stock.csv").item) == {4}

    pd.DataFrame({"user": [8], "item": [4], "rating": [5]}).to_csv("more.csv", index=False)
    assert run("update m.npz more.csv -o new.npz --json")["ratings"] == 21
    assert listed("recommend new.npz 8 -n 1").item.tolist() == [5]
    run("export new.npz --items items.csv --users users.csv")
    assert pd.read_csv("users.csv").user.tolist() == list(range(1, 9))
    assert len(pd.read_csv("items.csv")) == 5


def test_format_version_3_opens():
    model = eckart.load(SAVED / "recommender-3.npz")
    assert model.repeats
    assert dict(model.recommend(0, 2)) == pytest.approx({25: 0.7065, 7: 0.7059}, abs=1e-4)
