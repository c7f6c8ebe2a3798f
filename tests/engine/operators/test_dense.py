"""What is particular to the storage of NumPy arrays."""

import numpy as np
import pytest
from matrices import decaying

import eckart
from eckart._base.threads import Team
from eckart._engine.operators.algebra import Algebra
from eckart._engine.operators.dense import Dense

SINGLE = np.dtype(np.float32)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_tall_matrix_needs_only_a_single_precision_gram_matrix(dtype, monkeypatch):
    precisions = []
    gram = Dense.gram

    def recording_gram(self, precision):
        precisions.append(precision)
        return gram(self, precision)

    monkeypatch.setattr(Dense, "gram", recording_gram)
    eckart.svd(decaying(9000, 100, dtype=dtype), 10)
    assert precisions == [np.float32]


@pytest.mark.parametrize(
    ("dtype", "budget", "set_aside"),
    [(np.float32, None, 0), (np.float64, None, 800), (np.float64, 1600, 800), (float, 1599, 0)],
)
def test_a_copy_is_kept_only_if_it_is_needed_and_fits_twice(dtype, budget, set_aside):
    storage = Dense(np.ones((20, 10), dtype), Algebra(Team(1), compiled=False))
    assert storage.keep(SINGLE, budget) == set_aside
    assert storage.keep(None) == 0
