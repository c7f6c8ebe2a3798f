"""A folder that holds one picture, and a way to run `eckart image` in it."""

import json

import pytest
from pictures import scene

from eckart._cli.main import main
from eckart.image import write


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write("a.png", scene())

    def run(line, status=0):
        """Return what the command prints, parsed if it is JSON; or its error, if it is to fail."""
        assert main(["image", *line.split()]) == status
        out, err = capsys.readouterr()
        if status:
            return err
        return json.loads(out) if "--json" in line else out

    return run
