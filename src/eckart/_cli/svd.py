"""``eckart svd``."""

from __future__ import annotations

import argparse
import json
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eckart._errors import InputError, needs_extra

if TYPE_CHECKING:
    from eckart import Decomposition

SUMMARY = "decompose the matrix in a file, and print its spectrum"
EXAMPLE = "eckart svd counts.mtx.gz --rank 30 --center -o factors.npz"
CONNECT_SECONDS = 10


def rank(text: str) -> int | str:
    return "auto" if text.lower() == "auto" else int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("matrix", type=Path, help=".npy, .npz, .mtx, text, HDF5, .h5ad, Zarr or Parquet")
    add("-o", "--output", type=Path, metavar="FILE", help="save the factors as an .npz")
    add("--json", action="store_true", help="print one JSON object")
    add("--center", action="store_true", help="subtract each column's mean")
    add("--scale", action="store_true", help="divide each column by its standard deviation")

    add = parser.add_argument_group("how much to keep (default: everything)").add_argument
    add("--rank", type=rank, metavar="K", help="K components, or 'auto' for those above the noise")
    add("--energy", type=float, metavar="E", help="this share of the squared norm, such as 0.9")
    add("--error", type=float, metavar="E", help="enough for this relative error, such as 0.05")

    add = parser.add_argument_group("solver").add_argument
    add("--tol", type=float, default=1e-3, help="relative residual allowed (default: 0.001)")
    add("--method", default="auto", choices=["auto", "exact", "gram", "lanczos"])
    add("--threads", type=int, metavar="N", help="default: every core")
    add("--memory", metavar="SIZE", help="a budget such as 500MB; larger files are streamed")
    add("--device", help="cpu (default), cuda, or cuda:N")
    add("--scheduler", metavar="ADDRESS", help="a Dask cluster whose workers can read the file")
    add("--seed", type=int, metavar="N", help="for the starting vectors")
    add("--progress", action=argparse.BooleanOptionalAction, help="default: in a terminal")

    add = parser.add_argument_group("reading the file (default: worked out)").add_argument
    add("--header", action=argparse.BooleanOptionalAction, help="the first row holds names")
    add("--delimiter", metavar="CHAR", help="the separator, or 'tab' or 'space'")
    add("--decimal", metavar="CHAR", help="the decimal mark: '.' or ','")
    add("--key", metavar="NAME", help="which array of an .npz, HDF5 file or Zarr group")


def run(options: argparse.Namespace) -> None:
    from eckart._archive import require_writable
    from eckart._io.matrix import open_matrix
    from eckart._options import Options
    from eckart._svd import decompose

    if options.output is not None:
        require_writable(options.output, source=options.matrix)
    notes: list[str] = []
    delimiter = {"tab": "\t", "\\t": "\t", "space": " "}.get(options.delimiter, options.delimiter)
    passed_on = "rank energy error center scale tol method threads device progress".split()  # noqa: SIM905
    settings = Options(
        **{name: getattr(options, name) for name in passed_on},
        rng=options.seed,
        memory=options.memory,
        out=options.output,
        keeps_left=bool(options.output),
    )
    with _client(options.scheduler):
        dialect = delimiter, options.decimal, options.header
        matrix = open_matrix(options.matrix, options.key, dialect, settings.memory, notes.append)
        if options.scheduler:
            from eckart._sources.cluster import for_workers

            matrix = for_workers(matrix)
        result = decompose(matrix, settings)
    if options.output is not None:
        notes.append(f"Saved {options.output}.")
    for sentence in notes:
        print(sentence, file=sys.stderr)
    print(json.dumps(facts(result)) if options.json else f"{result}\n\n{spectrum(result)}".strip())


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


def facts(result: Decomposition) -> dict[str, Any]:
    return {
        "shape": result.shape,
        "rank": result.rank,
        "singular_values": result.s.tolist(),
        "cumulative_energy": result.cumulative_energy.tolist(),
        "error": result.error,
        "residuals": None if result.residuals is None else result.residuals.tolist(),
        **{name: getattr(result.info, name) for name in ("method", "passes", "seconds", "tol")},
    }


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
