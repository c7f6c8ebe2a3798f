"""Outputs that must do no harm, and the standard streams."""

import json
import os
import shutil
from pathlib import Path

import pytest

import eckart
from eckart._cli.files import expand_wildcards
from eckart._cli.main import main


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
        ("reduce missing.csv -o out.pdf", "Cannot write a table as .pdf"),
        ("reduce missing.csv --report out.pdf", "Cannot write a page as .pdf"),
        ("reduce missing.csv --model m.csv", "End its name in .npz"),
        ("svd missing.csv -o out.h5", "End its name in .npz"),
        ("denoise missing.csv -o out.parquet.gz", "as .parquet.gz"),
        ("explain missing.csv -o out.docx", "End its name in .html, .gif"),
        ("demo -o out.pdf", "End its name in .html"),
        ("image compress missing.png -o out.avif", "End its name in .eck"),
        ("image denoise missing.png -o out.pdf", "End its name in .png"),
        ("image ranks missing.png -o out.tif", "End its name in .png"),
        ("ratings fit missing.csv -o m.pkl", "End its name in .npz"),
        ("ratings concepts missing.npz --map out.html", "End its name in .png"),
        ("words export missing.npz -o out.csv", "End its name in .txt"),
        ("documents fit notes -o i.npz --vectors notes/v.csv", "become a part of the input"),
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


def test_a_file_behind_standard_input_is_an_input(shell, monkeypatch):
    with open("table.csv") as table:
        monkeypatch.setattr("sys.stdin", table)
        assert "replace the input" in shell("eckart reduce - -o table.csv", status=1).err


def test_a_name_that_promises_no_format_gets_the_usual_one(shell):
    shell("eckart reduce table.csv --rank 1 -o scores.txt --model model.dat --report report")
    assert Path("scores.txt").read_text().startswith('"","PC1"\n')
    assert eckart.load("model.dat").rank == 1
    assert Path("report").read_text("utf-8").startswith("<!DOCTYPE html>")


def test_wildcards_that_the_shell_has_left(here, capsys):
    shutil.copy("photo.png", "photo2.png")
    assert main(["image", "compress", "pho*.pn?", "--rank", "1", "--json"]) == 0
    converted = json.loads(capsys.readouterr().out)["files"]
    assert [file["input"] for file in converted] == ["photo.png", "photo2.png"]

    assert main(["words", "fit", "books/*.txt", "-o", "books/a.txt"]) == 1
    assert "replace the input" in capsys.readouterr().err
    assert main(["svd", "smal?.csv"]) == 1  # which takes one file
    assert "smal?.csv" in capsys.readouterr().err


@pytest.mark.skipif(os.name != "posix", reason="needs a star in a name")
def test_a_name_is_no_pattern_where_a_file_has_it(here):
    for name in "*.tif", "a[1].txt", "a1.txt":
        Path(name).touch()
    assert expand_wildcards("*.tif") == ["*.tif"]
    assert expand_wildcards("a[1].*") == ["a[1].txt"]
    assert expand_wildcards("*.none") == ["*.none"]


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
