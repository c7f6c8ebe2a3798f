"""Damaged files give a clear error, and no file is left open."""

import gc
import json
import os
import subprocess
import sys

import numpy as np
import psutil
import pytest
import scipy.io
from array_files import write_counts_folder, write_counts_hdf5, write_matlab_hdf5, write_netcdf
from folders import ROOT, SAVED
from safetensors.numpy import save_file

import eckart

A = np.arange(12.0).reshape(4, 3) ** 2
WRITERS = {
    "npy": lambda path: np.save(path, A),
    "netcdf": lambda path: write_netcdf(path, A, "NETCDF3_CLASSIC", ("time", "x")),
    "netcdf-4": lambda path: write_netcdf(path, A, "NETCDF4", ("time", "x")),
    "matlab": lambda path: scipy.io.savemat(path, {"X": A}),
    "matlab 7.3": lambda path: write_matlab_hdf5(path, X=A),
    "counts": lambda path: write_counts_hdf5(path, A, list("abc")),
    "counts folder": lambda path: write_counts_folder(path, A, "abc"),
    "safetensors": lambda path: save_file({"X": A}, path),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_files_damaged_at_random(tmp_path):
    command = [sys.executable, ROOT / "tests/support/fuzz.py", tmp_path, "40"]
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # each reserves address space
    done = subprocess.run(command, capture_output=True, text=True, env=one_thread)
    last_line = done.stdout.splitlines()[-1]
    assert (done.returncode, done.stderr) == (0, ""), last_line
    outcomes = json.loads(last_line)
    assert outcomes["failed"] == 0
    assert min(outcomes["read"], outcomes["refused"]) > 100


@pytest.mark.parametrize("depth", [100, 5000, 1_000_000])
def test_deeply_nested_facts(depth, tmp_path):
    with np.load(SAVED / "decomposition-3.npz") as saved:
        nested = '{"more": ' + "[" * depth + "]" * depth + ", " + str(saved["facts"])[1:]
        np.savez(tmp_path / "a.npz", **{**saved, "facts": nested})
    with pytest.raises(eckart.InputError, match="damaged"):
        eckart.load(tmp_path / "a.npz")


@pytest.mark.parametrize("kind", WRITERS)
def test_no_file_stays_open(kind, tmp_path, no_shortcuts):
    """Neither a result, nor a handle, nor an error that somebody holds keeps one."""
    path = tmp_path / "matrix.npy"
    WRITERS[kind](path)
    gc.disable()
    try:
        kept = [eckart.svd(path, 2), eckart.read_matrix(path), eckart.denoise(path)]
        with pytest.raises(eckart.InputError, match="impossible") as error:
            eckart.svd(path, 9)
        kept.append(error)
        open_paths = [file.path for file in psutil.Process().open_files()]
    finally:
        gc.enable()
    assert not [name for name in open_paths if name.startswith(str(tmp_path))]
