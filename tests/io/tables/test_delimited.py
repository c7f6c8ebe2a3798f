"""Delimited text as people really save it."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_array_equal

import eckart
from eckart._io.dialect import Dialect
from eckart._io.tables.delimited import read_pieces
from eckart._io.tables.gathering import whole_table
from eckart._io.tables.matrix_roles import MatrixRoles
from eckart._io.text import Text

CLEAN = "town,rain,people,sun\nAsh,1.5,2300,-4\nElm,0.25,4100,6\nOak,7,1900,8.5\n"
VALUES = [[1.5, 2300, -4], [0.25, 4100, 6], [7, 1900, 8.5]]
BARE = "1.5,2300,-4\n0.25,4100,6\n7,1900,8.5"
GERMAN = CLEAN.replace(",", ";").replace(".", ",").replace("Ash", "Köln-Süd")
SPELLINGS = {
    "clean": CLEAN,
    "no header or labels": BARE,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "aligned": "  " + CLEAN.replace(",", "   ").replace("\n", " \n "),
    "numpy.savetxt": "# rain people sun\n" + BARE.replace(",", " "),
    "R": CLEAN.replace("town,", "").replace(",", " ").replace("Ash", '"Ash Hill"'),
    "pandas index": ",a,b,c\n" + "\n".join(f"{i},{r}" for i, r in enumerate(BARE.split())),
    "pandas defaults": ",0,1,2\n" + "\n".join(f"{i},{r}" for i, r in enumerate(BARE.split())),
    "decimal commas": GERMAN,
    "thousands with points": GERMAN.replace("2300", "2.300"),
    "thousands with commas": CLEAN.replace("2300", '"2,300"'),
    "thousands with spaces": GERMAN.replace("2300", "2\u00a0300"),
    "signs and exponents": CLEAN.replace("-4", "\u22124").replace("2300", "+2.3D3"),
    "Windows-1252": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "byte-order mark": BARE.encode("utf-8-sig"),
    "Excel's separator line": "sep=,\n" + BARE,
    "a separator that is stated": "sep=:\n" + CLEAN.replace(",", ":"),
    "one character of UTF-8": BARE.replace("-4", "\u22124").replace("2300", "2300.0"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "title": "Weather in 2024, by town\n\n" + CLEAN,
    "padded title": "Weather,,,\n,,,\n" + CLEAN,
    "title without header": "Weather\n" + BARE,
    "export details": "Rows,3\nMade,2024-05-01\n\n" + CLEAN,
    "units": CLEAN.replace("sun\n", "sun\n,mm,n,h\n"),
    "no units": CLEAN.replace("sun\n", "sun\n,-,-,-\n"),
    "footnote": CLEAN + "\nSource: Met Office, 2024\nRevised in May\n",
    "padded footnote": CLEAN + ',,,\n"Note: per 100,000",,,\n',
    "a label like a footnote": CLEAN.replace("Elm", "Note: Elm"),
    "money": CLEAN.replace("2300", '"$2,300"').replace("4100", "$4100").replace("1900", "$1900"),
    "percentages": CLEAN.replace("1.5", "150%").replace("0.25", "25%").replace(",7,", ",700%,"),
    "empty rows": CLEAN.replace("Elm", "\n  \n,,,\nElm") + ",,,\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "totals": CLEAN + "Total,8.75,8300,10.5\n",
    "quoted line break": CLEAN.replace("Ash", '"Ash,\nupper"'),
    "labels like numbers": CLEAN.replace("Elm", "1984").replace("Ash", "#1"),
}


def read_table(data, **options):
    dialect = Dialect(**options)
    pieces = read_pieces(Text(io.BytesIO(data)), len(data) + 1, dialect, MatrixRoles())
    return whole_table(pieces, 1, dialect)


@pytest.mark.parametrize("name", SPELLINGS)
def test_spellings_of_one_table(name, read):
    assert_array_equal(read(SPELLINGS[name]), VALUES)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("7", [[7]]),
        ("1.5,2,3\n4,5.25,6\n\u22122,0.5,10.25\n", [[1.5, 2, 3], [4, 5.25, 6], [-2, 0.5, 10.25]]),
        ("1,2,3\n4,5,7", [[1, 2, 3], [4, 5, 7]]),
        ("0,1,2\n3,4,5", [[0, 1, 2], [3, 4, 5]]),
        ("1,2\n3,4\n4,6", [[1, 2], [3, 4], [4, 6]]),
        ("x\n1,5\n2\n3,25", [[1.5], [2], [3.25]]),
        ("1,5 2,5\n3,5 4", [[1.5, 2.5], [3.5, 4]]),
        ("item 1,5\nitem 2,7", [[5], [7]]),
        ("0,1,2\n0.5,3,1\n0.25,1,1", [[0.5, 3, 1], [0.25, 1, 1]]),
    ],
)
def test_close_calls(text, values, read):
    assert_array_equal(read(text), values)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a,b,c\n", "no rows of numbers"),
        (CLEAN.replace("0.25", "<0.05"), r"'<0.05' in data row 2 \('Elm'\), column 'rain'"),
        (CLEAN.replace("1.5", "error"), "'error' in data row 1"),
        (CLEAN.replace("2300,", "23%,"), "'23%' in data row 1"),
        (BARE.replace("2300", "x"), "'x' in data row 1, column '2'"),
        (CLEAN.replace("4100", "NA"), r"data row 2 \('Elm'\), column 'people' is missing"),
        (CLEAN.replace("4100", "inf"), "is infinite"),
        ("NA,NA,NA\n" + BARE, "data row 1, column '1' is missing"),
        (BARE.replace("1.5", "#DIV/0!"), "data row 1, column '1' is missing"),
        (BARE.replace("1.5", "#N/A"), "data row 1, column '1' is missing"),
        (",2,3\n4,5.25,6\n7,8,10.5\n-2,1,1", "Line 1 .* could be column names"),
        (CLEAN[:-6], "Line 4 .* has 3 cell.* cut off"),
        ("1,2\n" + BARE, "Line 1 .* has 2 cell"),
        ("a\tb\n1,234\t5\n2,345\t7", "'1,234' could have a decimal mark.*--decimal"),
        ("x\n1,5\n2,5", "two cells, or one with a decimal comma"),
        ("land,2019,2020\nAsh,1500,7\nElm,3,2400", "Line 1 .* could be column names.*--header"),
        (bytes(range(256)) * 9, "not text|no rows of numbers"),
    ],
)
def test_refusals_name_the_place(text, message, read):
    with pytest.raises(eckart.InputError, match=message):
        read(text)


def test_options_settle_what_is_ambiguous(read):
    years = "land,2019,2020\nAsh,1500,7\nElm,3,2400"
    assert read(years, header=True).shape == (2, 2)
    assert read(years, header=False).shape == (3, 2)
    assert read("a\n1,234", delimiter=";", decimal=",")[0, 0] == 1.234
    assert read("a\n1,234", delimiter=";", decimal=".")[0, 0] == 1234


def test_a_late_comma_is_not_guessed_at(read):
    with pytest.raises(eckart.InputError, match="'1,234' in data row 1001"):
        read("a\tb\n" + "1\t2\n" * 1000 + "1,234\t2\n")


def test_names_labels_and_notes():
    table = read_table(SPELLINGS["totals"].encode())
    assert table.names == ["rain", "people", "sun"]
    assert [(name, column.to_pylist()) for name, column in table.labels.items()] == [
        ("town", ["Ash", "Elm", "Oak"])
    ]
    assert table.notes == [
        "Set aside line 5 ('Total'), as the sum of the rows above.",
        "Read 5 lines: 1 header, 3 data, 1 set aside.",
        "Left out as labels: column 'town'.",
    ]


@given(
    arrays.arrays(
        float,
        arrays.array_shapes(min_dims=2, max_dims=2),
        elements=st.floats(allow_nan=False, allow_infinity=False),
    ),
    st.sampled_from(",;\t| "),
    st.booleans(),
    st.booleans(),
)
def test_whatever_csv_writes_is_read_back_exactly(A, delimiter, header, labels):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter)
    if header:
        writer.writerow(["name"] * labels + [f"c {j}" for j in range(A.shape[1])])
    writer.writerows([f"row {i}"] * labels + [f"{x:.17e}" for x in row] for i, row in enumerate(A))
    table = read_table(text.getvalue().encode(), header=header, missing="none", keep_totals=True)
    assert_array_equal(table.values, A)


@given(st.text('01,;.\t "\n-ax#', max_size=40))
def test_any_text_is_read_or_refused(text):
    try:
        table = read_table(text.encode())
    except eckart.InputError:
        return
    assert table.values.shape == (len(table.rows), len(table.names))


def test_real_table(data):
    arrests = eckart.svd(data / "tables/USArrests.csv", center=True, scale=True)
    np.testing.assert_allclose(arrests.s / 7, [1.5749, 0.9949, 0.5971, 0.4164], atol=1e-4)


def long_table(rows=6000):
    values = np.random.default_rng(0).integers(1, 9999, (rows, 3)) / 8
    lines = [f'"row {i},\nagain",{",".join(map(str, row))}' for i, row in enumerate(values)]
    return values, "Title\nname,a,b,c\n" + "\n".join(lines) + "\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_table_in_pieces(encoding, read):
    values, text = long_table()
    text += f",{','.join(map(str, values.sum(axis=0)))}\n" + "\n" * 40_000
    text = text.replace("row 5999", "Köln").replace("\n", "\r\n")
    assert_array_equal(read(text.encode(encoding), memory="1MB"), values)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("x,1,<2,3", r"'<2' in data row 6001 \('x'\), column 'b'"),
        ("x,1,,3", "data row 6001 .* is missing"),
        ("x,1,2", "Line 12003 "),
    ],
)
def test_a_fault_in_a_late_piece(line, message, read):
    with pytest.raises(eckart.InputError, match=message):
        read(long_table()[1] + line, memory="1MB")


def test_a_column_that_starts_late_is_not_dropped(read):
    with pytest.raises(eckart.InputError, match="data row 1, column 'c' is missing"):
        read("a,b,c\n" + "1,2,\n" * 20_000 + "1,2,3\n", memory="1MB")
