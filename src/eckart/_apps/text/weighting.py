"""Weighting counts, so that the SVD follows meaning and not mere frequency."""

import numpy as np
from scipy import sparse

from eckart._base.types import Array

MAX_PAIRS = 40_000_000  # bounds the memory and the time of the SVD
PAIR_SAMPLE_STEP = 101  # one pair in this many is enough to place the cut-off
CONTEXT_SMOOTHING = 0.75  # a power of the contexts' counts; without it rare contexts dominate
ROUNDING_LENGTH = 1e-7  # a row this short is single precision's rounding error


def positive_pmi(upper: sparse.csr_array) -> sparse.csr_array:
    """Turn the upper triangle of pair counts into positive pointwise mutual information.

    The result is contexts by words. An entry is the logarithm of how much more often the two meet
    than chance would have it, or 0 if they meet less often. ``upper`` may be overwritten.
    """
    ones = np.ones(upper.shape[1], np.float32)
    word_totals = (upper @ ones + ones @ upper).clip(min=1)
    if upper.nnz > MAX_PAIRS:
        _drop_lightest_pairs(upper)
    matrix = upper + upper.T.tocsr()
    del upper  # the largest arrays of a fit are alive here

    smoothed_totals = word_totals**CONTEXT_SMOOTHING
    context_shares = smoothed_totals / smoothed_totals.sum()
    matrix.data /= np.repeat(context_shares, np.diff(matrix.indptr))
    matrix.data /= word_totals[matrix.indices]
    matrix.data.clip(min=1, out=matrix.data)
    np.log(matrix.data, out=matrix.data)
    matrix.eliminate_zeros()
    return matrix


def _drop_lightest_pairs(pairs: sparse.csr_array) -> None:
    """Keep about `MAX_PAIRS`. Most pairs are seen once and far apart, which says the least."""
    excess_share = 1 - MAX_PAIRS / pairs.nnz
    cutoff = np.quantile(pairs.data[::PAIR_SAMPLE_STEP], excess_share)
    pairs.data[pairs.data <= cutoff] = 0
    pairs.eliminate_zeros()


def entropy_weights(counts: sparse.csr_array) -> Array:
    """Weigh each word by the entropy of its spread over the texts.

    A word that one text has gets 1, and a word that all have equally gets nearly 0.
    """
    text_count, word_count = counts.shape
    totals = np.bincount(counts.indices, weights=counts.data, minlength=word_count).clip(min=1)
    terms = counts.data * np.log(counts.data)
    term_totals = np.bincount(counts.indices, weights=terms, minlength=word_count)
    entropies = np.log(totals) - term_totals / totals
    # The + 1 keeps every weight above 0, and lets there be a single text.
    return np.asarray(1 - entropies / np.log(text_count + 1), np.float32)


def log_entropy(counts: sparse.csr_array, weights: Array) -> sparse.csr_array:
    """Replace each count by ``log(1 + count) * weight``, in place, and give rows length 1."""
    counts.data = np.log1p(counts.data) * weights[counts.indices]
    squares = sparse.csr_array((counts.data**2, counts.indices, counts.indptr), counts.shape)
    lengths = np.sqrt(squares @ np.ones(counts.shape[1], np.float32))
    counts.data /= np.repeat(lengths, np.diff(counts.indptr))
    return counts


def unit_rows(vectors: Array) -> Array:
    """Scale each row to length 1, in place. A row of rounding error becomes zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    divisors = np.where(lengths > ROUNDING_LENGTH, lengths, np.inf)
    vectors /= divisors[:, None]
    return vectors
