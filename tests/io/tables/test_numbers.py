"""Numbers as offices, accountants and countries spell them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import eckart


def column(cells, separator="\t"):
    return f"name{separator}x{separator}y\n" + "".join(
        f"n{row}{separator}{cell}{separator}{row * row + 3}\n" for row, cell in enumerate(cells)
    )


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["12.3 p", "4.5 ", ": c", "7 be", ": "], [12.3, 4.5, np.nan, 7, np.nan]),
        (["12.3 p", "4.5 p", "7 e"], [12.3, 4.5, 7]),
        (["12.3*", "4.5 (a)", "7[1]", "8"], [12.3, 4.5, 7, 8]),
        (["$1,200.50", "($3.25)", "$ -", "7"], [1200.5, -3.25, 0, 7]),
        (["1.200,50 €", "3,25\u00a0€", "-7 €"], [1200.5, 3.25, -7]),
        (["12,5 %", "0", "100 %"], [0.125, 0, 1]),
        (["\uff13\uff0e\uff15", "4.5", "7"], [3.5, 4.5, 7]),
        (["3.25-", "4.5", "7"], [-3.25, 4.5, 7]),
        (["1,23,456.5", "12,345", "7"], [123456.5, 12345, 7]),
        (["1'234.5", "12'345", "7"], [1234.5, 12345, 7]),
        (["1,234", "987", "12,500"], [1234, 987, 12500]),
        (["'12.5", '="3"', "7"], [12.5, 3, 7]),
        (["1.5", "n.a.", "…", "\\N", "<NA>", "#WERT!"], [1.5, *[np.nan] * 5]),
    ],
)
def test_spellings(cells, values, table):
    assert_allclose(table(column(cells)).values[:, 0], values)


@pytest.mark.parametrize("odd", ["5 bn", "5 k", "5 m", "5%", "<0.05", "1,5"])
def test_what_changes_a_number_is_not_passed_over(odd, table):
    with pytest.raises(eckart.InputError, match=f"'{odd}' in data row 4"):
        table(column(["1.25", "2.5", "3.75", odd]))


@pytest.mark.parametrize(
    "spelling",
    ["2024-03-0{}", "0{}.03.2024", "3/{}/24", "{} Mar 2024", "10:0{}", "2024Q{}", "{} d", "{}-Mar"],
)
def test_dates_and_durations_are_labels(spelling, table):
    found = table(column([spelling.format(day) for day in range(1, 5)], ";"))
    assert (list(found.labels), found.names) == (["name", "x"], ["y"])


def test_booleans_are_numbers_in_a_matrix_and_labels_in_a_table(read, table):
    text = column(["TRUE", "false", "True"])
    assert_array_equal(read(text)[:, 0], [1, 0, 1])
    assert table(text).names == ["y"]


def test_identifiers_and_dates_are_no_part_of_a_matrix(read):
    text = "Sample ID,date,x,y\n7,20240131,1.5,2\n9,20240201,3,4\n12,20240202,5,1\n"
    assert_array_equal(read(text), [[1.5, 2], [3, 4], [5, 1]])
    assert_array_equal(read(text, use="sample id")[:, 0], [7, 9, 12])


@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1), st.sampled_from([",.", ".,", " ,", "'."])
)
def test_any_amount_in_any_countrys_marks(table, cents, marks):
    cells = [f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks)) for amount in cents]
    found = table(column(cells), missing="none", keep_totals=True)
    assert_array_equal(found.values[:, 0], np.array(cents) / 100)


def test_classes_and_codes_are_labels(table):
    found = table("subject,age,x,y\n207,<25,1.5,2\n207a,25-29,3,4\n209,>35,5,1\n210,<25,2,2\n")
    assert found.names == ["x", "y"]


def test_a_column_with_the_other_decimal_mark_is_not_taken_for_labels(table):
    with pytest.raises(eckart.InputError, match="'1,5' in data row 1"):
        table("a;b;c\n1.25;2.5;1,5\n2.75;3.5;2,5\n4.5;1.25;3,5\n")
