"""Saved decompositions keep opening, and a save never loses data."""

import numpy as np
import pandas as pd
import pytest
from folders import SAVED
from matrices import counts, decaying
from numpy.testing import assert_allclose, assert_array_equal
from pickles import through_pickle
from scipy.sparse.linalg import aslinearoperator

import eckart

A = decaying(30, 8) + 100


@pytest.fixture
def result():
    return eckart.svd(A, 4, center=True, scale=True)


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
