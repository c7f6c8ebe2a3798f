"""Printing Markdown tables, and running the parts of a benchmark that its command line names."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from pathlib import Path

CACHE = Path(".benchmark-cache")


def print_row(*cells: object) -> None:
    """Print one row of a table at once, since the next may take minutes."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*columns: str) -> None:
    """Start a table."""
    print_row(*columns)
    print("|---" * len(columns) + "|", flush=True)


def shape_label(rows: int, columns: int) -> str:
    return f"{rows:,} x {columns:,}"


def run_parts(
    description: str | None, parts: list[Callable[..., None]], folder_help: str = ""
) -> None:
    """Run the parts that the command line names, or else all of them.

    With ``folder_help``, the first argument is a folder of data, which each part is given.
    """
    parts_by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    if folder_help:
        parser.add_argument("folder", type=Path, help=folder_help)
    parser.add_argument("parts", nargs="*", help=", ".join(parts_by_name))
    options = parser.parse_args()

    arguments = [options.folder] if folder_help else []
    for name in options.parts or parts_by_name:
        parts_by_name[name](*arguments)
        print()
