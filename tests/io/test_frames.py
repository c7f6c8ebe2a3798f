"""Frames of every library give the same numbers, names and labels."""

import subprocess
import sys
from datetime import date
from decimal import Decimal

import dask.dataframe as dd
import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import eckart
from eckart._io import frames
from eckart._io.dialect import Dialect
from eckart._io.tabular import read_table

LIBRARIES = {
    "pandas": lambda frame: frame,
    "nullable": lambda frame: frame.convert_dtypes(),
    "polars": pl.from_pandas,
    "lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "arrow": pa.Table.from_pandas,
    "dask": lambda frame: dd.from_pandas(frame, npartitions=2),
    "narwhals": nw.from_native,
}
WITH_INDEX = ["pandas", "arrow", "dask", "narwhals"]
NAMES = list("abcde")


def low_rank_frame():
    rng = np.random.default_rng(0)
    values = rng.standard_normal((30, 2)) @ rng.standard_normal((2, 5))
    return pd.DataFrame(values + rng.standard_normal((30, 5)) / 100, columns=NAMES)


FRAME = low_rank_frame()
MATRIX = FRAME.to_numpy()


@pytest.fixture(params=LIBRARIES)
def convert(request):
    """A function from a pandas frame to each library's."""
    return LIBRARIES[request.param]


def as_table(source):
    return read_table(source, Dialect(), choose=lambda found: found.text)


def texts_of(table):
    return {name: column.to_pylist() for name, column in table.labels.items()}


@st.composite
def mixed_frames(draw):
    """Columns of floats, integers and booleans, with names of any spelling."""
    height = draw(st.integers(2, 6))
    names = draw(st.lists(st.text("ab 1é*^$", min_size=1), min_size=1, max_size=4, unique=True))
    kinds = [st.floats(-1e6, 1e6, allow_subnormal=False), st.integers(-999, 999), st.booleans()]
    columns = {}
    for name in names:
        entries = draw(st.sampled_from(kinds))
        columns[name] = draw(st.lists(entries, min_size=height, max_size=height))
    return pd.DataFrame(columns)


@settings(max_examples=25)
@given(mixed_frames())
def test_every_library_gives_the_same_decomposition(frame):
    expected = eckart.svd(frame.to_numpy(float)).reconstruct()
    for convert in LIBRARIES.values():
        other = convert(frame)
        assert frames.column_names(other) == list(frame.columns)
        assert_array_equal(frames.frame_as_numbers(other), frame.to_numpy(float))
        assert_allclose(eckart.svd(other).reconstruct(), expected, atol=1e-8)


def test_svd_and_project(convert):
    expected = eckart.svd(MATRIX, 2, center=True)
    result = eckart.svd(convert(FRAME), 2, center=True)
    assert_allclose(result.s, expected.s)
    assert_allclose(result.project(convert(FRAME)), expected.scores, atol=1e-12)
    assert_allclose(result.project(FRAME[NAMES[::-1]]), expected.scores, atol=1e-12)


def test_reduce(convert):
    towns = [f"town {i}" for i in range(len(FRAME))]
    labelled = FRAME.assign(town=towns)
    reduction = eckart.reduce(convert(labelled), rank=2)
    assert reduction.columns == NAMES
    assert_allclose(reduction.scores, eckart.reduce(MATRIX, rank=2).scores, atol=1e-12)
    assert texts_of(as_table(convert(labelled))) == {"town": towns}


def test_denoise(convert):
    expected = eckart.denoise(MATRIX)
    result = eckart.denoise(convert(FRAME))
    assert_allclose(result.reconstruct(), expected.reconstruct())
    assert_allclose(result.project(FRAME[NAMES[::-1]]), expected.project(MATRIX))


def test_complete(convert):
    holed = FRAME.copy()
    holed.iloc[3, 1] = np.nan
    expected = eckart.complete(holed.to_numpy(), rank=2)
    result = eckart.complete(convert(holed), rank=2)
    assert_allclose(result.reconstruct(), expected.reconstruct())
    assert_allclose(result.project(FRAME[NAMES[::-1]]), expected.project(MATRIX))


def test_single_precision_is_kept(convert):
    assert frames.frame_as_numbers(convert(FRAME.astype("float32"))).dtype == np.float32


def test_nulls_of_any_type_are_gaps(convert):
    frame = pd.DataFrame({"n": pd.array([1, None]), "b": pd.array([None, True])})
    numbers = frames.frame_as_numbers(convert(frame), gaps=True)
    assert_array_equal(numbers, [[1, np.nan], [np.nan, 1]])


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_decimals_are_numbers(make):
    frame = make({"price": [Decimal("1.5"), None], "count": [2, 3]})
    assert_array_equal(frames.frame_as_numbers(frame, gaps=True), [[1.5, 2], [np.nan, 3]])


