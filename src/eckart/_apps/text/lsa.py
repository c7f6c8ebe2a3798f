"""Latent semantic analysis: the SVD of documents by words, and scoring a query with it."""

from dataclasses import dataclass, replace
from typing import Any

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
KEYWORD_SHARE = 0.3  # of a score is for the words themselves, and the rest for their meaning
MAX_LINKING_WORDS = 200_000  # the commonest words span the meanings; rarer ones are only matched
MIN_SHARED_WORDS_PER_DIM = 10  # with fewer, the words of one document are needed too


@dataclass(frozen=True, eq=False, kw_only=True)
class LatentSpace:
    """The documents as weighted words, and as vectors in the leading dimensions of those."""

    decomposition: Decomposition
    """Of the documents by the linking words, without its left vectors."""
    linking_words: Array
    """The numbers of the words that went into the decomposition, ascending."""
    word_weights: Array
    postings: sparse.csc_array
    """Documents by all words, weighted. It is stored by columns, since a query has few words."""
    vectors: Array
    """A row of length 1 for each document. It is stored by columns too: BLAS reads long columns
    a fifth faster than short rows."""

    @staticmethod
    def fit(counts: sparse.csr_array, dim: int | None) -> LatentSpace:
        """Weight and decompose the counts of documents by words, which are overwritten."""
        if not counts.nnz:
            raise InputError("The corpus is empty: it has no words.")
        word_weights = entropy_weights(counts)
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
            postings=weighted.tocsc(),
            vectors=np.asfortranarray(unit_rows(scores)),
        )

    def with_documents(self, counts: sparse.csr_array) -> LatentSpace:
        """Return a space that also holds these documents, projected onto the same dimensions."""
        # A new word gets the weight of one that a single document has.
        new_word_count = counts.shape[1] - len(self.word_weights)
        word_weights = np.pad(self.word_weights, (0, new_word_count), constant_values=1)
        weighted = log_entropy(counts, word_weights)

        old_postings = self.postings.copy()
        old_postings.resize(len(self.vectors), len(word_weights))
        postings = sparse.vstack([old_postings, weighted.tocsc()], "csc")
        vectors = np.asfortranarray(np.vstack([self.vectors, self.project(weighted)]))
        return replace(self, word_weights=word_weights, postings=postings, vectors=vectors)

    def weigh(self, counts: sparse.csr_array) -> sparse.csr_array:
        """Weight the counts of new texts as the documents were, in place."""
        return log_entropy(counts, self.word_weights)

    def project(self, weighted: sparse.csr_array) -> Array:
        """Return a vector of length 1 for each weighted row.

        Only the vectors of the words that occur are read, so that a query stays cheap.
        """
        words, columns = np.unique(weighted.indices, return_inverse=True)
        compact_shape = (weighted.shape[0], len(words))
        compact = sparse.csr_array((weighted.data, columns, weighted.indptr), compact_shape)

        rows = np.searchsorted(self.linking_words, words).clip(max=len(self.linking_words) - 1)
        word_vectors = self.decomposition.Vt.T[rows]
        word_vectors[self.linking_words[rows] != words] = 0  # these words have no vector
        return unit_rows(compact @ word_vectors)

    def weighted_row(self, document: int) -> sparse.csr_array:
        """Return one document's row of the postings. SciPy takes five times as long for that."""
        postings = self.postings
        entries = np.flatnonzero(postings.indices == document).astype(postings.indptr.dtype)
        words = np.searchsorted(postings.indptr, entries, side="right") - 1
        shape = (1, postings.shape[1])
        return sparse.csr_array((postings.data[entries], words, [0, len(words)]), shape)

    def scores(self, query: sparse.csr_array) -> Array:
        """Score every document against one weighted row, by its meaning and by its words."""
        [query_vector] = self.project(query)
        scores: Array = self.vectors @ ((1 - KEYWORD_SHARE) * query_vector)

        postings = self.postings
        keyword_weights = KEYWORD_SHARE * query.data
        for word, weight in zip(query.indices.tolist(), keyword_weights.tolist(), strict=True):
            column = slice(postings.indptr[word], postings.indptr[word + 1])
            np.add.at(scores, postings.indices[column], weight * postings.data[column])
        return scores

    def entries(self) -> dict[str, Array]:
        """Return the arrays that are saved and pickled beside the decomposition."""
        return {
            "linking": self.linking_words,
            "weights": self.word_weights,
            "vectors": self.vectors,
            "data": self.postings.data,
            "indices": self.postings.indices,
            "indptr": self.postings.indptr,
        }

    @staticmethod
    def from_entries(entries: dict[str, Any], decomposition: Decomposition) -> LatentSpace:
        """Undo `entries`, given also those of the collection."""
        shape = (len(entries["ids"]), len(entries["words"]))
        postings = sparse.csc_array((entries["data"], entries["indices"], entries["indptr"]), shape)
        postings.check_format()  # SciPy's loops trust the indices, and a file may be damaged
        return LatentSpace(
            decomposition=decomposition,
            linking_words=entries["linking"],
            word_weights=entries["weights"],
            postings=postings,
            vectors=entries["vectors"],
        )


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
