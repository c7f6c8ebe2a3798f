"""``eckart explain``: the SVD of a matrix or a picture, step by step."""

import re
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from eckart._cli import printing
from eckart._cli.commands import UsageError
from eckart._cli.files import ExplanationFile, check_outputs
from eckart._cli.options import DISPLAY, OUTPUT, Display

if TYPE_CHECKING:
    from eckart import Explanation

type Section = Literal["geometry", "hand", "layers", "projection"]

# A typed matrix may begin with a minus sign too. Then a digit follows, or it has a blank in it.
_OPTION = re.compile(r"-(-|[A-Za-z])\S*")


def _refuse_option(_hint: object, matrix: str) -> None:
    """Keep a misspelt option from being taken for the matrix."""
    if _OPTION.fullmatch(matrix):
        raise UsageError(f"Unknown option: {matrix}.")


def explain(
    matrix: Annotated[str, Parameter(allow_leading_hyphen=True, validator=_refuse_option)],
    /,
    *,
    output: Annotated[ExplanationFile | None, OUTPUT] = None,
    section: list[Section] | None = None,
    center: bool = False,
    display: Display = DISPLAY,
) -> None:
    """Print the steps of an SVD, and save them as a page or a picture.

    Parameters
    ----------
    matrix
        typed as "3 0; 4 5", or a matrix or image file
    output
        an .html page; or for 2 x 2 a .gif, .png, .svg or .pdf
    section
        only this one; may be repeated
    center
        subtract each column's mean first
    """
    import eckart

    if output is not None:  # the matrix may be a file, though its type does not say so
        check_outputs([(output, output.kind)], inputs=[matrix])
    explanation = eckart.explain(matrix, sections=section, center=center)
    printing.print_notes(explanation.notes)
    if output is not None:
        explanation.save(output)
        printing.note_saved(output)
    printing.print_result(display, _facts(explanation), explanation)


def _facts(explanation: Explanation) -> printing.Facts:
    """Give each section's steps: their text, and the matrices that they show."""
    sections = {}
    for name, section in explanation.sections.items():
        steps = []
        for step in section.steps:
            matrices = [matrix._asdict() for matrix in step.matrices]
            steps.append({"text": step.text, "matrices": matrices})
        sections[name] = steps
    return {"title": explanation.title, "sections": sections}
