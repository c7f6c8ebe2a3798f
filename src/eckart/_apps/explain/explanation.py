"""Choosing the sections that suit a matrix, and showing them."""

from __future__ import annotations

import html
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from eckart._apps.explain import by_hand, geometry, layers, projection
from eckart._apps.explain.steps import Section, side_by_side
from eckart._apps.explain.subject import Subject, read_subject
from eckart._base.errors import InputError, printable
from eckart._base.files import PathLike, require_writable, whole_file

NEEDS = {
    "geometry": "a 2 x 2 matrix",
    "hand": f"at most {by_hand.MAX_SIDE} rows and columns",
    "projection": "two columns and at least three rows",
    "layers": "any matrix",
}
FIGURES = "gif", "png", "svg", "pdf"


class Explanation:
    """Prints as steps, shows as a page in a notebook, and saves as one."""

    def __init__(self, subject: Subject, sections: dict[str, Section], source: Any) -> None:
        self.title, self.notes, self.sections = subject.title, subject.notes, sections
        self._matrix = subject.planes[0]
        self._source = Path(source) if isinstance(source, str | Path) else None

    def __repr__(self) -> str:
        lines = [printable(self.title)]
        for title, steps, _ in self.sections.values():
            lines += ["", title, "-" * len(title)]
            for text, matrices in steps:
                lines += text.splitlines() if "\n" in text else textwrap.wrap(text, 110)
                if matrices:
                    lines += [*(f"  {line}" for line in side_by_side(matrices)), ""]
        return "\n".join(lines).replace("\n\n\n", "\n\n").rstrip()

    def _page(self) -> dict[str, Any]:
        data = {name: section.data for name, section in self.sections.items()}
        return {"title": self.title, "notes": self.notes, "sections": self.sections, "data": data}

    def _repr_html_(self) -> str:
        from eckart._apps.pages.frame import render

        # A frame keeps the page's styles and ids apart from the notebook's, and from other cells'.
        page = html.escape(render("explain.html", **self._page()))
        style = "width: 100%; height: 46rem; border: 0"
        frame = f'<iframe title="The SVD" sandbox="allow-scripts" style="{style}"'
        return f'{frame} srcdoc="{page}"></iframe>'

    def save(self, path: PathLike) -> None:
        """One offline page. For a 2 x 2 matrix, ``.gif`` saves the animation, and ``.png``,
        ``.svg`` or ``.pdf`` its four stages."""
        from eckart._apps.pages.frame import write_page

        require_writable(path, self._source)
        if (kind := Path(path).suffix.lower()[1:]) not in FIGURES:
            write_page(path, "explain.html", **self._page())
        elif self._matrix.shape != (2, 2):
            raise InputError(
                f"A .{kind} shows the geometry, which needs {NEEDS['geometry']}. Save .html."
            )
        else:
            with whole_file(path) as file:
                geometry.save_figure(self._matrix.astype(float), file, kind)


def explain(
    A: Any, *, sections: str | Sequence[str] | None = None, center: bool = False
) -> Explanation:
    """What the SVD does to ``A``: a matrix, one typed as ``"3 0; 4 5"``, a file, or a picture.

    Parameters
    ----------
    sections
        Of "geometry", "hand", "layers" and "projection". By default, all that suit the matrix.
    center
        Subtract the column means first, so that the best axis passes through the points' middle.
    """
    subject = read_subject(A)
    if center and subject.is_picture:
        raise InputError("A picture cannot be centred. Leave out center.")
    if center:
        subject = subject._replace(planes=[subject.planes[0] - subject.planes[0].mean(axis=0)])
        subject.notes.append("Each column's mean was subtracted first.")
    M, plain = subject.planes[0], len(subject.planes) == 1
    suits = {
        "geometry": plain and M.shape == (2, 2),
        "hand": plain and max(M.shape) <= by_hand.MAX_SIDE,
        "layers": True,
        "projection": plain and M.shape[1] == 2 < len(M),
    }
    if sections is None:
        sections = [name for name in NEEDS if suits[name]]
        if not suits["hand"] and not subject.is_picture:
            subject.notes.append(f"The working by hand is left out: it needs {NEEDS['hand']}.")
    sections = [sections] if isinstance(sections, str) else sections
    for name in sections:
        if name not in NEEDS:
            raise InputError(f"There is no section {name!r}. Choose from {', '.join(NEEDS)}.")
        if not suits[name]:
            size = f"{len(M):,} x {M.shape[1]:,}{' in colour' * (not plain)}"
            raise InputError(
                f"The section {name!r} needs {NEEDS[name]}, and this is {size}. Try 'layers'."
            )
    makers = {
        "geometry": geometry.section,
        "hand": by_hand.section,
        "projection": projection.section,
    }
    made = {
        name: layers.section(subject) if name == "layers" else makers[name](M.astype(float))
        for name in NEEDS
        if name in sections
    }
    return Explanation(subject, made, A)
