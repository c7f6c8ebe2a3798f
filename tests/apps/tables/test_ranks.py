"""Choosing a table's rank."""

import numpy as np
import pytest

import eckart

PLANTED = [(10, 3, 0.2), (100, 5, 1), (60, 6, 1e-3), (700, 4, 2)]


@pytest.mark.parametrize(("columns", "rank", "sigma"), PLANTED)
def test_a_planted_rank_is_found(columns, rank, sigma, plant):
    assert eckart.reduce(plant(800, columns, rank).noisy(sigma)).rank == rank


@pytest.mark.parametrize(("columns", "rank", "sigma"), PLANTED)
def test_an_energy_takes_the_lowest_rank_that_holds_it(columns, rank, sigma, plant):
    reduction = eckart.reduce(plant(800, columns, rank).noisy(sigma), energy=0.6)
    shares = reduction.explained_variance_ratio
    assert shares[:-1].sum() < 0.6 <= shares.sum()
    assert reduction.reason == "It is the lowest that holds 60% of the variance."


def test_two_components_of_pure_noise_are_kept_for_the_plots():
    reduction = eckart.reduce(np.random.default_rng(0).normal(size=(800, 50)))
    assert reduction.rank == 2
    assert reduction.reason == (
        "No component stands above the noise, by Gavish and Donoho's threshold. "
        "At least 2 are kept, for the plots."
    )


def test_a_narrow_table_keeps_what_is_above_average():
    noise = np.random.default_rng(0).normal(size=(50, 12))
    above_average = (np.linalg.eigvalsh(np.corrcoef(noise.T)) > 1).sum()
    reduction = eckart.reduce(noise)
    assert reduction.rank == above_average
    assert reduction.reason.endswith("(Kaiser's rule).")


def test_faint_components_above_the_noise_are_dropped(plant):
    A = plant(400, 60, rank=20, decay=0.7).noisy(0.05)
    reduction = eckart.reduce(A, scale=False)
    assert reduction.rank == eckart.svd(A, energy=0.99, center=True).rank
    assert reduction.reason.endswith("add under 1% to the variance.")


def test_faint_components_before_a_cliff_are_kept(plant):
    A = plant(400, 60, rank=12, decay=0.7).noisy(1e-4)
    assert eckart.svd(A, energy=0.99, center=True).rank < 12
    assert eckart.reduce(A, scale=False).rank == 12
