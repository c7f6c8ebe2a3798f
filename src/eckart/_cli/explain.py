"""``eckart explain``."""

from __future__ import annotations

import argparse
from pathlib import Path

from eckart._cli import arguments, files, output

SUMMARY = "see the SVD of your own matrix or picture, step by step"
EXAMPLE = 'eckart explain "3 0; 4 5" -o page.html'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("matrix", help='typed as "3 0; 4 5", or a matrix or image file')
    arguments.add_output(parser, "a page; or for 2 x 2 a .gif, .png, .svg or .pdf")
    sections = ["geometry", "hand", "layers", "projection"]
    add("--section", action="append", choices=sections, help="only this one; may be repeated")
    add("--center", action="store_true", help="subtract each column's mean first")


def run(options: argparse.Namespace) -> None:
    from eckart import explain

    files.require_outputs([options.output], [Path(options.matrix)])
    explanation = explain(options.matrix, sections=options.section, center=options.center)
    output.say(explanation.notes)
    if options.output:
        explanation.save(options.output)
        output.saved(options.output)
    steps = {
        name: [
            {"text": text, "matrices": [m._asdict() for m in shown]}
            for text, shown in section.steps
        ]
        for name, section in explanation.sections.items()
    }
    output.show(options, {"title": explanation.title, "sections": steps}, explanation)
