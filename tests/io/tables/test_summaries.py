"""Rows and columns that sum up the others, and those that only seem to."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from table_text import CLEAN, HEADER, SERIES, TOWNS, A, lines

import eckart

BY_TOWN = HEADER + lines(A, TOWNS)
FRAME = pd.DataFrame(A, TOWNS, list("abcd"))


def row(label, values, digits=2):
    return lines([np.round(values, digits)], [label])


def in_groups(statistic, label, is_first=False):
    text = HEADER
    for number, part in enumerate(np.split(np.arange(12), [3, 8])):
        rows = [lines(A[part], np.array(TOWNS)[part]), row(label(number), statistic(A[part], 0))]
        text += "".join(rows[::-1] if is_first else rows)
    return text


TABLES = {
    "in Chinese": BY_TOWN + row("合計", A.sum(0)),
    "in a language that is not known": BY_TOWN
    + row("Purata", A.mean(0))
    + row("Sisihan", A.std(0)),
    "to fewer digits": BY_TOWN + row("Mean", A.mean(0), 0),
    "without a label": BY_TOWN + row("", A.sum(0)),
    "without any labels": "a,b,c,d\n" + lines([*A, A.mean(0).round(2)]),
    "from describe": pd.concat([FRAME, FRAME.describe()]).to_csv(),
    "extremes alone": BY_TOWN + row("Min", A.min(0)) + row("Max", A.max(0)),
    "one that is not computed here": CLEAN
    + row("Mean", A.mean(0))
    + row("Skew", [0.1, 0.3, -1, 0]),
    "sums and means in one row": BY_TOWN + row("Total", [*A.sum(0)[:2], *A.mean(0)[2:]]),
    "of some columns": BY_TOWN + f"Total,,{A[:, 1].sum():.2f},,\n",
    "of more rows than are shown": BY_TOWN + row("Total", 3 * A.sum(0)),
    "below numbered rows": "No,a,b,c,d\n" + lines(A, range(1, 13)) + row("Total", A.sum(0)),
    "at the top": HEADER + row("Kent", A.sum(0)) + lines(A, TOWNS),
    "sorted among the rows": BY_TOWN.replace("Ely", row("Earth", A.sum(0)) + "Ely"),
    "subtotals": in_groups(np.sum, "Subtotal {}".format) + row("Total", A.sum(0)),
    "regions above their towns": in_groups(np.sum, ["North", "East", "West"].__getitem__, True),
    "means of groups": in_groups(np.mean, lambda number: "mean"),
    "a column in any language": HEADER[:-1]
    + ",Yekun\n"
    + lines(np.c_[A, A.sum(1).round(2)], SERIES),
    "columns of mean and deviation": HEADER[:-1]
    + ",Mean,SD\n"
    + lines(np.c_[A, A.mean(1), A.std(1, ddof=1)].round(2), SERIES),
    "a first column": "sample,All,a,b,c,d\n" + lines(np.c_[A.sum(1).round(2), A], SERIES),
    "columns of subtotals": "s,a,b,Total 1,c,d,Total 2\n"
    + lines(np.c_[A[:, :2], A[:, :2].sum(1), A[:, 2:], A[:, 2:].sum(1)].round(2), SERIES),
    "both margins": FRAME.assign(All=A.sum(1)).T.assign(All=[*A.sum(0), A.sum()]).T.to_csv(),
}


@pytest.mark.parametrize("name", TABLES)
def test_summaries_are_left_out(name, table):
    assert_array_equal(table(TABLES[name]).values, A)


@pytest.mark.parametrize(
    ("label", "values"),
    [
        ("Max", [41.2, 55.1, 48.3, 50.9]),
        ("SD", [41.2, 55.1, 48.3, 50.9]),
        ("Total Energies", [41.2, 55.1, 48.3, 50.9]),
        ("Blank", [0, 0, 0, 0]),
        ("Again", A[3]),
    ],
)
def test_rows_that_only_seem_so_stay(label, values, table):
    assert_array_equal(table(BY_TOWN + row(label, values)).values, [*A, values])


def test_a_sample_that_was_filled_with_means_stays(table):
    assert len(table(CLEAN + row("s13", A.mean(0))).values) == 13


def test_the_centre_of_a_designed_experiment_stays(read):
    design = [[x, y, z, 7 + x * y + z / 9] for x in (10, 20) for y in (1, 3) for z in (40, 80)]
    assert len(read("x,y,z,yield\n" + lines([*design, [15, 2, 60, 41.5]]))) == 9


@pytest.mark.parametrize(
    "text",
    [
        BY_TOWN + row("Average", A.mean(0) + 1),
        lines([*A, A.sum(0).round(2)]),
        lines(np.c_[A, A.sum(1).round(2)]),
    ],
)
def test_what_stays_in_doubt_is_refused(text, read):
    with pytest.raises(eckart.InputError, match="--no-keep-totals or --keep-totals"):
        read(text)
    assert_array_equal(read(text, keep_totals=False), A)
    assert read(text, keep_totals=True).size > A.size


def test_frames_are_judged_as_files_are_and_arrays_are_not():
    with_total = pd.concat([FRAME, FRAME.sum().to_frame("Total").T])
    assert eckart.reduce(with_total).scores.shape[0] == 12
    assert eckart.reduce(with_total.to_numpy()).scores.shape[0] == 13


def test_a_column_of_totals_can_be_asked_for(saved):
    path = saved(TABLES["a column in any language"])
    assert eckart.reduce(path, use="yekun").columns == [*"abcd", "Yekun"]


def test_summaries_of_a_table_beyond_memory(saved):
    long = np.random.default_rng(0).normal(50, 5, (30_000, 4)).round(2)
    foot = row("Purata", long.mean(0), 4) + row("Sisihan", long.std(0), 4)
    stored = eckart.read_matrix(saved(HEADER + lines(long, TOWNS * 2500) + foot), memory="1MB")
    assert isinstance(stored, eckart.StoredMatrix)
    assert_array_equal(stored.load(), long)


@settings(max_examples=20)
@given(st.integers(0, 10_000), st.sampled_from([0.05, 0.5, 3, 40]))
def test_counts_are_never_taken_for_summaries(table, seed, mean):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(mean * rng.lognormal(size=(12, 1)) * rng.lognormal(size=30))
    header = lines([[f"{town}{end}" for town in TOWNS[:10] for end in "xyz"]], ["gene"])
    assert_array_equal(table(header + lines(counts, TOWNS)).values.shape[0], 12)


@settings(max_examples=20)
@given(st.integers(0, 10_000))
def test_flags_and_grades_are_never_taken_for_summaries(table, seed):
    rng = np.random.default_rng(seed)
    values = rng.random((60, 1)) + rng.random((60, 6)) * [1, 1, 2, 1, 0.3, 0.3]
    ages = rng.choice(["25-34", "50+", "75+"], 60)
    found = table("age,fever,cough,pain,rash,smokes,admitted\n" + lines(values.astype(int), ages))
    assert found.values.shape == (60, 6)


def test_a_panel_of_small_numbers_has_no_subtotals(read):
    panel = [
        [wheeze, child, age, 0] for child in range(30) for wheeze, age in enumerate([-2, -1, 0, 1])
    ]
    assert len(read("wheeze,child,age,smoke\n" + lines(np.array(panel) * [0, 1, 1, 1]))) == 120
