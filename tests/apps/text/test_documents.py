"""`DocumentIndex`: searching, adding documents and saved files."""

import pytest
from folders import SAVED
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from themes import TEXTS

import eckart
from eckart import DocumentIndex


def test_search_finds_texts_without_the_word(index):
    found = index.search("Petrol?", 100)
    assert {position % 3 for position, _ in found} == {0}
    assert "petrol" in TEXTS[found[0][0]]
    assert "petrol" not in TEXTS[found[-1][0]]
    assert (index.search("boat"), index.unknown("a car")) == ([], ["a"])
    similar = [position for position, _ in index.similar(1, 50)]
    assert [position % 3 for position in similar] == [1] * 50
    assert 1 not in similar
    assert_allclose(index.transform(TEXTS), index.vectors, atol=1e-4)


def test_adding_documents():
    index = DocumentIndex(4).fit(TEXTS).add({"new": "a zeppelin on the road", 5: "!"}).add(["moon"])
    assert index.ids[-3:] == ["new", "5 (2)", 302]
    assert index.search("zeppelin", 1)[0][0] == "new"
    assert index.similar("new", 1)[0][0] % 3 == 0
    assert index.snippet("new") == "a zeppelin on the road"


@given(
    st.lists(st.text("ab c", max_size=6), min_size=1, max_size=5).filter(
        lambda t: "".join(t).strip()
    )
)
def test_any_tiny_collection_finds_its_own_texts(texts):
    index = DocumentIndex().fit(texts)
    for text in filter(str.strip, texts):
        position, score = index.search(text, 1)[0]
        assert score == pytest.approx(1, abs=1e-3) or set(text.split()) & set(
            texts[position].split()
        )
    listed = {word for topic in index.topics() for word, _ in topic.words}
    assert set() < listed <= set(" ".join(texts).split())


def test_a_tokeniser_of_ones_own_is_needed_again(tmp_path):
    model = DocumentIndex(3, tokenizer=str.split).fit(TEXTS)
    model.save(tmp_path / "m.npz")
    with pytest.raises(eckart.InputError, match="tokenizer="):
        eckart.load(tmp_path / "m.npz")
    loaded = eckart.load(tmp_path / "m.npz", tokenizer=str.split)
    assert loaded.similar("The car") == model.similar("The car")
    assert loaded.unknown("The the car") == ["the"]


def test_format_version_2_opens():
    index = eckart.load(SAVED / "documents-2.npz")
    afresh = DocumentIndex(language="none").fit(map(index.snippet, index.ids))
    for query in "moon", "星", "flour oven":
        assert dict(index.search(query, 2)) == pytest.approx(
            dict(afresh.search(query, 2)), abs=0.02
        )
    assert index.snippet(2) == "The star 星 moon 星, of course."


def test_format_version_3_opens():
    index = eckart.load(SAVED / "documents-3.npz")
    assert index.search("planet", 1)[0][0] == "long"
    assert index.snippet("long", "planet").endswith("And then the **planets**.")
