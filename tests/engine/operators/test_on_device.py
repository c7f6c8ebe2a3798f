"""What is particular to torch tensors. ``test_places`` holds them to the promise."""

import numpy as np
import pytest
from matrices import counts, decaying
from places import at_home, tensor
from promise import assert_promise

import eckart
from eckart._base.devices import Torch

torch = pytest.importorskip("torch")
gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


@pytest.fixture(params=["on the host", "on the device"])
def either_way(request):
    """A tensor on the CPU is solved as a NumPy array, or by the code for a GPU."""
    if request.param == "on the device":
        request.getfixturevalue("no_shortcuts")


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize(
    ("name", "expected"),
    [("bfloat16", "float32"), ("float16", "float32"), ("int64", "float64"), ("bool", "float64")],
)
def test_types(name, expected):
    A = tensor(counts().toarray()).to(getattr(torch, name))
    result = eckart.svd(A, 4, center=True)
    assert {array.dtype for array in (*result, result.mean)} == {getattr(torch, expected)}
    M = A.double().numpy()
    assert_promise(M - M.mean(axis=0), at_home(result))


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("layout", ["strided", "sparse_coo", "sparse_csc"])
def test_layouts_and_gradients(layout):
    M = counts().toarray()
    A = tensor(M)
    if layout != "strided":
        A = A.to_sparse(layout=getattr(torch, layout))
    result = eckart.svd(A.requires_grad_(), 4)
    assert not result.U.requires_grad
    assert_promise(M, at_home(result))


@pytest.mark.usefixtures("no_shortcuts")
def test_reduced_precision_settings_do_not_reach_the_check():
    A = decaying(dtype=np.float32)
    with torch.autocast("cpu", torch.bfloat16):
        result = eckart.svd(tensor(A), 5)
    assert_promise(A.astype(float), at_home(result))


@pytest.mark.usefixtures("no_shortcuts")
def test_nothing_long_leaves_the_device(monkeypatch):
    lengths = []
    get = Torch.get

    def recording_get(self, array):
        lengths.extend(array.shape)
        return get(self, array)

    monkeypatch.setattr(Torch, "get", recording_get)
    eckart.svd(tensor(counts(5000, 900)), 10, center=True)
    assert max(lengths) == 900  # the column sums


@pytest.mark.usefixtures("no_shortcuts")
@pytest.mark.parametrize("A", [decaying()[::-1], counts().tocoo()], ids=["dense", "sparse"])
def test_host_input_is_moved_and_its_result_comes_back(A, monkeypatch):
    if not torch.cuda.is_available():
        monkeypatch.setattr("eckart._engine.steps.read.gpu", lambda *_: Torch(torch.device("cpu")))
    result = eckart.svd(A, 5, device="cuda")
    assert {type(array) for array in result} == {np.ndarray}
    assert_promise(A if isinstance(A, np.ndarray) else A.toarray(), result)


def test_a_partly_sparse_tensor_is_refused():
    with pytest.raises(eckart.InputError, match="partly sparse"):
        eckart.svd(torch.eye(3).to_sparse(1))


def test_an_absent_device_is_refused():
    message = r"'cuda:99' is not available: torch.* found \d CUDA"
    with pytest.raises(eckart.InputError, match=message):
        eckart.svd(decaying(9, 9), device=torch.device("cuda:99"))


@gpu
@pytest.mark.parametrize("device", [None, "cpu"])
def test_a_cuda_tensor_gives_cuda_tensors(device):
    result = eckart.svd(tensor(decaying(), "cuda"), 5, center=True, device=device)
    assert all(array.is_cuda for array in (*result, result.mean, result.scores))


@pytest.mark.usefixtures("no_shortcuts")
def test_autocast_changes_nothing():
    A = tensor(decaying(dtype="f"))
    expected = eckart.svd(A, 5, center=True)
    with torch.autocast("cpu", torch.bfloat16):
        result = eckart.svd(A, 5, center=True)
    assert result.error == expected.error
    np.testing.assert_array_equal(result.residuals, expected.residuals)


@pytest.mark.usefixtures("no_shortcuts")
def test_estimators_never_take_a_tensor_for_an_array(monkeypatch):
    monkeypatch.setattr(torch.Tensor, "__array__", lambda *_, **__: pytest.fail("as on a GPU"))
    A = decaying(200, 12)
    X = tensor(A)
    for estimator in eckart.TruncatedSVD(3), eckart.PCA(3, whiten=True):
        rows = estimator.inverse_transform(estimator.fit_transform(X))
        np.testing.assert_allclose(
            rows, estimator.inverse_transform(estimator.transform(A)), atol=1e-6
        )
    assert estimator.score(X) == estimator.score(A)
