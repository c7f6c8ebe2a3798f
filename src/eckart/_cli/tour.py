"""The parts of ``eckart demo``. Each yields its title, then lines of text and things to see."""

from __future__ import annotations

import base64
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.datasets import load_digits, load_sample_image

import eckart
from eckart._apps.explain.subject import typed
from eckart._apps.image import sheet
from eckart._apps.image.jpeg import jpeg_bytes
from eckart._cli.svd import spectrum
from eckart._io.images.picture import Picture

FILMS = ["Matrix", "Alien", "Serenity", "Casablanca", "Amelie"]
RATINGS = "1 1 1 0 0; 3 3 3 0 0; 4 4 4 0 0; 5 5 5 0 0; 0 2 0 4 4; 0 0 0 5 5; 0 1 0 2 2"
TEXTS = [
    "car engine needs oil", "automobile engine needs petrol", "car on petrol and oil",
    "bread from flour, yeast", "cake from flour, sugar", "bread with sugar, yeast",
]  # fmt: skip
HEART = ["0110110", "1111111", "1111111", "0111110", "0011100", "0001000"]


class Exhibit(NamedTuple):
    """For the page only: another page, or a JPEG in Base64."""

    page: str = ""
    jpeg: str = ""


Part = Iterator[str | Exhibit]


def _written(write: Any, name: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, name))
        return path.read_bytes()


def _numbers(values: Any) -> str:
    return ", ".join(f"{value:.4f}" for value in values)


def _geometry() -> Part:
    yield "Every matrix rotates, stretches and rotates"
    explanation = eckart.explain("3 0; 4 5", sections="geometry")
    step = explanation.sections["geometry"].steps[0]
    yield Exhibit(_written(explanation.save, "page.html").decode())
    yield f"For [3 0; 4 5]:{step.text.partition(':')[2]}"


def _layers() -> Part:
    yield "Every matrix is a sum of rank-one layers, and few may be needed"
    for text in ("3 1 4 1; 5 9 2 6; 5 3 5 8; 9 7 9 3", "2 4; 1 3; 0 0; 0 0", "1.8 1.2; 4.4 4.6"):
        result = eckart.svd(typed(text))
        yield f"[{text}] has strengths {_numbers(result.s)}"
    first = "; ".join(" ".join(f"{x:.2g}" for x in row) for row in result.term(0))
    yield f"and its first layer alone is [{first}]."
    product = [[a * b for b in (1, 2, 3, 4)] for a in (1, -1, 2, 10)]
    needed = eckart.svd(product, error=0).rank
    yield f"A 4 x 4 times table has rank {needed}: {8 * needed} numbers in place of 16."


def _heart() -> Part:
    heart = eckart.svd([[int(cell) for cell in row] for row in HEART], error=0)
    yield f"A heart at ranks 1 to {heart.rank}, where it is exact"
    pictures = [heart.truncate(k).reconstruct().clip(0, 1) for k in range(1, heart.rank + 1)]
    for rows in zip(*pictures, strict=True):
        yield "    ".join("".join(2 * " .:+#"[round(4 * x)] for x in row) for row in rows)


def _films() -> Part:
    result = eckart.svd(typed(RATINGS), "auto")
    yield f"Seven people's ratings of five films hold {result.rank} concepts above the noise"
    for strength, weights in zip(result.s, result.Vt, strict=True):
        leading = [film for film, weight in zip(FILMS, weights, strict=True) if weight > 0.3]
        yield f"strength {strength:7.4f}: {', '.join(leading)}"
    yield f"Dropping the rest costs a Frobenius distance of {result.frobenius_error:.4f}."


def _large() -> Part:

    yield "Word counts of 100,000 generated documents on 8 topics"
    yield "(the first large run compiles the kernels, which takes a few seconds)"
    rng, documents, words = np.random.default_rng(0), 100_000, 20_000
    rows = np.repeat(np.arange(documents), 30)
    topic = rng.choice(8, documents, p=np.arange(5, 13) / 68)
    columns = (words ** rng.random(len(rows)) + topic[rows] * words // 8).astype(int) % words
    counts = sparse.csr_array((np.ones(len(rows)), (rows, columns)), (documents, words))
    eckart.svd(counts[:1000], 10)  # so that the time shown is not the compiler's
    result = eckart.svd(counts, 10)
    yield from f"{result}\n{spectrum(result)}".splitlines()


def _streamed() -> Part:

    yield "A 32 MB file within a budget of 10 MB, and then more rows"
    rng = np.random.default_rng(0)
    rows = rng.random((50_000, 4)) @ rng.random((4, 100)) + rng.random((50_000, 100)) / 10
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "rows.npy"), rows[:40_000])
        result = eckart.svd(path, "auto", center=True, memory="10MB")
    yield f"{result.info.passes} passes find {result.rank} components: {_numbers(result.s)}"
    yield f"Folding in 10,000 new rows gives  {_numbers(result.update(rows[40_000:]).s)}"
    yield f"Starting again from all gives     {_numbers(eckart.svd(rows, 4, center=True).s)}"


