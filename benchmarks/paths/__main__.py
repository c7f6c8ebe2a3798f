"""Time every feature through every interface at three sizes, and print a table for each input."""

from __future__ import annotations

import argparse
import math

import eckart
from benchmarks.paths import data, ours, theirs
from benchmarks.paths.clock import LIMIT, Reading, readings
from benchmarks.reporting import print_heading, print_row, shape_label

# Each input's title, the function that makes it, and its sizes: small, usual, and ten times that.
# Its key is the name of its job in `ours` and in `theirs`.
INPUTS = {
    "sparse": ("Sparse counts", data.counts, (1000, 800), (40_000, 15_000), (400_000, 50_000)),
    "dense": ("A dense matrix", data.measurements, (300, 200), (3000, 1700), (10_000, 5100)),
    "square": ("A square matrix", data.measurements, (30, 30), (700, 700), (2200, 2200)),
    "tall": ("A tall matrix", data.measurements, (1000, 40), (70_000, 150), (700_000, 150)),
    "table": ("A table", data.table, (200, 15), (30_000, 50), (300_000, 50)),
    "wide": ("A wide table", data.table, (40, 500), (150, 8000), (150, 80_000)),
    "gaps": ("A table with a fifth missing", data.with_gaps, (200, 15), (8000, 50), (80_000, 50)),
    "photograph": ("A photograph", data.photograph, (200, 300), (900, 1300), (2850, 4100)),
    "noisy": ("A noisy photograph", data.noisy_photograph, (90, 120), (300, 400), (950, 1260)),
    "ratings": (
        "Ratings, users by items",
        data.ratings,
        (100, 400),
        (3000, 5000),
        (30_000, 16_000),
    ),
    "texts": ("Texts, by words", data.texts, (400, 3000), (16_000, 25_000), (160_000, 80_000)),
}


def time_label(seconds: float) -> str:
    """Show a time in seconds, or in milliseconds to two digits."""
    if seconds == math.inf:
        return f"over {LIMIT} s"
    if seconds >= 0.995:
        return f"{seconds:.1f} s"
    milliseconds = float(f"{1000 * seconds:.2g}")
    return f"{milliseconds:g} ms"


def cell(own: Reading, peer: Reading | None) -> str:
    """Show both times, in bold if the peer is quicker, and then both peaks."""
    both = [own, peer] if peer else [own]
    times = " / ".join(time_label(reading.seconds) for reading in both)
    if peer and peer.seconds < own.seconds:
        times = f"**{times}**"
    finished = [reading for reading in both if reading.seconds < math.inf]
    peaks = " / ".join(f"{reading.peak_bytes / 1e6:.0f}" for reading in finished)
    return f"{times}, {peaks} MB"


def compare(name: str) -> None:
    """Print one input's table, with a row for each path and a column for each size."""
    title, make, *sizes = INPUTS[name]
    our_columns = []
    their_columns = []
    for size in sizes:
        given = make(*size)
        our_columns.append(readings(getattr(ours, name), given))
        their_columns.append(readings(getattr(theirs, name), given))

    print_heading(title, "by", "peer", *(shape_label(*size) for size in sizes))
    for key in our_columns[0]:
        peer = their_columns[0].get(key)
        cells = [
            cell(our_column[key], their_column.get(key))
            for our_column, their_column in zip(our_columns, their_columns, strict=True)
        ]
        print_row(*key, peer.who if peer else "", *cells)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.paths", description=__doc__)
    parser.add_argument("only", nargs="*", help=", ".join(INPUTS))
    names = parser.parse_args().only or INPUTS
    eckart.svd(data.counts(1000, 800), 1)  # the peers' libraries are loaded beforehand too
    for name in names:
        compare(name)


if __name__ == "__main__":
    main()
