"""Fitting the predictor of ratings."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rating_logs import tastes

from eckart import Recommender


def test_a_planted_pattern_in_a_sparse_log_is_found():
    rng = np.random.default_rng(0)
    u, i = np.nonzero(rng.random((1000, 500)) < 0.05)
    ratings = np.vecdot(rng.normal(size=(1000, 5))[u], rng.normal(size=(500, 5))[i]) / 5**0.5
    assert Recommender.evaluate(u, i, ratings + rng.normal(0, 0.3, len(u))).rmse < 0.45


@pytest.mark.parametrize(("low", "high"), [(-10, 10), (1, 1000), (1e9, 1e9 + 4), (0, 1e-20)])
def test_any_scale_gives_the_same_predictions(low, high):
    u, i, r = tastes(60, 40)
    usual = Recommender().fit(u, i, r).predict(u, i)
    scaled = Recommender().fit(u, i, low + (r - 1) / 4 * (high - low)).predict(u, i)
    assert_allclose(1 + 4 * (scaled - low) / (high - low), usual, atol=1e-2)
