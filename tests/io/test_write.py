"""Tables in each format, opened again by other libraries than those that wrote them."""

import bz2
import gzip
import io
import lzma
import os
import tempfile
import tracemalloc

import numpy as np
import openpyxl
import psutil
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from python_calamine import CalamineWorkbook

from eckart import InputError
from eckart._io.write import write_table

COLUMNS = [("town", ["Åre", "Ulm"]), ("x", np.array([1.5, -2]))]
UNPACKERS = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
    ".zst": lambda data: pa.CompressedInputStream(pa.BufferReader(data), "zstd").read(),
}


@pytest.mark.parametrize("packer", UNPACKERS)
def test_compressed_tables(tmp_path, packer):
    def unpacked(ending):
        path = tmp_path / f"t{ending}{packer}"
        write_table(path, COLUMNS)
        return UNPACKERS[packer](path.read_bytes())

    assert unpacked(".csv").decode() == '"town","x"\n"Åre",1.5\n"Ulm",-2\n'
    assert unpacked(".tsv").decode() == '"town"\t"x"\n"Åre"\t1.5\n"Ulm"\t-2\n'
    assert_array_equal(np.load(io.BytesIO(unpacked(".npy"))), [[1.5], [-2]])


def test_a_table_without_rows_keeps_its_header(tmp_path):
    write_table(tmp_path / "t.csv", [("item", []), ("score", [])])
    assert (tmp_path / "t.csv").read_text() == '"item","score"\n'
    with pytest.raises(InputError, match="holds only numbers"):
        write_table(tmp_path / "t.npy", [("item", []), ("score", [])])


def cells_of(path):
    """Each cell's value and its type in the file: "s" for text, "n" for a number."""
    sheet = openpyxl.load_workbook(path).active
    return [[(cell.value, cell.data_type) for cell in column] for column in sheet.columns]


def test_in_a_workbook_labels_stay_text(tmp_path):
    labels = [
        "=1+1",
        "{=A1}",
        "@x",
        "007",
        "1e5",
        "2024-03-01",
        "SEPT2",
        "https://a.example",
        " b ",
    ]
    labels += ["#N/A", "TRUE", "<r>x</r>", "日本語"]
    write_table(tmp_path / "t.xlsx", [("=name", labels)])
    assert cells_of(tmp_path / "t.xlsx") == [[(text, "s") for text in ["=name", *labels]]]
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert {(cell.number_format, cell.hyperlink) for cell in sheet["A"]} == {("@", None)}


def test_in_a_workbook_numbers_are_numbers(tmp_path):
    columns = [
        ("double", np.array([-1.25e-300, np.nan, np.inf])),
        ("single", np.array([0.1, 2, 3], np.float32)),
        ("id", pa.chunked_array([[7], [None, 2**60 + 1]])),
    ]
    write_table(tmp_path / "t.xlsx", columns)
    assert [column[1:] for column in cells_of(tmp_path / "t.xlsx")] == [
        [(-1.25e-300, "n"), (None, "n"), ("inf", "s")],
        [(0.1, "n"), (2, "n"), (3, "n")],
        [(7, "n"), (None, "n"), (str(2**60 + 1), "s")],
    ]


@given(
    st.lists(st.text(st.characters(codec="utf-8", max_codepoint=0x2FFF), min_size=1), max_size=9)
)
def test_any_text_comes_back_from_a_workbook(tmp_path, labels):
    write_table(tmp_path / "t.xlsx", [("label", labels)])
    with CalamineWorkbook.from_path(tmp_path / "t.xlsx") as workbook:
        assert workbook.get_sheet_by_index(0, load_merged_cells=False).to_python() == [
            [text] for text in ["label", *labels]
        ]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: [("x", np.zeros(1_048_576))], "needs 1,048,577 and 1"),
        (lambda: [("x", np.zeros(1))] * 16_385, "needs 2 and 16,385"),
        (lambda: [("x", ["a", "b" * 32_768])], "32,767 characters, and the one in row 3, column 1"),
    ],
)
def test_a_table_past_excels_limits_leaves_nothing(tmp_path, monkeypatch, make, message):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    open_before = psutil.Process().open_files()
    with pytest.raises(InputError, match=message):
        write_table(tmp_path / "t.xlsx", make())
    assert os.listdir(tmp_path) == []
    assert {file.path for file in psutil.Process().open_files()} <= {f.path for f in open_before}


def test_a_workbook_is_written_in_constant_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("eckart._io.workbook.BATCH_CELLS", 500)

    def peak(rows):
        columns = [("label", pa.array([f"row {i}" for i in range(rows)])), ("x", np.ones(rows))]
        tracemalloc.start()
        try:
            write_table(tmp_path / "t.xlsx", columns)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(1000) + 300_000 > peak(8000)
