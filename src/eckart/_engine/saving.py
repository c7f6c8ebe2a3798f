"""What a decomposition and a model write into their archive."""

from __future__ import annotations

from typing import Any, NamedTuple


class SavedModel(NamedTuple):
    """What a model saves beside its decomposition."""

    kind: str
    arrays: dict[str, Any]
    facts: Any
