"""Word vectors: the SVD of how much more often than by chance words meet."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse

from eckart._apps.shared.names import Names, suggestions
from eckart._apps.shared.top_n import largest
from eckart._apps.text import counts, scoring
from eckart._apps.text.corpus import Reading, read_corpus
from eckart._apps.text.tokens import Tokenizer, Vocabulary
from eckart._base.errors import InputError
from eckart._base.files import PathLike, whole_file
from eckart._base.progress import tracked
from eckart._base.threads import Team, whole_team
from eckart._base.types import Array
from eckart._base.validation import require_count
from eckart._engine.decomposition import Decomposition
from eckart._engine.options import Options
from eckart._engine.saving import SavedModel
from eckart._engine.svd import decompose

TOL = 0.03  # neighbouring values nearly tie, and cosines do not care how those vectors mix
POWER = 0.35  # of the singular values; less favours similarity, and more analogies
MAX_WINDOW, MAPPED = 100, 60


class UnknownWordError(InputError, KeyError):
    __str__ = InputError.__str__


class WordVectors:
    """A vector for each word, such that words of like meaning have a high cosine.

    Parameters
    ----------
    dim
        The length of the vectors.
    min_count, max_words
        Rarer words are left out, and so are all beyond the commonest ``max_words``.
    window
        How far apart two words of a text may be, to count as meeting.
    context
        ``"document"`` counts the texts that a word is in, which gives topical neighbours.
    tokenizer
        A function from a text to its words, in place of the built-in one.
    """

    __module__ = "eckart"

    def __init__(
        self,
        dim: int = 100,
        min_count: int = 5,
        *,
        max_words: int = 200_000,
        window: int = 5,
        context: Literal["window", "document"] = "window",
        tokenizer: Tokenizer | None = None,
    ) -> None:
        self.dim, self.min_count = require_count(dim, "dim"), require_count(min_count, "min_count")
        self.max_words = require_count(max_words, "max_words")
        self.window = require_count(window, "window")
        if context not in ("window", "document") or window > MAX_WINDOW:
            raise InputError(
                f"Give context 'window' or 'document', and a window up to {MAX_WINDOW}."
            )
        self.context, self._vocabulary = context, Vocabulary(tokenizer)
        self.words: list[str] = []
        """The commonest first."""
        self.vectors, self.counts = np.empty((0, dim), np.float32), np.empty(0, np.int64)
        self.notes: list[str] = []

    def fit(self, lines: Any, **reading: Any) -> Self:
        """Learn from an iterable of texts, which is read once; or from files and folders.

        ``reading`` takes ``split``, ``text_field`` and ``encoding``.
        """
        notes, seen = list[str](), Vocabulary(self._vocabulary.tokenizer)
        texts = (
            text for _, text in read_corpus(lines, Reading(**reading), notes, whole_files=False)
        )
        with whole_team() as team:
            batches = tracked("reading", seen.batches(texts))
            with closing(counts.Spool(batches)) as spool:
                kept = self._commonest(spool.counts)
                numbers = np.full(len(spool.counts), -1, np.int32)
                numbers[kept] = np.arange(len(kept))
                matrix = self._weighted(spool, numbers, spool.counts[kept], team)
        if (most := min(int((np.diff(matrix.indptr) > 0).sum()), len(kept))) < self.dim:
            raise InputError(
                f"The corpus is too small for dim={self.dim}: it has only {most} contexts. "
                "Give more or longer texts, or a lower dim."
            )
        words = list(seen.index)
        fitted = decompose(matrix, Options(self.dim, tol=TOL, once=True))
        self._adopt(fitted._without_left(), [words[i] for i in kept.tolist()])
        self.counts, self.notes = spool.counts[kept], notes
        return self

    def _commonest(self, tallies: Array) -> Array:
        if not tallies.sum():
            raise InputError("The corpus is empty: it has no words.")
        kept = np.argsort(-tallies, stable=True)[
            : min(int((tallies >= self.min_count).sum()), self.max_words)
        ]
        if len(kept) < self.dim:
            raise InputError(
                f"The corpus is too small for dim={self.dim}: {len(kept)} words occur "
                f"{self.min_count} times or more. Give more text, or a lower dim or min_count."
            )
        return kept

    def _weighted(self, spool: counts.Spool, numbers: Array, tallies: Array, team: Team) -> Any:
        """Contexts by words."""
        if self.context == "document":
            matrix = sparse.vstack(
                [counts.by_document(b, len(tallies)) for b in spool.batches(numbers)], "csr"
            )
            return counts.log_entropy(matrix, counts.entropy_weights(matrix))
        thinned = spool.batches(numbers, counts.chances_of_keeping(tallies))
        parts = team.stream(
            lambda batch: counts.window_pairs(batch, len(tallies), self.window),
            thinned,
            min(team.size, 4),
        )
        return counts.positive_pmi(counts.total(tracked("counting", parts, len(spool))))

    def _adopt(self, fitted: Decomposition, words: list[str]) -> None:
        self._fitted, self.words = fitted, words
        self._vocabulary = Vocabulary(self._vocabulary.tokenizer, words)
        self.vectors = counts.unit_rows(np.ascontiguousarray(fitted.Vt.T * fitted.s**POWER))

    def _find(self, word: Any) -> int:
        """Or -1. A word is looked up as it is, and then as the tokeniser spells it."""
        index = self._vocabulary.index
        if not isinstance(word, str) or word in index:
            return index.get(word, -1)
        spelled = self._vocabulary.split(word)
        return index.get(spelled[0], -1) if len(spelled) == 1 else -1

    def _require(self, word: str) -> int:
        self._require_fitted()
        if (place := self._find(word)) < 0:
            near = suggestions(str(word).casefold(), self.words)
            raise UnknownWordError(f"{word!r:.60} is not among the {len(self):,} words.{near}")
        return place

    def _require_fitted(self) -> None:
        if not self.words:
            raise InputError("These WordVectors have learnt nothing yet. Call fit first.")

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return self._find(word) >= 0

    def __getitem__(self, word: str) -> Array:
        """Its vector, of length 1; or zero, if the word never met another."""
        return np.array(self.vectors[self._require(word)])

    def __repr__(self) -> str:
        return f"<WordVectors: {self._summary()}>"

    def _summary(self) -> str:
        return f"{len(self):,} words in {self.dim} dimensions"

    def similarity(self, a: str, b: str) -> float:
        return float(self[a] @ self[b])

    def similar(self, word: str, n: int = 10) -> list[tuple[str, float]]:
        """The nearest words, with their cosines."""
        return self._nearest([word], [1], n)

    def analogy(self, a: str, b: str, c: str, n: int = 10) -> list[tuple[str, float]]:
        """``a`` is to ``b`` as ``c`` is to what? The words nearest to ``b - a + c``."""
        return self._nearest([a, b, c], [-1, 1, 1], n)

    def _nearest(self, words: list[str], signs: list[int], n: int) -> list[tuple[str, float]]:
        places = list(map(self._require, words))
        scores = (
            self.vectors @ counts.unit_rows(np.array([signs], np.float32) @ self.vectors[places])[0]
        )
        scores[places] = -np.inf
        return [
            (self.words[i], float(scores[i]))
            for i in largest(scores, require_count(n))
            if i not in places
        ]

    def evaluate(self, path: PathLike) -> scoring.Score:
        """On a file of rated pairs (Spearman's correlation) or of analogies (the share right)."""
        self._require_fitted()
        return scoring.score(self.vectors, self._find, Path(path))

    def export(self, path: PathLike, binary: bool | None = None) -> None:
        """Write word2vec's text format; or its binary one, which is the default for ``.bin``."""
        self._require_fitted()
        binary = Path(path).suffix.lower() == ".bin" if binary is None else binary
        numbers = " ".join(["%.8g"] * self.dim)
        with whole_file(path) as file:
            file.write(f"{len(self)} {self.dim}\n".encode())
            entries = zip(self.words, self.vectors.astype("<f4"), strict=True)
            for word, vector in tracked("writing", entries, len(self)):
                body = vector.tobytes() if binary else (numbers % tuple(vector.tolist())).encode()
                file.write(
                    ("_".join(word.split()) or "_").encode(errors="replace") + b" " + body + b"\n"
                )

    def save(self, path: PathLike) -> None:
        """Write an ``.npz`` for ``eckart.load``, which needs any tokeniser of yours again."""
        self._require_fitted()
        settings = {
            name: getattr(self, name)
            for name in ("dim", "min_count", "max_words", "window", "context")
        }
        facts = {"settings": settings, "tokenizer": self._vocabulary.tokenizer is not None}
        arrays = {"words": Names(self.words).packed(), "counts": self.counts}
        self._fitted._save(path, SavedModel("word vectors", arrays, facts))

    def _named_vectors(self, words: Sequence[str] | None) -> tuple[list[str], Array]:
        words = self.words[MAPPED : 2 * MAPPED] or self.words if words is None else words
        return list(words), self.vectors[list(map(self._require, words))]


def restore(
    fitted: Decomposition, saved: SavedModel, tokenizer: Tokenizer | None = None
) -> WordVectors:
    model = WordVectors(**saved.facts["settings"], tokenizer=tokenizer)
    model._adopt(fitted, Names.unpacked(saved.arrays["words"]).list)
    model.counts = saved.arrays["counts"]
    return model
