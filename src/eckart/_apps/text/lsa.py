"""Latent semantic analysis: the SVD of passages by terms, and the vectors that it gives texts."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from eckart._apps.shared.top_n import largest
from eckart._apps.text.weighting import entropy_weights, log_entropy, unit_rows
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition
from eckart._engine.options import Options
from eckart._engine.svd import decompose

DEFAULT_DIM = 100
TOL = 0.03  # neighbouring values nearly tie, and cosines do not care how those vectors mix
NEGLIGIBLE_VALUE = 1e-4  # of the largest singular value; a smaller one is rounding error
STOP_WEIGHT = 1e-3  # not 0, so that a text of stop words alone still has a direction
MAX_LINKING_WORDS = 200_000  # the commonest words span the meanings; rarer ones are only matched
MIN_SHARED_WORDS_PER_DIM = 10  # with fewer, the words of one document are needed too


@dataclass(frozen=True, eq=False, kw_only=True)
class LatentSpace:
    """The passages, as vectors in the leading dimensions of their weighted terms."""

    decomposition: Decomposition
    """Of the passages by the linking words, without its left vectors."""
    linking_words: Array
    """The numbers of the terms that went into the decomposition, ascending."""
    word_weights: Array
    vectors: Array
    """A row of length 1 for each passage."""

    @staticmethod
    def fit(counts: sparse.csr_array, is_stop: Array, dim: int | None) -> LatentSpace:
        """Weight and decompose the counts of passages by terms, which are overwritten."""
        word_weights = entropy_weights(counts)
        word_weights[is_stop] *= STOP_WEIGHT
        weighted = log_entropy(counts, word_weights)
        linking_words = _choose_linking_words(weighted, dim or DEFAULT_DIM)
        rank = _choose_rank(dim, weighted.shape, len(linking_words))

        result = decompose(weighted[:, linking_words], Options(rank=rank, tol=TOL, once=True))
        numerical_rank = int((result.s > NEGLIGIBLE_VALUE * result.s[0]).sum())
        if numerical_rank < rank:
            result = result.truncate(numerical_rank)
        scores = np.multiply(result.U, result.s, out=result.U)  # U is large, and is not kept
        return LatentSpace(
            decomposition=result._without_left(),
            linking_words=linking_words,
            word_weights=word_weights,
            vectors=np.ascontiguousarray(unit_rows(scores)),
        )

    def with_passages(self, counts: sparse.csr_array) -> LatentSpace:
        """Return a space that also holds these passages, projected onto the same dimensions."""
        # A new word gets the weight of one that a single passage has.
        new_word_count = counts.shape[1] - len(self.word_weights)
        word_weights = np.pad(self.word_weights, (0, new_word_count), constant_values=1)
        space = replace(self, word_weights=word_weights)
        return replace(space, vectors=np.vstack([self.vectors, space.project(counts)]))

    def only(self, passages: Array, terms: Array) -> LatentSpace:
        """Return a space with these passages and terms alone, both ascending."""
        is_kept = np.isin(self.linking_words, terms)
        return LatentSpace(
            decomposition=replace(self.decomposition, Vt=self.decomposition.Vt.T[is_kept].T),
            linking_words=np.searchsorted(terms, self.linking_words[is_kept]),
            word_weights=self.word_weights[terms],
            vectors=self.vectors[passages],
        )

    def project(self, counts: sparse.csr_array) -> Array:
        """Return a vector of length 1 for each row of counts, which are overwritten."""
        weighted = log_entropy(counts, self.word_weights)
        terms, columns = np.unique(weighted.indices, return_inverse=True)
        compact_shape = (weighted.shape[0], len(terms))
        compact = sparse.csr_array((weighted.data, columns, weighted.indptr), compact_shape)
        return unit_rows(compact @ self._vectors_of(terms))

    def direction(self, terms: Array, counts: Array) -> Array:
        """Do as `project` for one query, without the cost of making sparse matrices."""
        weights = np.log1p(counts, dtype=np.float32) * self.word_weights[terms]
        weights /= np.linalg.norm(weights) or 1
        return np.asarray(unit_rows(weights[None] @ self._vectors_of(terms))[0])

    def _vectors_of(self, terms: Array) -> Array:
        rows = np.searchsorted(self.linking_words, terms).clip(max=len(self.linking_words) - 1)
        vectors: Array = self.decomposition.Vt.T[rows]
        vectors[self.linking_words[rows] != terms] = 0  # these have no vector
        return vectors


def _choose_linking_words(matrix: sparse.csr_array, dim: int) -> Array:
    """Choose the columns to decompose: the words that are in the most documents.

    A word of one document alone relates it to no other, and such words are half of all.
    """
    document_counts = np.bincount(matrix.indices)
    shared_count = int((document_counts > 1).sum())
    count = MAX_LINKING_WORDS
    if shared_count >= MIN_SHARED_WORDS_PER_DIM * dim:
        count = min(count, shared_count)
    return np.sort(largest(document_counts, count))


def _choose_rank(dim: int | None, shape: tuple[int, int], linking_count: int) -> int:
    """Check the user's ``dim``, or choose one that suits the size of the collection."""
    document_count, word_count = shape
    full_rank = min(document_count, linking_count)
    if dim is None:
        # Related words merge only where dimensions are dropped, so keep a third; but in a single
        # dimension all cosines are alike.
        a_third = max(full_rank // 3, 2)
        return min(DEFAULT_DIM, a_third, full_rank)
    if dim > full_rank:
        raise InputError(
            f"The corpus is too small for dim={dim}: it has {document_count:,} documents and "
            f"{word_count:,} words. Give a dim up to {full_rank}, or leave it out."
        )
    return dim
