"""explain: its text, its files, and its page in a browser."""

import json
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_allclose
from pictures import HEART, scene
from PIL import Image

import eckart
from eckart._apps.explain import animation, geometry, polynomial
from eckart._apps.explain.subject import read_subject
from eckart._cli.main import main

FILMS = "1 1 1 0 0; 3 3 3 0 0; 4 4 4 0 0; 5 5 5 0 0; 0 2 0 4 4; 0 0 0 5 5; 0 1 0 2 2"
DEPENDENT = (np.arange(20).reshape(10, 2) ** 2 % 7) @ (np.arange(18).reshape(2, 9) % 4)
CASES = [
    ("3 0; 4 5", ["rotate by -45°", "6.7082 and 2.2361", "rotate by 71.57°", "to (3, 4)"]),
    ("1.8 1.2; 4.4 4.6", ["6.7082, 0.4472", "[ 1.5  1.5 ]", "[ 4.5  4.5 ]"]),
    (np.outer([1, -1, 2, 10], [1, 2, 3, 4]), ["the rank is 1", "of 16", "100.00%               8"]),
    ("3 1 4 1; 5 9 2 6; 5 3 5 8; 9 7 9 3", ["21.2314, 6.4324, 4.8818, 0.147"]),
    (
        HEART,
        ["4.7398, 1.4142, 1.4142, 0.7309, 0, 0", "rank is 4", "Σ (6 \u00d7 7)", "V (7 \u00d7 7)"],
    ),
    ("2 4; 1 3; 0 0; 0 0", ["λ² - 30λ + 4", "5.465, 0.366"]),
    (FILMS, ["12.481, 9.5086, 1.3456", "2           1.3456"]),
    (DEPENDENT, ["the rank is 2"]),
    ("0 1; 1 0", ["and reflect", "turned over"]),
    ("1 2; 2 4", ["5 and 0", "becomes a line"]),
    ("0 0; 0 0", ["becomes a point"]),
]


def number(page, name):
    return float(page.inner_text(f"#{name}").rstrip("%"))


@pytest.mark.parametrize(("A", "expected"), CASES)
def test_worked_examples(A, expected):
    text = " ".join(str(eckart.explain(A)).split("\n"))
    assert [figure for figure in expected if figure not in text] == []


@given(arrays.arrays(int, (2, 2), elements=st.integers(-9, 9)))
def test_the_three_moves_make_the_matrix(A):
    found = geometry.moves_of(A.astype(float))
    assert_allclose(found.at(3), A, atol=1e-9)
    assert_allclose([found.wide, abs(found.narrow)], eckart.svd(A).s, atol=1e-9)
    assert np.sign(found.narrow) == np.sign(A[0, 0] * A[1, 1] - A[0, 1] * A[1, 0])
    assert -90 <= found.first_angle < 90


@given(arrays.arrays(int, arrays.array_shapes(min_dims=2, max_dims=2), elements=st.integers(-9, 9)))
def test_the_polynomial_and_the_product(A):
    found = polynomial.characteristic(A / 3)
    assert found[1] == -Fraction(int((A**2).sum()), 9)
    assert_allclose(
        np.polyval(np.array(found, float), -1), np.linalg.det(-np.eye(A.shape[1]) - A.T @ A / 9)
    )
    product = eckart.explain(A).sections["hand"].steps[-1].matrices[0]
    assert product.cells == A.astype(str).tolist()


