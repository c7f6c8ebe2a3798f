"""Living collections: removing, replacing, and keeping up with a folder."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from themes import TEXTS

import eckart
from eckart import DocumentIndex, InputError


def test_a_removed_document_leaves_no_trace(tmp_path):
    index = DocumentIndex().fit([*TEXTS, "swordfish opens the car"]).remove([300, 7])
    assert index.unknown("swordfish") == ["swordfish"]
    assert index.add(["new"]).ids[-3:] == [298, 299, 300]
    index.save(tmp_path / "index.npz")
    with np.load(tmp_path / "index.npz") as arrays:
        assert not any(b"swordfish" in arrays[key].tobytes() for key in arrays)
    assert eckart.load(tmp_path / "index.npz").search("moon") == index.search("moon")


def test_a_refused_change_changes_nothing():
    index = DocumentIndex().fit(TEXTS).remove(7)
    for change, message in (
        (lambda: index.remove([1, 7]), "no document 7"),
        (lambda: index.snippet(7), "no document 7"),
        (lambda: pickle.loads(pickle.dumps(index)).similar(7), "no document 7"),
        (lambda: index.remove(index.ids), "leave no document"),
        (lambda: index.replace({1: "a", "x": "b"}), "no document 'x'"),
        (lambda: index.replace(["a"]), "mapping"),
        (lambda: index.sync([]), "empty"),
    ):
        with pytest.raises(InputError, match=message):
            change()
    assert (len(index), index.snippet(1)) == (299, TEXTS[1])


def test_a_replaced_document_is_found_by_its_new_words_alone():
    index = DocumentIndex().fit([*TEXTS, "zeppelin"]).replace({300: "hangar " * 900})
    assert index.search("zeppelin") == []
    assert index.search("hangar", 1)[0][0] == 300
    assert pickle.loads(pickle.dumps(index)).search("hangar") == index.search("hangar")


FOLDERS = st.dictionaries(
    st.sampled_from("abcdef"),
    st.sampled_from(["car", "car road", "moon", "oven car", "star " * 900]),
    min_size=1,
)


@settings(max_examples=50)
@given(before=FOLDERS, changes=FOLDERS, gone=st.sets(st.sampled_from("abcdef")))
def test_a_synced_index_holds_what_its_source_does(before, changes, gone):
    after = {name: text for name, text in before.items() if name not in gone} | changes
    index = DocumentIndex().fit(before).sync(after)
    assert sorted(index.ids) == sorted(after)
    assert len(index.vectors) == len(after)
    for word in "car", "road", "moon", "star":
        found = {name for name, score in index.search(word) if score > 0.1}
        assert found == {name for name, text in after.items() if word in text}


def test_the_commands_keep_up_with_a_folder(run, tmp_path):
    folder = tmp_path / "notes"
    folder.mkdir()
    for number, text in enumerate(TEXTS[:9]):
        (folder / f"{number}.txt").write_text(text, "utf-8")
    run("documents fit notes -o a.npz --language english")
    (folder / "0.txt").unlink()
    (folder / "1.txt").write_text("Two zeppelins.")
    assert run("documents sync a.npz notes -o b.npz --json")["documents"] == 8
    [best] = run("documents search b.npz zeppelin -n 1 --json")["results"]
    assert (best["document"], best["snippet"]) == ("1.txt", "Two **zeppelins**.")
    assert run("documents remove b.npz 1.txt 2.txt -o c.npz --json")["documents"] == 6
