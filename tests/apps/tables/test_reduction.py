"""From a table to its components, in Python and on the command line."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from folders import SAVED
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits

import eckart
from eckart._cli.main import main

FILMS = """user,Matrix,Alien,Serenity,Casablanca,Amelie
Joe,1,1,1,0,0\nJim,3,3,3,0,0\nJohn,4,4,4,0,0\nJack,5,5,5,0,0
Jill,0,2,0,4,4\nJenny,0,0,0,5,5\nJane,0,1,0,2,2\n"""


def measurements(rows=40):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows, 2)) @ rng.normal(size=(2, 5)) + rng.normal(size=(rows, 5)) / 5
    frame = pd.DataFrame((values * [1, 10, 100, 1, 1] + 50).round(3), columns=list("abcde"))
    frame.insert(0, "town", [f"São {i}" for i in range(rows)])
    return frame


FRAME = measurements()
EXPECTED = eckart.svd(FRAME.iloc[:, 1:], 2, center=True, scale=True)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("t.csv", index=False)

    def run(line, status=0):
        assert main(line.split()) == status
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in line else err if status else out

    return run


def workbook(path):
    book = openpyxl.Workbook()
    book.active.append(["Read me", 2024])
    sheet = book.create_sheet("Data")
    for row in [["Survey"], [], list(FRAME.columns), *FRAME.values.tolist()]:
        sheet.append([None, *row])
    book.save(path)


@pytest.mark.parametrize(
    "save",
    [
        lambda p: FRAME.to_csv(p, sep=";", decimal=",", encoding="cp1252", index=False),
        lambda p: FRAME.to_csv(p, sep="\t", encoding="utf-16", index=False),
        lambda p: FRAME.to_csv(p, compression="gzip"),
        lambda p: FRAME.assign(sample_id=range(1, 41), notes="").to_csv(p, index=False),
        lambda p: p.write_text(
            "Survey 2024\n\n" + FRAME.to_csv(index=False) + ",,,,,\n\n", "utf-8"
        ),
        lambda p: FRAME.set_index("town").to_parquet(p),
        lambda p: FRAME.astype(str).to_parquet(p),
        workbook,
    ],
)
def test_every_way_of_saving_gives_one_result(save, tmp_path):
    save(tmp_path / "table")
    reduction = eckart.reduce(tmp_path / "table")
    assert (reduction.columns, reduction.labels["town"]) == (list("abcde"), FRAME.town.tolist())
    assert_allclose(reduction.scores, EXPECTED.scores, atol=1e-10)


@pytest.mark.parametrize(
    "table",
    [FRAME, FRAME.set_index("town"), pl.from_pandas(FRAME), FRAME.iloc[:, 1:].to_numpy()],
    ids=["pandas", "indexed", "polars", "array"],
)
def test_tables_in_memory(table):
    reduction = eckart.reduce(table)
    assert_allclose(reduction.scores, EXPECTED.scores, atol=1e-10)
    assert_allclose(reduction.apply(table), EXPECTED.scores, atol=1e-10)


SHUFFLED = np.random.default_rng(1).permutation(40)


@pytest.mark.parametrize(
    ("name", "values", "analysed"),
    [
        ("PatientID", SHUFFLED // 2 * 77, False),
        ("x", np.arange(40) % 25, False),
        ("x", SHUFFLED + 1000, False),
        ("x", [f"{i // 2:05}" for i in SHUFFLED], False),
        ("Year", 2000 + SHUFFLED % 3, False),
        ("class", SHUFFLED % 3, False),
        ("age", SHUFFLED // 2, True),
        ("number of rooms", SHUFFLED % 5, True),
        ("lipid", SHUFFLED**2, True),
        ("copy number", SHUFFLED % 4, True),
        ("price index", SHUFFLED**2, True),
        ("id", SHUFFLED / 7, True),
    ],
)
def test_identifiers_are_told_from_measurements(name, values, analysed):
    table = FRAME.assign(**{name: values})
    reduction = eckart.reduce(table)
    assert (name in reduction.columns) == analysed
    assert analysed or any(f"Left column {name!r} out" in note for note in reduction.notes)
    assert name in eckart.reduce(table, use=name).columns


def test_long_identifiers_and_late_accents_survive_a_table_in_pieces(run, monkeypatch):
    monkeypatch.setattr("eckart._io.matrix.PIECE_BYTES", 1000)
    monkeypatch.setattr("eckart._io.text.SAMPLE_BYTES", 1000)
    table = measurements(5000).assign(town="Ash", id=[str(10**18 + i) for i in range(5000)])
    table.loc[4000, ["town", "late", "a"]] = "São Paulo é", 3.5, np.nan
    table.loc[4500, "late"] = 4.5
    table.to_csv("t.csv", index=False, encoding="cp1252")
    assert run("reduce t.csv -o s.csv --json")["columns"] == [*"abcde", "late"]
    scores = pd.read_csv("s.csv", dtype=str)
    assert scores[["town", "id"]].equals(table[["town", "id"]])


def test_one_mark_is_not_read_letter_by_letter():
    table = FRAME.assign(a=FRAME.a.mask(FRAME.index == 0, -99).mask(FRAME.index == 1, 9))
    for mark in ("-99", -99, ["-99"]):
        assert eckart.reduce(table, missing=mark)._gaps.sum() == 1


def test_a_column_of_mostly_words_is_not_set_aside_in_silence():
    table = FRAME.assign(a=FRAME.a.astype(object).mask(FRAME.index > 9, "n.d."))
    assert any("mostly text such as 'n.d.'" in note for note in eckart.reduce(table).notes)
    assert "a" in eckart.reduce(table, use="a", missing="n.d.").columns


def test_films_as_concepts(run):
    Path("films.csv").write_text(FILMS)
    facts = run("reduce films.csv --no-center --no-scale --json")
    assert_allclose(
        [*facts["singular_values"], facts["frobenius_error"]], [12.481, 9.5086, 1.3456], 1e-4
    )
    names = [[{x["name"] for x in c[k]} for k in ("columns", "rows")] for c in facts["components"]]
    assert names == [
        [{"Matrix", "Alien", "Serenity"}, {"Joe", "Jim", "John", "Jack"}],
        [{"Casablanca", "Amelie"}, {"Jill", "Jenny", "Jane"}],
    ]
    text = run("reduce films.csv --no-center --no-scale")
    assert "strength 12.4810" in text
    assert "Frobenius distance of 1.3456" in text


def test_digits_and_their_cost(run):
    load_digits(as_frame=True).frame.to_csv("digits.csv", index=False)
    facts = run("reduce digits.csv --no-center --no-scale --rank 16 --target TARGET --json")
    assert facts["shape"] == [1797, 64]
    assert np.cumsum(facts["explained_variance_ratio"])[[1, 15]].round(3).tolist() == [0.178, 0.848]
    cost = facts["target"]
    found = [cost["by_rank"]["2"], cost["by_rank"]["16"], cost["all_columns"]]
    assert_allclose(found, [0.38, 0.96, 0.97], atol=0.02)


def test_a_numeric_target_with_gaps(monkeypatch):
    monkeypatch.setattr("eckart._apps.tables.target.TREES", 30)
    table = measurements(200)
    cost = eckart.reduce(
        table.assign(y=(table.a + table.d).mask(table.index < 20)), target="y"
    ).cost
    assert (cost.measure, cost.rows) == ("R²", 180)
    assert cost.by_rank[2] > 0.8


@pytest.mark.parametrize(
    ("n", "k", "noise"), [(10, 3, 0.2), (100, 5, 1), (60, 6, 1e-3), (700, 4, 2)]
)
def test_a_planted_rank_is_found(n, k, noise):
    rng = np.random.default_rng(0)
    A = rng.normal(size=(800, k)) @ rng.normal(size=(k, n)) + noise * rng.normal(size=(800, n))
    assert eckart.reduce(A).rank == k
    assert eckart.reduce(rng.normal(size=(800, 50))).rank == 2
    energies = eckart.reduce(A, energy=0.6).decomposition.cumulative_energy
    assert np.append(0, energies)[-2] < 0.6 <= energies[-1]


def test_varimax_finds_simple_structure_and_loses_nothing():
    rng = np.random.default_rng(0)
    A = np.repeat(rng.normal(size=(500, 2)) @ [[1, 0.5], [0.5, 1]], 3, axis=1)
    A += rng.normal(size=A.shape) / 10
    plain, rotated = eckart.reduce(A, 2), eckart.reduce(A, 2, varimax=True)
    assert abs(plain.loadings).min() > 0.3
    assert_allclose(np.sort(rotated.loadings), [[0, 3**-0.5]] * 6, atol=0.02)
    assert_allclose(rotated.expand(rotated.scores), plain.expand(plain.scores), atol=1e-12)
    assert_allclose(rotated.explained_variance_ratio, rotated.scores.var(axis=0, ddof=1) / 6)


@pytest.mark.parametrize("options", ["", "--varimax", "--no-center --rank 3"])
def test_apply_repeats_reduce_and_matches_by_name(options, run):
    gappy = FRAME.copy()
    gappy.loc[[3, 7], "b"] = -999
    gappy.to_csv("t.csv", index=False)
    run(f"reduce t.csv --missing -999 -o s.csv --model m.npz --loadings l.csv {options}")
    gappy.iloc[:, ::-1].rename(columns=str.upper).assign(more=1)[3:5].to_csv("new.csv", index=False)
    applied, scores = pd.read_csv(io.StringIO(run("apply m.npz new.csv"))), pd.read_csv("s.csv")
    assert applied.TOWN.tolist() == ["São 3", "São 4"]
    assert_allclose(applied.iloc[:, 2:], scores.iloc[3:5, 1:], atol=1e-9)
    assert_array_equal(pd.read_csv("l.csv").column, eckart.load("m.npz").columns)
    assert np.load("m.npz")["U"].size == 0


def test_a_model_without_gaps_fills_them_in_new_rows():
    reduction = eckart.reduce(FRAME)
    scores = reduction.apply(FRAME.assign(c=np.nan))
    assert np.linalg.norm(scores - reduction.scores) < 0.2 * np.linalg.norm(scores)


def test_format_version_2_opens():
    model = eckart.load(SAVED / "table-model-2.npz")
    assert model.components == ["RC1", "RC2"]
    scores = model.apply({"z": [2.0, 2], "y": [-999.0, 3], "x": [1.0, 1]})
    assert_allclose(scores, [[-0.857, -0.2317], [-1.1556, -0.0312]], atol=1e-4)


def test_rows_with_gaps_can_be_dropped(run):
    FRAME.iloc[:, 1:].mask(np.eye(40, 5) > 0).to_csv("t.csv", index=False)
    assert run("reduce t.csv --gaps drop -o s.csv --json")["shape"] == [35, 5]
    assert pd.read_csv("s.csv").row.tolist() == list(range(6, 41))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("reduce stray.csv", "'<0.05' in data row 3 ('São 2'), column 'b' is not a number"),
        ("reduce stray.csv --missing <0.05 --gaps refuse", "column 'b' is missing"),
        ("reduce t.csv --target twon", "Did you mean column 'town'?"),
        ("reduce t.csv --target town", "as an identifier has"),
        ("reduce t.csv --use town", "'São 0' in data row 1"),
        ("reduce t.csv --rank 6", "from 1 to 5"),
        ("reduce t.csv --encoding morse", "'morse' is unknown"),
        ("reduce t.csv --report t.csv", "replace the input"),
        ("reduce t.csv -o x --model x", "both called x"),
        ("reduce t.csv -o x.xlsx", "Cannot write a table as .xlsx"),
        ("reduce book.xlsx --sheet Other", "one of 'Sheet', 'Data'"),
        ("reduce cut.xlsx", "cut off"),
        ("apply m.npz few.csv", "no column 'e', which the model needs"),
        ("apply m.npz t.csv -o t.csv", "replace the input"),
        ("apply svd.npz t.csv", "not a TableModel"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(line, message, run):
    FRAME.assign(b=FRAME.b.mask(FRAME.index == 2, "<0.05")).to_csv("stray.csv", index=False)
    FRAME.iloc[:, :-1].to_csv("few.csv", index=False)
    workbook("book.xlsx")
    Path("cut.xlsx").write_bytes(Path("book.xlsx").read_bytes()[:3000])
    eckart.reduce(FRAME).save("m.npz")
    EXPECTED.save("svd.npz")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    said = run(line, status=1)
    assert (message in said, said.count("\n")) == (True, 1), said
    assert before == {path: path.read_bytes() for path in Path().iterdir()}


@settings(max_examples=30)
@given(st.lists(st.text("=+-@\t '\",;\n<1.a", max_size=6), min_size=3, max_size=3))
def test_no_written_label_is_a_formula(tmp_path, labels):
    table = {"=name": labels, "@x": [1.5, 2, 4], "y": [3.5, 1, 1]}
    reduction = eckart.reduce(table, labels=["=name"])
    reduction.save_scores(tmp_path / "s.csv")
    reduction.save_loadings(tmp_path / "l.csv")
    with open(tmp_path / "s.csv", newline="") as scores, open(tmp_path / "l.csv") as loadings:
        written = [row[0] for file in (scores, loadings) for row in csv.reader(file)]
    assert written[-2] == "'@x"
    for label, cell in zip(["=name", *labels], written, strict=False):
        assert cell in (label, "'" + label) or not "".join(labels).strip(" \t\n-.")
        if cell.lstrip().startswith(tuple("=+-@")) and len(cell.strip()) > 1:
            float(cell.replace(",", "").replace(" ", "").replace("'", ""))


@settings(max_examples=80)
@given(
    st.lists(
        st.lists(st.sampled_from(["0", "1", "2.5", "", "x"]), min_size=3, max_size=3), max_size=6
    )
)
def test_any_small_table_is_reduced_or_refused(tmp_path, rows):
    (tmp_path / "t.csv").write_text("\n".join(map(",".join, [["a", "b", "c"], *rows])))
    try:
        reduction = eckart.reduce(tmp_path / "t.csv")
    except eckart.InputError:
        return
    assert np.isfinite(reduction.scores).all()
    assert "nan" not in repr(reduction)


@pytest.mark.parametrize(
    ("name", "shape", "rank", "group"),
    [
        ("USArrests.csv", (50, 4), 2, None),
        ("decathlon.xlsx", (41, 11), 4, "Competition"),
        ("gasoline_nir.csv", (60, 402), 7, None),
        ("NCI60.csv.gz", (64, 6830), 15, "labs"),
        ("penguins.csv", (344, 4), 2, "species"),
        ("penguins-raw.csv", (344, 6), 3, "Species"),
    ],
)
def test_real_tables(name, shape, rank, group, data):
    reduction = eckart.reduce(data / "tables" / name)
    assert (reduction.decomposition.shape, reduction.rank, reduction._group) == (shape, rank, group)
    if name == "USArrests.csv":
        assert all(x in repr(reduction) for x in ("1.5749", "0.9949", "0.5971", "0.4164"))


@given(st.permutations(range(7)), st.booleans())
def test_a_frame_of_mixed_types_in_any_order(order, indexed):
    types = {"a": "float32", "b": "int16", "c": "Float64", "d": "float64", "e": "float64"}
    frame = FRAME.round().astype(types).assign(user_id=2**60 + np.arange(40)).iloc[:, list(order)]
    reduction = eckart.reduce(frame.set_index("town") if indexed else frame, 2)
    assert reduction.columns == [name for name in frame if name in types]
    assert reduction.labels["user_id"][:2] == [str(2**60), str(2**60 + 1)]
    expected = eckart.svd(frame[reduction.columns].astype(float), 2, center=True, scale=True)
    assert_allclose(reduction.scores, expected.scores, atol=1e-9)
