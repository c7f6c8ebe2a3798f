"""Learning word vectors: the SVD of how much more often than by chance words meet."""

from collections.abc import Iterable
from contextlib import closing
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from eckart._apps.text.counts import add_up, count_by_document, count_pairs
from eckart._apps.text.spool import DROPPED, Spool
from eckart._apps.text.tokens import Tokenizer, Vocabulary
from eckart._apps.text.weighting import entropy_weights, log_entropy, positive_pmi, unit_rows
from eckart._base.errors import InputError
from eckart._base.progress import tracked
from eckart._base.threads import Team, whole_team
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition
from eckart._engine.options import Options
from eckart._engine.svd import decompose

type Context = Literal["window", "document"]

TOL = 0.03  # neighbouring values nearly tie, and cosines do not care how those vectors mix
VALUE_POWER = 0.35  # of the singular values; less favours similarity, and more analogies
# A word is thinned out if it has more than this share of all the tokens, and more than this count.
COMMON_SHARE = 1.5e-4
COMMON_COUNT = 300
MAX_COUNTING_THREADS = 4  # each holds the keys of a whole batch


class Settings(NamedTuple):
    """The parameters of `WordVectors` that shape the fit."""

    dim: int
    min_count: int
    max_words: int
    window: int
    context: Context


class Embedding(NamedTuple):
    """What is learnt from a corpus."""

    words: list[str]
    """The commonest first."""
    counts: Array
    """How often each occurs."""
    decomposition: Decomposition
    """Of the weighted matrix of contexts by words, without its left vectors."""


def learn_embedding(
    texts: Iterable[str], tokenizer: Tokenizer | None, settings: Settings
) -> Embedding:
    """Count the words of a corpus in their contexts, and decompose the weighted counts."""
    vocabulary = Vocabulary(tokenizer)
    with whole_team() as team:
        batches = tracked("reading", vocabulary.learn(texts))
        with closing(Spool(batches)) as spool:
            kept = _commonest(spool.word_counts, settings)
            matrix = _contexts_by_words(spool, kept, settings, team)

    context_count = np.count_nonzero(np.diff(matrix.indptr))
    if context_count < settings.dim:
        raise InputError(
            f"The corpus is too small for dim={settings.dim}: it has only {context_count} "
            "contexts. Give more or longer texts, or a lower dim."
        )
    decomposition = decompose(matrix, Options(rank=settings.dim, tol=TOL, once=True))
    all_words = list(vocabulary.index)
    words = [all_words[number] for number in kept.tolist()]
    return Embedding(words, spool.word_counts[kept], decomposition._without_left())


def word_vectors(decomposition: Decomposition) -> Array:
    """Return a row of length 1 for each word."""
    scaled = decomposition.Vt.T * decomposition.s**VALUE_POWER
    return unit_rows(np.ascontiguousarray(scaled))


def _commonest(word_counts: Array, settings: Settings) -> Array:
    """Return the numbers of the words that get a vector, commonest first."""
    if not word_counts.sum():
        raise InputError("The corpus is empty: it has no words.")
    frequent_count = int((word_counts >= settings.min_count).sum())
    kept_count = min(frequent_count, settings.max_words)
    if kept_count < settings.dim:
        raise InputError(
            f"The corpus is too small for dim={settings.dim}: {kept_count} words occur "
            f"{settings.min_count} times or more. Give more text, or a lower dim or min_count."
        )
    return np.argsort(-word_counts, stable=True)[:kept_count]


def _contexts_by_words(
    spool: Spool, kept: Array, settings: Settings, team: Team
) -> sparse.csr_array:
    """Count the ``kept`` words in each text or beside each other, and weight the counts."""
    new_numbers = np.full(len(spool.word_counts), DROPPED, np.int32)
    new_numbers[kept] = np.arange(len(kept))

    if settings.context == "document":
        batches = spool.replay(new_numbers)
        counts = sparse.vstack([count_by_document(batch, len(kept)) for batch in batches], "csr")
        return log_entropy(counts, entropy_weights(counts))

    batches = spool.replay(new_numbers, _chances_of_keeping(spool.word_counts[kept]))
    count_batch = partial(count_pairs, vocabulary_size=len(kept), window=settings.window)
    parts = team.stream(count_batch, batches, min(team.size, MAX_COUNTING_THREADS))
    # The sum gets no name here, so that `positive_pmi` can free it halfway.
    return positive_pmi(add_up(tracked("counting", parts, len(spool))))


def _chances_of_keeping(word_counts: Array) -> Array:
    """Thin out common words as word2vec does. A chance of 1 or more keeps every occurrence."""
    threshold = max(COMMON_SHARE * word_counts.sum(), COMMON_COUNT)
    return np.asarray(np.sqrt(threshold / word_counts), np.float32)
