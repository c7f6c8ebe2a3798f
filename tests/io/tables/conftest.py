import pytest

import eckart
from eckart._apps.tables.reading import read_measurements
from eckart._apps.tables.roles import Roles
from eckart._io.dialect import Dialect


@pytest.fixture
def saved(tmp_path):
    def saved(text, name="table.CSV"):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return saved


@pytest.fixture
def read(saved):
    """Reads text as a matrix."""
    return lambda text, **options: eckart.read_matrix(saved(text), **options)


@pytest.fixture
def table(saved):
    """Reads text as `reduce` does, with its labels and gaps."""
    return lambda text, **options: read_measurements(saved(text), Dialect(**options), Roles())
