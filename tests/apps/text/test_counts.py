"""Counting words, and pairs of words."""

from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from eckart._apps.text import counts, tokens


@given(st.lists(st.lists(st.integers(0, 4), max_size=9), min_size=1, max_size=5), st.integers(1, 8))
def test_counts_equal_a_plain_loop(texts, window):
    batch = tokens.Batch(
        np.array([w for t in texts for w in t], np.int32), np.array(list(map(len, texts)))
    )
    pairs = np.zeros((5, 5))
    for text in texts:
        for i, j in zip(*np.triu_indices(len(text), 1), strict=True):
            pairs[min(text[i], text[j]), max(text[i], text[j])] += max(window + 1 - (j - i), 0)
    assert_array_equal(
        counts.add_up([counts.count_pairs(batch, 5, window)] * 3).toarray(), 3 * pairs
    )
    assert_array_equal(
        counts.count_by_document(batch, 5).toarray(),
        [[Counter(t)[w] for w in range(5)] for t in texts],
    )
