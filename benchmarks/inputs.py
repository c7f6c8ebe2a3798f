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


@dataclass(frozen=True)
class Input:
    """A float64 matrix to decompose. ``group`` says which summary it counts towards."""

    name: str
    group: str
    build: Callable[[], Any]
    ranks: tuple[int, ...]
    center: bool = False

    def load(self, cache: Path) -> Any:
        dense, compressed = cache / f"{self.name}.npy", cache / f"{self.name}.npz"
        if not dense.exists() and not compressed.exists():
            matrix = self.build()
            if sparse.issparse(matrix):
                sparse.save_npz(compressed, sparse.csr_array(matrix, dtype=float), compressed=False)
            else:
                np.save(dense, np.ascontiguousarray(matrix, float))
        return np.load(dense) if dense.exists() else sparse.load_npz(compressed)

    def reference(self, matrix: Any, cache: Path) -> np.ndarray:
        """The leading values to double precision: LAPACK, or ARPACK where that is too large."""
        path = cache / f"{self.name}-values-{max(self.ranks)}.npy"
        if not path.exists():
            if sparse.issparse(matrix) and min(matrix.shape) <= 2500:
                matrix = matrix.toarray()
            matrix = centred(matrix) if self.center else matrix
            if isinstance(matrix, np.ndarray):
                values = np.linalg.svdvals(matrix)
            else:
                values = leading_values(matrix, max(self.ranks))
            np.save(path, np.sort(values)[::-1])
        return np.load(path)


def leading_values(matrix: Any, k: int) -> np.ndarray:
    """ARPACK can miss copies of a repeated value, so what it leaves is searched again."""
    rest, values = aslinearoperator(matrix), np.empty(0)
    while True:
        U, s, Vt = svds(rest, 3 if len(values) else k, rng=len(values))
        if len(values) and s.max() <= np.sort(values)[-k] * (1 + 1e-12):
            return values
        rest, values = rest - aslinearoperator(U * s) @ aslinearoperator(Vt), np.r_[values, s]


def gcide_paragraphs() -> list[str]:
    with gzip.open(GCIDE, "rt", encoding="latin-1") as file:
        return [text for text in file.read().lower().split("\n\n") if text.strip()]


def tfidf() -> Any:
    weigh = TfidfVectorizer(min_df=5, stop_words="english", token_pattern="[a-z]{2,}")
    return weigh.fit_transform(gcide_paragraphs())


def cooccurrence(vocabulary: int = 28_000, window: int = 5) -> Any:
    """Positive pointwise mutual information of GCIDE's commonest words."""
    seen: dict[str, int] = {}
    words = re.findall("[a-z]+", " ".join(gcide_paragraphs()))
    tokens = np.array([seen.setdefault(word, len(seen)) for word in words])
    position = np.argsort(np.argsort(-np.bincount(tokens), kind="stable"))
    tokens = position[tokens][position[tokens] < vocabulary].astype(np.int32)
    shape = (vocabulary, vocabulary)
    counts = sum(
        sparse.csr_array((np.ones(len(tokens) - d), (tokens[:-d], tokens[d:])), shape)
        for d in range(1, window + 1)
    )
    counts = sparse.coo_array(counts + counts.T)
    contexts = counts.sum(axis=0) ** 0.75
    expected = counts.sum(axis=1)[counts.row] * contexts[counts.col] / contexts.sum()
    counts.data = np.maximum(np.log(counts.data / expected), 0)
    counts.eliminate_zeros()
    return counts


def very_sparse() -> Any:
    """Ten Gaussian entries a row in uniformly random columns: no locality and no gap."""
    rng = np.random.default_rng(1)
    return sparse.random_array(
        (200_000, 50_000), density=2e-4, rng=rng, data_sampler=rng.standard_normal
    )


def single_cell(cells: int = 20_000, genes: int = 10_000, programs: int = 30) -> Any:
    """Log counts from a Poisson model with gene programs and uneven sequencing depth."""
    rng = np.random.default_rng(2)
    base = rng.normal(-4, 1.8, genes)
    loadings = rng.normal(size=(programs, genes)) * (rng.random((programs, genes)) < 0.1)
    loadings *= np.arange(1, programs + 1)[:, None] ** -0.4
    blocks = []
    for _ in range(cells // 1000):
        depth = rng.normal(0, 0.3, (1000, 1))
        rate = np.exp(base + depth + rng.normal(size=(1000, programs)) @ loadings)
        blocks.append(sparse.csr_array(np.log1p(rng.poisson(rate))))
    return sparse.vstack(blocks)


def with_spectrum(values: np.ndarray, rows: int = 6000) -> np.ndarray:
    rng = np.random.default_rng(3)
    left = np.linalg.qr(rng.standard_normal((rows, len(values)))).Q
    right = np.linalg.qr(rng.standard_normal((len(values), len(values)))).Q
    return (left * values) @ right.T


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(4).standard_normal(shape)


def fashion() -> np.ndarray:
    return np.frombuffer(gzip.decompress(FASHION.read_bytes()), np.uint8, offset=16).reshape(
        -1, 784
    )


def photograph(path: Path) -> np.ndarray:
    return np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("L").resize((2000, 1500)))


def all_inputs(data: Path | None) -> list[Input]:
    """Every input; those read from the folder ``data`` only when it is given."""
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
        Input("digits", "small", lambda: load_digits().data, (10,)),
        Input("400x90", "small", partial(noise, 400, 90), (10,)),
    ]
    if data is not None:
        picture = partial(photograph, data / "image-kinds/Landscape_6.jpg")
        inputs.append(Input("photograph", "large", picture, (10, 100)))
        for path in sorted(data.glob("matrices/**/*.mtx.gz")):
            name = path.parent.name if path.name == "matrix.mtx.gz" else path.name.split(".")[0]
            inputs.append(Input(name, "medium", partial(io.mmread, path, spmatrix=False), (30,)))
    return inputs
