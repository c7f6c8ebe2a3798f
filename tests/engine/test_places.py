"""One promise, wherever the matrix lives."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matrices import counts, decaying, with_spectrum
from numpy.testing import assert_allclose
from places import at_home, to_numpy
from promise import assert_promise, prepared
from scipy import sparse

import eckart

pytestmark = pytest.mark.usefixtures("no_shortcuts")


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("method", ["auto", "lanczos"])
@pytest.mark.parametrize("kind", ["dense", "single", "complex", "csr", "csc"])
def test_centred_and_scaled(place, kind, method, wide):
    if kind in ("csr", "csc"):
        A = sparse.hstack([counts(), 1e6 + decaying(1500, 1)], format=kind)
    else:
        A = decaying(dtype={"dense": "d", "single": "f", "complex": "D"}[kind]) + np.arange(700) % 3
        A = A.astype("f") if kind == "single" else A
    A = A.T if wide else A
    result = eckart.svd(place(A), 8, center=True, scale=True, method=method)
    home = at_home(result)
    assert_promise(prepared(A, True, True), home)
    assert home.U.dtype == A.dtype
    scores = to_numpy(result.project(place(A)))
    assert_allclose(scores, home.scores, atol=300 * np.finfo(A.dtype).eps * home.s[0])


@pytest.mark.parametrize(
    "choice", [{"rank": "auto"}, {"energy": 0.99}, {"error": 1e-9}, {}], ids=str
)
@pytest.mark.parametrize("wide", [False, True])
def test_choosing_the_rank(place, choice, wide):
    A = with_spectrum(*[9000, 60][:: -1 if wide else 1], [9.0, 7, 5, 3])
    result = at_home(eckart.svd(place(A), **choice))
    assert result.rank == (4 if choice else 60)
    assert_promise(A, result)


def test_noise_alone_has_rank_zero(place):
    result = eckart.svd(place(np.random.default_rng(0).standard_normal((9000, 60))), "auto")
    assert (result.rank, result.error, tuple(result.U.shape)) == (0, 1, (9000, 0))


@pytest.mark.parametrize("options", [{"method": "exact"}, {"full_matrices": True}], ids=str)
def test_lapack_on_request(place, options):
    A = decaying(40, 30)
    result = eckart.svd(place(A), **options)
    assert result.info.method == "exact"
    assert_promise(A, at_home(result))


@pytest.mark.parametrize("kind", [np.array, sparse.csr_array])
@pytest.mark.parametrize("wide", [False, True])
def test_a_late_nan_is_named_and_nothing_is_written(place, kind, wide, tmp_path):
    A = decaying()
    A[1090, 695] = np.nan
    where = "row 695, column 1090" if wide else "row 1090, column 695"
    with pytest.raises(eckart.InputError, match=f"{where} .* is NaN"):
        eckart.svd(place(kind(A.T if wide else A)), 5, out=tmp_path / "out.npz")
    assert not [path for path in tmp_path.iterdir() if "matrix" not in path.name]


def test_the_results_methods(place, tmp_path):
    A = decaying(3000, 200) + 5
    result = eckart.svd(place(A), 6, center=True, out=tmp_path / "out.npz")
    home = at_home(result)
    result.truncate(3).save(tmp_path / "three.npz")
    assert_allclose(np.load(tmp_path / "out.npz")["U"], home.U)
    assert_promise(prepared(A, True), eckart.load(tmp_path / "three.npz"))
    assert str(result) == str(home)
    assert type(result.scores) is type(result.term(1)) is type(result.reconstruct())
    assert_allclose(to_numpy(result.term(1)), home.term(1), atol=1e-14)
    assert_allclose(to_numpy(result.reconstruct()), home.reconstruct())
    assert_allclose(result.project(A[7]), home.scores[7], atol=1e-13)
    assert_allclose(result.expand(home.scores[:2]), home.reconstruct()[:2])


@settings(max_examples=25)
@given(
    st.integers(2, 40),
    st.integers(2, 40),
    st.sampled_from([1e-200, 1e-20, 1.0, 1e20, 1e200]),
    st.booleans(),
    st.booleans(),
    st.integers(0, 99),
)
def test_any_small_matrix(place, monkeypatch, rows, columns, size, center, scale, seed):
    monkeypatch.setattr("eckart._engine.sources.disk.BLOCK_BYTES", (0, 1 + 30 * seed))
    rng = np.random.default_rng(seed)
    A = rng.standard_normal((rows, columns)) * (rng.random((rows, columns)) < 0.6)
    A = (A * (rng.random(columns) < 0.8) + rng.choice([0, 0, 3, 1e6], columns)) * size
    given_as = sparse.csr_array(A) if seed % 2 else A
    rank = 1 + seed % min(A.shape)
    result = eckart.svd(place(given_as), rank, center=center, scale=scale, tol=0)
    assert_promise(prepared(A, center, scale), at_home(result))
