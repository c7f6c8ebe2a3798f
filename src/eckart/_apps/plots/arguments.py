"""Checking a plot's arguments, and passing rows through whichever result it was given."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from eckart._apps.shared.view import View
from eckart._base.devices import to_host
from eckart._base.errors import InputError
from eckart._base.types import Array


def require_components(view: View, components: Iterable[int]) -> None:
    """Refuse a component that the result does not have."""
    for component in components:
        if not 0 <= component < view.rank:
            raise InputError(f"Component {component} (counting from 0) is beyond rank {view.rank}.")


def one_each(items: Any, count: int, argument: str) -> list[Any]:
    """Return the items of the named argument as a list, if there are exactly ``count``."""
    if len(items) != count:
        raise InputError(f"{argument} has {len(items)} entries, but {count} are needed.")
    return list(to_host(items))


def projected(result: Any, rows: Any) -> Array:
    """Find the scores of rows, by a model's ``transform`` or a decomposition's ``project``."""
    project = result.transform if hasattr(result, "transform") else result.project
    return np.asarray(to_host(project(rows)))


def expanded(result: Any, scores: Array) -> Array:
    """Turn scores into rows, by a model's ``inverse_transform`` or a decomposition's ``expand``."""
    expand = result.inverse_transform if hasattr(result, "inverse_transform") else result.expand
    return np.asarray(to_host(expand(scores)))
