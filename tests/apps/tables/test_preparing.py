"""What happens to a table before it is decomposed: its gaps, limits, categories and layout."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pickles import through_pickle

import eckart


def factors(rows, columns, count, seed=0):
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=(rows, count)) @ rng.normal(size=(count, columns))
    return signal + rng.normal(size=(rows, columns))


def holed(A, share, seed=1):
    return np.where(np.random.default_rng(seed).random(A.shape) < share, np.nan, A)


@pytest.fixture
def lab():
    rng = np.random.default_rng(0)
    A = np.exp(1.2 * rng.normal(size=(60, 1)) + 0.6 * rng.normal(size=(60, 5))).round(3)
    names = pd.Index([f"well {number}" for number in range(60)], name="sample")
    return pd.DataFrame(A, names, ["Al", "Cu", "Fe", "Pb", "Zn"])


@pytest.fixture
def survey():
    rng = np.random.default_rng(0)
    mood = rng.normal(size=80)
    answers = {name: np.where(mood + rng.normal(size=80) > 0, "yes", "no") for name in "pqr"}
    return pd.DataFrame({"respondent id": range(80), **answers})


@settings(max_examples=12)
@given(
    shape=st.sampled_from([(1500, 5), (1000, 12), (400, 40), (60, 1100)]),
    count=st.integers(0, 3),
    share=st.sampled_from([0.1, 0.4]),
    scale=st.booleans(),
)
def test_gaps_leave_the_shares_as_they_were(shape, count, share, scale):
    A = factors(*shape, count)
    whole = eckart.reduce(A, 2, scale=scale)
    found = eckart.reduce(holed(A, share), 2, scale=scale)
    assert_allclose(found.explained_variance_ratio, whole.explained_variance_ratio, atol=0.025)


def test_a_nearly_empty_column_is_left_out_unless_it_is_asked_for():
    frame = pd.DataFrame(factors(200, 6, 1), columns=list("xabcde"))
    frame.loc[12:, "x"] = np.nan
    found = eckart.reduce(frame)
    assert found.columns == list("abcde")
    assert any("at most 12 of 200 rows: column 'x'" in note for note in found.notes)
    assert eckart.reduce(frame, use="x").columns == list("xabcde")


@pytest.mark.parametrize("known", [0, 3])
def test_an_arrays_columns_keep_their_places(known):
    A = factors(40, 5, 2)
    without = eckart.reduce(np.delete(A, 1, axis=1), 2)
    A[known:, 1] = np.nan
    found = eckart.reduce(A, 2)
    assert_allclose(found.loadings, np.insert(without.loadings, 1, 0, axis=0), atol=1e-12)
    assert_allclose(found.apply(A), without.scores, atol=1e-12)
    assert_allclose(found.project(A), without.scores, atol=1e-12)


def test_what_is_never_negative_is_not_filled_below_zero(lab):
    frame = pd.DataFrame(holed(lab, 0.3), lab.index, lab.columns)
    filled = eckart.reduce(frame, energy=1.0).decomposition.reconstruct()
    assert filled.min() > 0
    assert eckart.Completer().fit_transform(frame).min() > 0
    assert eckart.reduce(frame - 1, energy=1.0).decomposition.reconstruct().min() < 0


@pytest.mark.parametrize("marks", [["<0.05", "<LOD", ">99"], ["<", ">"]])
def test_a_limit_bounds_its_cell(lab, marks, tmp_path):
    written = lab.astype(str)
    written.iloc[0, :3] = ["<0.05", "<LOD", ">99"]
    written.to_csv(tmp_path / "lab.csv")
    found = eckart.reduce(tmp_path / "lab.csv", energy=1.0, missing=marks)
    assert_allclose(found.decomposition.reconstruct()[0, :3], [0.025, lab.Cu[1:].min() / 2, 99])
    assert_allclose(found.apply(tmp_path / "lab.csv"), found.scores, atol=1e-12)
    assert len(eckart.reduce(tmp_path / "lab.csv", missing=marks, gaps="drop").scores) == 59


@pytest.mark.parametrize("convert", [lambda frame: frame, pa.table])
def test_categories_with_numeric_codes_are_no_measurements(lab, convert):
    table = convert(lab.assign(clinic=pd.Categorical([11, 42, 97] * 20)))
    assert eckart.reduce(table).columns == list(lab)
    assert eckart.reduce(table, kind="famd").columns[5:] == ["clinic=11", "clinic=42", "clinic=97"]
    assert eckart.reduce(table, use="clinic").columns[5:] == ["clinic"]


def test_a_column_can_be_declared_as_categories(lab):
    found = eckart.reduce(lab.assign(site=[10, 2] * 30), categories="site")
    assert (found.kind, found.columns[5:]) == ("famd", ["site=2", "site=10"])


def test_a_table_of_categories_is_analysed_however_it_is_typed(survey, tmp_path):
    clean = eckart.reduce(survey)
    assert (clean.kind, clean.variables) == ("mca", ["p", "q", "r"])
    survey.loc[:9, "p"] = survey.p[:10].str.title() + " "
    survey.to_csv(tmp_path / "survey.csv", sep=";", index=False)
    found = eckart.reduce(tmp_path / "survey.csv")
    assert found.columns == clean.columns
    assert_allclose(found.scores, clean.scores)


def test_categories_beside_one_measurement_are_mixed_data(survey):
    found = eckart.reduce(survey.assign(age=np.linspace(20, 70, 80)))
    assert (found.kind, found.variables) == ("famd", ["age", "p", "q", "r"])


def test_levels_that_differ_by_case_alone_can_be_distinct():
    found = eckart.reduce({"gene": ["AA", "Aa", "aa"] * 4, "coat": ["dark", "pale"] * 6})
    assert found.columns[:3] == ["gene=AA", "gene=Aa", "gene=aa"]


def test_a_gap_is_a_category_and_a_new_category_is_average(survey):
    survey.loc[:4, "q"] = None
    found = eckart.reduce(survey)
    assert "q=(missing)" in found.columns
    assert len(eckart.reduce(survey, gaps="drop").scores) == 75
    notes = []
    new = {"P": ["perhaps"], "q": ["perhaps"], "r": ["perhaps"]}
    assert_allclose(found.model.apply(new, note=notes.append), 0, atol=1e-12)
    assert "'perhaps'" in notes[0]


def test_blanks_are_zeros_only_in_a_table_of_counts_that_writes_none():
    counts = pd.DataFrame([[5, 0, 2], [1, 7, 0], [3, 3, 9], [0, 0, 0]], list("wxyz"), list("abc"))
    found = eckart.reduce(counts, kind="ca")
    assert_allclose(found.scores[3], 0, atol=1e-12)
    assert_allclose(eckart.reduce(counts.replace(0, np.nan), kind="ca").scores, found.scores)
    assert_allclose(found.project(2 * counts), found.scores, atol=1e-12)
    with pytest.raises(eckart.InputError, match=r"\('w'\), column 'a' is missing"):
        eckart.reduce(counts.replace(5, np.nan), kind="ca")


@pytest.mark.parametrize(
    ("value", "options", "message"),
    [
        (-1, {"kind": "ca"}, r"\('well 2'\), column 'Fe' is -1: correspondence"),
        (0, {"log": True}, r"\('well 2'\), column 'Fe' is 0: that has no logarithm"),
        (-1, {"weights": "Fe"}, r"weight of data row 3 \('well 2'\) is -1"),
        (1, {"weights": [1, 2]}, "for 60 rows"),
        (1, {"column_weights": {"Fe": 0}}, "above 0"),
        (1, {"columns": "Al:Zm"}, "no column 'Zm'"),
        (1, {"supplementary_rows": "well 99"}, "No row has the label"),
        (1, {"kind": "famd", "scale": False}, "for PCA"),
        (1, {"kind": "mca"}, "No column holds categories"),
        (1, {"kind": "ca", "rank": 5}, "4 dimensions"),
        (1, {"samples": {"tube": ["x", "y"], "site": ["a", "b"]}}, "sample sheet must have"),
    ],
)
def test_what_cannot_be_taken_is_named(lab, value, options, message):
    lab.iloc[2, 2] = value
    with pytest.raises(eckart.InputError, match=message):
        eckart.reduce(lab, **options)


def test_samples_in_columns_with_logarithms_and_a_sheet(lab, tmp_path):
    lab.T.rename_axis("element").to_csv(tmp_path / "lab.csv")
    sheet = pd.DataFrame({"site": ["up", "down"] * 30, "tube": lab.index.str.upper()})
    sheet[::-1].to_csv(tmp_path / "sheet.csv", index=False)
    found = eckart.reduce(
        tmp_path / "lab.csv",
        transpose=True,
        log=True,
        samples=tmp_path / "sheet.csv",
        group="Site",
        supplementary="Zn",
    )
    assert found.row_names == list(lab.index)
    assert found.labels["site"] == list(sheet.site)
    assert_allclose(found.scores, eckart.reduce(np.log(lab.drop(columns="Zn"))).scores)
    assert_allclose(found.apply(tmp_path / "lab.csv"), found.scores, atol=1e-12)
    assert_allclose(found.project(found.expand(found.scores)), found.scores, atol=1e-12)
    with pytest.raises(eckart.InputError, match="replace"):
        found.save_scores(tmp_path / "sheet.csv")


def test_a_sheet_that_lists_a_sample_twice_is_refused(lab):
    sheet = {"name": [*lab.index, "well 7"], "site": ["up"] * 61}
    with pytest.raises(eckart.InputError, match="'well 7' 2 times"):
        eckart.reduce(lab, samples=sheet)


def test_a_whole_weight_is_as_many_copies_of_the_row(lab):
    weights = np.arange(60) % 3
    found = eckart.reduce(lab, 2, weights=weights)
    assert_allclose(
        found.correlations, eckart.reduce(lab.loc[lab.index.repeat(weights)], 2).correlations
    )


@pytest.mark.parametrize("kind", ["pca", "ca", "mca", "famd"])
def test_every_kind_is_saved_pickled_and_reported(kind, lab, survey, tmp_path):
    frame = lab.assign(p=survey.p[:60].values, q=survey.q[:60].values)
    frame.iloc[5, 0] = np.nan
    found = eckart.reduce(frame, kind=kind, supplementary_rows=[3], target="q")
    found.save(tmp_path / "model.npz")
    assert_allclose(eckart.load(tmp_path / "model.npz").apply(frame), found.apply(frame))
    copy = through_pickle(found)
    assert repr(copy) == repr(found)
    assert_allclose(copy.supplementary.scores, found.supplementary.scores)
    found.save_report(tmp_path / "report.html")
    assert "nan" not in (tmp_path / "report.html").read_text("utf-8").split("<h2>", 1)[1].split()
