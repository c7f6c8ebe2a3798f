"""A 2 x 2 matrix as a rotation, a stretch and a rotation. Angles are in degrees, anticlockwise."""

import math
from typing import NamedTuple

import numpy as np

from eckart._apps.explain.steps import (
    ROUNDING,
    Section,
    Step,
    format_angle,
    format_number,
    show_matrix,
)
from eckart._base.types import Array
from eckart._engine.svd import svd

MOVE_COUNT = 3


class Moves(NamedTuple):
    """The SVD of a 2 x 2 matrix, as three moves of the plane.

    Attributes
    ----------
    first_angle
        The rotation by Vᵀ.
    wide, narrow
        The stretches along x and y. ``narrow`` is negative where the matrix reflects.
    second_angle
        The rotation by U.
    """

    first_angle: float
    wide: float
    narrow: float
    second_angle: float

    def at(self, time: float) -> Array:
        """Return the matrix so far: the identity at time 0, and the whole of it at time 3."""
        first_share, stretch_share, second_share = np.clip(time - np.arange(MOVE_COUNT), 0, 1)
        first = rotation(first_share * self.first_angle)
        stretch = np.diag(1 + stretch_share * (np.array([self.wide, self.narrow]) - 1))
        second = rotation(second_share * self.second_angle)
        return np.asarray(second @ stretch @ first)

    @property
    def captions(self) -> list[str]:
        """Words for the start, and for each of the moves."""
        stretch = f"scale by {format_number(self.wide)} and {format_number(abs(self.narrow))}"
        if self.narrow < 0:
            stretch += ", and reflect"
        return [
            "the unit circle",
            f"rotate by {format_angle(self.first_angle)}",
            stretch,
            f"rotate by {format_angle(self.second_angle)}",
        ]


def rotation(angle: float) -> Array:
    """Return the matrix that rotates the plane by ``angle``."""
    cos = math.cos(math.radians(angle))
    sin = math.sin(math.radians(angle))
    return np.array([[cos, -sin], [sin, cos]])


def moves_of(A: Array) -> Moves:
    """Decompose A with the signs that make both outer factors rotations.

    The first angle is in [-90, 90), and the second in (-180, 180].
    """
    _, (wide, narrow), Vt = svd(A)
    tied = wide - narrow <= ROUNDING * wide
    # The first rotation takes the first right vector, or its opposite, to the x axis. Where the
    # values tie, any direction is such a vector, so no rotation is needed.
    right_angle = 0.0 if tied else _angle_of(Vt[0])
    first_angle = (90 - right_angle) % 180 - 90
    right_vector = rotation(first_angle)[0]
    # The second rotation takes the x axis to that vector's image.
    second_angle = 180 - (180 - _angle_of(A @ right_vector)) % 360
    singular = narrow <= ROUNDING * wide
    signed_narrow = 0.0 if singular else math.copysign(narrow, np.linalg.det(A))
    return Moves(first_angle, float(wide), signed_narrow, second_angle)


def section(A: Array) -> Section:
    """Describe the three moves. The page's script takes the entries, and works them out itself."""
    moves = moves_of(A)
    _, first, stretch, second = moves.captions
    factors = [
        show_matrix("U", rotation(moves.second_angle)),
        show_matrix("Σ", np.diag([moves.wide, moves.narrow])),
        show_matrix("Vᵀ", rotation(moves.first_angle)),
    ]
    (a, b), (c, d) = show_matrix("A", A).cells
    steps = [
        Step(f"A moves the plane in three steps: {first}; {stretch}; {second}.", factors),
        Step(f"(1, 0) goes to ({a}, {c}), and (0, 1) to ({b}, {d}). {_outcome(moves)}"),
    ]
    return Section("Rotate, stretch, rotate", steps, data=A.ravel().tolist())


def _angle_of(vector: Array) -> float:
    """A vector's angle, rounded so that noise cannot tip it over the end of a range."""
    x, y = vector
    return round(math.degrees(math.atan2(y, x)), 10)


def _outcome(moves: Moves) -> str:
    """Say what the matrix does to areas."""
    if not moves.narrow:
        shape = "line" if moves.wide else "point"
        return f"The matrix is singular: the circle becomes a {shape}."
    growth = f"Areas grow by a factor of {format_number(moves.wide * abs(moves.narrow))}"
    if moves.narrow < 0:
        return f"{growth}, and the plane is turned over."
    return f"{growth}."
