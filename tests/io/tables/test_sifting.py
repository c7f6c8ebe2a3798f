"""Lines among the rows that are no data, quotes that go astray, and files that are cut short."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from table_text import BODY, CLEAN, HEADER, SERIES, TOWNS, A, lines

import eckart

BY_TOWN = HEADER + lines(A, TOWNS)
REMARKS = "a,b,c,d,remark\n" + lines(A).replace("\n", ",fine\n")


def with_line(text, line, at=6):
    parts = text.splitlines(keepends=True)
    return "".join([*parts[:at], line + "\n", *parts[at:]])


BODIES = {
    "a comment": with_line(BY_TOWN, "# new batch, new day"),
    "a row that is commented out": with_line(CLEAN, "#s99,900,900,900,900"),
    "a named row that is commented out": with_line(CLEAN, "#broken,900,900,900,900"),
    "a bare row that is commented out": with_line(lines(A), "#900,900,900,900"),
    "labels that are colours": HEADER + lines(A, [f"#{town}" for town in TOWNS]),
    "labels that are ranks": HEADER + lines(A, [f"#{n}" for n in range(1, 13)]),
    "a heading": with_line(BY_TOWN, "Coast"),
    "a padded heading": with_line(BY_TOWN, "Coast,,,,"),
    "a heading in a bare table": with_line(lines(A), "Second day,,,"),
    "a repeated header": with_line(CLEAN, HEADER.strip()),
    "a repeated header of years": with_line(
        ",2019,2020,2021,2022\n" + BODY, ",2019,2020,2021,2022"
    ),
    "ruled lines": with_line(with_line(CLEAN, "-----,---,---,---,---", 1), "=" * 20, 14),
    "double spacing": CLEAN.replace("\n", "\r\r\n"),
    "footnotes": BY_TOWN + "1) Estimated,,,,\nSee the annex for how these were made,,,,\n",
    "a footer with a number": BY_TOWN + "\nRows,12\nGenerated: 2024-03-01 10:00\n",
    "the end mark of DOS": BY_TOWN + "\x1a",
    "separators after some rows": CLEAN.replace("\ns3", ",,\ns3"),
    "remarks that only some rows have": HEADER[:-1]
    + ",remark\n"
    + BODY.replace("\ns3", ",wet\ns3"),
    "a sum beside the table": CLEAN.replace("\n", ",,\n").replace(",,\ns3", ",,603.2\ns3"),
    "inch marks": CLEAN.replace("s4,", '"s4,').replace("s9,", 's9",'),
    "an inch mark in the next row": CLEAN.replace("s4,", '"s4,').replace("s5,", 's5",'),
    "ditto marks": HEADER + lines(A, ["Ash", *'"' * 11]),
    "a quote that never closes": REMARKS.replace("fine", '"see log', 1),
    "a lost quote among quoted labels": HEADER
    + lines(A, [f'"{s}"' for s in SERIES]).replace('4"', "4"),
    "spaces before quotes": "n, town, a, b, c, d\n"
    + lines(A, [f'x, "{t}, Kent"' for t in TOWNS], ", "),
    "quotes with backslashes": CLEAN.replace("s4", '"a \\"b\\", c"'),
    "a cell of many lines": REMARKS.replace("fine", '"' + "a, b\n" * 2000 + '"', 1),
    "a very long cell": REMARKS.replace("fine", "word " * 500_000, 1),
}


@pytest.mark.parametrize("name", BODIES)
def test_bodies_of_one_table(name, table):
    assert_array_equal(table(BODIES[name]).values, A)


@pytest.mark.parametrize("name", BODIES)
def test_bodies_in_small_pieces(name, table, monkeypatch):
    monkeypatch.setattr("eckart._io.tables.files._piece_size", lambda file, budget: 60)
    monkeypatch.setattr("eckart._io.text.LINE_END_BYTES", 4)
    monkeypatch.setattr("eckart._io.tables.layout.SAMPLE_LINES", 5)
    whole = name not in ("a very long cell", "a cell of many lines")
    text = BODIES[name] if whole else REMARKS.replace("\n", '\n1,2,3,4,"x\ny"\n', 9)
    values = table(text).values
    assert_array_equal(values[values[:, 0] > 1], A)


def test_every_line_is_accounted_for(saved):
    text = "Survey\n\n" + with_line(CLEAN, "# moved") + ",,,,\n" + lines([A.sum(0)], ["Sum"])
    path = saved(text.replace("s2,", '"s2\nagain",') + "Source: us\n")
    expected = [
        "Set aside line 1 ('Survey'), above the table.",
        "Set aside line 10 ('# moved'), as a comment.",
        "Set aside line 20 ('Source: us'), as a note or heading.",
        "Set aside line 19 ('Sum'), as the sum of the rows above.",
        "Read 20 lines: 1 header, 13 data, 2 blank, 4 set aside.",
    ]
    assert eckart.reduce(path).notes[:5] == expected
    assert list(eckart.svd(path).notes[:5]) == expected


def test_a_label_with_a_hash_may_be_either(table):
    text = with_line(BY_TOWN, "#York,41,42,44,43")
    with pytest.raises(eckart.InputError, match=r"Line 7 .*--comments or --no-comments"):
        table(text)
    assert len(table(text, comments=True).values) == 12
    assert len(table(text, comments=False).values) == 13


def test_a_sample_with_nothing_measured_is_a_row(table):
    assert np.isnan(table(with_line(CLEAN, "s99,,,,")).values[5]).all()


@pytest.mark.parametrize("style", ["{:.2f}", "{:.6e}", "{!r}"])
def test_a_last_line_that_is_cut_anywhere(style, table):
    values = (A / 0.7 if style == "{!r}" else A.round(1)).tolist()
    text = HEADER + lines(values, SERIES, style=style)
    assert_array_equal(table(text[:-1]).values, values)
    last_line = len(text.splitlines()[-1])
    least = 5 if style == "{!r}" else 1  # nothing shows the loss of a few of seventeen digits
    for lost in range(least, last_line):
        with pytest.raises(eckart.InputError):
            table(text[: -1 - lost])


def test_a_quote_that_is_open_at_the_end(table):
    with pytest.raises(eckart.InputError, match="quote on line 14 is never closed"):
        table(REMARKS + '1,2,3,4,"it was\nso, and')
