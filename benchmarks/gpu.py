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
from benchmarks.measure import fastest_accurate, print_row, timed
from benchmarks.peers import POWER_ITERATIONS, TOLERANCES, Ladder

RANK = 100


def dense(rows: int, columns: int) -> Any:
    return torch.randn(rows, columns) * torch.arange(1, columns + 1) ** -0.5


def sparse(rows: int, columns: int) -> Any:
    """A hundred entries a row, one in each hundredth of the columns, some far likelier."""
    group = columns // 100
    indices = (group * torch.rand(rows, 100) ** 3).int().clamp(
        max=group - 1
    ) + group * torch.arange(100)
    indptr, values = 100 * torch.arange(rows + 1), torch.rand(rows * 100)
    return torch.sparse_csr_tensor(indptr, indices.flatten(), values, (rows, columns))


def values(solve: Callable[[], Any]) -> np.ndarray:
    """The values of ``(U, s, V)``, once all three are complete."""
    s = torch.as_tensor(solve()[1])
    if s.is_cuda:
        torch.cuda.synchronize()
    return np.sort(s.cpu().numpy())[::-1][:RANK]


def by_gram(A: Any) -> tuple[Any, Any, Any]:
    squares, V = torch.linalg.eigh(A.T @ A)
    s, V = squares[-RANK:].sqrt(), V[:, -RANK:]
    return A @ V / s, s, V


def cupy_svds(A: Any) -> Ladder:
    import cupy
    from cupyx.scipy.sparse import csr_matrix, linalg

    if A.layout == torch.strided:
        B = cupy.asarray(A)
    else:
        B = csr_matrix(
            tuple(map(cupy.asarray, (A.values(), A.col_indices(), A.crow_indices()))),
            tuple(A.shape),
        )
    return {f"CuPy svds tol={t}": partial(linalg.svds, B, RANK, tol=t) for t in TOLERANCES[1e-4]}


def ladders(A: Any) -> list[Ladder]:
    found = [
        {
            f"svd_lowrank q={q} niter={n}": partial(torch.svd_lowrank, A, q, n)
            for n in POWER_ITERATIONS
        }
        for q in (2 * RANK, RANK + 10)
    ]
    if A.layout == torch.strided:
        found.insert(0, {"Gram and eigh": partial(by_gram, A)})
        found.append({"torch.linalg.svd": partial(torch.linalg.svd, A, full_matrices=False)})
    if A.is_cuda and find_spec("cupy"):
        found.append(cupy_svds(A))
    return [{name: partial(values, solve) for name, solve in ladder.items()} for ladder in found]


def reference(A: Any) -> np.ndarray:
    """In double precision: from the Gram matrix, or by subspace iteration far past convergence."""
    if A.layout == torch.strided:
        return values(partial(by_gram, A.double()))
    return values(partial(torch.svd_lowrank, A.double(), 4 * RANK, 40))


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
    print("CPU" if options.device == "cpu" else torch.cuda.get_device_name(options.device), "\n")
    print_row(
        "matrix", "eckart s", "error", "fastest peer", "peer s", "error", "ratio", heading=True
    )
    for build, rows, columns in (
        (dense, 100_000, 10_000),
        (dense, 1_000_000, 1024),
        (sparse, 2_000_000, 50_000),
    ):
        A = build(rows // options.shrink, min(columns, rows // options.shrink))
        truth, ours = reference(A), partial(values, partial(eckart.svd, A, RANK))
        seconds, error = min(timed(ours, truth) for _ in range(3))
        peer, peer_seconds, peer_error = fastest_accurate(ladders(A), truth)
        print_row(
            f"{build.__name__} {A.shape[0]:,} x {A.shape[1]:,}", f"{seconds:.3g}", f"{error:.0e}",
            peer, f"{peer_seconds:.3g}", f"{peer_error:.0e}", f"{peer_seconds / seconds:.1f}",
        )  # fmt: skip


if __name__ == "__main__":
    main()
