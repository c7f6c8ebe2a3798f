"""``eckart explain``."""

from __future__ import annotations

import argparse
from pathlib import Path

from eckart._cli import common

SUMMARY = "see the SVD of your own matrix or picture, step by step"
EXAMPLE = 'eckart explain "3 0; 4 5" -o page.html'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("matrix", help='typed as "3 0; 4 5", or a matrix or image file')
    add(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="a page; or for 2 x 2 a .gif, .png, .svg, .pdf",
    )
    sections = ["geometry", "hand", "layers", "projection"]
    add("--section", action="append", choices=sections, help="only this one; may be repeated")
    add("--center", action="store_true", help="subtract each column's mean first")
    add("--json", action="store_true", help="print one JSON object")


def run(options: argparse.Namespace) -> None:
    from eckart import explain

    common.require_outputs([options.output], [Path(options.matrix)])
    explanation = explain(options.matrix, sections=options.section, center=options.center)
    common.say(explanation.notes)
    if options.output:
        explanation.save(options.output)
        common.say([f"Saved {options.output}."])
    steps = {
        name: [
            {"text": text, "matrices": [m._asdict() for m in shown]}
            for text, shown in section.steps
        ]
        for name, section in explanation.sections.items()
    }
    common.show(
        options, {"title": explanation.title, "sections": steps}, str(explanation).splitlines()
    )
