"""``eckart denoise`` and ``eckart complete``: a table in, and the same table out, mended."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from eckart._cli import arguments, files, output

if TYPE_CHECKING:
    from eckart import Decomposition
    from eckart._base.types import Array
    from eckart._io.table import Table


class Denoise:
    SUMMARY = "remove the noise from a table or matrix, and keep its labels"
    EXAMPLE = "eckart denoise spectra.csv -o clean.csv"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--sigma", type=float, help="the noise's level (default: estimated)")
        _add_arguments(parser)

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        from eckart._apps.tables.reading import fill_gaps, find_gaps
        from eckart._apps.tables.shrinkage import denoise

        table = _read(options)
        if (gaps := find_gaps(table)) is not None:
            fill_gaps(table, gaps)
        result = denoise(table.values, options.sigma, center=options.center)
        if not result.rank:
            table.notes.append("Nothing stands above the noise, so nothing of the pattern is left.")
        _write(options, table, result, result.reconstruct())


class Complete:
    SUMMARY = "fill the missing cells of a table or matrix, and keep the rest as it is"
    EXAMPLE = "eckart complete survey.csv --missing -999 -o filled.csv"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--rank", type=arguments.rank, default="auto", metavar="K", help="default: chosen"
        )
        _add_arguments(parser)

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        import numpy as np

        from eckart._apps.tables.completion import complete
        from eckart._apps.tables.reading import describe_gaps, find_gaps

        table = _read(options)
        gaps, result = find_gaps(table), complete(table.values, options.rank, center=options.center)
        table.notes.append(
            "No cell is missing." if gaps is None else f"Filled {describe_gaps(table, gaps)}."
        )
        filled = (
            table.values if gaps is None else np.where(gaps, result.reconstruct(), table.values)
        )
        _write(options, table, result, filled)


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_source(parser, "matrix", "CSV, TSV, Excel, Parquet, or a matrix file")
    arguments.add_output(parser, f"{arguments.TABLE_FORMATS}; .npy; .npz for the factors", True)
    meaning = "keep the column means apart from the components"
    parser.add_argument("--center", action="store_true", help=meaning)
    arguments.add_roles(parser)
    arguments.add_reading(parser, gaps=True)


def _wants_factors(options: argparse.Namespace) -> bool:
    return bool(options.output.suffix.lower() == ".npz")


def _read(options: argparse.Namespace) -> Table:
    from eckart._apps.tables.reading import read_measurements
    from eckart._apps.tables.roles import Roles

    path = options.output if _wants_factors(options) else files.table_output(options)
    files.require_outputs([path], [options.matrix])
    roles = Roles(options.label, options.use)
    return read_measurements(options.matrix, arguments.dialect(options), roles)


def _write(options: argparse.Namespace, table: Table, result: Decomposition, values: Array) -> None:
    from eckart._apps.tables.labels import in_file_order

    output.say(table.notes)
    if _wants_factors(options):
        result.save(options.output)
        output.saved(options.output)
    else:
        output.write_table(options.output, in_file_order(table, values))
    facts = output.facts(result) | {"noise": result.info.noise, "notes": table.notes}
    output.show(options, facts, result)
