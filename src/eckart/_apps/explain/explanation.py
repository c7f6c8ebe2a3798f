"""Choosing the sections that suit a matrix, and showing them as text or as a page."""

import html
from collections.abc import Sequence
from typing import Any

from eckart._apps.explain import by_hand, geometry, layers, projection
from eckart._apps.explain.steps import Section, ShownMatrix, Step
from eckart._apps.explain.subject import Subject, centred, read_subject
from eckart._apps.explain.text import as_text
from eckart._base import endings
from eckart._base.errors import InputError, printable_lines
from eckart._base.files import PathLike, whole_file
from eckart._base.origins import Origins, origins_of
from eckart._base.public import public
from eckart._base.types import Array
from eckart._io.outputs import require_output

# The sections, in the order in which they are shown, and what each needs.
NEEDS = {
    "geometry": "a 2 x 2 matrix",
    "hand": f"at most {by_hand.MAX_SIDE} rows and columns",
    "projection": "two columns and at least three rows",
    "layers": "any matrix",
}


@public
class Explanation:
    """The SVD of one matrix, step by step, as `explain` returns it.

    It prints as text, shows as an interactive page in a notebook, and saves as such a page.

    Attributes
    ----------
    title : str
        The file's name, or a description of the matrix.
    notes : list of str
        What was decided about the input, and what was left out.
    sections : dict
        The sections by name. Each has a ``title`` and ``steps``; each step has a ``text`` and
        ``matrices``; and each matrix has a ``label`` and its ``cells`` as rows of strings.

    Examples
    --------
    >>> explanation = eckart.explain([[3, 0], [4, 5]])
    >>> list(explanation.sections)
    ['geometry', 'hand', 'layers']
    >>> explanation.sections["hand"].steps[2].text
    'Their square roots are the singular values 6.7082, 2.2361, so the rank is 2.'
    """

    _origins: Sequence[str] = ()

    def __init__(self, subject: Subject, sections: dict[str, Section], origins: Origins) -> None:
        self.title = subject.title
        self.notes = subject.notes
        self.sections = sections
        self._origins = origins
        # Only a figure needs the entries, so a large matrix is not kept.
        self._two_by_two: Array | None = None
        if subject.matrix.shape == (2, 2):
            self._two_by_two = subject.matrix.astype(float)

    def save(self, path: PathLike) -> None:
        """Save the explanation as one page that needs no network, or its geometry as a figure.

        Parameters
        ----------
        path : str or path
            An ``.html`` file for the page. For a 2 x 2 matrix, a name that ends in ``.gif`` saves
            the animation, and ``.png``, ``.svg`` or ``.pdf`` its four stages.

        Raises
        ------
        InputError
            If the file cannot be written or is the one that was explained, or if a figure is asked
            of a matrix that is not 2 x 2.

        Examples
        --------
        >>> from pathlib import Path
        >>> eckart.explain("3 0; 4 5").save("page.html")
        >>> Path("page.html").read_text("utf-8").splitlines()[0]
        '<!DOCTYPE html>'
        """
        ending = require_output(path, endings.EXPLANATION, self._origins).format
        if ending in (".html", ".htm"):
            from eckart._apps.pages.frame import write_page

            write_page(path, "explain.html", **self._page_content())
        else:
            self._save_figure(path, ending.removeprefix("."))

    def __repr__(self) -> str:
        return printable_lines(as_text(self.title, self.sections.values()))

    def _repr_html_(self) -> str:
        from eckart._apps.pages.frame import render

        page = render("explain.html", **self._page_content())
        # A frame keeps the page's styles and ids apart from the notebook's, and from other cells'.
        return (
            '<iframe title="The SVD" sandbox="allow-scripts" '
            f'style="width: 100%; height: 46rem; border: 0" srcdoc="{html.escape(page)}"></iframe>'
        )

    def __getstate__(self) -> dict[str, Any]:
        """Give plain data, so that a pickle names no private class."""
        sections = {name: _as_plain_data(section) for name, section in self.sections.items()}
        return vars(self) | {"sections": sections}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.sections = {name: _from_plain_data(plain) for name, plain in state["sections"].items()}

    def _page_content(self) -> dict[str, Any]:
        """Gather the variables of the template explain.html."""
        data = {name: section.data for name, section in self.sections.items()}
        return {"title": self.title, "notes": self.notes, "sections": self.sections, "data": data}

    def _save_figure(self, path: PathLike, file_format: str) -> None:
        if self._two_by_two is None:
            raise InputError(
                f"A .{file_format} shows the geometry, which needs {NEEDS['geometry']}. Save .html."
            )
        from eckart._apps.explain import animation

        moves = geometry.moves_of(self._two_by_two)
        with whole_file(path) as file:
            if file_format == "gif":
                animation.save_gif(moves, file)
            else:
                animation.save_panels(moves, file, file_format)


