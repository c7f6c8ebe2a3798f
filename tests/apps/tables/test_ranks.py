"""Choosing a table's rank."""

import numpy as np
import pytest
from factor_tables import parallel_analysis, simulated_tables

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


@pytest.mark.parametrize("columns", [5, 12, 30, 31, 200])
def test_two_components_of_pure_noise_are_kept_for_the_plots(columns):
    reduction = eckart.reduce(np.random.default_rng(0).normal(size=(300, columns)))
    assert reduction.rank == 2
    assert reduction.reason == (
        "No component holds more than noise would, by parallel analysis. "
        "At least 2 are kept, for the plots."
    )


def test_the_rank_is_right_more_often_than_by_parallel_analysis():
    rng = np.random.default_rng(0)
    ours = theirs = 0
    for A, factors in simulated_tables(rng, count=70, widths=(6, 12, 30, 60)):
        ours += eckart.reduce(A).rank == max(factors, 2)
        theirs += max(parallel_analysis(A, rng), 2) == max(factors, 2)
    assert ours > theirs > 40


def test_columns_of_unequal_noise_are_no_components():
    rng = np.random.default_rng(0)
    A = rng.normal(size=(500, 3)) @ rng.normal(size=(3, 16))
    noise = rng.normal(size=A.shape) * np.r_[1, 1, np.full(14, 0.1)]
    assert eckart.reduce(A + noise).rank == 3


def test_faint_components_before_a_cliff_are_kept(plant):
    A = plant(400, 60, rank=12, decay=0.7).noisy(1e-4)
    assert eckart.svd(A, energy=0.99, center=True).rank < 12
    assert eckart.reduce(A, scale=False).rank == 12
