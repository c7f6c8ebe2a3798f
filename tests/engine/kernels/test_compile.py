"""A damaged cache of compiled kernels is made again."""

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
