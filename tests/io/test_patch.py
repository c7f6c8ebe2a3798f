"""``eckart complete`` changes only the gaps, and ``apply`` gives a row for each row."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from table_text import CLEAN, HEADER, SERIES, A, lines

import eckart
from eckart._cli.main import main

SHARES = lines(np.c_[A, 2 * A[:, 0]].round(2), SERIES).replace("\n", "%\n")
GERMAN = "Größen\n\n" + CLEAN.replace(",", ";").replace(".", ",") + "\nQuelle: wir\n"
FILES = {
    "plain": (CLEAN, "utf-8"),
    "percentages": (HEADER[:-1] + ",share\n" + SHARES, "utf-8"),
    "German Windows": (GERMAN.replace("\n", "\r\n"), "cp1252"),
    "quotes": (re.sub(r"([^,\n]+)", r'"\1"', CLEAN).replace("s4", "s4,\nagain"), "utf-8-sig"),
    "padded zeros": (HEADER + lines(A, SERIES, style="{:08.3f}")[:-1], "utf-16"),
}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", FILES)
def test_only_the_gap_changes(name, tmp_path):
    text, encoding = FILES[name]
    (tmp_path / "whole.csv").write_bytes(text.encode(encoding))
    last_cell = re.search(r'(?s)s4.*?([-0-9.,%]+|"[0-9.]+")\r?\n(?="?s5)', text)
    start = last_cell.start(1) + (last_cell[1].rfind(",") + 1) * (";" not in text)
    before, after = text[:start], text[last_cell.end(1) :]
    (tmp_path / "in.csv").write_bytes(f"{before}NA{after}".encode(encoding))

    assert main(["complete", "in.csv", "-o", "out.csv"]) == 0
    written = (tmp_path / "out.csv").read_bytes().decode(encoding)
    assert (written[: len(before)], written[-len(after) :]) == (before, after)
    assert_allclose(eckart.read_matrix("out.csv"), eckart.read_matrix("whole.csv"), rtol=0.2)


def test_another_separator_is_written_anew(tmp_path):
    (tmp_path / "in.csv").write_text(GERMAN, "utf-8")
    assert main(["complete", "in.csv", "-o", "out.tsv"]) == 0
    assert_allclose(pd.read_csv("out.tsv", sep="\t", index_col=0), A)


@pytest.mark.parametrize("place", [0, 2, 3])
def test_an_empty_row_keeps_its_place(place, tmp_path):
    model = eckart.reduce(pd.DataFrame(A, columns=list("abcd")), 2).model
    new = pd.DataFrame(np.insert(A[:3], place, np.nan, axis=0), columns=list("abcd"))
    (tmp_path / "new.csv").write_text(new.to_csv(index=False) + "\n\n")
    expected = np.insert(model.project(A[:3]), place, 0, axis=0)
    assert_allclose(model.apply("new.csv"), expected, atol=1e-9)
    assert_allclose(model.apply(new), expected, atol=1e-9)
