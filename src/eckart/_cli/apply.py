"""``eckart apply``."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

from eckart._cli import common

SUMMARY = "project a table's rows with a model that reduce saved"
EXAMPLE = "eckart apply model.npz new.csv -o scores.csv"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, help="from eckart reduce --model")
    add("table", type=Path, help="it needs the model's columns, in any order")
    add("-o", "--output", type=Path, metavar="FILE", help="default: CSV on standard output")
    add("--json", action="store_true", help="print one JSON object; without -o it has the scores")
    common.add_reading(parser, gaps=True)


def run(options: argparse.Namespace) -> None:
    from eckart._io.write import require_format, write_table, write_text
    from eckart._tables.labels import drop_empty, scores_beside
    from eckart._tables.model import TableModel

    model = common.load_model(options, TableModel, "eckart reduce --model", options.table)
    require_format(options.output or "")
    table, scores = model._apply(options.table, common.dialect(options))
    drop_empty(table, list(table.labels))
    common.say(table.notes)
    columns = scores_beside(table, model.components, scores)
    if options.output is not None:
        write_table(options.output, columns)
        common.say([f"Saved {options.output}."])
    if options.json:
        listed = {} if options.output else {"scores": scores.tolist()}
        print(
            json.dumps(
                {"shape": table.values.shape, "rank": model.rank, "notes": table.notes} | listed
            )
        )
    elif options.output is None:
        write_text(sys.stdout.buffer, columns)
