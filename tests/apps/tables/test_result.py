"""What a Reduction writes, and its pickle."""

import csv
import re

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from pickles import through_pickle

import eckart

FORMULA = re.compile(r"\s*([=@]|[-+]\s*\S)")
SIGNED_NUMBER = re.compile(r"[-+](\d[\d,' ]*\.?\d*|\.\d+)")


def first_column(path):
    with open(path, newline="") as file:
        return [row[0] for row in csv.reader(file)]


@settings(max_examples=30)
@given(labels=st.lists(st.text("=+-@\t '\",;\n<1.a", max_size=6), min_size=2, max_size=2))
def test_no_written_label_is_a_formula(labels, tmp_path):
    labels = [*labels, "plain"]  # so that the column is never empty
    table = {"=name": labels, "x": [1.5, 2, 4], "y": [3.5, 1, 1]}
    eckart.reduce(table, labels="=name").save_scores(tmp_path / "scores.csv")

    heading, *cells = first_column(tmp_path / "scores.csv")
    assert heading == "'=name"
    for label, cell in zip(labels, cells, strict=True):
        assert cell in (label, f"'{label}")
        if FORMULA.match(cell):
            assert SIGNED_NUMBER.fullmatch(cell)


def test_no_written_column_name_is_a_formula(tmp_path):
    eckart.reduce({"@x": [1.5, 2, 4], "y": [3.5, 1, 1]}).save_loadings(tmp_path / "loadings.csv")
    assert first_column(tmp_path / "loadings.csv") == ["column", "'@x", "y"]


def test_a_pickle_keeps_the_table_and_the_summary(frame, tmp_path):
    frame.loc[3, "b"] = np.nan
    frame.to_csv(tmp_path / "table.csv", index=False)
    reduction = eckart.reduce(tmp_path / "table.csv", varimax=True)
    copy = through_pickle(reduction)
    assert copy.labels == {"town": frame.town.tolist()}
    assert repr(copy) == repr(reduction)
    assert_array_equal(copy.scores, reduction.scores)
    assert_array_equal(copy.apply(frame), reduction.apply(frame))
