"""The first half of the tour: the SVD itself, from a 2 x 2 matrix to one that is streamed."""

import tempfile
from pathlib import Path

import numpy as np
from scipy import sparse

from eckart._apps.demo.exhibits import Part, number_list, page_exhibit
from eckart._apps.explain.explanation import explain
from eckart._apps.explain.subject import typed
from eckart._apps.shared.spectrum_table import spectrum_table
from eckart._engine.svd import svd

FILMS = ["Matrix", "Alien", "Serenity", "Casablanca", "Amelie"]
FILM_RATINGS = np.array(  # a row for each person; 0 is a film that they have not seen
    [
        [1, 1, 1, 0, 0],
        [3, 3, 3, 0, 0],
        [4, 4, 4, 0, 0],
        [5, 5, 5, 0, 0],
        [0, 2, 0, 4, 4],
        [0, 0, 0, 5, 5],
        [0, 1, 0, 2, 2],
    ],
    dtype=float,
)
LEADING_WEIGHT = 0.3  # each concept's own films weigh over 0.5, and the others under 0.2

HEART = ["0110110", "1111111", "1111111", "0111110", "0011100", "0001000"]
SHADES = " .:+#"  # from 0 to 1

DOCUMENTS = 100_000
VOCABULARY = 20_000
WORDS_PER_DOCUMENT = 30
TOPICS = 8


def geometry() -> Part:
    """Show a 2 x 2 matrix as three moves of the plane."""
    yield "Every matrix rotates, stretches and rotates"
    explanation = explain("3 0; 4 5", sections="geometry")
    yield page_exhibit(explanation.save)
    first_step = explanation.sections["geometry"].steps[0]
    _, _, moves = first_step.text.partition(":")
    yield f"For [3 0; 4 5]:{moves}"


def layers() -> Part:
    """Show small matrices as sums of rank-one terms."""
    yield "Every matrix is a sum of rank-one layers, and few may be needed"
    for text in ("3 1 4 1; 5 9 2 6; 5 3 5 8; 9 7 9 3", "2 4; 1 3; 0 0; 0 0", "1.8 1.2; 4.4 4.6"):
        result = svd(typed(text))
        yield f"[{text}] has strengths {number_list(result.s)}"
    first_layer = [" ".join(f"{entry:.2g}" for entry in row) for row in result.term(0)]
    yield f"and its first layer alone is [{'; '.join(first_layer)}]."

    times_table = np.outer([1, -1, 2, 10], [1, 2, 3, 4])
    rank = svd(times_table, error=0).rank
    numbers_needed = rank * sum(times_table.shape)
    yield f"A 4 x 4 times table has rank {rank}: {numbers_needed} numbers in place of 16."


def heart() -> Part:
    """Draw a tiny picture at each rank, side by side."""
    pixels = [[int(cell) for cell in row] for row in HEART]
    exact = svd(pixels, error=0)
    yield f"A heart at ranks 1 to {exact.rank}, where it is exact"
    pictures = [exact.truncate(rank).reconstruct() for rank in range(1, exact.rank + 1)]
    for rows in zip(*pictures, strict=True):
        yield "    ".join(map(_shaded, rows))


def _shaded(row: np.ndarray) -> str:
    """Draw a row of pixels, each as two characters so that it comes out square."""
    levels = np.rint(row.clip(0, 1) * (len(SHADES) - 1)).astype(int)
    return "".join(2 * SHADES[level] for level in levels)


def film_concepts() -> Part:
    """Find the two tastes in a textbook's table of ratings."""
    result = svd(FILM_RATINGS, "auto")
    yield f"Seven people's ratings of five films hold {result.rank} concepts above the noise"
    for strength, weights in zip(result.s, result.Vt, strict=True):
        leading = [FILMS[place] for place in np.flatnonzero(weights > LEADING_WEIGHT)]
        yield f"strength {strength:7.4f}: {', '.join(leading)}"
    yield f"Dropping the rest costs a Frobenius distance of {result.frobenius_error:.4f}."


def word_counts() -> Part:
    """Decompose a large sparse matrix."""
    yield f"Word counts of {DOCUMENTS:,} generated documents on {TOPICS} topics"
    yield "(the first large run compiles the kernels, which takes a few seconds)"
    counts = _generated_counts()
    svd(counts[:1000], 10)  # so that the time shown is not the compiler's
    result = svd(counts, 10)
    yield from str(result).splitlines()
    yield from spectrum_table(result).splitlines()


def _generated_counts() -> sparse.csr_array:
    """Generate documents whose words follow Zipf's law, from a place that their topic sets."""
    rng = np.random.default_rng(0)
    popularity = np.arange(5, 5 + TOPICS)  # unequal, so that the singular values are distinct
    topics = rng.choice(TOPICS, DOCUMENTS, p=popularity / popularity.sum())
    documents = np.repeat(np.arange(DOCUMENTS), WORDS_PER_DOCUMENT)
    frequency_ranks = VOCABULARY ** rng.random(len(documents))
    commonest_words = topics[documents] * VOCABULARY // TOPICS
    words = (commonest_words + frequency_ranks).astype(int) % VOCABULARY
    ones = np.ones(len(documents))
    return sparse.csr_array((ones, (documents, words)), shape=(DOCUMENTS, VOCABULARY))


def streamed_file() -> Part:
    """Decompose a file that is larger than the memory allowed, and update the result."""
    yield "A 32 MB file within a budget of 10 MB, and then more rows"
    rng = np.random.default_rng(0)
    signal = rng.random((50_000, 4)) @ rng.random((4, 100))
    rows = signal + rng.random(signal.shape) / 10
    first_rows, new_rows = np.split(rows, [40_000])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.npy")
        np.save(path, first_rows)
        result = svd(path, "auto", center=True, memory="10MB")
    yield f"{result.info.passes} passes find {result.rank} components: {number_list(result.s)}"

    updated = result.update(new_rows)
    yield f"Folding in 10,000 new rows gives  {number_list(updated.s)}"
    afresh = svd(rows, 4, center=True)
    yield f"Starting again from all gives     {number_list(afresh.s)}"
