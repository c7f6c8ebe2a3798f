"""The three moves of a 2 x 2 matrix as a picture: four panels, or an animation."""

import math
from typing import BinaryIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from eckart._apps.explain.geometry import MOVE_COUNT, Moves, rotation
from eckart._apps.plots.style import BLUE, ORANGE

FRAMES_PER_MOVE = 16
FRAME_MILLISECONDS = 60
PAUSE_MILLISECONDS = 1000  # before and after each move
CIRCLE_DOTS = 180


def save_panels(moves: Moves, file: BinaryIO, file_format: str) -> None:
    """Save the unit circle, and what it is after each move, side by side."""
    figure = Figure((14, 3.9), dpi=130, layout="constrained")
    for time, ax in enumerate(figure.subplots(1, MOVE_COUNT + 1)):
        _draw(ax, moves, time)
    figure.savefig(file, format=file_format)


def save_gif(moves: Moves, file: BinaryIO) -> None:
    """Save the moves as an animation that repeats."""
    canvas = FigureCanvasAgg(Figure((5, 5), dpi=100))
    ax = canvas.figure.add_subplot()
    frames = []
    durations = []
    for frame in range(MOVE_COUNT * FRAMES_PER_MOVE + 1):
        time = frame / FRAMES_PER_MOVE
        ax.clear()
        _draw(ax, moves, time)
        canvas.draw()  # type: ignore[no-untyped-call]
        rgba = np.array(canvas.buffer_rgba())  # type: ignore[no-untyped-call]
        frames.append(Image.fromarray(rgba[..., :3]))
        durations.append(PAUSE_MILLISECONDS if time.is_integer() else FRAME_MILLISECONDS)
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)


def _draw(ax: Axes, moves: Moves, time: float) -> None:
    """Draw the unit circle and the right singular vectors, as far as they have moved by then."""
    so_far = moves.at(time)
    turns = np.linspace(0, 1, CIRCLE_DOTS, endpoint=False)
    x, y = so_far @ [np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)]
    ax.scatter(x, y, c=turns, cmap="hsv", s=14, linewidths=0)

    V = rotation(moves.first_angle).T
    for tip, colour in zip((so_far @ V).T, (BLUE, ORANGE), strict=True):
        arrow = {"arrowstyle": "-|>", "color": colour, "lw": 2, "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", xy=tip, xytext=(0, 0), arrowprops=arrow)

    reach = 1.12 * max(moves.wide, 1)
    title = moves.captions[math.ceil(time)]
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal", title=title, axisbelow=True)
    ax.grid(color="#e4e7eb")
