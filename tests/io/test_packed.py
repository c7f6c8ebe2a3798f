"""Compressed files, and the limit on how far they may expand."""

import bz2
import gzip
import io
import lzma
import zipfile
from compression import zstd

import numpy as np
import openpyxl
import pytest
import scipy.io
from numpy.testing import assert_array_equal

import eckart


def zipped(content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data/", "")
        archive.writestr("data/table.csv", content)
        archive.writestr("__MACOSX/data/._table.csv", "clutter")
    return file.getvalue()


PACKERS = [gzip.compress, bz2.compress, lzma.compress, zstd.compress, zipped]
A = np.arange(600).reshape(-1, 3)
TEXT = "".join(f"{a},{b},{c}\n" for a, b, c in A).encode()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file.npz"


@pytest.fixture
def low_limit(monkeypatch):
    monkeypatch.setattr("eckart._io.packed.ALWAYS_ALLOWED_BYTES", 10_000)
    monkeypatch.setattr("eckart._io.packed.MAX_RATIO", 5)


@pytest.mark.parametrize("pack", PACKERS)
def test_whole_and_cut_off(pack, path):
    path.write_bytes(pack(TEXT))
    assert_array_equal(eckart.read_matrix(path), A)
    path.write_bytes(pack(TEXT)[:-30])
    with pytest.raises(eckart.InputError, match="cut off"):
        eckart.read_matrix(path)


@pytest.mark.parametrize("content", [b"1,2\n" * 50_000, b"1" * 200_000], ids=["rows", "one line"])
@pytest.mark.parametrize("pack", [*PACKERS, lambda content: gzip.compress(gzip.compress(content))])
def test_a_file_that_expands_too_far(pack, content, path, low_limit):
    path.write_bytes(pack(content))
    with pytest.raises(eckart.InputError, match="expands past 10 kB"):
        eckart.read_matrix(path)


def write_workbook(path, values):
    book = openpyxl.Workbook()
    for row in values.tolist():
        book.active.append(row)
    book.save(path)


@pytest.mark.parametrize(
    "write",
    [
        np.savez_compressed,
        write_workbook,
        lambda path, values: scipy.io.savemat(path, {"X": values}, do_compression=True),
    ],
)
def test_members_that_expand_too_far(write, path, low_limit):
    write(path, np.ones((400, 20)))
    with pytest.raises(eckart.InputError, match="expands past"):
        eckart.read_matrix(path)


def test_a_saved_file_that_expands_too_far(path, low_limit):
    eckart.svd(np.eye(100)).save(path)
    assert eckart.load(path).rank == 100
    with np.load(path) as saved:
        arrays = dict(saved)
    np.savez_compressed(path, **arrays)
    with pytest.raises(eckart.InputError, match="expands past"):
        eckart.load(path)
