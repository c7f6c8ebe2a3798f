"""Time eckart beside Dask's own solvers, on a cluster of two worker processes on this machine."""

from __future__ import annotations

import argparse
import warnings
from functools import partial
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
from distributed import Client, LocalCluster, wait

import eckart
from benchmarks.measure import fastest_accurate, timed
from benchmarks.peers import OVERSAMPLES, POWER_ITERATIONS, Ladder
from benchmarks.reporting import print_heading, print_row, shape_label


class Case(NamedTuple):
    rows: int
    columns: int
    rank: int


CASES = {
    "thin": Case(1_000_000, 100, rank=10),
    "tall": Case(200_000, 1000, rank=30),
    "broad": Case(24_000, 6000, rank=30),
}
CHUNKS = 12
REPEATS = 2


def fading_noise(rows: int, columns: int) -> da.Array:
    """Make Gaussian columns of falling size, and keep them on the workers."""
    chunk_rows = rows // CHUNKS + 1
    noise = da.random.default_rng(7).standard_normal((rows, columns), chunks=(chunk_rows, -1))
    sizes = np.arange(1, columns + 1) ** -0.5
    return (noise * sizes).persist()


def reference_values(A: da.Array) -> np.ndarray:
    """Compute the singular values from the Gram matrix, in this process."""
    blocks = (block.compute() for block in A.blocks)
    gram = sum(block.T @ block for block in blocks)
    return np.sqrt(np.linalg.eigvalsh(gram)[::-1])


def finish(U: Any, s: Any, Vt: Any) -> np.ndarray:
    """Compute U on the workers, fetch the other two factors, and return the values."""
    U, s, Vt = dask.persist(U, s, Vt, traverse=False)
    wait(U)
    s, Vt = dask.compute(s, Vt)
    return np.asarray(s)


def eckart_svd(A: da.Array, rank: int) -> np.ndarray:
    return finish(*eckart.svd(A, rank))


def whole_svd(A: da.Array, rank: int) -> np.ndarray:
    U, s, Vt = da.linalg.svd(A)
    return finish(U[:, :rank], s[:rank], Vt[:rank])


def compressed_svd(A: da.Array, rank: int, extra: int, iterations: int) -> np.ndarray:
    U, s, Vt = da.linalg.svd_compressed(
        A, rank, iterator="QR", n_power_iter=iterations, n_oversamples=extra, seed=0
    )
    return finish(U, s, Vt)


def ladders(A: da.Array, rank: int) -> list[Ladder]:
    """List Dask's solvers that suit this matrix."""
    found = []
    for extra in sorted({OVERSAMPLES, rank, 3 * rank}, reverse=True):
        ladder = {
            f"svd_compressed +{extra} n_power_iter={n}": partial(compressed_svd, A, rank, extra, n)
            for n in POWER_ITERATIONS
        }
        found.append(ladder)
    rows, columns = A.shape
    if 10 * columns < rows // CHUNKS:  # else its triangular factors are as large as the matrix
        found.append({"svd": partial(whole_svd, A, rank)})
    return found


def compare(case: Case) -> None:
    """Print one row."""
    A = fading_noise(case.rows, case.columns)
    reference = reference_values(A)
    passes = eckart.svd(A, case.rank).info.passes  # also loads the kernels
    solve = partial(eckart_svd, A, case.rank)
    ours = min(timed(solve, reference) for _ in range(REPEATS))
    peer, theirs = fastest_accurate(ladders(A, case.rank), reference)
    print_row(
        shape_label(case.rows, case.columns),
        case.rank,
        f"{ours.seconds:.2f}",
        passes,
        f"{ours.error:.0e}",
        peer,
        f"{theirs.seconds:.2f}",
        f"{theirs.error:.0e}",
        f"{theirs.seconds / ours.seconds:.1f}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cluster", description=__doc__)
    parser.add_argument("only", nargs="*", help=f"of {', '.join(CASES)}")
    names = parser.parse_args().only or CASES
    warnings.simplefilter("ignore")

    print_heading(
        "matrix", "rank", "eckart s", "passes", "error", "fastest peer", "peer s", "error", "ratio"
    )
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0")
    with cluster, Client(cluster):
        for name in names:
            compare(CASES[name])


if __name__ == "__main__":
    main()
