"""Counting which words occur together, and weighting the counts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from eckart._apps.text.tokens import Batch
from eckart._base.files import scratch_file, scratch_space, write_all
from eckart._base.types import Array

# A word with more than this share of the tokens, and this many, is thinned out.
COMMON_SHARE, COMMON_COUNT = 1.5e-4, 300
MAX_PAIRS = 40_000_000
SMOOTHING = 0.75  # of the contexts' counts; without it rare contexts dominate


class Spool:
    """A corpus as numbers in a scratch file: counting pairs needs every word's count first."""

    def __init__(self, batches: Iterable[Batch]) -> None:
        self._file, self._sizes, self.counts = scratch_file(), [], np.zeros(0, np.int64)
        try:
            for words, lengths in batches:
                counts = np.bincount(words, minlength=len(self.counts))
                counts[: len(self.counts)] += self.counts
                self.counts = counts
                self._sizes.append((len(words), len(lengths)))
                with scratch_space():
                    write_all(
                        self._file, np.concatenate([words, lengths], dtype=np.int32).view(np.uint8)
                    )
        except BaseException:
            self.close()
            raise

    def __len__(self) -> int:
        return len(self._sizes)

    def close(self) -> None:
        self._file.close()

    def batches(self, numbers: Array, chances: Array | None = None) -> Iterator[Batch]:
        """With each word given its new number; dropped if that is -1, and else kept by chance."""
        self._file.seek(0)
        rng = np.random.default_rng(0)
        for size, texts in self._sizes:
            words, lengths = np.split(np.fromfile(self._file, np.int32, size + texts), [size])
            words = numbers[words]
            keep = words >= 0
            if chances is not None:
                keep &= rng.random(size, np.float32) < chances[words]
            kept = np.flatnonzero(keep)
            yield Batch(words[kept], np.diff(np.searchsorted(kept, lengths.cumsum()), prepend=0))


def chances_of_keeping(counts: Array) -> Array:
    return np.asarray(np.sqrt(max(COMMON_SHARE * counts.sum(), COMMON_COUNT) / counts), np.float32)


def _summed(keys: Array, bits: int, shape: tuple[int, int]) -> Any:
    """Each key is a position in the matrix above a weight of ``bits`` bits; 1 if there are none."""
    keys.sort()
    places = keys >> bits
    starts = np.flatnonzero(np.diff(places, prepend=-1))
    totals = (keys & (1 << bits) - 1).cumsum() if bits else np.arange(1, len(keys) + 1)
    values = np.diff(totals[np.append(starts[1:], len(keys))[: len(starts)] - 1], prepend=0)
    places = places[starts]
    rows = np.searchsorted(places, np.arange(shape[0] + 1) * shape[1]).astype(np.int32)
    return sparse.csr_array(
        (values.astype(np.float32), (places % shape[1]).astype(np.int32), rows), shape
    )


def by_document(batch: Batch, words: int) -> Any:
    """Texts by words."""
    rows = np.repeat(np.arange(len(batch.lengths)) * words, batch.lengths)
    return _summed(rows + batch.words, 0, (len(batch.lengths), words))


def window_pairs(batch: Batch, words: int, window: int) -> Any:
    """The upper triangle of words by words, with nearer pairs weighing more."""
    texts = np.repeat(np.arange(len(batch.lengths), dtype=np.int32), batch.lengths)
    bits = window.bit_length()
    keys = []
    for distance in range(1, window + 1):
        together = texts[distance:] == texts[:-distance]
        a, b = batch.words[distance:][together], batch.words[:-distance][together]
        places = np.minimum(a, b).astype(np.int64) * words + np.maximum(a, b)
        keys.append(places << bits | window + 1 - distance)
    return _summed(np.concatenate(keys), bits, (words, words))


def total(matrices: Iterable[Any]) -> Any:
    """Only matrices of like size are added, so that no entry is copied often."""
    stack: list[Any] = []
    for matrix in matrices:
        while stack and stack[-1].nnz <= 2 * matrix.nnz:
            matrix = matrix + stack.pop()
        stack.append(matrix)
    while len(stack) > 1:
        stack.append(stack.pop() + stack.pop())
    return stack.pop()


def positive_pmi(upper: Any) -> Any:
    """Contexts by words: how much more often they meet than chance would have it, in logarithms."""
    ones = np.ones(upper.shape[1], np.float32)
    sums = (upper @ ones + ones @ upper).clip(1)
    if upper.nnz > MAX_PAIRS:  # most are seen once and far apart, which says the least
        upper.data[upper.data <= np.quantile(upper.data[::101], 1 - MAX_PAIRS / upper.nnz)] = 0
        upper.eliminate_zeros()
    M = upper + upper.T.tocsr()
    del upper
    contexts = sums**SMOOTHING
    M.data /= np.repeat(contexts / contexts.sum(), np.diff(M.indptr))
    M.data /= sums[M.indices]
    np.log(M.data.clip(1, out=M.data), out=M.data)
    M.eliminate_zeros()
    return M


def entropy_weights(counts: Any) -> Array:
    """1 for a word that one text has, and near 0 for one that all have equally."""
    sums = np.bincount(counts.indices, counts.data, counts.shape[1]).clip(1)
    logs = np.bincount(counts.indices, counts.data * np.log(counts.data), counts.shape[1])
    return np.asarray(1 + (logs / sums - np.log(sums)) / np.log(counts.shape[0] + 1), np.float32)


def log_entropy(counts: Any, weights: Array) -> Any:
    """In place, with rows of length 1."""
    counts.data = np.log1p(counts.data) * weights[counts.indices]
    squares = sparse.csr_array((counts.data**2, counts.indices, counts.indptr), counts.shape)
    lengths = np.sqrt(squares @ np.ones(counts.shape[1], np.float32))
    counts.data /= np.repeat(lengths, np.diff(counts.indptr))
    return counts


def unit_rows(vectors: Array) -> Array:
    """In place. Rows of rounding error become zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    vectors /= np.where(lengths > 1e-7, lengths, np.inf)[:, None]
    return vectors
