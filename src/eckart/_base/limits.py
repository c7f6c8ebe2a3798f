"""The limits that are set on this process: by ``ulimit``, and by the control groups that it is in.

psutil sees only the whole machine. joblib reads the CPU quota of the topmost group alone, so it
misses that of a batch job or a service, and takes longer to import than a small command runs.
"""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

OWN_PROCESS = Path("/proc/self")

# The files of cgroup v2, and then that of v1. Past memory.high, a process all but stands still.
MEMORY_LIMITS = ("memory.max", "memory.high", "memory.limit_in_bytes")
# What a group holds and the kernel cannot take back, as it can the cache of files.
HELD_MEMORY = ("anon", "shmem")
HELD_MEMORY_V1 = ("total_rss", "total_shmem")
NO_LIMIT_V1 = 2**62  # it shows about 2**63 where none is set

# Address space, most of which is reserved and never used.
KERNEL_BYTES = 400_000_000  # Numba, LLVM, and SciPy with its own BLAS
WORKING_BYTES = 100_000_000  # the stacks of threads, and the buffers of BLAS
BYTES_PER_CORE = 500_000_000  # a core's threads then take less than half of the limit
M_ARENA_MAX = -8  # glibc's number for the setting of how many heaps it keeps


def memory_left() -> float:
    """Return the bytes that the tightest limit still allows, or infinity if none is set."""
    return max(min(_left_in_groups(), address_space_left()), 0)


def address_space_left() -> float:
    """Return the bytes that ``ulimit -v`` and ``ulimit -d`` still allow, used or only reserved."""
    ulimits = _ulimits()
    if not ulimits:
        return math.inf
    import psutil

    used = psutil.Process().memory_info()._asdict()  # on macOS it has no size of the data
    left: int = min(limit - used.get(counted, used["rss"]) for counted, limit in ulimits.items())
    return left


def address_space_to_spare() -> float:
    """Return what is left of the address space after the libraries that may yet be loaded."""
    kernels = 0 if "numba" in sys.modules else KERNEL_BYTES
    return address_space_left() - kernels - WORKING_BYTES


def is_compiler_off() -> bool:
    """Whether Numba has been told not to compile. Kernels that emit LLVM cannot then run at all."""
    numba = sys.modules.get("numba")
    if numba is not None:
        return bool(getattr(getattr(numba, "config", None), "DISABLE_JIT", False))
    return os.environ.get("NUMBA_DISABLE_JIT", "0").strip() not in ("", "0")


def has_room_for_kernels() -> bool:
    """Whether the compiled kernels are loaded, or can be."""
    return "numba" in sys.modules or address_space_to_spare() > 0


def usable_cores() -> int:
    """Count the cores that this process may run on, or fewer under a quota or a ``ulimit``."""
    affordable = [limit // BYTES_PER_CORE for limit in _ulimits().values()]
    return max(math.ceil(min(_allowed_cores(), _cpu_quota(), *affordable)), 1)


def restrain_libraries() -> None:
    """Tell the libraries of the limits. This is for a whole program, before it loads them."""
    if usable_cores() < _allowed_cores():
        os.environ.setdefault("OMP_NUM_THREADS", str(usable_cores()))  # for BLAS, and for Arrow
    if _ulimits():  # Arrow's own allocator reserves 1 GB at once
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    share_one_heap()


@cache
def share_one_heap() -> None:
    """Under a ulimit, keep glibc from reserving a heap of 64 MB for each new thread."""
    if _ulimits() and sys.platform == "linux":
        import ctypes

        with suppress(AttributeError):  # other C libraries neither have this nor need it
            ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


def _ulimits() -> dict[str, int]:
    """Return the limits on memory that are set, each under psutil's name for what it counts."""
    if sys.platform == "win32":
        return {}
    import resource

    names = {"vms": resource.RLIMIT_AS, "data": resource.RLIMIT_DATA}
    soft = {counted: resource.getrlimit(name)[0] for counted, name in names.items()}
    return {counted: limit for counted, limit in soft.items() if limit != resource.RLIM_INFINITY}


def _allowed_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def _cpu_quota() -> float:
    """Return how many cores' time the tightest quota allows, or infinity if none is set."""
    cores = math.inf
    for folder in _group_folders("cpu"):
        words = _words(folder / "cpu.max")
        if not words:
            words = _words(folder / "cpu.cfs_quota_us") + _words(folder / "cpu.cfs_period_us")
        with suppress(ValueError):  # no file, or "max"
            quota, period = map(int, words)
            if quota > 0:
                cores = min(cores, quota / period)
    return cores


def _left_in_groups() -> float:
    lefts = (limit - _held_by_group(folder) for folder, limit in _memory_limits().items())
    return min(lefts, default=math.inf)


@cache
def _memory_limits() -> dict[Path, int]:
    """Return the limit of each group that has one. Reading them all takes half a millisecond."""
    limits = {}
    for folder in _group_folders("memory"):
        words = [word for name in MEMORY_LIMITS for word in _words(folder / name)]
        limit = min((int(word) for word in words if word.isdigit()), default=NO_LIMIT_V1)
        if limit < NO_LIMIT_V1:
            limits[folder] = limit
    return limits


def _held_by_group(folder: Path) -> int:
    """Count what all of a group's processes hold; or where it does not tell, what this one does."""
    words = _words(folder / "memory.stat")
    counts = dict(zip(words[::2], words[1::2], strict=False))
    for names in HELD_MEMORY_V1, HELD_MEMORY:
        if names[0] in counts:
            return sum(int(counts.get(name, 0)) for name in names)
    import psutil

    return int(psutil.Process().memory_info().rss)


@cache
def _group_folders(controller: str) -> list[Path]:
    """List the folders of this process's group and of those above it, whose limits all apply."""
    folders = []
    for line in _lines(OWN_PROCESS / "cgroup"):
        _, controllers, group = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        for root, mount_point in _mounts(controller if controllers else None):
            # A container sees a part of the tree, and may know its group by a name outside it.
            is_below = PurePosixPath(group).is_relative_to(root) and ".." not in group.split("/")
            inside = PurePosixPath(group).relative_to(root) if is_below else PurePosixPath()
            folders += [mount_point / step for step in (inside, *inside.parents)]
    return folders


def _mounts(controller: str | None) -> Iterator[tuple[str, Path]]:
    """Yield the topmost group and the folder of each mount: of a v1 controller, or of v2."""
    for line in _lines(OWN_PROCESS / "mountinfo"):
        mount, _, file_system = line.partition(" - ")
        kind, *_, options = file_system.split(" ")
        is_v1 = kind == "cgroup" and controller in options.split(",")
        is_v2 = kind == "cgroup2" and controller is None
        if is_v1 or is_v2:
            root, mount_point = mount.split(" ")[3:5]
            yield root, Path(mount_point)


def _words(path: Path) -> list[str]:
    return " ".join(_lines(path)).split()


def _lines(path: Path) -> list[str]:
    """Read one of the kernel's files. One that this system lacks has no lines."""
    try:
        return path.read_text("utf-8", "surrogateescape").split("\n")[:-1]
    except OSError:
        return []
