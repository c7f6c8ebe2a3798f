"""The peers' side of each job, with their default settings unless one is named."""

from __future__ import annotations

import io
from pathlib import Path

import numpy as np
import pandas as pd
import scipy
from PIL import Image
from scipy.sparse import csr_array
from sklearn.decomposition import PCA, IncrementalPCA, TruncatedSVD

from benchmarks import gensim_peer
from benchmarks.paths import scripts
from benchmarks.paths.clock import Clock
from benchmarks.paths.ours import in_batches


def sparse(clock: Clock, A: csr_array) -> None:
    clock.of("PROPACK").call("svd, rank 30", scripts.propack, A, 30)
    sklearn = clock.of("scikit-learn")
    model = TruncatedSVD(30)
    sklearn.call("TruncatedSVD.fit_transform", model.fit_transform, A)
    sklearn.call("TruncatedSVD.transform", model.transform, A)

    scipy.io.mmwrite("matrix.mtx", A)
    clock.of("mmread, PROPACK").script("svd of Matrix Market", "svd_of_market")


def dense(clock: Clock, A: np.ndarray) -> None:
    clock.of("PROPACK").call("svd, rank 30", scripts.propack, A, 30)
    clock.of("scikit-learn").call("PCA(0.7).fit", PCA(0.7).fit, A)
    clock.of("randomized_svd, given the rank").call("denoise", scripts.truncated, A, 40)

    np.save("matrix.npy", A)
    clock.of("PROPACK").script("svd of .npy", "svd_of_npy")


def square(clock: Clock, A: np.ndarray) -> None:
    clock.of("NumPy").call("the whole svd", np.linalg.svd, A, full_matrices=False)


def tall(clock: Clock, A: np.ndarray) -> None:
    clock.of("scikit-learn's PCA").call("svd, rank 20, centred", lambda: PCA(20).fit_transform(A))
    incremental = clock.of("IncrementalPCA")
    started = IncrementalPCA(20).partial_fit(A[:1000])
    incremental.call("update with a tenth", lambda: started.partial_fit(A[: len(A) // 10]))

    sklearn = clock.of("scikit-learn")
    model = PCA(20)
    sklearn.call("PCA.fit", model.fit, A)
    sklearn.call("PCA.fit_transform", model.fit_transform, A)
    sklearn.call("PCA.transform", model.transform, A)
    incremental.call("PCA.partial_fit, ten times", lambda: in_batches(IncrementalPCA(20), A))


def wide(clock: Clock, frame: pd.DataFrame) -> None:
    clock.of("StandardScaler, PCA").call("reduce", scripts.pipeline, frame)

    frame.to_csv("table.csv")
    clock.of("pandas, scikit-learn").script("reduce", "reduce")


def table(clock: Clock, frame: pd.DataFrame) -> None:
    wide(clock, frame)
    clock.of("pandas, scikit-learn").script("apply", "apply")
    clock.of("scikit-learn, Matplotlib").script("reduce with a report", "report")
    clock.of("pandas, randomized_svd").script("denoise", "denoise")


def gaps(clock: Clock, frame: pd.DataFrame) -> None:
    clock.of("20 rounds of randomized_svd").call("complete", scripts.imputed, frame.to_numpy())

    frame.to_csv("table.csv")
    clock.of("pandas, 20 rounds").script("complete", "complete")


def photograph(clock: Clock, pixels: np.ndarray) -> None:
    clock.of("randomized_svd").call("approximate, rank 30", scripts.low_rank_picture, pixels, 30)
    image = Image.fromarray(pixels)
    for feature in ("compress", "decompress"):
        clock.of("an AVIF encode").call(feature, lambda: image.save(io.BytesIO(), "AVIF"))

    image.save("photo.png", compress_level=1)
    clock.of("Pillow, PNG to AVIF").script("compress", "to_avif")
    clock.of("Pillow, AVIF to PNG").script("decompress", "from_avif")
    clock.of("NumPy, Matplotlib").script("ranks", "ranks")


def noisy(clock: Clock, pixels: np.ndarray) -> None:
    import bm3d

    clock.of("BM3D").call("denoise", bm3d.bm3d_rgb, pixels / 255, 20 / 255)

    Image.fromarray(pixels).save("photo.png", compress_level=1)
    clock.of("BM3D").script("denoise", "denoise_image")


def ratings(clock: Clock, log: pd.DataFrame) -> None:
    als, seen = clock.of("implicit's ALS").call("fit a ranking", scripts.als, log)
    model = clock.of("Surprise's SVD").call("fit ratings", scripts.funk, log)
    pairs = log[["user", "item"]][::10].to_numpy().tolist()
    clock.of("Surprise").call("predict a tenth", lambda: [model.predict(*pair) for pair in pairs])

    implicit = clock.of("implicit")
    user_count, item_count = seen.shape
    implicit.call("recommend to all", als.recommend, np.arange(user_count), seen)
    implicit.call("recommend to one", lambda: als.recommend(7, seen[7]))
    newcomer = scipy.sparse.csr_matrix(([1.0] * 3, [1, 2, 3], [0, 3]), (1, item_count), np.float32)
    implicit.call("recommend to a new user", als.recommend, 0, newcomer, recalculate_user=True)
    implicit.call("similar", als.similar_items, 3)
    clock.of("PROPACK").call("concepts", scripts.propack, seen, 10)

    log.to_csv("log.csv", index=False)
    als.save("als.npz")
    scipy.sparse.save_npz("seen.npz", seen, compressed=False)
    clock.of("pandas, Surprise's SVD").script("fit ratings", "fit_ratings")
    implicit.script("recommend to one", "recommend_to_one")
    clock.of("implicit, pandas").script("recommend to all", "recommend_to_all")


def texts(clock: Clock, lines: list[str]) -> None:
    if gensim_peer.is_available():
        clock.add(gensim_peer.in_own_environment(gensim_peer.word_paths, lines))

    lsa = clock.of("TF-IDF, TruncatedSVD")
    sklearn = clock.of("scikit-learn")
    model, vectors = lsa.call("fit documents", scripts.lsa, lines)
    sklearn.call("search", scripts.nearest, model, vectors, lines[0][:30])
    clock.of("NumPy").call("similar documents", lambda: np.argpartition(vectors @ vectors[0], -10))
    sklearn.call("add a tenth", lambda: np.vstack([vectors, model.transform(lines[::10])]))

    Path("corpus.txt").write_text("\n".join(lines))
    lsa.script("fit documents", "fit_documents")
    sklearn.script("search", "search")
