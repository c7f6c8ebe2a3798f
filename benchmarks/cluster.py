"""Time eckart beside Dask's own solvers, on a cluster of two worker processes on this machine."""

from __future__ import annotations

import argparse
import warnings
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np
from distributed import Client, LocalCluster, wait

import eckart
from benchmarks.measure import fastest_accurate, print_row, timed
from benchmarks.peers import POWER_ITERATIONS

# Rows, columns and rank.
CASES = {"thin": (1_000_000, 100, 10), "tall": (200_000, 1000, 30), "broad": (24_000, 6000, 30)}
CHUNKS = 12


def finished(U: Any, s: Any, Vt: Any) -> np.ndarray:
    """Every solver leaves U computed on the workers."""
    U, s, Vt = dask.persist(U, s, Vt, traverse=False)
    wait(U)
    return np.asarray(dask.compute(s, Vt)[0])


def whole(A: Any, k: int) -> np.ndarray:
    U, s, Vt = da.linalg.svd(A)
    return finished(U[:, :k], s[:k], Vt[:k])


def compressed(A: Any, k: int, extra: int, n: int) -> np.ndarray:
    options = {"iterator": "QR", "n_power_iter": n, "n_oversamples": extra, "seed": 0}
    return finished(*da.linalg.svd_compressed(A, k, **options))


def compare(rows: int, columns: int, k: int) -> None:
    noise = da.random.default_rng(7).standard_normal(
        (rows, columns), chunks=(rows // CHUNKS + 1, -1)
    )
    A = (noise * np.arange(1, columns + 1) ** -0.5).persist()
    gram = sum(part.T @ part for part in (block.compute() for block in A.blocks))
    reference = np.sqrt(np.linalg.eigvalsh(gram)[::-1])
    passes = eckart.svd(A, k).info.passes  # also loads the kernels
    seconds, error = min(timed(lambda: finished(*eckart.svd(A, k)), reference) for _ in range(2))
    ladders = [
        {
            f"svd_compressed +{p} n_power_iter={n}": partial(compressed, A, k, p, n)
            for n in POWER_ITERATIONS
        }
        for p in sorted({10, k, 3 * k}, reverse=True)
    ]
    if 10 * columns < rows // CHUNKS:  # else its triangular factors are as large as the matrix
        ladders.append({"svd": partial(whole, A, k)})
    peer, peer_seconds, peer_error = fastest_accurate(ladders, reference)
    print_row(
        f"{rows:,} x {columns:,}", k, f"{seconds:.2f}", passes, f"{error:.0e}",
        peer, f"{peer_seconds:.2f}", f"{peer_error:.0e}", f"{peer_seconds / seconds:.1f}",
    )  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cluster", description=__doc__)
    parser.add_argument("only", nargs="*", help=f"of {', '.join(CASES)}")
    names = parser.parse_args().only or CASES
    warnings.simplefilter("ignore")
    print_row(
        "matrix",
        "rank",
        "eckart s",
        "passes",
        "error",
        "fastest peer",
        "peer s",
        "error",
        "ratio",
        heading=True,
    )
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0")
    with cluster, Client(cluster):
        for name in names:
            compare(*CASES[name])


if __name__ == "__main__":
    main()
