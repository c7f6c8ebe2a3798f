"""``eckart reduce``."""

from __future__ import annotations

import argparse
from pathlib import Path

from eckart._cli import arguments, files, output

SUMMARY = "find a table's principal components, and write scores, a model and a report"
EXAMPLE = "eckart reduce samples.xlsx -o scores.csv --report report.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_source(parser, "table", "CSV, TSV, Excel, Parquet, or a matrix file")
    add = (outputs := parser.add_argument_group("output")).add_argument
    arguments.add_output(outputs, f"labels and scores: {arguments.TABLE_FORMATS}")
    add("--loadings", type=Path, metavar="FILE", help="each column's weights, in the same formats")
    add("--model", type=Path, metavar="FILE", help="an .npz for eckart apply")
    add("--report", type=Path, metavar="FILE", help="one HTML page with plots")

    add = parser.add_argument_group("analysis").add_argument
    switch = argparse.BooleanOptionalAction
    add("--rank", type=arguments.rank, metavar="K", help="keep K components (default: chosen)")
    add("--energy", type=float, metavar="E", help="keep this share of the variance, such as 0.9")
    add("--center", action=switch, default=True, help="subtract each column's mean")
    add("--scale", action=switch, default=True, help="divide it by its standard deviation")
    add("--gaps", default="fill", choices=["fill", "drop", "refuse"], help="drop takes whole rows")
    add("--varimax", action="store_true", help="rotate the components to be easier to read")
    add("--tol", type=float, default=1e-3, help="relative residual allowed (default: 0.001)")

    add = arguments.add_roles(parser)
    add("--target", metavar="COLUMN", help="show how well each rank predicts this one")
    add("--names", metavar="COLUMN", help="the one that names the rows")
    add("--group", metavar="COLUMN", help="the one that colours the plots")
    arguments.add_reading(parser, gaps=True)


def run(options: argparse.Namespace) -> None:
    from eckart._apps.tables.reduction import Reduction, reduce
    from eckart._apps.tables.summary import as_facts
    from eckart._io.write import require_format

    others = {
        Reduction.save_loadings: options.loadings,
        Reduction.save: options.model,
        Reduction.save_report: options.report,
    }
    files.require_outputs([files.table_output(options), *others.values()], [options.table])
    require_format(options.loadings or "")
    analysis = arguments.picked(options, "rank energy center scale varimax gaps tol")
    columns = arguments.picked(options, "use target names group") | {"labels": options.label}
    reduction = reduce(options.table, **analysis, **columns, **vars(arguments.dialect(options)))
    output.say(reduction.notes)
    for save, path in others.items():
        if path is not None:
            save(reduction, path)
            output.saved(path)
    if options.output:
        output.write_table(options.output, reduction._labelled_scores())
    facts = output.facts(reduction.decomposition) | as_facts(reduction) if options.json else {}
    output.show(options, facts, reduction)
