"""What reaches a terminal, a pipe and a file."""

import io
import os
import shlex
import sys
import warnings
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eckart
from eckart._cli import streams

# A colour, a window title, a C1 sequence, a return to the line's start, and a turn of direction.
NASTY = "\x1b[31m\x1b]0;x\x07\x9b2J\r\u202e"


def assert_harmless(text):
    assert text
    assert text.replace("\n", "").isprintable()


@pytest.fixture
def nasty_files(here):
    table = pd.read_csv("table.csv", index_col=0).add_suffix(NASTY).add_suffix(NASTY, axis=0)
    table.to_csv("t.csv", quoting=2)
    table.iloc[:, :2].to_csv("p.csv", quoting=2)
    movies = pd.read_csv("movies.csv")
    movies.assign(title=movies.title + NASTY).to_csv("movies.csv", index=False, quoting=2)
    posts = pd.DataFrame({"id": [f"a{NASTY}", "b"], "text": [f"moon {NASTY} car", "moon bus"]})
    posts.to_json("posts.jsonl", orient="records", lines=True)


def test_no_command_passes_control_characters_on(shell, nasty_files, monkeypatch):
    monkeypatch.setattr(streams.Guarded, "isatty", lambda self: True, raising=False)
    name = shlex.quote(NASTY) if os.name == "posix" else "x"
    for line in [
        f"svd t.csv -o {name}.npz",
        "reduce t.csv --model m.npz",
        "reduce t.csv --json",
        "apply m.npz t.csv",
        "complete t.csv -o -",
        "explain p.csv",
        "ratings fit ratings.csv --titles movies.csv -o r.npz",
        "ratings similar r.npz 1 -o -",
        "ratings concepts r.npz",
        "documents fit posts.jsonl -o d.npz",
        "documents search d.npz moon",
        f"image compress photo.png --rank 1 -o {name}.eck",
    ]:
        assert_harmless("".join(shell(f"eckart {line} --no-progress")))
    assert_harmless(shell(f"eckart svd {name}.csv", status=1).err)
    assert_harmless(shell(f"eckart {name}", status=2).err)


def test_data_in_a_pipe_is_unchanged(shell, nasty_files):
    assert "row 0\x1b[31m" in shell("eckart reduce t.csv -o -").out


def test_python_prints_no_control_characters(nasty_files):
    reduction = eckart.reduce("t.csv")
    result = eckart.svd("t.csv")
    explanation = eckart.explain("p.csv")
    notes = [*reduction.notes, *result.notes, *explanation.notes]
    with pytest.raises(eckart.InputError) as caught:
        eckart.svd(f"{NASTY}.csv")
    for shown in reduction, reduction.model, result, explanation, caught.value, *notes:
        assert_harmless(str(shown))


def test_a_librarys_warning_is_guarded_too(capsys):
    with streams.guarded():
        sys.stderr.write(warnings.formatwarning(NASTY, UserWarning, "library.py", 1))
    assert_harmless(capsys.readouterr().err)


@given(st.text())
def test_the_guard_changes_only_what_cannot_be_printed(text):
    stream = io.StringIO(newline="")
    streams.Guarded(stream).write(text)
    for given_character, written in zip(text, stream.getvalue(), strict=True):
        is_kept = given_character.isprintable() or given_character == "\n"
        assert written == (given_character if is_kept else " ")


@pytest.mark.parametrize(
    ("is_terminal", "setting", "expected"),
    [(False, "", "é東".encode()), (True, "", b"\xe9\\u6771"), (False, "cp1252", b"\xe9\\u6771")],
)
def test_a_legacy_code_page(monkeypatch, is_terminal, setting, expected):
    class Device(io.BytesIO):
        def isatty(self):
            return is_terminal

    monkeypatch.setenv("PYTHONIOENCODING", setting)
    for name in "stdout", "stderr":
        monkeypatch.setattr(sys, name, io.TextIOWrapper(Device(), "cp1252", write_through=True))
    streams.choose_encodings()
    for stream in sys.stdout, sys.stderr:
        stream.write("é東")
        assert stream.buffer.getvalue() == expected


def test_a_bar_keeps_its_carriage_returns(shell):
    Path("a.csv").write_text("3,0\n4,5\n")
    assert "\reckart" in shell("eckart svd a.csv --progress").err
