"""``eckart svd``."""

import json

import pytest

import eckart
from eckart._cli.main import main


def test_the_spectrum_goes_to_output_and_notes_to_error(shell):
    out, err = shell("eckart svd small.csv")
    heading, first, second = out.splitlines()[-3:]
    assert heading == "     #  singular value  cumulative energy  residual"
    assert first.startswith("     1        6.708204            90.000%")
    assert second.startswith("     2        2.236068           100.000%")
    assert err == "Read 3 lines: 1 header, 2 data.\nLeft out as labels: column 'name'.\n"


def test_json_and_saved_factors(shell):
    facts = json.loads(shell("eckart svd small.csv --energy 0.8 --json -o out.npz").out)
    assert facts["shape"] == [2, 2]
    assert facts["rank"] == 1
    assert facts["cumulative_energy"] == pytest.approx([0.9])
    assert facts["singular_values"] == pytest.approx([45**0.5])
    assert eckart.load("out.npz").s.tolist() == facts["singular_values"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--rank 9", "from 1 to 2"),
        ("--rank 1 --error 0.1", "only one"),
        ("--memory much", "500MB"),
    ],
)
def test_bad_input_is_one_line(shell, options, message):
    out, err = shell(f"eckart svd small.csv {options}", status=1)
    assert out == ""
    assert err.count("\n") == 1
    assert message in err


def test_single_cell_counts(data, capsys):
    path = data / "matrices/pbmc1k/matrix.mtx.gz"
    assert main(["svd", str(path), "--rank", "20", "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert facts["shape"] == [13714, 1000]
    assert facts["method"] == "lanczos"
    assert max(facts["residuals"]) <= 1e-3
