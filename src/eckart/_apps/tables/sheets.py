"""A reduction's figures with their names: as frames, and as the sheets of a workbook."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from eckart._apps.tables import statistics, supplementary
from eckart._apps.tables.labels import scores_beside
from eckart._base.types import Array
from eckart._io.arrow import to_arrow
from eckart._io.frames import is_frame

if TYPE_CHECKING:
    from eckart._apps.tables.bootstrap import Intervals
    from eckart._apps.tables.result import Reduction
    from eckart._io.write import Columns

# The library of the frames that are given back, by that of the frame that was given.
LIBRARIES = {"pandas": "pandas", "dask": "pandas", "polars": "polars", "pyarrow": "pyarrow"}


def library_of(table: object) -> str | None:
    """Name the library whose frames suit this input, or None if arrays do."""
    if not is_frame(table):
        return None
    homes = (kind.__module__.partition(".")[0] for kind in type(table).__mro__)
    return next((LIBRARIES[home] for home in homes if home in LIBRARIES), None)


def framed(library: str | None, values: Array, names: Any, titles: Sequence[str]) -> Any:
    """Make a frame. Outside pandas, which has an index, the names are its first column."""
    if library is None:
        return values
    module = import_module(library)
    if library == "pandas":
        return module.DataFrame(values, index=names, columns=titles)
    columns = {"name": list(names)} | dict(zip(titles, values.T, strict=True))
    if library == "polars":
        return module.DataFrame(columns)
    return module.table({name: to_arrow(cells) for name, cells in columns.items()})


def sheets(reduction: Reduction, intervals: Intervals | None) -> Iterator[tuple[str, Columns]]:
    """Yield each sheet's name and columns."""
    model = reduction.model
    weighted = reduction._weighted
    titles = model.components

    def named(heading: str, names: Sequence[str], values: Array) -> Columns:
        return [(heading, list(names)), *zip(titles, values.T, strict=True)]

    yield "eigenvalues", _eigenvalues(reduction, intervals)
    of_columns = {
        "loadings": model.loadings,
        "coordinates": statistics.column_coordinates(model, weighted),
        "correlations": statistics.correlations(model, weighted),
        "contributions": statistics.contributions(model),
        "cos2": statistics.column_cos2(model, weighted),
    }
    for name, values in of_columns.items():
        yield name, named("column", model.columns, values)
    if weighted.coding.levels:
        ratios = statistics.correlation_ratios(model, weighted)
        yield "correlation ratios", named("variable", weighted.coding.variables, ratios)
    if intervals is not None:
        for name in "loadings", "correlations":
            lower, upper = getattr(intervals, name)
            ends = [
                (f"{title} {end}", values[:, place])
                for place, title in enumerate(titles)
                for end, values in (("lower", lower), ("upper", upper))
            ]
            yield f"intervals of {name}", [("column", model.columns), *ends]

    scores = reduction.scores
    of_rows = {
        "scores": scores,
        "row contributions": statistics.row_contributions(scores, weighted),
        "row cos2": statistics.row_cos2(model, scores, weighted.row_lengths(weighted.matrix)),
    }
    for name, values in of_rows.items():
        yield name, scores_beside(reduction._table, titles, values)

    placed = supplementary.place_columns(reduction)
    for name in ("coordinates", "correlations", "cos2", "v_test") if placed.names else ():
        title = f"supplementary {name}".replace("_", "-")
        yield title, named("column", placed.names, getattr(placed, name))
    rows, extra_scores, extra_cos2 = supplementary.place_rows(reduction)
    if rows:
        yield "supplementary scores", named("row", rows, extra_scores)
        yield "supplementary row cos2", named("row", rows, extra_cos2)
    yield "notes", [("note", reduction.notes + _describe(intervals))]


def _eigenvalues(reduction: Reduction, intervals: Intervals | None) -> Columns:
    """List the kept components, and unless they are rotated, the dropped ones that are known."""
    model = reduction.model
    titles = model.components
    eigenvalues = model.eigenvalues
    shares = model._shares()
    if model._rotation is None:
        widest = reduction._widest
        eigenvalues = widest.s.astype(float) ** 2 / reduction._weighted.divisor
        shares = np.diff(widest.cumulative_energy, prepend=0)
        titles = titles + [
            f"{number} (dropped)" for number in range(model.rank + 1, widest.rank + 1)
        ]
    columns = [
        ("component", titles),
        ("eigenvalue", eigenvalues),
        ("percent", 100 * shares),
        ("cumulative percent", 100 * shares.cumsum()),
    ]
    if intervals is not None:
        unknown = np.full(len(titles) - model.rank, np.nan)
        percents = 100 * np.array(intervals.explained_variance_ratio)
        for name, ends in ("eigenvalue", intervals.eigenvalues), ("percent", percents):
            for end, values in zip(("lower", "upper"), ends, strict=True):
                columns.append((f"{name} {end}", np.append(values, unknown)))
    return columns


def _describe(intervals: Intervals | None) -> list[str]:
    if intervals is None:
        return []
    level = f"{100 * intervals.level:g}%"
    return [f"Intervals are at {level}, from {intervals.resamples:,} bootstrap resamples."]
