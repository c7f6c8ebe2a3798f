"""The documents of an index, apart from their numbers: ids, first characters and vocabulary."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from eckart._apps.shared.names import UNKNOWN, Names, suggestions
from eckart._apps.text.corpus import Corpus, CorpusOptions, read_corpus
from eckart._apps.text.counts import count_by_document
from eckart._apps.text.tokens import Tokenizer, Vocabulary
from eckart._base.errors import InputError
from eckart._base.progress import tracked

SNIPPET_LENGTH = 160
SAVED_LISTS = ("words", "ids", "snippets")


class Addition(NamedTuple):
    """The outcome of reading more documents."""

    collection: Collection
    """The old documents, and then the new ones."""
    counts: sparse.csr_array
    """The new documents by all words."""
    notes: list[str]


@dataclass(frozen=True)
class Collection:
    """What is kept of the texts themselves."""

    vocabulary: Vocabulary
    ids: Names
    openings: list[str]
    """Each text's start. One character more than a snippet shows that the text goes on."""

    @staticmethod
    def empty(tokenizer: Tokenizer | None) -> Collection:
        return Collection(Vocabulary(tokenizer), Names([]), [])

    def read(self, source: Corpus, options: CorpusOptions) -> Addition:
        """Read more documents, and count their words. This collection stays as it is."""
        vocabulary = Vocabulary(self.vocabulary.tokenizer, self.vocabulary.index)
        ids = list(self.ids.list)
        openings = list(self.openings)
        notes: list[str] = []

        def texts() -> Iterator[str]:
            for document_id, text in read_corpus(source, options, notes, whole_files=True):
                ids.append(len(ids) if document_id is None else document_id)
                openings.append(text.lstrip()[: SNIPPET_LENGTH + 1])
                yield text

        counts = _count_words(texts(), vocabulary)
        if len(set(ids)) < len(ids):
            [(commonest, _)] = Counter(ids).most_common(1)
            notes.append(f"Ids such as {commonest!r:.60} repeat, and got numbers.")
            ids = _number_repeats(ids)
        return Addition(Collection(vocabulary, Names(ids), openings), counts, notes)

    def count_known_words(self, texts: list[str]) -> sparse.csr_array:
        """Count the words of some texts, leaving out those that no document has."""
        return count_by_document(self.vocabulary.look_up(texts), len(self.vocabulary))

    def position(self, document: Hashable) -> int:
        """Find a document by its id, or else by its position."""
        position = self.ids.find(document)
        if position != UNKNOWN:
            return position
        if isinstance(document, int | np.integer) and 0 <= document < len(self.ids):
            return int(document)
        text_ids = (name for name in self.ids.list if isinstance(name, str))
        hint = suggestions(str(document), text_ids)
        raise InputError(f"There is no document {document!r:.80}.{hint}")

    def snippet(self, position: int) -> str:
        """Return a document's start on one line, with an ellipsis if it goes on."""
        opening = self.openings[position]
        snippet = " ".join(opening[:SNIPPET_LENGTH].split())
        return f"{snippet}…" if len(opening) > SNIPPET_LENGTH else snippet

    def entries(self) -> dict[str, list[Any]]:
        """Return the plain lists that are saved and pickled."""
        words = list(self.vocabulary.index)
        return {"words": words, "ids": self.ids.list, "snippets": self.openings}

    @staticmethod
    def from_entries(entries: dict[str, Any], tokenizer: Tokenizer | None) -> Collection:
        """Undo `entries`."""
        vocabulary = Vocabulary(tokenizer, entries["words"])
        return Collection(vocabulary, Names(entries["ids"]), entries["snippets"])


def _count_words(texts: Iterator[str], vocabulary: Vocabulary) -> sparse.csr_array:
    """Count texts by words, adding the new words to ``vocabulary``."""
    parts = []
    for batch in tracked("reading", vocabulary.learn(texts)):
        parts.append(count_by_document(batch, max(len(vocabulary), 1)))
    if not parts:
        raise InputError("The corpus is empty: it has no documents.")
    width = parts[-1].shape[1]  # the vocabulary has grown since the earlier parts
    for part in parts:
        part.resize(part.shape[0], width)
    return sparse.vstack(parts, "csr")


def _number_repeats(ids: list[Any]) -> list[Any]:
    """Call the second "a" "a (2)", and so on, passing over any such id that is in use."""
    in_use = set(ids)
    occurrences = Counter[Any]()
    distinct = []
    for name in ids:
        occurrences[name] += 1
        if occurrences[name] == 1:
            distinct.append(name)
            continue
        while f"{name} ({occurrences[name]})" in in_use:
            occurrences[name] += 1
        numbered = f"{name} ({occurrences[name]})"
        in_use.add(numbered)
        distinct.append(numbered)
    return distinct
