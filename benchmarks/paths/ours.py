"""eckart's side of each job: first its calls, then its commands.

A row of the table pairs a step here with the step of the same name in `theirs`.
"""

from __future__ import annotations

from copy import copy
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from scipy import io
from scipy.sparse import csr_array

import eckart
from benchmarks.paths.clock import Clock


def in_batches(estimator: Any, A: np.ndarray) -> None:
    """Fit an estimator to a tenth of the rows at a time."""
    for batch in np.array_split(A, 10):
        estimator.partial_fit(batch)


def sparse(clock: Clock, A: csr_array) -> None:
    clock.call("svd, rank 30", eckart.svd, A, 30)
    model = eckart.TruncatedSVD(30)
    clock.call("TruncatedSVD.fit_transform", model.fit_transform, A)
    clock.call("TruncatedSVD.transform", model.transform, A)

    io.mmwrite("matrix.mtx", A)
    clock.eckart("svd of Matrix Market", "svd matrix.mtx --rank 30 -o out.npz")


def dense(clock: Clock, A: np.ndarray) -> None:
    clock.call("svd, rank 30", eckart.svd, A, 30)
    clock.call("PCA(0.7).fit", eckart.PCA(0.7).fit, A)
    clock.call("denoise", lambda: eckart.denoise(A).reconstruct())

    np.save("matrix.npy", A)
    clock.eckart("svd of .npy", "svd matrix.npy --rank 30 -o out.npz")


def square(clock: Clock, A: np.ndarray) -> None:
    clock.call("the whole svd", eckart.svd, A)
    clock.call("explain", lambda: eckart.explain(A).save("page.html"))

    np.save("matrix.npy", A)
    clock.eckart("explain", "explain matrix.npy -o page.html")


def tall(clock: Clock, A: np.ndarray) -> None:
    result = clock.call("svd, rank 20, centred", eckart.svd, A, 20, center=True)
    clock.call("update with a tenth", result.update, A[: len(A) // 10])

    model = eckart.PCA(20)
    clock.call("PCA.fit", model.fit, A)
    clock.call("PCA.fit_transform", model.fit_transform, A)
    clock.call("PCA.transform", model.transform, A)
    clock.call("PCA.partial_fit, ten times", lambda: in_batches(eckart.PCA(20), A))


def table(clock: Clock, frame: pd.DataFrame) -> None:
    clock.call("reduce", eckart.reduce, frame, 10)

    frame.to_csv("table.csv")
    clock.eckart("reduce", "reduce table.csv --rank 10 -o scores.csv --model model.npz")
    clock.eckart("apply", "apply model.npz table.csv -o scores.csv")
    clock.eckart("reduce with a report", "reduce table.csv --report report.html")
    clock.eckart("denoise", "denoise table.csv -o clean.csv")


def wide(clock: Clock, frame: pd.DataFrame) -> None:
    clock.call("reduce", eckart.reduce, frame, 10)

    frame.to_csv("table.csv")
    clock.eckart("reduce", "reduce table.csv --rank 10 -o scores.csv --model model.npz")


def gaps(clock: Clock, frame: pd.DataFrame) -> None:
    clock.call("complete", lambda: eckart.complete(frame).reconstruct())

    frame.to_csv("table.csv")
    clock.eckart("complete", "complete table.csv -o filled.csv")


def photograph(clock: Clock, pixels: np.ndarray) -> None:
    clock.call("approximate, rank 30", eckart.image.approximate, pixels, 30)
    data = clock.call("compress", eckart.image.compress, pixels, 34)
    clock.call("decompress", eckart.image.decompress, data)

    Image.fromarray(pixels).save("photo.png", compress_level=1)
    clock.eckart("compress", "image compress photo.png --psnr 34 -o photo.eck")
    clock.eckart("decompress", "image decompress photo.eck -o restored.png")
    clock.eckart("ranks", "image ranks photo.png -o ranks.png")
    clock.eckart("explain", "explain photo.png -o page.html")


def noisy(clock: Clock, pixels: np.ndarray) -> None:
    clock.call("denoise", eckart.image.denoise, pixels, 20)

    Image.fromarray(pixels).save("photo.png", compress_level=1)
    clock.eckart("denoise", "image denoise photo.png --sigma 20 -o clean.png")


def ratings(clock: Clock, log: pd.DataFrame) -> None:
    clock.call("fit a ranking", eckart.Recommender().fit, log.user, log.item)
    model = clock.call("fit ratings", eckart.Recommender().fit, log.user, log.item, log.rating)
    clock.call("predict a tenth", model.predict, log.user[::10], log.item[::10])
    clock.call("recommend to all", model.recommend)
    clock.call("recommend to one", model.recommend, [7])
    clock.call("recommend to a new user", model.recommend_for, {1: 5, 2: 4, 3: 5})
    clock.call("similar", model.similar, 3)
    clock.call("concepts", model.concepts, 10)
    clock.call("evaluate", eckart.Recommender.evaluate, log)

    log.to_csv("log.csv", index=False)
    clock.eckart("fit ratings", "ratings fit log.csv -o model.npz")
    clock.eckart("recommend to one", "ratings recommend model.npz 7")
    clock.eckart("recommend to all", "ratings recommend model.npz -o lists.csv")
    clock.eckart("predict one", "ratings predict model.npz 7 3")
    clock.eckart("similar", "ratings similar model.npz 3")
    clock.eckart("concepts", "ratings concepts model.npz")
    clock.eckart("evaluate", "ratings evaluate log.csv")


def texts(clock: Clock, lines: list[str]) -> None:
    word = lines[0].split()[0]
    words = clock.call("fit words", eckart.WordVectors(min_count=1).fit, lines)
    clock.call("similar words", words.similar, word)
    clock.call("analogy", words.analogy, *lines[0].split()[:3])
    clock.call("export words", words.export, "vectors.txt")

    index = clock.call("fit documents", eckart.DocumentIndex(100).fit, lines)
    clock.call("search", index.search, lines[0][:30])
    clock.call("similar documents", index.similar, 0)
    clock.call("topics", index.topics)
    clock.call("add a tenth", lambda: copy(index).add(lines[::10]))

    Path("new.txt").write_text("\n".join(lines[::10]))
    Path("corpus.txt").write_text("\n".join(lines))
    clock.eckart("fit words", "words fit corpus.txt --min-count 1 -o words.npz")
    clock.eckart("similar words", f"words similar words.npz {word}")
    clock.eckart("analogy", f"words analogy words.npz {word} {word} {word}")
    clock.eckart("export words", "words export words.npz -o vectors.txt")

    clock.eckart("fit documents", "documents fit corpus.txt --rank 100 -o index.npz")
    clock.eckart("search", f"documents search index.npz {word}")
    clock.eckart("similar documents", "documents similar index.npz 0")
    clock.eckart("topics", "documents topics index.npz")
    clock.eckart("add a tenth", "documents add index.npz new.txt -o larger.npz")
