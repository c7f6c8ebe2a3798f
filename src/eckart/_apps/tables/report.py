"""A reduction as one page that can be sent to a colleague."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from eckart._apps import plots
from eckart._apps.pages.figures import Points, as_svg
from eckart._apps.pages.frame import write_page
from eckart._apps.plots import charts
from eckart._apps.shared.top_n import largest
from eckart._apps.tables import summary
from eckart._base.files import PathLike
from eckart._base.spans import spread_rows

if TYPE_CHECKING:
    from eckart._apps.tables.reduction import Reduction

MAX_POINTS = 3000  # each is an element of the page
MAX_DRAWN = 8  # components with a figure of their own
WIDE, HALF = (8.0, 5.2), (4.4, 3.1)


def write_report(reduction: Reduction, path: PathLike) -> None:
    rows = _rows_to_draw(reduction)
    view, names = reduction._view(rows), reduction._row_names(rows)
    if view.groups is not None:
        names = [
            f"{n} · {g}" if g and g != n else n for n, g in zip(names, view.groups, strict=True)
        ]

    def points(components: tuple[int, int]) -> Points:
        return Points(charts._points(view, view, None, components), names)

    figures = {
        "spectrum": as_svg(partial(plots.spectrum, view), HALF),
        "cumulative": as_svg(partial(plots.cumulative_energy, view), HALF),
        "scores": as_svg(partial(plots.scores, view), WIDE, points((0, 1))),
    }
    if reduction.rank > 1:
        figures["biplot"] = as_svg(partial(plots.biplot, view), WIDE, points((0, 1)))
    if reduction.rank > 2:
        pair = (2, 3) if reduction.rank > 3 else (0, 2)
        figures["further"] = as_svg(
            partial(plots.scores, view, components=pair), WIDE, points(pair)
        )
    size = HALF[0], 1 + 0.19 * min(len(reduction.columns), 12)
    drawn = range(min(reduction.rank, MAX_DRAWN))
    write_page(
        path,
        "report.html",
        title=Path(reduction._source).name if reduction._source else "A reduced table",
        reduction=reduction,
        view=view,
        headline=summary.headline(reduction).replace(" x ", " \N{MULTIPLICATION SIGN} "),
        spectrum=summary.spectrum(reduction),
        loss=summary.loss(reduction),
        components=summary.components(reduction),
        worst=summary.worst_rows(reduction),
        figures=figures,
        weights=[as_svg(partial(plots.loadings, view, i), size) for i in drawn],
        drawn_rows=len(rows),
    )


def _rows_to_draw(reduction: Reduction) -> np.ndarray:
    """A random choice, with the extremes added so that no outlier goes unseen."""
    rows = spread_rows(len(reduction.scores), MAX_POINTS)
    if len(rows) == len(reduction.scores):
        return rows
    extremes = [largest(abs(scores), 10) for scores in reduction.scores[:, :4].T]
    return np.unique(np.concatenate([rows, *extremes]))
