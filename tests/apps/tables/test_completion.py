"""complete, and the fits behind it."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import eckart


@pytest.mark.parametrize(
    ("m", "n", "decay", "sigma"),
    [(300, 200, 1, 0.01), (120, 60, 1, 0.01), (60, 400, 1, 0.01), (200, 100, 0.5, 1e-3)],
)
def test_recovery_from_30_percent_of_the_cells(m, n, decay, sigma, plant):
    planted = plant(m, n, rank=8, decay=decay)
    result = eckart.complete(planted.with_gaps(0.7, sigma))
    assert result.rank == 8
    assert planted.error(result.reconstruct()) < 0.02


@pytest.mark.parametrize(("asked", "rank"), [("auto", 15), (4, 4), (20, 20)])
def test_a_rank_above_the_first_batch_and_a_given_one(asked, rank, plant):
    A = plant(150, 120, rank=15).with_gaps(0.3, sigma=0.1)
    assert eckart.complete(A, asked).rank == rank


def test_a_sample_of_rows_still_sees_a_rare_column(plant, monkeypatch):
    monkeypatch.setattr("eckart._apps.tables.learning.SAMPLE_ROWS", 1000)
    planted = plant(30_000, 10, rank=2)
    A = planted.with_gaps(0.1, sigma=0.01)
    A[:-30, 0] = np.nan
    assert planted.error(eckart.complete(A).reconstruct()) < 0.02


@pytest.mark.parametrize(
    "table",
    [
        [[1, 2, 3], [2, 4, 6], [3, 6, None]],
        np.ma.masked_equal([[1, 2, 3], [2, 4, 6], [3, 6, -1]], -1),
        pd.DataFrame([[1, 2, 3], [2, 4, 6], [3, 6, None]], dtype="Int64"),
        pl.DataFrame({"a": [1, 2, 3], "b": [2, 4, 6], "c": [3, 6, None]}),
    ],
    ids=["list", "masked", "pandas", "polars"],
)
def test_a_times_table_with_every_kind_of_gap(table):
    assert eckart.complete(table).reconstruct()[2, 2] == pytest.approx(9)


@settings(max_examples=40)
@given(
    m=st.integers(2, 25),
    n=st.integers(2, 9),
    seed=st.integers(0, 99),
    constant=st.sampled_from([None, 0, 7]),
    unit=st.sampled_from([1e-150, 1e150]),
)
def test_any_gaps_give_a_fill_that_follows_the_units(m, n, seed, constant, unit, plant):
    planted = plant(m, n, rank=2, seed=seed)
    A = planted.with_gaps(0.3, sigma=1 / 3)
    A[0] = planted.noisy(1)[0]  # so that every column has a cell
    if constant is not None:
        A[:, 0] = constant

    before = A.copy()
    filled = eckart.complete(A).reconstruct()
    assert_array_equal(A, before)
    assert abs(filled).max() < 10 * np.nanmax(abs(A))
    assert_allclose(eckart.complete(A * unit).reconstruct() / unit, filled, atol=1e-4)


@pytest.mark.parametrize(
    ("A", "rank", "message"),
    [
        ([[1, np.nan], [2, np.nan]], "auto", "Column 1 .* no observed cell"),
        ([[1, np.inf], [2, 3]], "auto", "row 0, column 1 .* infinite"),
        ([[1, 2j], [2, 3]], "auto", "takes real numbers"),
        ([[1, 2], [3, 4]], 3, "from 1 to 2"),
    ],
)
def test_bad_input(A, rank, message):
    with pytest.raises(eckart.InputError, match=message):
        eckart.complete(A, rank)
