"""The questions that a fitted `DocumentIndex` answers, in the user's own ids."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from eckart._apps.shared.names import UNKNOWN
from eckart._apps.shared.top_n import Scored
from eckart._apps.text import snippets
from eckart._apps.text.collection import with_weighty_title
from eckart._apps.text.searcher import Searcher
from eckart._apps.text.topics import Topic, find_topics
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._base.validation import require_count


class IndexQueries:
    """The half of `DocumentIndex` that only reads the fitted index."""

    _searcher: Searcher | None = None

    @property
    def ids(self) -> list[Any]:
        """Each document's id. One that was given none has its position, from 0."""
        return list(self._searcher.collection.ids.list) if self._searcher else []

    @property
    def vectors(self) -> Array:
        """A row of length 1 for each document, as features for other models. Do not change it."""
        return self._fitted().document_vectors

    def search(self, query: str, n: int = 10) -> Scored:
        """Find the documents that best match a query.

        Parameters
        ----------
        query : str
            Any words.
        n : int
            How many documents to list.

        Returns
        -------
        list of (id, float)
            Documents with scores of at most 1, best first. It is empty if no word is known.

        Examples
        --------
        >>> index = eckart.DocumentIndex().fit(["car engine", "bus engine", "cake oven"])
        >>> [document for document, score in index.search("car", n=2)]
        [0, 1]
        """
        return self._best(*self._count(query), require_count(n))

    def similar(self, document: Hashable, n: int = 10) -> Scored:
        """Find the documents most like one.

        Parameters
        ----------
        document : id, int or str
            An id or a position. Several words that are no id are searched for as a text.
        n : int
            How many documents to list.

        Returns
        -------
        list of (id, float)
            Other documents with their scores, best first.

        Examples
        --------
        >>> index = eckart.DocumentIndex().fit(["car engine", "bus engine", "cake oven"])
        >>> [document for document, score in index.similar(0)]
        [1, 2]
        """
        searcher = self._fitted()
        is_id = searcher.collection.ids.find(document) != UNKNOWN
        if not is_id and isinstance(document, str) and len(document.split()) > 1:
            return self.search(document, n)
        position = searcher.collection.position(document)
        itself = searcher.collection.ids.list[position]
        row = searcher.documents.row(position)
        matches = self._best(row.indices, row.data, require_count(n) + 1)
        return [match for match in matches if match[0] != itself][:n]

    def topics(self, count: int = 10, n: int = 8) -> list[Topic]:
        """Find topics: the strongest dimensions, rotated so that each has words of its own.

        Parameters
        ----------
        count, n : int
            The most topics to find, and the most words to list for each.

        Returns
        -------
        list of Topic
            The strongest first. There are no more than the index has dimensions.

        Examples
        --------
        >>> index = eckart.DocumentIndex().fit(["car", "car road", "car bus", "cake"])
        >>> [word for word, weight in index.topics()[1].words]
        ['cake']
        """
        searcher = self._fitted()
        count = min(require_count(count, "count"), searcher.space.decomposition.rank)
        return find_topics(searcher, count=count, n=require_count(n))

    def transform(self, texts: str | Iterable[str]) -> Array:
        """Compute vectors for texts that need not be in the index.

        Parameters
        ----------
        texts : str or iterable of str
            One text, or several.

        Returns
        -------
        ndarray
            A row like those of `vectors` for each text. It is zero if no word has a meaning.

        Examples
        --------
        >>> eckart.DocumentIndex().fit(["car engine", "cake oven"]).transform("a car").shape
        (1, 2)
        """
        texts = [texts] if isinstance(texts, str) else list(texts)
        searcher = self._fitted()
        return searcher.space.project(searcher.terms.count(map(with_weighty_title, texts)))

    def snippet(
        self, document: Hashable, query: str | None = None, *, marks: tuple[str, str] = ("**", "**")
    ) -> str:
        """Show how a document starts, or where it matches a query.

        Parameters
        ----------
        document : id or int
            An id or a position.
        query : str, optional
            The words to look for.
        marks : (str, str)
            What to put before and after each of them. The text between is not escaped.

        Returns
        -------
        str
            Up to 160 characters of the document, on one line.

        Examples
        --------
        >>> eckart.DocumentIndex().fit(["car engine", "cake oven"]).snippet(1)
        'cake oven'
        >>> eckart.DocumentIndex().fit(["car engine", "cake oven"]).snippet(1, "Oven")
        'cake **oven**'
        """
        searcher = self._fitted()
        collection = searcher.collection
        position = collection.position(document)
        if query is None:
            return snippets.opening(collection.texts[position])
        terms, counts = self._count(query)
        passage = collection.passage(searcher.best_passage(position, terms, counts))
        is_stop = searcher.terms.is_stop[terms]
        shown = terms if is_stop.all() else terms[~is_stop]
        weights = zip(shown.tolist(), searcher.documents.rarities(shown).tolist(), strict=True)
        return snippets.marked(passage, searcher.terms, dict(weights), marks)

    def unknown(self, query: str) -> list[str]:
        """List the words of a query that no document has, in any form.

        Parameters
        ----------
        query : str
            Any words.

        Returns
        -------
        list of str
            Those words, as the tokeniser spells them.

        Examples
        --------
        >>> eckart.DocumentIndex().fit(["car engine", "cake oven"]).unknown("Boat engine")
        ['boat']
        """
        terms = self._fitted().terms
        words = terms.split(query)
        pairs = zip(words, terms.stem(words), strict=True)
        return [word for word, stem in pairs if stem not in terms.stems.index]

    def _fitted(self) -> Searcher:
        """Return what `fit` computed, or refuse to go on without it."""
        if self._searcher is None:
            raise InputError("This DocumentIndex has no documents yet. Call fit first.")
        return self._searcher

    def _count(self, query: str) -> tuple[Array, Array]:
        """Return a query's known terms, and how often it has each."""
        if not isinstance(query, str):
            raise InputError(f"A query is a string, not a {type(query).__name__}.")
        counts = Counter(self._fitted().terms.numbers(query))
        return np.array(list(counts), int), np.array(list(counts.values()), np.float32)

    def _best(self, terms: Array, counts: Array, n: int) -> Scored:
        if not len(terms):
            return []
        searcher = self._fitted()
        positions, scores = searcher.best(terms, counts, n)
        ids = searcher.collection.ids.list
        pairs = zip(positions.tolist(), scores.tolist(), strict=True)
        return [(ids[position], min(score, 1.0)) for position, score in pairs]
