"""Rows as points in the plane of two components."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eckart._apps.shared.view import View
from eckart._base.devices import to_host
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition


def require_components(view: View, components: Sequence[int]) -> None:
    for component in components:
        if not 0 <= component < len(view.titles):
            raise InputError(
                f"Component {component} (counting from 0) is beyond rank {len(view.titles)}."
            )


def projected(result: Any, rows: Any) -> Array:
    project = getattr(result, "transform", None) or result.project
    return np.asarray(to_host(project(rows)))


def draw_points(result: Any, view: View, rows: Any, components: tuple[int, int]) -> Array:
    """A single component is drawn against the rows' order."""
    found = view.scores if rows is None else projected(result, rows)
    if found is None and not isinstance(result, Decomposition):
        raise InputError("A model keeps no rows. Give the ones to draw, as rows=X.")
    found = result.scores if found is None else found
    if len(view.titles) == 1:
        return np.column_stack([np.asarray(to_host(found)).real, np.arange(1, len(found) + 1)])
    require_components(view, components)
    return np.asarray(to_host(found[:, list(components)])).real
