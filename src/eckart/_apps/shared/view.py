"""What a plot needs to know, whichever kind of result it comes from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from eckart._base.devices import to_host
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition


@dataclass(kw_only=True)
class View:
    """The components of a result, and its rows where it keeps them.

    Attributes
    ----------
    values
        The singular values. There may be more of them than components are kept.
    cumulative
        The share of the whole that is held up to each of those values.
    centred
        Whether the columns' means were subtracted.
    titles
        The name of each component that is kept.
    shares
        Each kept component's share of the whole.
    loadings
        The weights, with a row for each column of the data and a column for each component.
    columns
        The names of the data's columns, if it has any.
    scores
        The coordinates of the rows to draw.
    names, groups
        The name and the group of each of those rows.
    group_title
        The name of the column that the groups come from.
    arrows
        Where each column lies in a map: its loadings times the components' deviations.
    is_point
        Which columns are points there, as categories are. None if all are directions.
    correlations
        Each column's correlation with each component, where that is known.
    extra_arrows, extra_points
        By name, the correlations of supplementary numbers, and the places of such categories.
    of_inertia
        Whether the shares are of the inertia, as in correspondence analysis.
    """

    values: Array
    cumulative: Array
    centred: bool
    titles: list[str]
    shares: Array
    loadings: Array
    columns: Sequence[str] | None
    scores: Array | None = None
    names: Sequence[str] | None = None
    groups: Any = None
    group_title: str | None = None
    arrows: Array
    is_point: Array | None = None
    correlations: Array | None = None
    extra_arrows: dict[str, Array] = field(default_factory=dict)
    extra_points: dict[str, Array] = field(default_factory=dict)
    of_inertia: bool = False

    @property
    def rank(self) -> int:
        """The number of components that are kept."""
        return len(self.titles)

    @property
    def whole(self) -> str:
        """The word for what the shares are shares of."""
        if self.of_inertia:
            return "inertia"
        return "variance" if self.centred else "energy"


class HasView(Protocol):
    """A result that describes itself, as a `Reduction` and a `TableModel` do."""

    def _view(self) -> View: ...


class FittedEstimator(Protocol):
    """A fitted `PCA` or `TruncatedSVD`."""

    components_: Array
    singular_values_: Array
    explained_variance_ratio_: Array


type Plottable = Decomposition | HasView | FittedEstimator | View


def component_titles(count: int, prefix: str = "PC") -> list[str]:
    """Name the components PC1, PC2 and so on."""
    return [f"{prefix}{number}" for number in range(1, count + 1)]


def view_of(result: Any) -> View:
    """Describe a `Plottable` result, and refuse anything else.

    The applications' results are known by their attributes, since this module lies below them.
    """
    if isinstance(result, View):
        return result
    if isinstance(result, Decomposition):
        return _view_of_decomposition(result)
    if hasattr(result, "_view"):
        view: View = result._view()
        return view
    if hasattr(result, "explained_variance_ratio_"):
        return _view_of_estimator(result)
    raise InputError(
        f"Cannot plot a {type(result).__name__}. Give what svd or reduce returned, or a fitted PCA "
        "or TruncatedSVD."
    )


def _view_of_decomposition(result: Decomposition) -> View:
    cumulative = result.cumulative_energy
    loadings = to_host(result.Vt[: result.rank]).T
    return View(
        values=to_host(result.s),
        cumulative=cumulative,
        centred=result.mean is not None,
        titles=component_titles(result.rank),
        shares=np.diff(cumulative, prepend=0),
        loadings=loadings,
        arrows=loadings * to_host(result.s),
        columns=result._columns,
    )


def _view_of_estimator(estimator: FittedEstimator) -> View:
    shares = estimator.explained_variance_ratio_
    return View(
        values=estimator.singular_values_,
        cumulative=shares.cumsum(),
        centred=True,  # even TruncatedSVD's shares are of the variance
        titles=component_titles(len(shares)),
        shares=shares,
        loadings=estimator.components_.T,
        arrows=estimator.components_.T * estimator.singular_values_,
        columns=getattr(estimator, "feature_names_in_", None),
    )
