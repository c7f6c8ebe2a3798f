"""Workbooks, JSON, Parquet and Delta tables, which join the way of text further along."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from table_text import TOWNS, A

import eckart

FRAME = pd.DataFrame(A, columns=list("abcd"))


def analysed(source):
    return eckart.reduce(source, energy=1.0).decomposition.reconstruct()


def test_merged_cells(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["Survey of towns"])
    sheet.append(["coast", "town", "x", None, "y"])
    sheet.append([None, None, "lo", "hi", "lo", "hi"])
    for number, values in enumerate(A.tolist()):
        sheet.append([{0: "east", 6: "west"}.get(number), TOWNS[number], *values])
    for cells in ["A1:F1", "A2:A3", "B2:B3", "C2:D2", "E2:F2", "A4:A9", "A10:A15", "C4:C5"]:
        sheet.merge_cells(cells)
    book.save(tmp_path / "t.xlsx")

    reduction = eckart.reduce(tmp_path / "t.xlsx")
    assert reduction.columns == ["x lo", "x hi", "y lo", "y hi"]
    assert reduction.labels == {"coast": ["east"] * 6 + ["west"] * 6, "town": TOWNS}
    assert_allclose(analysed(tmp_path / "t.xlsx")[:3, 0], A[[0, 0, 2], 0])


JSON = {
    "rows": json.dumps(A.tolist()),
    "rows under names": json.dumps([list("abcd"), *A.tolist()], indent=2),
    "a row on each line": "\n".join(map(json.dumps, A.tolist())),
    "lists": json.dumps(FRAME.to_dict("list")),
    "records beside facts": json.dumps({"count": 12, "rows": FRAME.to_dict("records")}),
    "vectors": json.dumps([{"town": "Ash", "vector": vector} for vector in A.tolist()]),
    "a record on each line": FRAME.to_json(orient="records", lines=True),
    **{way: FRAME.to_json(orient=way) for way in ("split", "index", "columns", "table")},
}


@pytest.mark.parametrize("name", JSON)
def test_json(name, read):
    assert_array_equal(read(JSON[name]), A)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[" * 100_000 + "]" * 100_000, "nested too deeply"),
        (JSON["rows under names"][:-40], "Line .* is not JSON"),
        (json.dumps({"train": A.tolist(), "test": A.tolist()}), "'train', 'test'.*--key"),
        ("[[1, 2, 3], [4, 5], [7, 8, 9]]", "has 2 cell"),
    ],
    ids=range(4),
)
def test_json_that_is_refused(text, message, read):
    with pytest.raises(eckart.InputError, match=message):
        read(text)


@pytest.mark.parametrize("kind", [pa.list_(pa.float64()), pa.list_(pa.float64(), 4)])
def test_a_column_of_vectors(kind, tmp_path):
    table = pa.table({"town": TOWNS, "vector": pa.array(A.tolist(), kind)})
    pq.write_table(table, tmp_path / "t.parquet")
    result = eckart.svd(tmp_path / "t.parquet")
    assert_allclose(result.reconstruct(), A)
    assert (result.row_names, result.column_names[1]) == (TOWNS, "vector[1]")
    assert_allclose(analysed(table.to_pandas()), A)


def test_vectors_of_two_lengths(tmp_path):
    pq.write_table(pa.table({"vector": [*A.tolist(), [1.0]]}), tmp_path / "t.parquet")
    with pytest.raises(eckart.InputError, match="vectors of 4 numbers, but one of 1"):
        eckart.read_matrix(tmp_path / "t.parquet")


def test_partitions_are_labels_and_parts_keep_their_order(tmp_path):
    for number in range(12):
        folder = tmp_path / f"year={2020 + number // 11}" / "site=New%20Ross"
        folder.mkdir(parents=True, exist_ok=True)
        FRAME[number : number + 1].to_parquet(folder / f"part-{number}.parquet", index=False)
    (tmp_path / "README.md").write_text("Our data")
    assert_array_equal(eckart.read_matrix(tmp_path), A)
    labels = eckart.reduce(tmp_path).labels
    assert labels == {"year": ["2020"] * 11 + ["2021"], "site": ["New Ross"] * 12}


def delta_table(folder, *commits):
    (folder / "_delta_log").mkdir()
    for name, rows in {"old": FRAME * 2, "top": FRAME[:5], "a b": FRAME[5:]}.items():
        rows.to_parquet(folder / f"{name}.parquet", index=False)
    for version, actions in enumerate(commits):
        log = folder / "_delta_log" / f"{version:020}.json"
        log.write_text("".join(json.dumps(action) + "\n" for action in actions))
    return folder


def test_a_delta_table_has_only_its_live_files(tmp_path):
    first = [{"add": {"path": "old.parquet"}}, {"add": {"path": "top.parquet"}}]
    second = [{"remove": {"path": "old.parquet"}}, {"add": {"path": "a%20b.parquet"}}]
    assert_array_equal(eckart.read_matrix(delta_table(tmp_path, first, second)), A)


@pytest.mark.parametrize(
    "added",
    [{"path": "top.parquet", "deletionVector": {"cardinality": 2}}, {"path": "../x.parquet"}],
)
def test_a_delta_table_that_needs_more_than_its_folder(added, tmp_path):
    with pytest.raises(eckart.InputError, match="plain Parquet"):
        eckart.read_matrix(delta_table(tmp_path, [{"add": added}]))


@pytest.mark.parametrize("columns", [4, 300])
def test_parquet_beyond_memory_keeps_single_precision(columns, tmp_path):
    values = np.random.default_rng(0).normal(size=(600_000 // columns, columns)).astype("f")
    pd.DataFrame(values).add_prefix("x").assign(town="Ash").to_parquet(tmp_path / "t.parquet")
    stored = eckart.read_matrix(tmp_path / "t.parquet", memory="2MB")
    assert_array_equal(stored.load(), values, strict=True)
