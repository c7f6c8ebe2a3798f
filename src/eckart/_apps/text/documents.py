"""`DocumentIndex`: search that finds documents which say the same in other words."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Self

from scipy import sparse

from eckart._apps.shared.names import UNKNOWN, pack_lists, unpack_lists
from eckart._apps.shared.top_n import Scored, largest
from eckart._apps.text.collection import SAVED_LISTS, Collection
from eckart._apps.text.corpus import Corpus, CorpusOptions, Split
from eckart._apps.text.lsa import LatentSpace
from eckart._apps.text.tokens import Tokenizer, Vocabulary
from eckart._apps.text.topics import Topic as Topic
from eckart._apps.text.topics import find_topics
from eckart._base.errors import InputError
from eckart._base.files import PathLike
from eckart._base.origins import Origins, noting_origins
from eckart._base.public import public
from eckart._base.types import Array
from eckart._base.validation import require_count
from eckart._engine.decomposition import Decomposition
from eckart._engine.saving import SavedModel


@public
class DocumentIndex:
    """Search texts by their meaning and by their words, with latent semantic analysis.

    Parameters
    ----------
    dim : int, optional
        How many dimensions of meaning to keep: by default 100, or fewer for a small collection.
    tokenizer : callable, optional
        A function from a text to its words, in place of the built-in one.

    Attributes
    ----------
    notes : list of str
        What was decided while reading.

    Examples
    --------
    >>> index = eckart.DocumentIndex().fit(["car engine", "bus engine", "cake oven"])
    >>> index
    <DocumentIndex: 3 documents, 5 words>
    """

    _origins: Sequence[str] = ()

    def __init__(self, dim: int | None = None, *, tokenizer: Tokenizer | None = None) -> None:
        self.dim = None if dim is None else require_count(dim, "dim")
        self.notes: list[str] = []
        self._collection = Collection.empty(tokenizer)
        self._space: LatentSpace | None = None

    def fit(
        self,
        documents: Corpus,
        *,
        split: Split = "auto",
        text_field: str | None = None,
        id_field: str | None = None,
        encoding: str | None = None,
        key: str | None = None,
        delimiter: str | None = None,
        header: bool | None = None,
        skip: int = 0,
    ) -> Self:
        """Index a collection, in place of any earlier one.

        Parameters
        ----------
        documents : iterable of str, mapping, path or list of paths
            Texts, which are read once; a mapping from ids to texts; or files and folders.
        split : {"auto", "line", "paragraph", "file"}
            What one document is in a text file. By default each of several files is one, and a
            single file is split into paragraphs if it has any, or else into lines.
        text_field, id_field : str, optional
            The fields of a table or a JSON file that hold the text and the id.
        encoding : str, optional
            The files' encoding. By default it is worked out.
        key, delimiter, header, skip
            How to read a table, as for `reduce`.

        Returns
        -------
        DocumentIndex
            This index.

        Examples
        --------
        >>> eckart.DocumentIndex().fit({"a": "car engine", "b": "cake oven"}).ids
        ['a', 'b']
        """
        options = CorpusOptions(
            split=split,
            text_field=text_field,
            id_field=id_field,
            encoding=encoding,
            key=key,
            delimiter=delimiter,
            header=header,
            skip=skip,
        )
        origins = Origins()
        documents = noting_origins(documents, origins)
        addition = Collection.empty(self._vocabulary.tokenizer).read(documents, options)
        self._space = LatentSpace.fit(addition.counts, self.dim)
        self._collection = addition.collection
        self.notes = addition.notes
        self._origins = origins
        return self

    def add(
        self,
        documents: Corpus,
        *,
        split: Split = "auto",
        text_field: str | None = None,
        id_field: str | None = None,
        encoding: str | None = None,
        key: str | None = None,
        delimiter: str | None = None,
        header: bool | None = None,
        skip: int = 0,
    ) -> Self:
        """Index more documents, with no refit. A new word can be found, but has no meaning yet.

        Parameters
        ----------
        documents, split, text_field, id_field, encoding, key, delimiter, header, skip
            As for `fit`.

        Returns
        -------
        DocumentIndex
            This index.

        Examples
        --------
        >>> eckart.DocumentIndex().fit(["car engine", "cake oven"]).add({"new": "bus"}).ids
        [0, 1, 'new']
        """
        space = self._fitted_space()
        options = CorpusOptions(
            split=split,
            text_field=text_field,
            id_field=id_field,
            encoding=encoding,
            key=key,
            delimiter=delimiter,
            header=header,
            skip=skip,
        )
        origins = Origins(self._origins)
        documents = noting_origins(documents, origins)
        addition = self._collection.read(documents, options)
        self._space = space.with_documents(addition.counts)
        self._collection = addition.collection
        self.notes = addition.notes
        self._origins = origins
        return self

    @property
    def ids(self) -> list[Any]:
        """Each document's id. One that was given none has its position, from 0."""
        return list(self._collection.ids.list)

    @property
    def vectors(self) -> Array:
        """A row of length 1 for each document, as features for other models. Do not change it."""
        return self._fitted_space().vectors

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
        >>> [(document, round(score, 2)) for document, score in index.search("car", n=2)]
        [(0, 0.97), (1, 0.7)]
        """
        if not isinstance(query, str):
            raise InputError(f"A query is a string, not a {type(query).__name__}.")
        return self._best_matches(self._weigh([query]), n)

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
        space = self._fitted_space()
        is_id = self._collection.ids.find(document) != UNKNOWN
        if not is_id and isinstance(document, str) and len(document.split()) > 1:
            return self.search(document, n)
        position = self._collection.position(document)
        return self._best_matches(space.weighted_row(position), n, without=position)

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
        space = self._fitted_space()
        count = min(require_count(count, "count"), space.decomposition.rank)
        return find_topics(space, self._collection, count=count, n=require_count(n))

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
        return self._fitted_space().project(self._weigh(texts))

    def snippet(self, document: Hashable) -> str:
        """Show how a document starts.

        Parameters
        ----------
        document : id or int
            An id or a position.

        Returns
        -------
        str
            Up to its first 160 characters, on one line.

        Examples
        --------
        >>> eckart.DocumentIndex().fit(["car engine", "cake oven"]).snippet(1)
        'cake oven'
        """
        self._fitted_space()
        return self._collection.snippet(self._collection.position(document))

    def unknown(self, query: str) -> list[str]:
        """List the words of a query that no document has.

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
        vocabulary = self._vocabulary
        return [word for word in vocabulary.split(query) if word not in vocabulary.index]

    def save(self, path: PathLike) -> None:
        """Write the index for `eckart.load`. It holds each document's words and its start.

        Parameters
        ----------
        path : str or path
            The ``.npz`` file.

        Examples
        --------
        >>> eckart.DocumentIndex().fit(["car engine", "cake oven"]).save("index.npz")
        >>> eckart.load("index.npz")
        <DocumentIndex: 2 documents, 4 words>
        """
        space = self._fitted_space()
        arrays = pack_lists(self._collection.entries() | space.entries())
        facts = {"dim": self.dim, "tokenizer": self._vocabulary.tokenizer is not None}
        space.decomposition._save(path, SavedModel("document index", arrays, facts, self._origins))

    def __len__(self) -> int:
        return len(self._collection.ids)

    def __repr__(self) -> str:
        return f"<DocumentIndex: {self._summary()}>"

    def __getstate__(self) -> dict[str, Any]:
        """Give pickle plain data in place of the private classes."""
        state = dict(vars(self))
        state["_collection"] = (self._collection.entries(), self._vocabulary.tokenizer)
        if self._space is not None:
            state["_space"] = (self._space.entries(), self._space.decomposition)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        lists, tokenizer = state["_collection"]
        self._collection = Collection.from_entries(lists, tokenizer)
        if state["_space"] is not None:
            arrays, decomposition = state["_space"]
            self._space = LatentSpace.from_entries(lists | arrays, decomposition)

    @property
    def _vocabulary(self) -> Vocabulary:
        return self._collection.vocabulary

    def _summary(self) -> str:
        return f"{len(self):,} documents, {len(self._vocabulary):,} words"

    def _fitted_space(self) -> LatentSpace:
        """Return what `fit` computed, or refuse to go on without it."""
        if self._space is None:
            raise InputError("This DocumentIndex has no documents yet. Call fit first.")
        return self._space

    def _weigh(self, texts: list[str]) -> sparse.csr_array:
        return self._fitted_space().weigh(self._collection.count_known_words(texts))

    def _best_matches(self, query: sparse.csr_array, n: int, without: int | None = None) -> Scored:
        """List the best ``n`` documents for a weighted row, except the one at ``without``."""
        n = require_count(n)
        if not query.nnz:
            return []
        scores = self._fitted_space().scores(query)
        candidates = largest(scores, n if without is None else n + 1).tolist()
        best = [position for position in candidates if position != without][:n]
        ids = self._collection.ids.list
        return [(ids[position], float(scores[position])) for position in best]


def restore(
    decomposition: Decomposition, saved: SavedModel, tokenizer: Tokenizer | None = None
) -> DocumentIndex:
    """Rebuild the index that `DocumentIndex.save` wrote."""
    entries = unpack_lists(saved.arrays, SAVED_LISTS)
    index = DocumentIndex(saved.facts["dim"])
    index._collection = Collection.from_entries(entries, tokenizer)
    index._space = LatentSpace.from_entries(entries, decomposition)
    return index
