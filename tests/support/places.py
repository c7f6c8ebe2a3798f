"""Ways to put a matrix on a disk, a cluster or a device, and to bring a result back."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from eckart._base.devices import to_host


def write_compressed(group, A):
    """A sparse matrix as AnnData lays it out, in an HDF5 or Zarr group."""
    group.attrs.update({"encoding-type": f"{A.format}_matrix", "shape": list(A.shape)})
    for name in ("data", "indices", "indptr"):
        group[name] = getattr(A, name)


def on_disk(A, folder):
    """The path of an .npy, or of an .h5ad for a sparse matrix."""
    if not sparse.issparse(A):
        np.save(folder / "matrix.npy", A)
        return folder / "matrix.npy"
    with pytest.importorskip("h5py").File(folder / "matrix.h5ad", "w") as file:
        write_compressed(file.create_group("X"), A if A.format in ("csr", "csc") else A.tocsr())
        for name in ("obs", "var"):
            file.create_group(name)
        file["obsm/X_pca"] = np.ones((A.shape[0], 2))
    return folder / "matrix.h5ad"


def chunked(A, parts=(3, 2)):
    dask_array = pytest.importorskip("dask.array")
    chunks = [-(-length // count) for length, count in zip(A.shape, parts, strict=True)]
    A = sparse.csr_matrix(A) if sparse.issparse(A) else A
    return dask_array.from_array(A, chunks, name=False, asarray=False)


def tensor(A, device="cpu"):
    torch = pytest.importorskip("torch")
    if not sparse.issparse(A):
        return torch.tensor(np.array(A), device=device)
    A = A.tocsr()
    arrays = (torch.tensor(a, device=device) for a in (A.indptr, A.indices, A.data))
    return torch.sparse_csr_tensor(*arrays, A.shape, check_invariants=False)


def cupy_array(A):
    if sparse.issparse(A):
        A = sparse.csr_matrix(A, dtype=np.result_type(A.dtype, np.float32))
        return pytest.importorskip("cupyx.scipy.sparse").csr_matrix(A)
    return pytest.importorskip("cupy").asarray(A)


def to_numpy(array):
    return np.asarray(to_host(array))


def at_home(result):
    names = [
        name for name in ("U", "s", "Vt", "mean", "scale") if getattr(result, name) is not None
    ]
    return replace(result, **{name: to_numpy(getattr(result, name)) for name in names})
