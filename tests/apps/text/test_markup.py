"""Collections as people keep them: pages, PDF and Word files, and records with titles."""

import json

import docx
import matplotlib
import pandas as pd
import pytest
from matplotlib.figure import Figure
from themes import TEXTS

from eckart import DocumentIndex, WordVectors

HTML = """<html><head><title>Airships</title><style>p {color: red}</style></head><body>
<nav>Home</nav><script>var tracker;</script><!-- draft --><p class="lead">A zep<b>pelin</b></p>
<table><tr><td>left</td><td>its&nbsp;hangar</td></tr></table></body></html>"""
MARKDOWN = """---
title: "Airships"
layout: post
---
A [zeppelin](https://example.org/tracker) **left** its `hangar`
"""
SENTENCE = "Airships A zeppelin left its hangar"


def write_pdf(path, text=SENTENCE):
    figure = Figure()
    figure.text(0.1, 0.5, text)
    with matplotlib.rc_context({"pdf.fonttype": 42}):
        figure.savefig(path, format="pdf")


def write_word(path):
    document = docx.Document()
    document.add_heading("Airships")
    document.add_paragraph("A zep").add_run("pelin").bold = True
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].text, cells[1].text = "left", "its hangar"
    document.save(path)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.html", lambda path: path.write_text(HTML)),
        ("a.HTM", lambda path: path.write_text(HTML, "utf-16")),
        ("a.md", lambda path: path.write_text(MARKDOWN, newline="\r\n")),
        ("a.pdf", write_pdf),
        ("a.docx", write_word),
    ],
)
def test_markup_is_not_text(name, write, tmp_path):
    write(tmp_path / name)
    assert DocumentIndex().fit(tmp_path).snippet(name) == SENTENCE
    parts = DocumentIndex().fit(tmp_path / name)
    assert " ".join(map(parts.snippet, parts.ids)) == SENTENCE


def test_each_file_that_is_left_out_is_counted_with_its_reason(tmp_path):
    files = {"a.html": HTML, "a.css": "p {}", "b.js": "f()", "cut.pdf": "%PDF-1.4", "cut.docx": "P"}
    for name, text in (files | {".env": "secret"}).items():
        (tmp_path / name).write_text(text)
    write_pdf(tmp_path / "scan.pdf", "")
    index = DocumentIndex().fit(tmp_path)
    assert index.ids == ["a.html"]
    notes = " ".join(index.notes)
    for reason in (
        "2 files, such as 'a.css'. A page's script",
        "1 file, '.env'. Hidden",
        "1 file, 'cut.pdf'. The file is cut off",
        "1 file, 'cut.docx'. The file is cut off",
        "1 file, 'scan.pdf'. The PDF has no text",
    ):
        assert reason in notes


RECORDS = [{"id": f"d{i}", "Title": f"t{i}", "body": f'{TEXTS[i]};\n"a",b'} for i in range(30)]


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.json", lambda path: path.write_text(json.dumps(RECORDS, indent=2))),
        ("a.csv", lambda path: pd.DataFrame(RECORDS).to_csv(path, index=False)),
        ("b.csv", lambda path: pd.DataFrame(RECORDS).to_csv(path, index=False, sep=";")),
        ("a.parquet", lambda path: pd.DataFrame(RECORDS).to_parquet(path)),
    ],
)
def test_records_keep_their_titles_separators_and_line_breaks(name, write, tmp_path):
    write(tmp_path / name)
    index = DocumentIndex().fit(tmp_path / name)
    assert len(index) == len(DocumentIndex().fit(tmp_path)) == 30
    assert index.search("t7", 1)[0][0] == "d7"
    assert index.snippet("d7") == f't7 {TEXTS[7]}; "a",b'


def test_a_table_without_a_header_keeps_its_first_row(tmp_path):
    lines = "".join(f"d{i}\t{text}\n" for i, text in enumerate(TEXTS))
    (tmp_path / "a.tsv").write_text(lines, "utf-8")
    assert DocumentIndex().fit(tmp_path / "a.tsv").snippet(0) == TEXTS[0]


@pytest.mark.parametrize("given", [list, tuple, iter, lambda names: {"a": names[0]}])
def test_a_text_that_names_a_file_stays_text(given, tmp_path):
    path = tmp_path / "private.txt"
    path.write_text("swordfish opens the door")
    assert DocumentIndex().fit(TEXTS).add(given([str(path)])).unknown("swordfish")
    assert "swordfish" not in WordVectors(dim=1, min_count=1).fit(given([str(path)]))
    assert not DocumentIndex().fit([path]).unknown("swordfish")


def test_a_rule_at_the_top_is_no_front_matter(tmp_path):
    (tmp_path / "a.md").write_text("---\n" + "a: - b\n - - - c\n" * 300 + "zeppelin")
    (tmp_path / "b.md").write_text("---\nNote: hangar\n\n---\nbody")
    assert DocumentIndex().fit(tmp_path).unknown("zeppelin hangar") == []
