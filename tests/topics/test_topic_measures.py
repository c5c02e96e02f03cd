from itertools import combinations

import numpy as np
import planted
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ntsg
from ntsg.arrays import offsets_of
from ntsg.topics.coherence import Coherence
from ntsg.topics.constants import COHERENCE_SMOOTHING, COHERENCE_WINDOW

TOP_WORDS = np.array([[0, 1, 2], [4, 2, 3]])


def npmi_by_definition(texts, first, second):
    windows = [
        set(text[start : start + COHERENCE_WINDOW])
        for text in filter(None, texts)
        for start in range(max(len(text) - COHERENCE_WINDOW + 1, 1))
    ]
    joint, a, b = (
        np.mean([words <= window for window in windows])
        for words in ({first, second}, {first}, {second})
    )
    return (
        np.log((joint + COHERENCE_SMOOTHING) / (a * b)) / abs(np.log(joint + COHERENCE_SMOOTHING))
        if a * b
        else -1
    )


@given(st.lists(st.lists(st.integers(-1, 9), max_size=40), max_size=5).filter(any))
def test_coherence_counts_every_window_once(texts):
    coherence, ids = Coherence(TOP_WORDS, 10), np.concatenate(texts).astype(np.int32)
    found = coherence.scores(coherence.count(ids, offsets_of(list(map(len, texts)))))
    expected = [
        np.mean([npmi_by_definition(texts, *pair) for pair in combinations(words, 2)])
        for words in TOP_WORDS.tolist()
    ]
    assert found == pytest.approx(expected, abs=1e-5)


def test_shuffling_the_words_takes_the_coherence_away(model, texts):
    words = np.random.default_rng(0).permutation(" ".join(texts).split())
    assert model.coherence(texts).min() > 0.2
    assert np.abs(model.coherence(words.reshape(-1, 60).tolist())).max() < 0.1


def test_held_out_perplexity_finds_the_planted_number_of_topics(texts):
    held_out = planted.documents(200, seed=1)
    quick = {"dim": 8, "epochs": 1, "threads": 1, "progress": False}
    found = [ntsg.train(texts, topics=count, **quick).perplexity(held_out) for count in (2, 4, 32)]
    assert found[0] > found[1] < found[2]
    assert found[1] == pytest.approx(planted.WORDS_PER_THEME, rel=0.1)


def test_topic_shares_follow_the_words_however_long_the_text(model):
    river, music = (" ".join(planted.theme_words(theme)) + " " for theme in ("river", "music"))
    texts = ["", river, "the zebra", music, "", river * 30 + "the " * 900 + music * 10, None]
    shares = model.document_topics(texts)
    assert shares.sum(axis=1) == pytest.approx([0, 1, 0, 1, 0, 1, 0])
    main = shares[[1, 3]].argmax(axis=1)
    assert shares[5, main] == pytest.approx([0.75, 0.25], abs=0.02)
    assert model.document_topics([]).shape == (0, 4)


def test_what_cannot_be_measured_is_refused(model, texts):
    with pytest.raises(ValueError, match="too few words"):
        model.perplexity(["the zebra of a quagga"])
    with pytest.raises(ValueError, match="two words"):
        model.coherence(texts, topn=1)
