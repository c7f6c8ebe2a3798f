"""``eckart reduce``."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from eckart._cli import common

SUMMARY = "find a table's principal components, and write scores, a model and a report"
EXAMPLE = "eckart reduce samples.xlsx -o scores.csv --report report.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", type=Path, help="CSV, TSV, Excel, Parquet, or a matrix file")
    add = parser.add_argument_group("output").add_argument
    add(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="labels and scores: .csv, .tsv or .parquet",
    )
    add("--loadings", type=Path, metavar="FILE", help="each column's weights, in the same formats")
    add("--model", type=Path, metavar="FILE", help="an .npz for eckart apply")
    add("--report", type=Path, metavar="FILE", help="one HTML page with plots")
    add("--json", action="store_true", help="print one JSON object")

    add = parser.add_argument_group("analysis").add_argument
    switch = argparse.BooleanOptionalAction
    add("--rank", type=common.rank, metavar="K", help="keep K components (default: chosen)")
    add("--energy", type=float, metavar="E", help="keep this share of the variance, such as 0.9")
    add("--center", action=switch, default=True, help="subtract each column's mean")
    add("--scale", action=switch, default=True, help="divide it by its standard deviation")
    add("--gaps", default="fill", choices=["fill", "drop", "refuse"], help="drop takes whole rows")
    add("--varimax", action="store_true", help="rotate the components to be easier to read")
    add("--tol", type=float, default=1e-3, help="relative residual allowed (default: 0.001)")

    add = common.add_roles(parser)
    add("--target", metavar="COLUMN", help="show how well each rank predicts this one")
    add("--names", metavar="COLUMN", help="the one that names the rows")
    add("--group", metavar="COLUMN", help="the one that colours the plots")
    common.add_reading(parser, gaps=True)


def run(options: argparse.Namespace) -> None:
    from eckart._io.write import require_format
    from eckart._tables.reduction import Reduction, reduce
    from eckart._tables.summary import as_facts

    outputs = {
        Reduction.save_scores: options.output,
        Reduction.save_loadings: options.loadings,
        Reduction.save: options.model,
        Reduction.save_report: options.report,
    }
    common.require_outputs(list(outputs.values()), [options.table])
    for path in filter(None, (options.output, options.loadings)):
        require_format(path)
    passed_on = "rank energy center scale varimax use gaps target names group tol".split()  # noqa: SIM905
    reduction = reduce(
        options.table,
        labels=options.label,
        **{name: getattr(options, name) for name in passed_on},
        **vars(common.dialect(options)),
    )
    common.say(reduction.notes)
    for save, path in outputs.items():
        if path is not None:
            save(reduction, path)
            common.say([f"Saved {path}."])
    if options.json:
        print(json.dumps(common.facts(reduction.decomposition) | as_facts(reduction)))
    else:
        print(reduction)
