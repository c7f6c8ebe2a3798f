"""``eckart reduce``, and ``eckart apply`` for the model that it saves."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Group, Parameter

from eckart._base.errors import InputError
from eckart._cli import printing
from eckart._cli.files import (
    STREAM,
    ArchiveFile,
    FigureFile,
    PageFile,
    Source,
    TableFile,
    TableOutput,
    WorkbookFile,
    load_model,
)
from eckart._cli.options import (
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
from eckart._cli.parsing import read_with
from eckart._cli.tables import Columns, Labels, TableSource, Used

if TYPE_CHECKING:
    from eckart import Outliers, Reduction
    from eckart._io.write import Columns as TableColumns

_WRITTEN = Parameter(group=Group("output"))
_FIGURES = Parameter(group=Group("figures (.svg, .pdf or .png)"))
_ANALYSIS = Parameter(group=Group("analysis"))
_PREPARATION = Parameter(group=Group("preparation"))


def _plane(text: str) -> str:
    across, up = map(int, text.split(","))
    if min(across, up) < 1 or across == up:
        raise ValueError(text)
    return text


type Plane = Annotated[
    str, Parameter(metavar="I,J"), read_with(_plane, advice="Give two components, such as 1,3.")
]
type Several = Annotated[tuple[str, ...], _PREPARATION]


def reduce(
    table: TableSource,
    /,
    *,
    output: Annotated[TableOutput | None, OUTPUT, _WRITTEN] = None,
    loadings: Annotated[TableFile | None, _WRITTEN] = None,
    model: Annotated[ArchiveFile | None, _WRITTEN] = None,
    report: Annotated[PageFile | None, _WRITTEN] = None,
    workbook: Annotated[WorkbookFile | None, _WRITTEN] = None,
    bootstrap: Annotated[int, _WRITTEN] = 0,
    scree: Annotated[FigureFile | None, _FIGURES] = None,
    score_plot: Annotated[FigureFile | None, _FIGURES] = None,
    circle: Annotated[FigureFile | None, _FIGURES] = None,
    biplot: Annotated[FigureFile | None, _FIGURES] = None,
    plane: Annotated[Plane, _FIGURES] = "1,2",
    kind: Annotated[Literal["pca", "ca", "mca", "famd"] | None, _ANALYSIS] = None,
    rank: Annotated[RankOrAuto | None, _ANALYSIS] = None,
    energy: Annotated[float | None, _ANALYSIS, Parameter(metavar="E")] = None,
    center: Annotated[bool, _ANALYSIS, SWITCH] = True,
    scale: Annotated[bool, _ANALYSIS, SWITCH] = True,
    gaps: Annotated[Literal["fill", "drop", "refuse"], _ANALYSIS] = "fill",
    varimax: Annotated[bool, _ANALYSIS] = False,
    tol: Annotated[Tolerance, _ANALYSIS] = 1e-3,
    transpose: Annotated[bool, _PREPARATION] = False,
    log: Annotated[bool, _PREPARATION] = False,
    log_offset: Annotated[float | None, _PREPARATION, Parameter(metavar="X")] = None,
    samples: Annotated[Path | None, _PREPARATION] = None,
    supplementary_row: Annotated[Several, Parameter(metavar="LABEL")] = (),
    column_weight: Annotated[Several, Parameter(metavar="COLUMN=W")] = (),
    columns: Columns = (),
    label: Labels = (),
    use: Used = (),
    category: Columns = (),
    supplementary: Columns = (),
    weights: Column = None,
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
    workbook
        an .xlsx with all the analysis's tables
    bootstrap
        put intervals from N resamples in it
    scree
        each component's share
    score_plot
        the rows, with an ellipse for each group
    circle
        the columns' correlations
    biplot
        rows and columns together
    plane
        the two components that they show
    kind
        for numbers, counts, categories, or a mixture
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
    transpose
        the samples are the columns
    log
        take logarithms
    log_offset
        add this first, such as 1 for counts
    samples
        a sheet of labels, matched by name
    supplementary_row
        only project the rows with this label
    column_weight
        may be repeated
    columns
        only these: a name, first:last, or Q*
    category
        its numbers are codes of categories
    supplementary
        only relate this one to the components
    weights
        the one that weights the rows
    target
        show how well each rank predicts this one
    names
        the one that names the rows
    group
        the one that colours the plots
    """
    import eckart
    from eckart._apps.tables.summary import as_facts

    if bootstrap and workbook is None:
        raise InputError("--bootstrap writes its intervals into a workbook. Give --workbook too.")
    reduction = eckart.reduce(
        table,
        rank,
        energy=energy,
        kind=kind,
        transpose=transpose,
        log=log,
        log_offset=log_offset,
        samples=samples,
        columns=columns,
        categories=category,
        supplementary=supplementary,
        supplementary_rows=supplementary_row,
        weights=weights,
        column_weights=dict(map(_named_weight, column_weight)) or None,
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

    _save_figures(reduction, plane, scree=scree, scores=score_plot, circle=circle, biplot=biplot)
    if workbook is not None:
        reduction.save_workbook(workbook, resamples=bootstrap)
        printing.note_saved(workbook)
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


def _named_weight(text: str) -> tuple[str, float]:
    name, _, weight = text.rpartition("=")
    try:
        return name, float(weight)
    except ValueError:
        raise InputError(f"--column-weight {text} must be like height=2.") from None


def _save_figures(reduction: Reduction, plane: str, **paths: Path | None) -> None:
    wanted = {figure: path for figure, path in paths.items() if path is not None}
    if not wanted:
        return
    from eckart._apps.tables.paper import save_paper_figure

    across, up = map(int, plane.split(","))
    needs_plane = wanted.keys() & {"circle", "biplot"} or plane != "1,2"
    if needs_plane and max(across, up) > reduction.rank:
        raise InputError(f"--plane {plane} is beyond rank {reduction.rank}. Give a higher --rank.")
    for figure, path in wanted.items():
        save_paper_figure(reduction, figure, path, (across - 1, up - 1))
        printing.note_saved(path)


def apply(
    model: Path,
    table: Source,
    /,
    *,
    output: Annotated[TableOutput | None, OUTPUT] = None,
    outliers: bool = False,
    alpha: float = 0.01,
    contributions: TableFile | None = None,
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
    outliers
        add each row's T2 and Q, their limits, and its flag
    alpha
        the share of normal rows that may be flagged
    contributions
        a table of each column's part in T2 and Q; implies --outliers
    """
    import numpy as np

    from eckart import TableModel
    from eckart._apps.tables.labels import drop_empty, scores_beside

    table_model = load_model(model, TableModel, made_by="eckart reduce --model")
    rows = table_model._read(table, reading.dialect())
    matrix, gaps = table_model._coded(rows)
    scores = table_model._scores(matrix)
    found = None
    if outliers or contributions is not None:
        found = table_model._outliers(matrix, gaps, alpha)
        rows.notes.append(repr(found))
    drop_empty(rows, list(rows.labels))
    printing.print_notes(rows.notes)

    scores_go_into_json = display.json and output is None
    if not scores_go_into_json:
        columns = scores_beside(rows, table_model.components, scores)
        printing.write_table(output or STREAM, [*columns, *_outlier_columns(found)])
    if found is not None and contributions is not None:
        titles = [f"{measure}: {name}" for measure in ("T2", "Q") for name in found.columns]
        parts = np.hstack([found.t2_contributions, found.q_contributions])
        printing.write_table(contributions, scores_beside(rows, titles, parts))
    if display.json:
        facts = {"shape": matrix.shape, "rank": table_model.rank, "notes": rows.notes}
        if scores_go_into_json:
            facts["scores"] = scores.tolist()
        if found is not None:
            facts["outliers"] = {
                name: cells if isinstance(cells, list) else cells.tolist()
                for name, cells in _outlier_columns(found)
            }
        printing.print_json(facts)


def _outlier_columns(found: Outliers | None) -> TableColumns:
    if found is None:
        return []
    import numpy as np

    count = len(found.flagged)
    return [
        ("flagged", found.flagged),
        ("T2", found.t2),
        ("T2 limit", np.full(count, found.t2_limit)),
        ("Q", found.q),
        ("Q limit", np.full(count, found.q_limit)),
        ("worst column", found.worst_column),
        ("worst", found.worst),
        ("worst limit", np.full(count, found.worst_limit)),
    ]
