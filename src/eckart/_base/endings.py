"""The endings that each kind of output may have, so that a file is what its name says."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from eckart._base.errors import InputError

if TYPE_CHECKING:  # a command's help needs this module, and not the libraries behind that one
    from eckart._base.files import PathLike

PACKERS = (".gz", ".bz2", ".xz", ".zst")

# These promise no format. Nor does a number or a date, as in "scores.2" or "noise_0.05".
NEUTRAL = ("", ".", ".txt", ".dat", ".data", ".out", ".tmp", ".temp", ".new", ".bak")
NUMBERED = re.compile(r"\.v?\d[\d_-]*")


class Ending(NamedTuple):
    """What a file's name asks for."""

    format: str
    """One of the kind's endings, such as ".csv"."""
    packer: str = ""
    """One of `PACKERS`, or nothing."""


class Kind(NamedTuple):
    """A kind of output, and the endings of the formats that it can be written in."""

    noun: str
    endings: tuple[str, ...]
    synonyms: tuple[str, ...] = ()
    """Further endings that are taken, and not offered."""
    packable: tuple[str, ...] = ()
    """The endings that one of `PACKERS` may follow."""
    takes_neutral: bool = True
    """Whether a name that promises no format gets the first one."""

    def ending_of(self, path: PathLike) -> Ending:
        """Read a file's name, and refuse it if it promises what cannot be written."""
        name = Path(Path(path).name.lower())
        packer = name.suffix if name.suffix in PACKERS else ""
        ending = Path(name.stem).suffix if packer else name.suffix
        is_neutral = ending in NEUTRAL or NUMBERED.fullmatch(ending)
        chosen = self.endings[0] if is_neutral and self.takes_neutral else ending
        allowed = self.packable if packer else self.endings + self.synonyms
        if chosen in allowed:
            return Ending(chosen, packer)
        problem = f"as {ending}{packer}" if ending or packer else "without an ending"
        raise InputError(f"Cannot write {self.noun} {problem}: {path}. {self._advice()}")

    def _advice(self) -> str:
        advice = f"End its name in {_one_of(self.endings)}."
        if self.packable:
            offered = tuple(ending for ending in self.endings if ending in self.packable)
            advice += f" {_one_of(PACKERS)} may follow {_one_of(offered)}."
        return advice


def _one_of(endings: tuple[str, ...]) -> str:
    *others, last = endings
    return f"{', '.join(others)} or {last}" if others else last


TABLE = Kind(
    "a table",
    (".csv", ".tsv", ".xlsx", ".parquet", ".npy"),
    synonyms=(".tab", ".pq"),
    packable=(".csv", ".tsv", ".tab", ".npy"),
)
TABLE_OR_FACTORS = TABLE._replace(endings=(*TABLE.endings, ".npz"))
ARCHIVE = Kind("a model or factors", (".npz",), synonyms=(".model", ".bin", ".eckart"))
WORD2VEC = Kind(
    "word vectors",
    (".txt", ".vec", ".bin"),
    synonyms=(".w2v", ".word2vec", ".emb", ".vectors"),
    packable=(".txt", ".vec", ".bin", ".w2v", ".word2vec", ".emb", ".vectors"),
)
WORKBOOK = Kind("a workbook", (".xlsx",), takes_neutral=False)
PAGE = Kind("a page", (".html",), synonyms=(".htm",))
FIGURE = Kind("a figure", (".png", ".svg", ".pdf"), takes_neutral=False)
EXPLANATION = PAGE._replace(noun="an explanation", endings=(".html", ".gif", *FIGURE.endings))
ECK = Kind("a compressed image", (".eck",), synonyms=(".bin",))
PICTURE = Kind(
    "an image",
    (".png", ".tif", ".webp", ".jpg", ".bmp", ".ppm", ".pgm"),
    synonyms=(".tiff", ".jpeg"),
    takes_neutral=False,
)
SHEET = Kind(
    "a sheet of ranks",
    (".png", ".jpg", ".webp", ".pdf", ".svg", ".gif"),
    synonyms=(".jpeg",),
    takes_neutral=False,
)
