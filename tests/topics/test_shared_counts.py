"""Several ranks' counts of words in topics must add up to those of one process."""

from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from thread_ranks import on_ranks

from ntsg.runtime import Runtime
from ntsg.settings import Settings
from ntsg.topics.constants import MAX_ROUNDS_BETWEEN_MERGES, ROUNDS_PER_SWEEP
from ntsg.topics.counts import SamplerCounts, count_tags
from ntsg.topics.model import WordTopicEntries

WORDS, TOPICS = 50, 5
RUNTIME = Runtime.of(Settings(threads=1, progress=False))


def tagged(seed, tokens):
    random = np.random.default_rng(seed)
    words = (random.zipf(1.3, tokens) - 1).clip(max=WORDS - 1).astype(np.int32)
    return words, random.integers(TOPICS + 1, size=tokens, dtype=np.uint16)


def share(arrays, ranks):
    return [np.array_split(array, ranks.size)[ranks.rank].copy() for array in arrays]


@settings(max_examples=10)
@given(st.integers(0, 99), st.integers(2, 5), st.sampled_from([7, 3000, 2_000_000]))
def test_the_final_counts_are_exact(seed, count, tokens):
    text = tagged(seed, tokens)

    def counted(ranks):
        return count_tags(*share(text, ranks), WORDS, TOPICS, replace(RUNTIME, ranks=ranks))

    for found in on_ranks(count, counted):
        assert np.array_equal(found, count_tags(*text, WORDS, TOPICS, RUNTIME))


@settings(max_examples=5)
@given(st.integers(0, 99), st.integers(2, 4), st.sampled_from([0, 3]))
def test_every_row_comes_to_hold_all_tokens_and_the_earlier_counts_once(seed, count, first_sweep):
    text = tagged(seed, 3000)
    earlier = WordTopicEntries(np.array([0, 40]), np.array([2, 1]), np.array([70.0, 9.0]))
    # A run that is resumed merges everything at once.
    sweeps = [first_sweep] if first_sweep else range(MAX_ROUNDS_BETWEEN_MERGES // ROUNDS_PER_SWEEP)

    def merged(ranks):
        runtime = replace(RUNTIME, ranks=ranks)
        counts = SamplerCounts(*share(text, ranks), WORDS, TOPICS, runtime, earlier)
        for sweep in sweeps:
            parts = counts.shared.rounds(sweep, list(range(5)))
            assert sorted(task for part in parts for task in part) == list(range(5))
        return counts

    alone = SamplerCounts(*text, WORDS, TOPICS, RUNTIME, earlier)
    for counts in on_ranks(count, merged):
        assert np.array_equal(counts.table, alone.table)
        with counts.own_copies() as (_, totals), alone.own_copies() as (_, expected):
            assert np.array_equal(totals, expected)
