"""Models of the corpus in `themes`, and a folder in which commands find them."""

import json
from pathlib import Path

import pytest
from themes import TEXTS

from eckart import DocumentIndex, WordVectors
from eckart._cli.main import main


@pytest.fixture(scope="session")
def index():
    """Shared between tests, so add nothing to it."""
    return DocumentIndex(4).fit(TEXTS)


@pytest.fixture(scope="session")
def words():
    return WordVectors(4).fit(TEXTS)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, index, words):
    monkeypatch.chdir(tmp_path)
    Path("t.txt").write_text("\n".join(TEXTS), "utf-8")
    index.save("i.npz")
    words.save("w.npz")

    def run(line, status=0):
        """Return what the command prints, parsed if it is JSON; or its error, if it is to fail."""
        assert main(line.split()) == status
        out, err = capsys.readouterr()
        if status:
            return err
        return json.loads(out) if "--json" in line else out

    return run
