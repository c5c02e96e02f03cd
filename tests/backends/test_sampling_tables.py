"""The tables that SGD draws from: subsampling, negatives, Huffman paths and subwords."""

import heapq
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from ntsg.backends.jobs import MAX_OUTPUTS, MAX_SUBWORDS
from ntsg.embedding import sampling, subwords
from ntsg.settings.constants import CURRENT

falling_counts = st.lists(st.integers(1, 6) | st.integers(1, 2**40), min_size=1, max_size=60).map(
    lambda counts: np.array(sorted(counts, reverse=True))
)
word_lists = st.lists(st.text(min_size=1, max_size=40), min_size=1, max_size=6)


@given(falling_counts)
@example(np.full(49, 3))
@example(np.array([16, 16, 1, 1]))
@example(10**7 // np.arange(1, 50_000))
def test_alias_table_gives_the_noise_distribution(counts):
    threshold, alias = sampling.alias_table(sampling.noise_probabilities(counts)).T
    stays = (threshold + 1.0) / 2**32
    implied = (stays + np.bincount(alias, 1 - stays, len(counts))) / len(counts)
    np.testing.assert_allclose(implied, counts**0.75 / (counts**0.75).sum(), rtol=1e-6, atol=1e-9)


@given(st.lists(st.integers(0, 4), min_size=1, max_size=12).filter(any))
def test_alias_table_where_deficits_and_surpluses_tie(weights):
    probabilities = np.array(weights) / sum(weights)
    threshold, alias = sampling.alias_table(probabilities).T
    stays = threshold / 2**32
    implied = (stays + np.bincount(alias, 1 - stays, len(weights))) / len(weights)
    np.testing.assert_allclose(implied, probabilities, atol=1e-8)


@given(falling_counts, st.floats(1e-6, 0.5))
def test_subsampling_is_word2vecs(counts, sample):
    share = counts / counts.sum()
    expected = np.minimum((np.sqrt(share / sample) + 1) * sample / share, 1)
    np.testing.assert_allclose(sampling.keep_probabilities(counts, sample), expected)
    assert (sampling.keep_probabilities(counts, 0) == 1).all()


def test_a_certain_event_passes_any_bits():
    assert sampling.thresholds(np.array([0, 0.5, 1, 1.5])).tolist() == [
        0,
        2**31 - 1,
        *[2**32 - 1] * 2,
    ]


@given(falling_counts)
def test_huffman_paths_form_an_optimal_tree(counts):
    starts, steps = sampling.huffman_paths(counts)
    heap, least = sorted(counts.tolist()), 0
    while len(heap) > 1:
        merged = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, merged)
        least += merged
    assert np.diff(starts) @ counts == least
    assert np.diff(starts).max() <= MAX_OUTPUTS

    # Whatever each node's odds, the words' probabilities sum to one only in a proper tree.
    odds = np.random.default_rng(0).uniform(0.2, 0.8, len(counts))
    chances = np.where(steps % 2, odds[steps // 2], 1 - odds[steps // 2])
    assert sum(chances[a:b].prod() for a, b in pairwise(starts)) == pytest.approx(1)
    visits = np.bincount(steps // 2, np.repeat(counts, np.diff(starts)))
    assert len(visits) == len(counts) - 1 and (np.diff(visits) <= 0).all()


def ngram_hashes(word):
    marked = f"<{word[: CURRENT.ngram_characters]}>"
    for n in range(CURRENT.shortest_ngram, CURRENT.longest_ngram + 1):
        for begin in range(len(marked) - n + 1):
            value = 2166136261
            for character in marked[begin : begin + n]:
                value = (value ^ ord(character)) * 16777619 % 2**32
            yield value


@given(word_lists, st.booleans())
@example(["x" * 500, "a", "b\0"], True)
def test_subword_rows_are_the_hashed_ngrams(words, own):
    starts, rows = subwords.subword_rows(words, 10, 997, own, CURRENT)
    for number, (word, (begin, end)) in enumerate(zip(words, pairwise(starts), strict=True)):
        expected = [number] * own + [10 + value % 997 for value in ngram_hashes(word)]
        assert sorted(rows[begin:end]) == sorted(expected)
        assert 1 <= end - begin <= MAX_SUBWORDS


def test_a_composed_vector_is_the_mean_of_its_rows(backend):
    words, table = ["a", "river", "straße"], np.random.default_rng(0).random((53, 16), np.float32)
    expected = [
        table[[number, *(3 + value % 50 for value in ngram_hashes(word))]].mean(axis=0)
        for number, word in enumerate(words)
    ]
    np.testing.assert_allclose(
        subwords.compose(words, table, 3, backend, True, CURRENT), expected, rtol=1e-5
    )


@pytest.mark.parametrize("exponent", [-1000, -0.5, 0, 0.75, 1, 1000])
def test_noise_follows_any_exponent_and_spares_absent_words(exponent):
    probabilities = sampling.noise_probabilities(np.array([16, 0, 4, 4]), exponent)
    ratio = 4.0 ** np.clip(exponent, -100, 100)
    np.testing.assert_allclose(probabilities, np.array([ratio, 0, 1, 1]) / (ratio + 2), atol=1e-12)
    drawn = sampling.alias_probabilities(sampling.alias_table(probabilities))
    np.testing.assert_allclose(drawn, probabilities, atol=1e-9)
