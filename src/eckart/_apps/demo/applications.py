"""The second half of the tour: tables, a photograph, ratings and text."""

import numpy as np
from sklearn.datasets import load_digits, load_sample_image

from eckart._apps.demo.exhibits import Part, jpeg_exhibit, page_exhibit
from eckart._apps.demo.matrices import FILM_RATINGS, FILMS
from eckart._apps.image import codec, denoiser, sheet
from eckart._apps.image.jpeg import jpeg_bytes
from eckart._apps.ratings.recommender import Recommender
from eckart._apps.tables.completion import complete
from eckart._apps.tables.reduction import reduce
from eckart._apps.tables.shrinkage import denoise
from eckart._apps.text.documents import DocumentIndex
from eckart._apps.text.words import WordVectors
from eckart._base.types import Array
from eckart._io.images.picture import Picture, psnr_of, squared_error

TEXTS = [
    "car engine needs oil",
    "automobile engine needs petrol",
    "car on petrol and oil",
    "bread from flour, yeast",
    "cake from flour, sugar",
    "bread with sugar, yeast",
]

TEXTBOOK_RANK = 40
DENOISED_PART = np.s_[100:300, 100:400]  # the whole photograph would keep the user waiting


def digits() -> Part:
    """Reduce a table, and measure what a classifier loses by that."""
    yield "What 1,797 handwritten digits of 64 pixels lose by being reduced"
    pixels, digit = load_digits(return_X_y=True)
    table = {f"pixel {number}": column for number, column in enumerate(pixels.T)}
    table["digit"] = digit
    reduction = reduce(table, 16, center=False, scale=False, target="digit")

    shares = reduction.explained_variance_ratio.cumsum()
    cost = reduction.cost
    assert cost is not None
    for rank in (2, 16):
        variance = f"{rank:>2} components hold {shares[rank - 1]:.1%} of the variance"
        yield f"{variance}, and a random forest scores {cost.by_rank[rank]:.2f}"
    yield f"On all 64 pixels it scores {cost.all_columns:.2f}."
    yield page_exhibit(reduction.save_report)


def mending() -> Part:
    """Recover a low-rank matrix from noise, and from gaps."""
    yield "A 300 x 200 matrix of rank 8, damaged in two ways"
    rng = np.random.default_rng(0)
    clean = rng.normal(size=(300, 8)) @ rng.normal(size=(8, 200))
    noise = rng.normal(size=clean.shape)
    gaps = rng.random(clean.shape) < 0.7

    def error(A: Array) -> str:
        return f"{np.linalg.norm(A - clean) / np.linalg.norm(clean):.1%}"

    noisy = clean + 3 * noise
    denoised = denoise(noisy).reconstruct()
    yield f"Noise puts it off by {error(noisy)}, and denoise by {error(denoised)}."

    incomplete = np.where(gaps, np.nan, clean + noise / 100)
    filled = complete(incomplete).reconstruct()
    yield f"With 70% of its cells missing, complete is off by {error(filled)}."


def photograph() -> Part:
    """Compress a photograph as the textbook does and as the codec does, and denoise it."""
    pixels = load_sample_image("china.jpg")
    height, width, _ = pixels.shape
    yield f"A photograph of {width} x {height} pixels"
    picture = Picture(pixels)

    textbook_file = codec.compress(picture, codec.Target(rank=TEXTBOOK_RANK))
    psnr = _psnr(pixels, codec.decompress(textbook_file).pixels)
    textbook = f"At rank {TEXTBOOK_RANK} it has {psnr:.1f} dB"
    yield f"{textbook}, and takes {len(textbook_file):,} bytes. For the same,"
    codec_file = codec.compress(picture, codec.Target(psnr=psnr))
    yield f"JPEG takes {jpeg_bytes(pixels, psnr):,} bytes, and eckart's codec {len(codec_file):,}."

    part = pixels[DENOISED_PART]
    noisy = part + np.random.default_rng(0).normal(scale=25, size=part.shape)
    denoised, _ = denoiser.denoise(noisy, None)
    before = _psnr(part, noisy)
    after = _psnr(part, denoised)
    yield f"Noise brings a part of it to {before:.1f} dB, and denoising back to {after:.1f}."
    yield jpeg_exhibit(lambda path: sheet.draw(picture, path, None))


def _psnr(original: Array, other: Array) -> float:
    return psnr_of(squared_error(original, other), original)


def recommendation() -> Part:
    """Recommend films to a new user."""
    yield "The same seven people, as a recommender"
    ratings_by_film = dict(zip(FILMS, FILM_RATINGS.T, strict=True))
    model = Recommender().fit(ratings_by_film)
    offered = [film for film, _ in model.recommend_for({"Matrix": 5}, n=2)]
    yield f"Someone new who likes Matrix is offered {' and '.join(offered)}."


def search() -> Part:
    """Find a text that does not hold the query's word, and a word's nearest neighbour."""
    yield "Search by meaning, in six short texts"
    index = DocumentIndex(dim=2).fit(TEXTS)
    for position, score in index.search("car", n=3):
        yield f"'car' scores {score:.2f} in: {TEXTS[position]}"

    vectors = WordVectors(dim=2, min_count=2).fit(TEXTS)
    [(nearest, _)] = vectors.similar("bread", n=1)
    yield f"The word nearest to 'bread' is {nearest!r}."
