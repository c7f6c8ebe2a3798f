"""The decompositions that denoise and complete return."""

import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose

import eckart


@pytest.mark.parametrize("mend", [eckart.denoise, eckart.complete])
@pytest.mark.parametrize(("center", "rank"), [(False, 4), (True, 3)])
def test_errors_and_energies_are_those_of_the_fit(mend, center, rank, plant, tmp_path):
    A = plant(80, 40, rank=3).noisy(1) + 5
    mend(A, center=center).save(tmp_path / "a.npz")
    result = eckart.load(tmp_path / "a.npz")
    assert result.rank == rank
    assert_allclose(result.U.T @ result.U, np.eye(rank), atol=1e-12)

    whole = norm(A - A.mean(axis=0)) if center else norm(A)
    for k in range(1, rank + 1):
        distance = norm(A - result.truncate(k).reconstruct())
        energy = 1 - (distance / whole) ** 2
        assert result.truncate(k).frobenius_error == pytest.approx(distance)
        assert result.cumulative_energy[k - 1] == pytest.approx(energy, rel=1e-3)


def test_missing_cells_do_not_count_towards_the_error(plant):
    A = plant(80, 40, rank=3).with_gaps(0.3, sigma=1)
    result = eckart.complete(A)
    squared_error = np.nansum((A - result.reconstruct()) ** 2)
    assert result.frobenius_error**2 == pytest.approx(squared_error)
