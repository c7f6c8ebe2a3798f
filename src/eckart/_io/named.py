"""A matrix as a file or a frame holds it: with the names of its rows and columns, if it has any."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from eckart._base.types import is_a


@dataclass
class Named:
    """What reading a file gives."""

    matrix: Any
    """An array, a sparse matrix, or a `StoredMatrix` that is still on the disk."""
    row_names: Sequence[str] | Any | None = None
    """A list; or an Arrow array or a frame's index, which hold millions of names at little cost."""
    column_names: list[str] | None = None
    notes: list[str] = field(default_factory=list)
    """A sentence for each decision that was taken on the user's behalf."""
    origins: Sequence[str] = ()
    """The file or folder that it came from, which no output may replace."""
    row_labels: Callable[[], dict[str, Any]] | None = None
    """It reads what else is known of each row, as columns that Arrow can convert."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.matrix.shape)


def names_as_text(names: Any) -> list[str]:
    """Spell out whatever `Named.row_names` may hold. A missing name is empty."""
    if hasattr(names, "compute"):  # a Dask frame's index
        names = names.compute()
    if hasattr(names, "to_pylist"):
        names = names.to_pylist()
    elif is_a(names, "pandas", "MultiIndex"):
        names = [", ".join(map(str, levels)) for levels in names]
    elif is_a(names, "pandas", "Index"):
        names = names.astype(str).fillna("").tolist()
    return ["" if name is None else str(name) for name in names]
