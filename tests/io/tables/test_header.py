"""Headers, and whatever else stands above the numbers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from table_text import BODY, CLEAN, HEADER, SERIES, TOWNS, A, lines

import eckart

ABCD = list("abcd")
YEARS = ["2019", "2020", "2021", "2022"]
FRAME = pd.DataFrame(A, pd.Index(SERIES, name="sample"), ABCD)
TWO_LEVELS = FRAME.set_axis(pd.MultiIndex.from_product([["x", "y"], ["lo", "hi"]]), axis=1)
BY_TOWN = lines(A, TOWNS)
TOPS = {
    "units": (HEADER + "unit,mg,mg,mg,mg\n" + BY_TOWN, ABCD),
    "some units": (HEADER + ",kg,,,\n" + BODY, ABCD),
    "units in a bare table": ("a,b,c,d\nm,kg,%,1/s\n" + lines(A), ABCD),
    "a survey's questions": (
        HEADER + "Who?,How calm?,Why?,When?,Where?\n,{},{},{},{}\n" + BODY,
        ABCD,
    ),
    "groups below": (HEADER + "class,sick,sick,well,well\n" + BODY, ABCD),
    "groups above": (",Left,,Right,\n" + CLEAN, ABCD),
    "groups that are needed": (
        ",x,,y,\nsample,lo,hi,lo,hi\n" + BODY,
        ["x lo", "x hi", "y lo", "y hi"],
    ),
    "two levels from pandas": (TWO_LEVELS.to_csv(), ["x lo", "x hi", "y lo", "y hi"]),
    "years below names": (
        ",x,x,y,y\n,2019,2020,2019,2020\n" + BODY,
        ["x 2019", "x 2020", "y 2019", "y 2020"],
    ),
    "wavelengths below names": (HEADER + "nm,900,910,920,930\n" + BODY, ABCD),
    "a line break in a name": ('sample,"a\n(cm)",b,c,d\n' + BODY, ["a (cm)", *"bcd"]),
    "numpy.savetxt": ("# a b c d\n" + lines(A, separator=" "), ABCD),
    "numpy.savetxt with commas": ("# by me\n# a,b,c,d\n" + lines(A), ABCD),
    "a comment of five parts": ("# one, two, three, four, five\n" + CLEAN, ABCD),
    "R": (lines([ABCD], separator=" ") + lines(A, range(1, 13), " "), ABCD),
    "printed by pandas": (FRAME.set_axis([f"St {t}" for t in TOWNS]).to_string(), ABCD),
    "Markdown": (
        "".join(
            f"| {line} |\n" for line in [HEADER[:-1], "---," * 4 + "---", *BODY.split()]
        ).replace(",", " | "),
        ABCD,
    ),
    "settings": ("Operator,Kim\nGain,3\nDate,2024-03-28\n" + CLEAN, ABCD),
    "padded settings": ("Operator,Kim,,,\nGain,3,,,\nRuns,12,,,\n" + HEADER + BY_TOWN, ABCD),
    "settings for each column": ("Gain,1,1,2,2\n\n" + HEADER + BY_TOWN, ABCD),
    "a long preamble": ("# remark\n" * 2000 + CLEAN, ABCD),
    "a GEO series": (
        '!Sample_title\t"w"\t"x"\t"y"\t"z"\n!Sample_age\t"3"\t"4"\t"5"\t"9"\n!series_matrix_table_begin\n'
        + CLEAN.replace(",", "\t")
        + "!series_matrix_table_end\n",
        ABCD,
    ),
    "a GCT file": ("#1.2\n12\t4\n" + CLEAN.replace(",", "\t"), ABCD),
    "names in the labels' series": (
        "x0,x1,x2,x3,x4\n" + BODY.replace("s", "x"),
        ["x1", "x2", "x3", "x4"],
    ),
    "years": ("land,2019,2020,2021,2022\n" + BY_TOWN, YEARS),
    "years without labels": ("2019,2020,2021,2022\n" + lines(A), YEARS),
    "years under a title": (
        "Source,Made up,,,\n\n,Year,,,\nland,2019,2020,2021,2022\n" + BY_TOWN,
        YEARS,
    ),
    "years and a word": ("land,2019,2020,2021,latest\n" + BY_TOWN, [*YEARS[:3], "latest"]),
    "wavelengths": (
        "4000.5,3998.6,3996.7,3994.8\n" + lines(A),
        ["4000.5", "3998.6", "3996.7", "3994.8"],
    ),
    "doses": ("plate,0.1,1,10,100\n" + BODY, ["0.1", "1", "10", "100"]),
    "percentages": ("town,5%,10%,50%,75%\n" + BY_TOWN, ["5%", "10%", "50%", "75%"]),
    "dates": ("town,1/2/24,2/2/24,3/2/24,4/2/24\n" + BY_TOWN, [f"{day}/2/24" for day in "1234"]),
    "a word above numeric ids": (
        "id,400,410,420,430\n" + lines(A, range(1, 13)),
        ["400", "410", "420", "430"],
    ),
}


@pytest.mark.parametrize("name", TOPS)
def test_tops_of_one_table(name, table):
    text, names = TOPS[name]
    found = table(text)
    assert found.names == names
    assert_array_equal(found.values, A)


def test_an_instruments_settings_in_two_columns(table):
    found = table("Operator,Kim\nAverages,3\nWavelength,Absorbance\n" + lines(A[:, :2]))
    assert found.names == ["Wavelength", "Absorbance"]
    assert_array_equal(found.values, A[:, :2])


def test_one_column_beside_an_index(table):
    found = table('"","x"\n' + lines(A[:, :1], range(1, 13)))
    assert (found.names, found.values.tolist()) == (["x"], A[:, :1].tolist())


@pytest.mark.parametrize("mark", ["..", ":", "NA"])
@pytest.mark.parametrize("labels", [SERIES, TOWNS])
def test_a_first_row_of_gaps_is_a_row(mark, labels, table):
    found = table(HEADER + lines([[mark] * 4, *A[1:]], labels))
    assert found.names == ABCD
    assert_array_equal(found.values, [[np.nan] * 4, *A[1:]])


@pytest.mark.parametrize(
    ("text", "message", "option", "rows"),
    [
        (HEADER + "s0,ND,ND,ND,ND\n" + BODY, "'ND' in data row 1", {"missing": "ND"}, 13),
        (HEADER + "age,7,9,3,8\n" + BODY, "--header-rows 2 or 1", {"header_rows": 2}, 12),
        ("gene,9071,5012,7733,8100\n" + BY_TOWN, "--header or --no-header", {"header": True}, 12),
        (
            "a,b\n" + lines(A[:, :2]).replace(".", ","),
            "2 names, but .* 4 cells",
            {"header": False},
            12,
        ),
        (CLEAN + "\nsample,e,f,g,h\n" + BODY, "'e' in data row 13.*--skip", {"skip": 14}, 12),
    ],
)
def test_two_readings_are_named_with_their_option(text, message, option, rows, table):
    with pytest.raises(eckart.InputError, match=message):
        table(text)
    assert len(table(text, **option).values) == rows


@pytest.mark.parametrize(
    "first", [[5100.5, 5200.25, 5500.1, 5600.9], [40.5, 45.25, 50.1, 58.9], [48, 57, 51, 44]]
)
def test_an_unusual_first_row_under_names_is_data(first, table):
    assert_array_equal(table(HEADER + lines([first], ["York"]) + BY_TOWN).values, [first, *A])
