"""Latent semantic analysis: search that finds documents which say the same in other words."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from eckart._apps.shared.names import Names, suggestions
from eckart._apps.shared.top_n import Scored, largest
from eckart._apps.shared.varimax import varimax
from eckart._apps.text import counts
from eckart._apps.text.corpus import Reading, read_corpus
from eckart._apps.text.tokens import Batch, Tokenizer, Vocabulary
from eckart._base.errors import InputError
from eckart._base.files import PathLike
from eckart._base.progress import tracked
from eckart._base.types import Array
from eckart._base.validation import require_count
from eckart._engine.decomposition import Decomposition
from eckart._engine.options import Options
from eckart._engine.saving import SavedModel
from eckart._engine.svd import decompose

DIM, TOL = 100, 0.03
KEYWORDS = 0.3  # the weight of the words themselves in a score; the rest is for their meaning
MAX_LINKING = 200_000  # the commonest words span the meanings; rarer ones are only matched
SNIPPET = 160
COMMON, TOPIC_WORDS = 0.15, 3000  # a word in this share of the documents names no topic
_UNTELLING = re.compile("[a-z]|[0-9]+")


class Topic(NamedTuple):
    words: Scored
    documents: Scored


class DocumentIndex:
    """Search by meaning and by words. A document is known by its id, or else by its position.

    ``dim`` is by default 100, or less for a small collection. ``tokenizer`` is a function from a
    text to its words, in place of the built-in one.
    """

    __module__ = "eckart"

    def __init__(self, dim: int | None = None, *, tokenizer: Tokenizer | None = None) -> None:
        self.dim = None if dim is None else require_count(dim, "dim")
        self._vocabulary, self._ids = Vocabulary(tokenizer), Names([])
        self.notes: list[str] = []

    def fit(self, documents: Any, **reading: Any) -> Self:
        """Index an iterable of texts, which is read once; a mapping from ids; or files and folders.

        ``reading`` takes ``split``, ``text_field``, ``id_field`` and ``encoding``.
        """
        vocabulary = Vocabulary(self._vocabulary.tokenizer)
        matrix, ids, snippets = self._read(documents, Reading(**reading), vocabulary, [])
        if not matrix.nnz:
            raise InputError("The corpus is empty: it has no words.")
        weights = counts.entropy_weights(matrix)
        matrix = counts.log_entropy(matrix, weights)
        # A word of one document alone relates it to no other, and such words are half of all.
        frequencies = np.bincount(matrix.indices)
        shared = int((frequencies > 1).sum())
        count = min(shared, MAX_LINKING) if shared >= 10 * (self.dim or DIM) else MAX_LINKING
        linking = np.sort(largest(frequencies, count))
        most = min(len(ids), len(linking))
        if (self.dim or 0) > most:
            raise InputError(
                f"The corpus is too small for dim={self.dim}: it has {len(ids):,} documents and "
                f"{len(weights):,} words. Give a dim up to {most}, or leave it out."
            )
        dim = self.dim or min(DIM, max(most // 3, min(most, 2)))
        fitted = decompose(matrix[:, linking], Options(dim, tol=TOL, once=True))
        if (real := int((fitted.s > 1e-4 * fitted.s[0]).sum())) < dim:
            fitted = fitted.truncate(real)
        self._fitted, self._linking, self._weights = fitted._without_left(), linking, weights
        self._vocabulary, self._ids, self._snippets = vocabulary, Names(ids), snippets
        vectors = counts.unit_rows(np.multiply(fitted.U, fitted.s, out=fitted.U))
        # BLAS reads long columns a fifth faster than short rows.
        self._postings, self._vectors = matrix.tocsc(), np.asfortranarray(vectors)
        return self

    def add(self, documents: Any, **reading: Any) -> Self:
        """Index more, with no refit. New words are found as themselves, but have no meaning yet."""
        self._require_fitted()
        vocabulary = Vocabulary(self._vocabulary.tokenizer, self._vocabulary.index)
        matrix, ids, snippets = self._read(
            documents, Reading(**reading), vocabulary, self._ids.list
        )
        weights = np.pad(
            self._weights, (0, matrix.shape[1] - len(self._weights)), constant_values=1
        )
        matrix, old = counts.log_entropy(matrix, weights), self._postings.copy()
        old.resize(len(self), len(weights))
        self._postings = sparse.vstack([old, matrix.tocsc()], "csc")
        self._vectors = np.asfortranarray(np.vstack([self._vectors, self._latent(matrix)]))
        self._vocabulary, self._weights = vocabulary, weights
        self._ids, self._snippets = Names(ids), self._snippets + snippets
        return self

    def _read(
        self, source: Any, how: Reading, vocabulary: Vocabulary, known: list[Any]
    ) -> tuple[Any, list[Any], list[str]]:
        """The new documents' counts, all ids, and the new snippets."""
        ids, snippets, notes = list(known), [], list[str]()

        def texts() -> Iterator[str]:
            for name, text in read_corpus(source, how, notes, whole_files=True):
                ids.append(len(ids) if name is None else name)
                snippets.append(text.lstrip()[: SNIPPET + 1])
                yield text

        batches = tracked("reading", vocabulary.batches(texts()))
        parts = [counts.by_document(batch, len(vocabulary.index) or 1) for batch in batches]
        if not parts:
            raise InputError("The corpus is empty: it has no documents.")
        for part in parts:
            part.resize(part.shape[0], parts[-1].shape[1])
        if len(set(ids)) < len(ids):
            commonest = Counter(ids).most_common(1)[0][0]
            notes.append(f"Ids such as {commonest!r:.60} repeat, and got numbers.")
            ids = list(_numbered(ids))
        self.notes = notes
        return sparse.vstack(parts, "csr"), ids, snippets

    def __len__(self) -> int:
        return len(self._ids)

    def __repr__(self) -> str:
        return f"<DocumentIndex: {self._summary()}>"

    def _summary(self) -> str:
        return f"{len(self):,} documents, {len(self._vocabulary.index):,} words"

    @property
    def ids(self) -> list[Any]:
        return list(self._ids.list)

    @property
    def vectors(self) -> Array:
        """A row of length 1 for each document, as features for other models. Not to be changed."""
        self._require_fitted()
        return self._vectors

    def transform(self, texts: Any) -> Array:
        """The vectors of texts that need not be in the index."""
        texts = [texts] if isinstance(texts, str) else list(texts)
        return self._latent(self._weighted(texts))

    def snippet(self, document: Any) -> str:
        """How it starts."""
        text = self._snippets[self._place(document)]
        return " ".join(text[:SNIPPET].split()) + "…" * (len(text) > SNIPPET)

    def unknown(self, query: str) -> list[str]:
        """The words of a query that no document has."""
        return [
            word for word in self._vocabulary.split(query) if word not in self._vocabulary.index
        ]

    def search(self, query: str, n: int = 10) -> Scored:
        """The best documents and their scores, of at most 1. None, if no word of it is known."""
        if not isinstance(query, str):
            raise InputError(f"A query is a string, not a {type(query).__name__}.")
        return self._matching(self._weighted([query]), n, None)

    def similar(self, document: Any, n: int = 10) -> Scored:
        """The documents most like one, given by its id or position; or most like a text."""
        if isinstance(document, str) and self._ids.find(document) < 0 and len(document.split()) > 1:
            return self.search(document, n)
        place = self._place(document)
        postings = self._postings  # SciPy takes five times as long to find one row of a CSC matrix
        entries = np.flatnonzero(postings.indices == place)
        words = np.searchsorted(postings.indptr, entries.astype(postings.indptr.dtype), "right") - 1
        row = postings.data[entries], words, [0, len(words)]
        return self._matching(sparse.csr_array(row, (1, postings.shape[1])), n, place)

    def topics(self, count: int = 10, n: int = 8) -> list[Topic]:
        """The strongest dimensions, rotated so that each has words of its own."""
        self._require_fitted()
        count, n = min(require_count(count, "count"), self._fitted.rank), require_count(n)
        words, frequencies = list(self._vocabulary.index), np.diff(self._postings.indptr)
        telling = np.array([not _UNTELLING.fullmatch(words[i]) for i in self._linking.tolist()])
        telling &= frequencies[self._linking] <= max(COMMON * len(self), 50)
        V = self._fitted.Vt[:count].T * telling[:, None]
        V = V if V.any() else self._fitted.Vt[:count].T
        heavy = largest(np.linalg.norm(V, axis=1), TOPIC_WORDS)
        rotation = varimax(V[heavy].astype(float), self._fitted.s[:count], evens=False)
        V, members = (A @ rotation.astype(np.float32) for A in (V, self._vectors[:, :count]))
        found = []
        for weights, scores in zip(V.T, members.T, strict=True):
            top = [i for i in largest(weights, n) if weights[i] > 0.1 * weights.max()]
            leading = [(words[self._linking[i]], float(weights[i])) for i in top]
            documents = [(self._ids.list[i], float(scores[i])) for i in largest(scores, 3)]
            found.append(Topic(leading, documents))
        return found

    def save(self, path: PathLike) -> None:
        """Write an ``.npz`` for ``eckart.load``. It holds each document's words and its start."""
        self._require_fitted()
        lists = {
            "words": list(self._vocabulary.index),
            "ids": self._ids.list,
            "snippets": self._snippets,
        }
        arrays = {name: Names(entries).packed() for name, entries in lists.items()}
        arrays |= {name: getattr(self, f"_{name}") for name in ("linking", "weights", "vectors")}
        arrays |= {name: getattr(self._postings, name) for name in ("data", "indices", "indptr")}
        facts = {"dim": self.dim, "tokenizer": self._vocabulary.tokenizer is not None}
        self._fitted._save(path, SavedModel("document index", arrays, facts))

    def _require_fitted(self) -> None:
        if not len(self):
            raise InputError("This DocumentIndex has no documents yet. Call fit first.")

    def _place(self, document: Any) -> int:
        self._require_fitted()
        place = self._ids.find(document)
        if place < 0 and isinstance(document, int | np.integer) and 0 <= document < len(self):
            place = int(document)
        if place < 0:
            near = suggestions(
                str(document), (name for name in self._ids.list if isinstance(name, str))
            )
            raise InputError(f"There is no document {document!r:.80}.{near}")
        return place

    def _weighted(self, texts: list[str]) -> Any:
        self._require_fitted()
        index = self._vocabulary.index
        known = [
            [index[word] for word in self._vocabulary.split(text) if word in index]
            for text in texts
        ]
        batch = Batch(
            np.array([i for words in known for i in words], int),
            np.array(list(map(len, known)), int),
        )
        return counts.log_entropy(counts.by_document(batch, len(index)), self._weights)

    def _latent(self, rows: Any) -> Array:
        used, columns = np.unique(rows.indices, return_inverse=True)
        places = np.searchsorted(self._linking, used).clip(max=len(self._linking) - 1)
        V = self._fitted.Vt.T[places] * (self._linking[places] == used)[:, None]
        return counts.unit_rows(
            sparse.csr_array((rows.data, columns, rows.indptr), (rows.shape[0], len(used))) @ V
        )

    def _matching(self, row: Any, n: int, without: int | None) -> Scored:
        n, postings = require_count(n), self._postings
        if not row.nnz:
            return []
        scores = self._vectors @ ((1 - KEYWORDS) * self._latent(row)[0])
        for word, weight in zip(row.indices.tolist(), (KEYWORDS * row.data).tolist(), strict=True):
            span = slice(*postings.indptr[word : word + 2])
            np.add.at(scores, postings.indices[span], weight * postings.data[span])
        top = [i for i in largest(scores, n + (without is not None)).tolist() if i != without]
        return [(self._ids.list[i], float(scores[i])) for i in top[:n]]


def _numbered(ids: list[Any]) -> Iterator[Any]:
    seen = Counter[Any]()
    for name in ids:
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} ({seen[name]})"


def restore(
    fitted: Decomposition, saved: SavedModel, tokenizer: Tokenizer | None = None
) -> DocumentIndex:
    arrays, index = saved.arrays, DocumentIndex(saved.facts["dim"])
    words, index._ids, snippets = (
        Names.unpacked(arrays[name]) for name in ("words", "ids", "snippets")
    )
    index._vocabulary = Vocabulary(tokenizer, words.list)
    index._snippets = snippets.list
    index._fitted = fitted
    index._linking = arrays["linking"]
    index._weights = arrays["weights"]
    index._vectors = arrays["vectors"]
    index._postings = sparse.csc_array(
        (arrays["data"], arrays["indices"], arrays["indptr"]), (len(index), len(words))
    )
    index._postings.check_format()
    return index
