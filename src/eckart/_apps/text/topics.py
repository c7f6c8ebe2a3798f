"""Topics: the strongest dimensions of an index, rotated so that each has words of its own."""

import re
from typing import NamedTuple

import numpy as np

from eckart._apps.shared.top_n import Scored, largest
from eckart._apps.shared.varimax import varimax
from eckart._apps.text.searcher import Searcher
from eckart._base.public import public
from eckart._base.types import Array

# A word names no topic if it is in more than this share of the documents, and more than this many.
COMMON_SHARE = 0.15
COMMON_COUNT = 50
ROTATED_WORDS = 3000  # the heaviest words decide the rotation; the rest would only slow it
MIN_WEIGHT = 0.1  # of a topic's heaviest word, for another to be listed
LISTED_DOCUMENTS = 3
_LETTER_OR_NUMBER = re.compile("[a-z]|[0-9]+")


@public
class Topic(NamedTuple):
    """One subject of a collection, from `DocumentIndex.topics`.

    Attributes
    ----------
    words : list of (str, float)
        Its leading words with their weights, heaviest first.
    documents : list of (id, float)
        The three documents that are most about it, with their cosines.

    Examples
    --------
    >>> index = eckart.DocumentIndex().fit(["car", "car road", "car bus", "cake", "cake oven"])
    >>> sorted(topic.words[0][0] for topic in index.topics())
    ['cake', 'car']
    """

    words: Scored
    documents: Scored


def find_topics(searcher: Searcher, *, count: int, n: int) -> list[Topic]:
    """Rotate the first ``count`` dimensions, and list up to ``n`` words for each."""
    space = searcher.space
    all_words = searcher.terms.spellings
    words = [all_words[number] for number in space.linking_words.tolist()]
    loadings = _telling_loadings(searcher, words, count)

    heaviest = largest(np.linalg.norm(loadings, axis=1), ROTATED_WORDS)
    values = space.decomposition.s[:count]
    rotation = varimax(loadings[heaviest].astype(float), values, evens=False).astype(np.float32)
    word_weights = loadings @ rotation
    document_scores = searcher.document_vectors[:, :count] @ rotation

    ids = searcher.collection.ids.list
    topics = []
    for weights, scores in zip(word_weights.T, document_scores.T, strict=True):
        cutoff = MIN_WEIGHT * weights.max()
        top_words = [
            (words[i], float(weights[i])) for i in largest(weights, n) if weights[i] > cutoff
        ]
        top_documents = [(ids[i], float(scores[i])) for i in largest(scores, LISTED_DOCUMENTS)]
        topics.append(Topic(top_words, top_documents))
    return topics


def _telling_loadings(searcher: Searcher, words: list[str], count: int) -> Array:
    """Return the linking words by ``count`` dimensions, with zeros for words that name no topic.

    Those are single letters, numbers and very common words. If no other is left, all are kept.
    """
    space = searcher.space
    document_counts = searcher.passages.texts_with(space.linking_words)
    is_common = document_counts > max(COMMON_SHARE * len(space.vectors), COMMON_COUNT)
    is_trivial = np.array([bool(_LETTER_OR_NUMBER.fullmatch(word)) for word in words])

    loadings: Array = space.decomposition.Vt[:count].T
    telling = loadings.copy(order="K")
    telling[is_common | is_trivial] = 0
    return telling if telling.any() else loadings
