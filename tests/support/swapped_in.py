"""A pytest plugin that puts our functions in the place of NumPy's and SciPy's.

It writes the outcome of each test that called one of them to the file that SWAPPED_IN names.
"""

import functools
import json
import os
from pathlib import Path

import numpy.linalg
import scipy.sparse.linalg

from eckart import linalg

NAMES = {
    numpy.linalg: ["svd", "svdvals", "pinv", "lstsq", "matrix_rank", "cond"],
    scipy.sparse.linalg: ["svds"],
}
calls = []
outcomes = {}


def counted(function):
    @functools.wraps(function)
    def call(*arguments, **options):
        calls.append(function)
        return function(*arguments, **options)

    return call


for module, names in NAMES.items():
    for name in names:
        setattr(module, name, counted(getattr(linalg, name)))


def pytest_runtest_logreport(report):
    if report.when == "call" and calls and not report.skipped:
        outcomes[report.nodeid] = report.passed
    calls.clear()


def pytest_sessionfinish():
    Path(os.environ["SWAPPED_IN"]).write_text(json.dumps(outcomes))
