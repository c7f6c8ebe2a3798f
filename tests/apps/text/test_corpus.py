"""Reading texts from files and folders."""

import csv
import gzip
import json

import pytest
from themes import TEXTS

from eckart import DocumentIndex


def write_csv(path):
    with path.open("w", newline="", encoding="cp1252", errors="replace") as file:
        csv.writer(file, delimiter=";").writerows([["Year", "Review"], *enumerate(TEXTS)])


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.txt", lambda p: p.write_text("\r\n".join(TEXTS), "utf-16")),
        (
            "a",
            lambda p: p.write_text("\n \n\n".join(t.replace(", ", ",\n") for t in TEXTS), "utf-8"),
        ),
        ("a.txt.gz", lambda p: p.write_bytes(gzip.compress("\n".join(TEXTS).encode()))),
        (
            "a.JSONL",
            lambda p: p.write_text("\n".join(json.dumps({"n": 1, "Text": t}) for t in TEXTS)),
        ),
        ("a.csv", write_csv),
        ("one.csv", lambda p: p.write_text("text\n" + "".join(f'"{t}"\n' for t in TEXTS), "utf-8")),
    ],
)
def test_forms_of_one_corpus(name, write, tmp_path, monkeypatch):
    monkeypatch.setattr("eckart._apps.text.corpus.PIECE", 3000)
    write(tmp_path / name)
    index = DocumentIndex(4).fit(tmp_path / name)
    assert [index.snippet(i).replace("?", "星") for i in index.ids] == TEXTS


def test_a_folder(tmp_path):
    (tmp_path / "sub").mkdir()
    for name, text in {"a.txt": "car\nroad", "sub/b.md": "moon", ".env": "secret"}.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "c.png").write_bytes(bytes(range(256)) * 9)
    index = DocumentIndex().fit(tmp_path)
    assert index.ids == ["a.txt", "sub/b.md"]
    assert sum(note.startswith("Left out 1 file") for note in index.notes) == 2
    assert DocumentIndex().fit(tmp_path, split="line").ids[:2] == ["a.txt:1", "a.txt:2"]
