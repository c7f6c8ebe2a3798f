"""A matrix or a picture as a sum of rank-one layers."""

import base64
import math
from typing import Any, NamedTuple

import numpy as np

from eckart._apps.explain.steps import (
    Section,
    Step,
    format_number,
    format_numbers,
    show_matrix,
    without_rounding,
)
from eckart._apps.explain.subject import Subject
from eckart._apps.shared.channels import decompose_each
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition

# These two keep a page under 5 MB.
MAX_RANK = 200
MAX_DRAWN_SIDE = 700

MAX_WRITTEN_SIDE = 10  # up to this side, entries are written out as numbers
MAX_WRITTEN_LAYERS = 4  # in the text
MAX_LISTED_STRENGTHS = 10
MAX_LINEAR_BARS = 20  # more strengths than this are drawn on a logarithmic scale
TABLE_RANKS = (*range(1, 11), 20, 50, 100, MAX_RANK)

TINY = 1e-300  # stands in for a scale of zero, which could not be divided by

# How numbers are stored in the page. layers.js tells them apart by their size.
EXACT = np.dtype("<f8")
SHORT = np.dtype("<i2")
BYTE = np.dtype("u1")


class _Layers(NamedTuple):
    """The layers of all channels together.

    Attributes
    ----------
    channels
        Each channel's decomposition.
    strengths
        The root of the channels' summed squared singular values, for each layer that was found.
    rank
        The number of layers to show: those that are not zero, or else one.
    errors, energies
        The Frobenius error, and the share of the energy kept, with 0, 1, ..., ``rank`` layers.
    numbers_per_layer, numbers_in_whole
        What a layer takes to store, and what the subject itself does.
    """

    channels: list[Decomposition]
    strengths: Array
    rank: int
    errors: Array
    energies: Array
    numbers_per_layer: int
    numbers_in_whole: int


def section(subject: Subject) -> Section:
    """List the layers' strengths and what each number of them achieves."""
    layers = _layers_of(subject.planes)
    written_out = max(subject.matrix.shape) <= MAX_WRITTEN_SIDE and not subject.is_picture
    terms = []
    if written_out:
        for i in range(min(layers.rank, MAX_WRITTEN_LAYERS)):
            term = layers.channels[0].term(i)
            terms.append(show_matrix(f"layer {i + 1}", term, scale=layers.strengths[0]))
    strengths = format_numbers(layers.strengths, most=MAX_LISTED_STRENGTHS)
    text = f"A is a sum of layers, each a column times a row. Their strengths are {strengths}."
    steps = [Step(text, terms), Step(_table(layers))]
    return Section("A sum of layers", steps, _page_data(subject, layers, written_out=written_out))


def _layers_of(planes: list[Array]) -> _Layers:
    """Decompose each channel, and add up what each number of layers leaves over."""
    rows, columns = planes[0].shape
    channels = decompose_each(planes, min(rows, columns, MAX_RANK))
    squares = np.sum([channel.s.astype(float) ** 2 for channel in channels], axis=0)
    strengths = without_rounding(np.sqrt(squares))
    squares[strengths == 0] = 0
    rank = max(int(np.count_nonzero(strengths)), 1)

    # If the last layer found is zero, what lies beyond it is only rounding.
    beyond = sum(channel.frobenius_error**2 for channel in channels) if rank == len(squares) else 0
    # Summing from the small end keeps the small errors accurate.
    left_over = np.append(squares[:rank], beyond)[::-1].cumsum()[::-1]
    return _Layers(
        channels=channels,
        strengths=strengths,
        rank=rank,
        errors=np.sqrt(left_over),
        energies=1 - left_over / (left_over[0] or 1),
        numbers_per_layer=(rows + columns) * len(planes),
        numbers_in_whole=rows * columns * len(planes),
    )


def _table(layers: _Layers) -> str:
    """Tabulate the error, the energy and the storage at several ranks."""
    storage_title = f"numbers stored, of {layers.numbers_in_whole:,}"
    lines = [f"{'layers':>6}  {'Frobenius error':>15}  {'energy kept':>11}  {storage_title}"]
    lower_ranks = [rank for rank in TABLE_RANKS if rank < layers.rank]
    for rank in [*lower_ranks, layers.rank]:
        error = format_number(layers.errors[rank])
        stored = rank * layers.numbers_per_layer
        lines.append(f"{rank:>6}  {error:>15}  {layers.energies[rank]:>11.2%}  {stored:>14,}")
    return "\n".join(lines)


def _page_data(subject: Subject, layers: _Layers, *, written_out: bool) -> dict[str, Any]:
    """Gather what layers.js needs, with the subject and its factors shrunk to the size drawn."""
    down, across = (math.ceil(side / MAX_DRAWN_SIDE) for side in subject.matrix.shape)
    if subject.is_picture:  # it keeps its proportions
        down = across = max(down, across)
    # Averaging blocks is linear, so the shrunk factors multiply to the shrunk sum exactly.
    original = np.array([_shrunk(_shrunk(plane, down).T, across).T for plane in subject.planes])
    rank = layers.rank
    left = np.vstack([_shrunk(each.scores[:, :rank], down).T for each in layers.channels])
    right = np.vstack([_shrunk(each.Vt[:rank].T, across).T for each in layers.channels])

    factor_type = EXACT if written_out else SHORT
    original_type = BYTE if subject.is_picture else factor_type
    return {
        "picture": subject.is_picture,
        "writtenOut": written_out,
        "shape": original.shape,
        "shrunk": max(down, across) > 1,
        "peak": _peak(subject, original),
        "rank": rank,
        "strengths": layers.strengths[:rank].tolist(),
        "logarithmic": rank > MAX_LINEAR_BARS,
        "errors": layers.errors.tolist(),
        "energies": layers.energies.tolist(),
        "numbersPerLayer": layers.numbers_per_layer,
        "numbersInWhole": layers.numbers_in_whole,
        "original": _packed(original.reshape(len(original), -1), original_type),
        "left": _packed(left, factor_type),
        "right": _packed(right, factor_type),
    }


def _peak(subject: Subject, drawn: Array) -> float:
    """Find the value that is drawn at full strength: white for integer pixels, else the largest."""
    if subject.matrix.dtype.type in (np.uint8, np.uint16):
        return float(np.iinfo(subject.matrix.dtype).max)
    return max(float(abs(drawn).max()), TINY)


def _shrunk(A: Array, factor: int) -> Array:
    """Replace each run of ``factor`` rows by its mean. The last run may be shorter."""
    starts = np.arange(0, len(A), factor)
    sums = np.add.reduceat(A, starts, dtype=float)
    lengths = np.diff(starts, append=len(A))
    return np.asarray(sums / lengths[:, None])


def _packed(rows: Array, dtype: np.dtype[Any]) -> dict[str, Any]:
    """Encode rows for the page. As integers, each row has a scale of its own that fills them."""
    scales = np.ones(len(rows))
    if dtype != EXACT:
        limits = np.iinfo(dtype)
        scales = abs(rows).max(axis=1).clip(TINY) / limits.max
        rows = np.rint(rows / scales[:, None]).clip(limits.min, limits.max)
    data = base64.b64encode(rows.astype(dtype).tobytes()).decode()
    return {"bytes": dtype.itemsize, "scales": scales.tolist(), "data": data}