@pytest.mark.parametrize(
    "text", ["[[3, 0], [4, 5]]", "3,0;4,5;", "3 0\n4\t5\n", "[6/2 -0; 4.0 5e0]"]
)
def test_ways_of_typing(text):
    assert str(eckart.explain(text)) == str(eckart.explain([[3, 0], [4, 5]]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["1 2; 3"], "row 2 has 1 entries, and row 1 has 2"),
        (["1 two; 3 4"], "'two' in row 1, column 2"),
        (["1,5 2,5; 3 4"], "decimal marks"),
        (["1 nan; 3 4"], "is NaN"),
        (["1e99 1; 3 4"], "Scale the matrix"),
        (["absent.csv"], "no file"),
        (["1 " * 11, "--section", "hand"], "at most 10 rows and columns, and this is 1 x 11"),
        (["1 2 3", "-o", "a.gif"], "needs a 2 x 2 matrix"),
    ],
)
def test_bad_input(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["explain", *arguments]) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_files_in_and_out(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(animation, "FRAMES_PER_MOVE", 2)
    (tmp_path / "a.csv").write_text("x;y\n3;0\n4;5\n")
    for name in ("a.gif", "a.png"):
        assert main(["explain", "a.csv", "-o", name, "--json"]) == 0
        assert list(json.loads(capsys.readouterr().out)["sections"]) == [
            "geometry",
            "hand",
            "layers",
        ]
    with Image.open("a.gif") as gif:
        assert gif.n_frames == 7
    assert list(eckart.explain("a.png").sections) == ["layers"]


def test_geometry_follows_the_keyboard_and_the_engine(browser, tmp_path):
    eckart.explain("3 0; 4 5").save(tmp_path / "a.html")
    page = browser(tmp_path / "a.html", width=360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    rng = np.random.default_rng(0)
    for A in [
        *rng.integers(-3, 4, (10, 4)),
        [0, 1, 1, 0],
        [0, -2, 2, 0],
        [1, 0, 0, 3],
        [-1, 0, 0, -1],
        [3, 0, 4, 5],
    ]:
        for entry, value in zip(page.locator(".entries input").all(), A, strict=True):
            entry.fill(str(value))
        expected = geometry.moves_of(np.reshape(A, (2, 2)).astype(float)).captions[1:]
        assert page.inner_text("#moves").lower().splitlines() == expected
    page.press("#narrow", "Home")
    assert "becomes a line" in page.inner_text("#outcome")
    assert page.inner_text("#factors .matrix").split() == ["1.5", "1.5", "4.5", "4.5"]
    page.press("#time", "Home")
    page.press("#play", "Enter")
    page.wait_for_selector("#moves .now")


def test_sliders_follow_the_engine_for_every_example(browser, tmp_path):
    for i, (A, _) in enumerate(CASES[2:]):
        explanation = eckart.explain(A)
        explanation.save(tmp_path / f"{i}.html")
        page = browser(tmp_path / f"{i}.html", width=360)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.press("#rank", "ArrowRight")
        rank = int(page.input_value("#rank"))
        M = read_subject(A).matrix
        result = eckart.svd(M, rank)
        page.wait_for_selector(f"#sum[data-rank='{rank}']")
        assert number(page, "error") == pytest.approx(result.frobenius_error, abs=1e-4)
        assert number(page, "energy") == pytest.approx(100 * result.cumulative_energy[-1], abs=0.01)
        for name, part in (("sum", result.reconstruct()), ("rest", M - result.reconstruct())):
            assert_allclose(
                np.array(page.inner_text(f"#{name}").split(), float), part.ravel(), atol=0.006
            )
        if "projection" in explanation.sections:
            page.fill("#turn", "30")
            angle = math.atan2(*result.Vt[0, ::-1]) + math.radians(30)
            across = M @ [-math.sin(angle), math.cos(angle)]
            assert number(page, "squared") == pytest.approx(across @ across, abs=1e-4)
        page.close()


def test_a_photograph(browser, tmp_path):
    pixels = scene(1500, 2000) + np.random.default_rng(0).integers(0, 4, (1500, 2000, 3), np.uint8)
    eckart.explain(pixels).save(tmp_path / "a.html")
    assert (tmp_path / "a.html").stat().st_size < 5_000_000
    page = browser(tmp_path / "a.html")
    for rank in (200, 3):
        page.fill("#rank", str(rank))
        page.wait_for_selector(f"#sum[data-rank='{rank}']")
    results = [eckart.svd(pixels[..., c], 3) for c in range(3)]
    assert number(page, "error") == pytest.approx(
        math.hypot(*(r.frobenius_error for r in results)), 1e-4
    )
    drawn = page.evaluate(
        "[...document.querySelector('#sum canvas').getContext('2d')"
        ".getImageData(0, 250, 600, 1).data]"
    )
    expected = results[0].reconstruct()[750:753, :1800].reshape(3, 600, 3).mean(axis=(0, 2))
    assert_allclose(drawn[::4], expected.clip(0, 255), atol=1)


def test_in_a_notebook(browser, tmp_path):
    cells = "".join(eckart.explain(A)._repr_html_() for A in ("3 0; 4 5", "2 0; 0 1"))
    (tmp_path / "a.html").write_text(
        f"<meta charset=utf-8><link rel=icon href=data:,>{cells}", "utf-8"
    )
    frames = browser(tmp_path / "a.html").frames[1:]
    assert [frame.inner_text("#moves li") for frame in frames] == ["Rotate by -45°", "Rotate by 0°"]
