"""A 2 x 2 matrix as a rotation, a stretch and a rotation."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from eckart._apps.explain.steps import Section, Step, degrees, figure, shown
from eckart._base.types import Array
from eckart._engine.svd import svd

TIE = 1e-12
FRAMES = 16  # for each of the three moves


def rotation(angle: float) -> Array:
    c, s = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return np.array([[c, -s], [s, c]])


class Moves(NamedTuple):
    first: float
    """Degrees, anticlockwise."""
    wide: float
    narrow: float
    """Negative where the matrix reflects."""
    second: float

    def at(self, time: float) -> Array:
        """The matrix so far, at a time from 0 to 3."""
        a, b, c = np.clip(time - np.arange(3), 0, 1)
        stretch = np.diag(1 + b * (np.array([self.wide, self.narrow]) - 1))
        return np.asarray(rotation(c * self.second) @ stretch @ rotation(a * self.first))

    @property
    def captions(self) -> list[str]:
        stretch = f"scale by {figure(self.wide)} and {figure(abs(self.narrow))}"
        stretch += ", and reflect" * (self.narrow < 0)
        return [
            "the unit circle",
            f"rotate by {degrees(self.first)}",
            stretch,
            f"rotate by {degrees(self.second)}",
        ]


def moves(A: Array) -> Moves:
    """The signs are those that make both outer factors rotations, the first by at most 90°."""
    _, (wide, narrow), Vt = svd(A)
    v = Vt[0] if wide - narrow > TIE * wide else np.array([1.0, 0.0])
    first = (90 - round(math.degrees(math.atan2(v[1], v[0])), 10)) % 180 - 90
    x, y = A @ rotation(first)[0]
    narrow = math.copysign(narrow, np.linalg.det(A)) if narrow > TIE * wide else 0.0
    return Moves(
        first, float(wide), narrow, 180 - (180 - round(math.degrees(math.atan2(y, x)), 10)) % 360
    )


def section(A: Array) -> Section:
    found = moves(A)
    _, first, stretch, second = found.captions
    outcome = f"The matrix is singular: the circle becomes a {'line' if found.wide else 'point'}."
    if found.narrow:
        flipped = ", and the plane is turned over" * (found.narrow < 0)
        outcome = f"Areas grow by a factor of {figure(found.wide * abs(found.narrow))}{flipped}."
    (a, b), (c, d) = shown("A", A).cells
    factors = (
        shown("U", rotation(found.second)),
        shown("Σ", np.diag(found[1:3])),
        shown("Vᵀ", rotation(found.first)),
    )
    steps = [
        Step(
            f"A moves the plane in three steps: {first}; {stretch}; {second}.",
            factors,
        ),
        Step(f"(1, 0) goes to ({a}, {c}), and (0, 1) to ({b}, {d}). {outcome}"),
    ]
    return Section("Rotate, stretch, rotate", steps, A.ravel().tolist())


def draw(found: Moves, time: float, title: str, ax: Any) -> None:
    turns, M = np.linspace(0, 1, 180, endpoint=False), found.at(time)
    ring = M @ [np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)]
    ax.scatter(*ring, c=turns, cmap="hsv", s=14, linewidths=0)
    for tip, colour in zip((M @ rotation(found.first).T).T, ("#2166ac", "#d6602a"), strict=True):
        ax.annotate(
            "",
            tip,
            (0, 0),
            arrowprops={"arrowstyle": "-|>", "color": colour, "lw": 2, "shrinkA": 0, "shrinkB": 0},
        )
    reach = 1.12 * max(found.wide, 1)
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal", title=title, axisbelow=True)
    ax.grid(color="#e4e7eb")


def save_figure(A: Array, file: Any, kind: str) -> None:
    """Four panels, or for a GIF the moves in motion."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from PIL import Image

    found = moves(A)
    if kind != "gif":
        sheet = Figure((14, 3.9), dpi=130, layout="constrained")
        for move, ax in enumerate(sheet.subplots(1, 4)):
            draw(found, move, found.captions[move], ax)
        sheet.savefig(file, format=kind)
        return
    canvas, frames = FigureCanvasAgg(Figure((5, 5), dpi=100)), []
    ax, times = canvas.figure.add_subplot(), np.linspace(0, 3, 3 * FRAMES + 1).round(6).tolist()
    for time in times:
        ax.clear()
        draw(found, time, found.captions[math.ceil(time)], ax)
        canvas.draw()  # type: ignore[no-untyped-call]
        frames.append(Image.fromarray(np.array(canvas.buffer_rgba())[..., :3]))  # type: ignore[no-untyped-call]
    durations = [60 if time % 1 else 1000 for time in times]
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
