"""What `reduce` returns: a table's components, together with the table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from eckart._apps.shared.view import View
from eckart._apps.tables.labels import groups, row_names, scores_beside
from eckart._apps.tables.model import TableModel
from eckart._apps.tables.target import Cost
from eckart._base import endings
from eckart._base.errors import printable_lines
from eckart._base.files import PathLike
from eckart._base.public import public
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition
from eckart._engine.options import Options
from eckart._engine.svd import decompose
from eckart._io.outputs import require_output
from eckart._io.tables.table import Table

if TYPE_CHECKING:
    from eckart._io.write import Columns

# A plot of the spectrum goes well beyond the rank, to show where the components end.
LEAST_VALUES_COMPUTED = 20
VALUES_SHOWN_IF_KNOWN = 64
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
    rank : int
    columns : list of str
    labels : dict of str to list of str
    scores : ndarray of shape (rows, rank)
    loadings : ndarray of shape (columns, rank)
    explained_variance_ratio : ndarray of shape (rank,)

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
    _gaps: Array | None
    """The cells that were filled, if any were."""
    _source: Path | None
    """The file that was read, which no output may replace."""
    _widest: Decomposition
    """The decomposition with the most components so far, dropped ones included."""
    _naming_column: str | None
    _grouping_column: str | None

    @property
    def rank(self) -> int:
        """The number of components that were kept."""
        return self.model.rank

    @property
    def columns(self) -> list[str]:
        """The names of the columns that were analysed."""
        return self.model.columns

    @property
    def labels(self) -> dict[str, list[str]]:
        """The columns that were not analysed, as text."""
        return {name: cells.to_pylist() for name, cells in self._table.labels.items()}

    @property
    def loadings(self) -> Array:
        """Orthonormal weights: a row for each of ``columns``, and a column for each component."""
        return self.model.loadings

    @cached_property
    def scores(self) -> Array:
        """The coordinates: a row for each of the table's, and a column for each component."""
        return self.model._rotated(self.decomposition.scores)

    @cached_property
    def explained_variance_ratio(self) -> Array:
        """Each component's share of the variance, which uncentred is not that of the energy."""
        if self._is_centred:
            return self.model._view().shares
        norm = self.decomposition._norm() or 1.0  # divided out, so that no square overflows
        scale = self.decomposition.scale
        unit = norm if scale is None else norm * scale
        total = (self._table.values / unit).var(axis=0).sum()
        variances = (self.scores / norm).var(axis=0)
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
        # The table goes as its fields, so that the pickle names no private class.
        return vars(self) | {"_table": vars(self._table) | {"origin": None}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._table = Table(**state["_table"])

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
        rank = min(rank, *self._widest.shape)
        if self._widest.rank < rank:
            options = Options(
                rank=rank,
                center=self._is_centred,
                scale=self.decomposition.scale is not None,
                tol=self.decomposition.info.tol,
                once=True,
            )
            self._widest = decompose(self._table.values, options)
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
        return replace(
            self.model._view(),
            values=widest.s[:shown],
            cumulative=widest.cumulative_energy[:shown],
            scores=self.scores[rows],
            names=self._row_names(rows) if is_named else None,
            groups=None if group is None else groups(self._table, group, rows),
            group_title=group,
        )
