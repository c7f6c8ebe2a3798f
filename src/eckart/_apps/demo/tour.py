"""Taking the tour: its parts in order, told line by line, and then gathered on one page."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from eckart._apps.demo import applications, matrices
from eckart._apps.demo.exhibits import Exhibit, Part
from eckart._apps.pages.frame import write_page

TITLE = "A tour of eckart"
PARTS: tuple[Callable[[], Part], ...] = (
    matrices.geometry,
    matrices.layers,
    matrices.heart,
    matrices.film_concepts,
    matrices.word_counts,
    matrices.streamed_file,
    applications.digits,
    applications.mending,
    applications.photograph,
    applications.recommendation,
    applications.search,
)


class Section(NamedTuple):
    """What one part of the tour has produced."""

    title: str
    lines: list[str]
    exhibits: list[Exhibit]


def take(narrate: Callable[[str], object]) -> list[Section]:
    """Run every part. ``narrate`` gets each line as soon as it is known, as some are slow."""
    sections = []
    for number, start_part in enumerate(PARTS, start=1):
        part = start_part()
        section = Section(title=f"{number}. {next(part)}", lines=[], exhibits=[])
        narrate(section.title)
        for product in part:
            if isinstance(product, Exhibit):
                section.exhibits.append(product)
            else:
                section.lines.append(product)
                narrate(f"   {product}")
        narrate("")
        sections.append(section)
    return sections


def save_page(path: Path, sections: list[Section]) -> None:
    """Write the tour as one HTML file that needs no network."""
    write_page(path, "demo.html", title=TITLE, sections=sections)


def is_its_page(path: Path) -> bool:
    """Tell whether a file is the page of an earlier tour."""
    return TITLE.encode() in path.read_bytes()
