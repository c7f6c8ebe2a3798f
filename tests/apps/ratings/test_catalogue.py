"""Finding each user's best items without scoring them all."""

import numpy as np
from numpy.testing import assert_allclose
from scipy import sparse

from eckart._apps.ratings.catalogue import Catalogue


def test_pruned_top_lists_equal_the_whole_score_matrix():
    rng = np.random.default_rng(0)
    vectors = (rng.normal(size=(5000, 8)) * rng.pareto(1, (5000, 1))).astype(np.float32)
    users = rng.normal(size=(700, 8)).astype(np.float32)
    seen = sparse.csr_array(rng.random((700, 5000)) < 0.3)
    scores = np.where(seen.toarray(), -np.inf, users @ vectors.T)
    items, found = Catalogue(vectors).best(users, seen, 50)
    assert_allclose(found, -np.sort(-scores)[:, :50], 1e-4)
    assert_allclose(np.take_along_axis(scores, items, 1), found, 1e-4)
