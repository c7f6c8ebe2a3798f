"""A decomposition's spectrum, as a table of plain text."""

from eckart._engine.decomposition import Decomposition

_HEADING = "     #  singular value  cumulative energy  residual"


def spectrum_table(result: Decomposition) -> str:
    """Write a line for each component of a checked result; or nothing, if it has none."""
    if result.rank == 0:
        return ""
    assert result.residuals is not None
    components = zip(result.s, result.cumulative_energy, result.residuals, strict=True)
    lines = [_HEADING]
    for number, (value, energy, residual) in enumerate(components, start=1):
        lines.append(f"{number:>6}  {value:>14.7g}  {energy:>17.3%}  {residual:>8.1e}")
    return "\n".join(lines)
