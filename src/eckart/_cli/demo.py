"""``eckart demo``: every application on built-in data, and one page of what they made."""

from __future__ import annotations

import argparse
import sys
from functools import partial
from pathlib import Path

from eckart._base.errors import InputError
from eckart._cli import arguments, files, output

SUMMARY = "see every part of eckart at work, and get a page to open"
EXAMPLE = "eckart demo -o tour.html"
PAGE, TITLE = Path("eckart-demo.html"), "A tour of eckart"
NEXT = "  eckart reduce TABLE --report report.html\n  eckart svd MATRIX --rank 20"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_output(parser, f"the page (default: {PAGE})")


def run(options: argparse.Namespace) -> None:
    from eckart._apps.pages.frame import write_page
    from eckart._cli.tour import PARTS

    files.require_outputs([path := options.output or PAGE], [])
    if not options.output and path.exists() and TITLE.encode() not in path.read_bytes():
        raise InputError(f"{path} exists, and is not an earlier demo's. Name another with -o.")
    narrate = partial(print, file=sys.stderr if options.json else sys.stdout, flush=True)
    sections = []
    for number, part in enumerate(PARTS, 1):
        narrate(title := f"{number}. {next(found := part())}")
        lines, exhibits = [], []
        for each in found:
            if isinstance(each, str):
                narrate(f"   {each}")
                lines.append(each)
            else:
                exhibits.append(each)
        sections.append((title, lines, exhibits))
        narrate()
    write_page(path, "demo.html", title=TITLE, sections=sections)
    facts = {"page": str(path), "sections": {title: lines for title, lines, _ in sections}}
    output.show(options, facts, f"Open {path} to see it all. Next, your own data:\n{NEXT}")
