"""What a reduction found, in words and figures, for the terminal, JSON and the report."""

import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from eckart._apps.shared.top_n import largest, members
from eckart._apps.tables import statistics
from eckart._base.errors import printable
from eckart._base.spans import BATCH_ENTRIES, cut
from eckart._base.types import Array, eps
from eckart._engine.ranks import ROUNDING

if TYPE_CHECKING:
    from eckart._apps.tables.result import Reduction
    from eckart._apps.tables.target import Cost

COMPONENTS_DESCRIBED = 12
DROPPED_SHOWN = 3  # components beyond the rank
LEADING_COLUMNS = 6
HEAVY = 0.4  # of a component's largest weight; a column with less does not lead it
ROWS_AT_EACH_END = 3  # of a centred component
MEMBER_ROWS = 5  # of an uncentred one, which is a concept
WORST_ROWS = 10
EXACT_FIT = 1e-6  # the relative error below which no row is worth calling a misfit
MAX_NAME = 40  # characters of a name in the terminal


class Leader(NamedTuple):
    """A column with its loading on a component, or a row with its score."""

    name: str
    weight: float


class Component(NamedTuple):
    """A component, with the columns and rows that lead it."""

    name: str
    strength: float
    """The length of its scores: the singular value, unless it was rotated."""
    share: float
    columns: list[Leader]
    rows: list[Leader]


class SpectrumRow(NamedTuple):
    """One line of the table of singular values."""

    number: int
    value: float
    deviation: float
    """The standard deviation of its scores; or uncentred, their root mean square."""
    eigenvalue: float
    share: float
    cumulative: float


class Misfit(NamedTuple):
    """A row that lies far from its approximation, and the cell in which it lies furthest."""

    row: str
    distance: float
    times_typical: float
    column: str
    value: float
    fitted: float


def headline(reduction: Reduction) -> str:
    """Say in one line what was reduced to what."""
    rows, columns = reduction.decomposition.shape
    whole = "variance" if reduction.kind == "pca" else "inertia"
    noun = "component" if reduction._is_centred else "concept"
    if reduction.rank > 1:
        noun += "s"
    return (
        f"{rows:,} rows x {columns:,} columns, reduced to {reduction.rank} {noun} "
        f"with {reduction.explained_variance_ratio.sum():.1%} of the {whole}"
    )


def loss(reduction: Reduction) -> str:
    """Say how far the kept components are from the table."""
    result = reduction.decomposition
    return (
        f"Dropping the rest costs a Frobenius distance of {result.frobenius_error:.5g}, "
        f"a relative error of {result.error:.3g}."
    )


def spectrum(reduction: Reduction) -> list[SpectrumRow]:
    """List the kept singular values, and the next few where they are known."""
    widest = reduction._widest
    s = widest.s[: reduction.rank + DROPPED_SHOWN]
    s = np.where(s > ROUNDING * eps(s.dtype) * s[0], s, 0)  # show rounding as the zero that it is
    rows = widest.shape[0]
    deviations = s / math.sqrt(
        rows - 1 if reduction._is_centred and reduction.kind == "pca" else rows
    )
    with np.errstate(over="ignore"):
        eigenvalues = s.astype(float) ** 2 / reduction._weighted.divisor
    cumulative = widest.cumulative_energy
    shares = np.diff(cumulative, prepend=0)
    return [
        SpectrumRow(
            number=i + 1,
            value=float(s[i]),
            deviation=float(deviations[i]),
            eigenvalue=float(eigenvalues[i]),
            share=float(shares[i]),
            cumulative=float(cumulative[i]),
        )
        for i in range(len(s))
    ]


def components(reduction: Reduction) -> list[Component]:
    """Describe the first components, each by the columns and rows that lead it."""
    view = reduction.model._view()
    norm = reduction.decomposition._norm()
    concept_of_row = None if view.centred else abs(reduction.scores).argmax(axis=1)

    described = []
    for i, title in enumerate(view.titles[:COMPONENTS_DESCRIBED]):
        scores = reduction.scores[:, i]
        if concept_of_row is None:
            rows = _rows_at_both_ends(scores)
        else:
            rows = members(abs(scores), concept_of_row, i, MEMBER_ROWS)
        names = reduction._row_names(rows)
        share = float(view.shares[i])
        component = Component(
            name=title,
            strength=norm * math.sqrt(share),
            share=share,
            columns=_leading_columns(view.loadings[:, i], reduction.columns),
            rows=[Leader(name, float(scores[row])) for name, row in zip(names, rows, strict=True)],
        )
        described.append(component)
    return described


def _leading_columns(weights: Array, names: list[str]) -> list[Leader]:
    sizes = abs(weights)
    heaviest = largest(sizes, LEADING_COLUMNS)
    heavy_enough = heaviest[sizes[heaviest] >= HEAVY * sizes.max()]
    return [Leader(names[column], float(weights[column])) for column in heavy_enough]


