"""The benchmark's matrices, and their singular values from an independent solver."""

from __future__ import annotations

import gzip
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from scipy import io, sparse
from scipy.sparse.linalg import aslinearoperator, svds
from sklearn.datasets import load_digits
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.peers import centred

GCIDE = Path("/usr/share/dictd/gcide.dict.dz")  # Debian: dict-gcide
FASHION = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")
FASHION_HEADER_BYTES = 16
FASHION_PIXELS = 28 * 28
PHOTOGRAPH_SIZE = (2000, 1500)
CELLS_PER_BLOCK = 1000

MAX_LAPACK_SIDE = 2500  # of a sparse matrix whose reference values come from LAPACK
RECHECKED_VALUES = 3


@dataclass(frozen=True)
class Input:
    """A float64 matrix to decompose. ``group`` says which summary it counts towards."""

    name: str
    group: str
    build: Callable[[], Any]
    ranks: tuple[int, ...]
    center: bool = False

    def load(self, cache: Path) -> Any:
        """Read the matrix from the cache, where it is put the first time."""
        dense_path = cache / f"{self.name}.npy"
        sparse_path = cache / f"{self.name}.npz"
        if not dense_path.exists() and not sparse_path.exists():
            matrix = self.build()
            if sparse.issparse(matrix):
                matrix = sparse.csr_array(matrix, dtype=float)
                sparse.save_npz(sparse_path, matrix, compressed=False)
            else:
                np.save(dense_path, np.ascontiguousarray(matrix, float))
        return np.load(dense_path) if dense_path.exists() else sparse.load_npz(sparse_path)

    def reference(self, matrix: Any, cache: Path) -> np.ndarray:
        """Return the leading values to double precision, from LAPACK or else from ARPACK."""
        path = cache / f"{self.name}-values-{max(self.ranks)}.npy"
        if not path.exists():
            if sparse.issparse(matrix) and min(matrix.shape) <= MAX_LAPACK_SIDE:
                matrix = matrix.toarray()
            if self.center:
                matrix = centred(matrix)
            if isinstance(matrix, np.ndarray):
                values = np.linalg.svdvals(matrix)
            else:
                values = leading_values(matrix, max(self.ranks))
            np.save(path, np.sort(values)[::-1])
        return np.load(path)


def leading_values(matrix: Any, rank: int) -> np.ndarray:
    """Return values that include the ``rank`` largest, in no order.

    ARPACK can miss copies of a repeated value. So what it finds is subtracted, and the rest is
    searched again until it holds nothing that large.
    """
    rest = aslinearoperator(matrix)
    U, s, Vt = svds(rest, rank, rng=0)
    values = s
    while True:
        rest = rest - aslinearoperator(U * s) @ aslinearoperator(Vt)
        U, s, Vt = svds(rest, RECHECKED_VALUES, rng=len(values))
        smallest_kept = np.sort(values)[-rank]
        if s.max() <= smallest_kept * (1 + 1e-12):
            return values
        values = np.concatenate([values, s])


def gcide_paragraphs() -> list[str]:
    """Read the paragraphs of an English dictionary."""
    with gzip.open(GCIDE, "rt", encoding="latin-1") as file:
        return [text for text in file.read().split("\n\n") if text.strip()]


def tfidf() -> Any:
    """Weigh the words of GCIDE's paragraphs."""
    vectorizer = TfidfVectorizer(min_df=5, stop_words="english", token_pattern="[a-z]{2,}")
    return vectorizer.fit_transform(gcide_paragraphs())


def cooccurrence(vocabulary: int = 28_000, window: int = 5) -> Any:
    """Compute the positive pointwise mutual information of GCIDE's commonest words."""
    tokens = _gcide_by_frequency_rank()
    tokens = tokens[tokens < vocabulary].astype(np.int32)

    def pairs_at(distance: int) -> sparse.csr_array:
        ones = np.ones(len(tokens) - distance)
        pairs = (tokens[:-distance], tokens[distance:])
        return sparse.csr_array((ones, pairs), (vocabulary, vocabulary))

    forward = sum(pairs_at(distance) for distance in range(1, window + 1))
    counts = sparse.coo_array(forward + forward.T)
    word_totals = counts.sum(axis=1)
    context_weights = counts.sum(axis=0) ** 0.75
    expected = word_totals[counts.row] * context_weights[counts.col] / context_weights.sum()
    counts.data = np.maximum(np.log(counts.data / expected), 0)
    counts.eliminate_zeros()
    return counts


