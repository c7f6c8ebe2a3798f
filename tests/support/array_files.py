"""Small files of each array format, written as the programs that make them do."""

import gzip
import io
import struct

import numpy as np
import pytest
import scipy.io
from places import write_compressed
from scipy import sparse


def write_netcdf(
    path, values, kind="NETCDF4", axes=("time", "lat", "lon"), fill=None, **attributes
):
    """A variable "t" whose stored numbers are ``values``, with coordinates and their bounds."""
    with pytest.importorskip("netCDF4").Dataset(path, "w", format=kind) as file:
        file.setncattr("mode", "an attribute that SciPy's reader has too")
        file.createDimension("ends", 2)
        for axis, length in zip(axes, values.shape, strict=True):
            file.createDimension(axis, None if axis == "time" == axes[0] else length)
            coordinate = file.createVariable(axis, "f4", axis)
            coordinate[:] = np.arange(length) * (1 if axis == "time" else 2.5)
            coordinate.bounds = f"{axis}_edges"
            file.createVariable(f"{axis}_edges", "f4", (axis, "ends"))[:] = np.ones((length, 2))
        if "time" in axes:
            file["time"].setncatts({"units": "days since 2000-02-28", "calendar": "noleap"})
        variable = file.createVariable("t", values.dtype, axes, fill_value=fill)
        variable.set_auto_maskandscale(False)
        variable.setncatts(attributes)
        variable[:] = values
    return path


def write_matlab_hdf5(path, **variables):
    """Version 7.3: HDF5 behind MATLAB's header, with every array transposed."""
    with pytest.importorskip("h5py").File(path, "w", userblock_size=512) as file:
        file["#refs#/a"] = np.ones((3, 3))
        file["#refs#/a"].attrs["MATLAB_class"] = np.bytes_("double")
        file["title"] = np.full((5, 2), 65, "u2")
        file["title"].attrs["MATLAB_class"] = np.bytes_("char")
        for name, A in variables.items():
            if sparse.issparse(A):
                A = sparse.csc_array(A)
                group = file.create_group(name)
                group.attrs["MATLAB_sparse"] = np.uint64(A.shape[0])
                group.update(data=A.data, ir=A.indices.astype("u8"), jc=A.indptr.astype("u8"))
            elif A.dtype.kind == "c":
                file[name] = np.rec.fromarrays([A.T.real, A.T.imag], names="real,imag")
            else:
                file[name] = A.T
            file[name].attrs["MATLAB_class"] = np.bytes_("double")
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + struct.pack("<H", 0x200) + b"IM")
    return path


def barcodes_of(counts):
    return [f"AAAC{i}-1" for i in range(counts.shape[0])]


def write_counts_folder(folder, counts, genes, version=3, prefix=""):
    """``counts`` is cells by genes. Version 3 is gzipped, and version 2 is not."""
    folder.mkdir(parents=True, exist_ok=True)
    market = io.BytesIO()
    scipy.io.mmwrite(market, sparse.coo_array(counts.T))
    kind = "\tGene Expression" if version == 3 else ""
    contents = {
        "matrix.mtx": market.getvalue().decode(),
        "barcodes.tsv": "".join(f"{barcode}\n" for barcode in barcodes_of(counts)),
        "features.tsv" if version == 3 else "genes.tsv": "".join(
            f"ENSG{i}\t{gene}{kind}\n" for i, gene in enumerate(genes)
        ),
    }
    for name, text in contents.items():
        if version == 3:
            (folder / f"{prefix}{name}.gz").write_bytes(gzip.compress(text.encode()))
        else:
            (folder / f"{prefix}{name}").write_text(text)
    return folder


def write_counts_hdf5(path, counts, genes, version=3):
    by_cell = sparse.csc_array(counts.T)
    with pytest.importorskip("h5py").File(path, "w") as file:
        group = file.create_group("matrix" if version == 3 else "GRCh38")
        group.update(data=by_cell.data, indices=by_cell.indices, indptr=by_cell.indptr)
        group.update(shape=by_cell.shape, barcodes=np.array(barcodes_of(counts), "S"))
        group["features/name" if version == 3 else "gene_names"] = np.array(genes, "S")
        if version == 3:
            kinds = ["Gene Expression"] * (len(genes) - 1) + ["Antibody Capture"]
            group["features/feature_type"] = np.array(kinds, "S")
    return path


def write_anndata(root, X, cells, genes):
    """Into an open HDF5 or Zarr group. The genes' index is of the kind that may hold nulls."""
    text = object if hasattr(root, "file") else np.dtypes.StringDType()
    write_compressed(root.create_group("X"), X)
    obs = root.create_group("obs")
    obs.attrs["_index"] = "cell"
    obs["cell"] = np.array(cells, text)
    var = root.create_group("var")
    var.attrs["_index"] = "_index"
    var.create_group("_index")["values"] = np.array(genes, text)
    root.create_group("layers")["spliced"] = X.toarray()
