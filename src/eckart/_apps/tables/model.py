"""What a reduction has learnt, without the rows it learnt it from."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from eckart._apps.shared.view import View, component_titles, view_of
from eckart._apps.tables.completion import Filler
from eckart._apps.tables.reading import describe_gaps, find_gaps
from eckart._base.errors import InputError
from eckart._base.files import PathLike
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition
from eckart._engine.project import project
from eckart._engine.saving import SavedModel
from eckart._io.columns import Found
from eckart._io.dialect import Dialect
from eckart._io.table import Table, find_column, listed
from eckart._io.tabular import read_table


@dataclass(frozen=True, eq=False, repr=False)
class TableModel:
    """Projects the rows of other tables as `reduce` did its own. ``eckart.load`` returns one."""

    columns: list[str]
    """The names of the columns that were analysed."""
    _fitted: Decomposition
    _rotation: Array | None
    _filler: Filler
    _dialect: Dialect
    """Only what is likely to hold for other files: the marks for a gap, and the header."""

    @property
    def rank(self) -> int:
        return self._fitted.rank

    @property
    def singular_values(self) -> Array:
        return np.asarray(self._fitted.s)

    @property
    def components(self) -> list[str]:
        """PC1, PC2, ...; or RC1, RC2, ... after a rotation."""
        return component_titles(self.rank, self._rotation is not None)

    @property
    def loadings(self) -> Array:
        """Orthonormal weights: a row for each of ``columns``, and a column for each component."""
        return self._rotated(self._fitted.Vt.T)

    def project(self, rows: Any) -> Array:
        """The scores of a matrix that has ``columns``, in that order, and no gaps."""
        return self._rotated(project(self._fitted, rows, once=True))

    def expand(self, scores: Any) -> Array:
        """Rows in their original units, from their scores."""
        turned = scores if self._rotation is None else np.asarray(scores) @ self._rotation.T
        return np.asarray(self._fitted.expand(turned))

    def apply(self, table: Any, *, note: Callable[[str], object] | None = None) -> Array:
        """The scores of a file or a data frame. Columns are matched by name, and gaps filled."""
        read, scores = self._apply(table, Dialect())
        for sentence in read.notes if note else ():
            note(sentence)  # type: ignore[misc]
        return scores

    def save(self, path: PathLike) -> None:
        """Write an ``.npz`` for ``eckart apply`` and ``eckart.load``. It holds no rows."""
        arrays = {f"fill_{name}": array for name, array in asdict(self._filler).items()}
        facts = {
            "columns": self.columns,
            "missing": self._dialect.missing,
            "header": self._dialect.header,
        }
        self._fitted._save(
            path, SavedModel("table model", arrays | {"rotation": self._rotation}, facts)
        )

    def _apply(self, source: Any, dialect: Dialect) -> tuple[Table, Array]:
        dialect = replace(
            dialect,
            missing=(*self._dialect.missing, *dialect.missing),
            header=self._dialect.header if dialect.header is None else dialect.header,
        )
        matched: list[str] = []

        def choose(found: Found) -> Array:
            matched.extend(self._match(found))
            return ~np.isin(list(found.heading), matched)

        table = read_table(source, dialect, choose)
        if table.names != matched:
            places = {name: i for i, name in enumerate(table.names)}
            table.values, table.names = table.values[:, [places[n] for n in matched]], matched
        if (gaps := find_gaps(table)) is not None:
            table.values = self._filler.filled(table.values, gaps)
            table.notes.append(f"Filled {describe_gaps(table, gaps)}, from the model.")
        return table, self.project(table.values)

    def _match(self, found: Found) -> list[str]:
        if found.cells is None and len(found.heading) == len(self.columns):
            return list(found.heading)  # a bare matrix has only positions
        matched = [
            name
            if name in found.heading
            else find_column(name, found.heading, "which the model needs")
            for name in self.columns
        ]
        if len(set(matched)) < len(matched):
            raise InputError(f"The model needs {listed(self.columns)}, spelled exactly so.")
        return matched

    def _rotated(self, array: Array) -> Array:
        return array if self._rotation is None else array @ self._rotation

    def _view(self) -> View:
        view = view_of(self._fitted)
        shares = view.shares if self._rotation is None else view.shares @ self._rotation**2
        return replace(
            view,
            titles=self.components,
            shares=shares,
            loadings=self.loadings,
            columns=self.columns,
        )

    def __repr__(self) -> str:
        return f"<TableModel: {listed(self.columns)}, to {self.rank} component(s)>"


def filler_of(result: Decomposition) -> Filler:
    """For a table without gaps: probabilistic PCA, with what was dropped as the noise."""
    (m, n), s = result.shape, result.s.astype(float)
    scale = np.ones(n) if result.scale is None else result.scale
    noise = max(result.frobenius_error / math.sqrt(max(n - result.rank, 1)), 1e-6 * s[0], 1e-290)
    signal = s * np.sqrt(1 - (noise / s.clip(noise)) ** 2)
    offset, unit = np.zeros(n) if result.mean is None else result.mean, scale / math.sqrt(m)
    return Filler(offset, result.Vt.T * signal * unit[:, None], noise * unit)


def restore(fitted: Decomposition, saved: SavedModel) -> TableModel:
    arrays, facts = saved.arrays, saved.facts
    filler = Filler(*(arrays[f"fill_{name}"] for name in ("offset", "loadings", "noise")))
    if not len(facts["columns"]) == len(filler.loadings) == fitted.shape[1]:
        raise ValueError("its parts have different numbers of columns")
    dialect = Dialect(header=facts["header"], missing=tuple(facts["missing"]))
    return TableModel(facts["columns"], fitted, arrays.get("rotation"), filler, dialect)
