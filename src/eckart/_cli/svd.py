"""``eckart svd``."""

from __future__ import annotations

import argparse
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from eckart._base.errors import InputError, needs_extra
from eckart._cli import arguments, files, output

if TYPE_CHECKING:
    from eckart import Decomposition

SUMMARY = "decompose the matrix in a file, and print its spectrum"
EXAMPLE = "eckart svd counts.mtx.gz --rank 30 --center -o factors.npz"
CONNECT_SECONDS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    kinds = ".npy, .npz, .mtx, text, Excel, HDF5, .h5ad, Zarr or Parquet"
    arguments.add_source(parser, "matrix", kinds)
    arguments.add_output(parser, "save the factors as an .npz")
    add("--center", action="store_true", help="subtract each column's mean")
    add("--scale", action="store_true", help="divide each column by its standard deviation")

    add = parser.add_argument_group("how much to keep (default: everything)").add_argument
    add("--rank", type=arguments.rank, metavar="K", help="K, or 'auto' for those above the noise")
    add("--energy", type=float, metavar="E", help="this share of the squared norm, such as 0.9")
    add("--error", type=float, metavar="E", help="enough for this relative error, such as 0.05")

    add = parser.add_argument_group("solver").add_argument
    add("--tol", type=float, default=1e-3, help="relative residual allowed (default: 0.001)")
    methods = ["auto", "exact", "gram", "lanczos"]
    add("--method", default="auto", choices=methods, help="default: auto")
    add("--threads", type=int, metavar="N", help="default: every core")
    add("--memory", metavar="SIZE", help="a budget such as 500MB; larger files are streamed")
    add("--device", help="cpu (default), cuda, or cuda:N")
    add("--scheduler", metavar="ADDRESS", help="a Dask cluster whose workers can read the file")
    add("--seed", type=arguments.seed, metavar="N", help="for the starting vectors")

    arguments.add_reading(parser)


def run(options: argparse.Namespace) -> None:
    from eckart._engine.options import Options
    from eckart._engine.svd import decompose
    from eckart._io.matrix import open_matrix

    files.require_outputs([options.output], [options.matrix])
    notes: list[str] = []
    settings = Options(
        **arguments.picked(options, "rank energy error center scale tol method threads device"),
        progress=options.progress,
        once=True,
        rng=options.seed,
        memory=options.memory,
        out=options.output,
        keeps_left=bool(options.output),
    )
    with _client(options.scheduler):
        dialect = arguments.dialect(options)
        matrix = open_matrix(options.matrix, dialect, settings.memory, notes.append)
        if options.scheduler:
            from eckart._engine.sources.cluster import for_workers

            matrix = for_workers(matrix)
        result = decompose(matrix, settings)
    output.say(notes)
    if options.output is not None:
        output.saved(options.output)
    output.show(options, output.facts(result), f"{result}\n\n{spectrum(result)}".strip())


def _client(address: str | None) -> Any:
    """While this context lasts, Dask sends its work to the scheduler at ``address``."""
    if address is None:
        return nullcontext()
    with needs_extra("dask", "--scheduler"):
        from distributed import Client
    try:
        return Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({str(error).rstrip('.')}). "
            "Give the address that `dask scheduler` printed."
        ) from error


def spectrum(result: Decomposition) -> str:
    """A line for each component."""
    assert result.residuals is not None
    columns = zip(result.s, result.cumulative_energy, result.residuals, strict=True)
    lines = [
        f"{i:>6}  {value:>14.7g}  {energy:>17.3%}  {residual:>8.1e}"
        for i, (value, energy, residual) in enumerate(columns, 1)
    ]
    heading = f"{'#':>6}  singular value  cumulative energy  residual"
    return "\n".join([heading, *lines]) if lines else ""
