"""Tables on the command line: reduce, apply, denoise and complete."""

import io
import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits

import eckart
from eckart._cli.main import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, and returns its ``out`` and ``err``."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        assert main(shlex.split(line)) == status
        return capsys.readouterr()

    return run


def test_a_chemists_table_from_file_to_figures(run, frame):
    sheet = pd.DataFrame({"town": frame.town, "bank": ["left", "right"] * 20, "pH": frame.a / 7})
    sheet.to_csv("sheet.csv", index=False)
    frame.set_index("town").abs().T.to_csv("wide.csv")
    run(
        "reduce wide.csv --transpose --log --samples sheet.csv --supplementary pH --supplementary "
        "bank --column-weight b=2 --supplementary-row 'São 0' --workbook all.xlsx --bootstrap 20 "
        "--scree a.svg --score-plot b.pdf --circle c.svg --biplot d.png --plane 2,1"
    )
    sheets = pd.read_excel("all.xlsx", sheet_name=None, index_col=0, engine="openpyxl")
    assert_allclose(sheets["contributions"].sum(), 100)
    assert_allclose(sheets["cos2"], sheets["correlations"] ** 2)
    assert list(sheets["supplementary v-test"].index) == ["pH", "bank=left", "bank=right"]
    assert list(sheets["supplementary scores"].index) == ["São 0"]
    first = sheets["eigenvalues"].loc["PC1"]
    assert first["percent lower"] < first["percent"] < first["percent upper"]
    assert ">pH<" in Path("c.svg").read_text("utf-8")
    assert b"/Type3" not in Path("b.pdf").read_bytes()
    assert "beyond rank 2" in run("reduce wide.csv --transpose --biplot e.png --plane 1,3", 1).err


def test_apply_flags_a_row_and_names_its_column(run, survey):
    rows = survey(400)
    rows[:300].to_csv("normal.csv", index=False)
    rows.loc[399, "d"] += 4
    rows[390:].to_csv("new.csv", index=False)
    run("reduce normal.csv --model model.npz")
    run("apply model.npz new.csv --outliers --alpha 0.001 -o found.csv --contributions parts.csv")
    found = pd.read_csv("found.csv", index_col="town")
    assert found.loc[found.flagged, "worst column"].to_dict() == {"São 399": "d"}
    assert_allclose(pd.read_csv("parts.csv").filter(like="Q: ").sum(axis=1), found.Q)
    facts = json.loads(run("apply model.npz new.csv --outliers --json").out)
    assert facts["outliers"]["flagged"][-1] is True


def test_complete_keeps_a_concentration_above_zero_and_below_its_limit(run):
    rng = np.random.default_rng(0)
    A = np.exp(1.2 * rng.normal(size=(300, 1)) + 0.6 * rng.normal(size=(300, 7))).round(3)
    table = pd.DataFrame(A).add_prefix("x").astype(str).mask(A < 0.1, "<0.1")
    table.mask((rng.random(A.shape) < 0.2) & (A >= 0.1), "").to_csv("lab.csv", index=False)
    run("complete lab.csv --missing <0.1 -o filled.csv")
    filled = pd.read_csv("filled.csv").to_numpy()
    assert filled.min() > 0
    assert_allclose(filled[A < 0.1], 0.05)


def test_the_json_names_each_concepts_columns_and_rows(run):
    Path("films.csv").write_text("user,Alien,Amelie\nJoe,3,0\nJim,4,0\nJill,0,2\nJane,0,1\n")
    facts = json.loads(run("reduce films.csv --no-center --no-scale --json").out)
    assert_allclose(facts["singular_values"], [5, 5**0.5])
    assert facts["frobenius_error"] == pytest.approx(0)
    assert facts["components"][0] == {
        "name": "PC1",
        "strength": pytest.approx(5),
        "share": pytest.approx(25 / 30),
        "columns": [{"name": "Alien", "weight": pytest.approx(1)}],
        "rows": [
            {"name": "Jim", "weight": pytest.approx(4)},
            {"name": "Joe", "weight": pytest.approx(3)},
        ],
    }


def test_digits_and_their_cost(run, monkeypatch):
    monkeypatch.setattr("eckart._apps.tables.target.LADDER", (2,))  # a forest takes a second
    load_digits(as_frame=True).frame.to_csv("digits.csv", index=False)
    printed = run("reduce digits.csv --no-center --no-scale --rank 16 --target TARGET --json")
    facts = json.loads(printed.out)
    assert facts["shape"] == [1797, 64]
    cumulative = np.cumsum(facts["explained_variance_ratio"])
    assert_allclose(cumulative[[1, 15]], [0.178, 0.848], atol=5e-4)
    assert facts["target"]["by_rank"] == pytest.approx({"2": 0.38, "16": 0.96}, abs=0.02)
    assert facts["target"]["all_columns"] == pytest.approx(0.97, abs=0.02)


