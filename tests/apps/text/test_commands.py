"""`eckart words` and `eckart documents`."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from themes import THEMES


def test_words(run, words):
    assert run("words fit t.txt --rank 4 -o x.npz --json")["words"] == 18
    found = run("words similar x.npz oven -n 4 --map m.png --json")["similar"]
    assert {each["word"] for each in found} == set(THEMES[1].split()) - {"oven"}
    assert Path("m.png").read_bytes().startswith(b"\x89PNG")
    lines = run("words analogy x.npz car road bread").splitlines()
    assert len(lines) == 11
    assert words.analogy("car", "road", "bread")[0][0] in lines[1].split()
    run("words export x.npz -o v.txt")
    run("words export x.npz -o v.bin")
    assert_allclose(
        np.loadtxt("v.txt", skiprows=1, usecols=range(1, 5), encoding="utf-8"),
        words.vectors,
        atol=1e-7,
    )
    assert Path("v.bin").read_bytes().startswith(b"18 4\nthe " + words["the"].tobytes() + b"\n")


def test_documents(run, index):
    run("documents fit t.txt --rank 4 -o y.npz --vectors v.npy")
    assert_array_equal(np.load("v.npy"), index.vectors)
    assert run("documents add y.npz t.txt -o z.npz --json")["documents"] == 600
    assert "yeast" in run("documents search z.npz yeast -n 1 --json")["results"][0]["snippet"]
    assert run("documents similar y.npz 2 --json")["results"][0]["document"] % 3 == 2
    assert len(run("documents topics y.npz --rank 3").splitlines()) == 3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("words similar w.npz engin", "Did you mean 'engine'?"),
        ("words fit t.txt -o x.npz", "too small for dim=100: 18 words"),
        ("words fit empty.txt -o x.npz", "corpus is empty"),
        ("words evaluate w.npz t.txt", "two words and a rating"),
        ("words similar i.npz car", "not a WordVectors"),
        ("documents fit empty.txt -o x.npz", "corpus is empty"),
        ("documents fit t.txt --rank 50 -o x.npz", "dim up to 18"),
        ("documents fit bad.jsonl -o x.npz", "Line 2 is not JSON"),
        ("documents fit t.txt -o t.txt", "replace the input"),
        ("documents fit nowhere -o x.npz", "No such file"),
        (
            "documents search i.npz planit",
            "no known word. No document has 'planit'. Did you mean 'planet'?",
        ),
        ("documents similar i.npz 900", "no document '900'"),
    ],
)
def test_bad_input(line, message, run):
    Path("empty.txt").write_text("\n")
    Path("bad.jsonl").write_text('{"text": "a"}\n{"text": ')
    assert message in run(line, status=1)
