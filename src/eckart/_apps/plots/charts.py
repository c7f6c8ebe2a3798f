"""Pictures of a decomposition, drawn with Matplotlib.

Each function takes what `svd` or `reduce` returned, or a fitted `PCA` or `TruncatedSVD`. It draws
into ``ax``, or a new figure, and returns the axes. Components count from 0.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from eckart._apps.plots.scatter import draw_points, projected, require_components
from eckart._apps.shared.view import View, view_of
from eckart._base.devices import to_host
from eckart._base.errors import InputError, printable
from eckart._base.types import Array
from eckart._engine.svd import svd
from eckart._io.inputs import dense_matrix

_BLUE, _ORANGE, _GREY, _INK = "#2166ac", "#d6602a", "#b4bac1", "#30363c"
_COLOURS: tuple[str, ...] = (
    _BLUE,
    _ORANGE,
    "#2a9d6f",
    "#9a4fb0",
    "#e0b000",
    "#45b3d8",
    "#8c5a3c",
    "#e377b2",
)
_COLOURS += ("#22282e", "#9bc53d")
_MARKERS = "o^sDv"
_MAX_GROUPS = 20
_MAX_NAMED = 60  # more points than this leave no room for their names
_PLAIN: dict[str, Any] = {"parse_math": False}  # a name with two dollar signs is no formula
_points = draw_points


def spectrum(result: Any, *, rank: int | None = None, ax: Axes | None = None) -> Axes:
    """The singular values, with those beyond ``rank`` in grey."""
    view, ax = view_of(result), _axes(ax)
    _curve(ax, view.values, len(view.titles) if rank is None else rank)
    positive = view.values[view.values > 1e-10 * view.values.max(initial=0)]
    if len(positive) and positive[0] > 20 * np.median(positive):
        ax.set(yscale="log", ylim=(positive[-1] / 2, positive[0] * 2))
    else:
        ax.set_ylim(bottom=0)
    ax.set(xlabel="component", ylabel="singular value")
    return ax


def cumulative_energy(result: Any, *, rank: int | None = None, ax: Axes | None = None) -> Axes:
    """The share of the whole in the first components, with the chosen ``rank`` marked."""
    view, ax = view_of(result), _axes(ax)
    rank = len(view.titles) if rank is None else rank
    _curve(ax, view.cumulative, rank)
    if rank:
        share, late = view.cumulative[rank - 1], rank > 0.6 * len(view.cumulative)
        ax.vlines(rank, 0, share, _ORANGE, "dashed", linewidth=1)
        ax.annotate(
            f"rank {rank}: {share:.1%}", (rank, 0), (-6 if late else 6, 8),
            textcoords="offset points", ha="right" if late else "left", color=_ORANGE,
        )  # fmt: skip
    ax.set(xlabel="components kept", ylabel=f"share of the {view.whole}", ylim=(0, 1.04))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return ax


def scores(
    result: Any,
    groups: Any = None,
    *,
    components: tuple[int, int] = (0, 1),
    names: Sequence[str] | None = None,
    rows: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Each row as a point, coloured by its entry in ``groups``.

    Up to 60 points show their ``names``. ``rows`` are projected and drawn in place of the result's
    own; an estimator needs them.
    """
    view, ax = view_of(result), _axes(ax)
    points = _scatter(ax, view, draw_points(result, view, rows, components), groups, components)
    names = view.names if names is None and rows is None else names
    if names is not None and len(points) <= _MAX_NAMED:
        _write(ax, points, _one_each(names, len(points), "names"), _INK, 7)
    return ax


