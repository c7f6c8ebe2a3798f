"""The geometry of arrows and ellipses."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import eckart


@pytest.fixture
def ax():
    return Figure().add_subplot()


def tips_by_name(ax):
    return {text.get_text(): np.array(text.xy) for text in ax.texts if text.get_text()}


@pytest.mark.parametrize("options", [{}, {"scale": False}, {"varimax": True}])
def test_the_angle_between_arrows_shows_their_correlation(ax, options):
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    y = 3 * (x + 0.5 * noise)
    tips = tips_by_name(eckart.plot.biplot(eckart.reduce({"x": x, "y": y}, **options), ax=ax))
    cosine = tips["x"] @ tips["y"] / np.hypot(*tips["x"]) / np.hypot(*tips["y"])
    assert cosine == pytest.approx(np.corrcoef(x, y)[0, 1])


def test_the_circle_shows_the_correlations(ax):
    A = np.random.default_rng(0).normal(size=(30, 4))
    found = eckart.reduce(dict(zip("abcd", A.T, strict=True)), 3, supplementary="d")
    tips = tips_by_name(eckart.plot.correlations(found, components=(2, 0), ax=ax))
    assert_allclose([tips[name] for name in "abcd"], np.corrcoef(A.T, found.scores.T)[:4, [6, 4]])


def test_an_ellipse_holds_95_percent_of_its_group(ax):
    A = np.random.default_rng(0).normal(size=(4000, 2)) @ [[2, 1], [0, 0.5]]
    result = eckart.svd(A + np.repeat([[9, 0], [0, 9]], 2000, axis=0), center=True)
    eckart.plot.scores(result, np.repeat(["a", "b"], 2000), ellipses=True, ax=ax)
    inside = ax.patches[0].contains_points(ax.transData.transform(result.scores[:2000]), radius=0)
    assert inside.mean() == pytest.approx(0.95, abs=0.015)
