"""Time every feature through every interface at three sizes, and print a table for each input."""

from __future__ import annotations

import argparse
import math

import eckart
from benchmarks.measure import print_row
from benchmarks.paths import data, ours, theirs
from benchmarks.paths.clock import LIMIT, Reading, readings

# What an input is, what makes it, and its size: small, usual, and ten times that.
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


def shown(seconds: float) -> str:
    if seconds == math.inf:
        return f"over {LIMIT} s"
    return f"{float(f'{1000 * seconds:.2g}'):g} ms" if seconds < 0.995 else f"{seconds:.1f} s"


def cell(own: Reading, peer: Reading | None) -> str:
    both = [own, peer] if peer else [own]
    times = " / ".join(shown(each.seconds) for each in both)
    peaks = " / ".join(f"{each.peak_bytes / 1e6:.0f}" for each in both if each.seconds < math.inf)
    return f"{f'**{times}**' if peer and peer.seconds < own.seconds else times}, {peaks} MB"


def compare(name: str) -> None:
    title, make, *sizes = INPUTS[name]
    found = []
    for size in sizes:
        given = make(*size)
        found.append([readings(getattr(side, name), given) for side in (ours, theirs)])
    print_row(title, "by", "peer", *(f"{m:,} x {n:,}" for m, n in sizes), heading=True)
    for key in found[0][0]:
        peer = found[0][1].get(key)
        print_row(*key, peer.who if peer else "", *(cell(a[key], b.get(key)) for a, b in found))
    print()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.paths", description=__doc__)
    parser.add_argument("only", nargs="*", help=", ".join(INPUTS))
    names = parser.parse_args().only or INPUTS
    eckart.svd(data.counts(1000, 800), 1)  # the peers' libraries are loaded beforehand too
    for name in names:
        compare(name)
