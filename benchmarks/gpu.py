"""Time eckart beside torch's and CuPy's solvers on a GPU, in float32 at rank 100."""

from __future__ import annotations

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch

import eckart
from benchmarks.measure import fastest_accurate, timed
from benchmarks.peers import OVERSAMPLES, POWER_ITERATIONS, TOLERANCES, USUAL_ACCURACY, Ladder
from benchmarks.reporting import print_heading, print_row, shape_label

RANK = 100
REPEATS = 3
ENTRIES_PER_ROW = 100  # of the sparse matrix

type Factorise = Callable[[], Any]  # returns the left vectors, the values and the right vectors


def dense(rows: int, columns: int) -> torch.Tensor:
    """Make Gaussian columns of falling size."""
    return torch.randn(rows, columns) * torch.arange(1, columns + 1) ** -0.5


def sparse(rows: int, columns: int) -> torch.Tensor:
    """Give each row one entry in each group of columns, most often in the group's first ones."""
    group_size = columns // ENTRIES_PER_ROW
    group_starts = group_size * torch.arange(ENTRIES_PER_ROW)
    within_group = (group_size * torch.rand(rows, ENTRIES_PER_ROW) ** 3).int()
    indices = group_starts + within_group.clamp(max=group_size - 1)
    indptr = ENTRIES_PER_ROW * torch.arange(rows + 1)
    entries = torch.rand(rows * ENTRIES_PER_ROW)
    return torch.sparse_csr_tensor(indptr, indices.flatten(), entries, (rows, columns))


MATRICES = (
    (dense, 100_000, 10_000),
    (dense, 1_000_000, 1024),
    (sparse, 2_000_000, 50_000),
)


def is_dense(A: torch.Tensor) -> bool:
    return A.layout == torch.strided


def leading_values(factorise: Factorise) -> np.ndarray:
    """Wait until all three factors are complete, and return the largest values."""
    s = torch.as_tensor(factorise()[1])
    if s.is_cuda:
        torch.cuda.synchronize()
    descending = np.sort(s.cpu().numpy())[::-1]
    return descending[:RANK]


def gram_svd(A: torch.Tensor) -> tuple[torch.Tensor, ...]:
    """Find the leading factors from the eigenvectors of the Gram matrix."""
    squares, V = torch.linalg.eigh(A.T @ A)
    s = squares[-RANK:].sqrt()
    V = V[:, -RANK:]
    return A @ V / s, s, V


def cupy_settings(A: torch.Tensor) -> dict[str, Factorise]:
    """List CuPy's svds from loose to tight, on a view of the same matrix."""
    import cupy
    from cupyx.scipy.sparse import csr_matrix, linalg

    if is_dense(A):
        view = cupy.asarray(A)
    else:
        parts = (A.values(), A.col_indices(), A.crow_indices())
        view = csr_matrix(tuple(map(cupy.asarray, parts)), tuple(A.shape))
    return {
        f"CuPy svds tol={tol}": partial(linalg.svds, view, RANK, tol=tol)
        for tol in TOLERANCES[USUAL_ACCURACY]
    }


def lowrank_settings(A: torch.Tensor, width: int) -> dict[str, Factorise]:
    """List torch's randomized solver from loose to tight."""
    return {
        f"svd_lowrank q={width} niter={n}": partial(torch.svd_lowrank, A, width, n)
        for n in POWER_ITERATIONS
    }


def ladders(A: torch.Tensor) -> list[Ladder]:
    """List the peers that can take this matrix, the usual winners first."""
    peers = [lowrank_settings(A, 2 * RANK), lowrank_settings(A, RANK + OVERSAMPLES)]
    if is_dense(A):
        peers.insert(0, {"Gram and eigh": partial(gram_svd, A)})
        peers.append({"torch.linalg.svd": partial(torch.linalg.svd, A, full_matrices=False)})
    if A.is_cuda and find_spec("cupy"):
        peers.append(cupy_settings(A))
    return [
        {name: partial(leading_values, factorise) for name, factorise in settings.items()}
        for settings in peers
    ]


def reference_values(A: torch.Tensor) -> np.ndarray:
    """Solve in double precision: by the Gram matrix, or by iterating far past convergence."""
    if is_dense(A):
        return leading_values(partial(gram_svd, A.double()))
    return leading_values(partial(torch.svd_lowrank, A.double(), q=4 * RANK, niter=40))


def compare(kind: str, A: torch.Tensor) -> None:
    """Print one row."""
    reference = reference_values(A)
    solve = partial(leading_values, partial(eckart.svd, A, RANK))
    ours = min(timed(solve, reference) for _ in range(REPEATS))
    peer, theirs = fastest_accurate(ladders(A), reference)
    print_row(
        f"{kind} {shape_label(*A.shape)}",
        f"{ours.seconds:.3g}",
        f"{ours.error:.0e}",
        peer,
        f"{theirs.seconds:.3g}",
        f"{theirs.error:.0e}",
        f"{theirs.seconds / ours.seconds:.1f}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--shrink", type=int, default=1, help="divide the rows by this")
    options = parser.parse_args()
    if options.device != "cpu" and not torch.cuda.is_available():
        raise SystemExit("torch finds no CUDA device.")
    warnings.simplefilter("ignore")
    torch.set_default_device(options.device)
    torch.manual_seed(0)

    device_name = "CPU" if options.device == "cpu" else torch.cuda.get_device_name(options.device)
    print(device_name, "\n")
    print_heading("matrix", "eckart s", "error", "fastest peer", "peer s", "error", "ratio")
    for build, full_rows, columns in MATRICES:
        rows = full_rows // options.shrink
        compare(build.__name__, build(rows, min(columns, rows)))


if __name__ == "__main__":
    main()
