"""NumPy's and SciPy's own tests, where they are installed, with our functions swapped in."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy
from folders import ROOT

import eckart

NUMPY = Path(np.__file__).parent / "linalg" / "tests"
SUITES = {
    "numpy": [NUMPY / "test_linalg.py", NUMPY / "test_regression.py"],
    "scipy": [Path(scipy.__file__).parent / "sparse/linalg/_eigen/tests/test_svds.py"],
}
OF_OUR_FUNCTIONS = "svd or pinv or lstsq or rank or cond or commontype or byteorder or multiloop"
# These want another start to give another answer, or a small maxiter to fail.
AGAINST_THE_PROMISE = ("test_svd_v0", "test_svd_rng", "test_svd_rng_3", "test_svd_maxiter")


@pytest.mark.parametrize("library", SUITES)
def test_the_originals_tests_pass(library, tmp_path):
    files = SUITES[library]
    if not all(file.exists() for file in files):
        pytest.skip(f"{library} is installed without its tests")
    record = tmp_path / "outcomes.json"
    folders = [ROOT / "tests" / "support", Path(eckart.__file__).parents[1]]
    settings = {"SWAPPED_IN": str(record), "PYTHONPATH": os.pathsep.join(map(str, folders))}
    options = ["-p", "swapped_in", "-p", "no:cacheprovider", "--noconftest", "--tb=line", "-q"]
    run = subprocess.run(
        [sys.executable, "-m", "pytest", *options, "-k", OF_OUR_FUNCTIONS, *files],
        env=os.environ | settings,
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    outcomes = json.loads(record.read_text())
    failed = [name for name, passed in outcomes.items() if not passed]
    print(f"{len(outcomes) - len(failed)} of {len(outcomes)} pass")
    assert len(outcomes) > 100
    assert [name for name in failed if not name.endswith(AGAINST_THE_PROMISE)] == [], run.stdout
