"""What a reduction costs a random forest."""

import numpy as np
import pytest
from pickles import through_pickle

import eckart


@pytest.fixture(autouse=True)
def small_forests(monkeypatch):
    monkeypatch.setattr("eckart._apps.tables.target.TREES", 30)


def test_a_numeric_target_with_gaps(survey):
    table = survey(200)
    table["y"] = (table.a + table.d).mask(table.index < 20)
    cost = eckart.reduce(table, target="y").cost
    assert (cost.column, cost.measure, cost.rows) == ("y", "R²", 180)
    assert list(cost.by_rank) == [1, 2, 4]
    assert cost.by_rank[2] > 0.8
    assert through_pickle(cost) == cost


@pytest.mark.parametrize(
    ("values", "measure", "rows"),
    [
        (["none", "some", "NA", "none"] * 10, "accuracy", 30),
        ([1, 2, 3, np.nan] * 10, "accuracy", 30),
        ([*range(12), *[np.nan] * 28], "R²", 12),
    ],
    ids=["none is a class", "few whole numbers", "whole numbers that never repeat"],
)
def test_classes_are_told_from_quantities(values, measure, rows, frame):
    cost = eckart.reduce(frame.assign(y=values), target="y").cost
    assert (cost.measure, cost.rows) == (measure, rows)


def test_a_constant_target_is_refused(frame):
    with pytest.raises(eckart.InputError, match=r"has 40 value\(s\), 1 of them distinct"):
        eckart.reduce(frame.assign(y="same"), target="y")
