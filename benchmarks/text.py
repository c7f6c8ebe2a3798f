"""Word vectors and search beside gensim's, from raw text; and a corpus of 50 million words."""

from __future__ import annotations

import gzip
import re
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import gensim_peer
from benchmarks.gensim_peer import in_own_environment
from benchmarks.inputs import GCIDE
from benchmarks.measure import print_row, run_parts
from benchmarks.timing import best_time, clocked, command
from eckart import DocumentIndex, WordVectors
from eckart._apps.text.scoring import score
from eckart._apps.text.tokens import tokenize
from eckart._base.threads import default_threads

TESTS = "wordsim353.tsv", "simlex999.txt", "questions-words.txt"
COLLECTIONS = {
    "MED": ("med/MED.ALL", "med/MED.QRY", "med/MED.REL"),
    "Cranfield": ("cranfield/cran.all.1400", "cranfield/cran.qry", "cranfield/cranqrel"),
}


def paragraphs() -> list[str]:
    with gzip.open(GCIDE, "rt", encoding="latin-1") as file:
        return [text for text in file.read().split("\n\n") if text.strip()]


def words(folder: Path) -> None:
    texts = paragraphs()
    WordVectors().fit(texts[:20_000])
    model, seconds = clocked(partial(WordVectors().fit, texts))
    print_row("GCIDE", "WordSim-353", "SimLex-999", "analogies", "s", heading=True)
    print_row(
        "eckart",
        *(f"{model.evaluate(folder / name).score:.3f}" for name in TESTS),
        f"{seconds:.1f}",
    )
    asked = ["king", "river", "green"]
    nearest = [[near for near, _ in model.similar(word)] for word in asked]
    for name in "vectors.txt", "vectors.bin":
        with tempfile.TemporaryDirectory() as scratch:
            model.export(path := Path(scratch, name))
            assert in_own_environment(gensim_peer.neighbours, path, asked) == nearest

    split, splitting = clocked(lambda: list(map(tokenize, texts)))
    vectors, rows, fitting = in_own_environment(gensim_peer.skip_gram, split, default_threads())
    found = [score(vectors, lambda w: rows.get(w.lower(), -1), folder / name) for name in TESTS]
    scores = [f"{each.score:.3f}" for each in found]
    print_row("gensim's skip-gram", *scores, f"{splitting + fitting:.1f}")


def smart(path: Path) -> list[str]:
    """Each record's title and abstract."""
    records = re.split(r"(?m)^\.I .*\n", path.read_text())[1:]
    return [" ".join(re.findall(r"(?ms)^\.[TW] *\n(.*?)(?=^\.[A-Z] *$|\Z)", r)) for r in records]


def precision(folder: Path, name: str) -> float:
    documents, queries, judgements = (folder / path for path in COLLECTIONS[name])
    index, relevant, found = DocumentIndex().fit(smart(documents)), defaultdict(set), []
    for cells in map(str.split, judgements.read_text().splitlines()):
        if cells and int(cells[-1]) > 0:
            relevant[int(cells[0]) - 1].add(int(cells[-2]) - 1)
    for number, query in enumerate(smart(queries)):
        hits = np.flatnonzero([d in relevant[number] for d, _ in index.search(query, len(index))])
        found.append((np.arange(1, len(hits) + 1) / (hits + 1)).sum() / len(relevant[number]))
    return float(np.mean(found))


def search(folder: Path) -> None:
    print_row("collection", "mean average precision", heading=True)
    for name in COLLECTIONS:
        print_row(name, f"{precision(folder, name):.3f}")
    texts, query = paragraphs(), "a small bird that sings at night"
    DocumentIndex().fit(texts[:20_000])
    index, seconds = clocked(partial(DocumentIndex().fit, texts))
    print()
    print_row(f"GCIDE's {len(texts):,} paragraphs", "index s", "query ms", heading=True)
    print_row(
        "eckart", f"{seconds:.1f}", f"{1000 * best_time(partial(index.search, query), 1):.1f}"
    )

    split, splitting = clocked(lambda: list(map(tokenize, texts)))
    fitting, asking = in_own_environment(gensim_peer.latent_index, split, tokenize(query))
    print_row("gensim's TF-IDF and LsiModel", f"{splitting + fitting:.1f}", f"{1000 * asking:.1f}")


def generated(count: int):
    """Texts of 50 words by Zipf's law over a million, a third of them shifted by their topic."""
    rng, names = np.random.default_rng(0), np.array([f"w{i:x}" for i in range(10**6)], object)
    for _ in range(count // 10**6):
        ranks = (1e6 ** rng.random((20_000, 50)) - 1).astype(int)
        ranks += (rng.random(ranks.shape) < 1 / 3) * rng.integers(0, 200, (20_000, 1)) * 50
        yield from map(" ".join, names[ranks % 10**6].tolist())


def scale(_: Path) -> None:
    print_row("words", "words fit s", "peak GB", "documents fit s", "peak GB", heading=True)
    for count in 10**7, 5 * 10**7:
        with tempfile.TemporaryDirectory() as folder:
            with (path := Path(folder, "corpus.txt")).open("w") as file:
                file.writelines(f"{line}\n" for line in generated(count))
            cells = []
            for kind in "words", "documents":
                seconds, peak = command(
                    "-m", "eckart", kind, "fit", path, "-o", path.with_suffix(".npz")
                )
                cells += [f"{seconds:.1f}", f"{peak / 1e9:.1f}"]
        print_row(f"{count:,}", *cells)


if __name__ == "__main__":
    run_parts(__doc__, [scale, words, search], f"with {', '.join(TESTS)}, med/ and cranfield/")
