"""A table gives one result, however it is kept."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import eckart

SAVERS = {
    "continental": lambda frame, path: frame.to_csv(
        path, sep=";", decimal=",", encoding="cp1252", index=False
    ),
    "utf-16": lambda frame, path: frame.to_csv(path, sep="\t", encoding="utf-16", index=False),
    "gzip with an index": lambda frame, path: frame.to_csv(path, compression="gzip"),
    "more labels": lambda frame, path: frame.assign(sample_id=range(1, 41), notes="").to_csv(
        path, index=False
    ),
    "title and blank rows": lambda frame, path: path.write_text(
        f"Survey 2024\n\n{frame.to_csv(index=False)},,,,,\n\n", "utf-8"
    ),
    "parquet with an index": lambda frame, path: frame.set_index("town").to_parquet(path),
    "parquet of text": lambda frame, path: frame.astype(str).to_parquet(path),
}

CONVERTERS = {
    "pandas": lambda frame: frame,
    "indexed": lambda frame: frame.set_index("town"),
    "dict of arrays": lambda frame: {name: frame[name].to_numpy() for name in frame},
    "polars": pl.from_pandas,
    "array": lambda frame: frame.drop(columns="town").to_numpy(),
}


def principal_scores(frame):
    numbers = frame[list("abcde")].astype(float)
    return eckart.svd(numbers, 2, center=True, scale=True).scores


def assert_is_reduction_of(reduction, frame):
    assert reduction.columns == list("abcde")
    assert reduction.labels["town"] == frame.town.tolist()
    assert_allclose(reduction.scores, principal_scores(frame), atol=1e-10)


@pytest.mark.parametrize("way", SAVERS)
def test_every_way_of_saving_gives_one_result(way, frame, tmp_path):
    SAVERS[way](frame, tmp_path / "table")
    assert_is_reduction_of(eckart.reduce(tmp_path / "table"), frame)


def test_a_workbook(frame, save_workbook, tmp_path):
    save_workbook(tmp_path / "table")
    assert_is_reduction_of(eckart.reduce(tmp_path / "table"), frame)


@pytest.mark.parametrize("kind", CONVERTERS)
def test_tables_in_memory(kind, frame):
    table = CONVERTERS[kind](frame)
    reduction = eckart.reduce(table)
    assert_allclose(reduction.scores, principal_scores(frame), atol=1e-10)
    assert_allclose(reduction.apply(table), principal_scores(frame), atol=1e-10)


@given(order=st.permutations(range(7)), indexed=st.booleans())
def test_a_frame_of_mixed_types_in_any_order(order, indexed, frame):
    types = {"a": "float32", "b": "int16", "c": "Float64", "d": "float64", "e": "float64"}
    mixed = frame.round().astype(types).assign(user_id=2**60 + np.arange(40))
    shuffled = mixed.iloc[:, list(order)]
    reduction = eckart.reduce(shuffled.set_index("town") if indexed else shuffled, 2)
    assert reduction.columns == [name for name in shuffled if name in types]
    assert reduction.labels["user_id"][:2] == [str(2**60), str(2**60 + 1)]
    assert_allclose(reduction.scores, principal_scores(mixed), atol=1e-9)


def test_long_identifiers_and_late_values_survive_a_table_in_pieces(survey, tmp_path, monkeypatch):
    monkeypatch.setattr("eckart._io.tables.files.PIECE_BYTES", 1000)
    table = survey(5000).assign(town="Ash", id=[str(10**18 + i) for i in range(5000)])
    table.loc[4000, ["town", "late", "a"]] = ["São Paulo é", 3.5, np.nan]
    table.loc[4500, "late"] = 4.5
    table.to_csv(tmp_path / "table.csv", index=False, encoding="cp1252")

    reduction = eckart.reduce(tmp_path / "table.csv")
    assert any("at most 2 of 5,000 rows: column 'late'" in note for note in reduction.notes)
    reduction.save_scores(tmp_path / "scores.csv")
    scores = pd.read_csv(tmp_path / "scores.csv", dtype=str)
    pd.testing.assert_frame_equal(scores[["town", "id"]], table[["town", "id"]])


@pytest.mark.parametrize("mark", ["-99", -99, ["-99"]])
def test_one_mark_is_not_read_letter_by_letter(mark, frame):
    frame.loc[:1, "a"] = [-99, 9]
    note = "Filled 1 missing cell (0.5% of all) in column 'a', from a low-rank fit to the rest."
    assert note in eckart.reduce(frame, missing=mark).notes
