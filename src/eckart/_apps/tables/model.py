"""What a reduction has learnt, without the rows that it learnt it from."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eckart._apps.shared.varimax import varimax
from eckart._apps.shared.view import View, component_titles, view_of
from eckart._apps.tables.coding import KINDS, Coding, place_in_matrix
from eckart._apps.tables.filler import Filler
from eckart._apps.tables.matching import coded_rows, read_for_model
from eckart._apps.tables.monitoring import Outliers, Usual, assume_usual, find_outliers
from eckart._base.errors import InputError
from eckart._base.files import PathLike
from eckart._base.public import public
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition
from eckart._engine.project import project
from eckart._engine.saving import SavedModel
from eckart._io.dialect import Dialect
from eckart._io.frames import is_frame
from eckart._io.inputs import dense_matrix
from eckart._io.matching import in_column_order
from eckart._io.tables.names import listed
from eckart._io.tables.table import Table

KIND = "table model"  # what a saved one is called in its archive
LEAST_DEVIATION = 1e-8  # of the first component's; varimax takes a weaker one to have this


@public
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TableModel:
    """Projects the rows of other tables as `reduce` did its own.

    It is the ``model`` of a `Reduction`, and what `load` returns for a saved one. It holds no rows.

    Attributes
    ----------
    columns : list of str
        The names of the columns that were analysed. Each category has one, such as "sex=female".
    kind : str
    rank : int
    eigenvalues : ndarray of shape (rank,)
    singular_values : ndarray of shape (rank,)
    components : list of str
    loadings : ndarray of shape (columns, rank)

    Examples
    --------
    >>> model = eckart.reduce({"x": [1, 2, 3], "y": [10, 20, 30]}, 1).model
    >>> model
    <TableModel: columns 'x', 'y', to 1 component(s)>
    >>> model.loadings.round(3)
    array([[0.707],
           [0.707]])
    """

    columns: list[str]
    _fitted: Decomposition
    _rotation: Array | None
    """What turns the scores into the rotated ones. After varimax it also standardises them."""
    _coding: Coding
    _filler: Filler
    _usual: Usual | None
    # Of how the table was read, only this is likely to hold for other files.
    _missing_marks: tuple[str, ...]
    _header: bool | None

    @property
    def rank(self) -> int:
        """The number of components."""
        return self._fitted.rank

    @property
    def kind(self) -> str:
        """The analysis: "pca", "ca", "mca" or "famd"."""
        return self._coding.kind

    @property
    def eigenvalues(self) -> Array:
        """Each component's variance or inertia, as FactoMineR reports it."""
        rows = self._fitted.shape[0]
        with np.errstate(over="ignore"):
            return np.asarray(self._strengths() ** 2 / self._coding.divisor(rows))

    @property
    def singular_values(self) -> Array:
        """The strength of each component, before any rotation."""
        return np.asarray(self._fitted.s)

    @property
    def components(self) -> list[str]:
        """The components' names: PC1, PC2, ...; RC1, ... if rotated; Dim1, ... outside PCA."""
        if self.kind != "pca":
            return component_titles(self.rank, "Dim")
        return component_titles(self.rank, "PC" if self._rotation is None else "RC")

    @property
    def loadings(self) -> Array:
        """Weights of the ``columns`` on the components: orthonormal, unless rotated."""
        if self._rotation is None:
            return np.asarray(self._fitted.Vt.T)
        return np.asarray(np.linalg.solve(self._rotation, self._fitted.Vt).T)

    def project(self, rows: Any) -> Array:
        """Compute the scores of a matrix's rows.

        Parameters
        ----------
        rows : array-like
            A matrix, or one row, with the model's ``columns`` in that order and with no gaps.

        Returns
        -------
        ndarray of shape (rows, rank)

        Examples
        --------
        >>> model = eckart.reduce({"x": [1, 2, 3], "y": [10, 20, 30]}, 1).model
        >>> model.project([[4, 40]]).round(3)
        array([[2.828]])
        """
        coding = self._coding
        if coding.kind != "ca" and coding.log_offset is None and not coding.ignored:
            return self._scores(rows)
        given = in_column_order(rows, self.columns)
        is_vector = not is_frame(given) and np.ndim(given) == 1
        matrix = dense_matrix([given] if is_vector else given, gaps=True).astype(float)
        if matrix.shape[1] == len(self.columns):  # if not, the engine says so
            count = len(coding.measurements)
            matrix[:, :count] = coding.transformed(matrix[:, :count], place_in_matrix)
        if coding.kind == "ca":
            matrix = coding.matrix(matrix, [], self._fitted.mean)
        scores = self._scores(matrix)
        return scores[0] if is_vector else scores

    def expand(self, scores: ArrayLike) -> Array:
        """Turn scores back into rows, in the table's original units; of counts, into shares.

        Parameters
        ----------
        scores : array-like of shape (rows, rank)

        Returns
        -------
        ndarray of shape (rows, columns)

        Examples
        --------
        >>> model = eckart.reduce({"x": [1, 2, 3], "y": [10, 20, 30]}, 1).model
        >>> model.expand([[2.828]]).round(1)
        array([[ 4., 40.]])
        """
        if self._rotation is not None:
            scores = np.asarray(scores) @ np.linalg.inv(self._rotation)
        return self._coding.untransformed(np.asarray(self._fitted.expand(scores)))

    def apply(self, table: Any, *, note: Callable[[str], object] | None = None) -> Array:
        """Compute the scores of a table's rows. Columns are matched by name, and gaps are filled.

        Parameters
        ----------
        table : path, data frame, dict of columns or matrix
            It may have further columns, in any order. A bare matrix is matched by position.
        note : callable, optional
            Called with a sentence for each decision, such as filling gaps.

        Returns
        -------
        ndarray of shape (rows, rank)

        Raises
        ------
        InputError
            If one of the model's columns is absent, or holds something other than numbers.

        Examples
        --------
        >>> model = eckart.reduce({"x": [1, 2, 3], "y": [10, 20, 30]}, 1).model
        >>> model.apply({"y": [40, None], "x": [4, 1]}, note=print).round(3)
        Filled 1 missing cell (25% of all) in column 'y', from the model.
        array([[ 2.828],
               [-1.414]])
        """
        read, scores = self._apply(table, Dialect())
        if note is not None:
            for sentence in read.notes:
                note(sentence)
        return scores

    def outliers(self, table: Any, alpha: float = 0.01) -> Outliers:
        """Find the rows that are unlike those that the model was learnt from.

        Parameters
        ----------
        table : path, data frame, dict of columns or matrix
            As for `apply`. A row with gaps is judged by the cells that it has.
        alpha : float, default 0.01
            The share of normal rows that may be flagged.

        Returns
        -------
        Outliers
            Each row's flag, its T² and its Q, their limits, and each column's part in them.

        Raises
        ------
        InputError
            If the model is not a PCA, or the table lacks one of its columns.

        Examples
        --------
        >>> x = np.linspace(0, 1, 50)
        >>> model = eckart.reduce({"flow": x, "power": 2 * x + 0.01 * np.sin(90 * x)}, 1).model
        >>> model.outliers({"flow": [0.5, 0.5, 3], "power": [1.0, 1.3, 6]}).flagged
        array([False,  True,  True])
        """
        return self._outliers(*self._coded(self._read(table, Dialect())), alpha)

    def save(self, path: PathLike) -> None:
        """Write the model, for ``eckart apply`` and `load`.

        Parameters
        ----------
        path : str or path
            The ``.npz`` file.

        Examples
        --------
        >>> eckart.reduce({"x": [1, 2, 3], "y": [10, 20, 30]}, 1).model.save("model.npz")
        >>> eckart.load("model.npz").columns
        ['x', 'y']
        """
        self._fitted._save(path, self._as_saved())

    def __repr__(self) -> str:
        return f"<TableModel: {listed(self.columns)}, to {self.rank} component(s)>"

    def __getstate__(self) -> dict[str, Any]:
        saved = self._as_saved()
        return {"fitted": self._fitted, "arrays": saved.arrays, "facts": saved.facts}

    def __setstate__(self, state: dict[str, Any]) -> None:
        restored = restore(state["fitted"], SavedModel(KIND, state["arrays"], state["facts"]))
        vars(self).update(vars(restored))

    def _as_saved(self) -> SavedModel:
        """Return all but the decomposition as plain data, which `restore` reads."""
        arrays = {f"fill_{name}": array for name, array in vars(self._filler).items()}
        arrays["rotation"] = self._rotation
        if self._usual is not None:
            arrays |= {f"usual_{name}": array for name, array in self._usual._asdict().items()}
        facts = {
            "columns": self.columns,
            "missing": self._missing_marks,
            "header": self._header,
            "coding": vars(self._coding),
        }
        return SavedModel(KIND, arrays, facts)

    def _apply(self, source: object, dialect: Dialect) -> tuple[Table, Array]:
        """Return the table as it was read, and its scores."""
        table = self._read(source, dialect)
        matrix, _ = self._coded(table)
        return table, self._scores(matrix)

    def _read(self, source: object, dialect: Dialect) -> Table:
        dialect = replace(
            dialect,
            every_row=True,
            missing=(*self._missing_marks, *dialect.missing),
            header=self._header if dialect.header is None else dialect.header,
        )
        return read_for_model(source, dialect, self._coding)

    def _coded(self, table: Table) -> tuple[Any, Array | None]:
        """Return a table's rows coded as the model's own were, and the filled cells."""
        return coded_rows(table, self._coding, self._filler, self._fitted.mean, self._missing_marks)

    def _scores(self, matrix: Any) -> Array:
        return self._rotated(project(self._fitted, matrix, once=True))

    def _outliers(self, matrix: Array, gaps: Array | None, alpha: float) -> Outliers:
        if self.kind != "pca":
            raise InputError(f"Outliers need a PCA, and this model is of kind {self.kind!r}.")
        usual = self._usual or assume_usual(self._fitted)
        return find_outliers(self._fitted, usual, matrix, gaps, self.columns, alpha)

    def _rotated(self, scores: Array) -> Array:
        return scores if self._rotation is None else scores @ self._rotation

    def _turn(self) -> Array:
        """The rotation as it acts on scores of unit length."""
        assert self._rotation is not None
        turn = _deviations(self._fitted)[:, None] * self._rotation
        turn /= abs(turn).max(axis=0)
        return np.asarray(turn / np.linalg.norm(turn, axis=0))

    def _strengths(self) -> Array:
        """The length of what each component holds of the prepared table."""
        s = self._fitted.s.astype(float)
        if self._rotation is None:
            return np.asarray(s)
        return np.asarray(np.sqrt((s / s[0]) ** 2 @ self._turn() ** 2) * s[0])

    def _shares(self) -> Array:
        return np.asarray((self._strengths() / (self._fitted._norm() or 1)) ** 2)

    def _column_weights(self) -> Array:
        """Each prepared column's covariance with each component's standardised scores."""
        divisor = self._coding.divisor(self._fitted.shape[0])
        weights = self._fitted.Vt.T * (self._fitted.s.astype(float) / math.sqrt(divisor))
        return np.asarray(weights if self._rotation is None else weights @ self._turn())

    def _column_coordinates(self) -> Array:
        """Where each column lies in a map, as FactoMineR has it."""
        coordinates = self._column_weights()
        is_point = self._coding.is_point
        if is_point.any():
            shares = self._fitted.mean[is_point]
            factors = self._fitted.scale[is_point] / np.where(shares > 0, shares, np.inf)
            coordinates[is_point] *= factors[:, None]
        if self.kind == "famd":  # where a category lies at the centre of its rows
            coordinates[is_point] *= np.sqrt(self.eigenvalues)
        return coordinates

    def _view(self) -> View:
        """Return what the plots need to know."""
        return replace(
            view_of(self._fitted),
            titles=self.components,
            shares=self._shares(),
            loadings=self.loadings,
            columns=self.columns,
            arrows=self._column_coordinates(),
            is_point=self._coding.is_point,
            of_inertia=self.kind != "pca",
        )


