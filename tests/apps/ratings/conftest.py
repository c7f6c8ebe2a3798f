"""A model of the films in `rating_logs`, and a folder in which commands find it."""

import json

import pytest
from rating_logs import LOG, MOVIES

from eckart import Recommender
from eckart._cli.main import main


@pytest.fixture(scope="session")
def films():
    """Shared between tests, so do not fit it again."""
    return Recommender().fit(LOG, titles=MOVIES)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, films):
    monkeypatch.chdir(tmp_path)
    LOG.to_csv("log.csv", index=False)
    MOVIES.to_csv("movies.csv", index=False)
    films.save("m.npz")

    def run(line, status=0):
        """Return what the command prints, parsed if it is JSON; or its error, if it is to fail."""
        assert main(["ratings", *line.split()]) == status
        out, err = capsys.readouterr()
        if status:
            return err
        return json.loads(out) if "--json" in line else out

    return run