def biplot(
    result: Any,
    groups: Any = None,
    *,
    components: tuple[int, int] = (0, 1),
    columns: Sequence[str] | None = None,
    top: int = 12,
    rows: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """The rows as points, and the ``top`` columns that weigh most in this plane as arrows."""
    view, ax = view_of(result), _axes(ax)
    if len(view.titles) < 2:
        raise InputError("A biplot needs two components. Decompose again with a higher rank.")
    points = _scatter(
        ax, view, draw_points(result, view, rows, components), groups, components, 0.45
    )
    weights = view.loadings[:, list(components)].real
    shown = _distinct_directions(weights, top)
    tips = weights[shown] * 0.9 * np.hypot(*points.T).max() / (np.hypot(*weights.T).max() or 1)
    for tip in tips:
        arrow = {"arrowstyle": "-|>", "color": _INK, "linewidth": 1, "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", tip, (0, 0), arrowprops=arrow)
    ax.set_aspect("equal", "datalim")  # or the angles between arrows would mislead
    ax.update_datalim(1.25 * tips)
    ax.autoscale_view()
    named = _column_names(view, columns)
    _write(ax, tips, [named[i] for i in shown], _INK, 9, outward=True)
    return ax


def loadings(
    result: Any,
    component: int = 0,
    *,
    columns: Sequence[str] | None = None,
    top: int = 12,
    ax: Axes | None = None,
) -> Axes:
    """The ``top`` columns' weights in one component; or a curve, where they run smoothly over
    many columns, as in a spectrum."""
    view, ax = view_of(result), _axes(ax)
    require_components(view, [component])
    weights, named = view.loadings[:, component].real, _column_names(view, columns)
    title = f"weight in {view.titles[component]}"
    if len(weights) > 40 and np.sum(np.diff(weights) ** 2) < 0.2 * np.sum(weights**2):
        ax.axhline(0, color=_GREY, linewidth=0.8)
        ax.plot(weights, color=_BLUE, linewidth=1.3)
        ticks = np.linspace(0, len(weights) - 1, 5).round().astype(int)
        ax.set_xticks(ticks, [_short(named[i], 12) for i in ticks], **_PLAIN)
        ax.set_ylabel(title)
        return ax
    shown = np.argsort(-abs(weights), stable=True)[:top]
    shown = shown[np.argsort(weights[shown], stable=True)]
    ax.barh(
        range(len(shown)), weights[shown], 0.7, color=np.where(weights[shown] > 0, _BLUE, _ORANGE)
    )
    ax.set_yticks(range(len(shown)), [_short(named[i]) for i in shown], **_PLAIN)
    ax.axvline(0, color=_INK, linewidth=0.8)
    ax.set_xlabel(title)
    return ax


def reconstructions(
    result: Any,
    rows: Any,
    shape: Sequence[int] | None = None,
    *,
    ranks: Sequence[int] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The first 12 of ``rows`` as images, above what each of ``ranks`` draws back of them.

    ``shape`` is an image's height and width, and 3 for colour. By default it is a grey square.
    """
    view = view_of(result)
    originals = dense_matrix(np.atleast_2d(rows) if np.ndim(rows) == 1 else rows)[:12]
    shape = (math.isqrt(originals.shape[1]),) * 2 if shape is None else tuple(shape)
    if math.prod(shape) != originals.shape[1] or shape[2:] not in ((), (3,)) or len(shape) < 2:
        raise InputError(
            f"Rows of {originals.shape[1]} numbers are not images of shape {shape}. "
            "Give shape=(height, width), or (height, width, 3)."
        )
    ranks = [len(view.titles)] if ranks is None else ranks
    require_components(view, [rank - 1 for rank in ranks])
    coordinates = projected(result, originals)
    back = getattr(result, "inverse_transform", None) or result.expand
    strips = [
        originals,
        *(to_host(back(coordinates * (np.arange(len(view.titles)) < k))) for k in ranks),
    ]
    low, span = originals.min(), np.ptp(originals) or 1
    tiles = ((np.array(strips) - low) / span).clip(0, 1).reshape(len(strips), -1, *shape)
    gap = max(shape[0] // 10, 1)
    margins = [(0, 0), (0, 0), (0, gap), (0, gap), (0, 0)][: tiles.ndim]
    tiles = np.pad(tiles, margins, constant_values=1).swapaxes(1, 2)
    sheet = tiles.reshape(len(strips) * (shape[0] + gap), -1, *shape[2:])[:-gap, :-gap]
    ax = _axes(ax)
    ax.imshow(sheet, "gray", vmin=0, vmax=1, interpolation="nearest")
    middles = np.arange(len(strips)) * (shape[0] + gap) + (shape[0] - 1) / 2
    ax.set_yticks(middles, ["original", *(f"rank {rank}" for rank in ranks)])
    ax.set(xticks=[], frame_on=False)
    ax.tick_params(length=0)
    return ax


def map(model: Any, names: Sequence[Any] | None = None, *, ax: Axes | None = None) -> Axes:
    """A model's items or words, with similar ones close. By default, the commonest."""
    if not hasattr(model, "_named_vectors"):
        raise InputError(f"Cannot map a {type(model).__name__}. Give a Recommender or WordVectors.")
    shown, vectors = model._named_vectors(names)
    if len(shown) < 2:
        raise InputError("A map needs at least two names.")
    directions = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-30)
    points = np.pad(svd(directions, center=True).scores[:, :2], ((0, 0), (0, 1)))[:, :2]
    ax = _axes(ax)
    ax.scatter(points[:, 0], points[:, 1], s=16, color=_BLUE, linewidths=0)
    ax.set(xticks=[], yticks=[], frame_on=False, xmargin=0.12)
    _write(ax, points, shown, _INK, 8)
    return ax


def _axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _curve(ax: Axes, heights: Array, rank: int) -> None:
    if not 0 <= rank <= len(heights):
        raise InputError(f"rank={rank} is out of range. Give one from 0 to {len(heights)}.")
    places, size = np.arange(1, len(heights) + 1), 5 if len(heights) <= 40 else 3
    ax.plot(places, heights, "o-", color=_GREY, markersize=size, linewidth=1)
    ax.plot(places[:rank], heights[:rank], "o-", color=_BLUE, markersize=size, linewidth=1.5)
    ax.xaxis.set_major_locator(
        MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
    )


def _scatter(
    ax: Axes,
    view: View,
    points: Array,
    groups: Any,
    components: tuple[int, int],
    alpha: float = 0.85,
) -> Array:
    title = getattr(groups, "name", None)
    if groups is None and view.groups is not None and len(view.groups) == len(points):
        groups, title = view.groups, view.group_title
    size = float(np.clip(900 / math.sqrt(len(points)) / 3, 4, 30))
    style: dict[str, Any] = {
        "s": size,
        "alpha": alpha,
        "linewidths": 0,
        "rasterized": len(points) > 5000,
    }
    if groups is None:
        ax.scatter(*points.T, color=_BLUE, **style)
    else:
        _in_groups(ax, points, np.asarray(_one_each(groups, len(points), "groups")), title, style)
    if len(view.titles) == 1:
        ax.set(xlabel=view.titles[0], ylabel="row")
        return points
    x, y = (f"{view.titles[i]} ({view.shares[i]:.1%} of the {view.whole})" for i in components)
    ax.set(xlabel=x, ylabel=y)
    for line in (ax.axhline, ax.axvline) if view.centred else ():
        line(0, color=_GREY, linewidth=0.6, zorder=0)
    return points


def _in_groups(ax: Axes, points: Array, groups: Array, title: Any, style: dict[str, Any]) -> None:
    if groups.dtype.kind in "fiu" and len(np.unique(groups)) > _MAX_GROUPS:
        bar = ax.figure.colorbar(ax.scatter(points[:, 0], points[:, 1], c=groups, **style), ax=ax)
        bar.set_label(_short(title or ""), **_PLAIN)
        return
    groups = groups.astype(str)
    common = [name for name, _ in Counter(groups.tolist()).most_common(_MAX_GROUPS)]
    shown = sorted(common, key=lambda name: (not name, len(name) * name.isdigit(), name))
    marks, names = [], [_short(name) or "(none)" for name in shown]
    for i, name in enumerate(shown):
        colour = _COLOURS[i % len(_COLOURS)] if name else _GREY
        marker = _MARKERS[i // len(_COLOURS) if len(points) > 500 else i % len(_MARKERS)]
        marks.append(ax.scatter(*points[groups == name].T, color=colour, marker=marker, **style))
    if (others := ~np.isin(groups, shown)).any():
        marks.append(ax.scatter(*points[others].T, color=_GREY, zorder=0.5, **style))
        names.append("others")
    legend = ax.legend(
        marks, [""] * len(marks), title=_short(title or "") or None, loc="upper left",
        bbox_to_anchor=(1, 1), frameon=False, fontsize=8, title_fontsize=9, alignment="left",
        markerscale=math.sqrt(30 / style["s"]),
    )  # fmt: skip
    # Set afterwards, as Matplotlib drops an entry whose name starts with an underscore.
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **_PLAIN)
    legend.get_title().set(**_PLAIN)


def _distinct_directions(weights: Array, top: int) -> list[int]:
    """The longest arrows. Where there are many, not those that would lie on a longer one."""
    lengths, shown = np.hypot(*weights.T), list[int]()
    for i in np.argsort(-lengths, stable=True)[:5000].tolist():
        apart = (np.hypot(*(weights[shown] - weights[i]).T) > 0.25 * lengths.max()).all()
        if len(shown) < top and (
            len(weights) <= top or (apart and lengths[i] > 0.4 * lengths.max())
        ):
            shown.append(i)
    return shown


def _write(
    ax: Axes, points: Array, names: Sequence[Any], colour: str, size: int, outward: bool = False
) -> None:
    """Names beside points, each on the first side where it covers no earlier name."""
    ax.autoscale_view()
    ax.apply_aspect()
    taken: list[tuple[float, float, float]] = []
    for point, name in zip(points, names, strict=True):
        text, (x, y) = _short(name), ax.transData.transform(point) * 72 / ax.figure.dpi
        width, up = 0.56 * size * len(text), 1 if point[1] >= 0 or not outward else -1
        across = -0.5 if not outward else 0.0 if point[0] >= 0 else -1.0
        lifts = (0.7, -0.7, 1.8, -1.8, 2.9, -2.9, 4) if outward else (1, -1.1, 2.1, -2.2)
        for lift in (up * size * each for each in lifts):
            left = x + across * width
            if all(
                abs(y + lift - b) > size or left > a + w or a > left + width for a, b, w in taken
            ):
                taken.append((left, y + lift, width))
                ax.annotate(
                    text, point, (4 * across + 2, lift), textcoords="offset points", va="center",
                    ha={-1.0: "right", -0.5: "center", 0.0: "left"}[across], color=colour,
                    fontsize=size, fontweight="bold" if outward else None, **_PLAIN,
                )  # fmt: skip
                break


def _column_names(view: View, given: Sequence[str] | None) -> Sequence[str]:
    names = view.columns if given is None else given
    count = len(view.loadings)
    return (
        [f"column {i}" for i in range(count)]
        if names is None
        else _one_each(names, count, "columns")
    )


def _one_each(items: Any, count: int, argument: str) -> list[Any]:
    if len(items) != count:
        raise InputError(f"{argument} has {len(items)} entries, but {count} are needed.")
    return list(to_host(items))


def _short(name: Any, length: int = 28) -> str:
    text = printable(str(name)[: length + 1])
    return text if len(text) <= length else text[: length - 1] + "…"
