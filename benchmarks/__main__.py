"""Time eckart beside the fastest peer that reaches the same accuracy, and print a table."""

from __future__ import annotations

import argparse
import json
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np

from benchmarks.inputs import Input, all_inputs
from benchmarks.measure import Trial, finalists, trial
from benchmarks.peers import TIGHT_ACCURACY, USUAL_ACCURACY, Peers, Solve
from benchmarks.reporting import CACHE, print_heading, print_row
from benchmarks.timing import best_time

USUAL_TOL = 1e-3
TIGHT_TOL = 1e-6  # only for the large inputs, and only up to MAX_TIGHT_RANK
MAX_TIGHT_RANK = 100
ACCURACY_AT_TOL = {USUAL_TOL: USUAL_ACCURACY, TIGHT_TOL: TIGHT_ACCURACY}

CASE_COLUMNS = ("input", "type", "rank", "tol")
OUR_COLUMNS = ("eckart s", "error", "peak MB")
PEER_COLUMNS = ("fastest peer", "peer s", "error", "peak MB")


@dataclass(frozen=True)
class Case:
    """One row of the table: an input in one type, at one rank and one tolerance."""

    source: Input
    matrix: Any
    reference: np.ndarray
    rank: int
    tol: float

    @property
    def labels(self) -> tuple[str, ...]:
        return self.source.name, self.matrix.dtype.name, str(self.rank), f"{self.tol:g}"

    @property
    def accuracy(self) -> float:
        """The largest relative error that is allowed in any value, to eckart and to its peers."""
        return ACCURACY_AT_TOL[self.tol]

    def solve(self) -> np.ndarray:
        import eckart

        return eckart.svd(self.matrix, self.rank, center=self.source.center, tol=self.tol).s

    def contenders(self, cache: Path) -> dict[str, Solve]:
        """Return the best peers. The search for their settings is slow, so its outcome is kept."""
        peers = Peers(self.matrix, self.rank, self.source.center, self.accuracy)
        ladders = peers.estimator_ladders() if self.source.group == "tall" else peers.ladders()
        path = cache / ("-".join(self.labels) + ".json")
        if not path.exists():
            names = finalists(ladders, self.reference, self.accuracy)
            path.write_text(json.dumps(names))
        solvers = {name: solve for ladder in ladders for name, solve in ladder.items()}
        return {name: solvers[name] for name in json.loads(path.read_text())}


def cases(options: argparse.Namespace) -> Iterator[Case]:
    """Yield the cases that the command line asks for, loading one input at a time."""
    for source in all_inputs(options.data):
        is_named = source.name in options.only or source.group in options.only
        if options.only and not is_named:
            continue
        try:
            matrix = source.load(options.cache)
        except FileNotFoundError as error:
            print(f"Skipped {source.name}: {error.filename} is missing.")
            continue
        reference = source.reference(matrix, options.cache)

        variants = [("float64", USUAL_TOL), ("float32", USUAL_TOL)]
        if source.group == "large":
            variants.append(("float64", TIGHT_TOL))
        for dtype, tol in variants:
            converted = matrix.astype(dtype)
            for rank in source.ranks:
                if tol == USUAL_TOL or rank <= MAX_TIGHT_RANK:
                    yield Case(source, converted, reference, rank, tol)


def compare(case: Case, options: argparse.Namespace) -> float | None:
    """Print one row, and return how many times faster eckart is."""
    contenders = case.contenders(options.cache)
    if not contenders:
        print(f"Skipped {' '.join(case.labels)}: no peer reaches the accuracy.")
        return None

    case.solve()  # compiles the kernels, once
    peer_times = {name: best_time(solve, options.seconds) for name, solve in contenders.items()}
    our_time = best_time(case.solve, options.seconds)
    peer = min(peer_times, key=peer_times.__getitem__)

    ours = trial(case.solve, case.reference)
    theirs = trial(contenders[peer], case.reference)
    if ours.error > case.accuracy:
        raise SystemExit(f"eckart's error on {case.labels} is {ours.error:.1e}.")

    our_time = min(our_time, ours.seconds)
    peer_time = min(peer_times[peer], theirs.seconds)
    ratio = peer_time / our_time
    print_row(*case.labels, *cells(our_time, ours), peer, *cells(peer_time, theirs), f"{ratio:.1f}")
    return ratio


def cells(seconds: float, outcome: Trial) -> list[str]:
    return [f"{seconds:.3g}", f"{outcome.error:.0e}", f"{outcome.peak_bytes / 1e6:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("only", nargs="*", help="inputs, or groups: large, tall, medium, small")
    parser.add_argument("--data", type=Path, help="folder with matrices/ and image-kinds/")
    parser.add_argument("--cache", type=Path, default=CACHE)
    parser.add_argument("--seconds", type=float, default=1.5, help="time spent on repeats")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")

    print_heading(*CASE_COLUMNS, *OUR_COLUMNS, *PEER_COLUMNS, "ratio")
    ratios_by_group = defaultdict(list)
    for case in cases(options):
        if ratio := compare(case, options):
            ratios_by_group[case.source.group, case.tol].append(ratio)

    print()
    print_heading("group", "tol", "cases", "geometric mean", "lowest")
    for (group, tol), ratios in ratios_by_group.items():
        mean = geometric_mean(ratios)
        print_row(group, f"{tol:g}", len(ratios), f"{mean:.1f}", f"{min(ratios):.1f}")


if __name__ == "__main__":
    main()
