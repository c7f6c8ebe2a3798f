"""reduce, from end to end."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import eckart
from eckart._apps.shared.view import view_of


@pytest.mark.parametrize(
    ("name", "shape", "rank", "group"),
    [
        ("USArrests.csv", (50, 4), 2, None),
        ("decathlon.xlsx", (41, 11), 2, "Competition"),
        ("gasoline_nir.csv", (60, 402), 4, None),
        ("NCI60.csv.gz", (64, 6830), 16, "labs"),
        ("penguins.csv", (344, 4), 2, "species"),
        ("penguins-raw.csv", (344, 6), 2, "Species"),
    ],
)
def test_real_tables(name, shape, rank, group, data):
    reduction = eckart.reduce(data / "tables" / name)
    assert reduction.decomposition.shape == shape
    assert reduction.rank == rank
    assert view_of(reduction).group_title == group


def test_varimax_finds_simple_structure_and_loses_nothing():
    rng = np.random.default_rng(0)
    correlated = rng.normal(size=(500, 2)) @ [[1, 0.5], [0.5, 1]]
    A = np.repeat(correlated, 3, axis=1) + rng.normal(size=(500, 6)) / 10
    plain = eckart.reduce(A, 2)
    rotated = eckart.reduce(A, 2, varimax=True)
    assert_allclose(abs(plain.loadings), 6**-0.5, atol=0.02)
    assert_allclose(np.sort(rotated.loadings), [[0.2**0.5, 0.8**0.5]] * 6, atol=0.02)
    assert_allclose(np.cov(rotated.scores.T), np.eye(2), atol=1e-12)
    assert_allclose(rotated.loadings, np.corrcoef(A.T, rotated.scores.T)[:6, 6:])
    assert_allclose(rotated.expand(rotated.scores), plain.expand(plain.scores), atol=1e-12)
    assert_allclose(rotated.explained_variance_ratio, (rotated.loadings**2).mean(axis=0))


def test_the_reading_options_reach_the_reader(tmp_path):
    lines = ["9|9|9", "1|2|3", "é|1,5|20", "b|2,5|x", "c|4,0|50", "Total|8,0|70"]
    (tmp_path / "table.txt").write_text("\n".join(lines), "cp437")
    reduction = eckart.reduce(
        tmp_path / "table.txt",
        delimiter="|",
        decimal=",",
        header=True,
        skip=1,
        missing="x",
        keep_totals=True,
        encoding="cp437",
    )
    assert reduction.labels == {"1": ["é", "b", "c", "Total"]}
    assert reduction.decomposition.mean[0] == 4


@settings(max_examples=80)
@given(
    rows=st.lists(
        st.lists(st.sampled_from(["0", "1", "2.5", "", "x"]), min_size=3, max_size=3), max_size=6
    )
)
def test_any_small_table_is_reduced_or_refused(rows, tmp_path):
    lines = ["a,b,c", *map(",".join, rows)]
    (tmp_path / "table.csv").write_text("\n".join(lines))
    try:
        reduction = eckart.reduce(tmp_path / "table.csv")
    except eckart.InputError:
        return
    assert np.isfinite(reduction.scores).all()
    assert "nan" not in repr(reduction)


WITHOUT_PANDAS = """
import sys, eckart

reduction = eckart.reduce("table.csv")
repr(reduction), reduction.labels
reduction.save_scores("scores.csv")
reduction.save_loadings("loadings.csv")
reduction.save("model.npz")
eckart.load("model.npz").apply("table.csv")
eckart.reduce("table.csv", gaps="drop").save_scores("scores.csv")
print("pandas" in sys.modules)
"""


def test_a_csv_is_reduced_without_importing_pandas(frame, tmp_path):
    """The import would take as long as all the rest."""
    frame.loc[3, "b"] = np.nan
    table = frame.assign(id=range(40), empty="", mostly_words=["1", "low", "high", "low"] * 10)
    table.to_csv(tmp_path / "table.csv", index=False)
    printed = subprocess.check_output([sys.executable, "-c", WITHOUT_PANDAS], cwd=tmp_path)
    assert printed.strip() == b"False"
