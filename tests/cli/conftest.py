"""A folder with every input that an example names, and a way to run commands in it."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matrices import counts
from PIL import Image
from scipy import io
from sklearn.datasets import load_sample_image

from eckart._cli.main import main


def write_tables(rng):
    Path("small.csv").write_text("name,x,y\na,3,0\nb,4,5\n")
    signal = rng.normal(size=(40, 2)) @ rng.normal(size=(2, 6))
    values = signal + rng.normal(size=signal.shape) / 9
    table = pd.DataFrame(values, index=[f"row {i}" for i in range(40)], columns=list("abcdef"))
    for name in "table", "new", "spectra", "normal", "today":
        table.to_csv(f"{name}.csv")
    table.assign(weight=rng.uniform(1, 2, 40), age=["young", "old"] * 20).to_csv("survey.csv")
    np.exp(table).T.to_csv("metals.csv")
    pd.DataFrame({"site": ["up", "down"] * 20}, table.index).to_excel("sites.xlsx")
    table.iloc[:, :2].to_csv("points.csv")
    table.to_excel("samples.xlsx")
    io.mmwrite("counts.mtx", counts(200, 100))
    shutil.move("counts.mtx", "counts.mtx.gz")  # the content tells the kind, not the name
    with open("cells.h5ad", "wb") as file:  # likewise, so that these tests need no h5py
        np.save(file, rng.normal(size=(200, 100)))


def write_ratings(rng):
    titles = ["Alien", "Amelie", "Toy Story", "Matrix, The", *(f"Film {i}" for i in range(16))]
    pd.DataFrame({"movieId": range(20), "title": titles}).to_csv("movies.csv", index=False)
    limits = {"userId": 50, "movieId": 20, "rating": 5, "timestamp": 10**6}
    log = pd.DataFrame({name: rng.integers(limit, size=450) for name, limit in limits.items()})
    log.to_csv("ratings.csv", index=False)
    log[:9].assign(userId=50).to_csv("latest.csv", index=False)
    pd.DataFrame({"movieId": range(15)}).to_csv("in-stock.csv", index=False)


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


def write_pictures():
    picture = Image.fromarray(load_sample_image("china.jpg")[100:210, 100:220])
    for name in "photo.png", "photo.jpg", "night.tif":
        picture.save(name)


@pytest.fixture(scope="session")
def example_inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for write in write_tables, write_ratings, write_texts:
            write(np.random.default_rng(0))
        write_pictures()
    return folder


@pytest.fixture
def here(example_inputs, tmp_path, monkeypatch):
    """The working folder: a copy of the inputs that is the test's own."""
    folder = shutil.copytree(example_inputs, tmp_path / "here")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def shell(here, capsys):
    """Runs a line as a shell would, checks its exit status, and returns what it printed."""

    def run(line, status=0):
        words = []
        for word in shlex.split(line, comments=True)[1:]:
            words += map(str, Path().glob(word)) if "*" in word else [word]
        assert main(words) == status, line
        return capsys.readouterr()

    return run


@pytest.fixture
def process(here):
    """Runs a line in a process of its own. The keywords are those of `subprocess.run`."""

    def run(line, python_options=(), **streams):
        command = [sys.executable, *python_options, "-m", *shlex.split(line)]
        captured = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.run(command, **(captured | streams))

    return run
