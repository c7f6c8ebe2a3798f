"""Sizes of memory: reading them, showing them, and refusing what cannot fit."""

from __future__ import annotations

import math
import re
from numbers import Real

from eckart._base import limits
from eckart._base.errors import InputError

# Any machine has this much, so smaller jobs are spared the import and the system call.
ALWAYS_FITS = 256_000_000
FITS_ANY_LIMIT = 8_000_000  # and for less than this, the limits are not even read
DEFAULT_SHARE = 0.6  # of the free memory, for a matrix that comes from a disk
LEAST_BUDGET = 1_000_000
LEAST_DEFAULT_BUDGET = 16_000_000

# The digits are limited so that the number stays a finite float.
SIZE_PATTERN = r"(?P<number>\d{0,30}\.?\d{1,30}) *(?P<prefix>[kmgt]?)(?P<binary>i?)b?"
POWER_OF_PREFIX = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}
UNITS = ("bytes", "kB", "MB", "GB", "TB", "PB")


def as_bytes(text: str) -> int | None:
    """Read a size such as "20000", "500MB", "2 GiB" or "1.5g". Return None if it is none."""
    match = re.fullmatch(SIZE_PATTERN, text.strip().lower())
    if match is None:
        return None
    base = 1024 if match["binary"] else 1000
    return int(float(match["number"]) * base ** POWER_OF_PREFIX[match["prefix"]])


def parse_size(size: object) -> int:
    """Return a user's memory budget in bytes, from a number or from text."""
    count = float(size) if isinstance(size, Real) else as_bytes(str(size))
    if count is None or not LEAST_BUDGET <= count < math.inf:
        raise InputError(f'memory={size!r} must be a size of at least 1 MB, such as "500MB".')
    return int(count)


def format_size(count: float) -> str:
    """Write a number of bytes to four digits, in the largest unit that it fills: "1.5 GB"."""
    exponent = int(math.log10(max(count, 1)))
    power = min(exponent // 3, len(UNITS) - 1)
    return f"{count / 1000**power:,.4g} {UNITS[power]}"


def available() -> int:
    """Return the bytes that this process can still allocate."""
    import psutil

    return int(min(psutil.virtual_memory().available, limits.memory_left()))


def budget_or_share(budget: int | None) -> int:
    """Return the user's budget, or else the default share of the free memory."""
    if budget is not None:
        return budget
    free = min(available(), limits.address_space_to_spare())
    return max(int(DEFAULT_SHARE * free), LEAST_DEFAULT_BUDGET)


def holds(count: float, budget: int | None) -> bool:
    """Whether ``count`` bytes from a disk can stay in memory, with as much again to work in."""
    if budget is None:
        surely_free = min(ALWAYS_FITS, limits.memory_left(), limits.address_space_to_spare())
        if 2 * count <= DEFAULT_SHARE * surely_free:
            return True
    return 2 * count <= budget_or_share(budget)


def fits(count: float, budget: int | None = None) -> bool:
    """Whether ``count`` more bytes stay within the budget and within what is free."""
    if budget is not None and count > budget:
        return False
    if count <= FITS_ANY_LIMIT:
        return True
    return count <= (limits.memory_left() if count <= ALWAYS_FITS else available())


def require(count: float, purpose: str, remedy: str, budget: int | None = None) -> None:
    """Refuse the work called ``purpose`` if its ``count`` bytes do not fit."""
    if fits(count, budget):
        return
    if budget is not None and count > budget:
        limit = f"the memory budget is {format_size(budget)}"
    else:
        limit = f"only {format_size(available())} of memory is free"
    raise InputError(f"{purpose} needs {format_size(count)}, but {limit}. {remedy}")
