"""Matrices that are streamed from files."""

import errno
import gzip
import io
import os
import shutil
import subprocess
import sys
import tracemalloc
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
from matrices import counts, decaying
from numpy.testing import assert_array_equal
from places import on_disk, write_compressed
from promise import assert_promise, prepared
from scipy import sparse

import eckart
from eckart._cli.main import main
from eckart._engine.operators.algebra import Algebra

h5py, zarr = pytest.importorskip("h5py"), pytest.importorskip("zarr")
A = decaying(15_000, 40) + np.arange(40)  # 4.8 MB
BUDGET = "3MB"


def npy(path, A):
    with open(path, "wb") as file:
        np.save(file, A)


def hdf5(path, A, **options):
    with h5py.File(path, "w") as file:
        file.create_dataset("group/matrix", data=A, **options)
        file["labels"] = np.arange(5)


def parquet(path, A):
    columns = {"name": ["x"] * len(A)} | {f"c{j}": A[:, j] for j in range(A.shape[1])}
    pyarrow.parquet.write_table(pa.table(columns), path, row_group_size=6000)


def parquet_parts(path, A):
    path.mkdir()
    for i, part in enumerate(np.array_split(A, 12)):
        parquet(path / f"part.{i}.parquet", part)


def text(path, A):
    with gzip.open(path, "wt", compresslevel=1) as file:
        np.savetxt(file, A, delimiter=";", header=";".join(["x"] * A.shape[1]), comments="")


WRITERS = {
    "npy": npy,
    "npy by columns": lambda path, A: npy(path, np.asfortranarray(A)),
    "big-endian npy": lambda path, A: npy(path, A.astype(">f8")),
    "hdf5": hdf5,
    "hdf5 in long chunks": lambda path, A: hdf5(path, A, chunks=(len(A), 3), compression="lzf"),
    "zarr": lambda path, A: zarr.create_array(str(path), data=A, chunks=(700, 16)),
    "parquet": parquet,
    "parquet parts": parquet_parts,
    "text": text,
}


@pytest.mark.parametrize("memory", [BUDGET, None])
@pytest.mark.parametrize("kind", WRITERS)
def test_formats(kind, memory, tmp_path):
    WRITERS[kind](tmp_path / "matrix", A)
    result = eckart.svd(tmp_path / "matrix", 12, center=True, memory=memory)
    assert_promise(prepared(A, center=True), result)
    assert isinstance(result.U, np.memmap) == bool(memory)
    assert result.info.passes == 3 or not memory


@pytest.mark.parametrize("dtype", ["f4", "f8", "u1"])
@pytest.mark.parametrize(
    "options", [{}, {"center": True}, {"center": True, "scale": True}], ids=str
)
@pytest.mark.parametrize("wide", [False, True])
def test_three_passes(wide, options, dtype, tmp_path):
    rng = np.random.default_rng(0)
    M = rng.random((9000, 5)) @ rng.random((5, 450)) * 40 + rng.random((9000, 450)) / 10
    M = (M.T if wide else M).astype(dtype)
    result = eckart.svd(
        on_disk(M, tmp_path), 5, memory="12MB" if dtype != "u1" else "8MB", **options
    )
    assert_promise(prepared(M, **options), result)
    assert result.info.passes == 3 or dtype == "u1"


def test_open_arrays(tmp_path):
    hdf5(tmp_path / "a.h5", A)
    changed = np.load(on_disk(A - 1, tmp_path), mmap_mode="c")
    changed += 1
    with h5py.File(tmp_path / "a.h5") as file:
        dataset = file["group/matrix"]
        for given in (
            dataset,
            zarr.array(A),
            changed,
            eckart.read_matrix(tmp_path / "a.h5", memory=BUDGET),
        ):
            assert_promise(A, eckart.svd(given, 3, memory=BUDGET))
    with pytest.raises(eckart.InputError, match="closed"):
        eckart.svd(dataset, 3)
    view = np.load(tmp_path / "matrix.npy", mmap_mode="r")[::-1, 2:]
    assert_promise(A[::-1, 2:] - 1, eckart.svd(view, 3, memory=BUDGET))


@pytest.mark.parametrize("layout", ["csr", "csc"])
def test_anndata_in_zarr(layout, tmp_path):
    X, root = counts(20_000, 100).asformat(layout), zarr.open_group(str(tmp_path / "cells"))
    for name in ("obs", "var", "X"):
        group = root.create_group(name)
    write_compressed(group, X)
    for given, memory in ((tmp_path / "cells", "1MB"), (group, None)):
        assert_promise(prepared(X, True), eckart.svd(given, 4, center=True, memory=memory))


def test_choosing_among_matrices(tmp_path):
    path = on_disk(counts(), tmp_path)
    assert sparse.issparse(eckart.read_matrix(path))
    assert eckart.read_matrix(path, key="obsm/X_pca").shape == (1500, 2)
    with pytest.raises(eckart.InputError, match=r"'X' .*'obsm/X_pca'.*--key"):
        eckart.read_matrix(path, key="layers/counts")


def test_pandas_index_is_not_a_column(tmp_path):
    frame = pytest.importorskip("pandas").DataFrame({"a": [3, 4], "b": [0.0, 5.0]}, index=[7, 2])
    frame.to_parquet(tmp_path / "a.parquet")
    assert_array_equal(eckart.read_matrix(tmp_path / "a.parquet"), [[3, 0], [4, 5]])
    frame.where(frame < 5).to_parquet(tmp_path / "a.parquet")
    with pytest.raises(eckart.InputError, match=r"data row 2 .*, column 'b' is missing"):
        eckart.read_matrix(tmp_path / "a.parquet")


