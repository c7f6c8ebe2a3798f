"""The topics of an index."""

from themes import TEXTS, THEMES

from eckart import DocumentIndex


def test_each_theme_is_a_topic():
    topics = DocumentIndex(3).fit(TEXTS[:150]).topics(3, 5)
    found = {frozenset(word for word, _ in topic.words) for topic in topics}
    assert found == {frozenset(theme.split()) for theme in THEMES}


def test_newsgroups_have_recognisable_topics(data):
    topics = DocumentIndex().fit(data / "text/mini_newsgroups.jsonl.xz").topics(16)
    found = [{word for word, _ in topic.words} for topic in topics]
    for words in ("god jesus bible", "encryption clipper key", "hockey team", "scsi drive"):
        assert any(set(words.split()) <= topic for topic in found)
