"""Outputs that must do no harm, and the standard streams."""

import os
from pathlib import Path

import pytest

import eckart


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("svd small.csv -o nowhere/out.npz", "folder does not exist"),
        ("svd small.csv -o .", "not a regular file"),
        ("svd small.csv -o small.csv", "replace the input"),
        ("svd small.csv -o link.csv", "replace the input"),
        ("svd small.csv -o -", "Only a table's -o can be standard output"),
        ("reduce table.csv --loadings -", "Only a table's -o can be standard output"),
        ("reduce table.csv -o - --json", "both write to standard output"),
        ("reduce table.csv -o out.csv --loadings ./out.csv", "Two outputs"),
        ("reduce table.csv --model m.npz --loadings out.xls", "Cannot write a table as .xls"),
        ("reduce table.csv --report table.csv", "replace the input"),
        ("apply small.csv table.csv -o small.csv", "replace the input"),
        ("denoise table.csv -o table.csv", "replace the input"),
        ("complete table.csv -o out.xls", "Cannot write a table as .xls"),
        ("explain photo.png -o photo.png", "replace the input"),
        ("image denoise photo.png -o photo.png", "replace the input"),
        ("image decompress photo.png --force", "replace the input"),
        ("ratings fit ratings.csv --titles movies.csv -o movies.csv", "replace the input"),
        ("ratings predict m.npz --pairs ratings.csv -o ratings.csv", "replace the input"),
        ("ratings concepts photo.png --map photo.png", "replace the input"),
        ("words evaluate m.npz small.csv wordsim353.tsv -o wordsim353.tsv", "replace the input"),
        ("documents fit notes -o notes/2024/minutes.txt", "replace the input"),
        ("documents search small.csv moon -o small.csv", "replace the input"),
    ],
)
def test_a_bad_output_is_refused_and_nothing_changes(shell, here, line, message):
    os.link("small.csv", "link.csv")
    before = contents(here)
    out, err = shell(f"eckart {line}", status=1)
    assert out == ""
    assert err.count("\n") == 1
    assert message in err
    assert contents(here) == before


def test_a_model_may_be_saved_again_inside_its_corpus(shell):
    shell("eckart documents fit notes -o notes/index.npz --rank 1")
    shell("eckart documents fit notes -o notes/index.npz --rank 2")
    assert eckart.load("notes/index.npz").vectors.shape == (2, 2)


def test_a_file_called_dash_is_named_with_its_folder(shell):
    shell("eckart reduce table.csv -o scores.csv")
    shell("eckart reduce table.csv -o ./-")
    assert Path("-").read_bytes() == Path("scores.csv").read_bytes()

    Path("-").write_text("3,0\n4,5\n")
    assert "6.708204" in shell("eckart svd ./-").out
    assert "replace the input" in shell("eckart reduce ./- -o ./-", status=1).err
    assert shell("eckart reduce ./- -o - --rank 1").out.startswith('"PC1"\n')

    shell("eckart image compress photo.png -o ./-")
    assert eckart.image.decompress(Path("-")).shape == (110, 120, 3)


def test_a_table_goes_through_a_pipe(shell, process):
    shell("eckart reduce table.csv -o scores.csv")
    done = process("eckart reduce - -o -", input=Path("table.csv").read_bytes())
    assert done.returncode == 0
    assert done.stdout == Path("scores.csv").read_bytes()
    assert not Path("-").exists()


def test_a_corpus_comes_through_a_pipe(shell, monkeypatch):
    with open("books/a.txt") as lines:
        monkeypatch.setattr("sys.stdin", lines)
        shell("eckart documents fit - -o index.npz --rank 2")
    assert len(eckart.load("index.npz")) == 50


def test_a_message_calls_standard_input_by_that_name(shell, monkeypatch):
    with open(os.devnull) as nothing:
        monkeypatch.setattr("sys.stdin", nothing)
        assert shell("eckart svd -", status=1).err == "eckart: standard input: The file is empty.\n"


def test_a_model_of_another_kind_names_the_command_that_makes_the_right_one(shell):
    shell("eckart svd small.csv -o factors.npz")
    message = shell("eckart words similar factors.npz king", status=1).err
    assert message == "eckart: factors.npz is not a WordVectors. Save one with eckart words fit.\n"
