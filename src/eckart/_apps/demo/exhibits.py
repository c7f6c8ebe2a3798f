"""What a part of the tour produces: lines of text, and things to see on the page."""

import base64
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple


class Exhibit(NamedTuple):
    """Something that only the page can show: another page, or a JPEG in Base64."""

    page: str = ""
    jpeg: str = ""


type Part = Iterator[str | Exhibit]
"""A part's title, and then its lines and exhibits, each as soon as it has been computed."""


def page_exhibit(save: Callable[[Path], object]) -> Exhibit:
    """Make an exhibit of the page that ``save`` writes."""
    return Exhibit(page=_saved_bytes(save, "page.html").decode())


def jpeg_exhibit(save: Callable[[Path], object]) -> Exhibit:
    """Make an exhibit of the picture that ``save`` writes."""
    picture = _saved_bytes(save, "picture.jpg")
    return Exhibit(jpeg=base64.b64encode(picture).decode())


def _saved_bytes(save: Callable[[Path], object], name: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        save(path)
        return path.read_bytes()


def number_list(values: Iterable[float]) -> str:
    return ", ".join(f"{value:.4f}" for value in values)
