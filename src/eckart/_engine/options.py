"""The options of ``svd``, checked once so that nothing further down has to."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, get_args

import numpy as np

from eckart._base.errors import InputError
from eckart._base.files import PathLike
from eckart._base.memory import parse_size
from eckart._base.threads import MAX_THREADS
from eckart._base.types import Array
from eckart._engine.operators.moments import Moments
from eckart._engine.solvers.rank import Rule

Method = Literal["auto", "exact", "gram", "lanczos"]
METHODS = get_args(Method)


@dataclass(kw_only=True)
class Options:
    """The arguments of ``svd``, followed by those that only applications set."""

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

    divisors: Array | None = None
    """With ``scale``, what to divide the columns by in place of their standard deviations."""
    rule: Callable[[Moments], Rule] | None = None
    """An application's own rank rule, made once the matrix has been measured."""
    spread: bool = False
    """Whether to measure the column means and the total variance, centred or not."""
    keeps_left: bool = True
    """False where only the spectrum is wanted: a U that is not in memory is then never stored."""
    through_gram: bool = False
    """Whether to use a `GramOperator`. It is for a tall, real NumPy array that is not scaled."""
    once: bool = False
    """Whether this is likely to be the process's only solve, which then pays for loading Numba."""

    def __post_init__(self) -> None:
        self._check_rank()
        self._check_accuracy()
        self._check_resources()

    def fixed_rank(self, shape: tuple[int, int]) -> int | None:
        """The rank for a matrix of this shape, or None if it depends on the singular values."""
        by_values = (self.energy, self.error, self.rule)
        if self.rank == "auto" or by_values != (None, None, None):
            return None
        return int(self.rank or min(shape))

    def check_against(self, shape: tuple[int, int]) -> None:
        """Refuse what can be refused only once the matrix's shape is known."""
        rows, columns = shape
        if isinstance(self.rank, int) and not 1 <= self.rank <= min(shape):
            raise InputError(
                f"rank={self.rank} is impossible for a {rows} x {columns} matrix. "
                f"Give a rank from 1 to {min(shape)}."
            )
        if self.full_matrices and self.fixed_rank(shape) != min(shape):
            raise InputError(
                "full_matrices is for a whole SVD only. Leave out either it, "
                "or rank, energy and error."
            )
        if self.scale and self.divisors is None and rows < 2:
            raise InputError("A single row has no standard deviations. Leave out scale.")

    def _check_rank(self) -> None:
        given = [name for name in ("rank", "energy", "error") if getattr(self, name) is not None]
        if len(given) > 1:
            raise InputError(f"{' and '.join(given)} each choose the rank. Give only one of them.")
        if self.energy is not None:
            self.energy = _share("energy", self.energy, "(0, 1]", example="0.9 for 90%")
        if self.error is not None:
            self.error = _share("error", self.error, "[0, 1)", example="0.05 for 5%")
        is_auto = isinstance(self.rank, str) and self.rank == "auto"
        if self.rank is None or is_auto:
            return
        if not _is_integer(self.rank):
            raise InputError(
                f'rank={self.rank!r} must be a whole number or "auto". '
                "To keep a share of the matrix, give energy instead."
            )
        self.rank = int(self.rank)

    def _check_accuracy(self) -> None:
        self.tol = _share("tol", self.tol, "[0, 1)", example="1e-6")
        for name in ("center", "scale", "full_matrices"):
            value = getattr(self, name)
            if not isinstance(value, int | np.integer | np.bool_):
                raise InputError(f"{name}={value!r:.40} must be True or False.")
        if self.method not in METHODS:
            choices = ", ".join(map(repr, METHODS))
            raise InputError(f"method={self.method!r} is not one of {choices}.")
        if self.rng is not None:
            try:
                self.rng = np.random.default_rng(self.rng)
            except (TypeError, ValueError) as error:
                message = f"rng={self.rng!r} must be a seed of 0 or more, or a NumPy Generator."
                raise InputError(message) from error

    def _check_resources(self) -> None:
        threads = self.threads
        if threads is not None and not (_is_integer(threads) and 1 <= threads <= MAX_THREADS):
            raise InputError(
                f"threads={threads!r} must be a whole number from 1 to {MAX_THREADS}. "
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


def _is_integer(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _share(name: str, value: object, interval: Literal["(0, 1]", "[0, 1)"], example: str) -> float:
    """``value`` as a float, if it lies in the interval. A square bracket includes its end."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        included_end = 0 if interval == "[0, 1)" else 1
        if 0 < number < 1 or number == included_end:
            return number
    raise InputError(f"{name}={value!r} must be a number in {interval}, such as {example}.")
