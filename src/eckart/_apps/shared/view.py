"""What a plot needs to know, whichever kind of result it comes from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eckart._base.devices import to_host
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition


@dataclass
class View:
    values: Array
    """Singular values; there may be more than are kept."""
    cumulative: Array
    centred: bool
    titles: list[str]
    """One for each component that is kept."""
    shares: Array
    loadings: Array
    """A row for each column of the data."""
    columns: Sequence[str] | None
    scores: Any = None
    names: Sequence[str] | None = None
    groups: Any = None
    group_title: str | None = None

    @property
    def whole(self) -> str:
        """What the shares are of."""
        return "variance" if self.centred else "energy"


def component_titles(count: int, rotated: bool = False) -> list[str]:
    return [f"{'RC' if rotated else 'PC'}{i + 1}" for i in range(count)]


def view_of(result: Any) -> View:
    if isinstance(result, View):
        return result
    if isinstance(result, Decomposition):
        cumulative = result.cumulative_energy
        return View(
            to_host(result.s), cumulative, result.mean is not None, component_titles(result.rank),
            np.diff(cumulative, prepend=0), to_host(result.Vt[: result.rank]).T, result._columns,
        )  # fmt: skip
    if hasattr(result, "_view"):
        view: View = result._view()
        return view
    if hasattr(result, "explained_variance_ratio_"):
        shares, names = result.explained_variance_ratio_, getattr(result, "feature_names_in_", None)
        return View(
            result.singular_values_, shares.cumsum(), True, component_titles(len(shares)),
            shares, result.components_.T, names,
        )  # fmt: skip
    raise InputError(
        f"Cannot plot a {type(result).__name__}. Give what svd or reduce returned, or a fitted PCA "
        "or TruncatedSVD."
    )
