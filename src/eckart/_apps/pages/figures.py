"""A Matplotlib figure as SVG inside a page, or as a file."""

import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eckart._base import endings
from eckart._base.files import PathLike, whole_file
from eckart._base.types import Array

type Drawing = Callable[..., object]
"""A function that draws into the axes that it is given as ``ax=``."""

SVG_DPI = 72  # at this resolution, Matplotlib's pixels are the SVG's own units
FILE_DPI = 130
MAX_NAME_LENGTH = 200  # of a point, in characters

_SOFT_INK = "#59626b"
_STYLE = {
    "svg.fonttype": "none",  # text stays text, so that the browser's fonts draw any script
    "svg.hashsalt": "eckart",  # the ids are then the same in every run
    "pdf.fonttype": 42,  # TrueType, since journals refuse the default kind of font
    "font.size": 9.5,
    "figure.dpi": SVG_DPI,
    "axes.edgecolor": _SOFT_INK,
    "xtick.color": _SOFT_INK,
    "ytick.color": _SOFT_INK,
}
_NO_METADATA = {"Creator": None, "Date": None, "Format": None, "Type": None}
_NAMED_CIRCLE = Markup('<circle cx="{:.1f}" cy="{:.1f}" r="5"><title>{}</title></circle>')


class Points(NamedTuple):
    """Places in a plot, in its data's units, that show their names when the pointer is near."""

    places: Array
    names: Sequence[str]


def save_figure(
    draw: Drawing, inches: tuple[float, float], path: PathLike, dpi: int = FILE_DPI
) -> None:
    """Save a drawing in the format that the file's name ends in."""
    file_format = endings.FIGURE.ending_of(path).format.removeprefix(".")
    with whole_file(path) as file, _styled_figure(inches) as figure:
        draw(ax=figure.add_subplot())
        figure.savefig(file, format=file_format, dpi=dpi)


def as_svg(draw: Drawing, inches: tuple[float, float], points: Points | None = None) -> Markup:
    """Turn a drawing into an ``<svg>`` element, with a layer for the names of any ``points``."""
    document = io.StringIO()
    with _styled_figure(inches) as figure:
        ax = figure.add_subplot()
        draw(ax=ax)
        figure.savefig(document, format="svg", metadata=_NO_METADATA)
    element = _unclosed_element(document.getvalue())
    if points is not None:
        element += _names_layer(ax, points, height=SVG_DPI * inches[1])
    return element + Markup("</svg>")


@contextmanager
def _styled_figure(inches: tuple[float, float]) -> Iterator[Figure]:
    """Give a new figure, while the pages' style holds in place of the user's own."""
    # Matplotlib warns of glyphs that its own font lacks, and of names that crowd the layout.
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings(action="ignore"):
        yield Figure(inches, layout="constrained")


def _unclosed_element(document: str) -> Markup:
    """Cut an SVG document down to its ``<svg>`` element, without the closing tag."""
    svg = document[document.index("<svg") : document.rindex("</svg>")]
    # Inline SVG needs no namespaces, and its style sheet would apply to the whole page.
    svg = re.sub(r' xmlns(:xlink)?="[^"]*"', "", svg, count=2)
    svg = re.sub(r"<style.*?</style>", "", svg, count=1, flags=re.DOTALL)
    return Markup(svg)


def _names_layer(ax: Axes, points: Points, height: float) -> Markup:
    """Make a circle with a title over each point, for hover.js."""
    pixels = ax.transData.transform(points.places)
    circles = [
        _NAMED_CIRCLE.format(x, height - y, name[:MAX_NAME_LENGTH])  # an SVG's y runs downwards
        for (x, y), name in zip(pixels, points.names, strict=True)
    ]
    return Markup('<g class="points">{}</g>').format(Markup().join(circles))
