"""A damaged cache of kernels is made again, and a compiler that is off is done without."""

import os
import subprocess
import sys

import numba
import pytest

from eckart._engine.kernels.compile import kernel


def doubled(number):
    return 2 * number


@pytest.mark.parametrize("kept_bytes", [0, 40])
@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_cut_file_is_replaced(ending, kept_bytes, tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    kernel(doubled, "int64(int64)")
    [path] = tmp_path.rglob(f"*.{ending}")
    path.write_bytes(path.read_bytes()[:kept_bytes])
    assert kernel(doubled, "int64(int64)")(4) == 8
    again = kernel(doubled, "int64(int64)")
    assert again(5) == 10
    assert again.stats.cache_hits.total() == 1


def test_everything_works_with_the_compiler_switched_off():
    program = """if True:
        import eckart.image, numpy as np, scipy.sparse as sp
        A = sp.random_array((2000, 400), density=0.02, rng=0)
        expected = np.linalg.svdvals(A.toarray())[:3]
        for matrix in A, A.toarray():
            np.testing.assert_allclose(eckart.svd(matrix, 3).s, expected, rtol=1e-4)
        noisy = np.random.default_rng(0).normal(128, 10, (24, 24)).astype("u1")
        assert np.std(eckart.image.denoise(noisy)) < noisy.std() / 2
    """
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)
