"""Outliers: the share of false alarms, and the faults that are caught."""

import numpy as np
import pytest
from folders import SAVED
from numpy.testing import assert_allclose

import eckart

PLANTS = [(2000, 6, 2), (2000, 12, 3), (500, 50, 5), (100, 20, 3), (300, 300, 4)]


def process(rows, columns, rank, seed=0):
    """Training rows, further normal rows, and each column's noise."""
    rng = np.random.default_rng(seed)
    noise = 0.1 * rng.uniform(0.5, 2, columns)
    signal = rng.normal(size=(rows + 8000, rank)) @ rng.normal(size=(rank, columns))
    A = 50 + signal + noise * rng.normal(size=signal.shape)
    return A[:rows], A[rows:], noise


@pytest.mark.parametrize("plant", PLANTS)
@pytest.mark.parametrize("alpha", [0.01, 0.05])
def test_about_the_stated_share_of_normal_rows_is_flagged(plant, alpha):
    training, normal, _ = process(*plant)
    flagged = eckart.reduce(training, plant[2]).model.outliers(normal, alpha).flagged
    assert alpha / 2 < flagged.mean() < 1.6 * alpha


@pytest.mark.parametrize("plant", PLANTS[1:])
def test_a_column_that_breaks_away_is_caught_and_named(plant):
    training, rows, noise = process(*plant)
    broken = np.arange(len(rows)) % len(noise)
    rows[np.arange(len(rows)), broken] += 10 * noise[broken]
    found = eckart.reduce(training).model.outliers(rows)
    assert found.flagged.mean() > 0.9
    assert np.mean(np.array(found.worst_column, int) == broken + 1) > 0.85


def test_the_measures_are_the_textbooks():
    training, rows, _ = process(200, 8, 2)
    reduction = eckart.reduce(training, 2)
    found = reduction.model.outliers(rows)
    scores = reduction.project(rows)
    residuals = (rows - reduction.expand(scores)) / training.std(axis=0, ddof=1)
    assert_allclose(found.t2, (scores**2 / reduction.eigenvalues).sum(axis=1))
    assert_allclose(found.q_contributions, residuals**2, atol=1e-12)
    assert_allclose(found.t2_contributions.sum(axis=1), found.t2)
    assert_allclose(eckart.reduce(training, 2, varimax=True).model.outliers(rows).t2, found.t2)


def test_gaps_raise_no_alarm():
    training, normal, _ = process(1000, 12, 3)
    for A in training, normal:
        A[np.random.default_rng(1).random(A.shape) < 0.1] = np.nan
    assert 0.003 < eckart.reduce(training, 3).model.outliers(normal).flagged.mean() < 0.025


def test_a_model_of_format_version_2_monitors_too():
    model = eckart.load(SAVED / "table-model-2.npz")
    middle = model.expand([[0, 0]])
    assert model.outliers(np.vstack([middle, middle + 50 * np.eye(3)[0]])).flagged.tolist() == [
        False,
        True,
    ]
