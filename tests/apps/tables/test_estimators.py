"""PCA and TruncatedSVD, beside scikit-learn's."""

import pickle

import numpy as np
import pandas as pd
import pytest
from folders import SAVED
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pickles import through_pickle
from places import to_numpy
from scipy import sparse
from sklearn import decomposition
from sklearn.datasets import load_digits
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import eckart
from eckart import PCA, TruncatedSVD

DIGITS = load_digits().data
ATTRIBUTES = ["components_", "singular_values_", "explained_variance_", "explained_variance_ratio_"]
BOTH = pytest.mark.parametrize("ours", [PCA, TruncatedSVD])


def exact_peer(ours, k, **options):
    if ours is PCA:
        return decomposition.PCA(k, svd_solver="full", **options)
    return decomposition.TruncatedSVD(k, algorithm="arpack")


def graded(m, n, seed=0, offset=0.0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(m, n)) * 0.9 ** np.arange(n) @ rng.normal(size=(n, n)) + offset


@parametrize_with_checks([PCA(), PCA(whiten=True), PCA(0.9), TruncatedSVD(1), TruncatedSVD("auto")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@BOTH
@given(st.integers(6, 60), st.integers(5, 20), st.integers(1, 3), st.sampled_from([0, 3, 1e3]))
def test_same_as_scikit_learn(ours, m, n, k, offset):
    X = graded(m, n, m * n, offset)
    fitted, peer = ours(k), exact_peer(ours, k).fit(X)
    scores = fitted.fit_transform(X)
    for name in ATTRIBUTES + ["mean_", "noise_variance_"] * (ours is PCA):
        assert_allclose(getattr(fitted, name), getattr(peer, name), 1e-6, 1e-7, err_msg=name)
    assert_allclose(scores, peer.transform(X), atol=1e-6)
    assert_allclose(fitted.transform(X), scores, atol=1e-8)


@BOTH
@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_matrix, sparse.coo_array])
def test_an_exact_solver_gives_full_precision_on_large_input(ours, kind):
    X = np.random.default_rng(0).poisson(0.05, (1200, 500)).astype(float)
    exact = {"svd_solver" if ours is PCA else "algorithm": "arpack"}
    values = np.linalg.svd(X - X.mean(axis=0) * (ours is PCA), compute_uv=False)[:5]
    fitted = ours(5, tol=0.5, **exact).fit(kind(X))
    assert fitted.residuals_.max() < 1e-12
    assert_allclose(fitted.singular_values_, values, 1e-12)
    careless = ours(5, tol=0.5, n_oversamples=1, random_state=np.random.RandomState(1))
    assert careless.fit(kind(X)).residuals_.max() <= 1e-3


@settings(max_examples=40)
@given(
    st.sampled_from([0, 2, 1e5]),
    st.sampled_from([1, 0.8, 0.3]),
    st.sampled_from([3, 20, 0.9, None]),
    st.sampled_from("fd"),
    st.sampled_from("CF"),
)
def test_fitting_many_short_rows_agrees_with_the_engine(mean, decay, wanted, dtype, order):
    X = np.random.default_rng(0).normal(size=(30_000, 20)) * decay ** np.arange(20) + mean
    X = X.astype(dtype, order=order)
    fitted = PCA(wanted).fit(X)
    whole, k = eckart.svd(X, center=True, method="exact"), fitted.n_components_
    rounding = 200 * np.finfo(dtype).eps * whole.s[0]
    assert_allclose(fitted.singular_values_, whole.s[:k], rtol=1e-4, atol=rounding)
    assert_allclose(fitted.explained_variance_ratio_.cumsum(), whole.cumulative_energy[:k], 1e-4)
    assert_allclose(fitted.transform(X).std(axis=0), whole.scores[:, :k].std(axis=0), 1e-3, 1e-5)


@BOTH
def test_values_that_their_squares_would_lose(ours):
    X = graded(200, 10) @ np.diag(np.logspace(0, -11, 10))
    assert_allclose(ours(9).fit(X).singular_values_, eckart.svd(X, 9, center=ours is PCA).s, 1e-4)


@BOTH
def test_another_number_of_columns_is_refused(ours):
    with pytest.raises(ValueError, match=r"X has 63 features.*expecting 64"):
        ours(2).fit(DIGITS).transform(DIGITS[:, 1:])


def test_digits():
    shares = TruncatedSVD(16).fit(DIGITS).explained_variance_ratio_.cumsum()
    assert shares[[1, 15]].round(3).tolist() == [0.178, 0.848]
    whole = PCA().fit(DIGITS)
    assert_allclose(whole.inverse_transform(whole.transform(DIGITS)), DIGITS, atol=1e-9)
    assert_allclose(whole.components_ @ whole.components_.T, np.eye(64), atol=1e-13)


