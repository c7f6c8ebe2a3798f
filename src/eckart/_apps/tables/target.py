"""Measuring what a reduction costs a model that predicts one column from the others."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from eckart._apps.tables.labels import label_as_numbers
from eckart._base.errors import InputError
from eckart._base.progress import tracked
from eckart._base.public import public
from eckart._base.spans import spread_rows
from eckart._base.threads import default_threads
from eckart._base.types import Array
from eckart._io.tables import cells, numbers
from eckart._io.tables.table import Table

TREES = 100
LADDER = (1, 2, 4, 8, 16, 32, 64)  # the ranks that are scored, beside the one that is kept
LEAST_ROWS = 10
# To bound its time, a forest is given a sample of the rows: a smaller one of a wider table.
MAX_ROWS = 5000
MAX_CELLS = 5_000_000
LEAST_SAMPLE = 500
MAX_CLASSES = 20  # a column of more whole numbers than this is a quantity
WIDE = 500  # features; with more, trying a third of them at each split takes too long


@public
@dataclass(frozen=True)
class Cost:
    """How well a random forest predicts one column, from each rank's scores and from all columns.

    `reduce` gives one as ``cost`` when it has a ``target``. Every score is out-of-bag: a row is
    predicted only by the trees that were grown without it.

    Attributes
    ----------
    column : str
        The column that is predicted.
    measure : str
        ``"accuracy"`` for classes, or ``"R²"`` for a quantity.
    rows : int
        How many rows the forests were given.
    by_rank : dict of int to float
        The score with that many leading components.
    all_columns : float
        The score with the table's own columns.

    Examples
    --------
    >>> table = {"kind": ["a", "b"] * 10, "x": [1.5, 9.5] * 10, "y": [8.5, 2.5] * 10}
    >>> eckart.reduce(table, 1, target="kind").cost
    Cost(column='kind', measure='accuracy', rows=20, by_rank={1: 1.0}, all_columns=1.0)
    """

    column: str
    measure: str
    rows: int
    by_rank: dict[int, float]
    all_columns: float


class Target(NamedTuple):
    """The column to predict, in the rows where it has a value."""

    name: str
    rows: Array
    values: Array
    """Text for classes, and else numbers."""

    @property
    def has_classes(self) -> bool:
        return self.values.dtype.kind == "U"


def read_target(table: Table, name: str, missing_marks: tuple[str, ...]) -> Target:
    """Read the label ``name`` as classes or as a quantity, and refuse it if it is of no use."""
    quantities = label_as_numbers(table, name, missing_marks)
    is_text = quantities is None
    if quantities is None:
        target = _from_text(table, name, missing_marks)
    else:
        target = _from_numbers(quantities, name)

    count = len(target.rows)
    distinct = len(np.unique(target.values))
    if count < LEAST_ROWS or distinct < 2:
        raise InputError(
            f"The target {name!r} has {count} value(s), {distinct} of them distinct. "
            f"A forest needs {LEAST_ROWS} that are not all the same."
        )
    hardly_repeats = 2 * distinct > count
    if hardly_repeats and is_text:
        raise InputError(
            f"The target {name!r} has {distinct:,} classes in {count:,} rows, as an identifier "
            "has. Choose a column whose values repeat."
        )
    if hardly_repeats:  # so the numbers are a quantity, however few they are
        return target._replace(values=target.values.astype(float))
    return target


def _from_text(table: Table, name: str, missing_marks: tuple[str, ...]) -> Target:
    text = table.labels[name]
    values = np.strings.strip(np.array(text.to_pylist(), str))
    known = ~numbers.matches(text, cells.MISSING) & ~np.isin(values, missing_marks)
    known |= np.strings.lower(values) == "none"  # among words, this is a class
    return Target(name, np.flatnonzero(known), values[known])


def _from_numbers(quantities: Array, name: str) -> Target:
    known = np.isfinite(quantities)
    values = quantities[known]
    are_whole = (values == values.round()).all()
    if are_whole and len(np.unique(values)) <= MAX_CLASSES:
        values = values.astype(np.int64).astype(str)
    return Target(name, np.flatnonzero(known), values)


def ranks_to_score(kept: int, shape: tuple[int, int]) -> list[int]:
    """Return the rank that is kept, and those of the ladder that reduce a table of this shape."""
    ladder = [rank for rank in LADDER if rank < min(shape)]
    return sorted({kept, *ladder})


def cost_of_reducing(
    A: Any, target: Target, ranks: list[int], project: Callable[[Array], Array]
) -> Cost:
    """Score a forest on the rows of ``A``, and on the first ``ranks`` of their projection."""
    sample_size = min(MAX_ROWS, max(MAX_CELLS // A.shape[1], LEAST_SAMPLE))
    chosen = spread_rows(len(target.rows), sample_size)
    sample = Target(target.name, target.rows[chosen], target.values[chosen])
    X = A[sample.rows]
    X = X if isinstance(X, np.ndarray) else X.toarray()
    scores = project(X)

    by_rank = {}
    for rank in tracked("growing forests", ranks, len(ranks)):
        by_rank[rank] = _out_of_bag_score(scores[:, :rank], sample)
    return Cost(
        column=target.name,
        measure="accuracy" if target.has_classes else "R²",
        rows=len(X),
        by_rank=by_rank,
        all_columns=_out_of_bag_score(X, sample),
    )


def _out_of_bag_score(features: Array, target: Target) -> float:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    # A forest works in single precision, where a large mean would swallow the differences.
    ranges = np.ptp(features, axis=0) + 1e-300  # a constant column's is zero
    features = (features - features.mean(axis=0)) / ranges

    forest_type = RandomForestClassifier if target.has_classes else RandomForestRegressor
    is_wide = features.shape[1] > WIDE
    forest = forest_type(
        n_estimators=TREES,
        max_features="sqrt" if target.has_classes or is_wide else 1 / 3,
        oob_score=True,
        n_jobs=default_threads(),
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore"):  # about rare classes
        forest.fit(features, target.values)
    return float(forest.oob_score_)
