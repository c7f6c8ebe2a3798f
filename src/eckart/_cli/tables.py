"""The commands on tables: ``eckart reduce``, ``apply``, ``denoise`` and ``complete``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Group, Parameter

from eckart._cli import printing, streams
from eckart._cli.files import (
    STREAM,
    ArchiveFile,
    PageFile,
    Source,
    TableFile,
    TableOrFactors,
    TableOutput,
    load_model,
)
from eckart._cli.options import (
    AMONG_COLUMNS,
    COLUMN,
    DISPLAY,
    OUTPUT,
    READING,
    SWITCH,
    Column,
    Display,
    RankOrAuto,
    Reading,
    Tolerance,
)

if TYPE_CHECKING:
    from eckart._apps.tables.mending import Mended

_WRITTEN = Parameter(group=Group("output"))
_ANALYSIS = Parameter(group=Group("analysis"))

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


def reduce(
    table: TableSource,
    /,
    *,
    output: Annotated[TableOutput | None, OUTPUT, _WRITTEN] = None,
    loadings: Annotated[TableFile | None, _WRITTEN] = None,
    model: Annotated[ArchiveFile | None, _WRITTEN] = None,
    report: Annotated[PageFile | None, _WRITTEN] = None,
    rank: Annotated[RankOrAuto | None, _ANALYSIS] = None,
    energy: Annotated[float | None, _ANALYSIS, Parameter(metavar="E")] = None,
    center: Annotated[bool, _ANALYSIS, SWITCH] = True,
    scale: Annotated[bool, _ANALYSIS, SWITCH] = True,
    gaps: Annotated[Literal["fill", "drop", "refuse"], _ANALYSIS] = "fill",
    varimax: Annotated[bool, _ANALYSIS] = False,
    tol: Annotated[Tolerance, _ANALYSIS] = 1e-3,
    label: Labels = (),
    use: Used = (),
    target: Column = None,
    names: Column = None,
    group: Column = None,
    reading: Reading = READING,
    display: Display = DISPLAY,
) -> None:
    """Find a table's principal components, and write what is asked for.

    Parameters
    ----------
    output
        labels and scores: .csv, .tsv, .xlsx, .parquet, or - for standard output
    loadings
        each column's weights, in the same formats
    model
        an .npz for eckart apply
    report
        one HTML page with plots
    rank
        keep K components (default: chosen)
    energy
        keep this share of the variance, such as 0.9
    center
        subtract each column's mean
    scale
        divide it by its standard deviation
    gaps
        drop takes whole rows
    varimax
        rotate the components to be easier to read
    target
        show how well each rank predicts this one
    names
        the one that names the rows
    group
        the one that colours the plots
    """
    import eckart
    from eckart._apps.tables.summary import as_facts

    reduction = eckart.reduce(
        table,
        rank,
        energy=energy,
        center=center,
        scale=scale,
        varimax=varimax,
        labels=label,
        use=use,
        gaps=gaps,
        target=target,
        names=names,
        group=group,
        tol=tol,
        **reading.keywords(),
    )
    printing.print_notes(reduction.notes)

    if loadings is not None:
        reduction.save_loadings(loadings)
        printing.note_saved(loadings)
    if model is not None:
        reduction.save(model)
        printing.note_saved(model)
    if report is not None:
        reduction.save_report(report)
        printing.note_saved(report)
    if output is not None:
        printing.write_table(output, reduction._labelled_scores())

    if display.json:  # these facts take time to work out
        facts = printing.decomposition_facts(reduction.decomposition) | as_facts(reduction)
        printing.print_json(facts)
    elif output != STREAM:
        printing.print_text(reduction)


def apply(
    model: Path,
    table: Source,
    /,
    *,
    output: Annotated[TableOutput | None, OUTPUT] = None,
    reading: Reading = READING,
    display: Display = DISPLAY,
) -> None:
    """Project a table's rows with a saved model, and write their scores beside their labels.

    Parameters
    ----------
    model
        from eckart reduce --model
    table
        a table with the model's columns, in any order; or - for standard input
    output
        .csv, .tsv, .xlsx or .parquet (default: standard output)
    """
    from eckart import TableModel
    from eckart._apps.tables.labels import drop_empty, scores_beside

    table_model = load_model(model, TableModel, made_by="eckart reduce --model")
    rows, scores = table_model._apply(table, reading.dialect())
    drop_empty(rows, list(rows.labels))
    printing.print_notes(rows.notes)

    scores_go_into_json = display.json and output is None
    if not scores_go_into_json:
        columns = scores_beside(rows, table_model.components, scores)
        printing.write_table(output or STREAM, columns)
    if display.json:
        facts = {"shape": rows.values.shape, "rank": table_model.rank, "notes": rows.notes}
        if scores_go_into_json:
            facts["scores"] = scores.tolist()
        printing.print_json(facts)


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