@pytest.mark.parametrize("options", ["", "--varimax", "--no-center --rank 3"])
def test_apply_repeats_reduce_and_matches_by_name(options, frame, run):
    frame.loc[[3, 7], "b"] = -999
    frame.to_csv("t.csv", index=False)
    run(f"reduce t.csv --missing -999 -o s.csv --model m.npz --loadings l.csv {options}")
    assert pd.read_csv("l.csv").column.tolist() == list("abcde")
    with np.load("m.npz") as saved:
        assert saved["U"].size == 0

    rearranged = frame.iloc[3:5, ::-1].rename(columns=str.upper).assign(more=1)
    rearranged.to_csv("new.csv", index=False)
    applied = pd.read_csv(io.StringIO(run("apply m.npz new.csv").out))
    assert applied.TOWN.tolist() == ["São 3", "São 4"]
    assert_allclose(applied.iloc[:, 2:], pd.read_csv("s.csv").iloc[3:5, 1:], atol=1e-9)


def test_rows_with_gaps_can_be_dropped(frame, run):
    first_five_rows = np.eye(40, 5, dtype=bool)
    frame.drop(columns="town").mask(first_five_rows).to_csv("t.csv", index=False)
    facts = json.loads(run("reduce t.csv --gaps drop -o s.csv --json").out)
    assert facts["shape"] == [35, 5]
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
        ("reduce t.csv -o x.xls", "Cannot write a table as .xls"),
        ("reduce book.xlsx --sheet Other", "one of 'Sheet', 'Data'"),
        ("reduce cut.xlsx", "cut off"),
        ("apply m.npz few.csv", "no column 'e', which the model needs"),
        ("apply m.npz t.csv -o t.csv", "replace the input"),
        ("apply svd.npz t.csv", "not a TableModel"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(line, message, frame, save_workbook, run):
    frame.to_csv("t.csv", index=False)
    frame.assign(b=frame.b.mask(frame.index == 2, "<0.05")).to_csv("stray.csv", index=False)
    frame.drop(columns="e").to_csv("few.csv", index=False)
    save_workbook("book.xlsx")
    Path("cut.xlsx").write_bytes(Path("book.xlsx").read_bytes()[:3000])
    reduction = eckart.reduce(frame)
    reduction.save("m.npz")
    reduction.decomposition.save("svd.npz")

    before = {path: path.read_bytes() for path in Path().iterdir()}
    said = run(line, status=1).err
    assert message in said
    assert said.count("\n") == 1
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("command", ["denoise", "complete"])
def test_a_mended_table_keeps_its_labels_and_order(command, plant, run):
    planted = plant(60, 12, rank=2)
    given = planted.with_gaps(0.1, sigma=0.1)
    table = pd.DataFrame(given).fillna(-999).add_prefix("x")
    table.insert(0, "id", [f"{i:04}" for i in range(60)])
    table.insert(5, "site", "=1+2")
    table.to_csv("in.csv", index=False)

    run(f"{command} in.csv --missing -999 -o out.csv")
    mended = pd.read_csv("out.csv", dtype={"id": str})
    assert list(mended.columns) == list(table.columns)
    assert mended.id.tolist() == table.id.tolist()
    assert set(mended.site) == {"'=1+2"}

    values = mended.filter(like="x").to_numpy()
    assert planted.error(values) < 0.1
    unchanged = abs(values - given) < 1e-12
    if command == "complete":
        assert_array_equal(unchanged, ~np.isnan(given))
    else:
        assert unchanged.sum() == 0


@pytest.mark.parametrize("ending", [".npy", ".npz", ".csv", ".tsv.gz", ".parquet"])
def test_a_bare_matrix_comes_back_bare(ending, run):
    A = np.outer(np.arange(1.0, 11), [1, 2.5, 3, 4])
    np.save("in.npy", np.where(A == 40, np.nan, A))
    run(f"complete in.npy -o out{ending}")
    if ending == ".npz":
        assert_allclose(eckart.load("out.npz").reconstruct(), A)
    else:
        assert_allclose(eckart.read_matrix(f"out{ending}"), A)
