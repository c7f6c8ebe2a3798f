"""The command line."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

import eckart
from eckart._cli.main import main


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("name,x,y\na,3,0\nb,4,5\n")
    return path


def test_spectrum_goes_to_output_and_notes_to_error(table, capsys):
    assert main(["svd", str(table)]) == 0
    out, err = capsys.readouterr()
    assert "6.708204" in out
    assert "residual" in out
    assert err == "Left out as labels: column 'name'.\n"


def test_json_and_saved_factors(table, tmp_path, capsys):
    output = tmp_path / "out.npz"
    assert main(["svd", str(table), "--energy", "0.8", "--json", "-o", str(output)]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["shape"], facts["rank"]) == ([2, 2], 1)
    assert facts["cumulative_energy"] == pytest.approx([0.9])
    assert facts["singular_values"] == eckart.load(output).s.tolist() == pytest.approx([45**0.5])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--rank", "9"], "from 1 to 2"),
        (["--rank", "1", "--error", "0.1"], "only one"),
        (["--memory", "much"], "500MB"),
        (["-o", "nowhere/out.npz"], "folder does not exist"),
        (["-o", "."], "not a regular file"),
        (["-o", "table.csv"], "replace the input"),
        (["-o", "alias.csv"], "replace the input"),
    ],
)
def test_bad_input_is_one_line_and_loses_nothing(table, arguments, message, capsys, monkeypatch):
    monkeypatch.chdir(table.parent)
    os.link(table, "alias.csv")
    before = table.read_bytes()
    assert main(["svd", str(table), *arguments]) == 1
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err
    assert table.read_bytes() == before


def test_demo(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["demo"]) == 0
    out = capsys.readouterr().out
    for figure in ("-45°", "71.57", "21.2314", "ranks 1 to 4", "2 concepts", "1.3456", "lanczos"):
        assert figure in out
    assert "3 passes find 4 components" in out
    assert "is offered Alien and Serenity" in out
    assert "in: automobile engine" in out
    assert [path.name for path in tmp_path.iterdir()] == ["eckart-demo.html"]
    assert (tmp_path / "eckart-demo.html").read_text("utf-8").count("<iframe") == 2
    assert "16 components hold 84.8%" in out


def test_help_does_not_import_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "eckart", "svd", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--energy" in done.stdout
    assert "numpy" not in done.stderr


def test_a_closed_pipe_is_quiet(tmp_path):
    np.save(tmp_path / "a.npy", np.eye(3))
    command = [sys.executable, "-m", "eckart", "svd", tmp_path / "a.npy"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.close()
        assert child.stderr.read() == b""


def test_single_cell_counts(data, capsys):
    main(["svd", str(data / "matrices/pbmc1k/matrix.mtx.gz"), "--rank", "20", "--json"])
    facts = json.loads(capsys.readouterr().out)
    assert (facts["shape"], facts["method"]) == ([13714, 1000], "lanczos")
    assert max(facts["residuals"]) <= 1e-3
