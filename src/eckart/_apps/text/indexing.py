"""Making a `Searcher`: from texts, from one with more or fewer of them, or from a saved file."""

from typing import Any

import numpy as np
from scipy import sparse

from eckart._apps.shared.names import Names
from eckart._apps.text.collection import Collection
from eckart._apps.text.counts import count_by_document
from eckart._apps.text.keywords import Keywords
from eckart._apps.text.lsa import LatentSpace
from eckart._apps.text.searcher import Searcher
from eckart._apps.text.terms import NO_LANGUAGE, Terms
from eckart._apps.text.tokens import Tokenizer, Vocabulary
from eckart._base.errors import InputError
from eckart._base.progress import tracked
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition

SAVED_LISTS = ("words", "spellings", "ids", "snippets")


def fitted(
    collection: Collection, dim: int | None, tokenizer: Tokenizer | None, language: str | None
) -> Searcher:
    if tokenizer is not None:  # whose words may be stems already
        language = language or NO_LANGUAGE
    terms, counts = _count(collection, Terms(tokenizer, language, Names([]), []))
    if not counts.nnz:
        raise InputError("The corpus is empty: it has no words.")
    keywords = Keywords(counts.tocsc())
    space = LatentSpace.fit(counts, terms.is_stop, dim)
    return Searcher(collection=collection, terms=terms, passages=keywords, space=space)


def with_documents(searcher: Searcher, further: Collection) -> Searcher:
    """Return one that also holds these documents, projected onto the same dimensions."""
    terms, counts = _count(further, searcher.terms)
    old = searcher.passages.counts.copy()
    old.resize(old.shape[0], len(terms))
    return Searcher(
        collection=searcher.collection + further,
        terms=terms,
        passages=Keywords(sparse.vstack([old, counts.tocsc()], "csc")),
        space=searcher.space.with_passages(counts),
    )


def with_only(searcher: Searcher, is_kept: Array) -> Searcher:
    """Return one with the flagged documents alone, and without the words of the others."""
    if is_kept.all():
        return searcher
    if not is_kept.any():
        raise InputError("That would leave no document. Fit a new index instead.")
    collection = searcher.collection.only(is_kept)
    passages = np.flatnonzero(is_kept[searcher.collection.owners])
    counts = searcher.passages.counts[passages]
    used = np.flatnonzero(np.diff(counts.indptr))
    terms = searcher.terms
    if not np.isin(searcher.space.linking_words, used).any():
        return fitted(collection, None, terms.tokenizer, terms.language)
    return Searcher(
        collection=collection,
        terms=terms.only(used),
        passages=Keywords(counts[:, used]),
        space=searcher.space.only(passages, used),
    )


def with_replacements(searcher: Searcher, new: Collection, is_kept: Array) -> Searcher:
    """Put ``new`` in place of the documents that are not flagged."""
    # Adding comes first, so that the index is never empty and keeps the words that stay in use.
    both = with_documents(searcher, new)
    return with_only(both, np.append(is_kept, np.ones(len(new), bool)))


def _count(collection: Collection, terms: Terms) -> tuple[Terms, sparse.csr_array]:
    """Count passages by terms, and return the terms with the new ones among them."""
    vocabulary = Vocabulary(terms.tokenizer)
    parts = [
        count_by_document(batch, max(len(vocabulary), 1))
        for batch in tracked("counting", vocabulary.learn(collection.passages_to_count()))
    ]
    for part in parts:  # the vocabulary has grown since the earlier ones
        part.resize(part.shape[0], len(vocabulary))
    counts = sparse.vstack(parts, "csr")
    del parts
    return terms.learn(list(vocabulary.index), counts)


def entries_of(searcher: Searcher) -> dict[str, Any]:
    """Return the lists and arrays that are saved and pickled beside the decomposition."""
    collection = searcher.collection
    counts = searcher.passages.counts
    return {
        "words": searcher.terms.stems.list,
        "spellings": searcher.terms.spellings,
        "ids": collection.ids.list,
        "snippets": collection.texts,
        "owners": collection.owners,
        "starts": collection.starts,
        "thinned": np.array([collection.is_thinned], np.uint8),
        "linking": searcher.space.linking_words,
        "weights": searcher.space.word_weights,
        "vectors": searcher.space.vectors,
        "data": counts.data,
        "indices": counts.indices,
        "indptr": counts.indptr,
    }


def from_entries(
    entries: dict[str, Any],
    decomposition: Decomposition,
    tokenizer: Tokenizer | None,
    language: str | None,
) -> Searcher:
    """Undo `entries_of`."""
    shape = (len(entries["vectors"]), len(entries["words"]))
    counts = sparse.csc_array((entries["data"], entries["indices"], entries["indptr"]), shape)
    counts.check_format()  # SciPy's loops trust the indices, and a file may be damaged
    if "owners" in entries:
        collection = Collection(
            ids=Names(entries["ids"]),
            texts=entries["snippets"],
            owners=entries["owners"],
            starts=entries["starts"],
            is_thinned=bool(np.any(entries.get("thinned"))),
        )
    else:
        collection = Collection.of(entries["ids"], entries["snippets"])
        counts.data = _counts_from_weights(counts, entries["weights"])
    spellings = entries.get("spellings", entries["words"])
    space = LatentSpace(
        decomposition=decomposition,
        linking_words=entries["linking"],
        word_weights=entries["weights"],
        vectors=np.ascontiguousarray(entries["vectors"]),
    )
    terms = Terms(tokenizer, language or NO_LANGUAGE, Names(entries["words"]), spellings)
    return Searcher(collection=collection, terms=terms, passages=Keywords(counts), space=space)


def _counts_from_weights(weighted: sparse.csc_array, word_weights: Array) -> Array:
    """Migrate format version 2, which holds ``log(1 + count) * weight`` in rows of length 1.

    A row's scale is found by taking its rarest word to occur once.
    """
    logarithms = weighted.data / np.repeat(word_weights.clip(min=1e-9), np.diff(weighted.indptr))
    least = np.full(weighted.shape[0], np.inf, np.float32)
    np.minimum.at(least, weighted.indices, logarithms)
    powers = logarithms / least[weighted.indices].clip(min=1e-9)
    return np.asarray(np.rint(np.exp2(powers.clip(1, 24)) - 1), np.float32)
