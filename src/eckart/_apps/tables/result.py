"""What `reduce` returns: a table's components, together with the table."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from eckart._apps.shared.view import View
from eckart._apps.tables import statistics
from eckart._apps.tables.bootstrap import Intervals, bootstrap
from eckart._apps.tables.labels import grouping_column, groups, row_names, scores_beside
from eckart._apps.tables.model import TableModel
from eckart._apps.tables.sheets import framed, sheets
from eckart._apps.tables.supplementary import Supplementary, place_columns, place_rows
from eckart._apps.tables.target import Cost
from eckart._apps.tables.weighting import Choices, Doubt, Weighted
from eckart._base import endings
from eckart._base.errors import printable_lines
from eckart._base.files import PathLike
from eckart._base.public import public
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition
from eckart._engine.project import project
from eckart._io.outputs import require_output
from eckart._io.tables.table import Table

if TYPE_CHECKING:
    from eckart._io.write import Columns

# A plot of the spectrum goes well beyond the rank, to show where the components end.
LEAST_VALUES_COMPUTED = 20
VALUES_SHOWN_IF_KNOWN = 64
LEAST_WEIGHT = 1e-4  # a lighter row has too few digits left in U
MAX_NAMED_ROWS = 1000  # the names of more are not handed to a plot


@public
@dataclass(eq=False, repr=False, kw_only=True)
class Reduction:
    """A table's principal components, as `reduce` returns them.

    It prints as a summary, and the functions of `eckart.plot` take it.

    Attributes
    ----------
    model : TableModel
        What was learnt, without the rows.
    decomposition : Decomposition
        The SVD of the prepared columns, before any rotation.
    notes : list of str
        What was decided, in order.
    reason : str
        Why this rank.
    cost : Cost or None
        With a ``target``: how well it is predicted at several ranks.
    kind : str
    rank : int
    columns, variables, row_names : list of str
    labels : dict of str to list of str
    scores : ndarray of shape (rows, rank)
    loadings : ndarray of shape (columns, rank)
    eigenvalues, explained_variance_ratio : ndarray of shape (rank,)
    coordinates, correlations, contributions, cos2 : table of shape (columns, rank)
        Each table is a frame if a frame was analysed, and else an array.
    correlation_ratios : table of shape (variables, rank)
    row_coordinates, row_contributions, row_cos2 : table of shape (rows, rank)
    supplementary : Supplementary

    Examples
    --------
    >>> table = {"town": ["Ash", "Elm", "Oak"], "x": [1, 2, 6], "y": [10, 30, 50]}
    >>> reduction = eckart.reduce(table, 1)
    >>> reduction.columns, reduction.labels
    (['x', 'y'], {'town': ['Ash', 'Elm', 'Oak']})
    >>> reduction.scores.round(2)
    array([[-1.24],
           [-0.27],
           [ 1.51]])
    """

    model: TableModel
    decomposition: Decomposition
    notes: list[str]
    reason: str
    cost: Cost | None = None
    _table: Table
    """As it was analysed: with its gaps filled, or their rows dropped."""
    _weighted: Weighted
    _gaps: Array | None
    """The cells that were filled, if any were."""
    _supplementary: list[str]
    _coded_columns: list[str]
    """Those of the supplementary columns that hold categories, whatever they look like."""
    _extra_rows: Table | None
    _library: str | None
    """Whose frames to give back."""
    _index: Any
    """That of a pandas frame, with all its rows."""
    _source: Path | None
    """The file that was read, which no output may replace."""
    _widest: Decomposition
    """The decomposition with the most components so far, dropped ones included."""
    _naming_column: str | None
    _given_group: str | None

    @property
    def kind(self) -> str:
        """The analysis: "pca", "ca", "mca" or "famd"."""
        return self.model.kind

    @property
    def rank(self) -> int:
        """The number of components that were kept."""
        return self.model.rank

    @property
    def columns(self) -> list[str]:
        """The names of the columns that were analysed. Each category has one: "sex=female"."""
        return self.model.columns

    @property
    def variables(self) -> list[str]:
        """The same, but with one name for each column of categories."""
        return self._weighted.coding.variables

    @property
    def row_names(self) -> list[str]:
        """Each row's name, from its most distinctive label or else its number."""
        return self._row_names(np.arange(len(self._table.rows)))

    @property
    def labels(self) -> dict[str, list[str]]:
        """The columns that are no measurements, as text."""
        return {name: cells.to_pylist() for name, cells in self._table.labels.items()}

    @property
    def loadings(self) -> Array:
        """Weights of the ``columns`` on the components: orthonormal, unless rotated."""
        return self.model.loadings

    @cached_property
    def scores(self) -> Array:
        """The coordinates: a row for each of the table's, and a column for each component."""
        return self.model._rotated(self._unrotated_scores)

    @property
    def eigenvalues(self) -> Array:
        """Each component's variance or inertia, as FactoMineR reports it."""
        return self.model.eigenvalues

    @property
    def coordinates(self) -> Any:
        """Where each column lies in a map. For standardised numbers, these are the correlations."""
        return self._of_columns(statistics.column_coordinates(self.model, self._weighted))

    @property
    def correlations(self) -> Any:
        """Each column's correlation with each component; uncentred, their cosine."""
        return self._of_columns(statistics.correlations(self.model, self._weighted))

    @property
    def contributions(self) -> Any:
        """Each column's part in each component, in percent."""
        return self._of_columns(statistics.contributions(self.model))

    @property
    def cos2(self) -> Any:
        """The share of each column that each component shows."""
        return self._of_columns(statistics.column_cos2(self.model, self._weighted))

    @property
    def correlation_ratios(self) -> Any:
        """The share of each component that each variable explains: r², or η² of categories."""
        ratios = statistics.correlation_ratios(self.model, self._weighted)
        return self._framed(ratios, self.variables)

    @property
    def row_coordinates(self) -> Any:
        """The ``scores``, as a frame if a frame was analysed."""
        return self._of_rows(self.scores)

    @property
    def row_contributions(self) -> Any:
        """Each row's part in each component, in percent."""
        return self._of_rows(statistics.row_contributions(self.scores, self._weighted))

    @property
    def row_cos2(self) -> Any:
        """The share of each row's squared distance from the centre that each component shows."""
        lengths = self._weighted.row_lengths(self._weighted.matrix)
        return self._of_rows(statistics.row_cos2(self.model, self.scores, lengths))

    @property
    def supplementary(self) -> Supplementary:
        """The supplementary columns and rows, placed on the components."""
        placed = place_columns(self)
        rows, scores, cos2 = place_rows(self)
        return Supplementary(
            columns=placed.names,
            coordinates=self._framed(placed.coordinates, placed.names),
            correlations=self._framed(placed.correlations, placed.names),
            cos2=self._framed(placed.cos2, placed.names),
            v_test=self._framed(placed.v_test, placed.names),
            rows=rows,
            scores=self._framed(scores, rows),
            row_cos2=self._framed(cos2, rows),
        )

    @cached_property
    def explained_variance_ratio(self) -> Array:
        """Each component's share of the variance, which uncentred is not that of the energy."""
        if self._is_centred:
            return self.model._shares()
        norm = self.decomposition._norm() or 1.0  # divided out, so that no square overflows
        scale = self.decomposition.scale
        unit = norm if scale is None else norm * scale
        total = (self._table.values / unit).var(axis=0).sum()
        variances = (self.scores * self._axis_lengths / norm).var(axis=0)
        return np.asarray(variances / (total or 1))

    def project(self, rows: Any) -> Array:
        """Compute the scores of a matrix's rows.

        Parameters
        ----------
        rows : array-like
            A matrix, or one row, with ``columns`` in that order and with no gaps.

        Returns
        -------
        ndarray of shape (rows, rank)

        Examples
        --------
        >>> reduction = eckart.reduce({"x": [1, 2, 3], "y": [10, 20, 30]}, 1)
        >>> reduction.project([[4, 40]]).round(3)
        array([[2.828]])
        """
        return self.model.project(rows)

    def expand(self, scores: ArrayLike) -> Array:
        """Turn scores back into rows, in the table's original units.

        Parameters
        ----------
        scores : array-like of shape (rows, rank)

        Returns
        -------
        ndarray of shape (rows, columns)

        Examples
        --------
        >>> reduction = eckart.reduce({"x": [1, 2, 3], "y": [10, 20, 30]}, 1)
        >>> reduction.expand(reduction.scores[:1]).round(3)
        array([[ 1., 10.]])
        """
        return self.model.expand(scores)

    def apply(self, table: Any) -> Array:
        """Compute the scores of a table's rows. Columns are matched by name, and gaps are filled.

        Parameters
        ----------
        table : path, data frame, dict of columns or matrix
            As for `TableModel.apply`.

        Returns
        -------
        ndarray of shape (rows, rank)

        Examples
        --------
        >>> reduction = eckart.reduce({"x": [1, 2, 3], "y": [10, 20, 30]}, 1)
        >>> reduction.apply({"town": ["Yew"], "y": [40], "x": [4]}).round(3)
        array([[2.828]])
        """
        return self.model.apply(table)

    def bootstrap(
        self, resamples: int = 500, *, level: float = 0.95, rng: int | None = None
    ) -> Intervals:
        """Find confidence intervals by analysing resamples of the rows; of counts, of the counts.

        Parameters
        ----------
        resamples : int, default 500
            Each takes as long as the decomposition did.
        level : float, default 0.95
            The confidence.
        rng : int, optional
            A seed. The default is a fixed one.

        Returns
        -------
        Intervals
            Those of the loadings, the correlations, the eigenvalues and their shares.

        Examples
        --------
        >>> x = np.linspace(0, 1, 50)
        >>> lower, upper = eckart.reduce({"x": x, "y": x**2}, 1).bootstrap(100).loadings
        >>> lower.round(3).tolist(), upper.round(3).tolist()
        ([[0.707], [0.707]], [[0.707], [0.707]])
        """
        found = bootstrap(self, resamples, level, rng)
        return replace(
            found,
            loadings=tuple(map(self._of_columns, found.loadings)),
            correlations=tuple(map(self._of_columns, found.correlations)),
        )

    def save_workbook(self, path: PathLike, *, resamples: int = 0) -> None:
        """Write the analysis's statistics, with a sheet for each table and one for the notes.

        Parameters
        ----------
        path : str or path
            The ``.xlsx`` file.
        resamples : int, default 0
            If above 0, intervals at 95% from `bootstrap` are included.

        Examples
        --------
        >>> eckart.reduce({"x": [1, 2, 6], "y": [10, 30, 50]}, 1).save_workbook("pca.xlsx")
        >>> eckart.read_matrix("pca.xlsx", key="correlations").round(3)
        array([[0.986],
               [0.986]])
        """
        from eckart._io.write import write_sheets

        origins = self.decomposition._origins
        require_output(path, endings.WORKBOOK, origins)
        intervals = bootstrap(self, resamples, 0.95, None) if resamples else None
        write_sheets(path, sheets(self, intervals), origins)

    def save(self, path: PathLike) -> None:
        """Write the model, for ``eckart apply`` and `load`. It holds no rows.

        Parameters
        ----------
        path : str or path
            The ``.npz`` file.

        Examples
        --------
        >>> eckart.reduce({"x": [1, 2, 3], "y": [10, 20, 30]}, 1).save("model.npz")
        >>> eckart.load("model.npz")
        <TableModel: columns 'x', 'y', to 1 component(s)>
        """
        self.model.save(path)

    def save_scores(self, path: PathLike) -> None:
        """Write each row's labels and scores.

        Parameters
        ----------
        path : str or path
            A ``.csv``, ``.tsv``, ``.xlsx`` or ``.parquet`` file; or ``.npy`` for no labels.
            ``.gz``, ``.bz2``, ``.xz`` or ``.zst`` may follow ``.csv``, ``.tsv`` and ``.npy``.

        Examples
        --------
        >>> eckart.reduce({"x": [1, 2, 6], "y": [10, 30, 50]}, 1).save_scores("scores.csv")
        >>> np.loadtxt("scores.csv", skiprows=1).round(2)
        array([-1.24, -0.27,  1.51])
        """
        self._write(path, self._labelled_scores())

    def save_loadings(self, path: PathLike) -> None:
        """Write each analysed column's name and weights.

        Parameters
        ----------
        path : str or path
            A file in one of the formats of `save_scores`.

        Examples
        --------
        >>> eckart.reduce({"x": [1, 2, 6], "y": [10, 30, 50]}, 1).save_loadings("loadings.npy")
        >>> np.load("loadings.npy").round(3)
        array([[0.707],
               [0.707]])
        """
        weights = zip(self.model.components, self.loadings.T, strict=True)
        self._write(path, [("column", self.columns), *weights])

    def save_report(self, path: PathLike) -> None:
        """Write a page with the decisions, the plots and the rows that fit worst.

        Parameters
        ----------
        path : str or path
            The HTML file. It needs no network.

        Examples
        --------
        >>> from pathlib import Path
        >>> eckart.reduce({"x": [1, 2, 6], "y": [10, 30, 50]}, 1).save_report("report.html")
        >>> "Why rank 1" in Path("report.html").read_text("utf-8")
        True
        """
        from eckart._apps.tables.report import write_report

        require_output(path, endings.PAGE, self.decomposition._origins)
        write_report(self, path)

    def __repr__(self) -> str:
        from eckart._apps.tables.summary import as_text

        return printable_lines(as_text(self))

    def __getstate__(self) -> dict[str, Any]:
        # Private classes go as their fields, so that the pickle names none of them.
        weighted = self._weighted
        state = {part.name: getattr(self, part.name) for part in fields(self)}
        for name in "_table", "_extra_rows":
            state[name] = state[name] and vars(state[name]) | {"origin": None}
        state["_weighted"] = {part.name: getattr(weighted, part.name) for part in fields(weighted)}
        state["_weighted"] |= {
            "coding": None,
            "choices": tuple(weighted.choices),
            "doubt": weighted.doubt and tuple(weighted.doubt),
        }
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._table = Table(**state["_table"])
        self._extra_rows = state["_extra_rows"] and Table(**state["_extra_rows"])
        parts = state["_weighted"]
        parts |= {
            "coding": self.model._coding,
            "choices": Choices(*parts["choices"]),
            "doubt": parts["doubt"] and Doubt(*parts["doubt"]),
        }
        self._weighted = Weighted(**parts)

    @cached_property
    def _unrotated_scores(self) -> Array:
        weights = self._weighted.row_weights
        if weights is None:
            return np.asarray(self.decomposition.scores)
        if weights.min() > LEAST_WEIGHT:
            return np.asarray(self.decomposition.scores / np.sqrt(weights)[:, None])
        return np.asarray(project(self.decomposition, self._weighted.matrix, once=True))

    @property
    def _axis_lengths(self) -> Array:
        """What a score of 1 amounts to in the prepared table. It is 1, unless they are rotated."""
        return np.asarray(np.hypot.reduce(self.loadings, axis=0))

    @cached_property
    def _grouping_column(self) -> str | None:
        """The label that colours the rows: the user's, or else the one that best separates them."""
        analysed = self._weighted.coding.levels
        return self._given_group or grouping_column(self._table, self.decomposition.U, analysed)

    def _framed(self, values: Array, names: Any) -> Any:
        return framed(self._library, values, names, self.model.components)

    def _of_columns(self, values: Array) -> Any:
        return self._framed(values, self.columns)

    def _of_rows(self, values: Array) -> Any:
        if self._library is None:
            return values
        names = self.row_names if self._index is None else self._index[self._table.rows]
        return self._framed(values, names)

    @property
    def _is_centred(self) -> bool:
        return self.decomposition.mean is not None

    def _labelled_scores(self) -> Columns:
        return scores_beside(self._table, self.model.components, self.scores)

    def _write(self, path: PathLike, columns: Columns) -> None:
        from eckart._io.write import write_table

        write_table(path, columns, inputs=self.decomposition._origins)

    def _row_names(self, rows: Sequence[int] | Array) -> list[str]:
        return row_names(self._table, self._naming_column, rows)

    def _widen(self, rank: int) -> Decomposition:
        """Return a decomposition of at least ``rank`` components, or of all that the table has."""
        rank = min(rank, self._weighted.dimensions)
        if self._widest.rank < rank:
            self._widest = self._weighted.decompose(rank)
        return self._widest

    def _view(self, rows: Array | None = None) -> View:
        """Return what the plots need to know, about all rows or only ``rows``."""
        if rows is None:
            rows = np.arange(len(self.scores))
        computed = max(2 * self.rank + 5, LEAST_VALUES_COMPUTED)
        shown = max(computed, VALUES_SHOWN_IF_KNOWN)
        widest = self._widen(computed)

        is_named = self._naming_column is not None and len(rows) <= MAX_NAMED_ROWS
        group = self._grouping_column
        placed = place_columns(self)
        is_point = placed.is_category | (self.kind == "ca")
        return replace(
            self.model._view(),
            values=widest.s[:shown],
            cumulative=widest.cumulative_energy[:shown],
            scores=self.scores[rows],
            names=self._row_names(rows) if is_named else None,
            groups=None if group is None else groups(self._table, group, rows),
            group_title=group,
            correlations=statistics.correlations(self.model, self._weighted),
            extra_arrows=dict(
                compress(zip(placed.names, placed.correlations, strict=True), ~is_point)
            ),
            extra_points=dict(
                compress(zip(placed.names, placed.coordinates, strict=True), is_point)
            ),
        )