def rotation_for(fitted: Decomposition) -> Array:
    """Find varimax as R and SPSS do: on the loadings times the deviations, for standard scores."""
    deviations = _deviations(fitted)
    turn = varimax(fitted.Vt.T * (deviations / deviations[0]), deviations)
    return np.asarray(turn / deviations[:, None])


def _deviations(fitted: Decomposition) -> Array:
    s = fitted.s.astype(float)
    return np.asarray(np.maximum(s, LEAST_DEVIATION * s[0]) / math.sqrt(fitted.shape[0] - 1))


def restore(fitted: Decomposition, saved: SavedModel) -> TableModel:
    """Rebuild a model from the parts that were saved or pickled."""
    arrays = saved.arrays
    columns = saved.facts["columns"]
    plain = {"measurements": columns, "standardised": fitted.scale is not None}
    coding = Coding(**saved.facts.get("coding", plain))
    filler = Filler(*(arrays.get(f"fill_{part.name}") for part in fields(Filler)))  # type: ignore[arg-type]
    count = len(coding.measurements)
    fits = coding.columns == columns and len(columns) == fitted.shape[1]
    fits &= len(filler.loadings) == count and set(coding.ignored) <= set(range(count))
    if not (fits and coding.kind in KINDS and isinstance(coding.log_offset, int | float | None)):
        raise ValueError("its parts do not describe the same columns")
    usual: Any = [arrays.get(f"usual_{name}") for name in Usual._fields]
    return TableModel(
        columns=columns,
        _fitted=fitted,
        _rotation=arrays.get("rotation"),
        _coding=coding,
        _filler=filler,
        _usual=None if usual[0] is None else Usual(*usual),
        _missing_marks=tuple(saved.facts["missing"]),
        _header=saved.facts["header"],
    )
