"""Time `eckart svd` on files larger than its budget, beside scikit-learn's IncrementalPCA."""

from __future__ import annotations

import argparse
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.measure import Timing, value_error
from benchmarks.reporting import CACHE, print_heading, print_row, shape_label
from benchmarks.timing import Run, run_python

REPEATS = 2

# The dense files.
SHAPES = {"tall": (375_000, 1000), "thin": (3_750_000, 100), "broad": (200_000, 1900)}
DENSE_RANK = 30
DENSE_BUDGET = "300MB"
DIRECTIONS = 60
BLOCK_ENTRIES = 10_000_000

# IncrementalPCA's batch size is the quickest of these on the file's first rows.
BATCH_SIZES = (1000, 5000, 20_000)
TUNING_ROWS = 20_000

# The sparse file.
CELLS = 500_000
GENES = 20_000
GENES_PER_CELL = 600
CELL_TYPES = 40
CELLS_PER_BLOCK = 10_000
SPARSE_RANK = 50
SPARSE_BUDGET = "1GB"


def signal_and_noise(rows: int, columns: int) -> Iterator[np.ndarray]:
    """Yield blocks of rows with fading directions above the noise, and means far from zero."""
    rng = np.random.default_rng(5)
    strengths = np.arange(1, DIRECTIONS + 1)[:, None] ** -0.5
    directions = rng.standard_normal((DIRECTIONS, columns)) * strengths
    means = rng.uniform(0, 50, columns)
    block_rows = BLOCK_ENTRIES // columns
    for first in range(0, rows, block_rows):
        count = min(block_rows, rows - first)
        signal = rng.standard_normal((count, DIRECTIONS)) @ directions
        noise = rng.random((count, columns))
        yield signal + noise + means


def write_npy(path: Path, shape: tuple[int, int]) -> np.ndarray:
    """Write a dense matrix, and return its centred singular values, from its Gram matrix."""
    rows, columns = shape
    gram = np.zeros((columns, columns))
    sums = np.zeros(columns)
    origin = None
    with path.open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        for block in signal_and_noise(rows, columns):
            block.tofile(file)
            # Sums about the first block's mean lose no digits when they are centred.
            if origin is None:
                origin = block.mean(axis=0)
            block -= origin
            gram += block.T @ block
            sums += block.sum(axis=0)
    centred_gram = gram - np.outer(sums, sums) / rows
    return np.sqrt(np.linalg.eigvalsh(centred_gram)[::-1])


def expression() -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the genes and the log counts of a block of cells at a time.

    The genes fall into groups. A cell expresses one of each group, often its type's favourite.
    """
    rng = np.random.default_rng(6)
    group_size = GENES // GENES_PER_CELL
    group_starts = np.arange(GENES_PER_CELL) * GENES // GENES_PER_CELL
    favourites = rng.integers(group_size, size=(CELL_TYPES, GENES_PER_CELL))
    shape = (CELLS_PER_BLOCK, GENES_PER_CELL)
    for _ in range(0, CELLS, CELLS_PER_BLOCK):
        cell_types = (CELL_TYPES * rng.random(CELLS_PER_BLOCK) ** 2).astype(int)
        is_favourite = rng.random(shape) < 0.3
        others = group_size * rng.random(shape) ** 2
        within_group = np.where(is_favourite, favourites[cell_types], others).astype("i4")
        log_counts = np.log1p(rng.geometric(0.5, shape))
        yield group_starts + within_group, log_counts


def write_h5ad(path: Path) -> None:
    """Write a sparse matrix of cells by genes, as AnnData lays it out."""
    import h5py

    entries = CELLS * GENES_PER_CELL
    with h5py.File(path, "w") as file:
        X = file.create_group("X")
        X.attrs.update({"encoding-type": "csr_matrix", "shape": (CELLS, GENES)})
        X["indptr"] = np.arange(CELLS + 1) * GENES_PER_CELL
        data = X.create_dataset("data", (entries,), "f4", chunks=True)
        indices = X.create_dataset("indices", (entries,), "i4", chunks=True)
        for number, (genes, log_counts) in enumerate(expression()):
            part = slice(number * genes.size, (number + 1) * genes.size)
            indices[part] = genes.ravel()
            data[part] = log_counts.ravel()
        file.create_group("obs")
        file.create_group("var")


def eckart_svd(path: Path, rank: int, budget: str) -> Run:
    """Run the command on a file that was just written, and return its quickest run."""
    os.sync()  # so that the writing does not run into the timing
    output = path.with_name("factors.npz")
    options = ["--rank", rank, "--center", "--memory", budget, "--json", "-o", output]
    runs = []
    for _ in range(REPEATS):
        runs.append(run_python("-m", "eckart", "svd", path, *options))
        output.unlink()
    return min(runs)


def incremental_pca(path: Path, reference: np.ndarray) -> Timing:
    """Time a fit, which leaves out the scores that eckart also writes."""
    from sklearn.decomposition import IncrementalPCA

    A = np.load(path, mmap_mode="r")

    def fit(rows: int, batch_size: int) -> Timing:
        model = IncrementalPCA(DENSE_RANK)
        start = time.perf_counter()
        for first in range(0, rows, batch_size):
            model.partial_fit(A[first : min(first + batch_size, rows)])
        seconds = time.perf_counter() - start
        return Timing(seconds, value_error(model.singular_values_, reference))

    best_size = min(BATCH_SIZES, key=lambda size: fit(TUNING_ROWS, size).seconds)
    return fit(len(A), best_size)


def our_cells(run: Run, budget: str) -> list[object]:
    facts = json.loads(run.output)
    shape = shape_label(*facts["shape"])
    return [shape, budget, f"{run.seconds:.1f}", facts["passes"], f"{run.peak_bytes / 1e6:.0f}"]


def print_dense_row(path: Path, shape: tuple[int, int]) -> None:
    reference = write_npy(path, shape)
    ours = eckart_svd(path, DENSE_RANK, DENSE_BUDGET)
    theirs = incremental_pca(path, reference)
    our_values = np.array(json.loads(ours.output)["singular_values"])
    print_row(
        *our_cells(ours, DENSE_BUDGET),
        f"{value_error(our_values, reference):.0e}",
        f"{theirs.seconds:.1f}",
        f"{theirs.error:.0e}",
        f"{theirs.seconds / ours.seconds:.1f}",
    )


def print_sparse_row(path: Path) -> None:
    """This file has no peer and no reference values, so the last four cells are empty."""
    write_h5ad(path)
    ours = eckart_svd(path, SPARSE_RANK, SPARSE_BUDGET)
    print_row(*our_cells(ours, SPARSE_BUDGET), "", "", "", "")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.disk", description=__doc__)
    parser.add_argument("only", nargs="*", help=f"of {', '.join(SHAPES)} and h5ad")
    parser.add_argument("--cache", type=Path, default=CACHE)
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)

    print_heading(
        "file", "budget", "eckart s", "passes", "peak MB", "error", "peer s", "error", "ratio"
    )
    for name in options.only or [*SHAPES, "h5ad"]:
        path = options.cache / f"streamed-{name}"
        if name == "h5ad":
            print_sparse_row(path)
        else:
            print_dense_row(path, SHAPES[name])
        path.unlink()


if __name__ == "__main__":
    main()
