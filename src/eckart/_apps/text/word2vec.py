"""Writing word vectors in word2vec's two formats, which gensim and many others read."""

from typing import BinaryIO

from eckart._base.progress import tracked
from eckart._base.types import Array


def write_word2vec(file: BinaryIO, words: list[str], vectors: Array, *, binary: bool) -> None:
    """Write a line with the shape, and then each word with its numbers, as bytes or as text."""
    word_count, dim = vectors.shape
    text_layout = " ".join(["%.8g"] * dim)
    entries = zip(words, vectors.astype("<f4"), strict=True)
    file.write(f"{word_count} {dim}\n".encode())
    for word, vector in tracked("writing", entries, word_count):
        numbers = vector.tobytes() if binary else (text_layout % tuple(vector.tolist())).encode()
        file.write(_as_one_field(word) + b" " + numbers + b"\n")


def _as_one_field(word: str) -> bytes:
    """Replace the spaces that a user's tokeniser may leave in a word, since they end a field."""
    joined = "_".join(word.split()) or "_"
    return joined.encode(errors="replace")
