"""What all commands have in common, and every command that the help and the manual show."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from folders import ROOT
from hypothesis import given
from hypothesis import strategies as st
from matrices import counts
from PIL import Image
from scipy import io
from sklearn.datasets import load_sample_image

import eckart
from eckart._base.memory import as_bytes
from eckart._cli.main import COMMANDS, main

PROGRAM = [sys.executable, "-m", "eckart"]
LEAVES = {
    f"{group} {name}".strip(): leaf
    for group, command in COMMANDS.items()
    for name, leaf in getattr(command, "COMMANDS", {"": command}).items()
}
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and devices")


def write_tables(rng):
    values = rng.normal(size=(40, 2)) @ rng.normal(size=(2, 6)) + rng.normal(size=(40, 6)) / 9
    table = pd.DataFrame(values, [f"row {i}" for i in range(40)], list("abcdef"))
    for name in "table", "new", "spectra", "survey":
        table.to_csv(f"{name}.csv")
    table.iloc[:, :2].to_csv("points.csv")
    table.to_excel("samples.xlsx")
    io.mmwrite("counts.mtx", counts(200, 100))
    shutil.move("counts.mtx", "counts.mtx.gz")  # the content tells the kind, not the name
    with pytest.importorskip("h5py").File("cells.h5ad", "w") as file:
        file["X"] = rng.normal(size=(200, 100))


def write_ratings(rng):
    titles = ["Alien", "Amelie", "Toy Story", "Matrix, The", *(f"Film {i}" for i in range(16))]
    pd.DataFrame({"movieId": range(20), "title": titles}).to_csv("movies.csv", index=False)
    log = {"userId": 50, "movieId": 20, "rating": 5, "timestamp": 10**6}
    log = pd.DataFrame({name: rng.integers(high, size=450) for name, high in log.items()})
    log.to_csv("ratings.csv", index=False)


def write_texts(rng):
    words = ["king", "river", "man", "woman", "cheap", "moon", *(f"w{i}" for i in range(150))]
    texts = [" ".join(rng.choice(words, 40)) for _ in range(60)]
    for name in "books/a.txt", "notes/2024/minutes.txt", "notes/b.txt", "new/c.txt":
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("\n".join(rng.permutation(texts)[:50]))
    posts = pd.DataFrame({"id": range(61_080, 61_140), "text": texts})
    posts.to_json("posts.jsonl.gz", orient="records", lines=True)
    Path("wordsim353.tsv").write_text("king\tman\t6\nking\triver\t1\nman\twoman\t8\n")
    Path("questions-words.txt").write_text("man king woman moon\n")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Every input that an example names."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("files"))
        for write in write_tables, write_ratings, write_texts:
            write(np.random.default_rng(0))
        for name in "photo.png", "photo.jpg", "night.tif":
            Image.fromarray(load_sample_image("china.jpg")[100:210, 100:220]).save(name)
    return folder


@pytest.fixture
def shell(files, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "here"))

    def run(line, status=0):
        words = shlex.split(line, comments=True)[1:]
        expanded = [name for w in words for name in (Path().glob(w) if "*" in w else [w])]
        assert main(list(map(str, expanded))) == status, line
        return capsys.readouterr()

    return run


def shown(page):
    """The commands of a page, but for the demo, which has its own test, and a cluster's."""
    blocks = "".join(re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.S))
    lines = re.findall(r"(?m)(?:^|&& )(eckart (?:(?!&&|\|).)*)", blocks)
    return [line for line in lines if not re.search("demo|--scheduler|--device", line)]


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if shown(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_commands(shell, page):
    for line in shown(page):
        assert any(shell(line))


FIRST = {
    "apply": "eckart reduce table.csv --model model.npz",
    "image": "eckart image compress photo.png",
    **{name: COMMANDS[name].EXAMPLE for name in ("ratings", "words", "documents")},
}


@pytest.mark.parametrize("name", sorted(set(LEAVES) - {"demo"}))
def test_each_example_runs_and_prints_one_object(shell, name):
    if first := FIRST.get(name.split()[0]):
        shell(first)
    assert LEAVES[name].EXAMPLE.startswith(f"eckart {name} ")
    printed = shell(f"{LEAVES[name].EXAMPLE} --json --no-progress").out
    assert isinstance(json.loads(printed), dict)


@pytest.mark.parametrize("name", LEAVES)
def test_help_and_version(name, capsys):
    for flag, expected in ("--help", LEAVES[name].EXAMPLE), ("--version", eckart.__version__):
        with pytest.raises(SystemExit, match="0"):
            main([*name.split(), flag])
        assert expected in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "key"),
    [
        ("words fit books -o m.npz --rank 2", "dim"),
        ("words fit books -o m.npz --dim 2", "dim"),
        ("documents fit posts.jsonl.gz -o m.npz --rank 2", "dim"),
        ("documents fit posts.jsonl.gz -o m.npz --dim 2", "dim"),
    ],
)
def test_rank_is_the_number_of_components_everywhere(shell, line, key):
    assert json.loads(shell(f"eckart {line} --json").out)[key] == 2


