"""The plots, and the report that is made of them."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits

import eckart
from eckart import plot

X, Y = load_digits(return_X_y=True)
RESULT = eckart.svd(X, 10, center=True)
HOSTILE = [
    "</script><script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    "$x^$ & \\",
    "東京",
]


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.fixture(params=["decomposition", "estimator", "reduction"])
def result(request):
    if request.param == "estimator":
        return eckart.PCA(10).fit(X)
    return RESULT if request.param == "decomposition" else eckart.reduce(X, 10, scale=False)


def test_curves_show_the_values_and_the_rank(result, ax):
    assert plot.spectrum(result, rank=4, ax=ax) is ax
    assert_allclose(ax.lines[1].get_ydata(), RESULT.s[:4])
    ax = plot.cumulative_energy(result, ax=Figure().add_subplot())
    assert ax.texts[0].get_text() == f"rank 10: {RESULT.cumulative_energy[-1]:.1%}"


def test_scores_by_group(result, ax):
    plot.scores(result, Y, components=(0, 2), rows=X, ax=ax)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == list("0123456789")
    assert_allclose(ax.collections[3].get_offsets(), RESULT.scores[Y == 3][:, [0, 2]], atol=1e-8)


def test_loadings_and_arrows_name_the_heaviest_column(result, ax):
    names = [f"p{j}" for j in range(64)]
    plot.loadings(result, 1, columns=names, top=3, ax=ax)
    assert ax.get_yticklabels()[-1].get_text() == f"p{RESULT.Vt[1].argmax()}"
    other = plot.biplot(result, columns=names, rows=X, ax=Figure().add_subplot())
    assert f"p{np.hypot(*RESULT.Vt[:2]).argmax()}" in [text.get_text() for text in other.texts]


def test_rows_drawn_back(result, ax):
    sheet = plot.reconstructions(result, X[:3], ranks=[2, 10], ax=ax).images[0].get_array()
    assert sheet.shape == (26, 26)
    assert_allclose(sheet[:8, 9:17].ravel(), X[1] / 16)
    assert_allclose(sheet[18:, :8].ravel(), (RESULT.reconstruct()[0] / 16).clip(0, 1), atol=1e-8)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda ax: plot.scores(eckart.PCA(2).fit(X), ax=ax), "rows=X"),
        (lambda ax: plot.scores(RESULT, Y[:5], ax=ax), "5 entries, but 1797"),
        (lambda ax: plot.loadings(RESULT, 10, ax=ax), "beyond rank 10"),
        (lambda ax: plot.reconstructions(RESULT, X, (9, 9), ax=ax), "not images of shape"),
        (lambda ax: plot.spectrum([3, 2, 1], ax=ax), "Cannot plot a list"),
    ],
)
def test_bad_input(draw, message, ax):
    with pytest.raises(eckart.InputError, match=message):
        draw(ax)


def test_the_report_in_a_browser(browser, tmp_path):
    table = pd.DataFrame(X[:40, 18:22], columns=HOSTILE)
    table["name"] = [f"{HOSTILE[i % 4]} {i}" for i in range(40)]
    table["kind"] = ["_a", HOSTILE[0]] * 20
    table.to_csv(path := tmp_path / "<b>.csv", index=False)
    eckart.reduce(path, 3, target="kind").save_report(tmp_path / "report.html")
    assert str(tmp_path) not in (tmp_path / "report.html").read_text("utf-8")

    page = browser(tmp_path / "report.html", width=380)
    assert (page.inner_text("h1"), page.locator("script").count()) == ("<b>.csv", 1)
    assert page.evaluate("document.documentElement.scrollWidth") == 380
    assert all(name in page.inner_text("main") for name in HOSTILE)
    assert "_a" in page.locator("#scores").text_content()
    page.locator("#scores").scroll_into_view_if_needed()
    page.wait_for_timeout(100)  # scrolling hides the name
    drawn = page.locator("#scores [id^=PathCollection] use").first.bounding_box()
    page.mouse.move(drawn["x"] + drawn["width"] / 2, drawn["y"] + drawn["height"] / 2)
    assert page.inner_text("#tip") == f"{HOSTILE[1]} 1 · {HOSTILE[0]}"


@pytest.mark.parametrize(("rows", "rank"), [(3, 1), (9000, 2)])
def test_a_report_stays_small_at_any_size(rows, rank, tmp_path):
    A = np.random.default_rng(0).normal(size=(rows, 3))
    A[-1] = 30, -30, 30
    eckart.reduce(A, rank).save_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert f"<title>row {rows}</title>" in page
    assert len(page) < 1_500_000