def _rows_at_both_ends(scores: Array) -> Array:
    """Return the rows with the highest scores and those with the lowest, in descending order."""
    count = min(ROWS_AT_EACH_END, len(scores) // 2)
    highest = largest(scores, count)
    lowest = largest(-scores, count)
    return np.append(highest, lowest[::-1])


def worst_rows(reduction: Reduction) -> list[Misfit]:
    """List the rows furthest from their approximation, in the analysed units."""
    result = reduction.decomposition
    if result.error < EXACT_FIT:
        return []
    height, width = result.shape
    batches = cut(height, max(BATCH_ENTRIES // width, 1))
    distances = np.concatenate(
        [np.linalg.norm(_relative_residuals(reduction, batch), axis=1) for batch in batches]
    )
    typical = np.median(distances[distances > 0])

    rows = largest(distances, WORST_ROWS)
    names = reduction._row_names(rows)
    columns = abs(_relative_residuals(reduction, rows)).argmax(axis=1)
    coding = reduction._weighted.coding
    values = coding.untransformed(_dense_rows(reduction, rows))
    fitted = coding.untransformed(result.expand(reduction._unrotated_scores[rows]))
    return [
        Misfit(
            row=names[i],
            distance=distances[row] * result.frobenius_error,
            times_typical=distances[row] / typical,
            column=reduction.columns[column],
            value=values[i, column],
            fitted=fitted[i, column],
        )
        for i, (row, column) in enumerate(zip(rows, columns, strict=True))
    ]


def _relative_residuals(reduction: Reduction, rows: slice | Array) -> Array:
    """Return what the components miss in ``rows``, as shares of the whole Frobenius error.

    A cell that was filled in has no residual.
    """
    result = reduction.decomposition
    unit = result.frobenius_error * (1 if result.scale is None else result.scale)
    fitted = result.expand(reduction._unrotated_scores[rows])
    residuals: Array = (_dense_rows(reduction, rows) - fitted) / unit
    if reduction._gaps is not None:
        measurements = residuals[:, : reduction._gaps.shape[1]]
        measurements[reduction._gaps[rows]] = 0
    return residuals


def _dense_rows(reduction: Reduction, rows: slice | Array) -> Array:
    matrix = reduction._weighted.matrix[rows]
    return np.asarray(matrix if isinstance(matrix, np.ndarray) else matrix.toarray())


def as_text(reduction: Reduction) -> str:
    """Lay the summary out for a terminal."""
    whole = reduction._weighted.whole
    lines = [headline(reduction), "", *_spectrum_lines(reduction, whole), loss(reduction)]
    for component in components(reduction):
        lines += ["", *_component_lines(component, whole)]
    if reduction.cost is not None:
        lines += ["", *_cost_lines(reduction.cost, reduction.rank)]
    return "\n".join(lines)


def _spectrum_lines(reduction: Reduction, whole: str) -> list[str]:
    spread = "st. dev." if reduction._is_centred else "r.m.s."
    eigenvalue = "  eigenvalue" if reduction._is_centred else ""
    lines = [f"   #    strength  {spread:>10}{eigenvalue}  {whole:>8}  cumulative"]
    for row in spectrum(reduction):
        sizes = f"{_figure(row.value):>10}  {_figure(row.deviation):>10}"
        if eigenvalue:
            sizes += f"  {_figure(row.eigenvalue):>10}"
        shares = f"{row.share:8.1%}  {row.cumulative:10.1%}"
        remark = "  dropped" if row.number > reduction.rank else ""
        lines.append(f"{row.number:>4}  {sizes}  {shares}{remark}")
    return lines


def _component_lines(component: Component, whole: str) -> list[str]:
    strength = _figure(component.strength)
    columns = ", ".join(f"{_short(name)} {weight:+.2f}" for name, weight in component.columns)
    rows = ", ".join(f"{_short(name)} {score:+.3g}" for name, score in component.rows)
    return [
        f"{component.name}: strength {strength}, {component.share:.1%} of the {whole}",
        f"  columns  {columns}",
        f"  rows     {rows}",
    ]


def _cost_lines(cost: Cost, kept: int) -> list[str]:
    task = f"{_short(cost.column)}, on {cost.rows:,} rows"
    lines = [f"A random forest's out-of-bag {cost.measure} for {task}"]
    for rank, score in cost.by_rank.items():
        remark = "  kept" if rank == kept else ""
        lines.append(f"  rank {rank:<7}{score:7.3f}{remark}")
    lines.append(f"  all columns {cost.all_columns:7.3f}")
    return lines


def _figure(value: float) -> str:
    """Format a number with four decimals, or four digits if it is very small or large."""
    return f"{value:.4f}" if 0.01 <= value < 1e5 else f"{value:.4g}"


def _short(name: str) -> str:
    return printable(name[:MAX_NAME])


def as_facts(reduction: Reduction) -> dict[str, Any]:
    """Give the summary as plain data, for JSON."""
    weighted = reduction._weighted
    result = reduction.decomposition
    return {
        "kind": reduction.kind,
        "eigenvalues": reduction.eigenvalues.tolist(),
        "explained_variance_ratio": reduction.explained_variance_ratio.tolist(),
        "standard_deviations": (result.s / math.sqrt(result.shape[0] - 1)).tolist(),
        "frobenius_error": result.frobenius_error,
        "columns": reduction.columns,
        "correlations": statistics.correlations(reduction.model, weighted).tolist(),
        "contributions": statistics.contributions(reduction.model).tolist(),
        "cos2": statistics.column_cos2(reduction.model, weighted).tolist(),
        "labels": list(reduction._table.labels),
        "filled_cells": 0 if reduction._gaps is None else int(reduction._gaps.sum()),
        "components": [_component_facts(component) for component in components(reduction)],
        "target": None if reduction.cost is None else asdict(reduction.cost),
        "notes": reduction.notes,
    }


def _component_facts(component: Component) -> dict[str, Any]:
    return component._asdict() | {
        "columns": [leader._asdict() for leader in component.columns],
        "rows": [leader._asdict() for leader in component.rows],
    }
