"""Sizes of memory: reading them, showing them, and refusing what cannot fit."""

import math
import re
from contextlib import suppress
from numbers import Real
from pathlib import Path

from eckart._base.errors import InputError

# Any machine has this much, so smaller jobs are spared the import and the system call.
ALWAYS_FITS = 256_000_000
DEFAULT_SHARE = 0.6  # of the free memory, for a matrix that comes from a disk
CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")


def as_bytes(text: str) -> int | None:
    """From text such as "20000", "500MB", "2 GiB" or "1.5g"."""
    if not (match := re.fullmatch(r"(\d{0,30}\.?\d{1,30}) *([kmgt]?)(i?)b?", text.strip().lower())):
        return None
    return int(float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " "))


def parse_size(size: object) -> int:
    """A budget in bytes, from a number or from text."""
    count = float(size) if isinstance(size, Real) else as_bytes(str(size))
    if count is None or not 1e6 <= count < math.inf:
        raise InputError(f'memory={size!r} must be a size of at least 1 MB, such as "500MB".')
    return int(count)


def format_size(count: float) -> str:
    power = min(int(math.log10(max(count, 1))) // 3, 5)
    return f"{count / 1000**power:,.4g} {('bytes', 'kB', 'MB', 'GB', 'TB', 'PB')[power]}"


def available() -> int:
    import psutil

    free = int(psutil.virtual_memory().available)
    # In a container, psutil reports the whole machine.
    with suppress(OSError, ValueError):
        limit = int(CGROUP_LIMIT.read_text())
        free = min(free, limit - psutil.Process().memory_info().rss)
    return free


def budget_or_share(budget: int | None) -> int:
    return int(DEFAULT_SHARE * available()) if budget is None else budget


def holds(count: float, budget: int | None) -> bool:
    """Whether data read from a disk can stay in memory, with as much again to work in."""
    return 2 * count <= budget_or_share(budget)


def fits(count: float, budget: int | None = None) -> bool:
    """Whether ``count`` more bytes stay within the budget and within what is free."""
    return (budget is None or count <= budget) and (count <= ALWAYS_FITS or count <= available())


def require(count: float, purpose: str, remedy: str, budget: int | None = None) -> None:
    if not fits(count, budget):
        if budget is not None and count > budget:
            limit = f"the memory budget is {format_size(budget)}"
        else:
            limit = f"only {format_size(available())} of memory is free"
        raise InputError(f"{purpose} needs {format_size(count)}, but {limit}. {remedy}")
