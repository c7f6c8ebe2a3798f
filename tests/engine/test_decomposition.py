"""What a Decomposition can do, and that saved ones keep opening."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from folders import SAVED
from matrices import counts, decaying
from numpy.testing import assert_allclose, assert_array_equal
from pickles import through_pickle
from scipy.sparse.linalg import aslinearoperator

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
    assert len(repr(result).splitlines()) == 5


def test_save_and_load(result, tmp_path):
    result.save(tmp_path / "saved")
    assert [path.name for path in tmp_path.iterdir()] == ["saved"]
    with np.load(tmp_path / "saved", allow_pickle=False) as plain:
        assert_array_equal(dict(plain)["Vt"], result.Vt)
    for copy in (eckart.load(tmp_path / "saved"), through_pickle(result)):
        assert (copy.info, copy.error) == (result.info, result.error)
        assert_array_equal(copy.project(A), result.project(A))
        assert_array_equal(copy.residuals, result.residuals)


def test_format_version_1_opens():
    saved = eckart.load(SAVED / "decomposition-1.npz")
    assert_allclose(saved.mean, [3, 4, 4])
    assert_allclose(saved.s, [2.4215, 1.6114], atol=1e-4)
    assert saved.info.method == "exact"
    frame = pd.DataFrame({"z": [4], "y": [1], "x": [3]})
    assert_allclose(saved.project(frame), saved.scores[:1])


def test_an_unmeasured_norm_is_refused_after_loading(tmp_path):
    eckart.svd(aslinearoperator(counts()), 2).save(tmp_path / "a.npz")
    with pytest.raises(eckart.InputError, match="never measured"):
        _ = eckart.load(tmp_path / "a.npz").error


def test_files_that_do_not_load(result, tmp_path):
    path = tmp_path / "a.npz"
    result.save(path)
    whole = path.read_bytes()
    with np.load(path) as saved:
        np.savez(tmp_path / "newer.npz", **{**saved, "format_version": 99})
    np.savez(tmp_path / "foreign.npz", U=A)
    path.write_bytes(whole[:-40])
    expected = {"a": "cut off", "newer": "version 99", "foreign": "not saved by", "no": "No such"}
    for name, message in expected.items():
        with pytest.raises(eckart.InputError, match=message):
            eckart.load(tmp_path / f"{name}.npz")


def test_a_failed_save_keeps_the_old_file(result, tmp_path, monkeypatch):
    def disk_full(file, *_, **__):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    path = tmp_path / "a.npz"
    path.write_text("precious")
    monkeypatch.setattr(np.lib.format, "write_array", disk_full)
    with pytest.raises(eckart.InputError, match="No space left"):
        result.save(path)
    assert path.read_text() == "precious"
    assert list(tmp_path.iterdir()) == [path]
