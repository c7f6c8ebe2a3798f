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

from benchmarks import measure, peers
from benchmarks.inputs import Input, all_inputs

ACCURACY = {1e-3: 1e-4, 1e-6: 1e-10}  # eckart's tol, and the error then allowed in every value
COLUMNS = "input|type|rank|tol|eckart s|error|peak MB|fastest peer|peer s|error|peak MB|ratio"


@dataclass(frozen=True)
class Case:
    source: Input
    matrix: Any
    reference: np.ndarray
    rank: int
    tol: float

    @property
    def labels(self) -> tuple[str, ...]:
        return self.source.name, self.matrix.dtype.name, str(self.rank), f"{self.tol:g}"

    def solve(self) -> np.ndarray:
        import eckart

        return eckart.svd(self.matrix, self.rank, center=self.source.center, tol=self.tol).s

    def contenders(self, cache: Path) -> dict[str, measure.Solve]:
        """The best peers. The search for their settings is slow, so its outcome is kept."""
        source, accuracy = self.source, ACCURACY[self.tol]
        only_pca = source.group == "tall"
        ladders = peers.ladders(self.matrix, self.rank, source.center, only_pca, accuracy)
        path = cache / ("-".join(self.labels) + ".json")
        if not path.exists():
            names = measure.finalists(ladders, self.reference, accuracy)
            path.write_text(json.dumps(names))
        solvers = {name: solve for ladder in ladders for name, solve in ladder.items()}
        return {name: solvers[name] for name in json.loads(path.read_text())}


def cases(options: argparse.Namespace) -> Iterator[Case]:
    for source in all_inputs(options.data):
        if options.only and not {source.name, source.group} & set(options.only):
            continue
        try:
            matrix = source.load(options.cache)
        except FileNotFoundError as error:
            print(f"Skipped {source.name}: {error.filename} is missing.")
            continue
        reference = source.reference(matrix, options.cache)
        variants = [("float64", 1e-3), ("float32", 1e-3)]
        for dtype, tol in variants + [("float64", 1e-6)] * (source.group == "large"):
            converted = matrix.astype(dtype)
            ranks = [k for k in source.ranks if k <= 100 or tol == 1e-3]
            yield from (Case(source, converted, reference, k, tol) for k in ranks)


def compare(case: Case, options: argparse.Namespace) -> float | None:
    """Print one row and return how many times faster eckart is."""
    contenders = case.contenders(options.cache)
    if not contenders:
        print(f"Skipped {' '.join(case.labels)}: no peer reaches the accuracy.")
        return None
    case.solve()  # compiles the kernels, once
    times = {name: measure.best_time(run, options.seconds) for name, run in contenders.items()}
    seconds = measure.best_time(case.solve, options.seconds)
    peer = min(times, key=times.__getitem__)
    ours, theirs = (measure.trial(run, case.reference) for run in (case.solve, contenders[peer]))
    if ours.error > ACCURACY[case.tol]:
        raise SystemExit(f"eckart's error on {case.labels} is {ours.error:.1e}.")
    seconds, peer_seconds = min(seconds, ours.seconds), min(times[peer], theirs.seconds)

    def cells(time: float, trial: measure.Trial) -> list[str]:
        return [f"{time:.3g}", f"{trial.error:.0e}", f"{trial.peak_bytes / 1e6:.0f}"]

    ratio = peer_seconds / seconds
    row = [*case.labels, *cells(seconds, ours), peer, *cells(peer_seconds, theirs), f"{ratio:.1f}"]
    measure.print_row(*row)
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("only", nargs="*", help="inputs, or groups: large, tall, medium, small")
    parser.add_argument("--data", type=Path, help="folder with matrices/ and image-kinds/")
    parser.add_argument("--cache", type=Path, default=Path(".benchmark-cache"))
    parser.add_argument("--seconds", type=float, default=1.5, help="time spent on repeats")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")

    measure.print_row(*COLUMNS.split("|"), heading=True)
    ratios = defaultdict(list)
    for case in cases(options):
        if ratio := compare(case, options):
            ratios[case.source.group, case.tol].append(ratio)
    print()
    measure.print_row("group", "tol", "cases", "geometric mean", "lowest", heading=True)
    for (group, tol), found in ratios.items():
        mean = geometric_mean(found)
        measure.print_row(group, f"{tol:g}", len(found), f"{mean:.1f}", f"{min(found):.1f}")


if __name__ == "__main__":
    main()
