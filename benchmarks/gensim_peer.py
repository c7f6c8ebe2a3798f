"""gensim's side of the text benchmarks.

gensim has no build for the Python that eckart needs, so these jobs run in an environment of their
own, which has neither eckart nor its libraries. docs/benchmarks.md says how to make it.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.paths import scripts
from benchmarks.paths.clock import Clock, Readings, readings
from benchmarks.reporting import CACHE
from benchmarks.timing import best_time, clocked

ROOT = Path(__file__).parents[1]
PYTHON = ROOT / CACHE / "gensim" / "bin" / "python"
TOPICS = 100


def is_available() -> bool:
    """Say whether gensim's environment exists. If not, tell the user that its rows are skipped."""
    if PYTHON.exists():
        return True
    print(f"Skipped gensim: {PYTHON} is missing. See docs/benchmarks.md.", file=sys.stderr)
    return False


def in_own_environment[Result](job: Callable[..., Result], *arguments: Any) -> Result:
    """Call a function of this module with gensim's Python, and return what it returns."""
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder, "exchange.pickle")
        exchange.write_bytes(pickle.dumps((job, arguments)))
        command = [PYTHON, "-m", "benchmarks.gensim_peer", exchange]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, check=True)
        return pickle.loads(exchange.read_bytes())


def neighbours(path: Path, words: list[str]) -> list[list[str]]:
    """Find the nearest words to each of ``words``, in a file that eckart exported."""
    from gensim.models import KeyedVectors

    vectors = KeyedVectors.load_word2vec_format(str(path), binary=path.suffix == ".bin")
    return [[near for near, _ in vectors.most_similar(word)] for word in words]


def skip_gram(texts: list[list[str]], threads: int) -> tuple[np.ndarray, dict[str, int], float]:
    """Fit word vectors. Return the unit vectors, each word's row, and the seconds of the fit."""
    from gensim.models import Word2Vec

    words, seconds = clocked(lambda: Word2Vec(texts, sg=1, workers=threads).wv)
    return words.get_normed_vectors(), words.key_to_index, seconds


def latent_index(texts: list[list[str]], query: list[str]) -> tuple[float, float]:
    """Return the seconds to fit TF-IDF and LSI, and the seconds to answer the query."""
    from gensim import corpora, models, similarities

    def fit() -> tuple[Any, ...]:
        dictionary = corpora.Dictionary(texts)
        dictionary.filter_extremes(no_below=2, no_above=1.0, keep_n=None)
        bags = list(map(dictionary.doc2bow, texts))
        tfidf = models.TfidfModel(bags)
        lsi = models.LsiModel(tfidf[bags], TOPICS, dictionary)
        return dictionary, bags, tfidf, lsi

    (dictionary, bags, tfidf, lsi), fit_seconds = clocked(fit)
    index = similarities.MatrixSimilarity(lsi[tfidf[bags]], num_best=10, num_features=TOPICS)

    def search() -> Any:
        bag = dictionary.doc2bow(query)
        return index[lsi[tfidf[bag]]]

    return fit_seconds, best_time(search, 1)


def word_paths(lines: list[str]) -> Readings:
    """Time gensim's rows in the table of every path."""
    return readings(_time_word_paths, lines)


def _time_word_paths(clock: Clock, lines: list[str]) -> None:
    cbow = clock.of("gensim's CBOW")
    gensim = clock.of("gensim")
    first, second, third = lines[0].split()[:3]

    words = cbow.call("fit words", scripts.word2vec, lines)
    gensim.call("similar words", words.most_similar, first)
    gensim.call("analogy", words.most_similar, [second, third], [first])
    gensim.call("export words", words.save_word2vec_format, "vectors.txt")

    Path("corpus.txt").write_text("\n".join(lines))
    cbow.script("fit words", "fit_words")
    gensim.script("similar words", "similar_words")


def main() -> None:
    """Replace the job in the file that `in_own_environment` wrote with its result."""
    exchange = Path(sys.argv[1])
    job, arguments = pickle.loads(exchange.read_bytes())
    exchange.write_bytes(pickle.dumps(job(*arguments)))


if __name__ == "__main__":
    main()
