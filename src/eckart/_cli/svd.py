"""``eckart svd``: the spectrum and the factors of a matrix in a file."""

from contextlib import AbstractContextManager, nullcontext
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from eckart._base.errors import InputError, needs_extra
from eckart._cli import printing
from eckart._cli.files import ArchiveFile, Source
from eckart._cli.options import (
    DISPLAY,
    MATRIX_READING,
    OUTPUT,
    SEED,
    Display,
    MatrixReading,
    RankOrAuto,
    Tolerance,
)

CONNECT_SECONDS = 10

_AMOUNT = Parameter(group=Group("how much to keep (default: everything)"))
_SOLVER = Parameter(group=Group("solver"))


def svd(
    matrix: Source,
    /,
    *,
    output: Annotated[ArchiveFile | None, OUTPUT] = None,
    center: bool = False,
    scale: bool = False,
    rank: Annotated[RankOrAuto | None, _AMOUNT] = None,
    energy: Annotated[float | None, _AMOUNT, Parameter(metavar="E")] = None,
    error: Annotated[float | None, _AMOUNT, Parameter(metavar="E")] = None,
    tol: Annotated[Tolerance, _SOLVER] = 1e-3,
    method: Annotated[Literal["auto", "exact", "gram", "lanczos"], _SOLVER] = "auto",
    threads: Annotated[int | None, _SOLVER] = None,
    memory: Annotated[str | None, _SOLVER, Parameter(metavar="SIZE")] = None,
    device: Annotated[str | None, _SOLVER] = None,
    scheduler: Annotated[str | None, _SOLVER, Parameter(metavar="ADDRESS")] = None,
    seed: Annotated[int | None, _SOLVER, SEED] = None,
    reading: MatrixReading = MATRIX_READING,
    display: Display = DISPLAY,
) -> None:
    """Decompose the matrix in a file, and print its spectrum.

    Parameters
    ----------
    matrix
        .npy, .npz, .mtx, text, Excel, HDF5, .h5ad, Zarr or Parquet; or - for standard input
    output
        save the factors as an .npz
    center
        subtract each column's mean
    scale
        divide each column by its standard deviation
    rank
        K, or 'auto' for those above the noise
    energy
        this share of the squared norm, such as 0.9
    error
        enough for this relative error, such as 0.05
    method
        the algorithm
    threads
        default: every core
    memory
        a budget such as 500MB; larger files are streamed
    device
        cpu (default), cuda, or cuda:N
    scheduler
        a Dask cluster whose workers can read the file
    seed
        for the starting vectors
    """
    from eckart._apps.shared.spectrum_table import spectrum_table
    from eckart._engine.options import Options
    from eckart._engine.summary import summary
    from eckart._engine.svd import decompose
    from eckart._io.matrix import open_matrix

    options = Options(
        rank=rank,
        energy=energy,
        error=error,
        center=center,
        scale=scale,
        tol=tol,
        method=method,
        rng=seed,
        threads=threads,
        memory=memory,
        device=device,
        progress=display.progress,
        out=output,
        keeps_left=output is not None,
        once=True,
    )
    with _dask_client(scheduler):
        named = open_matrix(matrix, reading.dialect(), budget=options.memory)
        if scheduler is not None:
            from eckart._engine.sources.cluster import for_workers

            named.matrix = for_workers(named.matrix)
        result = decompose(named, options)

    printing.print_notes(result.notes)
    if output is not None:
        printing.note_saved(output)
    text = f"{summary(result, with_notes=False)}\n\n{spectrum_table(result)}".strip()
    facts = printing.decomposition_facts(result) | {"notes": result.notes}
    printing.print_result(display, facts, text)


def _dask_client(address: str | None) -> AbstractContextManager[object]:
    """Connect to a scheduler, if one is named. Dask works there while the context lasts."""
    if address is None:
        return nullcontext()
    with needs_extra("dask", "--scheduler"):
        from distributed import Client
    try:
        client: AbstractContextManager[object] = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        reason = str(error).rstrip(".")
        raise InputError(
            f"No Dask scheduler answers at {address} ({reason}). "
            "Give the address that `dask scheduler` printed."
        ) from error
    return client
