"""Bootstrap intervals."""

import numpy as np
import pytest
from folders import ROOT
from numpy.testing import assert_allclose

import eckart

TABLE = ROOT / "tests" / "reference" / "table.csv"


def test_the_intervals_cover_the_truth_about_as_often_as_they_say():
    rng = np.random.default_rng(0)
    mix = np.array([[3, 2, 1, 0], [0, 1, -1.5, 1], [0, 0, 0.5, 0], [0.5, 0, 0, 0.5]])
    values, vectors = np.linalg.eigh(mix.T @ mix)
    covered = []
    for _ in range(20):
        reduction = eckart.reduce(rng.normal(size=(200, 4)) @ mix, 2, scale=False)
        found = reduction.bootstrap(60, level=0.8)
        truth = vectors[:, :1:-1] * np.sign((vectors[:, :1:-1] * reduction.loadings).sum(axis=0))
        shares = values[:1:-1] / values.sum()
        for (lower, upper), true in (
            (found.loadings, truth),
            (found.explained_variance_ratio, shares),
        ):
            covered += ((lower < true) & (true < upper)).ravel().tolist()
    assert np.mean(covered) == pytest.approx(0.8, abs=0.1)


@pytest.mark.parametrize(
    "options",
    [
        {"columns": "a:d", "varimax": True},
        {"columns": "n?", "kind": "ca"},
        {"columns": "colour:answer", "weights": "w"},
        {"kind": "famd"},
    ],
)
def test_each_kind_has_intervals_around_its_estimates(options):
    reduction = eckart.reduce(TABLE, 2, **options)
    found = reduction.bootstrap(30)
    for name in "loadings", "correlations", "eigenvalues", "explained_variance_ratio":
        lower, upper = getattr(found, name)
        assert ((lower <= getattr(reduction, name)) & (getattr(reduction, name) <= upper)).all()
        assert (lower < upper).all()
    assert_allclose(reduction.bootstrap(30).loadings, found.loadings, rtol=0)
