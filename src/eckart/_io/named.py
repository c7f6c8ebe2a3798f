"""A matrix as a file holds it: with the names of its rows and columns, if it has any."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Named:
    """What reading a file gives."""

    matrix: Any
    """An array, a sparse matrix, or a `StoredMatrix` that is still on the disk."""
    row_names: Sequence[str] | Any | None = None
    """A list, or an Arrow array of text, which holds millions of names at little cost."""
    column_names: list[str] | None = None
    notes: list[str] = field(default_factory=list)
    """A sentence for each decision that was taken on the user's behalf."""
