"""Queries for one known page of a manual, and stemmed BM25 to compare the answers with."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from eckart._apps.text.tokens import tokenize

type Search = Callable[[str, int], list[int]]
"""From a query and a count to the positions of the best documents."""

QUERY_COUNT = 400
DEPTH = 100  # a page below this rank counts as not found


def bm25(texts: list[str]) -> Search:
    """Index texts with bm25s, by English stems and without stop words."""
    import bm25s
    import Stemmer

    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    index = bm25s.BM25()
    index.index(bm25s.tokenize(texts, **options), show_progress=False)

    def search(query: str, n: int) -> list[int]:
        words = bm25s.tokenize(query, return_ids=False, **options)
        found, _ = index.retrieve(words, k=min(n, len(texts)), show_progress=False)
        return found[0].tolist()

    return search


def draw_queries(texts: list[str], seed: int) -> dict[str, list[tuple[str, int]]]:
    """Draw pages, and two kinds of query for each: by its title, and by words that mark it out."""
    rng = np.random.default_rng(seed)
    counts = [Counter(tokenize(text)) for text in texts]
    pages_with = Counter(word for page in counts for word in page)
    by_title = []
    by_words = []
    for page in rng.choice(np.flatnonzero([len(page) > 20 for page in counts]), QUERY_COUNT):
        title = [word for word in tokenize(texts[page].partition("\n")[0]) if not word.isdigit()]
        by_title.append((" ".join(title[: rng.integers(2, 5)]), page))

        words = list(counts[page])
        rarities = np.log([len(texts) / pages_with[word] for word in words])
        chances = rarities**2 * list(counts[page].values())
        drawn = rng.choice(words, rng.integers(1, 4), replace=False, p=chances / chances.sum())
        by_words.append((" ".join(drawn), page))
    return {"start of the title": by_title, "one to three words": by_words}


def mean_reciprocal_rank(search: Search, queries: list[tuple[str, int]]) -> float:
    total = 0.0
    for query, page in queries:
        found = search(query, DEPTH)
        total += 1 / (found.index(page) + 1) if page in found else 0
    return total / len(queries)