def explain(
    A: Any, *, sections: str | Sequence[str] | None = None, center: bool = False
) -> Explanation:
    """Explain the SVD of a matrix or a picture, step by step.

    Parameters
    ----------
    A : matrix, picture, str or path
        A real matrix, one typed as ``"3 0; 4 5"``, a picture, or a file that holds either. An
        array with three axes is a picture, and so is one of bytes with both sides above 32.
    sections : str or sequence of str, optional
        The sections to show. By default, all that suit the matrix:

        - ``"geometry"``, for 2 x 2: a rotation, a stretch and a rotation.
        - ``"hand"``, up to 10 x 10: the working on paper.
        - ``"projection"``, for two columns and three rows or more: the best axis.
        - ``"layers"``, for anything: the sum of rank-one terms.
    center : bool, default False
        Subtract the column means first, so that the best axis passes through the points' middle.

    Returns
    -------
    Explanation
        It prints as text, shows as a page in a notebook, and saves as one.

    Raises
    ------
    InputError
        If ``A`` cannot be read, is complex or has over 100 million entries, or if a section that
        was asked for does not suit it.

    Examples
    --------
    >>> eckart.explain("3 0; 4 5", sections="geometry").sections["geometry"].steps[1].text
    '(1, 0) goes to (3, 4), and (0, 1) to (0, 5). Areas grow by a factor of 15.'
    """
    subject = read_subject(A)
    if center:
        subject = centred(subject)
    if sections is None:
        wanted = [name for name in NEEDS if _suits(name, subject)]
        if "hand" not in wanted and not subject.is_picture:
            subject.notes.append(f"The working by hand is left out: it needs {NEEDS['hand']}.")
    else:
        wanted = [sections] if isinstance(sections, str) else list(sections)
        for name in wanted:
            _require_section(name, subject)
    made = {name: _make_section(name, subject) for name in NEEDS if name in wanted}
    return Explanation(subject, made, origins_of(A))


def _suits(name: str, subject: Subject) -> bool:
    """Say whether the subject is what the section of this name NEEDS."""
    rows, columns = subject.matrix.shape
    one_plane = len(subject.planes) == 1
    match name:
        case "geometry":
            return one_plane and rows == columns == 2
        case "hand":
            return one_plane and max(rows, columns) <= by_hand.MAX_SIDE
        case "projection":
            return one_plane and columns == 2 and rows >= 3
        case _:
            return True


def _require_section(name: str, subject: Subject) -> None:
    """Refuse a section that does not exist, or does not suit the subject."""
    if name not in NEEDS:
        raise InputError(f"There is no section {name!r}. Choose from {', '.join(NEEDS)}.")
    if not _suits(name, subject):
        rows, columns = subject.matrix.shape
        size = f"{rows:,} x {columns:,}"
        if len(subject.planes) > 1:
            size += " in colour"
        raise InputError(
            f"The section {name!r} needs {NEEDS[name]}, and this is {size}. Try 'layers'."
        )


def _make_section(name: str, subject: Subject) -> Section:
    match name:
        case "geometry":
            return geometry.section(subject.matrix.astype(float))
        case "hand":
            return by_hand.section(subject.matrix.astype(float))
        case "projection":
            return projection.section(subject.matrix.astype(float))
        case _:
            return layers.section(subject)


def _as_plain_data(section: Section) -> dict[str, Any]:
    steps = [(step.text, [tuple(matrix) for matrix in step.matrices]) for step in section.steps]
    return {"title": section.title, "steps": steps, "data": section.data}


def _from_plain_data(plain: dict[str, Any]) -> Section:
    steps = [
        Step(text, [ShownMatrix(*matrix) for matrix in matrices])
        for text, matrices in plain["steps"]
    ]
    return Section(plain["title"], steps, plain["data"])
