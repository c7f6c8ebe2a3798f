"""Time the whole SVD beside NumPy's and SciPy's, and print a table."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import linalg

import eckart
from benchmarks.inputs import noise, with_spectrum
from benchmarks.reporting import print_heading, print_row, shape_label
from benchmarks.timing import best_time

SECONDS = 2.0  # spent on repeats
PEERS = (np.linalg.svd, linalg.svd)


def inputs() -> Iterator[tuple[str, np.ndarray]]:
    for shape in (60, 50), (700, 700), (1500, 1500), (2500, 2500), (40_000, 350), (300_000, 30):
        yield "Gaussian", noise(*shape)
    yield "Gaussian, float32", noise(1500, 1500).astype(np.float32)
    for rows, columns in (1500, 1500), (40_000, 350):
        yield "values 1/i", with_spectrum(1 / np.arange(1, columns + 1), rows)
    yield "over 12 decades", with_spectrum(np.logspace(0, -12, 1500), 1500)
    yield "of rank 500", with_spectrum(np.r_[np.linspace(1, 0.1, 500), np.zeros(1000)], 1500)


def roundings(A: np.ndarray, U: np.ndarray, s: np.ndarray, Vt: np.ndarray) -> str:
    """The worst entry of ``A - U s Vt`` over s[0], of ``UᵀU - I`` and of ``VᵀV - I``, in eps."""
    U = U.astype(float)
    Vt = Vt.astype(float)
    identity = np.eye(len(s))
    errors = (A - U * s @ Vt) / s[0], U.T @ U - identity, Vt @ Vt.T - identity
    worst = max(abs(error).max() for error in errors)
    return f"{worst / np.finfo(A.dtype).eps:.0f}"


def main() -> None:
    print_heading("matrix", "spectrum", "eckart s", "error", "peer s", "error", "ratio")
    for name, A in inputs():
        peers = [partial(svd, A, full_matrices=False) for svd in PEERS]
        times = {peer: best_time(peer, SECONDS) for peer in peers}
        peer = min(times, key=times.__getitem__)
        our_error = roundings(A, *eckart.svd(A))
        ours = best_time(partial(eckart.svd, A), SECONDS)
        cells = f"{ours:.3g}", our_error, f"{times[peer]:.3g}", roundings(A, *peer())
        print_row(shape_label(*A.shape), name, *cells, f"{times[peer] / ours:.1f}")


if __name__ == "__main__":
    main()
