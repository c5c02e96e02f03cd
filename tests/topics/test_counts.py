"""Counts of words in topics, which must be right however far they outgrow 16 bits."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ntsg
from ntsg.backends import available_backends
from ntsg.runtime import Runtime
from ntsg.settings import Settings
from ntsg.topics import counts as module
from ntsg.topics.constants import MAX_COUNTED_TOKENS
from ntsg.topics.counts import SamplerCounts, count_tags
from ntsg.topics.model import WordTopicEntries


def runtime_of(backend="auto", threads=1):
    return Runtime.of(Settings(backend=backend, threads=threads, progress=False))


def tagged(runs):
    """Tokens and tags in random order, from rows of a word, a topic and a count."""
    runs = np.array(runs).reshape(-1, 3)
    order = np.random.default_rng(0).permutation(runs[:, 2].sum())
    words, topics = runs[:, :2].repeat(runs[:, 2], axis=0)[order].T
    return words.astype(np.int32), topics.astype(np.uint16)


@pytest.mark.parametrize("backend", available_backends())
@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(
            st.integers(0, 6), st.integers(0, 3), st.sampled_from([1, 9, 65_535, 65_536, 140_000])
        ),
        min_size=1,
        max_size=5,
    )
)
def test_counts_are_exact_on_several_threads(backend, runs):
    expected = Counter()
    for word, topic, count in runs:
        expected[word, topic] += count * (topic < 3)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "TOKENS_AT_ONCE", 20_000)
        patch.setattr(module, "CELLS_AT_ONCE", 32)
        found = count_tags(*tagged(runs), 7, 3, runtime_of(backend, threads=3))
    assert np.transpose(found).tolist() == sorted([*cell, n] for cell, n in (+expected).items())


def test_a_very_common_word_keeps_its_proportions_and_the_others_their_counts():
    runs = [(0, 0, 9), (1, 0, 300_000), (1, 1, 100_000), (2, 1, 40_000), (3, 0, 5)]
    earlier = WordTopicEntries(np.array([1, 2]), np.array([2, 1]), np.array([200_000.0, 40_000.0]))
    counts = SamplerCounts(*tagged(runs), 4, 3, runtime_of(), earlier)
    assert counts.table[[0, 3], 0].tolist() == [9, 5]
    assert counts.table[1:3, :3] / MAX_COUNTED_TOKENS == pytest.approx(
        np.array([[1 / 2, 1 / 6, 1 / 3], [0, 1, 0]]), abs=0.01
    )
    with counts.own_copies() as (_, totals):
        assert totals.tolist() == [300_014, 180_000, 200_000]


def test_small_changes_to_a_sampled_word_add_up():
    counts = SamplerCounts(*tagged([(0, 0, 10 * MAX_COUNTED_TOKENS)]), 1, 2, runtime_of())
    for _ in range(1000):
        counts.add(WordTopicEntries(np.array([0]), np.array([1]), np.array([2])))
    assert counts.table[0, 1] == pytest.approx(200, abs=50)


def test_the_changes_of_tasks_that_overlap_are_all_kept():
    counts = SamplerCounts(*tagged([(0, 0, 5), (0, 1, 1)]), 1, 2, runtime_of())
    with counts.own_copies() as first, counts.own_copies() as second:
        for rows, totals in (first, second):
            rows[0, :2] = totals[:] = 3, 3
    with counts.own_copies() as (rows, totals):
        assert rows[0, :2].tolist() == counts.table[0, :2].tolist() == totals.tolist() == [1, 5]


def test_topics_are_found_when_every_word_outgrows_the_table():
    random = np.random.default_rng(0)
    texts = [random.choice(list(theme), 200).tolist() for theme in ["ab", "cd"] * 800]
    tagging = ntsg.fit_topics(texts, topics=2, stopwords=None, progress=False)
    assert tagging.vocabulary.counts.min() > 2**16
    is_first_theme = np.arange(len(tagging.tags)) // 200 % 2 == 0
    assert abs(np.corrcoef(is_first_theme, tagging.tags)[0, 1]) > 0.99
    assert np.array_equal(tagging.topics.sizes, np.bincount(tagging.tags))
