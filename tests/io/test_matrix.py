"""NumPy, SciPy and Matrix Market files."""

import bz2
import gzip
import io
import lzma

import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import eckart

A = np.arange(12.0).reshape(4, 3) ** 2 + 1
WRITERS = {
    "npy": lambda file: np.save(file, A),
    "npz": lambda file: np.savez(file, X=A, labels=np.arange(4)),
    "sparse npz": lambda file: sparse.save_npz(file, sparse.csc_array(A)),
    "market array": lambda file: scipy.io.mmwrite(file, A),
    "market coordinate": lambda file: scipy.io.mmwrite(file, sparse.coo_array(A)),
    "text": lambda file: np.savetxt(file, A),
}


def written(kind):
    file = io.BytesIO()
    WRITERS[kind](file)
    return file.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "matrix").write_bytes(content)
        matrix = eckart.read_matrix(tmp_path / "matrix", **options)
        return matrix.toarray() if sparse.issparse(matrix) else np.array(matrix)

    return read


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("kind", WRITERS)
def test_whole_and_cut_off(kind, pack, read):
    content = pack(written(kind))
    assert_array_equal(read(content), A)
    with pytest.raises(eckart.InputError, match="cut off"):
        read(content[:-30])


@pytest.mark.parametrize(
    ("kind", "body", "expected"),
    [
        ("array real symmetric", "2 2\n1\n2\n3", [[1, 2], [2, 3]]),
        ("array real skew-symmetric", "2 2\n5", [[0, -5], [5, 0]]),
        ("array complex hermitian", "2 2\n1 0\n2 1\n3 0", [[1, 2 - 1j], [2 + 1j, 3]]),
        ("array integer general", "1 2\n4\n5", [[4, 5]]),
        ("coordinate pattern symmetric", "% note\n\n2 2 1\n2 1", [[0, 1], [1, 0]]),
        ("Coordinate  Real General", " 1 1  1\r\n\r\n 1 1 1.5D+2 \r\n", [[150]]),
        ("array real general", "3 1\n4.0-100\n-2.+101\n1e-2", [[4e-100], [-2e101], [0.01]]),
        ("coordinate real general", "1 2 0", [[0, 0]]),
    ],
)
def test_matrix_market_kinds(kind, body, expected, read):
    assert_array_equal(read(f"%%MatrixMarket matrix {kind}\n{body}".encode()), expected)


@pytest.mark.parametrize(
    ("kind", "body", "message"),
    [
        ("coordinate real general", "1 1 1\n1 1 1,5", "Line 3 .*'1 1 1,5'"),
        ("array real general", "2 1\n1\n1.0-2.0", "Line 4"),
        ("array real general", "1 1\n1.2.3", "Line 3"),
        ("array real symmetric", "2 3\n1\n2\n3\n4", "cannot be symmetric"),
        ("coordinate integer general", "1 1 1\n1 1 1.5", "Line 3"),
        ("coordinate real general", "1 1 1\n1 1 2 3", "promises 1 entries"),
        ("coordinate real general", "9 9 99999999999\n1 1 1", "cut off"),
        ("coordinate real general", "1 1 1\n2 1 1", "out of bounds"),
        ("array real symmetric", "3 3\n1\n2", "cut off"),
    ],
)
def test_matrix_market_faults(kind, body, message, read):
    with pytest.raises(eckart.InputError, match=message):
        read(f"%%MatrixMarket matrix {kind}\n{body}".encode())


def test_several_matrices_need_a_key(read):
    file = io.BytesIO()
    np.savez(file, train=A, test=2 * A)
    assert_array_equal(read(file.getvalue(), key="test"), 2 * A)
    with pytest.raises(eckart.InputError, match=r"'train' .*'test' .*--key"):
        read(file.getvalue())


def test_a_banner_with_one_percent_sign(read):
    assert_array_equal(read(b"%MatrixMarket matrix array real general\n1 2\n4\n5\n"), [[4, 5]])


@pytest.mark.parametrize("indptr", [[0, 9, 0], [0, 3, 2]])
def test_pointers_that_would_crash_scipy(indptr, read):
    file = io.BytesIO()
    np.savez(file, format="csr", shape=(2, 2), data=[1, 2], indices=[0, 1], indptr=indptr)
    with pytest.raises(eckart.InputError, match="damaged"):
        read(file.getvalue())


def test_what_is_read_does_not_depend_on_the_file(tmp_path):
    np.save(tmp_path / "a.npy", A)
    matrix = eckart.read_matrix(tmp_path / "a.npy")
    np.save(tmp_path / "a.npy", -A)  # of the same size, so that a map would show it and not crash
    assert_array_equal(matrix, A)


def test_pickles_are_never_opened(read):
    file = io.BytesIO()
    np.save(file, np.array([[print]], object))
    with pytest.raises(eckart.InputError):
        read(file.getvalue())


def test_real_matrix_market_files(data):
    paths = list(data.glob("matrices/format-examples/*.mtx"))
    assert paths
    for path in paths:
        expected = sparse.coo_array(scipy.io.mmread(path, spmatrix=False)).toarray()
        assert_allclose(eckart.svd(path).s, np.linalg.svdvals(expected), atol=1e-12)
