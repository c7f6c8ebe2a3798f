"""Every kind's figures are FactoMineR's. tests/reference has its output, and the script for it."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from folders import ROOT
from numpy.testing import assert_allclose

import eckart

TABLE = ROOT / "tests" / "reference" / "table.csv"
REFERENCE = json.loads(TABLE.with_name("factominer.json").read_text())
KINDS = "colour:answer"
OPTIONS = {
    "pca": {"columns": "a:d"},
    "unscaled": {"columns": "a:d", "scale": False},
    "weighted_pca": {"columns": "a:d", "weights": "w", "column_weights": [1, 2, 3, 4]},
    "ca": {"columns": "n?", "kind": "ca"},
    "weighted_ca": {"columns": "n?", "kind": "ca", "weights": "w"},
    "mca": {"columns": KINDS},
    "weighted_mca": {"columns": KINDS, "weights": "w"},
    "famd": {"columns": ["a:d", KINDS], "kind": "famd"},
    "weighted_famd": {"columns": ["a:d", KINDS], "kind": "famd", "weights": "w"},
}
SIGNED = ("coordinates", "correlations", "row_coordinates", "scores", "v_test")


def assert_same(found, expected, name):
    expected = np.array(expected)
    if name in SIGNED:
        found = found * np.sign((found * expected).sum(axis=0))
    assert_allclose(found, expected, rtol=1e-6, atol=1e-8, err_msg=name)


@pytest.mark.parametrize("case", OPTIONS)
def test_the_figures_are_those_of_factominer(case):
    found = eckart.reduce(TABLE, 2, **OPTIONS[case])
    expected = dict(REFERENCE[case])
    assert_same(100 * found.explained_variance_ratio, expected.pop("percent"), "percent")
    if case in ("pca", "weighted_pca"):  # scores are those of prcomp, which divides by n - 1
        expected["row_coordinates"] = np.multiply(expected["row_coordinates"], (23 / 24) ** 0.5)
    for name, values in expected.items():
        assert_same(getattr(found, name), values, name)
    assert_allclose(found.apply(TABLE), found.scores, atol=1e-12)


@pytest.mark.parametrize(
    ("case", "options"),
    [
        ("extra_pca", {"columns": "a:d", "scale": False, "supplementary": ["n1", "colour"]}),
        ("extra_ca", {"columns": "n1:n3", "kind": "ca", "supplementary": "n4"}),
        ("extra_mca", {"columns": KINDS, "supplementary": ["a", "size"]}),
    ],
)
@pytest.mark.parametrize("rows", [["s22", "name=s23"], [22, -1], np.arange(24) > 21])
def test_supplementary_columns_and_rows(case, options, rows):
    found = eckart.reduce(TABLE, 2, supplementary_rows=rows, **options).supplementary
    assert found.rows == ["s22", "s23"]
    for name, values in REFERENCE[case].items():
        assert_same(getattr(found, name)[-len(values) :], values, name)


def test_varimax_is_that_of_r():
    found = eckart.reduce(TABLE, 2, columns="a:d", varimax=True)
    expected = np.array(REFERENCE["varimax"])
    expected = expected[:, np.argsort(-(expected**2).sum(axis=0))]
    assert_allclose(abs(found.loadings), abs(expected), atol=1e-6)
    assert_allclose(found.correlations, found.loadings)
    assert_allclose(found.eigenvalues, (expected**2).sum(axis=0), rtol=1e-6)


def test_the_decathlon(data):
    found = eckart.reduce(data / "tables" / "decathlon.csv", columns="100m:1500m")
    figures = found.eigenvalues, abs(found.correlations[0]), found.contributions[0], found.cos2[0]
    assert_allclose([each[0] for each in figures], [3.2719, 0.7747, 18.344, 0.6002], rtol=1e-4)


@pytest.mark.parametrize("kind", ["pca", "ca", "mca", "famd"])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_long_table_has_the_figures_of_one_copy_of_its_rows(kind, weighted):
    """So long that the solvers iterate, and categories stay sparse."""
    frame = pd.read_csv(TABLE).drop(columns="name")
    options = OPTIONS[f"weighted_{kind}" if weighted else kind] | {"tol": 1e-9}
    short = eckart.reduce(frame, 2, **options)
    long = eckart.reduce(
        frame.iloc[np.tile(np.arange(24), 5500)].reset_index(drop=True), 2, **options
    )
    assert isinstance(long._weighted.matrix, np.ndarray) == (kind in ("pca", "ca"))
    for name in "eigenvalues", "explained_variance_ratio", "contributions", "cos2":
        assert_allclose(getattr(long, name), getattr(short, name), atol=1e-7)


def test_frames_for_frames():
    frame = pd.read_csv(TABLE, index_col="name")
    frame.loc["s1", "a"] = np.nan
    found = eckart.reduce(frame, 2, columns="a:d", gaps="drop", supplementary="answer")
    assert found.correlations.loc["b", "PC2"] == pytest.approx(
        np.corrcoef(frame.b.drop("s1"), found.scores[:, 1])[0, 1]
    )
    assert found.row_cos2.index.equals(frame.index.drop("s1"))
    assert list(found.supplementary.v_test.index) == ["answer=no", "answer=yes"]
    assert isinstance(found.scores, np.ndarray)

    contributions = eckart.reduce(pl.read_csv(TABLE), 2, columns=KINDS).contributions
    assert contributions.columns == ["name", "Dim1", "Dim2"]
    assert contributions["name"][0] == "colour=blue"


@pytest.mark.parametrize("size", [1e-200, 1e200])
@pytest.mark.parametrize("options", [{}, {"scale": False}, {"varimax": True}, {"weights": "w"}])
def test_the_units_do_not_matter(size, options):
    frame = pd.read_csv(TABLE)[[*"abcd", "w"]]
    plain = eckart.reduce(frame, 2, **options)
    found = eckart.reduce(frame * size, 2, **options)
    for name in "correlations", "contributions", "row_cos2", "row_contributions":
        assert_allclose(getattr(found, name), getattr(plain, name), atol=1e-6)
