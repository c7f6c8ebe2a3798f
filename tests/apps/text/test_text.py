"""Word vectors, search, and reading text."""

import csv
import gzip
import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from folders import SAVED
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import eckart
from eckart import DocumentIndex, WordVectors
from eckart._apps.text import counts, tokens
from eckart._cli.main import main

THEMES = [
    "car engine wheel road petrol",
    "bread flour oven yeast crème",
    "star planet orbit moon 星",
]


def corpus(count=300):
    """Text i is on theme i % 3."""
    rng = np.random.default_rng(0)
    return [
        "The " + " ".join(rng.choice(THEMES[i % 3].split(), 4)) + ", of course."
        for i in range(count)
    ]


TEXTS = corpus()
INDEX, WORDS = DocumentIndex(4).fit(TEXTS), WordVectors(4).fit(TEXTS)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("t.txt").write_text("\n".join(TEXTS), "utf-8")
    INDEX.save("i.npz")
    WORDS.save("w.npz")

    def run(line, status=0):
        assert main(line.split()) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out) if "--json" in line else out

    return run


def test_the_tokeniser():
    found = tokens.tokenize("Straße, CAFE\u0301-crème's Ωμέγα हिन्दी 東京 ﬁn co\u00adop B52_x")
    assert " ".join(found) == "strasse café crème s ωμέγα हिन्दी 東 京 fin coop b52 x"


@given(
    st.lists(
        st.text(st.sampled_from("aB é東\n.\0") | st.characters(), max_size=12),
        min_size=1,
        max_size=8,
    )
)
def test_batches_hold_each_texts_words(monkeypatch, texts):
    monkeypatch.setattr(tokens, "BATCH_CHARACTERS", 60)
    monkeypatch.setattr(tokens, "MIN_ARROW_CHARACTERS", 0)
    vocabulary = tokens.Vocabulary(None)
    parts = [
        part for b in vocabulary.learn(texts) for part in np.split(b.words, b.lengths.cumsum()[:-1])
    ]
    words = list(vocabulary.index)
    assert [[words[i] for i in part] for part in parts] == list(map(tokens.tokenize, texts))


@given(st.lists(st.lists(st.integers(0, 4), max_size=9), min_size=1, max_size=5), st.integers(1, 8))
def test_counts_equal_a_plain_loop(texts, window):
    batch = tokens.Batch(
        np.array([w for t in texts for w in t], np.int32), np.array(list(map(len, texts)))
    )
    pairs = np.zeros((5, 5))
    for text in texts:
        for i, j in zip(*np.triu_indices(len(text), 1), strict=True):
            pairs[min(text[i], text[j]), max(text[i], text[j])] += max(window + 1 - (j - i), 0)
    assert_array_equal(
        counts.add_up([counts.count_pairs(batch, 5, window)] * 3).toarray(), 3 * pairs
    )
    assert_array_equal(
        counts.count_by_document(batch, 5).toarray(),
        [[Counter(t)[w] for w in range(5)] for t in texts],
    )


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


def test_search_finds_texts_without_the_word():
    found = INDEX.search("Petrol?", 100)
    assert {position % 3 for position, _ in found} == {0}
    assert "petrol" in TEXTS[found[0][0]]
    assert "petrol" not in TEXTS[found[-1][0]]
    assert (INDEX.search("boat"), INDEX.unknown("a car")) == ([], ["a"])
    assert all(position % 3 == 1 != position for position, _ in INDEX.similar(1, 50))
    assert {
        frozenset(w for w, _ in t.words) for t in DocumentIndex(3).fit(TEXTS[:150]).topics(3, 5)
    } == {frozenset(t.split()) for t in THEMES}
    assert_allclose(INDEX.transform(TEXTS), INDEX.vectors, atol=1e-4)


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
    assert index.topics()


def write_csv(path):
    with path.open("w", newline="", encoding="cp1252", errors="replace") as file:
        csv.writer(file, delimiter=";").writerows([["Year", "Review"], *enumerate(TEXTS)])


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.txt", lambda p: p.write_text("\r\n".join(TEXTS), "utf-16")),
        (
            "a",
            lambda p: p.write_text("\n \n\n".join(t.replace(", ", ",\n") for t in TEXTS), "utf-8"),
        ),
        ("a.txt.gz", lambda p: p.write_bytes(gzip.compress("\n".join(TEXTS).encode()))),
        (
            "a.JSONL",
            lambda p: p.write_text("\n".join(json.dumps({"n": 1, "Text": t}) for t in TEXTS)),
        ),
        ("a.csv", write_csv),
        ("one.csv", lambda p: p.write_text("text\n" + "".join(f'"{t}"\n' for t in TEXTS), "utf-8")),
    ],
)
def test_forms_of_one_corpus(name, write, tmp_path, monkeypatch):
    monkeypatch.setattr("eckart._apps.text.corpus.PIECE", 3000)
    write(tmp_path / name)
    index = DocumentIndex(4).fit(tmp_path / name)
    assert [index.snippet(i).replace("?", "星") for i in index.ids] == TEXTS


