"""Word vectors and search beside gensim's, from raw text; and a corpus of 50 million words."""

from __future__ import annotations

import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import gensim_peer
from benchmarks.gensim_peer import in_own_environment
from benchmarks.inputs import gcide_paragraphs
from benchmarks.known_pages import Search, bm25, draw_queries, mean_reciprocal_rank
from benchmarks.reporting import print_heading, print_row, run_parts
from benchmarks.timing import best_time, clocked, run_python
from eckart import DocumentIndex, WordVectors
from eckart._apps.text.markup import html_text
from eckart._apps.text.scoring import score
from eckart._apps.text.tokens import tokenize
from eckart._base.threads import default_threads

TESTS = ("wordsim353.tsv", "simlex999.txt", "questions-words.txt")
# Each collection's documents, queries, and judgements of relevance.
COLLECTIONS = {
    "MED": ("med/MED.ALL", "med/MED.QRY", "med/MED.REL"),
    "Cranfield": ("cranfield/cran.all.1400", "cranfield/cran.qry", "cranfield/cranqrel"),
}
WARM_UP_TEXTS = 20_000
QUERIED_TEXTS = 100_000
MANUALS = ("postgresql-doc-15/html", "python3.11/html", "git-doc")  # Debian's packages
CHECKED_WORDS = ["king", "river", "green"]
QUERY = "a small bird that sings at night"
SHORT_QUERIES = ("steam engine", "albatross", "abracadabra")

# In the SMART format, a line such as ".I 7" starts a record, and one such as ".T" starts a field.
RECORD_START = re.compile(r"(?m)^\.I .*\n")
TITLE_OR_ABSTRACT = re.compile(r"(?ms)^\.[TW] *\n(.*?)(?=^\.[A-Z] *$|\Z)")

# The generated corpora.
WORD_COUNTS = (10_000_000, 50_000_000)
VOCABULARY = 1_000_000
TEXTS_PER_BATCH = 20_000
WORDS_PER_TEXT = 50
TOPICS = 200
TOPIC_SHIFT = 50  # places in the order of frequency, from one topic to the next


def tokenize_all(texts: list[str]) -> list[list[str]]:
    """Split texts for gensim, which takes lists of words. This counts towards its time."""
    return list(map(tokenize, texts))


def check_export(model: WordVectors) -> None:
    """Check that gensim finds the same neighbours in both formats that eckart exports."""
    expected = [[near for near, _ in model.similar(word)] for word in CHECKED_WORDS]
    for name in ("vectors.txt", "vectors.bin"):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, name)
            model.export(path)
            assert in_own_environment(gensim_peer.neighbours, path, CHECKED_WORDS) == expected


def words(folder: Path) -> None:
    """Print how well vectors that are learnt from a dictionary do on the usual tests."""
    texts = gcide_paragraphs()
    WordVectors().fit(texts[:WARM_UP_TEXTS])
    model, seconds = clocked(partial(WordVectors().fit, texts))
    print_heading("GCIDE", "WordSim-353", "SimLex-999", "analogies", "s")
    results = [model.evaluate(folder / name) for name in TESTS]
    print_row("eckart", *(f"{result.score:.3f}" for result in results), f"{seconds:.1f}")
    if not gensim_peer.is_available():
        return

    check_export(model)
    tokens, split_seconds = clocked(partial(tokenize_all, texts))
    threads = default_threads()
    vectors, rows, fit_seconds = in_own_environment(gensim_peer.skip_gram, tokens, threads)

    def row_of(word: str) -> int:
        return rows.get(word.lower(), -1)

    results = [score(vectors, row_of, folder / name) for name in TESTS]
    scores = [f"{result.score:.3f}" for result in results]
    print_row("gensim's skip-gram", *scores, f"{split_seconds + fit_seconds:.1f}")


def read_smart(path: Path) -> list[str]:
    """Read the title and the abstract of each record in a file of the SMART format."""
    _, *records = RECORD_START.split(path.read_text())
    return [" ".join(TITLE_OR_ABSTRACT.findall(record)) for record in records]


def read_judgements(path: Path) -> dict[int, set[int]]:
    """Read the documents that are relevant to each query, both numbered from 0."""
    relevant = defaultdict(set)
    for line in path.read_text().splitlines():
        if not line.strip():
            continue
        query, *_, document, grade = line.split()
        if int(grade) > 0:
            relevant[int(query) - 1].add(int(document) - 1)
    return relevant


def average_precision(ranked: list[int], relevant: set[int]) -> float:
    hit_ranks = 1 + np.flatnonzero([document in relevant for document in ranked])
    hits_so_far = np.arange(1, len(hit_ranks) + 1)
    return (hits_so_far / hit_ranks).sum() / len(relevant)


