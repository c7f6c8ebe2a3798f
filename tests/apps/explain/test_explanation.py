"""An explanation as a whole: as text, and in a notebook."""

import pytest
from explained import CASES

import eckart


@pytest.mark.parametrize(("A", "expected"), CASES)
def test_worked_examples(A, expected):
    text = " ".join(str(eckart.explain(A)).split("\n"))
    assert [figure for figure in expected if figure not in text] == []


def test_in_a_notebook(browser, tmp_path):
    cells = "".join(eckart.explain(A)._repr_html_() for A in ("3 0; 4 5", "2 0; 0 1"))
    (tmp_path / "a.html").write_text(
        f"<meta charset=utf-8><link rel=icon href=data:,>{cells}", "utf-8"
    )
    frames = browser(tmp_path / "a.html").frames[1:]
    assert [frame.inner_text("#moves li") for frame in frames] == ["Rotate by -45°", "Rotate by 0°"]
