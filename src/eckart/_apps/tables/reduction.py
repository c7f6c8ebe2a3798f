"""The way from a table as people keep it to its components, with every decision noted."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from eckart._apps.shared.varimax import varimax as varimax_rotation
from eckart._apps.tables.filler import Filler
from eckart._apps.tables.labels import drop_empty, grouping_column, naming_column
from eckart._apps.tables.model import TableModel
from eckart._apps.tables.ranks import decompose_table
from eckart._apps.tables.reading import describe_gaps, fill_gaps, find_gaps, read_measurements
from eckart._apps.tables.result import Reduction
from eckart._apps.tables.roles import Roles
from eckart._apps.tables.target import Target, cost_of_reducing, ranks_to_score, read_target
from eckart._base.errors import InputError
from eckart._base.origins import origins_of
from eckart._base.types import Array
from eckart._engine.options import Options
from eckart._io.dialect import Dialect
from eckart._io.tables.account import counted
from eckart._io.tables.names import find_column, listed
from eckart._io.tables.table import Table, refuse_gap

GapPolicy = Literal["fill", "drop", "refuse"]


class _SpecialColumns(NamedTuple):
    """The labels that the user has given a job, each None if there is none."""

    target: str | None
    names: str | None
    group: str | None


def reduce(
    table: Any,
    rank: int | Literal["auto"] | None = None,
    *,
    energy: float | None = None,
    center: bool = True,
    scale: bool = True,
    varimax: bool = False,
    labels: str | Sequence[str] = (),
    use: str | Sequence[str] = (),
    gaps: GapPolicy = "fill",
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
    center : bool, default True
        Subtract each column's mean.
    scale : bool, default True
        Divide each column by its standard deviation.
    varimax : bool, default False
        Rotate the components, so that each column weighs on few of them.
    labels : str or sequence of str, optional
        Columns to set aside, beside the text and the identifiers.
    use : str or sequence of str, optional
        Columns to analyse although they look like identifiers or text.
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
        among them, no other number is taken to mark a gap.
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
    if gaps not in get_args(GapPolicy):
        raise InputError(f"gaps={gaps!r} is not one of 'fill', 'drop', 'refuse'.")

    special = _SpecialColumns(target=target, names=names, group=group)
    data, special = _read(table, dialect, special, labels=_as_list(labels), use=_as_list(use))
    filled_cells, filler = _close_gaps(data, gaps)
    predicted = None
    if special.target is not None:
        predicted = read_target(data, special.target, (*dialect.missing, *data.gap_marks))

    varying_columns = _check_variation(data, center=center)
    data.notes.append(_describe_preparation(options))
    widest, kept, reason = decompose_table(data.values, options, varying_columns)
    result = widest if widest.rank == kept else widest.truncate(kept)
    result = replace(result, _origins=origins_of(table))
    data.notes.append(f"Kept {kept} of {min(result.shape):,} components. {reason}")
    rotation = None
    if varimax and kept > 1:
        rotation = varimax_rotation(result.Vt.T, result.s)
        data.notes.append("Rotated the components by varimax.")

    model = TableModel(
        columns=data.names,
        _fitted=result._without_left(),
        _rotation=rotation,
        _filler=filler or Filler.from_components(result),
        _missing_marks=(*dialect.missing, *data.gap_marks),
        _header=dialect.header,
    )
    reduction = Reduction(
        model=model,
        decomposition=result,
        notes=data.notes,
        reason=reason,
        _table=data,
        _gaps=filled_cells,
        _source=Path(table).absolute() if isinstance(table, str | os.PathLike) else None,
        _widest=widest,
        _naming_column=special.names or naming_column(data, special.target),
        _grouping_column=special.group or _default_group(data, result.U, predicted),
    )
    if predicted is not None:
        ranks = ranks_to_score(kept, result.shape)
        project = reduction._widen(max(ranks)).project
        reduction.cost = cost_of_reducing(data.values, predicted, ranks, project)
    return reduction


def _as_list(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _read(
    source: object, dialect: Dialect, special: _SpecialColumns, *, labels: list[str], use: list[str]
) -> tuple[Table, _SpecialColumns]:
    """Read the table, and return it with the special columns spelt as it spells them."""
    named = [name for name in special if name is not None]
    roles = Roles(labels=labels + named, use=use)
    table = read_measurements(source, dialect, roles)

    spelling = {name: find_column(name, table.heading, "to set aside") for name in named}
    special = _SpecialColumns._make(None if name is None else spelling[name] for name in special)
    drop_empty(table, [name for name in roles.empty if name not in special])
    return table, special


def _close_gaps(table: Table, policy: GapPolicy) -> tuple[Array | None, Filler | None]:
    """Leave the table without gaps. Return the cells that were filled, and by what model."""
    gaps = find_gaps(table)
    if gaps is not None and policy == "refuse":
        refuse_gap(table.values, table.place)
    if gaps is not None and policy == "drop":
        _drop_rows_with_gaps(table, gaps)
        gaps = None
    if len(table.values) < 2:
        raise InputError(f"At least 2 rows are needed, and there are {len(table.values)}.")
    if gaps is None:
        return None, None
    return gaps, fill_gaps(table, gaps)


def _drop_rows_with_gaps(table: Table, gaps: Array) -> None:
    dropped = np.asarray(gaps.any(axis=1))
    rows = counted(int(dropped.sum()), "row")
    table.notes.append(f"Dropped {rows}, with {describe_gaps(table, gaps)}.")
    table.keep_rows(~dropped)


def _check_variation(table: Table, *, center: bool) -> int:
    """Count the columns that are not all zeros after any centring, and note which are analysed."""
    A = table.values
    baseline = A[0] if center else np.zeros(A.shape[1])
    # A few rows clear nearly every column, so that only the rest are read to the end.
    first_rows = A[: math.isqrt(len(A)) + 1]
    suspects = np.flatnonzero((first_rows == baseline).all(axis=0))
    constant = [table.names[j] for j in suspects if (A[:, j] == baseline[j]).all()]
    if len(constant) == len(table.names):
        raise InputError("Every row has the same numbers, so there is nothing to reduce.")

    table.notes.append(f"Analysed {listed(table.names)}.")
    if constant:
        table.notes.append(f"Constant, and so of no weight: {listed(constant)}.")
    return len(table.names) - len(constant)


def _describe_preparation(options: Options) -> str:
    if options.center and options.scale:
        return "Centred each column, and scaled it to a standard deviation of 1."
    if options.center:
        return "Centred each column, and left it in its own units."
    if options.scale:
        return "Divided each column by its standard deviation, without centring."
    return "Neither centred nor scaled the columns."


def _default_group(table: Table, U: Array, target: Target | None) -> str | None:
    """Choose the column that colours the rows: the target's classes, or else the best label."""
    if target is not None and target.has_classes:
        return target.name
    return grouping_column(table, U)