@pytest.mark.parametrize(
    ("line", "stage"),
    [
        ("reduce table.csv -o out.csv --target a", "growing forests"),
        ("complete survey.csv -o out.csv", "writing"),
        ("svd table.csv", "reading"),
        ("image denoise photo.png", "denoising"),
        ("ratings evaluate ratings.csv", "fitting the ratings"),
        ("words fit books -o m.npz", "counting"),
    ],
)
def test_progress_is_drawn_when_asked_for_and_never_into_a_pipe(shell, monkeypatch, line, stage):
    monkeypatch.setattr("eckart._base.progress.DELAY", 0)
    monkeypatch.setattr("eckart._base.progress.REDRAW", 0)
    assert f"eckart: {stage}" in shell(f"eckart {line} --progress").err
    assert "\r" not in shell(f"eckart {line} {'--force' * ('image' in line)}").err


def piped(line, given):
    return subprocess.run([*PROGRAM, *line.split()], input=given, capture_output=True)


def test_a_table_goes_through_a_pipe(shell):
    shell("eckart reduce table.csv -o scores.csv")
    done = piped("reduce - -o -", Path("table.csv").read_bytes())
    assert (done.returncode, done.stdout) == (0, Path("scores.csv").read_bytes())
    assert not Path("-").exists()
    assert piped("svd -", b"").stderr == b"eckart: standard input: The file is empty.\n"


@pytest.mark.parametrize("line", ["svd table.csv -o -", "reduce table.csv -o - --json"])
def test_standard_output_takes_one_table_only(shell, line):
    assert "standard output" in shell(f"eckart {line}", status=1).err


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_command_and_leaves_nothing(tmp_path, number):
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [*PROGRAM, "reduce", "-", "-o", "scores.csv"],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **pipes,
    ) as child:
        child.stdin.write(b"1,2\n" * 500_000)  # more than a pipe holds, so the child is reading
        child.stdin.flush()
        child.send_signal(number)
        assert child.communicate()[1] == b"eckart: Stopped.\n"
    assert (child.returncode, list(tmp_path.iterdir())) == (128 + number, [])


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_behind_standard_output_is_one_line():
    with open("/dev/full", "wb") as full:
        done = subprocess.run(
            [*PROGRAM, "explain", "3 0; 4 5"], stdout=full, stderr=subprocess.PIPE
        )
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)


@pytest.mark.parametrize("line", ["svd large.npy --rank 5", "reduce table.csv -o scores.csv"])
def test_a_small_command_loads_neither_numba_nor_pandas(shell, line):
    np.save("large.npy", np.random.default_rng(0).random((1200, 900)))
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:], *line.split()]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not re.search(r"numba|pandas\.core", imports)


@given(st.integers(0, 10**6), st.sampled_from(["", "B", "k", " kB", "MiB"]))
def test_sizes(count, unit):
    assert as_bytes(f"{count}{unit}") == count * {"k": 1000, " kB": 1000, "MiB": 2**20}.get(unit, 1)
