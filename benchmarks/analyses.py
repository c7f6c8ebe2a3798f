"""Time each kind of `eckart.reduce` beside prince, and `eckart.cells.pca` beside scanpy."""

from __future__ import annotations

import sys
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import eckart
from benchmarks.reporting import print_heading, print_row, run_parts, shape_label
from benchmarks.tables import in_turns, planted

ROWS = 100_000
RANK = 5
ROUNDS = 3
CELL_TYPES = 30
SIMULATED_TABLES = 600
WIDTHS = (5, 8, 12, 20, 30, 60, 120, 250, 500)


def tables() -> dict[str, pd.DataFrame]:
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(planted(ROWS, 50, 6)).add_prefix("x")
    answers = np.array(["never", "seldom", "sometimes", "often", "always"])
    steps = np.digitize(numbers.iloc[:, :15], [-2, -0.7, 0.7, 2])
    categories = pd.DataFrame(answers[steps]).add_prefix("q")
    counts = pd.DataFrame(rng.poisson(np.exp(1 + numbers / 6))).add_prefix("n")
    mixed = pd.concat([numbers.iloc[:, 15:35], categories.iloc[:, :10]], axis=1)
    return {"pca": numbers, "ca": counts, "mca": categories, "famd": mixed}


def by_prince(kind: str, table: pd.DataFrame) -> Any:
    import prince

    model = getattr(prince, kind.upper())(n_components=RANK).fit(table)
    model.row_coordinates(table)
    return model


def by_eckart(kind: str, table: pd.DataFrame) -> Any:
    found = eckart.reduce(table, RANK, kind=kind)
    _ = found.scores, found.contributions
    return found


def kinds() -> None:
    """Each fits five components, and gives the rows' coordinates."""
    print_heading("kind", "table", "eckart s", "prince s", "ratio", "eigenvalues differ by")
    for kind, table in tables().items():
        jobs = [partial(by_eckart, kind, table), partial(by_prince, kind, table)]
        difference = abs(jobs[0]().eigenvalues / jobs[1]().eigenvalues_ - 1).max()
        ours, theirs = in_turns(jobs, ROUNDS)
        cells = f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.1f}", f"{difference:.0e}"
        print_row(kind, shape_label(*table.shape), *cells)


def simulated_cells(genes: int) -> sparse.csr_array:
    """Draw counts for types of cells, and normalise them as is usual."""
    rng = np.random.default_rng(0)
    rates = np.exp(rng.normal(-3.2, 1.2, genes) + rng.normal(0, 0.7, (CELL_TYPES, genes)))
    blocks = []
    for _ in range(ROWS // 5000):
        depths = rng.lognormal(0, 0.4, (5000, 1))
        counts = rng.poisson(depths * rates[rng.integers(CELL_TYPES, size=5000)])
        blocks.append(sparse.csr_array(np.log1p(counts / depths).astype(np.float32)))
    return sparse.vstack(blocks, "csr")


def cells() -> None:
    import anndata
    import scanpy

    print_heading("cells", "entries", "eckart s", "scanpy s", "ratio", "variances' error")
    for genes in 2000, 5000:
        X = simulated_cells(genes)
        adata = anndata.AnnData(X)
        jobs = [partial(eckart.cells.pca, adata, 50), partial(scanpy.pp.pca, adata, 50)]
        jobs[0]()
        mean = X.mean(axis=0, dtype=float)
        precise = X.astype(float)
        covariance = ((precise.T @ precise).toarray() - ROWS * np.outer(mean, mean)) / (ROWS - 1)
        exact = np.linalg.eigvalsh(covariance)[:-51:-1]
        error = abs(adata.uns["pca"]["variance"] / exact - 1).max()
        ours, theirs = in_turns(jobs, rounds=2)
        figures = f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}", f"{error:.0e}"
        print_row(shape_label(*X.shape), f"{X.nnz:,}", *figures)


def ranks() -> None:
    """How often the rank is that of the simulation. Both keep at least two components."""
    sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
    from factor_tables import KINDS, parallel_analysis, simulated_tables

    rng = np.random.default_rng(1)
    hits = []
    for A, factors in simulated_tables(rng, SIMULATED_TABLES, WIDTHS):
        found = eckart.reduce(A).rank, max(parallel_analysis(A, rng), 2)
        hits.append([rank == max(factors, 2) for rank in found])
    print_heading("factors and noise", "eckart", "parallel analysis")
    for place, kind in enumerate(KINDS):
        print_row(kind, *(f"{share:.0%}" for share in np.mean(hits[place :: len(KINDS)], axis=0)))
    print_row("all", *(f"{share:.1%}" for share in np.mean(hits, axis=0)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    run_parts(__doc__, [kinds, cells, ranks])
