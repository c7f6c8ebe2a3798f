"""What a log's entries mean: repeated pairs, and ratings or counts."""

import numpy as np
import pytest
from rating_logs import LOG

import eckart
from eckart import Recommender


def test_the_latest_of_a_repeated_pair_counts():
    log = ["a", "a", "a", "b"], ["x", "x", "x", "x"], [1, 2, 3, 5]
    assert Recommender().fit(*log)._matrix.data.tolist() == [3, 5]
    assert Recommender().fit(*log, timestamps=[5, 9, 7, 1])._matrix.data.tolist() == [2, 5]


def test_one_wild_rating_does_not_make_counts_of_them_all():
    wild = LOG.assign(rating=LOG.rating.mask(LOG.index == 2, 999))
    scale = Recommender().fit(wild)._require_fitted().predictor.scale
    assert scale.mean == pytest.approx(wild.rating.mean())
    with pytest.raises(eckart.InputError, match=r"data row 3 .* is infinite"):
        Recommender().fit(wild.replace(999, np.inf))
    plays = LOG.assign(rating=2.0 ** np.arange(20))
    with pytest.raises(eckart.InputError, match="can only rank"):
        Recommender().fit(plays).predict(1, 1)
