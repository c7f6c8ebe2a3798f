"""Splitting texts into words, and numbering the words."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from eckart._apps.text import tokens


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