def own_search(texts: list[str]) -> Search:
    index = DocumentIndex().fit(texts)
    return lambda query, n: [document for document, _ in index.search(query, n)]


def mean_average_precision(folder: Path, name: str, make: Callable[[list[str]], Search]) -> float:
    documents, queries, judgements = COLLECTIONS[name]
    texts = read_smart(folder / documents)
    search = make(texts)
    relevant = read_judgements(folder / judgements)
    precisions = []
    for number, query in enumerate(read_smart(folder / queries)):
        ranked = search(query, len(texts))
        precisions.append(average_precision(ranked, relevant[number]))
    return float(np.mean(precisions))


def search(folder: Path) -> None:
    """Print how well search does on judged collections, and how quickly on a large one."""
    print_heading("mean average precision", "eckart", "stemmed BM25")
    for name in COLLECTIONS:
        precisions = [mean_average_precision(folder, name, make) for make in (own_search, bm25)]
        print_row(name, *(f"{precision:.3f}" for precision in precisions))

    texts = gcide_paragraphs()
    searches = [make(texts[:QUERIED_TEXTS]) for make in (own_search, bm25)]
    print()
    print_heading(f"query of {QUERIED_TEXTS:,} paragraphs", "eckart ms", "bm25s ms")
    for query in QUERY, *SHORT_QUERIES:
        times = [best_time(partial(search, query, 10), 1) for search in searches]
        print_row(query, *(f"{1000 * seconds:.2f}" for seconds in times))

    DocumentIndex().fit(texts[:WARM_UP_TEXTS])
    index, fit_seconds = clocked(partial(DocumentIndex().fit, texts))
    print()
    print_heading(f"GCIDE's {len(texts):,} paragraphs", "index s", "query ms")
    query_seconds = best_time(partial(index.search, QUERY), 1)
    print_row("eckart", f"{fit_seconds:.1f}", f"{1000 * query_seconds:.1f}")
    if not gensim_peer.is_available():
        return

    tokens, split_seconds = clocked(partial(tokenize_all, texts))
    query = tokenize(QUERY)
    fit_seconds, query_seconds = in_own_environment(gensim_peer.latent_index, tokens, query)
    fit_seconds += split_seconds
    print_row("gensim's TF-IDF and LsiModel", f"{fit_seconds:.1f}", f"{1000 * query_seconds:.1f}")


def pages(folder: Path) -> None:
    """Print how near the top a known page comes, in those manuals that the folder has."""
    print_heading("manual", "query", "eckart", "stemmed BM25")
    for name in MANUALS:
        texts = [html_text(path.read_text()) for path in sorted((folder / name).rglob("*.html"))]
        if not texts:
            continue
        searches = own_search(texts), bm25(texts)
        for kind, queries in draw_queries(texts, seed=0).items():
            ranks = [mean_reciprocal_rank(search, queries) for search in searches]
            print_row(name, kind, *(f"{rank:.3f}" for rank in ranks))


def generated(word_count: int) -> Iterator[str]:
    """Yield texts whose words follow Zipf's law, with a third shifted by the text's topic."""
    rng = np.random.default_rng(0)
    names = np.array([f"w{number:x}" for number in range(VOCABULARY)], object)
    shape = (TEXTS_PER_BATCH, WORDS_PER_TEXT)
    for _ in range(word_count // (TEXTS_PER_BATCH * WORDS_PER_TEXT)):
        ranks = (VOCABULARY ** rng.random(shape) - 1).astype(int)
        is_topical = rng.random(shape) < 1 / 3
        topics = rng.integers(0, TOPICS, (TEXTS_PER_BATCH, 1))
        ranks += is_topical * topics * TOPIC_SHIFT
        yield from map(" ".join, names[ranks % VOCABULARY].tolist())


def scale(_: Path) -> None:
    """Print the time and the memory that the two commands take on generated corpora."""
    print_heading("words", "words fit s", "peak GB", "documents fit s", "peak GB")
    for word_count in WORD_COUNTS:
        cells = []
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "corpus.txt")
            with path.open("w") as file:
                file.writelines(f"{line}\n" for line in generated(word_count))
            for kind in ("words", "documents"):
                run = run_python("-m", "eckart", kind, "fit", path, "-o", path.with_suffix(".npz"))
                cells += [f"{run.seconds:.1f}", f"{run.peak_bytes / 1e9:.1f}"]
        print_row(f"{word_count:,}", *cells)


if __name__ == "__main__":
    run_parts(
        __doc__, [scale, words, search, pages], f"with {', '.join(TESTS)}, med/ and cranfield/"
    )
