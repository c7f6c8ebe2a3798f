"""What a reduction has learnt, without the rows that it learnt it from."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eckart._apps.shared.view import View, component_titles, view_of
from eckart._apps.tables.filler import Filler
from eckart._apps.tables.reading import describe_gaps, find_gaps
from eckart._base.errors import InputError
from eckart._base.files import PathLike
from eckart._base.public import public
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition
from eckart._engine.project import project
from eckart._engine.saving import SavedModel
from eckart._io.dialect import Dialect
from eckart._io.tables.columns import Found
from eckart._io.tables.names import find_column, listed
from eckart._io.tables.table import Table
from eckart._io.tabular import read_table

KIND = "table model"  # what a saved one is called in its archive


@public
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TableModel:
    """Projects the rows of other tables as `reduce` did its own.

    It is the ``model`` of a `Reduction`, and what `load` returns for a saved one. It holds no rows.

    Attributes
    ----------
    columns : list of str
        The names of the columns that were analysed.
    rank : int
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
    _filler: Filler
    # Of how the table was read, only this is likely to hold for other files.
    _missing_marks: tuple[str, ...]
    _header: bool | None

    @property
    def rank(self) -> int:
        """The number of components."""
        return self._fitted.rank

    @property
    def singular_values(self) -> Array:
        """The strength of each component, before any rotation."""
        return np.asarray(self._fitted.s)

    @property
    def components(self) -> list[str]:
        """The components' names: PC1, PC2, ...; or RC1, RC2, ... after a rotation."""
        return component_titles(self.rank, rotated=self._rotation is not None)

    @property
    def loadings(self) -> Array:
        """Orthonormal weights: a row for each of ``columns``, and a column for each component."""
        return self._rotated(self._fitted.Vt.T)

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
        return self._rotated(project(self._fitted, rows, once=True))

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
        >>> model = eckart.reduce({"x": [1, 2, 3], "y": [10, 20, 30]}, 1).model
        >>> model.expand([[2.828]]).round(1)
        array([[ 4., 40.]])
        """
        if self._rotation is not None:
            scores = np.asarray(scores) @ self._rotation.T
        return np.asarray(self._fitted.expand(scores))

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
        facts = {"columns": self.columns, "missing": self._missing_marks, "header": self._header}
        return SavedModel(KIND, arrays, facts)

    def _apply(self, source: object, dialect: Dialect) -> tuple[Table, Array]:
        """Return the table as it was read and filled, and its scores."""
        table = self._read(source, dialect)
        gaps = find_gaps(table)
        if gaps is not None:
            table.values = self._filler.filled(table.values, gaps)
            table.notes.append(f"Filled {describe_gaps(table, gaps)}, from the model.")
        return table, self.project(table.values)

    def _read(self, source: object, dialect: Dialect) -> Table:
        """Read a table whose numbers are the model's columns, in order. All others are labels."""
        dialect = replace(
            dialect,
            every_row=True,
            missing=(*self._missing_marks, *dialect.missing),
            header=self._header if dialect.header is None else dialect.header,
        )
        matched: list[str] = []

        def flag_labels(found: Found) -> Array:
            matched.extend(self._match(found))
            return ~np.isin(list(found.heading), matched)

        table = read_table(source, dialect, flag_labels)
        if table.names != matched:
            positions = {name: position for position, name in enumerate(table.names)}
            table.values = table.values[:, [positions[name] for name in matched]]
            table.names = matched
        return table

    def _match(self, found: Found) -> list[str]:
        """Return what another table calls each of the model's columns."""
        is_bare_matrix = found.cells is None
        has_same_names = all(name in found.heading for name in self.columns)
        is_unnamed = not any(found.heading.values()) or all(map(str.isdigit, self.columns))
        is_by_position = is_bare_matrix and is_unnamed and not has_same_names
        if is_by_position and len(found.heading) == len(self.columns):
            return list(found.heading)

        matched = []
        for name in self.columns:
            if name in found.heading:  # a search for each would be slow in a wide table
                matched.append(name)
            else:
                matched.append(find_column(name, found.heading, "which the model needs"))
        if len(set(matched)) < len(matched):
            raise InputError(f"The model needs {listed(self.columns)}, spelled exactly so.")
        return matched

    def _rotated(self, array: Array) -> Array:
        """Rotate an array that has a column for each component, if the model is rotated."""
        return array if self._rotation is None else array @ self._rotation

    def _view(self) -> View:
        """Return what the plots need to know."""
        view = view_of(self._fitted)
        shares = view.shares if self._rotation is None else view.shares @ self._rotation**2
        return replace(
            view,
            titles=self.components,
            shares=shares,
            loadings=self.loadings,
            columns=self.columns,
        )


def restore(fitted: Decomposition, saved: SavedModel) -> TableModel:
    """Rebuild a model from the parts that were saved or pickled."""
    columns = saved.facts["columns"]
    filler = Filler(**{part.name: saved.arrays[f"fill_{part.name}"] for part in fields(Filler)})
    if not len(columns) == len(filler.loadings) == fitted.shape[1]:
        raise ValueError("its parts have different numbers of columns")
    return TableModel(
        columns=columns,
        _fitted=fitted,
        _rotation=saved.arrays.get("rotation"),
        _filler=filler,
        _missing_marks=tuple(saved.facts["missing"]),
        _header=saved.facts["header"],
    )
