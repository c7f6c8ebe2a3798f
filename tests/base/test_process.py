"""Living in somebody else's process: threads, forks, signals, imports and memory."""

import os
import shutil
import signal
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from matrices import counts, decaying
from numpy.testing import assert_array_equal
from promise import assert_promise
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

import eckart
from eckart._base.threads import default_threads

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")
LARGE = """
import eckart, numpy as np
A = np.random.default_rng(0).standard_normal((2500, 1500)) / np.arange(1, 1501)
"""


def python(code, **options):
    command = [sys.executable, "-c", code]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=300, check=True, **options
    )


def test_the_same_call_gives_the_same_result_from_any_thread():
    matrices = [decaying(), counts(20_000, 900), decaying(300, 200)] * 3
    before = threadpool_info()
    alone = [eckart.svd(A, 12, center=True) for A in matrices]
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(lambda A: eckart.svd(A, 12, center=True), matrices))
    for first, second in zip(alone, together, strict=True):
        for a, b in zip(first, second, strict=True):
            assert_array_equal(a, b)
    assert threadpool_info() == before


@pytest.mark.parametrize("threads", [1, 3, 7])
@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_array, sparse.csr_array.toarray])
def test_any_number_of_threads(threads, kind):
    A = counts(60_000, 120)
    assert_promise(A.toarray(), eckart.svd(kind(A), 5, threads=threads, method="lanczos"))


def test_the_seed_is_ours_alone():
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    first, again, other = (eckart.svd(counts(), 5, rng=seed).s for seed in (1, 1, 2))
    assert_array_equal(first, again)
    assert (first != other).any()
    assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002


def test_a_users_thread_limit_is_kept_and_respected():
    with threadpool_limits(1):
        before = threadpool_info()
        with pytest.raises(eckart.InputError):
            eckart.svd([[np.nan]], threads=2)
        assert threadpool_info() == before
        assert default_threads() == 1 or not before


def test_other_threads_can_still_set_limits_afterwards():
    def limited():
        with threadpool_limits(1):
            return {library["num_threads"] for library in threadpool_info()}

    eckart.svd(decaying(), 3)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(limited).result() <= {1}


@posix
def test_a_forked_child_can_decompose():
    code = """
import os
expected = eckart.svd(A, 5, threads=2).s
if os.fork() == 0:
    print((eckart.svd(A, 5, threads=2).s == expected).all(), flush=True)
    os._exit(0)
os.wait()
"""
    assert python(LARGE + code).stdout == "True\n"


@posix
@pytest.mark.parametrize("call", ["A, 5, method='exact'", "A, 300, method='lanczos', tol=0"])
def test_ctrl_c_stops_the_work_and_leaves_things_usable(call):
    code = f"""
import signal, threadpoolctl
signal.signal(signal.SIGINT, signal.default_int_handler)
before = threadpoolctl.threadpool_info()[0]
try:
    while True:
        eckart.svd({call}, progress=True)
except KeyboardInterrupt:
    print(before in threadpoolctl.threadpool_info(), eckart.svd(A, 1).rank)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", LARGE + code], **pipes) as child:
        shown = b""
        while b"decomposing" not in shown and b"iterating" not in shown and child.poll() is None:
            shown += child.stderr.read1()
        child.send_signal(signal.SIGINT)
        try:
            assert child.communicate(timeout=120)[0] == b"True 1\n"
        finally:
            child.kill()
        assert child.returncode == 0


def test_progress_is_drawn_only_when_wanted(capsys):
    eckart.svd(counts(), 5)
    assert capsys.readouterr() == ("", "")
    eckart.svd(counts(), 5, progress=True)
    assert "eckart" in capsys.readouterr().err


def test_small_problems_need_numpy_alone():
    code = """
import sys, eckart
assert "numpy" not in sys.modules
import numpy as np
eckart.svd([[3, 0], [4, 5]]), eckart.svd(np.random.default_rng(0).random((700, 700)), 3)
print([name for name in ("numba", "scipy", "pyarrow", "tqdm", "psutil") if name in sys.modules])
"""
    assert python(code).stdout == "[]\n"


@posix
def test_it_runs_where_nothing_can_be_written(tmp_path):
    # A file in place of each cache folder blocks it for root too, which permissions do not.
    ignore = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(Path(eckart.__file__).parent, tmp_path / "eckart", ignore=ignore)
    (package / "_engine" / "kernels" / "__pycache__").touch()
    blocked = str(package / "py.typed" / "home")
    env = {**os.environ, "HOME": blocked, "XDG_CACHE_HOME": blocked, "NUMBA_CACHE_DIR": blocked}
    code = LARGE + "print(eckart.__file__, eckart.svd(A.astype('f'), 3).info.method)"
    assert python(code, env=env, cwd=tmp_path).stdout == f"{package / '__init__.py'} lanczos\n"
    assert not list(tmp_path.rglob("*.nbi"))


def peak_beyond_result(A, **options):
    eckart.svd(A, 10, **options)  # compiling allocates too
    tracemalloc.start()
    try:
        result = eckart.svd(A, 10, **options)
        return tracemalloc.get_traced_memory()[1] - result.U.nbytes - result.Vt.nbytes
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("kind", [np.array, np.asfortranarray, sparse.csr_array, sparse.csc_array])
def test_memory_is_a_single_precision_copy_and_a_basis(kind, wide):
    A = np.random.default_rng(0).random((6000, 1500)) ** 8 + np.arange(6000)[:, None] % 7 / 50
    A = kind((A.T if wide else A) * (A.T > 0.2 if wide else A > 0.2))
    copy = 8 * A.nnz if sparse.issparse(A) else 4 * A.size
    assert peak_beyond_result(A, center=True, scale=True, threads=2) < copy + 8e6


def test_a_budget_does_without_the_copy():
    A = np.random.default_rng(0).standard_normal((6000, 1500)) / np.arange(1, 1501)
    assert peak_beyond_result(A, memory="10MB", threads=2) < 10e6
