"""The commands that mend a table: ``eckart denoise`` and ``complete``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from eckart._cli import printing, streams
from eckart._cli.files import (
    STREAM,
    Source,
    TableOrFactors,
)
from eckart._cli.options import (
    AMONG_COLUMNS,
    COLUMN,
    DISPLAY,
    OUTPUT,
    READING,
    Display,
    RankOrAuto,
    Reading,
)

if TYPE_CHECKING:
    from eckart._apps.tables.mending import Mended

type TableSource = Annotated[
    Source, Parameter(help="CSV, TSV, Excel, Parquet, or a matrix file; or - for standard input")
]
type Columns = Annotated[tuple[str, ...], COLUMN, AMONG_COLUMNS]
type Labels = Annotated[Columns, Parameter(help="set this one aside; may be repeated")]
type Used = Annotated[
    Columns, Parameter(help="analyse this one, though it looks like an identifier")
]
type MendedOutput = Annotated[
    TableOrFactors,
    OUTPUT,
    Parameter(help=".csv, .tsv, .xlsx, .parquet, .npy, - for standard output, or .npz for factors"),
]
type KeepMeans = Annotated[bool, Parameter(help="keep the column means apart from the components")]


def denoise(
    matrix: TableSource,
    /,
    *,
    output: MendedOutput,
    sigma: float | None = None,
    center: KeepMeans = False,
    label: Labels = (),
    use: Used = (),
    reading: Reading = READING,
    display: Display = DISPLAY,
) -> None:
    """Write a table again without its noise.

    Parameters
    ----------
    sigma
        the noise's level (default: estimated)
    """
    from eckart._apps.tables.mending import denoise_table, read_for_mending

    table = read_for_mending(matrix, reading.dialect(), labels=label, use=use)
    mended = denoise_table(table, sigma=sigma, center=center)
    _write_mended(display, mended, matrix, output)


def complete(
    matrix: TableSource,
    /,
    *,
    output: MendedOutput,
    rank: RankOrAuto = "auto",
    center: KeepMeans = False,
    label: Labels = (),
    use: Used = (),
    reading: Reading = READING,
    display: Display = DISPLAY,
) -> None:
    """Write a table again with its missing cells filled.

    Parameters
    ----------
    rank
        of the fit that fills them
    """
    from eckart._apps.tables.mending import complete_table, read_for_mending

    table = read_for_mending(matrix, reading.dialect(), labels=label, use=use)
    mended = complete_table(table, rank=rank, center=center)
    _write_mended(display, mended, matrix, output)


def _write_mended(display: Display, mended: Mended, source: Path, output: TableOrFactors) -> None:
    """Write a mended table or its factors, and describe the fit."""
    printing.print_notes(mended.notes)
    if output.wants_factors:
        mended.fit.save(output)
        printing.note_saved(output)
    elif not _write_patched(mended, source, output):
        printing.write_table(output, mended.columns())

    if output != STREAM:
        facts = printing.decomposition_facts(mended.fit)
        facts |= {"noise": mended.fit.info.noise, "notes": mended.notes}
        printing.print_result(display, facts, mended.fit)


def _write_patched(mended: Mended, source: Path, output: Path) -> bool:
    """Copy a text file with its gaps filled. Return False if the output must be written anew."""
    from eckart._base import endings
    from eckart._io.outputs import packed_file
    from eckart._io.patch import Patch

    if mended.gaps is None:
        return False
    patch = Patch(source, mended.table, mended.gaps, mended.values)
    if output == STREAM:
        if patch.suits(".csv"):
            patch.write(streams.for_data(), encoding="utf-8")
        return patch.suits(".csv")
    ending = endings.TABLE.ending_of(output)
    if not patch.suits(ending.format):
        return False
    with packed_file(output, ending.packer) as file:
        patch.write(file)
    printing.note_saved(output)
    return True
