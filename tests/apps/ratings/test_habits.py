"""Coming back to the same items, and time."""

import numpy as np
import pandas as pd
import pytest
from rating_logs import camps, groceries, ids, tastes

from eckart import Recommender


def test_repeats_are_seen_and_said():
    log = groceries()
    model = Recommender().fit(log)
    assert model.repeats
    assert any("come back" in note for note in model.notes)
    had = set(log.item[log.user == 0])
    assert ids(model.recommend(0))[0] in had
    assert had.isdisjoint(ids(model.recommend(0, repeats=False)))
    assert had.isdisjoint(ids(Recommender().fit(log, repeats=False).recommend(0)))


def test_rows_that_were_written_twice_are_no_repeats():
    users, items, _ = tastes()
    times = np.arange(len(users))
    twice = Recommender().fit(np.tile(users, 2), np.tile(items, 2), timestamps=np.tile(times, 2))
    assert not twice.repeats


def test_views_before_a_purchase_are_no_repeats():
    users, items, _ = tastes()
    kinds = np.repeat(["view", "cart", "purchase"], len(users))
    assert not Recommender().fit(np.tile(users, 3), np.tile(items, 3), events=kinds).repeats


def test_a_log_with_times_is_split_by_time_beside_buying_again():
    result = Recommender.evaluate(groceries())
    assert result.split == "time"
    assert result.ndcg > 0.97 * result.buy_again_ndcg > 2 * result.popularity_ndcg
    assert "buy again" in str(result)
    assert Recommender.evaluate(groceries(), repeats=False).ndcg < result.ndcg / 2


@pytest.mark.parametrize("unit", [1, 1000, 1e9])
def test_what_is_in_fashion_now_comes_first_in_any_unit_of_time(unit):
    people, things = camps()
    is_late = np.arange(len(people)) > 0.7 * len(people)
    items = things + 40 * is_late
    times = (1.7e9 + 3600 * np.arange(len(people))) * unit
    timed = Recommender().fit(people, items, timestamps=times, repeats=False)
    assert min(ids(timed.recommend("someone new"))) >= 40
    timeless = Recommender().fit(people, items, repeats=False)
    assert max(ids(timeless.recommend("someone new"))) < 40


@pytest.mark.parametrize("spelling", ["%Y-%m-%d %H:%M", "%d.%m.%Y %H:%M", None])
def test_a_few_blank_times_do_not_cost_the_others(spelling, tmp_path):
    log = groceries()
    dates = pd.to_datetime(log.time, unit="s").mask(log.index % 500 == 7)
    source = log.assign(time=dates)
    if spelling:
        source.to_csv(tmp_path / "log.csv", index=False, date_format=spelling)
        source = tmp_path / "log.csv"
    result = Recommender.evaluate(source)
    assert result.split == "time"
    assert result.ndcg == pytest.approx(Recommender.evaluate(log).ndcg, abs=0.02)
