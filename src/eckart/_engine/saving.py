"""What a decomposition, and a model beside it, write into their archive."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import accumulate
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from eckart._base import endings
from eckart._base.devices import dtype_of, is_lazy, to_host
from eckart._base.files import PathLike, whole_file
from eckart._base.types import Array
from eckart._engine.solution import Info, Solution
from eckart._io.archive import add_entries, first_entry, pack_list, unpack_list
from eckart._io.outputs import require_output

BATCH_ENTRIES = 1 << 24  # of U, held at once while it is written


class SavedModel(NamedTuple):
    """What a model saves beside its decomposition."""

    kind: str
    arrays: dict[str, Any]
    facts: Any
    origins: Sequence[str] = ()
    """The files and folders that it came from. They are not saved, and not replaced."""


NO_MODEL = SavedModel("decomposition", {}, None)


def save(solution: Solution, path: PathLike, model: SavedModel = NO_MODEL) -> None:
    """Write a whole archive. U goes in batches, since it may not fit in memory."""
    require_output(path, endings.ARCHIVE, [*solution._origins, *model.origins])
    U = solution.U
    dtype = dtype_of(U)
    size = math.prod(U.shape) * dtype.itemsize
    with whole_file(path, size) as file:
        with first_entry(file, "U", tuple(U.shape), dtype) as write:
            for rows in _batches(U):
                write(np.asarray(to_host(U[rows])))
        write_all_but_left(solution, file, model)


def write_all_but_left(solution: Solution, file: BinaryIO, model: SavedModel = NO_MODEL) -> None:
    """Complete an archive that holds U already."""
    row_names = solution.row_names
    arrays = {
        "s": to_host(solution.s),
        "Vt": to_host(solution.Vt),
        "mean": to_host(solution.mean),
        "scale": to_host(solution.scale),
        "residuals": solution.residuals,
        "mean_remainder": solution._mean_remainder,
        "explained": solution._explained,
        "row_names": None if row_names is None else pack_list(row_names),
    }
    facts = {
        "info": asdict(solution.info),
        "frobenius_error": solution._measured_leftover(),
        "coupling": solution._coupling,
        "columns": solution._columns,
        "notes": solution.notes,
        "model": model.facts,
    }
    add_entries(file, model.kind, arrays | model.arrays, facts)


def restore[Result: Solution](
    kind: type[Result], arrays: dict[str, Array], facts: dict[str, Any]
) -> Result:
    """Make a result of class ``kind`` from what an archive holds."""
    leftover = facts["frobenius_error"]
    row_names = unpack_list(arrays["row_names"]) if "row_names" in arrays else None
    return kind(
        U=arrays["U"],
        s=arrays["s"],
        Vt=arrays["Vt"],
        mean=arrays.get("mean"),
        scale=arrays.get("scale"),
        residuals=arrays.get("residuals"),
        info=Info(**facts["info"]),
        _leftover=math.nan if leftover is None else leftover,
        _coupling=facts["coupling"],
        _mean_remainder=arrays.get("mean_remainder"),
        _columns=facts["columns"],
        _rows=() if row_names is None else ((row_names, len(row_names)),),
        _notes=tuple(facts.get("notes", ())),
        _explained=arrays.get("explained"),
    )


def _batches(U: Any) -> Iterator[slice]:
    """Runs of U's rows that are small enough to hold. A lazy U's chunks stay whole."""
    rows, columns = U.shape
    height = max(BATCH_ENTRIES // max(columns, 1), 1)
    ends: Iterable[int] = (
        accumulate(U.chunks[0]) if is_lazy(U) else [*range(height, rows, height), rows]
    )
    start = 0
    for end in ends:
        if end - start >= height or end == rows:
            yield slice(start, end)
            start = end
