"""Choosing the matrix among the arrays of a file, and saying which was chosen."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from eckart._base.errors import InputError
from eckart._io.named import Named

type Shapes = Mapping[str, tuple[int, ...]]
"""The shape of each array of numbers, by its key."""

MAX_LISTED = 12  # arrays, in a message
OPTION = "--key (key= in read_matrix)"


def choose(shapes: Shapes, key: str | None, notes: list[str]) -> str:
    """Return ``key``, or else that of the only array that could be the matrix.

    A single row or column, such as MATLAB makes of every vector, gives way to a true matrix.
    """
    if key is not None and key in shapes:
        return key
    candidates = {name: shape for name, shape in shapes.items() if len(long_axes(shape)) >= 2}
    if not candidates:
        candidates = {name: shape for name, shape in shapes.items() if len(shape) >= 2}
    if not candidates:
        others = f" It holds {listed(shapes)}." if shapes else ""
        raise InputError(f"The file holds no matrix of numbers.{others}")
    if key is not None or len(candidates) > 1:
        absent = "" if key is None else f"There is no matrix {key!r}. "
        raise InputError(f"{absent}The file holds {listed(candidates)}. Name one with {OPTION}.")
    [key] = candidates
    note_others(key, shapes, notes)
    return key


def note_others(key: str, shapes: Shapes, notes: list[str]) -> None:
    """Say which arrays were passed over for the one at ``key``, if any were."""
    others = {name: shape for name, shape in shapes.items() if name != key}
    if others:
        notes.append(f"Read {key!r}, and passed over {listed(others)}. {OPTION} picks another.")


def choose_in_memory(arrays: Mapping[str, Any], key: str | None) -> Named:
    """Choose among arrays that have been read already."""
    notes: list[str] = []
    key = choose({name: array.shape for name, array in arrays.items()}, key, notes)
    return Named(arrays[key], notes=notes)


def long_axes(shape: tuple[int, ...]) -> list[int]:
    """Find the axes that have more than one position."""
    return [axis for axis, length in enumerate(shape) if length > 1]


def listed(shapes: Shapes) -> str:
    """Name some arrays, each with its shape."""
    names = [f"{name!r:.80} ({spelt(shape)})" for name, shape in shapes.items()]
    if len(names) > MAX_LISTED:
        names[MAX_LISTED:] = [f"{len(names) - MAX_LISTED:,} more"]
    return ", ".join(names)


def spelt(shape: tuple[int, ...]) -> str:
    return " x ".join(map(str, shape)) or "a single value"
