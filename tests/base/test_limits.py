"""Control groups and ulimits: on a mock of the kernel's files, and in real processes."""

import math
import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import eckart
from eckart._base import limits, memory

MB = 1_000_000
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")
pytestmark = pytest.mark.skipif(os.name != "posix", reason="the mock has POSIX paths")


@pytest.fixture
def kernel(tmp_path, monkeypatch):
    """Lays out a process's groups, on a machine of 64 cores. Each mount is (root, name, type)."""

    def forget():
        limits._group_folders.cache_clear()
        limits._cpu_quota.cache_clear()
        limits._memory_limits.cache_clear()

    def lay_out(groups, mounts, files):
        lines = [
            f"36 27 0:32 {root} {tmp_path / name} rw shared:9 - {kind}\n"
            for root, name, kind in [("/", "", "ext4 /dev/sda rw"), *mounts]
        ]
        files = files | {"cgroup": groups, "mountinfo": "".join(lines).strip()}
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")
        forget()

    monkeypatch.setattr(limits, "OWN_PROCESS", tmp_path)
    monkeypatch.setattr(limits, "_allowed_cores", lambda: 64)
    monkeypatch.setattr(limits, "_ulimits", dict)
    forget()
    yield lay_out
    forget()


V2 = [("/", "v2", "cgroup2 cgroup2 rw")]


def test_a_system_without_groups_has_no_limit(kernel):
    assert limits.memory_left() == math.inf
    assert limits.usable_cores() == 64


def test_the_tightest_of_nested_groups_counts(kernel):
    files = {
        "v2/jobs/7/step/memory.max": "max",
        "v2/jobs/7/step/cpu.max": "max 100000",
        "v2/jobs/7/memory.max": 900 * MB,
        "v2/jobs/7/memory.stat": f"anon {100 * MB}\nfile {700 * MB}\nshmem {50 * MB}",
        "v2/jobs/7/cpu.max": "250000 100000",
        "v2/jobs/memory.max": 8000 * MB,
        "v2/jobs/memory.stat": f"anon {7000 * MB}",
        "v2/jobs/cpu.max": "800000 100000",
        "v2/other/memory.max": 1,
    }
    kernel("0::/jobs/7/step", V2, files)
    assert limits.memory_left() == 750 * MB  # the cache of files is not held
    assert limits.usable_cores() == 3


@pytest.mark.parametrize(
    ("root", "folder"), [("/", "docker/ab/"), ("/docker/ab", ""), ("/elsewhere", "")]
)
def test_version_1_from_the_host_and_from_a_container(kernel, root, folder):
    mounts = [
        (root, "mem", "cgroup cgroup rw,memory"),
        (root, "cpu", "cgroup cgroup rw,cpu,cpuacct"),
        (root, "set", "cgroup cgroup rw,cpuset"),
    ]
    files = {
        "mem/memory.limit_in_bytes": 9223372036854771712,
        "cpu/cpu.cfs_quota_us": -1,
        "cpu/cpu.cfs_period_us": 100_000,
    } | {
        f"mem/{folder}memory.limit_in_bytes": 500 * MB,
        f"mem/{folder}memory.stat": f"rss 1\ntotal_cache {300 * MB}\ntotal_rss {120 * MB}",
        f"cpu/{folder}cpu.cfs_quota_us": 50_000,
        f"cpu/{folder}cpu.cfs_period_us": 100_000,
    }
    kernel("4:memory:/docker/ab\n3:cpuset:/\n2:cpu,cpuacct:/docker/ab\n0::/", mounts, files)
    assert limits.memory_left() == 380 * MB
    assert limits.usable_cores() == 1


def test_a_small_limit_binds_small_jobs_too(kernel):
    files = {
        "v2/memory.max": "max",
        "v2/memory.high": 100 * MB,
        "v2/memory.stat": f"anon {60 * MB}",
    }
    kernel("0::/", V2, files)
    assert memory.budget_or_share(None) == 24 * MB
    assert memory.holds(12 * MB, None)
    assert not memory.holds(13 * MB, None)
    with pytest.raises(eckart.InputError, match="needs 50 MB, but only 40 MB"):
        memory.require(50 * MB, "This", "Do less.")


def test_a_quota_reaches_the_libraries_of_a_command(kernel, monkeypatch):
    kernel("0::/", V2, {"v2/cpu.max": "400000 100000"})
    monkeypatch.setattr(os, "environ", {})
    limits.restrain_libraries()
    assert os.environ == {"OMP_NUM_THREADS": "4"}


def under_ulimit(option, megabytes, *arguments):
    line = f'ulimit {option} {megabytes * 1000} && exec "$@"'
    command = ["sh", "-c", line, "sh", sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


@linux
def test_a_file_larger_than_the_ulimit_is_streamed(tmp_path):
    # The file has holes, and so takes no time to write.
    A = np.lib.format.open_memmap(tmp_path / "a.npy", "w+", float, (2_200_000, 40))
    A[0, 0], A[-1, 1], A[1_000_000, 2] = 3, 2, 1
    A.flush()
    line = "-m", "eckart", "svd", tmp_path / "a.npy", "--rank", 2, "-o", tmp_path / "f.npz"
    done = under_ulimit("-v", 650, *line)
    assert done.returncode == 0, done.stderr
    assert_allclose(eckart.load(tmp_path / "f.npz").s, [3, 2])


@linux
@pytest.mark.parametrize("option", ["-v", "-d"])
def test_what_passes_the_ulimit_is_refused_with_the_sizes(tmp_path, option):
    path = tmp_path / "a.mtx"
    path.write_text("%%MatrixMarket matrix coordinate real general\n12000 12000 1\n1 1 5\n")
    done = under_ulimit(option, 900, "-m", "eckart", "denoise", path, "-o", tmp_path / "b.npy")
    assert done.returncode == 1
    assert "needs 1.152 GB, but only" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("order", "CF")
def test_a_file_reads_alike_without_a_map(tmp_path, monkeypatch, order):
    A = np.arange(12.0).reshape(4, 3).copy(order)
    path = tmp_path / "a.npy"
    np.save(path, A)
    monkeypatch.setattr(limits, "address_space_to_spare", lambda: 0)
    assert_allclose(eckart.read_matrix(path), A)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(eckart.InputError, match="cut off"):
        eckart.read_matrix(path)
