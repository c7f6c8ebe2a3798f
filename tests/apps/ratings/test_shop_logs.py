"""Logs as shops and sites export them: what each column and each entry means."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rating_logs import camps, ids

from eckart import InputError, Recommender

PEOPLE, THINGS = camps()
ROWS = np.arange(len(PEOPLE))
OTHERS = {
    "InvoiceNo": 500_000 + ROWS // 3,
    "order_id": ROWS,
    "UnitPrice": 5 + THINGS * 1.25,
    "Country": np.where(PEOPLE % 2, "FR", "UK"),
    "category_id": THINGS % 4,
}


def fit(**columns):
    return Recommender().fit(pd.DataFrame(columns))


def own_camp_share(model):
    lists = zip(model.users, model.recommend(n=3), strict=True)
    return np.mean([item // 20 == user % 2 for user, top in lists for item in ids(top)])


@settings(max_examples=15)
@given(
    order=st.permutations(["CustomerID", "StockCode", *OTHERS]),
    spell=st.sampled_from([str, str.lower, str.upper]),
)
def test_other_columns_take_no_role_in_any_order(order, spell):
    columns = OTHERS | {"CustomerID": PEOPLE, "StockCode": THINGS}
    model = fit(**{spell(name): columns[name] for name in order})
    assert sorted(model.users) == list(range(200))
    assert sorted(model.items) == list(range(40))
    with pytest.raises(InputError, match="without ratings"):
        model.predict(0, 0)


def test_a_column_that_belongs_to_one_user_is_no_item():
    with pytest.raises(InputError, match="as an order does"):
        fit(user=PEOPLE, ref=PEOPLE * 10 + ROWS % 3)


def test_a_value_that_the_item_fixes_is_no_rating_unless_it_is_named():
    frame = pd.DataFrame({"user": PEOPLE, "item": THINGS, "value": 1 + THINGS / 8})
    assert any("as a price is" in note for note in Recommender().fit(frame).notes)
    named = Recommender().fit(frame, ratings="value")
    assert named.predict(0, 16) == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize("guest", ["", "NULL", "guest", "Anonymous", "0", "-1"])
def test_guests_are_left_out(guest, tmp_path):
    users = np.where(ROWS % 5 == 0, guest, (PEOPLE + 1).astype(str))
    pd.DataFrame({"user": users, "item": THINGS}).to_csv(tmp_path / "log.csv", index=False)
    assert len(Recommender().fit(tmp_path / "log.csv").users) == 200


def test_an_ordinary_user_may_be_numbered_zero():
    assert 0 in Recommender().fit(PEOPLE, THINGS).users


@pytest.mark.parametrize("name", ["clicked", "is_purchased", "quantity", "label"])
def test_what_was_passed_over_is_no_interest(name):
    shown = np.random.default_rng(1).integers(0, 40, len(PEOPLE))
    was_taken = shown // 20 == PEOPLE % 2
    assert own_camp_share(fit(user=PEOPLE, item=shown, **{name: was_taken * 1})) > 0.9


def test_an_impression_is_no_interest():
    shown = np.random.default_rng(1).integers(0, 40, len(PEOPLE))
    kinds = np.where(shown // 20 == PEOPLE % 2, "Click", "Impression")
    assert own_camp_share(fit(user=PEOPLE, item=shown, event_type=kinds)) > 0.9


def test_zero_is_unrated_only_where_it_stands_apart():
    rng = np.random.default_rng(1)
    stars = np.where(ROWS % 2, 0, rng.integers(7, 11, len(ROWS)))
    apart = Recommender().fit(PEOPLE, THINGS, stars)
    assert apart.predict(PEOPLE, THINGS).mean() == pytest.approx(8.5, abs=0.2)
    on_the_scale = Recommender().fit(PEOPLE, THINGS, rng.integers(0, 5, len(ROWS)))
    assert on_the_scale.predict(PEOPLE, THINGS).mean() == pytest.approx(2, abs=0.2)


def with_a_torn_user(name, usual, first, second):
    """Fit a log whose user 999 has had four things of the first camp, and two of the second."""
    values = [*usual, *[first] * 4, *[second] * 2]
    return Recommender().fit([*PEOPLE, *[999] * 6], [*THINGS, 0, 1, 2, 3, 20, 21], **{name: values})


@pytest.mark.parametrize(
    ("name", "usual", "weak", "strong"),
    [
        ("ratings", 4 + ROWS % 2, 1, 5),
        ("quantities", 1 + ROWS % 3, 1, 500),
        ("events", np.where(ROWS % 9, "view", "purchase"), "view", "purchase"),
    ],
)
def test_stronger_events_decide_the_taste(name, usual, weak, strong):
    def leaning_to_first_camp(model):
        scored = model.recommend(999, n=40, repeats=False)
        return sum(score if item < 20 else -score for item, score in scored)

    assert leaning_to_first_camp(with_a_torn_user(name, usual, strong, strong)) > 0
    assert leaning_to_first_camp(with_a_torn_user(name, usual, weak, strong)) < 0


def test_what_was_sent_back_is_not_offered_again():
    model = Recommender().fit(
        [*PEOPLE, 999, 999, 999],
        [*THINGS, 0, 1, 1],
        quantities=[*np.ones(len(ROWS)), 1, 2, -2],
        repeats=True,
    )
    listed = ids(model.recommend(999, n=40))
    assert 0 in listed
    assert 1 not in listed


@pytest.mark.parametrize("call", [Recommender().fit, Recommender.evaluate])
def test_a_misspelt_argument_is_refused(call):
    with pytest.raises(TypeError, match="rating"):
        call(PEOPLE, THINGS, rating=1 + THINGS % 5)


def test_a_title_that_fits_several_items_names_them():
    titles = {1: "Heat (1972)", 2: "Heat (1995)", 3: "Alien (1979)"}
    model = Recommender().fit(list("aab"), [1, 2, 3], titles=titles)
    with pytest.raises(InputError, match=r"1972.*1995|1995.*1972"):
        model.similar("heat")
    assert model.title("heat (1995)") == "Heat (1995)"
