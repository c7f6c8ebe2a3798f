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
from benchmarks.timing import best_time, clocked

ROOT = Path(__file__).parents[1]
PYTHON = ROOT / ".benchmark-cache" / "gensim" / "bin" / "python"


def in_own_environment(job: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function of this module with gensim's Python, and return what it returns."""
    if not PYTHON.exists():
        raise SystemExit(f"gensim's environment is not at {PYTHON}. See docs/benchmarks.md.")
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder, "exchange.pickle")
        exchange.write_bytes(pickle.dumps((job, arguments)))
        call = [PYTHON, "-m", "benchmarks.gensim_peer", exchange]
        subprocess.run(call, env=os.environ | {"PYTHONPATH": str(ROOT)}, check=True)
        return pickle.loads(exchange.read_bytes())


def neighbours(path: Path, words: list[str]) -> list[list[str]]:
    """The nearest words to each of ``words``, in a file that eckart exported."""
    from gensim.models import KeyedVectors

    vectors = KeyedVectors.load_word2vec_format(str(path), binary=path.suffix == ".bin")
    return [[near for near, _ in vectors.most_similar(word)] for word in words]


def skip_gram(texts: list[list[str]], threads: int) -> tuple[np.ndarray, dict[str, int], float]:
    """The unit vectors, each word's row among them, and the seconds of the fit."""
    from gensim.models import Word2Vec

    words, seconds = clocked(lambda: Word2Vec(texts, sg=1, workers=threads).wv)
    return words.get_normed_vectors(), words.key_to_index, seconds


def latent_index(texts: list[list[str]], query: list[str]) -> tuple[float, float]:
    """The seconds to fit TF-IDF and LSI, and the seconds to answer the query."""
    from gensim import corpora, models, similarities

    def fit():
        dictionary = corpora.Dictionary(texts)
        dictionary.filter_extremes(2, 1.0, None)
        bags = list(map(dictionary.doc2bow, texts))
        weights = models.TfidfModel(bags)
        return dictionary, bags, weights, models.LsiModel(weights[bags], 100, dictionary)

    (dictionary, bags, weights, lsi), fitting = clocked(fit)
    matrix = similarities.MatrixSimilarity(lsi[weights[bags]], num_best=10, num_features=100)
    asking = best_time(lambda: matrix[lsi[weights[dictionary.doc2bow(query)]]], 1)
    return fitting, asking


def word_paths(lines: list[str]) -> Readings:
    """gensim's rows in the table of every path."""
    return readings(_time_word_paths, lines)


def _time_word_paths(clock: Clock, lines: list[str]) -> None:
    some = lines[0].split()
    words = clock.of("gensim's CBOW").call("fit words", scripts.word2vec, lines)
    clock.of("gensim").call("similar words", words.most_similar, some[0])
    clock.of("gensim").call("analogy", words.most_similar, some[1:3], some[:1])
    clock.of("gensim").call("export words", words.save_word2vec_format, "vectors.txt")
    Path("corpus.txt").write_text("\n".join(lines))
    clock.of("gensim's CBOW").script("fit words", "fit_words")
    clock.of("gensim").script("similar words", "similar_words")


if __name__ == "__main__":
    exchange = Path(sys.argv[1])
    job, arguments = pickle.loads(exchange.read_bytes())
    exchange.write_bytes(pickle.dumps(job(*arguments)))
