"""A reduction's figures as files, in the sizes and the resolution that a paper needs."""

from functools import partial
from typing import TYPE_CHECKING

from eckart._apps import plots
from eckart._apps.pages.figures import Drawing, save_figure
from eckart._base.files import PathLike

if TYPE_CHECKING:
    from eckart._apps.tables.result import Reduction

PRINT_DPI = 300
MAP_INCHES = (7.0, 5.0)  # the width of a journal's page
SCREE_INCHES = (5.0, 3.2)


def save_paper_figure(
    reduction: Reduction, figure: str, path: PathLike, components: tuple[int, int]
) -> None:
    """Draw "scree", "scores", "circle" or "biplot". The components count from 0."""
    view = reduction._view()
    drawings: dict[str, Drawing] = {
        "scree": partial(plots.scree, view),
        "scores": partial(plots.scores, view, components=components, ellipses=True),
        "circle": partial(plots.correlations, view, components=components),
        "biplot": partial(plots.biplot, view, components=components),
    }
    save_figure(
        drawings[figure], SCREE_INCHES if figure == "scree" else MAP_INCHES, path, PRINT_DPI
    )
