"""`DocumentIndex`: fitting, changing and saving. The questions that it answers are in `queries`."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from eckart._apps.shared.names import UNKNOWN, pack_lists, unpack_lists
from eckart._apps.text import indexing
from eckart._apps.text.collection import Collection
from eckart._apps.text.corpus import Corpus, CorpusOptions, Split, read_corpus
from eckart._apps.text.queries import IndexQueries
from eckart._apps.text.terms import NO_LANGUAGE, checked_language
from eckart._apps.text.tokens import Tokenizer, Vocabulary
from eckart._apps.text.topics import Topic as Topic
from eckart._base.errors import InputError
from eckart._base.files import PathLike
from eckart._base.origins import Origins, noting_origins
from eckart._base.public import public
from eckart._base.validation import require_count
from eckart._engine.decomposition import Decomposition
from eckart._engine.saving import SavedModel

REFIT_SHARE = 0.5  # of the documents; where `sync` finds more that are new, it fits again


@public
class DocumentIndex(IndexQueries):
    """Search texts by their meaning and by their words, with latent semantic analysis.

    Parameters
    ----------
    dim : int, optional
        How many dimensions of meaning to keep: by default 100, or fewer for a small collection.
    tokenizer : callable, optional
        A function from a text to its words, in place of the built-in one.
    language : str, optional
        Whose stems to match, such as "german"; or "none". By default the collection shows it, and
        the words of a ``tokenizer`` are left as they are.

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

    def __init__(
        self,
        dim: int | None = None,
        *,
        tokenizer: Tokenizer | None = None,
        language: str | None = None,
    ) -> None:
        self.dim = None if dim is None else require_count(dim, "dim")
        self.notes: list[str] = []
        self._tokenizer = Vocabulary(tokenizer).tokenizer  # which checks it
        self._language = checked_language(language)
        self._searcher = None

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
        documents : iterable of str, mapping, path or list of `Path`
            Texts, which are read once; a mapping from ids to texts; or files and folders. A string
            inside a list is always a text.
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
        notes: list[str] = []
        self._fit(_read(documents, options, origins, notes), notes)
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
        searcher = self._fitted()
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
        notes: list[str] = []
        further = _read(documents, options, origins, notes, taken=self.ids)
        self._searcher = indexing.with_documents(searcher, further)
        self.notes = notes
        self._origins = origins
        return self

    def remove(self, documents: Hashable | Iterable[Hashable]) -> Self:
        """Take documents out, with their texts and the words that only they had.

        Parameters
        ----------
        documents : id or list of ids
            The others keep their ids.

        Returns
        -------
        DocumentIndex
            This index.

        Examples
        --------
        >>> eckart.DocumentIndex().fit(["car engine", "bus engine", "cake oven"]).remove(1).ids
        [0, 2]
        """
        searcher = self._fitted()
        is_one = isinstance(documents, str) or not isinstance(documents, Iterable)
        is_one = is_one or (isinstance(documents, tuple) and documents in self.ids)
        ids: Any = [documents] if is_one else documents
        self._searcher = indexing.with_only(searcher, searcher.collection.all_but(ids))
        self.notes = []
        return self

    def replace(self, documents: Mapping[Any, str]) -> Self:
        """Give documents new texts. They move to the end of `ids`.

        Parameters
        ----------
        documents : mapping
            From ids that the index has to texts.

        Returns
        -------
        DocumentIndex
            This index.

        Examples
        --------
        >>> eckart.DocumentIndex().fit(["car", "cake"]).replace({0: "bus"}).snippet(0)
        'bus'
        """
        searcher = self._fitted()
        is_mapping = isinstance(documents, Mapping)
        if not is_mapping or not all(isinstance(text, str) for text in documents.values()):
            raise InputError("Give a mapping from ids to texts.")
        old = searcher.collection
        texts = {old.ids.list[old.position_of_id(name)]: documents[name] for name in documents}
        if texts:
            new = Collection.of(list(texts), list(texts.values()))
            self._searcher = indexing.with_replacements(searcher, new, old.all_but(texts))
        self.notes = []
        return self

    def sync(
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
        """Bring the index up to date with its folder or file, so that it holds just what that does.

        If more than half of the documents are new or changed, it is fitted again.

        Parameters
        ----------
        documents, split, text_field, id_field, encoding, key, delimiter, header, skip
            As for `fit`.

        Returns
        -------
        DocumentIndex
            This index. Its notes say what changed.

        Examples
        --------
        >>> index = eckart.DocumentIndex().fit({"a": "car", "b": "cake"})
        >>> index.sync({"a": "car", "c": "bus"}).notes
        ['Documents: 1 new, 0 changed, 1 removed.']
        """
        searcher = self._fitted()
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
        notes: list[str] = []
        now = _read(documents, options, origins, notes)
        old = searcher.collection
        places = np.array([old.ids.index.get(name, UNKNOWN) for name in now.ids.list])
        pairs = zip(places.tolist(), now.texts, strict=True)
        is_same = np.array([place != UNKNOWN and old.texts[place] == text for place, text in pairs])
        known = int((places != UNKNOWN).sum())
        notes.append(
            f"Documents: {len(now) - known:,} new, {known - is_same.sum():,} changed, "
            f"{len(old) - known:,} removed."
        )

        is_kept = np.isin(np.arange(len(old)), places[is_same])
        if is_same.all():
            self._searcher = indexing.with_only(searcher, is_kept)
        elif 1 - is_same.mean() > REFIT_SHARE:
            self._fit(now, notes)
        else:
            self._searcher = indexing.with_replacements(searcher, now.only(~is_same), is_kept)
        self.notes = notes
        self._origins = origins
        return self

    def save(self, path: PathLike) -> None:
        """Write the index for `eckart.load`. It holds each document's whole text.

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
        searcher = self._fitted()
        arrays = pack_lists(indexing.entries_of(searcher))
        facts = {
            "dim": self.dim,
            "tokenizer": self._tokenizer is not None,
            "language": searcher.terms.language,
            "given_language": self._language,
        }
        saved = SavedModel("document index", arrays, facts, self._origins)
        searcher.space.decomposition._save(path, saved)

    def __len__(self) -> int:
        return len(self._searcher.collection) if self._searcher else 0

    def __repr__(self) -> str:
        return f"<DocumentIndex: {self._summary()}>"

    def __getstate__(self) -> dict[str, Any]:
        """Give pickle plain data in place of the private classes."""
        state = dict(vars(self))
        if (searcher := self._searcher) is not None:
            entries = indexing.entries_of(searcher)
            state["_searcher"] = (entries, searcher.space.decomposition, searcher.terms.language)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if state["_searcher"] is not None:
            entries, decomposition, language = state["_searcher"]
            self._searcher = indexing.from_entries(
                entries, decomposition, self._tokenizer, language
            )

    def _summary(self) -> str:
        word_count = len(self._searcher.terms) if self._searcher else 0
        return f"{len(self):,} documents, {word_count:,} words"

    def _fit(self, collection: Collection, notes: list[str]) -> None:
        self._searcher = indexing.fitted(collection, self.dim, self._tokenizer, self._language)
        language = str(self._searcher.terms.language)
        if self._language is None and language != NO_LANGUAGE:
            notes.append(f"Matched words by their {language.title()} stems.")
        self.notes = notes


def _read(
    source: Corpus,
    options: CorpusOptions,
    origins: Origins,
    notes: list[str],
    taken: Sequence[Any] = (),
) -> Collection:
    documents = read_corpus(noting_origins(source, origins), options, notes, whole_files=True)
    return Collection.read(documents, notes, taken)


def restore(
    decomposition: Decomposition, saved: SavedModel, tokenizer: Tokenizer | None = None
) -> DocumentIndex:
    """Rebuild the index that `DocumentIndex.save` wrote."""
    facts = saved.facts
    entries = unpack_lists(saved.arrays, indexing.SAVED_LISTS)
    index = DocumentIndex(facts["dim"], tokenizer=tokenizer, language=facts.get("given_language"))
    language = checked_language(facts.get("language"))
    index._searcher = indexing.from_entries(entries, decomposition, tokenizer, language)
    return index