def _gcide_by_frequency_rank() -> np.ndarray:
    """Return GCIDE's running text as numbers, in which 0 is the commonest word."""
    words = re.findall("[a-z]+", " ".join(gcide_paragraphs()).lower())
    numbers: dict[str, int] = {}
    tokens = np.array([numbers.setdefault(word, len(numbers)) for word in words])
    commonest_first = np.argsort(-np.bincount(tokens), kind="stable")
    frequency_ranks = np.argsort(commonest_first)
    return frequency_ranks[tokens]


def very_sparse() -> Any:
    """Scatter ten Gaussian entries a row uniformly, so that there is no locality and no gap."""
    rng = np.random.default_rng(1)
    return sparse.random_array(
        (200_000, 50_000), density=2e-4, rng=rng, data_sampler=rng.standard_normal
    )


def single_cell(cells: int = 20_000, genes: int = 10_000, programs: int = 30) -> Any:
    """Draw log counts from a Poisson model with gene programs and uneven sequencing depth."""
    rng = np.random.default_rng(2)
    base_levels = rng.normal(-4, 1.8, genes)
    loadings = rng.normal(size=(programs, genes))
    loadings *= rng.random((programs, genes)) < 0.1  # a program moves a tenth of the genes
    loadings *= np.arange(1, programs + 1)[:, None] ** -0.4

    blocks = []
    for _ in range(cells // CELLS_PER_BLOCK):
        depths = rng.normal(0, 0.3, (CELLS_PER_BLOCK, 1))
        activities = rng.normal(size=(CELLS_PER_BLOCK, programs))
        rates = np.exp(base_levels + depths + activities @ loadings)
        blocks.append(sparse.csr_array(np.log1p(rng.poisson(rates))))
    return sparse.vstack(blocks)


def with_spectrum(values: np.ndarray, rows: int = 6000) -> np.ndarray:
    """Make a dense matrix with these singular values and random vectors."""
    rng = np.random.default_rng(3)
    left = np.linalg.qr(rng.standard_normal((rows, len(values)))).Q
    right = np.linalg.qr(rng.standard_normal((len(values), len(values)))).Q
    return (left * values) @ right.T


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(4).standard_normal(shape)


def digits() -> np.ndarray:
    return load_digits().data


def fashion() -> np.ndarray:
    """Read Fashion-MNIST's training images, one to a row."""
    content = gzip.decompress(FASHION.read_bytes())
    pixels = np.frombuffer(content, np.uint8, offset=FASHION_HEADER_BYTES)
    return pixels.reshape(-1, FASHION_PIXELS)


def photograph(path: Path) -> np.ndarray:
    """Read a photograph upright, in grey."""
    upright = ImageOps.exif_transpose(Image.open(path))
    return np.asarray(upright.convert("L").resize(PHOTOGRAPH_SIZE))


def all_inputs(data: Path | None) -> list[Input]:
    """List the inputs, with those in the folder ``data`` if it is given."""
    index = np.arange(1.0, 4001)
    inputs = [
        Input("tfidf", "large", tfidf, (10, 100, 300)),
        Input("cooccurrence", "large", cooccurrence, (10, 100)),
        Input("very-sparse", "large", very_sparse, (10, 100)),
        Input("single-cell", "large", single_cell, (10, 50), center=True),
        Input("dense-fast", "large", partial(with_spectrum, index**-2), (10, 100)),
        Input("dense-slow", "large", partial(with_spectrum, index**-0.5), (10, 100, 300)),
        Input("dense-flat", "large", partial(noise, 6000, 4000), (10, 100)),
        Input("fashion", "tall", fashion, (10, 50, 300), center=True),
        Input("digits", "small", digits, (10,)),
        Input("400x90", "small", partial(noise, 400, 90), (10,)),
    ]
    if data is not None:
        read_picture = partial(photograph, data / "image-kinds/Landscape_6.jpg")
        inputs.append(Input("photograph", "large", read_picture, (10, 100)))
        for path in sorted(data.glob("matrices/**/*.mtx.gz")):
            name = path.parent.name if path.name == "matrix.mtx.gz" else path.name.split(".")[0]
            read_matrix = partial(io.mmread, path, spmatrix=False)
            inputs.append(Input(name, "medium", read_matrix, (30,)))
    return inputs
