"""A file of categories alone, without a number in it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import eckart

RNG = np.random.default_rng(0)
MOOD = RNG.normal(size=200)
ANSWERS = pd.DataFrame(
    {
        drink: np.array(["no", "unsure", "yes"])[np.digitize(MOOD + RNG.normal(size=200), [-1, 1])]
        for drink in ("tea", "coffee", "milk", "juice")
    }
)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.csv", lambda path: ANSWERS.to_csv(path, index=False)),
        ("a.csv", lambda path: ANSWERS.to_csv(path, index=False, sep=";")),
        ("a.csv", lambda path: ANSWERS.to_csv(path, index=False, header=False)),
        ("a.csv", lambda path: path.write_text("Our survey\n\n" + ANSWERS.to_csv(index=False))),
        ("a.xlsx", lambda path: ANSWERS.to_excel(path, index=False)),
    ],
)
def test_it_is_analysed_as_its_frame_is(name, write, tmp_path):
    write(tmp_path / name)
    result = eckart.reduce(tmp_path / name, rank=2)
    assert len(result.scores) == 200
    assert_allclose(result.eigenvalues, eckart.reduce(ANSWERS, rank=2).eigenvalues)
    assert_allclose(result.model.apply(tmp_path / name), result.scores, atol=1e-9)


def test_an_accent_is_the_same_however_it_is_encoded():
    spelt = ANSWERS.replace("yes", "s\u00ed")
    spelt.iloc[:50] = ANSWERS[:50].replace("yes", "si\u0301")
    assert_allclose(eckart.reduce(spelt).eigenvalues, eckart.reduce(ANSWERS).eigenvalues)
