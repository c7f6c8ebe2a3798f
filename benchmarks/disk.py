"""Time `eckart svd` on files larger than its budget, beside scikit-learn's IncrementalPCA."""

from __future__ import annotations

import argparse
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.measure import print_row, value_error
from benchmarks.timing import launch

SHAPES = {"tall": (375_000, 1000), "thin": (3_750_000, 100), "broad": (200_000, 1900)}
RANK, BLOCK_ENTRIES = 30, 10_000_000


def signal_and_noise(rows: int, columns: int) -> Iterator[np.ndarray]:
    """Blocks of rows with 60 fading directions above the noise, and means far from zero."""
    rng = np.random.default_rng(5)
    directions = rng.standard_normal((60, columns)) * np.arange(1, 61)[:, None] ** -0.5
    means, height = rng.uniform(0, 50, columns), BLOCK_ENTRIES // columns
    for first in range(0, rows, height):
        count = min(height, rows - first)
        yield rng.standard_normal((count, 60)) @ directions + rng.random((count, columns)) + means


def write_npy(path: Path, shape: tuple[int, int]) -> np.ndarray:
    """Returns the centred matrix's singular values, from its Gram matrix in double precision."""
    gram, sums, origin = np.zeros((shape[1], shape[1])), np.zeros(shape[1]), None
    with path.open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        for block in signal_and_noise(*shape):
            block.tofile(file)
            origin = block.mean(axis=0) if origin is None else origin
            block -= origin
            gram, sums = gram + block.T @ block, sums + block.sum(axis=0)
    return np.sqrt(np.linalg.eigvalsh(gram - np.outer(sums, sums) / shape[0])[::-1])


def write_h5ad(path: Path, cells: int = 500_000, genes: int = 20_000, per_cell: int = 600) -> None:
    """Cells of 40 types. Each expresses one gene from each of 600 groups, mostly its type's."""
    import h5py

    rng, group, step = np.random.default_rng(6), genes // per_cell, 10_000
    favourites = rng.integers(group, size=(40, per_cell))
    with h5py.File(path, "w") as file:
        X = file.create_group("X")
        X.attrs.update({"encoding-type": "csr_matrix", "shape": (cells, genes)})
        X["indptr"] = np.arange(cells + 1) * per_cell
        data, indices = (
            X.create_dataset(name, (cells * per_cell,), dtype, chunks=True)
            for name, dtype in (("data", "f4"), ("indices", "i4"))
        )
        for first in range(0, cells * per_cell, step * per_cell):
            shape, part = (step, per_cell), slice(first, first + step * per_cell)
            typical = favourites[(40 * rng.random(step) ** 2).astype(int)]
            chosen = np.where(rng.random(shape) < 0.3, typical, group * rng.random(shape) ** 2)
            indices[part] = (chosen.astype("i4") + np.arange(per_cell) * genes // per_cell).ravel()
            data[part] = np.log1p(rng.geometric(0.5, shape)).ravel()
        for name in ("obs", "var"):
            file.create_group(name)


def command(path: Path, rank: int, memory: str) -> tuple[dict, float, str]:
    """What the command prints, its seconds from start to exit, and its peak resident MB."""
    out = path.with_name("factors.npz")
    arguments = f"svd {path} --rank {rank} --center --memory {memory} --json -o {out}".split()
    facts, seconds, peak = launch("-m", "eckart", *arguments)
    out.unlink()
    return json.loads(facts), seconds, f"{peak / 1e6:.0f}"


def incremental_pca(path: Path, reference: np.ndarray) -> tuple[float, float]:
    """Seconds and error of a fit, which leaves out the scores that eckart also writes. The batch
    size is the quickest of three on the file's first rows."""
    from sklearn.decomposition import IncrementalPCA

    A = np.load(path, mmap_mode="r")

    def fit(rows: int, batch: int) -> tuple[float, float]:
        model, start = IncrementalPCA(RANK), time.perf_counter()
        for first in range(0, rows, batch):
            model.partial_fit(A[first : min(first + batch, rows)])
        return time.perf_counter() - start, value_error(model.singular_values_, reference)

    return fit(len(A), min((1000, 5000, 20_000), key=lambda batch: fit(20_000, batch)[0]))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.disk", description=__doc__)
    parser.add_argument("only", nargs="*", help=f"of {', '.join(SHAPES)} and h5ad")
    parser.add_argument("--cache", type=Path, default=Path(".benchmark-cache"))
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    print_row(
        "file",
        "budget",
        "eckart s",
        "passes",
        "peak MB",
        "error",
        "peer s",
        "error",
        "ratio",
        heading=True,
    )
    for name in options.only or [*SHAPES, "h5ad"]:
        path = options.cache / f"streamed-{name}"
        if name == "h5ad":
            write_h5ad(path)
        else:
            reference = write_npy(path, SHAPES[name])
        os.sync()  # so that writing it does not run into the timing
        rank, memory = (50, "1GB") if name == "h5ad" else (RANK, "300MB")
        facts, seconds, peak = min(
            (command(path, rank, memory) for _ in range(2)), key=lambda r: r[1]
        )
        row = [
            " x ".join(f"{n:,}" for n in facts["shape"]),
            memory,
            f"{seconds:.1f}",
            facts["passes"],
            peak,
        ]
        if name != "h5ad":
            peer, peer_error = incremental_pca(path, reference)
            error = value_error(np.array(facts["singular_values"]), reference)
            row += [f"{error:.0e}", f"{peer:.1f}", f"{peer_error:.0e}", f"{peer / seconds:.1f}"]
        print_row(*row, *[""] * (9 - len(row)))
        path.unlink()


if __name__ == "__main__":
    main()
