"""How a result prints."""

from __future__ import annotations

from eckart._base.devices import dtype_of
from eckart._base.errors import printable
from eckart._engine.solution import Solution

MOST_VALUES_SHOWN = 6


def summary(result: Solution, with_notes: bool = True) -> str:
    """A heading, and a line for each fact that the result has."""
    info = result.info
    facts = {"singular values": _values(result)}
    if result._measured_leftover() is not None:
        facts["energy kept"] = f"{1 - result.error**2:.2%} (relative error {result.error:.3g})"
    if result.residuals is None:
        facts["guarantee"] = info.guarantee
    elif result.rank:
        facts["largest residual"] = f"{result.residuals.max():.1e} (tol {info.tol:g})"
    if info.noise is not None:
        facts["noise level"] = f"{info.noise:.4g}"
    if info.error_bound is not None:
        facts["error bound"] = f"{info.error_bound:.6g}"
    facts["method"] = f"{info.method}, {info.passes} passes, {info.seconds:.3g} s"
    lines = [f"  {name:<18}{text}" for name, text in facts.items()]
    if with_notes:
        lines += [f"  {'note':<18}{printable(note)}" for note in result.notes]
    return "\n".join([_heading(result), *lines])


def _heading(result: Solution) -> str:
    rows, columns = result.shape
    traits = [str(dtype_of(result.U))]
    if result.mean is not None:
        traits.append("centred")
    if result.scale is not None:
        traits.append("scaled")
    matrix = f"a {rows:,} x {columns:,} matrix"
    return f"Rank-{result.rank} decomposition of {matrix} ({', '.join(traits)})"


def _values(result: Solution) -> str:
    values = [f"{value:.5g}" for value in result.s.tolist()]
    if len(values) > MOST_VALUES_SHOWN:
        values = [*values[: MOST_VALUES_SHOWN - 2], "...", values[-1]]
    return ", ".join(values) or "none"
