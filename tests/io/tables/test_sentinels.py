"""Numbers that mark gaps, and large numbers that do not."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from table_text import HEADER, SERIES, TOWNS, A, lines

import eckart

GAPS = np.zeros(A.shape, bool)
GAPS[[0, 4, 11], [0, 1, 3]] = True
WITH_GAPS = np.where(GAPS, np.nan, A)


def marked(mark, values=A):
    return HEADER + lines(np.where(GAPS, mark, values), SERIES)


@pytest.mark.parametrize("mark", [-999, -9999, -99, -1, 999, 9999.9, -999.25, -32768, 1e30, -5000])
def test_a_mark_that_recurs_is_a_gap(mark, table):
    found = table(marked(mark))
    assert_array_equal(found.values, WITH_GAPS)
    assert any("as a gap, 3 time(s)" in note for note in found.notes)


def test_a_survey_with_several_codes(table):
    answers = np.random.default_rng(0).integers(1, 6, A.shape).astype(float)
    codes = answers.copy()
    codes[[1, 2, 5, 7], [0, 0, 2, 2]] = [999, 998, 999, -99]
    assert_array_equal(
        table(HEADER + lines(codes, SERIES)).values, np.where(codes == answers, answers, np.nan)
    )


@pytest.mark.parametrize("with_marks", [True, False])
def test_a_mean_with_or_without_the_marks(with_marks, table):
    means = np.where(GAPS, -999, A).mean(0) if with_marks else np.nanmean(WITH_GAPS, 0)
    text = HEADER + lines([*np.where(GAPS, -999, A), means.round(2)], [*TOWNS, "Purata"])
    assert_array_equal(table(text).values, WITH_GAPS)


def test_one_alone_could_be_either(table):
    text = HEADER + lines([*A[:5], [50, -999, 51, 52], *A[5:]], [*TOWNS, "York"])
    with pytest.raises(eckart.InputError, match=r"-999 in data row 6 .*--missing -999.*none"):
        table(text)
    assert np.isnan(table(text, missing=-999).values[5, 1])
    assert table(text, missing="none").values[5, 1] == -999


@pytest.mark.parametrize(
    "values",
    [
        np.where(GAPS, 999, A * 15).round(),  # prices
        np.where(GAPS, 0, A),
        np.where(GAPS, -1, A.round() % 3 - 1),
        np.where(A > 50, 99, 0),
        np.where(np.eye(12), 9999, np.tile(A, 3)),
    ],
)
def test_other_extremes_are_numbers(values, read):
    assert_array_equal(read(lines(values, SERIES)), values)


def test_a_model_remembers_the_mark(saved):
    model = eckart.reduce(saved(marked(-999))).model
    new = model.apply(saved("a,b,c,d\n-999,50,51,52\n"))
    assert_allclose(new, model.apply({"a": [None], "b": [50], "c": [51], "d": [52]}))


def test_a_matrix_says_what_marked_its_gap(read):
    with pytest.raises(eckart.InputError, match=r"is missing.* -999 marks gaps.*--missing none"):
        read(marked(-999))
