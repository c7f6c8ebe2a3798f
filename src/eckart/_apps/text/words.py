"""`WordVectors`: a vector for each word of a corpus, and the questions that they answer."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from eckart._apps.shared.names import UNKNOWN, pack_lists, suggestions, unpack_lists
from eckart._apps.shared.top_n import largest
from eckart._apps.text.corpus import Corpus, CorpusOptions, Split, read_corpus
from eckart._apps.text.embedding import Context, Embedding, Settings, learn_embedding, word_vectors
from eckart._apps.text.scoring import Score, score
from eckart._apps.text.tokens import Tokenizer, Vocabulary
from eckart._apps.text.weighting import unit_rows
from eckart._apps.text.word2vec import write_word2vec
from eckart._base import endings
from eckart._base.errors import InputError
from eckart._base.files import PathLike
from eckart._base.origins import Origins, noting_origins
from eckart._base.public import public
from eckart._base.types import Array
from eckart._base.validation import require_count
from eckart._engine.decomposition import Decomposition
from eckart._engine.saving import SavedModel
from eckart._io.outputs import packed_file, require_output

MAX_WINDOW = 100  # counting takes memory and time in proportion to the window
MAPPED_WORDS = slice(60, 120)  # what a map shows by default; commoner words are like "the"


@public
class UnknownWordError(InputError, KeyError):
    """A word has no vector. It is both an `InputError` and a ``KeyError``.

    Examples
    --------
    >>> eckart.WordVectors(2, min_count=1).fit(["car road", "bus road"])["cart"]
    Traceback (most recent call last):
    eckart.UnknownWordError: 'cart' is not among the 3 words. Did you mean 'car'?
    """

    __str__ = InputError.__str__  # a KeyError would put its message in quotes


@public
class WordVectors:
    """A vector for each word, such that words of like meaning have a high cosine.

    Like a mapping, it has ``words["car"]``, ``"car" in words``, a length and an iterator.

    Parameters
    ----------
    dim : int
        The length of the vectors.
    min_count, max_words : int
        Rarer words are left out, and so are all beyond the commonest ``max_words``.
    window : int
        How far apart two words of a text may be, to count as meeting. At most 100.
    context : {"window", "document"}
        ``"document"`` counts the texts that a word is in, which gives topical neighbours.
    tokenizer : callable, optional
        A function from a text to its words, in place of the built-in one.

    Attributes
    ----------
    words : list of str
        The words that have a vector, commonest first.
    vectors, counts : ndarray
        For each word, a row of length 1 (or zero, if it met no other) and how often it occurs.
    notes : list of str
        What was decided while reading.

    Examples
    --------
    >>> words = eckart.WordVectors(4, min_count=1).fit(["car road", "bus road", "cake oven"])
    >>> words["car"].shape, "Car" in words, "boat" in words
    ((4,), True, False)
    """

    _origins: Sequence[str] = ()
    _loaded_from: Sequence[str] = ()

    def __init__(
        self,
        dim: int = 100,
        min_count: int = 5,
        *,
        max_words: int = 200_000,
        window: int = 5,
        context: Context = "window",
        tokenizer: Tokenizer | None = None,
    ) -> None:
        self.dim = require_count(dim, "dim")
        self.min_count = require_count(min_count, "min_count")
        self.max_words = require_count(max_words, "max_words")
        self.window = require_count(window, "window")
        if context not in ("window", "document") or window > MAX_WINDOW:
            raise InputError(
                f"Give context 'window' or 'document', and a window up to {MAX_WINDOW}."
            )
        self.context = context
        self.words: list[str] = []
        self.vectors: Array = np.empty((0, dim), np.float32)
        self.counts: Array = np.empty(0, np.int64)
        self.notes: list[str] = []
        self._vocabulary = Vocabulary(tokenizer)

    def fit(
        self,
        lines: Corpus,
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
        """Learn the vectors from a corpus.

        Parameters
        ----------
        lines : iterable of str, path or list of paths
            Texts, which are read once; or files and folders.
        split : {"auto", "line", "paragraph", "file"}
            What one text is in a text file: by default a paragraph if it has any, or else a line.
        text_field, id_field, encoding, key, delimiter, header, skip
            As for `DocumentIndex.fit`. Ids make no difference to the vectors.

        Returns
        -------
        WordVectors
            This model.

        Examples
        --------
        >>> eckart.WordVectors(2, min_count=1).fit(["car road", "bus road"]).words
        ['road', 'car', 'bus']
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
        lines = noting_origins(lines, origins)
        notes: list[str] = []
        texts = (text for _, text in read_corpus(lines, options, notes, whole_files=False))
        self._adopt(learn_embedding(texts, self._vocabulary.tokenizer, self._settings()))
        self.notes = notes
        self._origins = origins
        return self

    def similarity(self, a: str, b: str) -> float:
        """Measure how alike two words are.

        Parameters
        ----------
        a, b : str
            The words. An unknown one raises `UnknownWordError`.

        Returns
        -------
        float
            The cosine of their vectors, from -1 to 1.

        Examples
        --------
        >>> words = eckart.WordVectors(4, min_count=1).fit(["car road", "bus road", "cake oven"])
        >>> round(words.similarity("car", "bus"), 2)
        1.0
        """
        return float(self[a] @ self[b])

    def similar(self, word: str, n: int = 10) -> list[tuple[str, float]]:
        """Find the words nearest to one.

        Parameters
        ----------
        word : str
            An unknown one raises `UnknownWordError`.
        n : int
            How many words to list.

        Returns
        -------
        list of (str, float)
            Other words with their cosines, nearest first.

        Examples
        --------
        >>> words = eckart.WordVectors(4, min_count=1).fit(["car road", "bus road", "cake oven"])
        >>> [word for word, cosine in words.similar("car", n=1)]
        ['bus']
        """
        return self._nearest([word], signs=[1], n=n)

    def analogy(self, a: str, b: str, c: str, n: int = 10) -> list[tuple[str, float]]:
        """Answer "``a`` is to ``b`` as ``c`` is to what?" with the words nearest to ``b - a + c``.

        Parameters
        ----------
        a, b, c : str
            The words. An unknown one raises `UnknownWordError`.
        n : int
            How many words to list.

        Returns
        -------
        list of (str, float)
            Other words with their cosines, nearest first.

        Examples
        --------
        >>> texts = ["he man work", "she woman work", "he king crown", "she queen crown"]
        >>> words = eckart.WordVectors(6, min_count=1, window=1).fit(texts)
        >>> [word for word, cosine in words.analogy("man", "king", "woman", n=1)]
        ['queen']
        """
        return self._nearest([a, b, c], signs=[-1, 1, 1], n=n)

    def evaluate(self, path: PathLike) -> Score:
        """Score the vectors on a file of rated pairs or of analogies.

        Parameters
        ----------
        path : str or path
            A text file with two words and a rating on each line, or four words.

        Returns
        -------
        Score
            Spearman's correlation with the ratings, or the share of analogies answered rightly.

        Examples
        --------
        >>> from pathlib import Path
        >>> words = eckart.WordVectors(4, min_count=1).fit(["car road", "bus road", "cake oven"])
        >>> _ = Path("pairs.txt").write_text("car bus 9\\ncar cake 1\\n")
        >>> round(words.evaluate("pairs.txt").score, 2)
        1.0
        """
        self._require_fitted()
        return score(self.vectors, self._find, Path(path))

    def export(self, path: PathLike, binary: bool | None = None) -> None:
        """Write the vectors in word2vec's format.

        Parameters
        ----------
        path : str or path
            A ``.txt``, ``.vec`` or ``.bin`` file. ``.gz``, ``.bz2``, ``.xz`` or ``.zst`` may
            follow.
        binary : bool, optional
            Use the binary format and not the text one. That is the default for ``.bin``.

        Examples
        --------
        >>> eckart.WordVectors(2, min_count=1).fit(["car road", "bus road"]).export("vectors.txt")
        >>> np.loadtxt("vectors.txt", skiprows=1, usecols=[1, 2]).shape
        (3, 2)
        """
        self._require_fitted()
        ending = require_output(path, endings.WORD2VEC, [*self._origins, *self._loaded_from])
        if binary is None:
            binary = ending.format == ".bin"
        with packed_file(path, ending.packer) as file:
            write_word2vec(file, self.words, self.vectors, binary=binary)

    def save(self, path: PathLike) -> None:
        """Write the model for `eckart.load`, which needs any tokeniser of yours again.

        Parameters
        ----------
        path : str or path
            The ``.npz`` file.

        Examples
        --------
        >>> eckart.WordVectors(2, min_count=1).fit(["car road", "bus road"]).save("words.npz")
        >>> eckart.load("words.npz")
        <WordVectors: 3 words in 2 dimensions>
        """
        self._require_fitted()
        arrays = pack_lists({"words": self.words, "counts": self.counts})
        has_tokenizer = self._vocabulary.tokenizer is not None
        facts = {"settings": self._settings()._asdict(), "tokenizer": has_tokenizer}
        self._decomposition._save(path, SavedModel("word vectors", arrays, facts, self._origins))

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return self._find(word) != UNKNOWN

    def __getitem__(self, word: str) -> Array:
        """Return a copy of a word's vector."""
        return np.array(self.vectors[self._row(word)])

    def __repr__(self) -> str:
        return f"<WordVectors: {self._summary()}>"

    def __getstate__(self) -> dict[str, Any]:
        """Give pickle the tokeniser in place of the vocabulary, whose class is private."""
        return vars(self) | {"_vocabulary": self._vocabulary.tokenizer}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._vocabulary = Vocabulary(tokenizer=state["_vocabulary"], words=self.words)

    def _summary(self) -> str:
        return f"{len(self):,} words in {self.dim} dimensions"

    def _settings(self) -> Settings:
        return Settings(**{name: getattr(self, name) for name in Settings._fields})

    def _adopt(self, embedding: Embedding) -> None:
        """Take on what was learnt or loaded."""
        self.words = embedding.words
        self.counts = embedding.counts
        self.vectors = word_vectors(embedding.decomposition)
        self._decomposition = embedding.decomposition
        self._vocabulary = Vocabulary(self._vocabulary.tokenizer, embedding.words)

    def _require_fitted(self) -> None:
        if not self.words:
            raise InputError("These WordVectors have learnt nothing yet. Call fit first.")

    def _find(self, word: Any) -> int:
        """Return a word's row or `UNKNOWN`, trying it as given and as the tokeniser spells it."""
        index = self._vocabulary.index
        if not isinstance(word, str) or word in index:
            return index.get(word, UNKNOWN)
        tokens = self._vocabulary.split(word)
        return index.get(tokens[0], UNKNOWN) if len(tokens) == 1 else UNKNOWN

    def _row(self, word: str) -> int:
        """Return a word's row, or refuse it with near spellings."""
        self._require_fitted()
        row = self._find(word)
        if row == UNKNOWN:
            hint = suggestions(str(word).casefold(), self.words)
            raise UnknownWordError(f"{word!r:.60} is not among the {len(self):,} words.{hint}")
        return row

    def _nearest(self, words: list[str], *, signs: list[int], n: int) -> list[tuple[str, float]]:
        """List the other words that are nearest to a signed sum of some words' vectors."""
        given = [self._row(word) for word in words]
        [target] = unit_rows(np.array([signs], np.float32) @ self.vectors[given])
        cosines = self.vectors @ target
        cosines[given] = -np.inf
        nearest = largest(cosines, require_count(n))
        return [(self.words[row], float(cosines[row])) for row in nearest if row not in given]

    def _named_vectors(self, words: Sequence[str] | None) -> tuple[list[str], Array]:
        """Return the labels and the vectors for `eckart.plot.map`."""
        if words is None:
            words = self.words[MAPPED_WORDS] or self.words
        rows = [self._row(word) for word in words]
        return list(words), self.vectors[rows]


def restore(
    decomposition: Decomposition, saved: SavedModel, tokenizer: Tokenizer | None = None
) -> WordVectors:
    """Rebuild the model that `WordVectors.save` wrote."""
    entries = unpack_lists(saved.arrays, ["words"])
    model = WordVectors(**saved.facts["settings"], tokenizer=tokenizer)
    model._adopt(Embedding(entries["words"], entries["counts"], decomposition))
    model._loaded_from = saved.origins
    return model
