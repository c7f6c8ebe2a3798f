"""``eckart demo``: every application on built-in data, and one page of what they made."""

from __future__ import annotations

import argparse
from pathlib import Path

from eckart._cli import common
from eckart._errors import InputError

SUMMARY = "see every part of eckart at work, and get a page to open"
EXAMPLE = "eckart demo -o tour.html"
PAGE, TITLE = Path("eckart-demo.html"), "A tour of eckart"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help=f"default: {PAGE}")


def run(options: argparse.Namespace) -> None:
    from eckart._cli.tour import PARTS
    from eckart._pages.frame import write_page

    common.require_outputs([path := options.output or PAGE], [])
    if not options.output and path.exists() and TITLE.encode() not in path.read_bytes():
        raise InputError(f"{path} exists, and is not an earlier demo's. Name another with -o.")
    sections = []
    for number, part in enumerate(PARTS, 1):
        print(title := f"{number}. {next(found := part())}", flush=True)
        lines, exhibits = [], []
        for each in found:
            if isinstance(each, str):
                print(f"   {each}", flush=True)
                lines.append(each)
            else:
                exhibits.append(each)
        sections.append((title, lines, exhibits))
        print()
    write_page(path, "demo.html", title=TITLE, sections=sections)
    print(f"Open {path} to see it all. Next, your own data:")
    print("  eckart reduce TABLE --report report.html\n  eckart svd MATRIX --rank 20")
