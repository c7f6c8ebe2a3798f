"""From arguments to a call: what is accepted, and what is wrong usage."""

import json
import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eckart._cli.commands import choose
from eckart._cli.parsing import parse


def arguments_of(line):
    choice = choose(shlex.split(line))
    return parse(choice.entry.load(), choice.arguments).arguments


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        ("svd a --rank 3", "rank", 3),
        ("svd a --rank=AUTO", "rank", "auto"),
        ("svd --rank 3 a --rank 4", "rank", 4),
        ("svd --header a", "matrix", Path("a")),
        ("svd --progress yes", "matrix", Path("yes")),
        ("svd -- --help", "matrix", Path("--help")),
        ("svd a -ob.npz", "output", Path("b.npz")),
        ("svd a -o none", "output", Path("none")),
        ("reduce a --target None", "target", "None"),
        ("reduce a --no-scale", "scale", False),
        ("reduce a --label x --label [1]", "label", ("x", "[1]")),
        ("image denoise [1]", "inputs", [Path("[1]")]),
        ("image compress a --psnr inf", "psnr", float("inf")),
        ("image ranks a --rank 2 --rank 1,5,20", "rank", [1, 5, 20]),
        ("ratings predict m null 7", "user", "null"),
        ("ratings recommend m -n 3 41 42", "users", ("41", "42")),
        ("explain a --section hand --section layers", "section", ["hand", "layers"]),
    ],
)
def test_values(line, name, value):
    assert arguments_of(line)[name] == value


UNITS = {"": 1, "B": 1, "k": 1000, " kB": 1000, "MiB": 2**20}


@given(st.integers(0, 10**6), st.sampled_from(list(UNITS)))
def test_sizes(count, unit):
    arguments = arguments_of(f"image compress a --max-bytes '{count}{unit}'")
    assert arguments["max_bytes"] == count * UNITS[unit]


def test_reading_options_become_the_librarys_keywords():
    line = "reduce a --delimiter tab --no-header --sheet null --missing -999 --missing -9,5"
    assert arguments_of(line)["reading"].keywords() == {
        "header": False,
        "delimiter": "\t",
        "decimal": None,
        "encoding": None,
        "skip": 0,
        "keep_totals": None,
        "header_rows": None,
        "comments": None,
        "key": "null",
        "missing": ("-999", "-9,5"),
    }


@pytest.mark.parametrize("matrix", ["-3 0; 4 5", "-3,0;4,5", "[[-3, 0], [4, 5]]"])
def test_a_typed_matrix_may_be_negative(shell, matrix):
    facts = json.loads(shell(f"eckart explain '{matrix}' --json").out)
    assert facts == json.loads(shell("eckart explain --json -- '-3 0; 4 5'").out)
    assert facts["title"] == "The SVD of a 2 \N{MULTIPLICATION SIGN} 2 matrix"


@pytest.mark.parametrize(
    ("command", "arguments", "message"),
    [
        ("eckart", "", "A command is missing. Choose from: svd, reduce"),
        ("eckart image", "shrink", 'Unknown command "shrink". Choose from: compress,'),
        ("eckart svd", "", "MATRIX requires an argument"),
        ("eckart svd", "a b", "Too many arguments: b."),
        ("eckart svd", "a --centre", "Did you mean --center?"),
        ("eckart svd", "a --no-center", "Unknown option: --no-center"),
        ("eckart svd", "a --rank", "--rank requires an argument"),
        ("eckart svd", "a --rank 2.5", "Give a whole number, or 'auto'."),
        ("eckart svd", "a --threads 2.5", '"2.5" for --threads. Give a whole number.'),
        ("eckart svd", "a --seed -1", "from 0 up"),
        ("eckart svd", "a --tol tiny", '--tol: unable to convert "tiny"'),
        ("eckart svd", "a --method qr", 'Choose from: "auto", "exact"'),
        ("eckart denoise", "a", "--output requires an argument"),
        ("eckart explain", "--centre '3 0; 4 5'", "Unknown option: --centre"),
        ("eckart explain", "1 --section all", 'Choose from: "geometry"'),
        ("eckart image compress", "", "requires an argument"),
        ("eckart image compress", "a --max-bytes few", "such as 20000"),
        ("eckart image ranks", "a --ranks 1,2", "Did you mean --rank?"),
        ("eckart words fit", "a -o b --dim 2", "Unknown option: --dim"),
        ("eckart documents topics", "a --count 2", "Unknown option: --count"),
    ],
)
def test_wrong_usage_is_one_line_that_points_to_the_help(shell, command, arguments, message):
    out, err = shell(f"{command} {arguments}", status=2)
    assert out == ""
    assert err.count("\n") == 1
    assert message in err
    assert err.endswith(f" See '{command} --help'.\n")
