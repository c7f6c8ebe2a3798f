"""What a reduction costs a model that predicts one column from the others."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eckart._base.errors import InputError
from eckart._base.progress import tracked
from eckart._base.spans import spread_rows
from eckart._base.threads import default_threads
from eckart._base.types import Array
from eckart._io import cells
from eckart._io.columns import Converter
from eckart._io.layout import Layout
from eckart._io.table import Table

TREES = 100
MAX_ROWS, MAX_CELLS, LEAST_ROWS = 5000, 5_000_000, 10
MAX_CLASSES = 20  # a column of more whole numbers than this is a quantity
LADDER = (1, 2, 4, 8, 16, 32, 64)


@dataclass(frozen=True)
class Cost:
    """A random forest's out-of-bag scores."""

    column: str
    measure: str
    """Accuracy, or R²."""
    rows: int
    by_rank: dict[int, float]
    all_columns: float


def read_target(table: Table, name: str, marks: tuple[str, ...]) -> tuple[Array, Array]:
    """The rows that have a value, and their values: text for classes, and else numbers."""
    converter = Converter(Layout("", table.decimal, 0, [name], False), lambda f: f.text, marks)
    read = converter.table([table.labels[name]])
    if read.labels:
        values = np.char.strip(np.array(read.labels[name].to_pylist(), str))
        known = ~cells.matches(read.labels[name], cells.MISSING) & ~np.isin(values, marks)
        known |= np.char.lower(values) == "none"  # among words, this is a class
    else:
        values = read.values[:, 0]
        known = np.isfinite(values)
        if (values == values.round())[known].all() and len(np.unique(values[known])) <= MAX_CLASSES:
            values = np.where(known, values, 0).astype(np.int64).astype(str)
    rows, values = read.rows[known], values[known]
    distinct = len(np.unique(values))
    if len(rows) < LEAST_ROWS or distinct < 2:
        raise InputError(
            f"The target {name!r} has {len(rows)} value(s), {distinct} of them distinct. "
            f"A forest needs {LEAST_ROWS} that are not all the same."
        )
    if values.dtype.kind == "U" and 2 * distinct > len(rows):
        if not read.labels:
            return rows, values.astype(float)
        raise InputError(
            f"The target {name!r} has {distinct:,} classes in {len(rows):,} rows, as an identifier "
            "has. Choose a column whose values repeat."
        )
    return rows, values


def cost_of_reducing(
    name: str, A: Array, rows: Array, y: Array, ranks: list[int], project: Callable[[Array], Array]
) -> Cost:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    most = min(MAX_ROWS, max(MAX_CELLS // A.shape[1], 500))
    chosen = spread_rows(len(rows), most)
    rows, y = rows[chosen], y[chosen]
    classes, X = y.dtype.kind == "U", A[rows]

    def score(features: Array) -> float:
        # A forest works in single precision, where a large mean would swallow the differences.
        features = (features - features.mean(axis=0)) / (np.ptp(features, axis=0) + 1e-300)
        forest = (RandomForestClassifier if classes else RandomForestRegressor)(
            TREES,
            max_features="sqrt" if classes or features.shape[1] > 500 else 1 / 3,
            oob_score=True,
            n_jobs=default_threads(),
            random_state=0,
        )
        with warnings.catch_warnings(action="ignore"):  # about rare classes
            return float(forest.fit(features, y).oob_score_)

    scores = project(X)
    by_rank = {k: score(scores[:, :k]) for k in tracked("growing forests", ranks, len(ranks))}
    return Cost(name, "accuracy" if classes else "R²", len(rows), by_rank, score(X))
