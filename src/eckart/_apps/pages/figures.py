"""A Matplotlib figure as SVG inside a page, or as a file."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.style
from markupsafe import Markup
from matplotlib.figure import Figure

from eckart._base.errors import InputError
from eckart._base.files import PathLike, whole_file
from eckart._base.types import Array

# Text stays text, so that the browser's fonts draw any script.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "eckart", "font.size": 9.5, "figure.dpi": 72}
_STYLE |= dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color"), "#59626b")
_POINT = Markup('<circle cx="{:.1f}" cy="{:.1f}" r="5"><title>{}</title></circle>')


class Points(NamedTuple):
    """What shows a name when the pointer is near."""

    places: Array
    names: Sequence[str]


def _drawn(draw: Callable[..., Any], inches: tuple[float, float], file: Any, **saving: Any) -> Any:
    # Matplotlib warns of glyphs that its own font lacks, and of names that crowd the layout.
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings(action="ignore"):
        figure = Figure(inches, layout="constrained")
        draw(ax=(ax := figure.add_subplot()))
        figure.savefig(file, **saving)
    return ax


def save_figure(draw: Callable[..., Any], inches: tuple[float, float], path: PathLike) -> None:
    if (kind := Path(path).suffix.lower()[1:]) not in ("png", "svg", "pdf"):
        raise InputError(f"Cannot write {path}. End its name in .png, .svg or .pdf.")
    with whole_file(path) as file:
        _drawn(draw, inches, file, format=kind, dpi=130)


def as_svg(
    draw: Callable[..., Any], inches: tuple[float, float], points: Points | None = None
) -> Markup:
    """``draw`` takes ``ax=``."""
    text, anonymous = io.StringIO(), dict.fromkeys(("Creator", "Date", "Format", "Type"))
    ax = _drawn(draw, inches, text, format="svg", metadata=anonymous)
    svg = text.getvalue()
    svg = svg[svg.index("<svg") : svg.rindex("</svg>")]
    # Inline SVG needs no namespaces, and its style sheet would apply to the whole page.
    svg = re.sub(r' xmlns(:xlink)?="[^"]*"', "", svg, count=2)
    svg = re.sub(r"<style.*?</style>", "", svg, count=1, flags=re.DOTALL)
    named = Markup()
    if points is not None:
        places = zip(ax.transData.transform(points.places), points.names, strict=True)
        circles = (_POINT.format(x, 72 * inches[1] - y, name[:200]) for (x, y), name in places)
        named = Markup('<g class="points">{}</g>').format(Markup().join(circles))
    return Markup(svg) + named + Markup("</svg>")