def _table() -> Part:

    yield "What 1,797 handwritten digits of 64 pixels lose by being reduced"
    X, y = load_digits(return_X_y=True)
    table = {f"pixel {j}": column for j, column in enumerate(X.T)} | {"digit": y}
    reduction = eckart.reduce(table, 16, center=False, scale=False, target="digit")
    shares, cost = reduction.explained_variance_ratio.cumsum(), reduction.cost
    assert cost is not None
    for k in (2, 16):
        score = f"a random forest scores {cost.by_rank[k]:.2f}"
        yield f"{k:>2} components hold {shares[k - 1]:.1%} of the variance, and {score}"
    yield f"On all 64 pixels it scores {cost.all_columns:.2f}."
    yield Exhibit(_written(reduction.save_report, "report.html").decode())


def _mended() -> Part:

    yield "A 300 x 200 matrix of rank 8, damaged in two ways"
    rng = np.random.default_rng(0)
    clean = rng.normal(size=(300, 8)) @ rng.normal(size=(8, 200))
    noise, gaps = rng.normal(size=clean.shape), rng.random(clean.shape) < 0.7

    def error(A: Any) -> str:
        return f"{np.linalg.norm(A - clean) / np.linalg.norm(clean):.1%}"

    denoised = eckart.denoise(clean + 3 * noise).reconstruct()
    yield f"Noise puts it off by {error(clean + 3 * noise)}, and denoise by {error(denoised)}."
    filled = eckart.complete(np.where(gaps, np.nan, clean + noise / 100)).reconstruct()
    yield f"With 70% of its cells missing, complete is off by {error(filled)}."


def _photograph() -> Part:

    yield "A photograph of 640 x 427 pixels"
    image, pixels = eckart.image, load_sample_image("china.jpg")
    textbook = image.compress(pixels, rank=40)
    psnr = image.psnr(pixels, image.decompress(textbook))
    yield f"At rank 40 it has {psnr:.1f} dB, and takes {len(textbook):,} bytes. For the same,"
    ours, theirs = len(image.compress(pixels, psnr)), jpeg_bytes(pixels, psnr)
    yield f"JPEG takes {theirs:,} bytes, and eckart's codec {ours:,}."
    noisy = pixels[100:300, 100:400] + np.random.default_rng(0).normal(0, 25, (200, 300, 3))
    before, after = (image.psnr(pixels[100:300, 100:400], x) for x in (noisy, image.denoise(noisy)))
    yield f"Noise brings a part of it to {before:.1f} dB, and denoising back to {after:.1f}."
    drawn = _written(lambda path: sheet.draw(Picture(pixels), path, None), "ranks.jpg")
    yield Exhibit(jpeg=base64.b64encode(drawn).decode())


def _recommend() -> Part:
    yield "The same seven people, as a recommender"
    model = eckart.Recommender().fit(
        dict(zip(FILMS, zip(*typed(RATINGS), strict=True), strict=True))
    )
    offered = " and ".join(film for film, _ in model.recommend_for({"Matrix": 5}, 2))
    yield f"Someone new who likes Matrix is offered {offered}."


def _search() -> Part:
    yield "Search by meaning, in six short texts"
    index, words = eckart.DocumentIndex(2).fit(TEXTS), eckart.WordVectors(2, 2).fit(TEXTS)
    for position, score in index.search("car", 3):
        yield f"'car' scores {score:.2f} in: {TEXTS[position]}"
    yield f"The word nearest to 'bread' is {words.similar('bread', 1)[0][0]!r}."


PARTS = (
    _geometry, _layers, _heart, _films, _large, _streamed, _table, _mended, _photograph,
    _recommend, _search,
)  # fmt: skip
