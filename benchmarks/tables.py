"""Time the estimators, `eckart reduce`, `denoise` and `complete`, and print a table for each."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from scipy import sparse
from sklearn import decomposition
from sklearn.datasets import load_digits

import eckart
from benchmarks.reporting import print_heading, print_row, run_parts, shape_label
from benchmarks.timing import best_time, clocked

ESTIMATOR_ROUNDS = 7
SECONDS_PER_TURN = 0.1
SMALL_ROWS = 2000  # from here on the peers are slow, and get one round

# Rows, columns and decimals.
CSV_FILES = ((50, 4, 4), (100, 50_000, 4), (1_000_000, 100, 4), (1_000_000, 100, 17))
COMMAND_ROUNDS = 2
PEER_SCRIPT = (
    "import sys, pandas; from sklearn.decomposition import PCA; "
    "PCA(min(10, int(sys.argv[2]))).fit_transform(pandas.read_csv(sys.argv[1]))"
)

MENDED_SHAPES = ((300, 200), (3000, 2000))
MENDED_RANK = 8
MAX_TRUNCATION = 12
MISSING_SHARE = 0.7


def in_turns(jobs: list[Callable[[], object]], rounds: int, seconds: float = 0) -> list[float]:
    """Return each job's best time. The jobs take turns, so that a busy spell slows them alike."""
    times = [[best_time(job, seconds) for job in jobs] for _ in range(rounds)]
    return np.min(times, axis=0).tolist()


def signal_and_noise(rows: int, columns: int, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """Draw a matrix of this rank, and one of Gaussian noise."""
    rng = np.random.default_rng(0)
    left = rng.normal(size=(rows, rank))
    right = rng.normal(size=(rank, columns))
    noise = rng.normal(size=(rows, columns))
    return left @ right, noise


def planted(rows: int, columns: int, rank: int) -> np.ndarray:
    signal, noise = signal_and_noise(rows, columns, rank)
    return signal + noise


def word_counts(documents: int, vocabulary: int, length: int = 20) -> sparse.csr_array:
    """Draw documents of ``length`` words by Zipf's law."""
    total = documents * length
    words = (vocabulary ** np.random.default_rng(0).random(total)).astype(int) - 1
    owners = np.arange(total) // length
    return sparse.csr_array((np.ones(total), (owners, words)))


def fitting_jobs(estimator: Any, X: Any) -> list[Callable[[], object]]:
    return [partial(estimator.fit, X), partial(estimator.fit_transform, X)]


def estimator_cells(name: str, X: Any, rank: int) -> list[str]:
    """Time the engine, our estimator of this name and scikit-learn's, in milliseconds."""
    engine = partial(eckart.svd, X, rank, center=name == "PCA")
    ours = fitting_jobs(getattr(eckart, name)(rank), X)
    theirs = fitting_jobs(getattr(decomposition, name)(rank), X)
    is_small = X.shape[0] < SMALL_ROWS

    times = in_turns([engine, *ours], ESTIMATOR_ROUNDS, SECONDS_PER_TURN)
    times += in_turns(theirs, ESTIMATOR_ROUNDS if is_small else 1, SECONDS_PER_TURN)
    decimals = 2 if is_small else 0
    return [f"{1000 * seconds:.{decimals}f}" for seconds in times]


def estimators() -> None:
    """Print the times of the estimators beside scikit-learn's."""
    inputs = {
        "digits, 1,797 x 64": (load_digits().data, 16),
        "dense, 6,000 x 4,000": (planted(6000, 4000, 200), 50),
        "tall, 500,000 x 200": (planted(500_000, 200, 30), 20),
        "sparse, 150,000 x 30,000": (word_counts(150_000, 30_000), 100),
    }
    our_columns = ("engine ms", "fit ms", "fit_transform ms")
    print_heading("input", "rank", "estimator", *our_columns, "peer's fit", "its fit_transform")
    for label, (X, rank) in inputs.items():
        for name in ("PCA", "TruncatedSVD"):
            print_row(label, rank, name, *estimator_cells(name, X, rank))


def write_csv(path: Path, rows: int, columns: int, decimals: int) -> None:
    rank = min(columns // 2, 10)
    X = planted(rows, columns, rank).round(decimals)
    table = pa.table({f"x{number}": column for number, column in enumerate(X.T)})
    pyarrow.csv.write_csv(table, path)


def python_job(*arguments: str | Path) -> Callable[[], object]:
    return partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)


def commands() -> None:
    """Print the time of `eckart reduce` beside that of a script, from start to exit."""
    print_heading("CSV", "MB", "eckart reduce s", "with -o s", "pandas and PCA s", "ratio")
    for rows, columns, decimals in CSV_FILES:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "table.csv")
            write_csv(path, rows, columns, decimals)
            megabytes = path.stat().st_size // 10**6
            jobs = [
                python_job("-m", "eckart", "reduce", path),
                python_job("-m", "eckart", "reduce", path, "-o", Path(folder, "scores.csv")),
                python_job("-c", PEER_SCRIPT, path, str(columns)),
            ]
            ours, with_output, theirs = in_turns(jobs, COMMAND_ROUNDS)
        print_row(
            f"{shape_label(rows, columns)}, {decimals} decimals",
            megabytes,
            f"{ours:.2f}",
            f"{with_output:.2f}",
            f"{theirs:.2f}",
            f"{theirs / ours:.1f}",
        )


def relative_error(result: eckart.Decomposition, clean: np.ndarray) -> float:
    return np.linalg.norm(result.reconstruct() - clean) / np.linalg.norm(clean)


def mending_cells(
    mend: Callable[[], eckart.Decomposition], clean: np.ndarray, baseline: str = ""
) -> list[object]:
    result, seconds = clocked(mend)
    return [result.rank, f"{relative_error(result, clean):.2%}", baseline, f"{seconds:.2f}"]


def mending() -> None:
    """Print how near `denoise` and `complete` come to a matrix of low rank."""
    print_heading("rank-8 matrix", "noise", "call", "rank", "error", "best truncation's", "s")
    for shape in MENDED_SHAPES:
        label = shape_label(*shape)
        clean, noise = signal_and_noise(*shape, MENDED_RANK)

        noisy = clean + 3 * noise
        leading = eckart.svd(noisy, MAX_TRUNCATION)
        truncations = (leading.truncate(rank) for rank in range(MAX_TRUNCATION + 1))
        best_error = min(relative_error(truncation, clean) for truncation in truncations)
        cells = mending_cells(partial(eckart.denoise, noisy), clean, f"{best_error:.2%}")
        print_row(label, 3, "denoise", *cells)

        is_missing = np.random.default_rng(1).random(shape) < MISSING_SHARE
        with_gaps = np.where(is_missing, np.nan, clean + noise / 100)
        cells = mending_cells(partial(eckart.complete, with_gaps), clean)
        print_row(label, 0.01, f"complete, {MISSING_SHARE:.0%} missing", *cells)


if __name__ == "__main__":
    run_parts(__doc__, [estimators, commands, mending])
