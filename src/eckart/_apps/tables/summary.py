"""What a reduction found, in words and figures, for the terminal, JSON and the report."""

from __future__ import annotations

import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from eckart._apps.shared.top_n import largest, members
from eckart._base.errors import printable
from eckart._base.spans import row_batches
from eckart._base.types import Array, eps

if TYPE_CHECKING:
    from eckart._apps.tables.reduction import Reduction

DESCRIBED, LEADING, DROPPED_SHOWN = 12, 5, 3
Weights = list[tuple[str, float]]


class Component(NamedTuple):
    name: str
    strength: float
    """The length of its scores: the singular value, unless it was rotated."""
    share: float
    columns: Weights
    rows: Weights


class Misfit(NamedTuple):
    row: str
    distance: float
    times_typical: float
    column: str
    value: float
    fitted: float


def components(reduction: Reduction) -> list[Component]:
    """The first components, each with the columns and rows that lead it."""
    view, norm, found = reduction.model._view(), reduction.decomposition._norm(), []
    dominant = None if view.centred else abs(reduction.scores).argmax(axis=1)
    for i, title in enumerate(view.titles[:DESCRIBED]):
        weights, scores = view.loadings[:, i], reduction.scores[:, i]
        columns = largest(abs(weights), LEADING + 1)
        columns = columns[abs(weights[columns]) >= 0.4 * abs(weights).max()]
        if dominant is None:
            high, low = (largest(sign * scores, min(3, len(scores) // 2)) for sign in (1, -1))
            rows = np.append(high, low[::-1])
        else:
            rows = members(abs(scores), dominant, i, LEADING)
        named = [(reduction.columns[j], float(weights[j])) for j in columns]
        leaders = list(zip(reduction._row_names(rows), scores[rows].tolist(), strict=True))
        share = float(view.shares[i])
        found.append(Component(title, norm * math.sqrt(share), share, named, leaders))
    return found


def worst_rows(reduction: Reduction, count: int = 10) -> list[Misfit]:
    """By their distance from their approximation, in the analysed units, over observed cells."""
    result, A, gaps = reduction.decomposition, reduction._table.values, reduction._gaps
    if result.error < 1e-6:
        return []
    unit = result.frobenius_error * (1 if result.scale is None else result.scale)

    def misses(rows: Any) -> Array:
        missed = (A[rows] - result.expand(result.U[rows] * result.s)) / unit
        return np.asarray(missed if gaps is None else missed * ~gaps[rows])

    distances = np.concatenate([np.linalg.norm(misses(rows), axis=1) for rows in row_batches(A)])
    rows, typical = largest(distances, count), np.median(distances[distances > 0])
    columns, fitted = abs(misses(rows)).argmax(axis=1), result.expand(result.U[rows] * result.s)
    return [
        Misfit(
            name,
            distances[i] * result.frobenius_error,
            distances[i] / typical,
            reduction.columns[j],
            A[i, j],
            row[j],
        )
        for name, i, j, row in zip(reduction._row_names(rows), rows, columns, fitted, strict=True)
    ]


def headline(reduction: Reduction) -> str:
    rows, columns = reduction.decomposition.shape
    return (
        f"{rows:,} rows x {columns:,} columns, reduced to {reduction.rank} "
        f"{'component' if reduction._options.center else 'concept'}{'s' * (reduction.rank > 1)} "
        f"with {reduction.explained_variance_ratio.sum():.1%} of the variance"
    )


def loss(reduction: Reduction) -> str:
    result = reduction.decomposition
    return (
        f"Dropping the rest costs a Frobenius distance of {result.frobenius_error:.5g}, "
        f"a relative error of {result.error:.3g}."
    )


def spectrum(reduction: Reduction) -> list[tuple[int, float, float, float, float]]:
    """Number, value, standard deviation, share and cumulative share; a few beyond the rank."""
    wider, count = reduction._widest, reduction.rank + DROPPED_SHOWN
    s, cumulative = wider.s[:count], wider.cumulative_energy[:count]
    s = s * (s > 32 * eps(s.dtype) * s[0])  # rounding is shown as the zero that it is
    degrees = wider.shape[0] - reduction._options.center
    columns = s, s / math.sqrt(degrees), np.diff(cumulative, prepend=0), cumulative
    return [(i + 1, *map(float, row)) for i, row in enumerate(zip(*columns, strict=True))]  # type: ignore[misc]


def as_text(reduction: Reduction) -> str:
    whole, spread = ("variance", "st. dev.") if reduction._options.center else ("energy", "r.m.s.")
    lines = [headline(reduction), "", f"   #    strength  {spread:>10}  {whole:>8}  cumulative"]
    for number, value, deviation, share, cumulative in spectrum(reduction):
        figures = (
            f"{_figure(value):>10}  {_figure(deviation):>10}  {share:8.1%}  {cumulative:10.1%}"
        )
        lines.append(f"{number:>4}  {figures}" + "  dropped" * (number > reduction.rank))
    lines.append(loss(reduction))
    for name, strength, share, columns, rows in components(reduction):
        lines += [
            f"\n{name}: strength {_figure(strength)}, {share:.1%} of the {whole}",
            "  columns  " + ", ".join(f"{_plain(n)} {w:+.2f}" for n, w in columns),
            "  rows     " + ", ".join(f"{_plain(n)} {w:+.3g}" for n, w in rows),
        ]
    if cost := reduction.cost:
        task = f"{_plain(cost.column)}, on {cost.rows:,} rows"
        lines.append(f"\nA random forest's out-of-bag {cost.measure} for {task}")
        for rank, score in cost.by_rank.items():
            lines.append(
                f"  {f'rank {rank}':<12}{score:7.3f}" + "  kept" * (rank == reduction.rank)
            )
        lines.append(f"  {'all columns':<12}{cost.all_columns:7.3f}")
    return "\n".join(lines)


def _figure(value: float) -> str:
    return f"{value:.4f}" if 0.01 <= value < 1e5 else f"{value:.4g}"


def _plain(name: str) -> str:
    return printable(name[:40])


def as_facts(reduction: Reduction) -> dict[str, Any]:
    result = reduction.decomposition
    described = [
        found._asdict()
        | {
            key: [{"name": n, "weight": w} for n, w in getattr(found, key)]
            for key in ("columns", "rows")
        }
        for found in components(reduction)
    ]
    return {
        "explained_variance_ratio": reduction.explained_variance_ratio.tolist(),
        "standard_deviations": (result.s / math.sqrt(result.shape[0] - 1)).tolist(),
        "frobenius_error": result.frobenius_error,
        "columns": reduction.columns,
        "labels": list(reduction._table.labels),
        "filled_cells": 0 if reduction._gaps is None else int(reduction._gaps.sum()),
        "components": described,
        "target": reduction.cost and asdict(reduction.cost),
        "notes": reduction.notes,
    }
