"""Time the estimators, `eckart reduce`, `denoise` and `complete`, and print a table for each."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from scipy import sparse
from sklearn import decomposition
from sklearn.datasets import load_digits

import eckart
from benchmarks.measure import print_row, run_parts
from benchmarks.timing import best_time

PEER = (
    "import sys, pandas; from sklearn.decomposition import PCA; "
    "PCA(min(10, int(sys.argv[2]))).fit_transform(pandas.read_csv(sys.argv[1]))"
)


def in_turns(jobs: list[Callable[[], object]], rounds: int, seconds: float = 0) -> list[float]:
    """Each job's best time. Taking turns spreads the machine's moods over all of them."""
    return np.min([[best_time(job, seconds) for job in jobs] for _ in range(rounds)], 0).tolist()


def planted(m: int, n: int, rank: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    return rng.normal(size=(m, rank)) @ rng.normal(size=(rank, n)), rng.normal(size=(m, n))


def estimators() -> None:
    rng = np.random.default_rng(0)
    words = (30_000 ** rng.random(3_000_000)).astype(int) - 1
    counts = sparse.csr_array((np.ones(len(words)), (np.arange(len(words)) // 20, words)))
    inputs = {
        "digits, 1,797 x 64": (load_digits().data, 16),
        "dense, 6,000 x 4,000": (sum(planted(6000, 4000, 200)), 50),
        "tall, 500,000 x 200": (sum(planted(500_000, 200, 30)), 20),
        "sparse, 150,000 x 30,000": (counts, 100),
    }
    columns = "input|rank|estimator|engine ms|fit ms|fit_transform ms|peer's fit|its fit_transform"
    print_row(*columns.split("|"), heading=True)
    for label, (X, k) in inputs.items():
        for name in ("PCA", "TruncatedSVD"):
            pair = getattr(eckart, name)(k), getattr(decomposition, name)(k)
            jobs = [partial(getattr(e, m), X) for e in pair for m in ("fit", "fit_transform")]
            engine = partial(eckart.svd, X, k, center=name == "PCA")
            small = X.shape[0] < 2000
            times = in_turns([engine, *jobs[:2]], 7, 0.1) + in_turns(
                jobs[2:], 7 if small else 1, 0.1
            )
            print_row(label, k, name, *(f"{1000 * t:.{2 * small}f}" for t in times))


def commands() -> None:
    print_row(
        "CSV", "MB", "eckart reduce s", "with -o s", "pandas and PCA s", "ratio", heading=True
    )
    for m, n, decimals in (50, 4, 4), (100, 50_000, 4), (1_000_000, 100, 4), (1_000_000, 100, 17):
        with tempfile.TemporaryDirectory() as folder:
            path, X = Path(folder, "table.csv"), sum(planted(m, n, min(n // 2, 10))).round(decimals)
            pyarrow.csv.write_csv(pa.table({f"x{j}": column for j, column in enumerate(X.T)}), path)
            ours = ["-m", "eckart", "reduce", path]
            lines = ours, [*ours, "-o", Path(folder, "scores.csv")], ["-c", PEER, path, str(n)]
            run = partial(subprocess.run, check=True, capture_output=True)
            times = in_turns([partial(run, [sys.executable, *line]) for line in lines], 2)
            label = f"{m:,} x {n:,}, {decimals} decimals"
            size, ratio = path.stat().st_size // 10**6, times[2] / times[0]
            print_row(label, size, *(f"{t:.2f}" for t in times), f"{ratio:.1f}")


def mending() -> None:
    print_row(
        "rank-8 matrix", "noise", "call", "rank", "error", "best truncation's", "s", heading=True
    )
    for m, n in (300, 200), (3000, 2000):
        clean, noise = planted(m, n, 8)
        noisy, gaps = clean + 3 * noise, np.random.default_rng(1).random((m, n)) < 0.7
        whole, size = eckart.svd(noisy, 12), np.linalg.norm(clean)
        best = min(np.linalg.norm(whole.truncate(k).reconstruct() - clean) for k in range(13))
        for sigma, label, call, peer in (
            (3, "denoise", partial(eckart.denoise, noisy), f"{best / size:.2%}"),
            (
                0.01,
                "complete, 70% missing",
                partial(eckart.complete, np.where(gaps, np.nan, clean + noise / 100)),
                "",
            ),
        ):
            start, result = time.perf_counter(), call()
            seconds = time.perf_counter() - start
            error = np.linalg.norm(result.reconstruct() - clean)
            print_row(
                f"{m:,} x {n:,}",
                sigma,
                label,
                result.rank,
                f"{error / size:.2%}",
                peer,
                f"{seconds:.2f}",
            )


if __name__ == "__main__":
    run_parts(__doc__, [estimators, commands, mending])
