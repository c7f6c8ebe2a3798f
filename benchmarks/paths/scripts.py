"""What a user would write in eckart's place.

``python scripts.py NAME`` runs one of the commands at the end, on files in the current folder. Its
time and memory are the whole process's. So each function imports only what it needs, as a script
does, and keeps no large array under a name for longer than it needs it.
"""

import pickle
import sys
from pathlib import Path

import numpy as np

MODEL = Path("model.pickle")


# The methods, which are also timed as calls.


def propack(A, rank):
    """Find the leading factors, with a loose tolerance."""
    from scipy.sparse.linalg import svds

    return svds(A, rank, solver="propack", tol=0.03, maxiter=1000, rng=0)


def truncated(A, rank):
    """Approximate a matrix at a rank."""
    from sklearn.utils.extmath import randomized_svd

    U, s, Vt = randomized_svd(A, rank, random_state=0)
    return U * s @ Vt


def imputed(A):
    """Fill the gaps with column means, and then again and again from a truncated SVD."""
    gaps = np.isnan(A)
    rank = min(40, A.shape[1] // 3) + 1  # the patterns of `data.measurements`, and its means
    filled = np.where(gaps, np.nanmean(A, axis=0), A)
    for _ in range(20):
        np.copyto(filled, truncated(filled, rank), where=gaps)
    return filled


def pipeline(frame):
    """Fit a PCA of the standardised columns, and return it with the scores."""
    from sklearn.decomposition import PCA
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    model = make_pipeline(StandardScaler(), PCA(10))
    return model, model.fit_transform(frame)


def low_rank_picture(pixels, rank):
    """Approximate each channel at a rank."""
    planes = [truncated(plane.astype(float), rank) for plane in pixels.transpose(2, 0, 1)]
    return np.dstack(planes).round().clip(0, 255).astype(np.uint8)


def als(log):
    """Fit alternating least squares, and return the model with the matrix of choices."""
    from implicit.als import AlternatingLeastSquares
    from scipy import sparse
    from threadpoolctl import threadpool_limits

    seen = sparse.csr_matrix((np.ones(len(log), np.float32), (log.user, log.item)))
    with threadpool_limits(1, "blas"):  # as implicit asks
        model = AlternatingLeastSquares(factors=64, regularization=20, alpha=2, random_state=0)
        model.fit(seen, show_progress=False)
    return model, seen


def funk(log):
    """Fit Funk's factorisation of the ratings."""
    import surprise

    trainset = surprise.Dataset.load_from_df(log, surprise.Reader()).build_full_trainset()
    return surprise.SVD(random_state=0).fit(trainset)


def word2vec(lines):
    """Fit word vectors by gensim's default method, CBOW."""
    from gensim.models import Word2Vec

    return Word2Vec([line.lower().split() for line in lines], min_count=1).wv


def lsa(lines):
    """Fit a latent semantic analysis, and return it with the documents' unit vectors."""
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import Normalizer

    model = make_pipeline(TfidfVectorizer(dtype=np.float32), TruncatedSVD(100), Normalizer())
    return model, model.fit_transform(lines)


def nearest(model, vectors, query):
    """Find the ten documents that are nearest to a query."""
    [direction] = model.transform([query])
    cosines = vectors @ direction
    return np.argpartition(cosines, -10)[-10:]


# The files that the commands read and write.


def _read_table():
    import pandas

    return pandas.read_csv("table.csv", index_col=0)


def _write_table(values, index):
    import pandas

    pandas.DataFrame(values, index).to_csv("out.csv")


def _save_model(model):
    MODEL.write_bytes(pickle.dumps(model))


def _load_model():
    return pickle.loads(MODEL.read_bytes())


def _open_picture(name="photo.png"):
    from PIL import Image

    return Image.open(name)


def _read_channels():
    return np.asarray(_open_picture(), float).transpose(2, 0, 1)


def _load_als():
    from implicit.cpu.als import AlternatingLeastSquares
    from scipy.sparse import load_npz

    return AlternatingLeastSquares.load("als.npz"), load_npz("seen.npz")


def _read_corpus():
    return Path("corpus.txt").read_text().splitlines()


# The commands.


def svd_of_market():
    from scipy.io import mmread

    factors = propack(mmread("matrix.mtx", spmatrix=False).tocsr(), 30)
    np.savez("out.npz", *factors)


def svd_of_npy():
    factors = propack(np.load("matrix.npy"), 30)
    np.savez("out.npz", *factors)


def reduce():
    frame = _read_table()
    model, scores = pipeline(frame)
    _write_table(scores, frame.index)
    _save_model(model)


def apply():
    model = _load_model()
    frame = _read_table()
    _write_table(model.transform(frame), frame.index)


def report():
    from matplotlib.figure import Figure

    model, scores = pipeline(_read_table())
    figure = Figure()
    spectrum, points = figure.subplots(1, 2)
    spectrum.plot(model[-1].explained_variance_ratio_)
    points.scatter(scores[:3000, 0], scores[:3000, 1])
    figure.savefig("report.svg")


def denoise():
    frame = _read_table()
    _write_table(truncated(frame.to_numpy(), 10), frame.index)


def complete():
    frame = _read_table()
    _write_table(imputed(frame.to_numpy()), frame.index)


def to_avif():
    _open_picture().save("photo.avif")


def from_avif():
    _open_picture("photo.avif").save("restored.png")


def ranks():
    from matplotlib.figure import Figure

    U, s, Vt = np.linalg.svd(_read_channels(), full_matrices=False)

    def picture_at(k):
        picture = np.dstack(U[..., :k] * s[:, None, :k] @ Vt[:, :k])
        return picture.clip(0, 255)

    figure = Figure((13, 8), dpi=130)
    *panels, curve = figure.subplots(2, 3).ravel()
    for panel, rank in zip(panels, (1, 5, 20, 50, 100), strict=True):
        panel.imshow(picture_at(rank).astype(np.uint8))
    curve.plot(s.sum(axis=0).cumsum())
    figure.savefig("ranks.png")


def denoise_image():
    import bm3d
    from PIL import Image

    clean = bm3d.bm3d_rgb(np.asarray(_open_picture()) / 255, 20 / 255)
    pixels = (255 * clean).round().clip(0, 255).astype(np.uint8)
    Image.fromarray(pixels).save("clean.png")


def fit_ratings():
    import pandas

    model = funk(pandas.read_csv("log.csv"))
    _save_model(model)


def recommend_to_one():
    model, seen = _load_als()
    print(model.recommend(7, seen[7]))


def recommend_to_all():
    import pandas

    model, seen = _load_als()
    users = np.arange(seen.shape[0])
    items, scores = model.recommend(users, seen)
    lists = {"user": users.repeat(10), "item": items.ravel(), "score": scores.ravel()}
    pandas.DataFrame(lists).to_csv("lists.csv")


def fit_words():
    _save_model(word2vec(_read_corpus()))


def similar_words():
    words = _load_model()
    print(words.most_similar(words.index_to_key[0]))


def fit_documents():
    _save_model(lsa(_read_corpus()))


def search():
    model, vectors = _load_model()
    print(nearest(model, vectors, "rs rt"))


if __name__ == "__main__":
    command = globals()[sys.argv[1]]
    command()
