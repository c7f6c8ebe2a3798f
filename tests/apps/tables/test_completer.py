"""The transformer that fills gaps."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from pickles import through_pickle
from sklearn.utils.estimator_checks import parametrize_with_checks

import eckart


@parametrize_with_checks([eckart.Completer()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_each_row_is_filled_from_the_training_fit_alone(plant):
    clean = plant(400, 10, rank=2).noisy(0.01)
    gaps = np.random.default_rng(0).random(clean.shape) < 0.2
    A = np.where(gaps, np.nan, clean)
    completer = through_pickle(eckart.Completer().fit(A[:300]))
    filled = completer.transform(A[300:])
    assert_array_equal(filled[~gaps[300:]], clean[300:][~gaps[300:]])
    assert np.linalg.norm(filled - clean[300:]) < 0.03 * np.linalg.norm(clean[300:])
    assert_allclose(completer.transform(np.vstack([A[300], 100 * A[301:]]))[0], filled[0])
