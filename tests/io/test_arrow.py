"""Conversions agree with Arrow's own, and files are read and written without importing pandas."""

import subprocess
import sys
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eckart._io.arrow import to_arrow, to_numpy, to_scalar


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i8", "f2", "f4", "f8", ">f8"])
@pytest.mark.parametrize("length", [0, 11])
def test_numbers_go_to_arrow_and_back(dtype, length):
    values = (np.arange(2 * length) % 3).astype(dtype)[::2]
    column = to_arrow(values)
    assert column.to_pylist() == values.tolist()
    back = to_numpy(column[1:])
    assert back.dtype == values.dtype.newbyteorder("=")
    assert back.tolist() == values[1:].tolist()


@given(st.lists(st.text()))
def test_strings_are_laid_out_as_arrow_does(texts):
    column = to_arrow(texts)
    column.validate(full=True)
    assert column.equals(pa.array(texts, pa.string()))


@pytest.mark.parametrize(
    "values", [["a", None], [1, 2], [date(2024, 3, 1)], np.ma.array([1.0, 2.0], mask=[0, 1])]
)
def test_rarer_values_are_left_to_arrow(values):
    assert to_arrow(values).equals(pa.array(values))


@pytest.mark.parametrize("value", ["", "é", 3, 0.5, True])
def test_a_scalar_is_arrows_own(value):
    assert to_scalar(value).equals(pa.scalar(value))


@pytest.mark.parametrize(
    "column",
    [
        pa.chunked_array([[1, None], [3]]),
        pa.chunked_array([], pa.int32()),
        pa.array([1.5, None], pa.float32()),
        pa.array([5, 6], pa.timestamp("ns", "UTC")),
        pa.array([True, None]),
        pa.array(["a", "b"]),
    ],
    ids=lambda column: str(column.type),
)
def test_to_numpy_agrees_with_arrow(column):
    expected = column.to_numpy(zero_copy_only=False)
    np.testing.assert_array_equal(to_numpy(column), expected, strict=True)


READ_AND_WRITE = """
import sys
import eckart
from eckart._io.dialect import Dialect
from eckart._io.tabular import read_table
from eckart._io.write import write_table

def labels(found):
    return found.text | (found.values[:, 0] > 100)

for name in ["in.csv", "in.xlsx", "in.parquet", "parts"]:
    assert eckart.read_matrix(name).shape == (3, 2)
    table = read_table(name, Dialect(), labels)
    columns = [*table.labels.items(), ("x", table.values[:, 0]), ("word", ["a", "=é", ""])]
    for ending in ["csv", "csv.gz", "parquet"]:
        write_table(f"out.{ending}", columns)
    assert "pandas" not in sys.modules, name
"""


def test_reading_and_writing_files_leaves_pandas_unimported(tmp_path):
    frame = pd.DataFrame({"name": ["é", None, "c"], "id": [101.0, 102.0, 103.0]})
    frame = frame.assign(x=[1.5, 2.5, 4.0], y=[1, 2, 7])
    (tmp_path / "in.csv").write_text(frame.to_csv(index=False) + "Total,306,8,10\n")
    frame.to_excel(tmp_path / "in.xlsx", index=False)
    frame.to_parquet(tmp_path / "in.parquet")
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "_SUCCESS").touch()
    frame.to_parquet(tmp_path / "parts" / "part-0.parquet")
    subprocess.run([sys.executable, "-c", READ_AND_WRITE], cwd=tmp_path, check=True)
