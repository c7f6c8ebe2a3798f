"""Choosing the solver."""

import pytest
from matrices import counts, decaying

import eckart


@pytest.mark.parametrize(
    ("matrix", "rank", "method"),
    [
        (lambda: decaying(30, 20), 3, "exact"),
        (lambda: decaying(150, 100), None, "exact"),
        (lambda: decaying(300, 200), None, "gram"),
        (lambda: decaying(8000, 100), 10, "gram"),
        (lambda: decaying(100, 8000), 10, "gram"),
        (lambda: decaying(1100, 1000), 10, "lanczos"),
        (counts, 10, "lanczos"),
    ],
)
def test_automatic_choice(matrix, rank, method):
    assert eckart.svd(matrix(), rank).info.method == method
