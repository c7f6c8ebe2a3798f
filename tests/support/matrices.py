"""Seeded matrices with known structure."""

import numpy as np
from hypothesis import strategies as st
from scipy import sparse


def with_spectrum(rows, columns, values, seed=0, dtype=float):
    rng = np.random.default_rng(seed)

    def orthonormal(length):
        block = rng.standard_normal((length, len(values)))
        if np.dtype(dtype).kind == "c":
            block = block + 1j * rng.standard_normal(block.shape)
        return np.linalg.qr(block).Q

    return ((orthonormal(rows) * values) @ orthonormal(columns).conj().T).astype(dtype)


def decaying(rows=1100, columns=700, seed=0, dtype=float):
    """By default just above the size at which the tuned path takes over."""
    return with_spectrum(rows, columns, 50 / np.arange(1, min(rows, columns) + 1), seed, dtype)


def counts(rows=1500, columns=600, seed=0):
    """Sparse counts with a few common columns and many rare ones."""
    rng = np.random.default_rng(seed)
    size = 12 * rows
    where = rng.integers(rows, size=size), (columns * rng.random(size) ** 3).astype(int)
    return sparse.csr_array((rng.integers(1, 4, size).astype(float), where), (rows, columns))


def sparse_with_spectrum(rows, columns, values, seed=0):
    """A diagonal mixed by random plane rotations on both sides, which keep it sparse."""
    rng = np.random.default_rng(seed)

    def rotations(length):
        a, b = rng.permutation(length).reshape(2, -1)
        angle = rng.uniform(0, 2 * np.pi, len(a))
        entries = np.r_[np.cos(angle), np.cos(angle), np.sin(angle), -np.sin(angle)]
        return sparse.csr_array((entries, (np.r_[a, b, a, b], np.r_[a, b, b, a])))

    index = np.arange(len(values))
    diagonal = sparse.csr_array((values, (index, index)), (rows, columns))
    return rotations(rows) @ rotations(rows) @ diagonal @ rotations(columns)


@st.composite
def spectra(draw, count):
    """Plateaus, slopes and cliffs."""
    values, level = [], 1.0
    for _ in range(draw(st.integers(1, 4))):
        slope = draw(st.sampled_from([1, 1 - 1e-9, 0.999, 0.97, 0.6]))
        values.extend(level * slope ** np.arange(draw(st.integers(1, 45))))
        level = values[-1] * draw(st.sampled_from([0.98, 0.5, 1e-3, 1e-7]))
    tail = draw(st.sampled_from([0, level])) * np.linspace(1, 0.1, count)
    return np.r_[values, tail][:count]
