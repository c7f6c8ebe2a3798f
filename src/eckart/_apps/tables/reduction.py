"""The way from a table as people keep it to its components, with every decision noted."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, Literal

from numpy.typing import ArrayLike

from eckart._apps.tables.coding import KINDS
from eckart._apps.tables.filler import Filler, floors_of
from eckart._apps.tables.intake import Intake, Jobs, Wishes, take_in
from eckart._apps.tables.labels import naming_column
from eckart._apps.tables.model import TableModel, rotation_for
from eckart._apps.tables.monitoring import learn_usual
from eckart._apps.tables.preparing import Preparation, Prepared, prepare
from eckart._apps.tables.ranks import decompose_table
from eckart._apps.tables.result import Reduction
from eckart._apps.tables.sheets import library_of
from eckart._apps.tables.target import Target, cost_of_reducing, ranks_to_score, read_target
from eckart._base.errors import InputError
from eckart._base.origins import origins_of
from eckart._base.types import is_a
from eckart._engine.decomposition import Decomposition
from eckart._engine.options import Options
from eckart._io.dialect import Dialect


def reduce(
    table: Any,
    rank: int | Literal["auto"] | None = None,
    *,
    energy: float | None = None,
    kind: Literal["pca", "ca", "mca", "famd"] | None = None,
    center: bool = True,
    scale: bool = True,
    varimax: bool = False,
    transpose: bool = False,
    log: bool = False,
    log_offset: float | None = None,
    columns: str | Sequence[str] = (),
    labels: str | Sequence[str] = (),
    use: str | Sequence[str] = (),
    categories: str | Sequence[str] = (),
    supplementary: str | Sequence[str] = (),
    supplementary_rows: ArrayLike = (),
    samples: Any = None,
    weights: str | ArrayLike | None = None,
    column_weights: Mapping[str, float] | Sequence[float] | None = None,
    gaps: Literal["fill", "drop", "refuse"] = "fill",
    target: str | None = None,
    names: str | None = None,
    group: str | None = None,
    tol: float = 1e-3,
    key: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    header_rows: int | None = None,
    comments: bool | None = None,
    skip: int = 0,
    missing: str | float | Sequence[str | float] = (),
    keep_totals: bool | None = None,
    encoding: str | None = None,
) -> Reduction:
    """Find the principal components of a table with labels, identifiers and gaps in it.

    Parameters
    ----------
    table : path, data frame, dict of columns or matrix
        A file may be CSV, TSV, Excel, Parquet or JSON.
    rank : int or "auto", optional
        How many components. By default the rank is chosen, and ``reason`` says how.
    energy : float, optional
        In place of ``rank``: the share of the variance that the components must hold.
    kind : {"pca", "ca", "mca", "famd"}, optional
        Principal components of numbers, correspondence analysis of counts, its multiple form for
        categories, or factor analysis of both numbers and categories. By default PCA; but MCA
        for categories alone, and FAMD for categories beside a single measurement.
    center : bool, default True
        Subtract each column's mean.
    scale : bool, default True
        Divide each column by its standard deviation.
    varimax : bool, default False
        Rotate the components as R and SPSS do, so that each column weighs on few of them.
    transpose : bool, default False
        The samples are the table's columns. The options below then name its rows.
    log : bool, default False
        Analyse the natural logarithms of the numbers.
    log_offset : float, optional
        What to add before that, such as 1 for counts. It implies ``log``.
    columns : str or sequence of str, optional
        Analyse only these: names, ranges such as ``"Al:Zn"``, or patterns such as ``"Q*"``.
    labels : str or sequence of str, optional
        Columns to set aside, beside the text and the identifiers.
    use : str or sequence of str, optional
        Columns to analyse although they look like identifiers or text.
    categories : str or sequence of str, optional
        Columns whose numbers are codes of categories. They make the default kind FAMD.
    supplementary : str or sequence of str, optional
        Columns that take no part, and are then related to the components.
    supplementary_rows : sequence, optional
        Likewise rows: a mask, positions from 0, cells of a label, or ``"column=value"``.
    samples : path or data frame, optional
        A sample sheet. Its rows are matched by name, and its columns become labels.
    weights : str or array-like, optional
        A weight for each row, or the column that holds them.
    column_weights : mapping or sequence, optional
        A weight for each analysed column, by name or in order. The default is 1.
    gaps : {"fill", "drop", "refuse"}, default "fill"
        Fill missing cells as `complete` does, drop their rows, or raise an error.
    target : str, optional
        A column to predict, in order to see what each rank costs a random forest.
    names : str, optional
        The column that names the rows. By default, the most distinctive label.
    group : str, optional
        The column that colours the rows in plots. By default, the label that best separates them.
    tol : float, default 1e-3
        The relative residual allowed, as for `svd`.
    key : str, optional
        Which sheet of a workbook to read, or which array of a file that holds several.
    delimiter : str, optional
        The separator in a text file, or ``" "`` for any run of blanks. By default it is worked out.
    decimal : {".", ","}, optional
        The decimal mark. By default it is worked out.
    header : bool, optional
        Whether the first row holds names. By default it is worked out.
    header_rows : int, optional
        How many rows the header has, with those of units or annotations.
    comments : bool, optional
        Whether a whole row that starts with # is a comment. By default it is worked out.
    skip : int, default 0
        Lines to pass over before looking for the table.
    missing : str, number or sequence of them, optional
        Further spellings of a missing cell, such as ``-999`` or ``"n.d."``. With ``"none"``
        among them, no other number is taken to mark a gap. A limit such as ``"<0.05"`` is
        filled with half of it, and ``"<"`` stands for all such.
    keep_totals : bool, optional
        Whether rows and columns of totals, means and the like are data. By default they are left
        out where the numbers prove what they are. False leaves out the doubtful ones too.
    encoding : str, optional
        A text file's encoding. By default it is worked out.

    Returns
    -------
    Reduction
        The scores, the loadings, the model for new rows, and the notes on what was decided.

    Raises
    ------
    InputError
        If the table cannot be read or has nothing to analyse, or an option does not fit it.

    Examples
    --------
    >>> table = {"town": ["Ash", "Elm", "Oak"], "x": [1, 2, 6], "y": [10, 30, 50]}
    >>> reduction = eckart.reduce(table, energy=0.9)
    >>> reduction.explained_variance_ratio.round(3)
    array([0.972])
    >>> print(*reduction.notes, sep="\\n")
    Kept as labels: column 'town'.
    Analysed columns 'x', 'y'.
    Centred each column, and scaled it to a standard deviation of 1.
    Kept 1 of 2 components. It is the lowest that holds 90% of the variance.
    """
    options = Options(rank=rank, energy=energy, center=center, scale=scale, tol=tol, once=True)
    dialect = Dialect(
        key=key,
        delimiter=delimiter,
        decimal=decimal,
        header=header,
        header_rows=header_rows,
        comments=comments,
        skip=skip,
        missing=missing,
        keep_totals=keep_totals,
        encoding=encoding,
    )
    if gaps not in ("fill", "drop", "refuse"):
        raise InputError(f"gaps={gaps!r} is not one of 'fill', 'drop', 'refuse'.")
    if kind not in (None, *KINDS):
        raise InputError(f"kind={kind!r} is not one of {', '.join(map(repr, KINDS))}.")
    if log_offset is not None and not (isinstance(log_offset, Real) and math.isfinite(log_offset)):
        raise InputError(f"log_offset={log_offset!r} must be a number, such as 1.")

    weights_column = weights if isinstance(weights, str) else None
    wishes = Wishes(
        kind=kind,
        jobs=Jobs(target=target, names=names, group=group, weights=weights_column),
        labels=_as_list(labels),
        use=_as_list(use),
        columns=_as_list(columns),
        categories=_as_list(categories),
        supplementary=_as_list(supplementary),
        transpose=transpose,
        samples=samples,
        fills_limits=gaps == "fill",
    )
    intake = take_in(table, dialect, wishes)
    preparation = Preparation(
        center=center,
        scale=scale,
        tol=options.tol,
        gaps=gaps,
        log_offset=float(log_offset or 0) if log or log_offset is not None else None,
        transposed=bool(transpose),
        used=wishes.use,
        missing_marks=(*dialect.missing, *intake.table.gap_marks),
        weights=weights,
        column_weights=column_weights,
        supplementary_rows=_as_rows(supplementary_rows),
    )
    _refuse_options_of_pca(intake.kind, preparation, varimax=varimax)
    prepared = prepare(intake, preparation)
    predicted = None
    if intake.jobs.target is not None:
        predicted = read_target(intake.table, intake.jobs.target, preparation.missing_marks)

    weighted = prepared.weighted
    notes = intake.table.notes
    options.check_against(weighted.shape)
    observed_share = 1.0 if prepared.gaps is None else 1 - float(prepared.gaps.mean())
    widest, kept, reason = decompose_table(weighted, options.rank, options.energy, observed_share)
    result = widest if widest.rank == kept else widest.truncate(kept)
    result = replace(result, _origins=origins_of(table, samples))
    notes.append(f"Kept {kept} of {weighted.dimensions:,} components. {reason}")
    model = _model(intake, prepared, result, preparation.missing_marks, dialect.header)
    if varimax and kept > 1:
        model = replace(model, _rotation=rotation_for(result))
        notes.append("Rotated the components by varimax.")

    reduction = Reduction(
        model=model,
        decomposition=result,
        notes=notes,
        reason=reason,
        _table=intake.table,
        _weighted=weighted,
        _gaps=prepared.gaps,
        _supplementary=intake.supplementary,
        _coded_columns=intake.coded_columns,
        _extra_rows=prepared.extra_rows,
        _source=Path(table).absolute() if isinstance(table, str | os.PathLike) else None,
        _library=library_of(table),
        _index=_index_of(table, transposed=transpose),
        _widest=widest,
        _naming_column=intake.jobs.names or naming_column(intake.table, intake.jobs.target),
        _given_group=intake.jobs.group or _classes_of(predicted),
    )
    if predicted is not None:
        ranks = ranks_to_score(kept, (weighted.dimensions, weighted.shape[1]))
        project = reduction._widen(max(ranks)).project
        reduction.cost = cost_of_reducing(weighted.matrix, predicted, ranks, project)
    return reduction


def _as_list(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in names]


def _as_rows(rows: Any) -> Any:
    return [rows] if isinstance(rows, str | int) else rows


def _refuse_options_of_pca(kind: str, wanted: Preparation, *, varimax: bool) -> None:
    if kind != "pca" and (varimax or not wanted.center or not wanted.scale):
        raise InputError(
            f"Kind {kind!r} has its own weights and axes. "
            "Leave out --no-center, --no-scale and --varimax, which are for PCA."
        )
    if kind in ("ca", "mca") and wanted.log_offset is not None:
        raise InputError(f"Kind {kind!r} takes no logarithms. Leave out --log.")


def _model(
    intake: Intake,
    prepared: Prepared,
    result: Decomposition,
    missing_marks: tuple[str, ...],
    header: bool | None,
) -> TableModel:
    coding = prepared.weighted.coding
    values = intake.table.values
    filler = prepared.filler
    if filler is None:
        has_floors = coding.log_offset is None and coding.kind != "ca"
        floors = floors_of(values) if has_floors else None
        filler = Filler.from_components(result, len(coding.measurements), floors)
    return TableModel(
        columns=coding.columns,
        _fitted=result._without_left(),
        _rotation=None,
        _coding=coding,
        _filler=filler,
        _usual=learn_usual(result, values, prepared.gaps) if coding.kind == "pca" else None,
        _missing_marks=missing_marks,
        _header=header,
    )


def _index_of(table: Any, *, transposed: bool) -> Any:
    """Return a pandas frame's index, if its rows are those that are analysed."""
    return table.index if is_a(table, "pandas", "DataFrame") and not transposed else None


def _classes_of(target: Target | None) -> str | None:
    return target.name if target is not None and target.has_classes else None
