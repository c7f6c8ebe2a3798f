"""A matrix or picture as a sum of rank-one layers."""

from __future__ import annotations

import base64
import math
from typing import Any

import numpy as np

from eckart._apps.explain.steps import Section, Step, figure, figures, shown
from eckart._apps.explain.subject import Subject
from eckart._apps.shared.channels import decompose_each
from eckart._base.types import Array

MAX_RANK, SIDE = 200, 700  # together they keep a page under 5 MB
NUMBERED = 10  # up to this side, entries are written out
LISTED = (*range(1, 11), 20, 50, 100, MAX_RANK)


def section(subject: Subject) -> Section:
    (m, n), planes = subject.planes[0].shape, subject.planes
    results = decompose_each(planes, min(m, n, MAX_RANK))
    squares = np.sum([result.s.astype(float) ** 2 for result in results], axis=0)
    squares *= squares > 1e-24 * squares[0]
    rank, beyond = max(int((squares > 0).sum()), 1), sum(r.frobenius_error**2 for r in results)
    left = np.append(squares[:rank], beyond * (rank == len(squares)))[::-1].cumsum()[::-1]
    errors, energies = np.sqrt(left), 1 - left / (left[0] or 1)
    each, whole = (m + n) * len(planes), m * n * len(planes)

    values = np.sqrt(squares)
    strengths = figures(values[:10]) + ", ..." * (len(values) > 10)
    steps = [
        Step(f"A is a sum of layers, each a column times a row. Their strengths are {strengths}.")
    ]
    if small := max(m, n) <= NUMBERED and not subject.is_picture:
        terms = [
            shown(f"layer {i + 1}", results[0].term(i), values[0]) for i in range(min(rank, 4))
        ]
        steps[0] = steps[0]._replace(matrices=terms)
    table = [
        f"{'layers':>6}  {'Frobenius error':>15}  {'energy kept':>11}  numbers stored, of {whole:,}"
    ]
    for k in sorted({rank, *(k for k in LISTED if k < rank)}):
        table.append(f"{k:>6}  {figure(errors[k]):>15}  {energies[k]:>11.2%}  {k * each:>14,}")

    # Averaging blocks is linear, so the shrunk factors multiply to the shrunk sum exactly.
    step = math.ceil(max(m, n) / SIDE)
    down, across = (step if subject.is_picture else math.ceil(side / SIDE) for side in (m, n))
    original = np.array([_shrunk(_shrunk(plane, down).T, across).T for plane in planes])
    peak = (
        np.iinfo(planes[0].dtype).max
        if planes[0].dtype.char in "BH"
        else max(float(abs(original).max()), 1e-300)
    )
    data = {
        "picture": subject.is_picture,
        "numbered": small,
        "shape": original.shape,
        "shrunk": max(down, across) > 1,
        "peak": float(peak),
        "rank": rank,
        "values": values[:rank].tolist(),
        "errors": errors.tolist(),
        "energies": energies.tolist(),
        "each": each,
        "whole": whole,
        "original": _packed(
            original.reshape(len(planes), -1),
            "<f8" if small else "u1" if subject.is_picture else "<i2",
        ),
        "left": _packed(
            np.vstack([_shrunk(r.scores[:, :rank], down).T for r in results]),
            "<f8" if small else "<i2",
        ),
        "right": _packed(
            np.vstack([_shrunk(r.Vt[:rank].T, across).T for r in results]),
            "<f8" if small else "<i2",
        ),
    }
    return Section("A sum of layers", [*steps, Step("\n".join(table))], data)


def _shrunk(A: Array, step: int) -> Array:
    """The mean of each run of rows."""
    starts = np.arange(0, len(A), step)
    return np.asarray(
        np.add.reduceat(A, starts, dtype=float) / np.diff(starts, append=len(A))[:, None]
    )


def _packed(rows: Array, kind: str) -> dict[str, Any]:
    """Each row as integers times a scale of its own; or as it is."""
    scales = np.ones(len(rows))
    if kind != "<f8":
        limits = np.iinfo(np.dtype(kind))
        scales = abs(rows).max(axis=1).clip(1e-300) / limits.max
        rows = np.rint(rows / scales[:, None]).clip(limits.min, limits.max)
    data = base64.b64encode(rows.astype(kind).tobytes()).decode()
    return {"bytes": np.dtype(kind).itemsize, "scales": scales.tolist(), "data": data}
