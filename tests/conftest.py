import os
from importlib.util import find_spec
from pathlib import Path
from shutil import which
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


def pytest_configure(config):
    """Workers share the cores, and BLAS's threads spin while they wait for one."""
    if getattr(config.option, "numprocesses", None):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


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
    monkeypatch.setattr("eckart._engine.steps.read.SMALL", 0)
    monkeypatch.setattr("eckart._base.memory.holds", lambda size, budget: False)
    monkeypatch.setattr("eckart._engine.sources.disk.BLOCK_BYTES", (0, 1_000_000))
    monkeypatch.setattr("eckart._base.devices.ACCELERATORS", {"cpu", "cuda"})
    if find_spec("dask"):
        monkeypatch.setattr("eckart._engine.sources.cluster.LEAST", 1)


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


@pytest.fixture(scope="session")
def chromium():
    if not (program := which("chromium") or which("chromium-browser") or which("google-chrome")):
        pytest.skip("no Chromium")
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    return sync_playwright, {"executable_path": program, "args": quiet}


@pytest.fixture
def browser(chromium):
    """Opens a page's file. The test fails if the page has an error, or asks for anything else."""
    start, options = chromium
    faults = []
    with start() as playwright, playwright.chromium.launch(**options) as program:

        def opened(path, width=1000):
            page = program.new_page(viewport={"width": width, "height": 800})
            page.on("pageerror", faults.append)
            page.on("dialog", faults.append)
            page.on("console", lambda message: faults.append(message.text))
            page.on(
                "request", lambda r: r.url.startswith(("data:", path.as_uri())) or faults.append(r)
            )
            page.goto(path.as_uri())
            return page

        yield opened
    assert not faults