@BOTH
@pytest.mark.parametrize("X", [DIGITS, graded(3000, 200, offset=5)], ids=["small", "large"])
def test_a_share_of_the_variance(ours, X):
    shares = ours(0.9).fit(X).explained_variance_ratio_.cumsum()
    assert shares[-2] < 0.9 < shares[-1]


@BOTH
def test_auto_finds_the_signal_and_keeps_at_least_one(ours):
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(300, 60))
    X = noise + rng.normal(size=(300, 4)) @ rng.normal(size=(4, 60))
    assert ours("auto").fit_transform(X).shape == (300, 4)
    assert ours("auto").partial_fit(X[:150]).partial_fit(X[150:]).n_components_ == 4
    assert ours("auto").fit_transform(noise).shape == (300, 1)


@pytest.mark.parametrize("seed", range(8))
def test_mle_agrees_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(80, 15)) * (1 + 3 * 0.6 ** np.arange(15))
    assert PCA("mle").fit(X).n_components_ == decomposition.PCA("mle").fit(X).n_components_


@BOTH
@pytest.mark.parametrize("rows", [400, 12_000])
def test_a_large_mean_in_single_precision(ours, rows):
    X = graded(rows, 50, offset=1e4).astype(np.float32)
    fitted, peer = ours(3).fit(X), exact_peer(ours, 3).fit(X.astype(float))
    assert fitted.components_.dtype == fitted.transform(X).dtype == np.float32
    assert_allclose(fitted.explained_variance_ratio_, peer.explained_variance_ratio_, 5e-3)


@BOTH
@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("k", [8, 0.8])
def test_partial_fit_nearly_equals_fit(ours, kind, k):
    stepwise, once = ours(k), ours(k).fit(DIGITS)
    for part in np.split(DIGITS, [200, 201, 500, 1200]):
        stepwise.partial_fit(kind(part))
    assert stepwise.n_samples_seen_ == len(DIGITS)
    for name in ATTRIBUTES:
        assert_allclose(getattr(stepwise, name), getattr(once, name), 2e-3, 5e-3, err_msg=name)
    assert (
        abs(stepwise.singular_values_ - once.singular_values_).max() <= stepwise.info_.error_bound
    )


@BOTH
def test_frames_pipelines_pickles_and_files(ours, tmp_path):
    frame = pd.DataFrame(graded(40, 5), columns=list("abcde"), index=range(100, 140))
    pipeline = make_pipeline(StandardScaler(), ours(2)).set_output(transform="pandas")
    scores = pipeline.fit_transform(frame)
    assert list(scores.columns) == [f"{ours.__name__.lower()}{i}" for i in range(2)]
    assert scores.index[0] == 100
    assert_allclose(through_pickle(pipeline).transform(frame), scores, atol=1e-12)
    fitted = ours(2).fit(frame)
    fitted.save(tmp_path / "a.npz")
    loaded = eckart.load(tmp_path / "a.npz")
    assert (type(loaded), loaded.get_params()) == (ours, fitted.get_params())
    assert_array_equal(loaded.transform(frame), fitted.transform(frame))
    assert_allclose(loaded.partial_fit(frame).components_, fitted.partial_fit(frame).components_)
    with pytest.raises(ValueError, match="feature names"):
        loaded.transform(frame[list("edcba")])


def test_format_version_2_opens():
    saved = eckart.load(SAVED / "estimator-2.npz")
    assert_allclose(saved.transform(pd.DataFrame({"x": [4], "y": [5]})), [[26**0.5 / 2]])


@BOTH
def test_the_model_keeps_no_rows(ours):
    assert len(pickle.dumps(ours(10).fit(graded(20_000, 30)))) < 20_000


def test_edited_components_are_used():
    pca = PCA(2).fit(DIGITS)
    before = pca.transform(DIGITS)
    pca.components_ = pca.components_[::-1] * -1
    assert_allclose(pca.transform(DIGITS), -before[:, ::-1], atol=1e-10)


@BOTH
def test_input_that_lives_elsewhere(ours, place, no_shortcuts):
    X = graded(600, 30, offset=2)
    fitted = ours(3)
    scores = fitted.fit_transform(place(X))
    peer = exact_peer(ours, 3).fit(X)
    assert_allclose(fitted.explained_variance_ratio_, peer.explained_variance_ratio_, 1e-4)
    for found in (scores, fitted.transform(place(X))):
        assert_allclose(to_numpy(found), peer.transform(X), atol=2e-2)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (PCA(65), "from 0 to 64"),
        (PCA(2.0), "whole number"),
        (TruncatedSVD("mle"), "or 'auto'"),
        (PCA(svd_solver="fast"), "not one of"),
        (TruncatedSVD(tol=-1), "0 or more"),
    ],
)
def test_bad_parameters(estimator, message):
    with pytest.raises(eckart.InputError, match=message):
        estimator.fit(DIGITS)
