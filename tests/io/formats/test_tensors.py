"""safetensors files."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import save_file

import eckart

A = np.arange(12).reshape(4, 3) ** 2


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, np.float16, np.float64, np.int16])
def test_types(dtype, tmp_path, no_shortcuts):
    save_file({"weight": A.astype(dtype), "bias": np.ones(4)}, tmp_path / "layer")
    assert_array_equal(eckart.read_matrix(tmp_path / "layer").load(), A)
    result = eckart.svd(tmp_path / "layer", 2)
    assert_allclose(result.s, np.linalg.svdvals(A)[:2], rtol=1e-5)
    assert "'bias'" in result.notes[0]


def test_a_model_needs_a_key(tmp_path):
    path = tmp_path / "model"
    save_file({"up": A, "down": A.astype(ml_dtypes.float8_e4m3fn)}, path, {"format": "pt"})
    assert_array_equal(eckart.read_matrix(path, key="up"), A)
    for key, message in ((None, "--key"), ("down", "quantised")):
        with pytest.raises(eckart.InputError, match=message):
            eckart.read_matrix(path, key=key)
