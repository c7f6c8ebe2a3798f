"""`WordVectors`: neighbours, analogies and saved files."""

import numpy as np
import pytest
from folders import SAVED
from themes import TEXTS, THEMES

import eckart
from eckart import WordVectors


@pytest.mark.parametrize("context", ["window", "document"])
def test_words_of_a_theme_are_neighbours(context):
    model = WordVectors(3, context=context).fit(iter(TEXTS))
    for theme in map(str.split, THEMES):
        assert {word for word, _ in model.similar(theme[0], 4)} == set(theme[1:])
    assert ("CRE\u0300ME" in model, "boat" in model, 7 in model) == (True, False, False)
    assert np.linalg.norm(model["car"]) == pytest.approx(1)


def test_analogies_and_their_evaluation(tmp_path):
    people = {"man": "he work", "woman": "she work", "king": "he crown", "queen": "she crown"}
    model = WordVectors(8, 1).fit(
        [f"{word} {c}" for word, cs in people.items() for c in cs.split()] * 9
    )
    assert model.analogy("man", "king", "woman", 1)[0][0] == "queen"
    (path := tmp_path / "test").write_text(": people\nMan King Woman Queen\nman boy woman girl\n")
    assert model.evaluate(path) == ("accuracy", 1, 1, 2)
    path.write_text("Word 1;Word 2;Mean\nman;man;9,5\nman;king;5\nman;queen;1\n")
    assert model.evaluate(path) == ("spearman", pytest.approx(1), 3, 3)


def test_a_tokeniser_of_ones_own_is_needed_again(tmp_path):
    model = WordVectors(3, tokenizer=str.split).fit(TEXTS)
    model.save(tmp_path / "m.npz")
    with pytest.raises(eckart.InputError, match="tokenizer="):
        eckart.load(tmp_path / "m.npz")
    loaded = eckart.load(tmp_path / "m.npz", tokenizer=str.split)
    assert loaded.similar("The") == model.similar("The")
    assert "The" in loaded
    assert "the" not in loaded


def test_format_version_2_opens():
    found = eckart.load(SAVED / "words-2.npz").similar("oven", 5)
    assert {word for word, _ in found[:4]} == {"bread", "flour", "yeast", "crème"}
    assert found[4] == ("the", pytest.approx(0.4299, abs=1e-4))
