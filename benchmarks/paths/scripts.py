"""What a user would write in eckart's place. Each imports only what it needs, as a script does."""

import pickle
import sys
from pathlib import Path

import numpy as np


def propack(A, rank):
    from scipy.sparse.linalg import svds

    return svds(A, rank, solver="propack", tol=0.03, maxiter=1000, rng=0)


def truncated(A, rank):
    from sklearn.utils.extmath import randomized_svd

    U, s, Vt = randomized_svd(A, rank, random_state=0)
    return U * s @ Vt


def imputed(A):
    gaps, rank = np.isnan(A), min(40, A.shape[1] // 3) + 1
    filled = np.where(gaps, np.nanmean(A, axis=0), A)
    for _ in range(20):
        np.copyto(filled, truncated(filled, rank), where=gaps)
    return filled


def pipeline(frame):
    from sklearn.decomposition import PCA
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    model = make_pipeline(StandardScaler(), PCA(10))
    return model, model.fit_transform(frame)


def low_rank_picture(pixels, rank):
    planes = [truncated(plane.astype(float), rank) for plane in pixels.transpose(2, 0, 1)]
    return np.dstack(planes).round().clip(0, 255).astype(np.uint8)


def als(log):
    from implicit.als import AlternatingLeastSquares
    from scipy import sparse
    from threadpoolctl import threadpool_limits

    B = sparse.csr_matrix((np.ones(len(log), np.float32), (log.user, log.item)))
    with threadpool_limits(1, "blas"):  # as implicit asks
        model = AlternatingLeastSquares(64, 20, 2, random_state=0)
        model.fit(B, show_progress=False)
    return model, B


def funk(log):
    import surprise

    rows = surprise.Dataset.load_from_df(log, surprise.Reader()).build_full_trainset()
    return surprise.SVD(random_state=0).fit(rows)


def word2vec(lines):
    from gensim.models import Word2Vec

    return Word2Vec([line.lower().split() for line in lines], min_count=1).wv


def lsa(lines):
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import Normalizer

    model = make_pipeline(TfidfVectorizer(dtype=np.float32), TruncatedSVD(100), Normalizer())
    return model, model.fit_transform(lines)


def nearest(model, vectors, query):
    return np.argpartition(vectors @ model.transform([query])[0], -10)[-10:]


def _table():
    import pandas

    return pandas.read_csv("table.csv", index_col=0)


def _write(values, like):
    type(like)(values, like.index).to_csv("out.csv")


def _dump(model):
    Path("model.pickle").write_bytes(pickle.dumps(model))


def _load():
    return pickle.loads(Path("model.pickle").read_bytes())


def _picture(name="photo.png"):
    from PIL import Image

    return Image.open(name)


def _als():
    from implicit.cpu.als import AlternatingLeastSquares
    from scipy.sparse import load_npz

    return AlternatingLeastSquares.load("als.npz"), load_npz("seen.npz")


def _lines():
    return Path("corpus.txt").read_text().splitlines()


def svd_of_market():
    from scipy.io import mmread

    np.savez("out.npz", *propack(mmread("matrix.mtx", spmatrix=False).tocsr(), 30))


def svd_of_npy():
    np.savez("out.npz", *propack(np.load("matrix.npy"), 30))


def reduce():
    model, scores = pipeline(frame := _table())
    _write(scores, frame)
    _dump(model)


def apply():
    _write(_load().transform(frame := _table()), frame)


def report():
    from matplotlib.figure import Figure

    model, scores = pipeline(_table())
    spectrum, points = (figure := Figure()).subplots(1, 2)
    spectrum.plot(model[-1].explained_variance_ratio_)
    points.scatter(*scores[:3000, :2].T)
    figure.savefig("report.svg")


def denoise():
    _write(truncated((frame := _table()).to_numpy(), 10), frame)


def complete():
    _write(imputed((frame := _table()).to_numpy()), frame)


def to_avif():
    _picture().save("photo.avif")


def from_avif():
    _picture("photo.avif").save("restored.png")


def ranks():
    from matplotlib.figure import Figure

    U, s, Vt = np.linalg.svd(np.asarray(_picture(), float).transpose(2, 0, 1), False)
    axes = (figure := Figure((13, 8), dpi=130)).subplots(2, 3).ravel()
    for ax, k in zip(axes, (1, 5, 20, 50, 100), strict=False):
        ax.imshow(np.dstack(U[..., :k] * s[:, None, :k] @ Vt[:, :k]).clip(0, 255).astype(np.uint8))
    axes[-1].plot(s.sum(axis=0).cumsum())
    figure.savefig("ranks.png")


def denoise_image():
    import bm3d
    from PIL import Image

    clean = bm3d.bm3d_rgb(np.asarray(_picture()) / 255, 20 / 255)
    Image.fromarray((255 * clean).round().clip(0, 255).astype(np.uint8)).save("clean.png")


def fit_ratings():
    import pandas

    _dump(funk(pandas.read_csv("log.csv")))


def recommend_to_one():
    model, B = _als()
    print(model.recommend(7, B[7]))


def recommend_to_all():
    import pandas

    model, B = _als()
    items, scores = model.recommend(users := np.arange(B.shape[0]), B)
    lists = {"user": users.repeat(10), "item": items.ravel(), "score": scores.ravel()}
    pandas.DataFrame(lists).to_csv("lists.csv")


def fit_words():
    _dump(word2vec(_lines()))


def similar_words():
    words = _load()
    print(words.most_similar(words.index_to_key[0]))


def fit_documents():
    _dump(lsa(_lines()))


def search():
    print(nearest(*_load(), "rs rt"))


if __name__ == "__main__":
    globals()[sys.argv[1]]()
