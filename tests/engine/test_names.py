"""The names of rows and columns, and the notes from reading, reach the results."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from folders import SAVED
from matrices import decaying
from numpy.testing import assert_allclose
from pickles import through_pickle

import eckart
from eckart._cli.main import main

A = decaying(12, 4) + np.arange(4)
ROWS = [f"r{i}" for i in range(len(A))]
FRAME = pd.DataFrame(A, index=ROWS, columns=list("abcd"))


@pytest.fixture
def csv(tmp_path):
    def written(frame, name="table.csv"):
        frame.to_csv(tmp_path / name, index_label="sample")
        return tmp_path / name

    return written


@pytest.mark.parametrize("fit", [eckart.svd, eckart.denoise, eckart.complete])
def test_names_and_notes_reach_the_result(fit, csv):
    of_frame = fit(FRAME)
    assert (of_frame.row_names, of_frame.column_names, of_frame.notes) == (ROWS, list("abcd"), [])
    of_file = fit(csv(FRAME))
    assert of_file.column_names == list("abcd")
    [note] = [note for note in of_file.notes if "sample" in note]
    assert note in repr(of_file)
    bare = fit(A)
    assert (bare.row_names, bare.column_names, bare.notes) == (None, None, [])


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        (pd.RangeIndex(2), None),
        (pd.RangeIndex(5, 7), ["5", "6"]),
        (pd.Index(["x", None]), ["x", ""]),
        (pd.date_range("2020-01-01", periods=2), ["2020-01-01", "2020-01-02"]),
        (pd.MultiIndex.from_tuples([("x", 1), ("y", 2)]), ["x, 1", "y, 2"]),
    ],
)
def test_kinds_of_index(index, expected):
    assert eckart.svd(pd.DataFrame(np.eye(2), index=index)).row_names == expected


def test_the_index_of_other_frames():
    dask_frame = pytest.importorskip("dask.dataframe").from_pandas(FRAME, 2, sort=False)
    assert eckart.svd(pa.table(FRAME)).row_names == ROWS
    assert eckart.svd(dask_frame, 2).row_names == ROWS


def test_they_survive(csv, tmp_path):
    result = eckart.svd(csv(FRAME), 3).update(FRAME[:2]).update(A[0])
    assert result.row_names[-3:] == ["r0", "r1", ""]
    assert len(result.row_names) == result.shape[0]
    result.save(tmp_path / "a.npz")
    for copy in (result.truncate(1), through_pickle(result), eckart.load(tmp_path / "a.npz")):
        assert copy.row_names == result.row_names
        assert copy.column_names == list("abcd")
        assert copy.notes == result.notes != []


def test_format_version_3_opens():
    saved = eckart.load(SAVED / "decomposition-3.npz")
    assert (saved.row_names, saved.column_names) == (["p", "q"], ["x", "y"])
    assert saved.notes == ["A note."]
    assert_allclose(saved.s, [6.7082, 2.2361], atol=1e-4)


@pytest.mark.parametrize("streamed", [False, True])
def test_the_columns_of_a_file_are_matched_by_name(streamed, csv, request):
    result = eckart.svd(FRAME, 2, center=True)
    expected = result.update(A).s
    if streamed:
        request.getfixturevalue("no_shortcuts")
    shuffled = csv(FRAME[list("dbca")].assign(more=A[:, 0] ** 2))
    assert_allclose(result.project(shuffled), result.scores, atol=1e-9)
    assert_allclose(result.update(shuffled).s, expected)
    with pytest.raises(eckart.InputError, match="no column 'a'"):
        result.project(csv(FRAME.rename(columns={"a": "z"})))


def test_columns_without_names_are_matched_by_position(csv):
    for unnamed in (A, pd.DataFrame(A)):
        result = eckart.svd(unnamed, 2)
        assert_allclose(result.project(csv(FRAME)), result.scores, atol=1e-9)


def test_repeated_names_are_never_guessed_at():
    result = eckart.svd(FRAME.set_axis(list("aabc"), axis=1), 2)
    assert result.column_names == list("aabc")
    assert_allclose(result.project(FRAME.set_axis(list("aabc"), axis=1)), result.scores)
    with pytest.raises(eckart.InputError, match="2 columns are named 'a'"):
        result.project(FRAME.set_axis(list("baac"), axis=1))


def test_an_estimator_matches_files_and_dask_frames(csv, tmp_path):
    dask_frame = pytest.importorskip("dask.dataframe").from_pandas(
        FRAME[list("dcba")], 1, sort=False
    )
    pca = eckart.PCA(2).fit(csv(FRAME))
    assert list(pca.feature_names_in_) == list("abcd")
    expected = pca.transform(FRAME)
    for rows in (csv(FRAME[list("dcba")]), dask_frame):
        assert_allclose(np.asarray(pca.transform(rows)), expected, atol=1e-9)
    assert_allclose(pca.partial_fit(dask_frame).mean_, A.mean(axis=0))
    pca.save(tmp_path / "pca.npz")
    assert eckart.load(tmp_path / "pca.npz").notes_ == pca.notes_ != []
    with np.load(tmp_path / "pca.npz") as saved:
        assert "row_names" not in saved


def test_the_command_gives_each_note_once(csv, capsys):
    assert main(["svd", str(csv(FRAME))]) == 0
    printed = capsys.readouterr()
    assert "sample" not in printed.out
    assert main(["svd", str(csv(FRAME)), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["notes"] == printed.err.splitlines()


def test_a_masked_dask_array_keeps_its_mask(no_shortcuts):
    exact = np.outer(np.arange(1.0, 9), [1, 2, 3, 4])
    masked = np.ma.masked_equal(np.where(exact == 32, -999, exact), -999)
    lazy = pytest.importorskip("dask.array").from_array(masked, (4, 2), asarray=False)
    for fit in (eckart.svd, eckart.denoise, lambda A: eckart.svd(A, method="exact")):
        with pytest.raises(eckart.InputError, match="masked"):
            fit(lazy)
    assert_allclose(np.asarray(eckart.complete(lazy).reconstruct()), exact, atol=0.01)
