"""The options of ``svd``, checked once so that nothing further down has to."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np

from eckart._base.errors import InputError
from eckart._base.files import PathLike
from eckart._base.memory import parse_size
from eckart._base.threads import MAX_THREADS

if TYPE_CHECKING:
    from eckart._engine.operators.moments import Moments
    from eckart._engine.solvers.rank import Rule

Method = Literal["auto", "exact", "gram", "lanczos"]


def _is_integer(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _number(name: str, value: object, interval: str, example: str) -> float:
    """``interval`` is written as in mathematics: a square bracket includes its end."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if (
            0 < number < 1
            or (number, interval[0]) == (0, "[")
            or (number, interval[-1]) == (1, "]")
        ):
            return number
    raise InputError(f"{name}={value!r} must be a number in {interval}, such as {example}.")


@dataclass
class Options:
    rank: Any = None
    energy: float | None = None
    error: float | None = None
    center: bool = False
    scale: bool = False
    tol: float = 1e-3
    full_matrices: bool = False
    method: Method = "auto"
    rng: Any = None
    threads: int | None = None
    memory: Any = None
    device: Any = None
    progress: bool | None = None
    out: PathLike | None = None
    keeps_left: bool = True
    """False where only the spectrum is wanted: a streamed U is then checked, and not stored."""
    rule: Callable[[Moments], Rule] | None = None
    """An application's own rank rule, made once the matrix has been measured."""
    once: bool = False
    """Whether this is likely to be the process's only solve, which then pays for loading Numba."""
    spread: bool = False
    """Whether to measure the column means and the total variance, centred or not."""

    @property
    def chooses_by_norm(self) -> bool:
        return self.rank == "auto" or (self.energy, self.error, self.rule) != (None, None, None)

    def __post_init__(self) -> None:
        self._check_target()
        self.tol = _number("tol", self.tol, "[0, 1)", "1e-6")
        for name in ("center", "scale", "full_matrices"):
            if not isinstance(getattr(self, name), Integral | np.bool_):
                raise InputError(f"{name}={getattr(self, name)!r:.40} must be True or False.")
        if self.method not in get_args(Method):
            choices = ", ".join(map(repr, get_args(Method)))
            raise InputError(f"method={self.method!r} is not one of {choices}.")
        if self.threads is not None and not (
            _is_integer(self.threads) and 1 <= self.threads <= MAX_THREADS
        ):
            raise InputError(
                f"threads={self.threads!r} must be a whole number from 1 to {MAX_THREADS}. "
                "Leave it out to use every core."
            )
        if self.memory is not None:
            self.memory = parse_size(self.memory)
        if self.device is not None:
            self.device = str(self.device)
            if not re.fullmatch(r"cpu|cuda(:[0-9]{1,4})?", self.device):
                raise InputError(f"device={self.device!r} is not 'cpu', 'cuda' or like 'cuda:1'.")
        if self.out is not None and not isinstance(self.out, str | os.PathLike):
            raise InputError(f"out={self.out!r:.40} must be the path of an .npz file to write.")
        if self.rng is not None:
            try:
                self.rng = np.random.default_rng(self.rng)
            except (TypeError, ValueError) as error:
                message = f"rng={self.rng!r} must be a seed of 0 or more, or a NumPy Generator."
                raise InputError(message) from error

    def _check_target(self) -> None:
        given = [name for name in ("rank", "energy", "error") if getattr(self, name) is not None]
        if len(given) > 1:
            raise InputError(f"{' and '.join(given)} each choose the rank. Give only one of them.")
        if self.energy is not None:
            self.energy = _number("energy", self.energy, "(0, 1]", "0.9 for 90%")
        if self.error is not None:
            self.error = _number("error", self.error, "[0, 1)", "0.05 for 5%")
        if _is_integer(self.rank):
            self.rank = int(self.rank)
        elif self.rank is not None and not (isinstance(self.rank, str) and self.rank == "auto"):
            raise InputError(
                f'rank={self.rank!r} must be a whole number or "auto". '
                "To keep a share of the matrix, give energy instead."
            )

    def check_against(self, shape: tuple[int, int], scaled_by_spread: bool) -> None:
        """What can be refused only once the matrix's shape is known."""
        rows, columns = shape
        if isinstance(self.rank, int) and not 1 <= self.rank <= min(shape):
            raise InputError(
                f"rank={self.rank} is impossible for a {rows} x {columns} matrix. "
                f"Give a rank from 1 to {min(shape)}."
            )
        whole = self.rank in (None, min(shape)) and self.energy is None and self.error is None
        if self.full_matrices and not whole:
            raise InputError(
                "full_matrices is for a whole SVD only. Leave out either it, "
                "or rank, energy and error."
            )
        if self.scale and scaled_by_spread and rows < 2:
            raise InputError("A single row has no standard deviations. Leave out scale.")
