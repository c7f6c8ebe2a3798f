"""A few values just above a plateau are found, though any vector of the plateau would fit."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matrices import sparse_with_spectrum
from numpy.testing import assert_allclose
from places import to_numpy
from scipy.sparse.linalg import aslinearoperator

import eckart

FORMS = {
    "csr": lambda A: A.tocsr(),
    "wide": lambda A: A.T.tocsr(),
    "single": lambda A: A.astype("f"),
    "operator": aslinearoperator,
}


def above_a_plateau(copies, gap, width):
    values = np.r_[np.ones(copies), np.full(width, 1 - gap), np.linspace(0.5, 0, 100 + copies)]
    return sparse_with_spectrum(len(values) + 200, len(values), values), values


@settings(max_examples=40)
@given(
    st.integers(1, 20),
    st.sampled_from([0.003, 0.005, 0.02, 0.2]),
    st.sampled_from([1000, 6000, 30_000]),
    st.integers(0, 3),
    st.sampled_from(sorted(FORMS)),
    st.integers(0, 1000),
)
def test_any_gap_multiplicity_and_width(copies, gap, width, further, form, seed):
    A, values = above_a_plateau(copies, gap, width)
    result = eckart.svd(FORMS[form](A), copies + further, rng=seed)
    assert_allclose(result.s, values[: result.rank], rtol=1e-3)


@pytest.mark.parametrize("copies", [1, 9])
@pytest.mark.parametrize("method", ["auto", "gram"])
def test_dense(copies, method):
    A, _ = above_a_plateau(copies, 0.003, 1000)
    assert_allclose(eckart.svd(A.toarray(), copies, method=method).s, 1, rtol=1e-3)


@pytest.mark.usefixtures("no_shortcuts")
def test_in_every_place(place):
    A, _ = above_a_plateau(5, 0.005, 6000)
    result = eckart.svd(place(A), 5, method="lanczos")
    assert_allclose(to_numpy(result.s), 1, rtol=1e-3)