def test_a_folder(tmp_path):
    (tmp_path / "sub").mkdir()
    for name, text in {"a.txt": "car\nroad", "sub/b.md": "moon", ".env": "secret"}.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "c.png").write_bytes(bytes(range(256)) * 9)
    index = DocumentIndex().fit(tmp_path)
    assert (index.ids, len(index.notes)) == (["a.txt", "sub/b.md"], 1)
    assert DocumentIndex().fit(tmp_path, split="line").ids[:2] == ["a.txt:1", "a.txt:2"]


def test_a_tokeniser_of_ones_own_is_needed_again(tmp_path):
    for model in (WordVectors(3, tokenizer=str.split), DocumentIndex(3, tokenizer=str.split)):
        model.fit(TEXTS).save(tmp_path / "m.npz")
        with pytest.raises(eckart.InputError, match="tokenizer="):
            eckart.load(tmp_path / "m.npz")
        loaded = eckart.load(tmp_path / "m.npz", tokenizer=str.split)
        assert loaded.similar("The car" if hasattr(model, "ids") else "The") == model.similar(
            "The car" if hasattr(model, "ids") else "The"
        )


def test_format_version_2_opens():
    saved = SAVED
    assert eckart.load(saved / "words-2.npz").similar("oven", 1)[0][0] in THEMES[1]
    assert "moon" in (index := eckart.load(saved / "documents-2.npz")).snippet(
        index.search("moon")[0][0]
    )


def test_commands(run):
    assert run("words fit t.txt --rank 4 -o x.npz --json")["words"] == 18
    assert (
        run("words similar x.npz oven -n 1 --map m.png --json")["similar"][0]["word"] in THEMES[1]
    )
    assert len(run("words analogy x.npz car road bread").splitlines()) == 11
    run("words export x.npz -o v.txt")
    run("words export x.npz -o v.bin")
    assert_allclose(
        np.loadtxt("v.txt", skiprows=1, usecols=range(1, 5), encoding="utf-8"),
        WORDS.vectors,
        atol=1e-7,
    )
    assert Path("v.bin").read_bytes().startswith(b"18 4\nthe " + WORDS["the"].tobytes() + b"\n")
    run("documents fit t.txt --rank 4 -o y.npz --vectors v.npy")
    assert_array_equal(np.load("v.npy"), INDEX.vectors)
    assert run("documents add y.npz t.txt -o z.npz --json")["documents"] == 600
    assert "yeast" in run("documents search z.npz yeast -n 1 --json")["results"][0]["snippet"]
    assert run("documents similar y.npz 2 --json")["results"][0]["document"] % 3 == 2
    assert len(run("documents topics y.npz --rank 3").splitlines()) == 3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("words similar w.npz engin", "Did you mean 'engine'?"),
        ("words fit t.txt -o x.npz", "too small for dim=100: 18 words"),
        ("words fit empty.txt -o x.npz", "corpus is empty"),
        ("words evaluate w.npz t.txt", "two words and a rating"),
        ("words similar i.npz car", "not a WordVectors"),
        ("documents fit empty.txt -o x.npz", "corpus is empty"),
        ("documents fit t.txt --rank 50 -o x.npz", "dim up to 18"),
        ("documents fit bad.jsonl -o x.npz", "Line 2 is not JSON"),
        ("documents fit t.txt -o t.txt", "replace the input"),
        ("documents fit nowhere -o x.npz", "No such file"),
        (
            "documents search i.npz planit",
            "no known word. No document has 'planit'. Did you mean 'planet'?",
        ),
        ("documents similar i.npz 900", "no document '900'"),
    ],
)
def test_bad_input(line, message, run):
    Path("empty.txt").write_text("\n")
    Path("bad.jsonl").write_text('{"text": "a"}\n{"text": ')
    assert message in run(line, status=1)


def test_newsgroups_have_recognisable_topics(data):
    topics = DocumentIndex().fit(data / "text/mini_newsgroups.jsonl.xz").topics(16)
    found = [{word for word, _ in topic.words} for topic in topics]
    for words in ("god jesus bible", "encryption clipper key", "hockey team", "scsi drive"):
        assert any(set(words.split()) <= topic for topic in found)
