from importlib.util import find_spec
from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import HealthCheck, settings
from places import chunked, cupy_array, on_disk, tensor

pytest.register_assert_rewrite("promise")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture
def data():
    """The folder of real files, which is not part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("no ../shared/data")
    return folder


@pytest.fixture
def no_shortcuts(monkeypatch):
    """Even a small matrix is streamed in several blocks, or kept on its device; and a tensor on
    the CPU runs the code that one on a GPU would."""
    monkeypatch.setattr("eckart._input.SMALL", 0)
    monkeypatch.setattr("eckart._memory.holds", lambda size, budget: False)
    monkeypatch.setattr("eckart._sources.disk.BLOCK_BYTES", (0, 1_000_000))
    monkeypatch.setattr("eckart._places.ACCELERATORS", {"cpu", "cuda"})
    if find_spec("dask"):
        monkeypatch.setattr("eckart._sources.cluster.LEAST", 1)


@pytest.fixture(params=["disk", "dask", "torch", "cuda", "cupy"])
def place(request, tmp_path):
    """A function that moves a matrix out of this process's NumPy arrays."""
    if request.param in ("cuda", "cupy"):
        library = pytest.importorskip("torch" if request.param == "cuda" else "cupy")
        if not library.cuda.is_available():
            pytest.skip("no GPU")
    return {
        "disk": lambda A: on_disk(A, Path(mkdtemp(prefix="matrix", dir=tmp_path))),
        "dask": chunked,
        "torch": tensor,
        "cuda": lambda A: tensor(A, "cuda"),
        "cupy": cupy_array,
    }[request.param]
