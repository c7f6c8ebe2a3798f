"""The programs in the manual run, and give what their pages lead a reader to expect."""

import re

import numpy as np
import pytest
from folders import ROOT
from numpy.testing import assert_allclose

import eckart

PAGES = {page.name: page for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a page's Python blocks as one program, and returns its variables."""
    monkeypatch.chdir(tmp_path)

    def run_page(name):
        variables = {}
        exec(program_of(name), variables)
        return variables

    return run_page


def program_of(name):
    return "\n".join(re.findall(r"```python\n(.*?)```", PAGES[name].read_text("utf-8"), re.S))


def relative_distance(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def test_every_page_with_a_program_has_a_test():
    for name in PAGES:
        test_name = "test_" + name.removesuffix(".md").replace("-", "_").lower()
        assert bool(program_of(name)) == (test_name in globals()), name


def test_readme(run):
    page = run("README.md")
    assert_allclose(page["s"], np.linalg.svdvals(page["A"])[:10], rtol=1e-4)
    energy = page["result"].cumulative_energy
    assert energy[-2] < 0.5 <= energy[-1]


def test_svd(run):
    page = run("svd.md")
    assert_allclose(page["scores"], page["result"].scores[:10], atol=1e-10)
    assert_allclose(page["rows"], page["result"].reconstruct()[:10], atol=1e-10)


def test_linalg(run):
    page = run("linalg.md")
    assert_allclose(page["U"] * page["S"][:, None] @ page["Vh"], page["stack"], atol=1e-13)
    assert_allclose(page["smallest"], 2 * np.sin(np.pi * np.arange(1, 4) / 10_000))


def test_scale(run):
    page = run("scale.md")
    result = page["result"]
    distance = np.linalg.norm(page["A"] - result.reconstruct())
    assert distance <= result.info.error_bound <= 1.01 * distance
    assert eckart.load("factors.npz").U.shape == (50_000, 10)


def test_scikit_learn(run):
    page = run("scikit-learn.md")
    assert page["scores"].shape == (1797, 16)
    assert eckart.load("pca.npz").n_components_ == 21  # as scikit-learn's PCA(0.9) on the digits


def test_tables(run):
    page = run("tables.md")
    assert_allclose(page["scores"], page["reduction"].scores[:5], atol=1e-10)
    assert relative_distance(page["denoised"], page["clean"]) < 0.1  # the noise is 0.35
    assert relative_distance(page["filled"], page["clean"]) < 1e-3


def test_analyses(run):
    page = run("analyses.md")
    assert page["found"].contributions["PC1"].sum() == pytest.approx(100)
    assert page["lower"].loc["flavanoids", "PC1"] > 0.8
    assert page["alarms"].flagged.tolist() == [False, True]


def test_cells(run):
    pytest.importorskip("anndata")
    assert run("cells.md")["adata"].obsm["X_pca"].shape == (500, 20)


def test_images(run):
    page = run("images.md")
    pixels = page["pixels"]
    assert len(page["data"]) < pixels.size / 8
    assert np.sqrt(np.mean((page["clean"] - pixels) ** 2)) < 12  # the noise is 25


def test_ratings(run):
    run("ratings.md")
    [[(film, _)]] = eckart.load("model.npz").recommend(["ann"], n=1)
    assert film == "Serenity"


def test_text(run):
    found = run("text.md")["index"].search("car", n=1)
    assert [document for document, _ in found] == [0]


def test_explain(run, capsys):
    run("explain.md")
    assert "5.465" in capsys.readouterr().out  # the larger singular value
