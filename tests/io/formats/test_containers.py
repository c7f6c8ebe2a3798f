"""Choosing the matrix in HDF5 and Zarr, and single-cell counts with their names."""

import shutil

import numpy as np
import pytest
from array_files import barcodes_of, write_anndata, write_counts_folder, write_counts_hdf5
from numpy.testing import assert_allclose, assert_array_equal
from places import write_compressed
from scipy import sparse

import eckart

h5py = pytest.importorskip("h5py")
zarr = pytest.importorskip("zarr")

A = np.random.default_rng(0).integers(0, 5, (12, 4))
GENES = ["TP53", "TBCE", "TBCE", "CD3"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "matrix"


@pytest.mark.parametrize("other", [np.ones((5, 3, 2)), A.T, np.eye(2)], ids=np.shape)
def test_one_of_several_arrays_is_never_picked(other, path):
    with h5py.File(path, "w") as file:
        file.update({"a": A, "group/b": other})
    with pytest.raises(eckart.InputError, match=r"'a' \(12 x 4\), 'group/b' .*--key"):
        eckart.svd(path)
    assert_array_equal(eckart.read_matrix(path, key="a"), A)


def test_vectors_are_passed_over_with_a_note(path):
    with h5py.File(path, "w", userblock_size=1024) as file:
        file.update(a=A, y=np.ones((12, 1)), z=np.ones(3))
        for name in "pqrstuvw":
            file[name] = file  # links in a circle
    [note] = eckart.svd(path).notes
    assert "'a', and passed over 'y' (12 x 1), 'z' (3)" in note


@pytest.mark.parametrize("shards", [None, (8, 4)])
def test_a_missing_chunk_is_noted(shards, path):
    zarr.create_array(path, data=A, chunks=(4, 4), shards=shards)
    assert eckart.svd(path).notes == []
    (path / "c/1/0").unlink()
    [note] = eckart.svd(path).notes
    assert f"lacks 1 of its {2 if shards else 3} chunk" in note


def test_a_missing_chunk_without_a_fill_value_is_refused(path):
    zarr.create_array(path, data=A, chunks=(4, 4), zarr_format=2, fill_value=None)
    (path / "1.0").unlink()
    with pytest.raises(eckart.InputError, match="chunk"):
        eckart.svd(path)


@pytest.mark.parametrize("part", ["indptr", "indices", "data"])
def test_a_sparse_matrix_proves_a_lost_chunk(part, path):
    X = sparse.csr_array(A)
    group = zarr.open_group(path, attributes={"encoding-type": "csr_matrix", "shape": X.shape})
    for name in ("indptr", "indices", "data"):
        group.create_array(name, data=getattr(X, name), chunks=(5,))
    (path / part / "c/1").unlink()
    with pytest.raises(eckart.InputError, match="chunk"):
        eckart.svd(path)


@pytest.mark.parametrize("library", ["hdf5", "zarr"])
def test_the_names_in_anndata(library, path):
    root = h5py.File(path, "w") if library == "hdf5" else zarr.open_group(path)
    write_anndata(root, sparse.csr_array(A), barcodes_of(A), GENES)
    del root
    result = eckart.svd(path)
    assert_allclose(result.reconstruct(), A, atol=1e-9)
    assert (result.row_names, result.column_names) == (barcodes_of(A), GENES)
    assert "'layers/spliced'" in result.notes[0]


def test_anndata_before_version_07(path):
    X = sparse.csr_array(A)
    with h5py.File(path, "w") as file:
        file["obs"] = np.array([(name, 1) for name in barcodes_of(A)], "S12,i4")
        file["var"] = np.array([(name, 1) for name in GENES], "S12,i4")
        file.create_group("X").update(data=X.data, indices=X.indices, indptr=X.indptr)
        file["X"].attrs.update(h5sparse_format="csr", h5sparse_shape=X.shape)
    result = eckart.svd(path)
    assert_allclose(result.reconstruct(), A, atol=1e-9)
    assert (result.row_names, result.column_names) == (barcodes_of(A), GENES)


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("write", [write_counts_folder, write_counts_hdf5])
def test_cell_ranger(write, version, path):
    result = eckart.svd(write(path, A, GENES, version))
    assert_allclose(result.reconstruct(), A, atol=1e-9)
    assert result.row_names == barcodes_of(A)
    assert result.column_names == ["TP53", "TBCE", "TBCE-1", "CD3"]
    assert "cells as rows" in result.notes[0]


def test_counts_are_matched_by_gene(tmp_path):
    result = eckart.svd(write_counts_folder(tmp_path / "a" / "hg19", A, "wxyz", 2).parent, 2)
    other = write_counts_hdf5(tmp_path / "b.h5", A[:, ::-1], list("zyxw"))
    assert_allclose(result.project(other), result.scores, atol=1e-9)


def test_folders_that_are_not_one_run(path):
    write_counts_folder(path, A, GENES[:3], prefix="GSM1_")
    with pytest.raises(eckart.InputError, match=r"4 features, but .* 3 features"):
        eckart.svd(path)
    (path / "GSM1_barcodes.tsv.gz").unlink()
    with pytest.raises(eckart.InputError, match=r"no GSM1_barcodes\.tsv"):
        eckart.svd(path)
    shutil.copy(path / "GSM1_matrix.mtx.gz", path / "GSM2_matrix.mtx.gz")
    with pytest.raises(eckart.InputError, match="several matrices"):
        eckart.svd(path)


@pytest.mark.parametrize(
    ("part", "place", "value"),
    [("indices", 3, 4), ("indices", 3, -1), ("indptr", 2, 10**6), ("indptr", 0, 1)],
)
def test_indices_are_checked_before_any_use(part, place, value, path):
    X = sparse.csr_array(A)
    getattr(X, part)[place] = value
    with h5py.File(path, "w") as file:
        write_compressed(file.create_group("X"), X)
    for use in (eckart.read_matrix, eckart.denoise, eckart.svd):
        with pytest.raises(eckart.InputError, match="damaged"):
            use(path)


def test_a_file_that_changes_between_passes(path):
    with h5py.File(path, "w") as file:
        file["a"] = np.ones((100_000, 2))
    handle = eckart.read_matrix(path, memory="1MB")
    with h5py.File(path, "w") as file:  # which an open handle would forbid
        file["a"] = np.zeros((100_001, 2))
    with pytest.raises(eckart.InputError, match="has changed"):
        handle.load()
