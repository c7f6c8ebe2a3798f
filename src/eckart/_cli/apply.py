"""``eckart apply``."""

from __future__ import annotations

import argparse
from pathlib import Path

from eckart._cli import arguments, files, output

SUMMARY = "project a table's rows with a model that reduce saved"
EXAMPLE = "eckart apply model.npz new.csv -o scores.csv"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="from eckart reduce --model")
    arguments.add_source(parser, "table", "a table with the model's columns, in any order")
    arguments.add_output(parser, ".csv, .tsv or .parquet (default: standard output)")
    arguments.add_reading(parser, gaps=True)


def run(options: argparse.Namespace) -> None:
    from eckart._apps.tables.labels import drop_empty, scores_beside
    from eckart._apps.tables.model import TableModel

    files.require_outputs([files.table_output(options)], [options.model, options.table])
    model = files.load_model(options.model, TableModel, "eckart reduce --model")
    table, scores = model._apply(options.table, arguments.dialect(options))
    drop_empty(table, list(table.labels))
    output.say(table.notes)
    if options.output or not options.json:
        columns = scores_beside(table, model.components, scores)
        output.write_table(options.output or files.STREAM, columns)
    if options.json:
        facts = {"shape": table.values.shape, "rank": model.rank, "notes": table.notes}
        output.show(options, facts | ({} if options.output else {"scores": scores.tolist()}), "")
