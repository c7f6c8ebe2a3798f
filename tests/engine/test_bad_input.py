"""Bad input is refused by name."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matrices import counts
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import eckart

DAY = datetime.date(2020, 1, 1)


@pytest.mark.parametrize("options", [{}, {"center": True}, {"scale": True}], ids=str)
@pytest.mark.parametrize("kind", [np.array, np.asfortranarray, sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinite")])
@pytest.mark.parametrize("size", [(30, 20), (600, 1500)])
def test_entries_that_are_not_finite(size, value, word, kind, options):
    A = counts(*size).toarray()
    A[27, 13] = value
    with pytest.raises(eckart.InputError, match=f"row 27, column 13 .* is {word}"):
        eckart.svd(kind(A), 2, **options)


@pytest.mark.parametrize(
    ("A", "message"),
    [
        ([], "empty"),
        (np.empty((0, 3)), "empty"),
        (sparse.csr_array((4, 0)), "empty"),
        (pd.DataFrame(), "empty"),
        ([1, 2, 3], r"shape is \(3,\).*reshape"),
        (np.ones((2, 2, 2)), "2 dimensions"),
        (None, "NoneType"),
        ({"a": 1}, "dict"),
        ([[1, 2], [3]], "row 1 has 1 entries and row 0 has 2"),
        ([[1, 2], [3, "x"]], "row 1, column 1 is 'x'"),
        ([[1, None]], "row 0, column 1 is None"),
        ([[10**400]], "largest float"),
        (np.ma.masked_equal([[1, 2], [3, 4]], 3), "row 1, column 0 is masked"),
        (np.zeros((2, 2), "M8[D]"), "not a number"),
        (pd.DataFrame({"x": [1], "name": ["Ada"]}), "column 'name' is 'Ada'"),
        (pd.DataFrame({"x": [1], "day": pd.to_datetime([DAY])}), "column 'day'"),
        (pl.DataFrame({"x": [1], "day": [DAY]}), "column 'day'"),
        (pd.DataFrame({"x": pd.array([1, None])}), "row 1, column"),
        (pl.DataFrame({"x": [1, None]}), "row 1, column"),
        (np.full((3, 3), 3e38, np.float32), "largest float32"),
        (np.full((3, 3), 1.7e308), "largest float64"),
        ("missing.npy", "No such file"),
    ],
)
def test_what_is_not_a_matrix(A, message):
    with pytest.raises(eckart.InputError, match=message):
        eckart.svd(A)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rank": 4}, "rank=4 .* 4 x 3 .* from 1 to 3"),
        ({"rank": 0}, "from 1 to 3"),
        ({"rank": 0.9}, "give energy"),
        ({"rank": True}, "whole number"),
        ({"rank": "all"}, "auto"),
        ({"rank": 1, "energy": 0.5}, "rank and energy"),
        ({"energy": 90}, r"\(0, 1\]"),
        ({"error": float("nan")}, r"\[0, 1\)"),
        ({"tol": -1}, "tol=-1"),
        ({"rank": 1, "full_matrices": True}, "whole SVD"),
        ({"center": "no"}, "True or False"),
        ({"method": "fast"}, "'lanczos'"),
        ({"threads": 0}, "threads=0"),
        ({"memory": "lots"}, "500MB"),
        ({"rng": "seed"}, "rng="),
        ({"device": "cuda:99"}, "not available"),
        ({"device": "gpu"}, "not 'cpu', 'cuda'"),
        ({"out": 3}, "must be the path"),
    ],
)
def test_options(options, message):
    with pytest.raises(eckart.InputError, match=message):
        eckart.svd(np.ones((4, 3)), **options)


def test_a_single_row_cannot_be_scaled():
    with pytest.raises(eckart.InputError, match="single row"):
        eckart.svd([[1, 2]], scale=True)


def test_what_cannot_fit_in_memory():
    huge = sparse.eye_array(2_000_000, format="csr")
    for options in ({}, {"rank": 500_000}, {"energy": 0.9}, {"rank": 1, "method": "exact"}):
        with pytest.raises(eckart.InputError, match=r"needs .*B, but only .* is free"):
            eckart.svd(huge, **options)
    with pytest.raises(eckart.InputError, match="budget is 1 MB"):
        eckart.svd(huge, 5, memory="1MB")
    with pytest.raises(eckart.InputError, match="whole SVD"):
        eckart.svd(np.ones((2_000_000, 1)), full_matrices=True)


@pytest.mark.parametrize("size", [(30, 20), (1500, 600)])
@pytest.mark.parametrize("index", [-1, 10**6])
def test_sparse_indices_outside_the_matrix(size, index):
    A = counts(*size)
    A.indices[5] = index
    with pytest.raises(eckart.InputError, match="outside its shape"):
        eckart.svd(A, 2)


@pytest.mark.parametrize("size", [30, 900])
def test_faulty_operators(size):
    A = counts(size, size)
    faults = {
        "rmatvec": LinearOperator(A.shape, A.__matmul__),
        "not the adjoint": LinearOperator(A.shape, A.__matmul__, A.__matmul__),
        "NaN": aslinearoperator(A * np.nan),
    }
    for message, operator in faults.items():
        with pytest.raises(eckart.InputError, match=message):
            eckart.svd(operator, 2)


def test_the_norm_of_a_huge_operator_is_refused():
    with pytest.raises(eckart.InputError, match="30,000 products"):
        eckart.svd(aslinearoperator(sparse.eye_array(30_000)), energy=0.5)
