"""A fitted index, and how it ranks: by keywords, by meaning, and by its own best answers.

Documents are positions here. `documents` translates from and to their ids.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from eckart._apps.shared.top_n import largest
from eckart._apps.text.collection import Collection
from eckart._apps.text.keywords import Keywords
from eckart._apps.text.lsa import LatentSpace
from eckart._apps.text.terms import Terms
from eckart._base.spans import joined_ranges
from eckart._base.types import Array

# A few words name a page, and a sentence describes a subject. So the keywords' share of a score
# falls with the query's length, and so does the weight of its stop words.
QUERY_LENGTHS = (3, 8)
KEYWORD_SHARES = (0.95, 0.2)
STOP_WEIGHTS = (1.0, 0.5)
WHOLE_DOCUMENT_SHARE = 0.85  # of a passage's keyword score is that of its whole document
FEEDBACK_PASSAGES = 5
FEEDBACK_WEIGHT = 0.75

# In a large collection, meaning only reorders the documents that do best by keywords.
LARGE = 20_000  # passages
REORDERED = 300  # documents, or three times as many as are asked for
COMMON_STOP_SHARE = 0.02  # of the documents; such a stop word costs time there, and decides nothing


class Matches(NamedTuple):
    """The best documents, best first."""

    documents: Array
    scores: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Searcher:
    """It is replaced whole by any change, so nothing that it caches can go stale."""

    collection: Collection
    terms: Terms
    passages: Keywords
    space: LatentSpace

    @cached_property
    def documents(self) -> Keywords:
        """The counts of whole documents."""
        if not self.collection.is_cut:
            return self.passages
        counts = self.passages.counts
        entries = (counts.data.copy(), self.collection.owners[counts.indices], counts.indptr.copy())
        summed = sparse.csc_array(entries, (len(self.collection), counts.shape[1]))
        summed.sum_duplicates()
        return Keywords(summed)

    @cached_property
    def document_vectors(self) -> Array:
        if not self.collection.is_cut:
            return self.space.vectors
        return self.space.project(self.documents.counts.tocsr())

    def best(self, terms: Array, counts: Array, n: int) -> Matches:
        """Rank the documents by their best passage, for a query with these counts of terms."""
        collection = self.collection
        is_large = len(collection.owners) > LARGE
        telling, weights = self._keyword_weights(terms, counts, skips_common=is_large)
        by_document = self.documents.scores(telling, weights)
        candidates = _best_few(by_document, n) if is_large else None
        if candidates is None:
            passages: Array | slice = slice(None)
        else:
            passages = joined_ranges(
                collection.bounds[candidates], collection.bounds[candidates + 1]
            )

        owners = collection.owners[passages]
        by_keywords = by_document[owners]
        if collection.is_cut:
            by_keywords *= WHOLE_DOCUMENT_SHARE
            by_passage = self.passages.scores(telling, weights)[passages]
            by_keywords += (1 - WHOLE_DOCUMENT_SHARE) * by_passage
        scores = self._blend(terms, counts, by_keywords, self.space.vectors[passages])
        if collection.is_cut:
            firsts = np.flatnonzero(np.diff(owners, prepend=-1))
            scores = np.maximum.reduceat(scores, firsts)
            owners = owners[firsts]
        top = largest(scores, n)
        return Matches(owners[top], scores[top])

    def best_passage(self, document: int, terms: Array, counts: Array) -> int:
        """Find the passage of one document that has most of a query's words, or of its meaning."""
        first, stop = self.collection.bounds[document : document + 2].tolist()
        if stop == first + 1 or not len(terms):
            return int(first)
        telling, weights = self._keyword_weights(terms, counts, skips_common=False)
        scores = self.passages.scores(telling, weights)[first:stop]
        if not scores.any():
            scores = self.space.vectors[first:stop] @ self.space.direction(terms, counts)
        return int(first + scores.argmax())

    def _keyword_weights(
        self, terms: Array, counts: Array, *, skips_common: bool
    ) -> tuple[Array, Array]:
        """Return the terms to match, and their weights."""
        is_stop = self.terms.is_stop[terms]
        stop_weight = np.interp(len(terms), QUERY_LENGTHS, STOP_WEIGHTS)
        weights = counts * self.documents.rarities(terms) * np.where(is_stop, stop_weight, 1)
        if not skips_common or is_stop.all():
            return terms, weights
        is_common = self.documents.texts_with(terms) > COMMON_STOP_SHARE * len(self.collection)
        is_telling = ~(is_stop & is_common)
        return terms[is_telling], weights[is_telling]

    def _blend(self, terms: Array, counts: Array, by_keywords: Array, vectors: Array) -> Array:
        """Mix in meaning. Then move the query towards the best passages, and score again."""
        share = float(np.interp(len(terms), QUERY_LENGTHS, KEYWORD_SHARES))
        direction = self.space.direction(terms, counts)
        first_scores = share * by_keywords + vectors @ ((1 - share) * direction)

        # Where few passages match at all, the next ones are on other subjects.
        best = largest(first_scores, FEEDBACK_PASSAGES)
        best = best[first_scores[best] >= first_scores[best[0]] / 2]
        if not len(best):
            return np.asarray(first_scores)
        direction += FEEDBACK_WEIGHT * vectors[best].mean(axis=0)
        direction /= np.linalg.norm(direction) or 1
        return np.asarray(share * by_keywords + vectors @ ((1 - share) * direction))


def _best_few(scores: Array, n: int) -> Array | None:
    """Return the documents worth reordering, ascending; or None if fewer than ``n`` match."""
    matching = np.flatnonzero(scores > 0)
    if len(matching) < n:
        return None
    count = max(REORDERED, 3 * n)
    if len(matching) <= count:
        return matching
    return np.sort(matching[np.argpartition(scores[matching], -count)[-count:]])
