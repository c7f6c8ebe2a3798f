"""`eckart explain`."""

import json

import pytest
from PIL import Image

import eckart
from eckart._apps.explain import animation
from eckart._cli.main import main


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["1 2; 3"], "row 2 has 1 entries, and row 1 has 2"),
        (["1 two; 3 4"], "'two' in row 1, column 2"),
        (["1,5 2,5; 3 4"], "decimal marks"),
        (["1 nan; 3 4"], "is NaN"),
        (["1e99 1; 3 4"], "Scale the matrix"),
        (["absent.csv"], "no file"),
        (["1 " * 11, "--section", "hand"], "at most 10 rows and columns, and this is 1 x 11"),
        (["1 2 3", "-o", "a.gif"], "needs a 2 x 2 matrix"),
    ],
)
def test_bad_input(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["explain", *arguments]) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_files_in_and_out(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(animation, "FRAMES_PER_MOVE", 2)
    (tmp_path / "a.csv").write_text("x;y\n3;0\n4;5\n")
    for name in ("a.gif", "a.png"):
        assert main(["explain", "a.csv", "-o", name, "--json"]) == 0
        assert list(json.loads(capsys.readouterr().out)["sections"]) == [
            "geometry",
            "hand",
            "layers",
        ]
    with Image.open("a.gif") as gif:
        assert gif.n_frames == 7
    assert list(eckart.explain("a.png").sections) == ["layers"]
