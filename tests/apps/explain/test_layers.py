"""The sliders of the page, which must show what the engine finds."""

import math

import numpy as np
import pytest
from explained import CASES
from numpy.testing import assert_allclose
from pictures import scene

import eckart
from eckart._apps.explain.subject import read_subject


def number(page, name):
    return float(page.inner_text(f"#{name}").rstrip("%"))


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
