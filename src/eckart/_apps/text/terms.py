"""The terms of an index: the stems of its words, in the collection's language."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import Stemmer
import stop_words
from scipy import sparse

from eckart._apps.shared.names import Names, suggestions
from eckart._apps.shared.top_n import largest
from eckart._apps.text.tokens import Tokenizer, Vocabulary
from eckart._base.errors import InputError
from eckart._base.types import Array

NO_LANGUAGE = "none"
JUDGED_WORDS = 500  # the commonest ones show the language
LEAST_STOP_SHARE = 0.1  # of the running words, for a language to be proved. Prose has about 0.4
MAX_STOP_LENGTH = 5  # the lists also have longer words that do carry meaning, such as "problem"


@dataclass(frozen=True, eq=False)
class Terms:
    """Each term has a number, which is its column in a matrix of counts."""

    tokenizer: Tokenizer | None
    language: str | None
    """None until the first words show it."""
    stems: Names
    spellings: list[str]
    """A word for each stem, to show to people."""

    def __len__(self) -> int:
        return len(self.stems)

    def split(self, text: str) -> list[str]:
        return Vocabulary(self.tokenizer).split(text)

    def stem(self, words: list[str]) -> list[str]:
        if self.language in (None, NO_LANGUAGE):
            return words
        # A stemmer must not be shared between threads, and is cheap to make without a cache.
        return list(Stemmer.Stemmer(self.language, 0).stemWords(words))

    def numbers(self, text: str) -> list[int]:
        """Number the words of a text, leaving out those that no document has in any form."""
        index = self.stems.index
        return [index[stem] for stem in self.stem(self.split(text)) if stem in index]

    def count(self, texts: Iterable[str]) -> sparse.csr_array:
        """Count the known terms of a few texts."""
        rows = [Counter(self.numbers(text)) for text in texts]
        columns = np.array([term for row in rows for term in row], np.int32)
        counts = np.array([count for row in rows for count in row.values()], np.float32)
        pointers = np.cumsum([0, *map(len, rows)])
        return sparse.csr_array((counts, columns, pointers), (len(rows), len(self)))

    def learn(self, words: list[str], counts: sparse.csr_array) -> tuple[Terms, sparse.csr_array]:
        """Add the stems of ``words``, and turn their ``counts`` into those of terms, in place."""
        totals = np.bincount(counts.indices, counts.data, minlength=len(words))
        terms = replace(self, language=self.language or _language_of(words, totals))
        index = dict(self.stems.index)
        numbers = np.array([index.setdefault(s, len(index)) for s in terms.stem(words)], np.int32)

        commonest_first = np.argsort(-totals[: len(words)], stable=True)
        distinct, firsts = np.unique(numbers[commonest_first], return_index=True)
        new_spellings = commonest_first[firsts[distinct >= len(self)]].tolist()
        spellings = self.spellings + [words[word] for word in new_spellings]

        shape = (counts.shape[0], len(index))
        merged = sparse.csr_array((counts.data, numbers[counts.indices], counts.indptr), shape)
        merged.sum_duplicates()
        stems = Names(list(index))
        stems.index = index
        return replace(terms, stems=stems, spellings=spellings), merged

    def only(self, kept: Array) -> Terms:
        """Return the terms with these numbers."""
        numbers = kept.tolist()
        stems = Names([self.stems.list[number] for number in numbers])
        return replace(self, stems=stems, spellings=[self.spellings[number] for number in numbers])

    @cached_property
    def is_stop(self) -> Array:
        """Flags for terms such as "the" and "what", which say nothing of a subject."""
        listed = _stop_words(self.language or NO_LANGUAGE)
        stems = self.stem([word for word in listed if len(word) <= MAX_STOP_LENGTH])
        index = self.stems.index
        numbers = [index[stem] for stem in stems if stem in index]
        flags = np.zeros(len(self), bool)
        # A listed word may share its stem with a telling one, as "keys" does with "key".
        flags[numbers] = [self.spellings[number] in listed for number in numbers]
        return flags


def checked_language(language: object) -> str | None:
    """Return a language's name as the stemmers spell it, or refuse it."""
    if language is None:
        return None
    name = str(language).lower()
    name = str(stop_words.LANGUAGE_MAPPING.get(name, name))
    known = [*Stemmer.algorithms(), NO_LANGUAGE]
    if name not in known:
        hint = suggestions(name, known) or f" Give one of {', '.join(known)}."
        raise InputError(f"There are no stems for language={language!r:.40}.{hint}")
    return name


def _language_of(words: list[str], totals: Array) -> str:
    """Find the language whose stop words make up most of the text, if any makes up enough."""
    commonest = {words[word]: totals[word] for word in largest(totals, JUDGED_WORDS).tolist()}
    # Letters and numbers are in some lists, and in texts of any language.
    telling = {word for word in commonest if len(word) > 1 and not word.isdigit()}
    counts = {
        language: sum(commonest[word] for word in telling & _stop_words(language))
        for language in Stemmer.algorithms()
    }
    best = max(counts, key=lambda language: counts[language])
    return str(best) if counts[best] >= LEAST_STOP_SHARE * totals.sum() else NO_LANGUAGE


@cache
def _stop_words(language: str) -> frozenset[str]:
    if language not in stop_words.AVAILABLE_LANGUAGES:
        return frozenset()
    return frozenset(word.casefold() for word in stop_words.get_stop_words(language))
