"""Logs that are in memory."""

import polars as pl
import pytest
from numpy.testing import assert_array_equal
from rating_logs import LOG, WIDE
from scipy import sparse

from eckart import Recommender


@pytest.mark.parametrize("source", [sparse.csr_matrix(WIDE), WIDE, pl.from_pandas(LOG)])
def test_logs_in_memory(source):
    assert_array_equal(Recommender().fit(source)._matrix.toarray(), WIDE)
