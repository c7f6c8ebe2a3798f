"""MATLAB's files, of versions 5 to 7 and of 7.3."""

import numpy as np
import pytest
import scipy.io
from array_files import write_matlab_hdf5
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import eckart

A = np.arange(12.0).reshape(4, 3) ** 2
WRITERS = {
    "5": lambda path, **variables: scipy.io.savemat(path, variables | {"title": "text"}),
    "7": lambda path, **variables: scipy.io.savemat(path, variables, do_compression=True),
    "7.3": write_matlab_hdf5,
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.mat"


@pytest.mark.parametrize("X", [A, A + 1j, sparse.csc_array(A)], ids=["real", "complex", "sparse"])
@pytest.mark.parametrize("version", WRITERS)
def test_a_matrix_beside_its_labels(version, X, path):
    WRITERS[version](path, X=X, y=np.ones((4, 1)))
    result = eckart.svd(path)
    assert_allclose(result.reconstruct(), X.toarray() if sparse.issparse(X) else X, atol=1e-9)
    assert "passed over 'y' (4 x 1)." in result.notes[0]


@pytest.mark.parametrize("version", WRITERS)
def test_several_matrices_need_a_key(version, path):
    WRITERS[version](path, X=A, cube=np.ones((2, 3, 4)))
    with pytest.raises(eckart.InputError, match=r"'X' \(4 x 3\), 'cube' \(2 x 3 x 4\).*--key"):
        eckart.svd(path)
    assert_array_equal(eckart.read_matrix(path, key="X"), A)


def test_matrices_in_structs_and_cells(path):
    cells = np.empty(2, object)
    cells[:] = ["text", 2 * A]
    records = np.array([(A,), (3 * A,)], [("m", object)])
    scipy.io.savemat(
        path, {"Problem": {"A": sparse.csc_array(A), "id": 7}, "c": cells, "r": records}
    )
    assert_array_equal(eckart.read_matrix(path, key="Problem/A").toarray(), A)
    assert_array_equal(eckart.read_matrix(path, key="c/2"), 2 * A)
    assert_array_equal(eckart.read_matrix(path, key="r/2/m"), 3 * A)


def test_version_73_is_streamed(path, no_shortcuts):
    write_matlab_hdf5(path, X=A)
    assert_allclose(eckart.svd(path, 2).s, np.linalg.svdvals(A)[:2])


@pytest.mark.parametrize(("place", "value"), [(145, 8), (176, 200), (176, 14)])
def test_tags_that_would_crash_scipy(place, value, path):
    """A complex flag with no imaginary part, and data of a type that is no number."""
    scipy.io.savemat(path, {"X": A, "Y": np.ones(3)})
    content = bytearray(path.read_bytes())
    content[place] = value
    path.write_bytes(content)
    with pytest.raises(eckart.InputError, match="do not match its class"):
        eckart.svd(path)
