"""Scoring by the words themselves, with BM25."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from eckart._base.types import Array

SATURATION = 1.5  # BM25's k1
LENGTH_SHARE = 0.75  # its b


@dataclass(frozen=True, eq=False)
class Keywords:
    """The counts of texts by terms. They are stored by columns, since a query has few terms."""

    counts: sparse.csc_array

    def texts_with(self, terms: Array) -> Array:
        """Count the texts that have each term."""
        return np.asarray(self.counts.indptr[terms + 1] - self.counts.indptr[terms])

    def rarities(self, terms: Array) -> Array:
        """Return each term's inverse document frequency."""
        having = self.texts_with(terms)
        return np.asarray(np.log((self.counts.shape[0] + 1) / (having + 0.5)))

    def scores(self, terms: Array, weights: Array) -> Array:
        """Score every text against weighted terms, with 1 for the best."""
        counts = self.counts
        scores = np.zeros(counts.shape[0], np.float32)
        for term, weight in zip(terms.tolist(), weights.tolist(), strict=True):
            column = slice(counts.indptr[term], counts.indptr[term + 1])
            np.add.at(scores, counts.indices[column], weight * self._impacts[column])
        scores /= float(scores.max()) or math.inf
        return scores

    def row(self, text: int) -> sparse.csr_array:
        """Return one text's counts. SciPy takes five times as long for that."""
        counts = self.counts
        entries = np.flatnonzero(counts.indices == text).astype(counts.indptr.dtype)
        terms = np.searchsorted(counts.indptr, entries, side="right") - 1
        shape = (1, counts.shape[1])
        return sparse.csr_array((counts.data[entries], terms, [0, len(terms)]), shape)

    @cached_property
    def _impacts(self) -> Array:
        """Each count, saturated the sooner the shorter its text is."""
        counts = self.counts
        lengths = counts @ np.ones(counts.shape[1], np.float32)
        halfway = SATURATION * (1 - LENGTH_SHARE + LENGTH_SHARE * lengths / lengths.mean())
        divisors = halfway[counts.indices]
        divisors += counts.data
        return np.asarray(np.divide(counts.data, divisors, out=divisors))