@pytest.mark.parametrize("kind", ["npy", "hdf5", "zarr", "parquet", "text"])
def test_a_file_cut_short(kind, tmp_path, capsys):
    path = tmp_path / "matrix"
    WRITERS[kind](path, A)
    victim = path / "c/20/1" if kind == "zarr" else path
    os.truncate(victim, victim.stat().st_size * 9 // 10)
    assert main(["svd", str(path), "--memory", BUDGET, "-o", str(tmp_path / "out.npz")]) == 1
    assert "cut off" in capsys.readouterr().err
    assert os.listdir(tmp_path) == ["matrix"]


def test_a_file_cut_short_while_it_is_open(tmp_path):
    handle = eckart.read_matrix(on_disk(A, tmp_path), memory=BUDGET)
    os.truncate(tmp_path / "matrix.npy", 4_000_000)
    with pytest.raises(eckart.InputError, match="cut off"):
        eckart.svd(handle, 3, memory=BUDGET)


@pytest.mark.parametrize("layout", ["csr", "csc"])
def test_stored_indices_outside_the_matrix(layout, tmp_path):
    X = counts(20_000, 100).asformat(layout)
    X.indices[-1] = 10**9
    with pytest.raises(eckart.InputError, match="indices"):
        eckart.svd(on_disk(X, tmp_path), 3, memory="1MB")


def test_a_tall_u_goes_straight_to_the_output(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.TemporaryFile", None)
    path, out = on_disk(A, tmp_path), tmp_path / "out.npz"
    eckart.svd(path, 30, memory=BUDGET, out=out)  # compiling allocates too
    tracemalloc.start()
    try:
        result = eckart.svd(path, 30, memory=BUDGET, out=out)
        assert tracemalloc.get_traced_memory()[1] < 3e6 < result.U.nbytes
    finally:
        tracemalloc.stop()
    with zipfile.ZipFile(out) as archive:
        assert archive.testzip() is None
    assert result.U.flags.aligned
    assert_array_equal(eckart.load(out).U, result.U)
    assert_promise(A, result)
    monkeypatch.setattr("eckart._base.memory.fits", lambda count: count < 1e6)
    assert isinstance(eckart.load(out).U, np.memmap)


def test_u_is_written_again_if_a_sign_changes_after_the_check(tmp_path, monkeypatch):
    signs, peaks = iter([1, -1, 1]), Algebra.peaks
    monkeypatch.setattr(Algebra, "peaks", lambda *arguments: next(signs) * peaks(*arguments))
    result = eckart.svd(on_disk(A, tmp_path), 30, memory=BUDGET, out=tmp_path / "out.npz")
    assert result.info.passes == 4
    assert_promise(A, eckart.load(tmp_path / "out.npz"))


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on file sizes")
@pytest.mark.parametrize(("kind", "output"), [("npy", True), ("text", False)])
def test_a_disk_that_fills_up(kind, output, tmp_path):
    WRITERS[kind](tmp_path / "matrix", A)
    (tmp_path / "out.npz").write_text("precious")
    code = f"""
import resource, sys
from eckart._cli.main import main
resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))
sys.exit(main("svd matrix --rank 30 --memory {BUDGET} {"-o out.npz" * output}".split()))
"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "Cannot write" in done.stderr
    assert os.strerror(errno.EFBIG) in done.stderr
    assert sorted(os.listdir(tmp_path)) == ["matrix", "out.npz"]
    assert (tmp_path / "out.npz").read_text() == "precious"


def test_the_output_never_replaces_the_input(tmp_path):
    path = on_disk(A, tmp_path)
    handle = eckart.read_matrix(path, memory=BUDGET)
    for given in (path, np.load(path, mmap_mode="r"), handle):
        with pytest.raises(eckart.InputError, match="replace the input"):
            eckart.svd(given, 1, out=path)


def test_a_full_scratch_folder(tmp_path, monkeypatch):
    class Full(io.BytesIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("tempfile.TemporaryFile", lambda **_: Full())
    path = on_disk(A, tmp_path)
    with pytest.raises(eckart.InputError, match=r"scratch file.*No space.*TMPDIR"):
        eckart.svd(path, 30, memory=BUDGET)
    assert main(["svd", str(path), "--rank", "30", "--memory", BUDGET]) == 0  # it needs no U


def test_a_disk_that_is_too_small_is_refused_before_writing(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=1_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(eckart.InputError, match=r"3\.6 MB are needed, and 1 MB are free"):
        eckart.svd(on_disk(A, tmp_path), 30, memory=BUDGET, out=tmp_path / "out.npz")
    assert os.listdir(tmp_path) == ["matrix.npy"]


@pytest.mark.parametrize(("kind", "module"), [("hdf5", "h5py"), ("zarr", "zarr")])
def test_a_missing_extra_names_its_command(kind, module, tmp_path, monkeypatch):
    WRITERS[kind](tmp_path / "matrix", A[:9])
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(eckart.InputError, match=rf'pip install "\.\[{kind}\]"'):
        eckart.svd(tmp_path / "matrix")
