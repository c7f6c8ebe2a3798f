"""Time eckart.linalg beside the originals: stacks, single calls and the smallest values."""

from __future__ import annotations

import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg
from scipy import sparse
from scipy.sparse.linalg import ArpackNoConvergence, svds
from sklearn.utils.extmath import randomized_svd

import eckart
from benchmarks.inputs import noise, with_spectrum
from benchmarks.reporting import print_heading, print_row, run_parts, shape_label
from benchmarks.timing import best_time, clocked
from eckart import linalg

SECONDS = 1.0  # spent on repeats
STACK_ENTRIES = 3_000_000
SMALLEST = 5
RIGHT = 1e-6  # the relative error up to which a peer's smallest values count as right


def ratio(theirs: Callable[[], Any], ours: Callable[[], Any]) -> str:
    ours()  # which loads the kernels
    return f"{best_time(theirs, SECONDS) / best_time(ours, SECONDS):.1f}"


def numpy_polar(A: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What users write for a stack, since SciPy's own function loops in Python."""
    U, s, Vt = np.linalg.svd(A, full_matrices=False)
    return U @ Vt, Vt.mT * s[..., None, :] @ Vt


def memory_over_result(A: np.ndarray) -> str:
    tracemalloc.start()
    result = linalg.svd(A)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return f"{peak / sum(part.nbytes for part in result):.2f}"


def beside_torch(A: np.ndarray) -> str:
    if not find_spec("torch"):
        return ""
    import torch

    return ratio(partial(torch.linalg.svd, torch.from_numpy(A)), partial(linalg.svd, A))


def stacks(_: Path) -> None:
    print_heading("stack", "svd", "float32", "svdvals", "pinv", "polar", "torch's svd", "memory")
    for rows, columns in (2, 2), (3, 3), (6, 4), (8, 8), (16, 16), (32, 32), (200, 200):
        count = STACK_ENTRIES // (rows * columns)
        A = noise(count * rows, columns).reshape(count, rows, columns)
        pairs = [
            (np.linalg.svd, linalg.svd, A),
            (np.linalg.svd, linalg.svd, A.astype(np.float32)),
            (np.linalg.svdvals, linalg.svdvals, A),
            (np.linalg.pinv, linalg.pinv, A),
            (numpy_polar, linalg.polar, A),
        ]
        ratios = [ratio(partial(theirs, M), partial(ours, M)) for theirs, ours, M in pairs]
        label = f"{count:,} of {shape_label(rows, columns)}"
        print_row(label, *ratios, beside_torch(A), memory_over_result(A))


def single(_: Path) -> None:
    inputs = {
        "3 x 3": noise(3, 3),
        "60 x 50": noise(60, 50),
        "1,000 x 1,000": noise(1000, 1000),
        "the same, values 1/i": with_spectrum(1 / np.arange(1, 1001), 1000),
        "100,000 x 60": noise(100_000, 60),
    }
    calls: dict[str, tuple[Any, Callable[[Any, np.ndarray], Any]]] = {
        "svd": (np.linalg.svd, lambda f, A: f(A, full_matrices=False)),
        "svdvals": (np.linalg.svdvals, lambda f, A: f(A)),
        "pinv": (np.linalg.pinv, lambda f, A: f(A)),
        "lstsq": (np.linalg.lstsq, lambda f, A: f(A, A[:, 0] + 1)),
        "matrix_rank": (np.linalg.matrix_rank, lambda f, A: f(A)),
        "cond": (np.linalg.cond, lambda f, A: f(A)),
        "orth": (scipy.linalg.orth, lambda f, A: f(A)),
        "polar": (scipy.linalg.polar, lambda f, A: f(A)),
        "svds": (svds, lambda f, A: f(A, min(10, len(A) - 1))),
        "randomized_svd": (randomized_svd, lambda f, A: f(A, min(10, len(A) - 1))),
    }
    print_heading("function", *inputs)
    for name, (theirs, call) in calls.items():
        ours = getattr(linalg, name)
        pairs = [(partial(call, theirs, A), partial(call, ours, A)) for A in inputs.values()]
        print_row(name, *(ratio(*pair) for pair in pairs))


def sparse_inputs(folder: Path) -> Iterator[tuple[str, Any]]:
    for density in 0.002, 0.005, 0.02:
        A = sparse.random_array((30_000, 1500), density=density, format="csr", rng=1)
        yield f"30,000 x 1,500, {density:.1%} full", A
    for name in "illc1850", "well1850", "bcsstk13":
        yield name, eckart.read_matrix(folder / "matrices" / f"{name}.mtx.gz")


def smallest(folder: Path) -> None:
    """ARPACK is the peer: on these matrices SciPy's other two solvers are never right."""
    warnings.simplefilter("ignore")
    print_heading("matrix", "eckart ms", "error", "ARPACK ms", "error", "ratio")
    for name, A in sparse_inputs(folder):
        exact = np.linalg.svdvals(A.toarray())[: -SMALLEST - 1 : -1]
        ours = partial(linalg.svds, A, SMALLEST, which="SM")
        theirs = partial(svds, A, SMALLEST, which="SM", rng=0)
        our_error = abs(ours()[1] / exact - 1).max()
        our_time = best_time(ours, SECONDS)
        cells = [name, f"{1e3 * our_time:.0f}", f"{our_error:.0e}"]
        try:
            (_, s, _), seconds = clocked(theirs)
        except ArpackNoConvergence:
            print_row(*cells, "gives up", "", "")
            continue
        seconds = min(seconds, best_time(theirs, SECONDS))
        error = abs(s / exact - 1).max()
        gain = f"{seconds / our_time:.1f}" if error <= RIGHT else ""
        print_row(*cells, f"{1e3 * seconds:.0f}", f"{error:.0e}", gain)


if __name__ == "__main__":
    run_parts(__doc__, [stacks, single, smallest], "the folder of real matrices")