@pytest.mark.parametrize("cell", ["Ada", pd.Timestamp(date(2024, 3, 1))])
def test_a_column_that_holds_no_numbers_is_named(cell, convert):
    frame = pd.DataFrame({"x": [1, 2], "other": [cell, cell]})
    with pytest.raises(eckart.InputError, match=r"row 0, column 'other' is .*, not a number"):
        eckart.denoise(convert(frame))


def test_columns_are_selected_by_name(convert):
    selected = frames.select_columns(convert(FRAME), ["c", "a"])
    assert frames.column_names(selected) == ["c", "a"]
    assert_array_equal(frames.frame_as_numbers(selected), MATRIX[:, [2, 0]])


def test_a_column_of_text_is_told_from_one_of_numbers(convert):
    frame = convert(pd.DataFrame({"code": ["007", "008"], "number": [7, 8]}))
    found = [frames.has_text_column(frame, name) for name in ("code", "number", "absent")]
    assert found == [True, False, False]


@pytest.mark.parametrize("library", WITH_INDEX)
@pytest.mark.parametrize(("name", "shown"), [("id", "id"), (None, "1")])
def test_an_index_labels_the_rows_and_is_not_decomposed(library, name, shown):
    index = pd.Index([10, 20, 40], name=name)
    frame = LIBRARIES[library](FRAME[:3].set_axis(index))
    assert frames.column_names(frame) == NAMES
    assert_array_equal(frames.frame_as_numbers(frame), MATRIX[:3])
    table = as_table(frame)
    assert texts_of(table) == {shown: ["10", "20", "40"]}
    assert_array_equal(table.values, MATRIX[:3])


def test_the_row_counts_of_dask_partitions_are_no_labels():
    frame = LIBRARIES["dask"](FRAME).reset_index(drop=True)
    assert as_table(frame).labels == {}


@pytest.mark.usefixtures("no_shortcuts")
def test_a_dask_frame_stays_lazy_in_svd():
    result = eckart.svd(LIBRARIES["dask"](FRAME), 2)
    assert_allclose(result.U.compute(), eckart.svd(MATRIX, 2).U, atol=1e-5)


def test_a_dask_frame_that_does_not_fit_is_not_gathered(monkeypatch):
    monkeypatch.setattr("eckart._base.memory.fits", lambda count, budget: False)
    with pytest.raises(eckart.InputError, match=r"Gathering the Dask frame needs 1\.2 kB"):
        eckart.denoise(LIBRARIES["dask"](FRAME))


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame([[1, True], [2, False]], columns=["x", "x"]),
        pa.table([[1, 2], [True, False]], names=["x", "x"]),
    ],
    ids=["pandas", "arrow"],
)
def test_names_may_repeat(frame):
    assert_array_equal(frames.frame_as_numbers(frame), [[1, 1], [2, 0]])
    assert list(as_table(frame).heading) == ["x", "x (2)"]
    with pytest.raises(eckart.InputError, match="2 columns are named 'x'"):
        frames.select_columns(frame, ["x"])


@pytest.mark.parametrize("library", ["pandas", "dask"])
def test_names_need_not_be_strings(library):
    frame = LIBRARIES[library](pd.DataFrame([[1, 2], [3, 4]], columns=[2024, 0]))
    assert frames.column_names(frame) == [2024, 0]
    assert as_table(frame).names == ["2024", "0"]
    assert_array_equal(frames.frame_as_numbers(frames.select_columns(frame, [0])), [[2], [4]])


def test_sparse_columns_stay_sparse():
    frame = pd.DataFrame(np.eye(3)).astype(pd.SparseDtype(float, 0))
    matrix = frames.frame_as_numbers(frame)
    assert sparse.issparse(matrix)
    assert_array_equal(matrix.toarray(), np.eye(3))
    assert_array_equal(frames.frame_as_numbers(frame, gaps=True), np.eye(3))


def test_a_pandas_block_is_not_copied():
    assert np.shares_memory(frames.frame_as_numbers(FRAME), MATRIX)


@pytest.mark.parametrize("other", [MATRIX, [[1]], "a.csv", {"a": [1]}, FRAME["a"], pl.Series([1])])
def test_other_things_are_no_frames(other):
    assert frames.is_frame(other) is False
    assert frames.column_names(other) is None


def test_arrays_and_paths_do_not_import_narwhals(tmp_path):
    FRAME.to_parquet(tmp_path / "a.parquet")
    code = """
import sys, eckart
eckart.svd([[3, 0], [4, 5]]).project([[1, 2]])
eckart.reduce("a.parquet", rank=1)
assert "narwhals" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
