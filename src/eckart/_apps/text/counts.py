"""Counting the words in each text, and the pairs of words that occur close together.

Each occurrence becomes one integer key. Sorting the keys brings equal ones together, in the order
that a CSR matrix stores them.
"""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from eckart._apps.text.tokens import Batch
from eckart._base.types import Array


def count_by_document(batch: Batch, vocabulary_size: int) -> sparse.csr_array:
    """Count how often each word occurs in each text, as a matrix of texts by words."""
    text_count = len(batch.lengths)
    keys = np.repeat(np.arange(text_count) * vocabulary_size, batch.lengths)
    keys += batch.words
    return _sum_keys(keys, (text_count, vocabulary_size), weight_bits=0)


def count_pairs(batch: Batch, vocabulary_size: int, window: int) -> sparse.csr_array:
    """Count the pairs within ``window`` words of each other, as an upper triangle.

    Neighbours count ``window`` times, and each step further apart counts one less.
    """
    text_of_word = np.repeat(np.arange(len(batch.lengths), dtype=np.int32), batch.lengths)
    weight_bits = window.bit_length()
    keys = []
    for distance in range(1, window + 1):
        same_text = text_of_word[distance:] == text_of_word[:-distance]
        earlier = batch.words[:-distance][same_text]
        later = batch.words[distance:][same_text]
        positions = np.minimum(earlier, later).astype(np.int64) * vocabulary_size
        positions += np.maximum(earlier, later)
        weight = window + 1 - distance
        keys.append((positions << weight_bits) | weight)
    shape = (vocabulary_size, vocabulary_size)
    return _sum_keys(np.concatenate(keys), shape, weight_bits=weight_bits)


def _sum_keys(keys: Array, shape: tuple[int, int], *, weight_bits: int) -> sparse.csr_array:
    """Add up keys into a matrix. They are sorted in place.

    A key's high bits are a position in the flattened matrix, and its low ``weight_bits`` are what
    it adds there. With no such bits, each key adds 1.
    """
    row_count, column_count = shape
    keys.sort()
    positions = keys >> weight_bits
    run_starts = np.flatnonzero(np.diff(positions, prepend=-1))
    values = _sum_runs(keys, run_starts, weight_bits).astype(np.float32)

    positions = positions[run_starts]
    columns = (positions % column_count).astype(np.int32)
    row_starts = np.searchsorted(positions, np.arange(row_count + 1) * column_count)
    return sparse.csr_array((values, columns, row_starts.astype(np.int32)), shape)


def _sum_runs(keys: Array, run_starts: Array, weight_bits: int) -> Array:
    """Total the weights in each run of keys that share a position."""
    run_lengths: Array = np.diff(run_starts, append=len(keys))
    if not weight_bits:
        return run_lengths
    weight_mask = (1 << weight_bits) - 1
    running_totals = (keys & weight_mask).cumsum()
    run_totals: Array = np.diff(running_totals[run_starts + run_lengths - 1], prepend=0)
    return run_totals


def add_up(matrices: Iterable[sparse.csr_array]) -> sparse.csr_array:
    """Sum sparse matrices. Only those of like size are added, so no entry is copied often."""
    partial_sums: list[sparse.csr_array] = []  # each has over twice the entries of the next
    for matrix in matrices:
        while partial_sums and partial_sums[-1].nnz <= 2 * matrix.nnz:
            matrix = matrix + partial_sums.pop()
        partial_sums.append(matrix)
    total = partial_sums.pop()
    while partial_sums:
        total = total + partial_sums.pop()
    return total
