"""``eckart demo``: telling the tour as it goes, and writing its page."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from eckart._base.errors import InputError
from eckart._cli import printing
from eckart._cli.files import PageFile, check_outputs
from eckart._cli.options import DISPLAY, OUTPUT, Display

DEFAULT_PAGE = Path("eckart-demo.html")
NEXT_STEPS = """Next, your own data:
  eckart reduce TABLE --report report.html
  eckart svd MATRIX --rank 20"""


def demo(*, output: Annotated[PageFile | None, OUTPUT] = None, display: Display = DISPLAY) -> None:
    """Run every application on built-in data, and write one page of what they made.

    Parameters
    ----------
    output
        the page (default: eckart-demo.html)
    """
    from eckart._apps.demo import tour

    page = output or DEFAULT_PAGE
    if output is None:
        check_outputs([(page, PageFile.kind)], inputs=[])
        if page.exists() and not tour.is_its_page(page):
            raise InputError(f"{page} exists, and is not an earlier demo's. Name another with -o.")

    narration = sys.stderr if display.json else sys.stdout
    sections = tour.take(narrate=partial(print, file=narration, flush=True))
    tour.save_page(page, sections)

    facts = {"page": str(page), "sections": {section.title: section.lines for section in sections}}
    printing.print_result(display, facts, f"Open {page} to see it all. {NEXT_STEPS}")
