"""The process: what it imports, and how it ends."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest


def imported(process, line):
    """The modules that a command line loads."""
    report = process(line, python_options=["-X", "importtime"], text=True).stderr
    modules = set(re.findall(r"(?m)^import time:.*\| +(\S+)$", report))
    assert "eckart._cli.main" in modules
    return modules


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("eckart --help", {"cyclopts", "numpy"}),
        ("eckart image --help", {"cyclopts", "numpy"}),
        ("eckart svd --version", {"cyclopts", "numpy"}),
        ("eckart reduce --help", {"rich", "numpy"}),
        ("eckart svd --rank x", {"rich", "numpy"}),
        ("eckart svd --method x", {"rich", "numpy"}),
        ("eckart svd small.csv", {"rich", "docstring_parser", "numba", "pandas", "scipy"}),
        ("eckart svd large.npy --rank 5", {"numba", "pandas"}),
        ("eckart reduce table.csv -o scores.csv", {"numba", "pandas"}),
    ],
)
def test_a_command_loads_no_library_that_it_does_not_need(process, line, unwanted):
    np.save("large.npy", np.random.default_rng(0).random((1200, 900)))
    assert imported(process, line) & unwanted == set()


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_command_and_leaves_nothing(tmp_path, number):
    with subprocess.Popen(
        [sys.executable, "-m", "eckart", "reduce", "-", "-o", "scores.csv"],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as child:
        child.stdin.write(b"1,2\n" * 500_000)  # more than a pipe holds, so the child is reading
        child.stdin.flush()
        child.send_signal(number)
        _, message = child.communicate()
    assert message == b"eckart: Stopped.\n"
    assert child.returncode == 128 + number
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(os.name != "posix", reason="needs SIGPIPE's status")
def test_a_closed_pipe_is_quiet(process):
    reading_end, writing_end = os.pipe()
    os.close(reading_end)
    with open(writing_end, "wb") as pipe:
        done = process("eckart explain '3 0; 4 5'", stdout=pipe)
    assert done.stderr == b""
    assert done.returncode == 141


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_behind_standard_output_is_one_line(process):
    with open("/dev/full", "wb") as full:
        done = process("eckart explain '3 0; 4 5'", stdout=full)
    assert done.stderr == b"eckart: [Errno 28] No space left on device\n"
    assert done.returncode == 1


@pytest.mark.skipif(os.name != "posix", reason="closes a descriptor in the child")
def test_a_closed_standard_output_is_no_error(process):
    done = process("eckart svd small.csv -o f.npz", preexec_fn=lambda: os.close(1))
    assert (done.returncode, done.stderr.splitlines()[-1]) == (0, b"Saved f.npz.")


def test_a_library_without_room_under_a_ulimit_is_one_line(shell, monkeypatch):
    def fail(*arguments, **options):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr("eckart._engine.svd.decompose", fail)
    with pytest.raises(RuntimeError):
        shell("eckart svd small.csv")
    monkeypatch.setattr("eckart._base.limits.address_space_left", lambda: 50_000_000)
    assert "Out of memory under ulimit" in shell("eckart svd small.csv", status=1).err


def test_running_out_of_memory_is_one_line(shell, monkeypatch):
    def exhaust(*arguments, **options):
        raise MemoryError

    monkeypatch.setattr("eckart._io.matrix.open_matrix", exhaust)
    message = shell("eckart svd small.csv", status=1).err
    assert message == "eckart: Out of memory. Ask for a lower rank, or give less input.\n"
