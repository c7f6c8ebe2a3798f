"""Writing a reduction as one page that can be sent to a colleague."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup

from eckart._apps import plots
from eckart._apps.pages.figures import Points, as_svg
from eckart._apps.pages.frame import write_page
from eckart._apps.plots.scatter import draw_points
from eckart._apps.shared.top_n import largest
from eckart._apps.shared.view import View
from eckart._apps.tables import summary
from eckart._base.files import PathLike
from eckart._base.spans import spread_rows
from eckart._base.types import Array

if TYPE_CHECKING:
    from eckart._apps.tables.result import Reduction

MAX_POINTS = 3000  # each is an element of the page
SCATTERED_COMPONENTS = 4  # those on which the rows are drawn
EXTREME_ROWS = 10  # of each of those components, which are always drawn
MAX_LOADING_FIGURES = 8
MAX_COLUMNS_DRAWN = 12  # as bars or arrows; it is the plots' own limit

# Sizes of figures, in inches.
FULL_WIDTH = (8.0, 5.2)
HALF_WIDTH = (4.4, 3.1)
BAR_HEIGHT = 0.19
BAR_CHART_MARGINS = 1.0


def write_report(reduction: Reduction, path: PathLike) -> None:
    """Draw the figures, and fill the template ``report.html`` with them and the summary."""
    rows = _rows_to_draw(reduction.scores)
    view = reduction._view(rows)
    tips = _tips(reduction._row_names(rows), view)
    write_page(
        path,
        "report.html",
        title="A reduced table" if reduction._source is None else reduction._source.name,
        reduction=reduction,
        view=view,
        headline=summary.headline(reduction).replace(" x ", " \N{MULTIPLICATION SIGN} "),
        spectrum=summary.spectrum(reduction),
        loss=summary.loss(reduction),
        components=summary.components(reduction),
        worst_rows=summary.worst_rows(reduction),
        figures=_spectrum_figures(view) | _row_figures(view, tips),
        loading_figures=_loading_figures(view),
        drawn_rows=len(rows),
        max_arrows=MAX_COLUMNS_DRAWN,
    )


def _rows_to_draw(scores: Array) -> Array:
    """Choose rows at random if they are many, and add the extremes so that no outlier is missed."""
    rows = spread_rows(len(scores), MAX_POINTS)
    if len(rows) == len(scores):
        return rows
    scattered = scores[:, :SCATTERED_COMPONENTS]
    extremes = [largest(abs(component), EXTREME_ROWS) for component in scattered.T]
    return np.unique(np.concatenate([rows, *extremes]))


def _tips(names: list[str], view: View) -> list[str]:
    """Return what each point shows under the pointer: its name, and its group if that says more."""
    if view.groups is None:
        return names
    return [
        f"{name} · {group}" if group and group != name else name
        for name, group in zip(names, view.groups, strict=True)
    ]


def _spectrum_figures(view: View) -> dict[str, Markup]:
    return {
        "spectrum": as_svg(partial(plots.spectrum, view), HALF_WIDTH),
        "cumulative": as_svg(partial(plots.cumulative_energy, view), HALF_WIDTH),
    }


def _row_figures(view: View, tips: list[str]) -> dict[str, Markup]:
    """Draw the rows on the first two components, and as the rank allows, in two more figures."""
    rank = len(view.titles)
    points = Points(draw_points(view, view, rows=None, components=(0, 1)), tips)
    figures = {"scores": as_svg(partial(plots.scores, view), FULL_WIDTH, points)}
    if rank > 1:
        figures["biplot"] = as_svg(partial(plots.biplot, view), FULL_WIDTH, points)
    if rank > 2:
        pair = (2, 3) if rank > 3 else (0, 2)
        points = Points(draw_points(view, view, rows=None, components=pair), tips)
        draw = partial(plots.scores, view, components=pair)
        figures["further"] = as_svg(draw, FULL_WIDTH, points)
    return figures


def _loading_figures(view: View) -> list[Markup]:
    """Draw the weights of each of the first components."""
    columns, rank = view.loadings.shape
    width, _ = HALF_WIDTH
    height = BAR_CHART_MARGINS + BAR_HEIGHT * min(columns, MAX_COLUMNS_DRAWN)
    return [
        as_svg(partial(plots.loadings, view, component), (width, height))
        for component in range(min(rank, MAX_LOADING_FIGURES))
    ]
