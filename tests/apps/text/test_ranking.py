"""How search ranks: stems, known pages, long documents and large collections."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from themes import TEXTS

from eckart import DocumentIndex, InputError


def first(index, query):
    return index.search(query, 1)[0][0]


@pytest.mark.parametrize(
    ("language", "filler", "text", "query"),
    [
        ("English", "it is not in the {} and the", "one of the connections", "connected"),
        ("German", "das ist nicht in der {} und die", "mit den Häusern", "Haus"),
        ("French", "ce que nous avons dans le {} et les", "pour les chevaux", "cheval"),
        ("Spanish", "los que hay en el {} y las", "con las canciones", "canción"),
        ("Russian", "это не в {} и на", "над книгами", "книга"),
    ],
)
def test_a_word_finds_its_forms_in_the_collections_language(language, filler, text, query):
    texts = [*(filler.format(f"x{i}") for i in range(20)), text]
    index = DocumentIndex().fit(texts)
    assert index.notes == [f"Matched words by their {language} stems."]
    assert first(index, query) == 20
    assert DocumentIndex(language="none").fit(texts).search(query) == []


def test_a_language_can_be_given_where_nothing_shows_it():
    texts = ["red shoes", "blue coats"]
    assert DocumentIndex().fit(texts).unknown("shoe") == ["shoe"]
    assert first(DocumentIndex(language="en").fit(texts), "shoe") == 0
    with pytest.raises(InputError, match="Did you mean 'german'"):
        DocumentIndex(language="germen")


@pytest.mark.parametrize("query", ["E4012", "e4012 engine", "to be or not to be"])
def test_a_known_page_comes_first(query):
    page = "The bread failed with E4012. To be or not to be."
    assert first(DocumentIndex().fit([*TEXTS, page]), query) == 300


def test_a_title_counts_for_more_than_a_mention():
    index = DocumentIndex().fit(
        [*TEXTS, "Notes\n\nzeppelin road car", "Zeppelin\n\nnotes road car"]
    )
    assert first(index, "zeppelin") == 301


def test_a_long_document_is_ranked_and_shown_by_its_best_passage():
    filler = " ".join(TEXTS[1::3])
    apart = f"zeppelin {filler} hangar {filler} mast"
    together = f"{filler} The zeppelins left their hangar, by the mast. {filler}"
    index = DocumentIndex().fit([*TEXTS, apart, together])
    assert first(index, "zeppelin hangar mast") == 301
    snippet = index.snippet(301, "the zeppelin hangar mast", marks=("<", ">"))
    assert "The <zeppelins> left their <hangar>, by the <mast>." in snippet
    assert len(index.vectors) == 302


@settings(max_examples=40)
@given(st.lists(st.sampled_from(["car", "Moon,", "(oven)", "星", "x" * 90, "\n\n"]), max_size=400))
def test_a_snippet_is_a_stretch_of_the_text(words):
    text = " ".join(["car", *words])
    index = DocumentIndex().fit([text, "moon oven"])
    snippet = index.snippet(0, "moon 星", marks=("<", ">")).strip("…")
    plain = snippet.replace("<", "").replace(">", "")
    assert plain in " ".join(text.split())
    assert len(plain) <= 160
    assert ("<" in snippet) == ("Moon" in text or "星" in text)


def test_a_large_collection_gives_the_same_answers_from_fewer_candidates(index, monkeypatch):
    queries = ["the petrol", "moon orbit star planet of course", "the"]
    whole = [index.search(query) for query in queries]
    monkeypatch.setattr("eckart._apps.text.searcher.LARGE", 100)
    monkeypatch.setattr("eckart._apps.text.searcher.REORDERED", 40)
    for query, expected in zip(queries, whole, strict=True):
        scores = [score for _, score in index.search(query)]
        assert np.allclose(scores, [score for _, score in expected], atol=0.03)
    assert len(index.search("petrol", 300)) == 300


def test_neighbouring_characters_are_marked_as_one_word():
    index = DocumentIndex().fit(["我喜欢吃苹果和香蕉", "明天会下雨"])
    assert index.snippet(0, "苹果") == "我喜欢吃**苹果**和香蕉"
