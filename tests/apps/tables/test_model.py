"""TableModel."""

import numpy as np
import pytest
from folders import SAVED
from numpy.linalg import norm
from numpy.testing import assert_allclose, assert_array_equal
from pickles import through_pickle

import eckart


def test_a_model_without_gaps_fills_them_in_new_rows(frame):
    reduction = eckart.reduce(frame)
    notes = []
    scores = reduction.model.apply(frame.assign(c=np.nan), note=notes.append)
    assert norm(scores - reduction.scores) < 0.2 * norm(scores)
    assert notes == ["Filled 40 missing cells (20% of all) in column 'c', from the model."]


def test_two_of_its_columns_cannot_match_one():
    model = eckart.reduce({"x": [1.5, 2, 4], "X": [3.5, 1, 1]}).model
    with pytest.raises(eckart.InputError, match="needs columns 'x', 'X', spelled exactly so"):
        model.apply({"x": [1.0]})


@pytest.mark.parametrize("varimax", [False, True])
def test_a_pickle_keeps_the_rotation_the_marks_and_the_filling(varimax, frame):
    frame.loc[3, "b"] = -999
    model = eckart.reduce(frame, varimax=varimax, missing=-999).model
    copy = through_pickle(model)
    assert copy.components == model.components
    assert_array_equal(copy.apply(frame), model.apply(frame))


def test_format_version_2_opens():
    model = eckart.load(SAVED / "table-model-2.npz")
    assert model.components == ["RC1", "RC2"]
    scores = model.apply({"z": [2.0, 2], "y": [-999.0, 3], "x": [1.0, 1]})
    assert_allclose(scores, [[-0.857, -0.2317], [-1.1556, -0.0312]], atol=1e-4)
