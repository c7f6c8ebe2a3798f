"""Dask arrays, on the local scheduler and on a real cluster of two worker processes."""

import json
import os
import pickle
import socket
import sys

import numpy as np
import pytest
from matrices import counts, decaying
from numpy.testing import assert_allclose, assert_array_equal
from places import at_home, chunked, on_disk
from promise import assert_promise, prepared
from scipy import sparse

import eckart
from eckart._cli.main import main

dask, da, distributed = map(pytest.importorskip, ("dask", "dask.array", "distributed"))
A = decaying(12_000, 400) + 3


@pytest.fixture(scope="module")
def cluster():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with distributed.LocalCluster(dashboard_address="127.0.0.1:0", **settings) as cluster:
        yield cluster


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("parts", [(1, 1), (90, 1), (1, 7), (4, 3)])
@pytest.mark.parametrize("wide", [False, True])
def test_any_chunking(parts, kind, wide, monkeypatch):
    monkeypatch.setattr("eckart._engine.sources.cluster.LEAST", 100_000)
    monkeypatch.setattr("eckart._engine.sources.cluster.MOST", 200_000)
    M = (counts(2700, 200).T if wide else counts(2700, 200)).toarray()
    result = eckart.svd(chunked(kind(M), parts), 5, center=True)
    assert isinstance(result.U, da.Array)
    assert isinstance(result.Vt, np.ndarray)
    assert_promise(prepared(M, True), at_home(result))


def test_unknown_and_empty_chunks():
    X = chunked(A, (6, 1))
    keep = np.arange(len(A)) // 2000 % 2 == 0
    rows = X[da.from_array(keep, 2000)]
    assert_promise(A[keep], at_home(eckart.svd(rows, 4)))
    assert np.isnan(rows.shape[0])


def test_a_lazy_result_can_be_pickled():
    result = eckart.svd(chunked(A), 3, center=True)
    assert_array_equal(pickle.loads(pickle.dumps(result)).U, result.U)


def test_a_small_array_has_full_precision_and_a_lazy_u():
    result = eckart.svd(chunked(A[:50]), 3)
    assert isinstance(result.U, da.Array)
    assert_promise(A[:50], at_home(result))


@pytest.mark.parametrize("method", ["auto", "lanczos"])
def test_each_pass_reads_each_chunk_once_and_the_results_stay_lazy(method):
    reads = []
    X = chunked(A, (4, 1)).map_blocks(lambda block: reads.append(1) or block, meta=A[:0, :0])
    result = eckart.svd(X, 5, center=True, method=method)
    lazy = result.U, result.scores, result.reconstruct(), result.project(X), result.truncate(2).U
    assert all(isinstance(array, da.Array) for array in lazy)
    assert len(reads) == 4 * result.info.passes
    assert result.info.passes == 3 or method == "lanczos"


def test_only_small_results_reach_the_client(cluster, monkeypatch):
    def compute(*tasks, real=dask.compute):
        values = real(*tasks)
        sizes.append(len(pickle.dumps(values)))
        return values

    sizes = []
    monkeypatch.setattr(dask, "compute", compute)
    with distributed.Client(cluster):
        X = da.random.default_rng(0).random((200_000, 40), chunks=(50_000, 40)) * np.arange(40)
        result = eckart.svd(X, 10, center=True)
        assert len(sizes) == 3
        assert max(sizes) < 20_000
        assert_promise(prepared(X.compute(), True), at_home(result))


def test_a_worker_killed_in_mid_run_changes_nothing(cluster, tmp_path):
    path, log = on_disk(A, tmp_path), tmp_path / "reads"

    def read(fatal, block_id):
        # An appended byte is atomic, so exactly one task sees the fatal count.
        with open(log, "ab", 0) as file:
            file.write(b".")
            if file.tell() == fatal:
                os._exit(1)
        return np.array(np.load(path, mmap_mode="r")[block_id[0] * 2000 :][:2000])

    def solve(fatal):
        log.write_bytes(b"")
        X = da.map_blocks(read, fatal, chunks=((2000,) * 6, (400,)), meta=A[:0, :0])
        return at_home(eckart.svd(X, 5, center=True, method="lanczos"))

    with distributed.Client(cluster) as client:
        calm, before = solve(0), set(client.nthreads())
        shaken = solve(16)
        assert before - set(client.nthreads())
    for a, b in zip(calm, shaken, strict=True):
        assert_array_equal(a, b)


@pytest.mark.parametrize("kind", ["npy", "h5ad", "npz"])
def test_the_command_on_a_cluster(kind, cluster, tmp_path, capsys):
    M = A if kind == "npy" else counts(3000, 200).tocsc()
    path, out = on_disk(M, tmp_path), tmp_path / "out.npz"
    if kind == "npz":
        sparse.save_npz(path := tmp_path / "matrix.npz", M)
    options = f"--rank 4 --json --scheduler {cluster.scheduler_address} -o {out}"
    assert main(["svd", str(path), *options.split()]) == 0
    assert_promise(prepared(M), eckart.load(out))
    assert_allclose(json.loads(capsys.readouterr().out)["singular_values"], eckart.load(out).s)


def test_a_scheduler_that_does_not_answer(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("eckart._cli.svd.CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        assert main(["svd", str(on_disk(A[:9], tmp_path)), "--scheduler", address]) == 1
    assert f"No Dask scheduler answers at {address}" in capsys.readouterr().err


def test_without_dask_the_command_names_the_extra(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert main(["svd", "matrix.npy", "--scheduler", "unused"]) == 1
    assert 'pip install ".[dask]"' in capsys.readouterr().err
