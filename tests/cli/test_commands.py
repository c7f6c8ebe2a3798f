"""Every command of the table: its help, its example, and the lines that the manual shows."""

import json
import re
import shlex
from pathlib import Path

import pytest
from folders import ROOT

import eckart
from eckart._cli.commands import PROGRAM, Command, Menu


def entries(menu=PROGRAM, name="eckart"):
    """Every menu and command, by the words that call it."""
    found = {name: menu}
    for word, entry in menu.entries.items():
        if isinstance(entry, Menu):
            found |= entries(entry, f"{name} {word}")
        else:
            found[f"{name} {word}"] = entry
    return found


def lines_shown(page):
    """A page's command lines; but not the demo, which has its own test, nor a cluster's."""
    blocks = "".join(re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.S))
    lines = re.findall(r"(?m)(?:^|&& )(eckart (?:(?!&&|\|).)*)", blocks)
    return [line for line in lines if not re.search("demo|--scheduler|--device", line)]


ENTRIES = entries()
COMMANDS = [name for name, entry in ENTRIES.items() if isinstance(entry, Command)]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# What makes the file that the examples under each word start from.
PREPARATION = {
    "apply": "eckart reduce table.csv --model model.npz",
    "image": "eckart image compress photo.png",
    "ratings": ENTRIES["eckart ratings"].example,
    "words": ENTRIES["eckart words"].example,
    "documents": ENTRIES["eckart documents"].example,
}

# For each command, a key of the object that --json prints.
JSON_KEYS = {
    "svd": "singular_values",
    "reduce": "explained_variance_ratio",
    "apply": "shape",
    "denoise": "noise",
    "complete": "noise",
    "image compress": "jpeg_bytes",
    "image decompress": "width",
    "image denoise": "sigma",
    "image ranks": "knee",
    "ratings fit": "users",
    "ratings update": "users",
    "ratings export": "dim",
    "ratings predict": "predictions",
    "ratings recommend": "recommendations",
    "ratings similar": "similar",
    "ratings concepts": "concepts",
    "ratings evaluate": "notes",
    "words fit": "words",
    "words similar": "similar",
    "words analogy": "analogy",
    "words evaluate": "scores",
    "words export": "dim",
    "documents fit": "documents",
    "documents add": "documents",
    "documents remove": "documents",
    "documents sync": "documents",
    "documents search": "results",
    "documents similar": "results",
    "documents topics": "topics",
    "explain": "sections",
}


@pytest.mark.parametrize("page", list(filter(lines_shown, PAGES)), ids=lambda page: page.name)
def test_the_manuals_lines_run_and_write_their_outputs(shell, page):
    for line in lines_shown(page):
        printed = shell(line).out
        words = shlex.split(line, comments=True)
        output = words[words.index("-o") + 1] if "-o" in words else "-"
        if output == "-":
            assert printed.endswith("\n"), line
        else:
            assert Path(output).stat().st_size > 0, line


@pytest.mark.parametrize("name", [name for name in COMMANDS if name != "eckart demo"])
def test_each_example_runs_and_prints_one_object(shell, name):
    first_word = name.split()[1]
    if first_word in PREPARATION:
        shell(PREPARATION[first_word])
    printed = shell(f"{ENTRIES[name].example} --json --no-progress").out
    assert JSON_KEYS[name.removeprefix("eckart ")] in json.loads(printed)


@pytest.mark.parametrize("name", ENTRIES)
def test_each_entry_has_help_with_an_example_and_a_version(shell, name):
    entry = ENTRIES[name]
    page = shell(f"{name} --help").out
    assert page.startswith(f"usage: {name} ")
    assert f"example:\n  {entry.example}\n" in page
    assert entry.example.startswith(f"{name} ")
    assert shell(f"{name} --version").out == f"eckart {eckart.__version__}\n"


@pytest.mark.parametrize("line", ["words fit books", "documents fit posts.jsonl.gz"])
def test_rank_is_the_number_of_components_everywhere(shell, line):
    printed = shell(f"eckart {line} -o m.npz --rank 2 --json").out
    assert json.loads(printed)["dim"] == 2


@pytest.mark.parametrize(
    ("line", "stage"),
    [
        ("reduce table.csv -o out.csv --target a --rank 1", "growing forests"),
        ("complete survey.csv -o out.csv", "writing"),
        ("svd table.csv", "reading"),
        ("image denoise photo.png --force", "denoising"),
        ("ratings evaluate ratings.csv", "fitting the ratings"),
        ("words fit books -o m.npz", "counting"),
    ],
)
def test_progress_is_drawn_when_asked_for_and_never_into_a_pipe(shell, monkeypatch, line, stage):
    monkeypatch.setattr("eckart._base.progress.DELAY", 0)
    monkeypatch.setattr("eckart._base.progress.REDRAW", 0)
    assert f"eckart: {stage}" in shell(f"eckart {line} --progress").err
    assert "\r" not in shell(f"eckart {line}").err
