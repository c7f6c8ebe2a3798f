"""From a table as people keep it to its components, with every decision said."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from eckart._apps.shared.varimax import varimax as varimax_rotation
from eckart._apps.shared.view import View
from eckart._apps.tables import labels as labelling
from eckart._apps.tables.completion import Filler
from eckart._apps.tables.model import TableModel, filler_of
from eckart._apps.tables.ranks import decompose_table
from eckart._apps.tables.reading import describe_gaps, fill_gaps, find_gaps, read_measurements
from eckart._apps.tables.roles import Roles
from eckart._apps.tables.target import LADDER, Cost, cost_of_reducing, read_target
from eckart._base.errors import InputError
from eckart._base.files import PathLike, require_writable
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition
from eckart._engine.options import Options
from eckart._engine.svd import decompose
from eckart._io.dialect import Dialect
from eckart._io.table import Table, counted, find_column, listed, refuse_gap

Gaps = Literal["fill", "drop", "refuse"]


@dataclass(eq=False, repr=False)
class Reduction:
    """A table's components. It prints as a summary, and the functions of `eckart.plot` take it."""

    model: TableModel
    """The columns, the loadings, and ``apply`` for new rows."""
    decomposition: Decomposition
    notes: list[str]
    """What was decided, in order."""
    reason: str
    """Why this rank."""
    cost: Cost | None = None
    """With a ``target``: how well it is predicted at several ranks."""
    _table: Table = field(kw_only=True)
    _gaps: Array | None = field(kw_only=True)
    _source: PathLike | None = field(kw_only=True)
    _options: Options = field(kw_only=True)
    _widest: Decomposition = field(kw_only=True)
    _names: str | None = field(kw_only=True)
    _group: str | None = field(default=None, kw_only=True)

    @property
    def rank(self) -> int:
        return self.model.rank

    @property
    def columns(self) -> list[str]:
        return self.model.columns

    @property
    def loadings(self) -> Array:
        return self.model.loadings

    @cached_property
    def scores(self) -> Array:
        """A row for each of the table's, and a column for each component."""
        return self.model._rotated(self.decomposition.scores)

    @property
    def labels(self) -> dict[str, list[str]]:
        """The columns that were not analysed, as text."""
        return {name: cells.to_pylist() for name, cells in self._table.labels.items()}

    @cached_property
    def explained_variance_ratio(self) -> Array:
        """Each component's share of the variance, which uncentred is not that of the energy."""
        if self._options.center:
            return self.model._view().shares
        scale, norm = self.decomposition.scale, self.decomposition._norm() or 1.0
        total = (self._table.values / (norm * (1 if scale is None else scale))).var(axis=0).sum()
        return np.asarray((self.scores / norm).var(axis=0) / (total or 1))

    def project(self, rows: Any) -> Array:
        return self.model.project(rows)

    def expand(self, scores: Any) -> Array:
        return self.model.expand(scores)

    def apply(self, table: Any) -> Array:
        """The scores of another file or data frame; see `TableModel.apply`."""
        return self.model.apply(table)

    def save(self, path: PathLike) -> None:
        """Write the model, for ``eckart apply`` and ``eckart.load``."""
        require_writable(path, self._source)
        self.model.save(path)

    def save_scores(self, path: PathLike) -> None:
        """Write the labels and scores as .csv, .tsv, .csv.gz or .parquet; or the scores as .npy."""
        self._write(path, self._labelled_scores())

    def save_loadings(self, path: PathLike) -> None:
        """Write each analysed column's name and weights, in the same formats."""
        weights = zip(self.model.components, self.loadings.T, strict=True)
        self._write(path, [("column", self.columns), *weights])

    def save_report(self, path: PathLike) -> None:
        """Write one HTML file that needs no network."""
        from eckart._apps.tables.report import write_report

        require_writable(path, self._source)
        write_report(self, path)

    def __repr__(self) -> str:
        from eckart._apps.tables.summary import as_text

        return as_text(self)

    def _labelled_scores(self) -> list[tuple[str, Any]]:
        return labelling.scores_beside(self._table, self.model.components, self.scores)

    def _write(self, path: PathLike, columns: Any) -> None:
        from eckart._io.write import write_table

        require_writable(path, self._source)
        write_table(path, columns)

    def _wider(self, rank: int) -> Decomposition:
        """A decomposition that goes on beyond what is kept, to ``rank`` if the table does."""
        rank = min(rank, *self._widest.shape)
        if self._widest.rank < rank:
            self._widest = decompose(
                self._table.values, replace(self._options, rank=rank, energy=None)
            )
        return self._widest

    def _row_names(self, rows: Sequence[int] | Array) -> list[str]:
        return labelling.row_names(self._table, self._names, rows)

    def _view(self, rows: Array | None = None) -> View:
        rows = np.arange(len(self.scores)) if rows is None else rows
        shown = max(2 * self.rank + 5, 20)
        wider, group = self._wider(shown), self._group
        return replace(
            self.model._view(),
            values=wider.s[: max(shown, 64)],
            cumulative=wider.cumulative_energy[: max(shown, 64)],
            scores=self.scores[rows],
            names=self._row_names(rows) if self._names and len(rows) <= 1000 else None,
            groups=None if group is None else labelling.groups(self._table, group, rows),
            group_title=group,
        )


