"""Telling measurements from labels."""

import numpy as np
import pandas as pd
import pytest

import eckart

SHUFFLED = np.random.default_rng(1).permutation(40)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("PatientID", SHUFFLED // 2 * 77, "its name marks it as an identifier"),
        ("subject", SHUFFLED, "it numbers the rows"),
        ("Year", 2000 + SHUFFLED % 3, "it holds dates"),
        ("start_date", 20240101 + SHUFFLED % 9, "it holds dates"),
        ("class", SHUFFLED % 3, "its name marks it as a grouping"),
        ("x", np.arange(40) % 25, "it counts up, as a row number does"),
        ("x", SHUFFLED + 1000, "no number in it repeats, as in an identifier"),
        ("x", [f"{i // 2:05}" for i in SHUFFLED], "its numbers have leading zeros, as codes do"),
    ],
)
def test_an_identifier_is_left_out_unless_asked_for(name, values, reason, frame):
    frame[name] = values
    reduction = eckart.reduce(frame)
    assert reduction.columns == list("abcde")
    assert f"Left column {name!r} out of the analysis: {reason}." in reduction.notes
    assert eckart.reduce(frame, use=name).columns == [*"abcde", name]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("age", SHUFFLED // 2),
        ("number of rooms", SHUFFLED % 5),
        ("lines of code", SHUFFLED**2),
        ("lipid", SHUFFLED**2),
        ("copy number", SHUFFLED % 4),
        ("price index", SHUFFLED**2),
        ("id", SHUFFLED / 7),
    ],
)
def test_a_measurement_is_not_taken_for_an_identifier(name, values, frame):
    frame[name] = values
    assert eckart.reduce(frame).columns == [*"abcde", name]


def test_a_table_of_ranks_is_analysed(frame):
    assert eckart.reduce(frame[list("abcde")].rank()).columns == list("abcde")


def test_a_column_of_mostly_words_is_not_set_aside_in_silence(frame):
    frame["a"] = frame.a.astype(object).mask(frame.index > 9, "n.d.")
    assert eckart.reduce(frame).notes[:2] == [
        "Kept as labels: columns 'town', 'a'.",
        "Column 'a' has numbers too, but mostly text such as 'n.d.'. "
        "To analyse it, give --use and --missing.",
    ]
    assert eckart.reduce(frame, use="a", missing="n.d.").columns == list("abcde")


def test_a_numeric_index_with_a_gap_is_only_a_label():
    """Looking for a word in it once raised a TypeError."""
    index = pd.Index([1.5, np.nan, 4], name="depth")
    frame = pd.DataFrame({"x": [1.5, 2, 4], "y": [3.5, 1, 1]}, index)
    notes = eckart.reduce(frame).notes
    assert notes[:2] == ["Kept as labels: column 'depth'.", "Analysed columns 'x', 'y'."]


def test_a_column_cannot_have_both_roles(frame):
    with pytest.raises(eckart.InputError, match="'b' cannot be both analysed and set aside"):
        eckart.reduce(frame, labels="b", use="B")
