"""What a Decomposition can do."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from matrices import counts, decaying
from numpy.testing import assert_allclose

import eckart

A = decaying(30, 8) * np.arange(1, 9) + 100


@pytest.fixture
def result():
    return eckart.svd(A, 4, center=True, scale=True)


def test_preprocessing_is_reported_and_undone(result):
    assert_allclose(result.mean, A.mean(axis=0))
    assert_allclose(result.scale, A.std(axis=0, ddof=1))
    assert_allclose(eckart.svd(A, center=True, scale=True).reconstruct(), A)
    assert_allclose(result.expand(result.project(A)), result.reconstruct())
    assert_allclose(result.expand(result.project(A[3].tolist())), result.reconstruct()[3])
    assert eckart.svd(A).mean is None


def test_energy_and_error(result):
    M = (A - result.mean) / result.scale
    distance = np.linalg.norm(M - result.scores @ result.Vt)
    assert result.frobenius_error == pytest.approx(distance)
    assert result.error == pytest.approx(distance / np.linalg.norm(M))
    assert_allclose(result.cumulative_energy, np.cumsum(result.s**2) / np.sum(M**2))


def test_residuals_are_those_of_the_returned_factors():
    U, s, Vt = result = eckart.svd(counts(), 20)
    measured = np.linalg.norm(counts().T @ U - Vt.T * s, axis=0) / s
    assert_allclose(result.residuals, measured, rtol=1e-6)


def test_truncate_is_the_lower_rank(result):
    lower, direct = result.truncate(2), eckart.svd(A, 2, center=True, scale=True)
    assert_allclose(lower.reconstruct(), direct.reconstruct())
    assert lower.error == pytest.approx(direct.error)
    assert not np.shares_memory(lower.U, result.U)


def test_it_cannot_be_changed(result):
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.s = None


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda r: r.truncate(5), "from 0 to 4"),
        (lambda r: r.truncate(1.5), "whole number"),
        (lambda r: r.term(4), "from 0 to 3"),
        (lambda r: r.project(A[:, :3]), "3 columns.*had 8"),
        (lambda r: r.project([[np.nan] * 8]), "row 0, column 0.*NaN"),
        (lambda r: r.expand(np.ones((2, 3))), "rank is 4"),
    ],
)
def test_misuse(result, misuse, message):
    with pytest.raises(eckart.InputError, match=message):
        misuse(result)


def test_frames_are_matched_by_column_name():
    frame = pd.DataFrame(A, columns=list("abcdefgh"))
    result = eckart.svd(frame, 3)
    assert_allclose(result.project(frame[list("hgfedcba")]), result.scores)
    with pytest.raises(eckart.InputError, match="no column 'c'"):
        result.project(frame.rename(columns={"c": "z"}))


def test_summary(result):
    assert repr(result).startswith("Rank-4 decomposition of a 30 x 8 matrix (float64, centred")
    lines = repr(eckart.svd(np.diag([4, 2, 1]), 2)).splitlines()
    assert lines[:4] == [
        "Rank-2 decomposition of a 3 x 3 matrix (float64)",
        "  singular values   4, 2",
        "  energy kept       95.24% (relative error 0.218)",
        "  largest residual  0.0e+00 (tol 0.001)",
    ]
    assert lines[4].startswith("  method            exact, ")