def reduce(
    table: Any,
    rank: int | Literal["auto"] | None = None,
    *,
    energy: float | None = None,
    center: bool = True,
    scale: bool = True,
    varimax: bool = False,
    labels: Sequence[str] = (),
    use: Sequence[str] = (),
    gaps: Gaps = "fill",
    target: str | None = None,
    names: str | None = None,
    group: str | None = None,
    tol: float = 1e-3,
    **reading: Any,
) -> Reduction:
    """The principal components of a table with labels, identifiers and gaps in it.

    Parameters
    ----------
    table
        The path of a CSV, TSV, Excel or Parquet file, a data frame, or a matrix.
    rank, energy
        How many components, or the share of the variance that they must hold. By default the
        rank is chosen, and ``reason`` says how.
    center, scale
        Subtract each column's mean; divide it by its standard deviation.
    varimax
        Rotate the components, so that each column weighs on few of them.
    labels, use
        Columns to set aside, and columns to analyse although they look like identifiers.
    gaps
        Fill missing cells as `complete` does, drop their rows, or refuse them.
    target
        A column to predict, in order to see what each rank costs a random forest.
    names, group
        The columns that name the rows and colour them. By default they are chosen.
    tol
        As for `svd`.
    **reading
        ``key`` (the sheet), ``delimiter``, ``decimal``, ``header``, ``skip`` (lines), ``missing``
        (further marks for a gap), ``keep_totals`` and ``encoding``.
    """
    options = Options(rank, energy, center=center, scale=scale, tol=tol, once=True)
    dialect = Dialect(**reading)
    if gaps not in ("fill", "drop", "refuse"):
        raise InputError(f"gaps={gaps!r} is not one of 'fill', 'drop', 'refuse'.")
    aside, use = ([given] if isinstance(given, str) else list(given) for given in (labels, use))
    roles = Roles([*aside, *(name for name in (target, names, group) if name is not None)], use)
    read = read_measurements(table, dialect, roles)
    target, names, group = (
        name and find_column(name, read.heading, "") for name in (target, names, group)
    )
    labelling.drop_empty(read, [name for name in roles.empty if name not in (target, names, group)])
    missing, filler = _close_gaps(read, gaps)
    known = None if target is None else read_target(read, target, dialect.missing)

    widest, rank, reason = decompose_table(read.values, options, _count_varying(read, options))
    result = widest if widest.rank == rank else widest.truncate(rank)
    read.notes.append(f"Kept {rank} of {min(result.shape):,} components. {reason}")
    rotation = varimax_rotation(result.Vt.T, result.s) if varimax and rank > 1 else None
    if rotation is not None:
        read.notes.append("Rotated the components by varimax.")
    carried = Dialect(header=dialect.header, missing=dialect.missing)
    model = TableModel(
        read.names, result._without_left(), rotation, filler or filler_of(result), carried
    )
    reduction = Reduction(
        model, result, read.notes, reason,
        _table=read, _gaps=missing, _options=options, _widest=widest,
        _source=Path(table).absolute() if isinstance(table, str | os.PathLike) else None,
        _names=names or labelling.naming_column(read, target),
    )  # fmt: skip
    by_target = target if known and known[1].dtype.kind == "U" else None
    reduction._group = group or by_target or labelling.grouping_column(read, result.U)
    if target and known:
        ranks = sorted({rank, *(k for k in LADDER if k < min(result.shape))})
        project = reduction._wider(ranks[-1]).project
        reduction.cost = cost_of_reducing(target, read.values, *known, ranks, project)
    return reduction


def _close_gaps(table: Table, policy: Gaps) -> tuple[Array | None, Filler | None]:
    """Where cells were filled, and with what model."""
    gaps = find_gaps(table)
    if gaps is not None and policy == "refuse":
        refuse_gap(table.values, table.place)
    if gaps is not None and policy == "drop":
        dropped = np.asarray(gaps.any(axis=1))
        rows = counted(dropped.sum(), "row")
        table.notes.append(f"Dropped {rows}, with {describe_gaps(table, gaps)}.")
        table.keep_rows(~dropped)
        gaps = None
    if len(table.values) < 2:
        raise InputError(f"At least 2 rows are needed, and there are {len(table.values)}.")
    return gaps, None if gaps is None else fill_gaps(table, gaps)


def _count_varying(table: Table, options: Options) -> int:
    """How many columns carry anything. Also says how they are prepared."""
    A = table.values
    same = A[0] if options.center else np.zeros(A.shape[1])
    doubtful = np.flatnonzero((A[: math.isqrt(len(A)) + 1] == same).all(axis=0))
    flat = [table.names[j] for j in doubtful if (A[:, j] == same[j]).all()]
    if len(flat) == A.shape[1]:
        raise InputError("Every row has the same numbers, so there is nothing to reduce.")
    table.notes.append(f"Analysed {listed(table.names)}.")
    if flat:
        table.notes.append(f"Constant, and so of no weight: {listed(flat)}.")
    table.notes.append(
        {
            (True, True): "Centred each column, and scaled it to a standard deviation of 1.",
            (True, False): "Centred each column, and left it in its own units.",
            (False, True): "Divided each column by its standard deviation, without centring.",
            (False, False): "Neither centred nor scaled the columns.",
        }[bool(options.center), bool(options.scale)]
    )
    return len(table.names) - len(flat)
