"""Every back end's sampler. Builds order the topics by vector lane, so their draws differ, and
only the distributions can be compared."""

from functools import cache

import numpy as np
import pytest

from ntsg.arrays import aligned_zeros, offsets_of
from ntsg.backends import available_backends, get_backend
from ntsg.backends.jobs import MAX_SEGMENT, MAX_TOPICS
from ntsg.topics.counts import KEEP_ALL, row_width

ALPHA, BETA = 0.1, 0.05


def counts_of(tokens, tags, words, topics):
    counts = aligned_zeros(words, row_width(topics), dtype=np.uint16)
    np.add.at(counts, (tokens[tags < topics], tags[tags < topics]), 1)
    return counts, counts.sum(axis=0, dtype=np.int64)[:topics]


def sweep(backend, tokens, tags, starts, counts, totals, *priors_and_seed, keep=KEEP_ALL):
    """The first word's row is the thread's own, and the shared copy of it must be left alone."""
    own, counts[0] = counts[:1].copy(), 7
    loss = backend.gibbs(tokens, tags, starts, keep, counts, own, totals, *priors_and_seed)
    assert (counts[0] == 7).all()
    counts[:1] = own
    return loss


def assert_drawn_from(found, probabilities):
    """Pearson's statistic, within five standard deviations of its mean."""
    expected, freedom = found.sum() * probabilities, len(found) - 1
    assert ((found - expected) ** 2 / expected).sum() < freedom + 5 * (2 * freedom) ** 0.5 + 5


@pytest.mark.parametrize("topics", [1, 2, 15, 16, 17, 80, 100, 368, 369, 1000, MAX_TOPICS])
def test_counts_stay_consistent_and_stop_words_stay_put(backend, topics):
    random = np.random.default_rng(topics)
    starts = offsets_of([9, 0, 1, MAX_SEGMENT, 2, 0, 30, 31, 5, 7])
    tokens = random.integers(20, size=starts[-1], dtype=np.int32)
    tags = np.where(tokens < 3, topics, random.integers(topics, size=len(tokens))).astype(np.uint16)
    before, (counts, totals) = tags.copy(), counts_of(tokens, tags, 20, topics)
    for seed in range(3):
        sweep(backend, tokens, tags, starts[1:-1], counts, totals, ALPHA, BETA, seed)
    assert all(map(np.array_equal, (counts, totals), counts_of(tokens, tags, 20, topics)))
    assert np.array_equal(tags >= topics, tokens < 3)
    outside = np.r_[: starts[1], starts[-2] : starts[-1]]
    assert np.array_equal(tags[outside], before[outside])
    assert np.array_equal(tags, before) == (topics == 1)


@pytest.mark.parametrize("starts", [[0], [0, 0], [0, 2, 4]])
def test_nothing_to_sample(backend, starts):
    tokens, tags = np.zeros(4, np.int32), np.full(4, 3, np.uint16)
    counts, totals = counts_of(tokens, tags, 1, 3)
    assert (
        sweep(backend, tokens, tags, np.array(starts), counts, totals, ALPHA, BETA, 0).mean is None
    )
    assert (tags == 3).all() and not counts.any() and not totals.any()


@pytest.mark.parametrize("topics", [3, 17, 40, 100, 390])
def test_a_draw_follows_the_conditional(backend, topics):
    random, words, alpha, beta = np.random.default_rng(topics), 4, 0.7, 0.6
    # The counts are so small that failing to leave the token itself out would show.
    tokens = random.integers(words, size=3 * topics, dtype=np.int32)
    tags = random.integers(topics, size=len(tokens), dtype=np.uint16)
    tokens[1], tags[1], starts = tokens[0], tags[0], np.array([0, 6])
    others, sizes = counts_of(tokens[1:], tags[1:], words, topics)
    in_document = np.bincount(tags[1:6], minlength=topics)
    weights = (others[tokens[0], :topics] + beta) * (in_document + alpha) / (sizes + words * beta)

    counts, totals = counts_of(tokens, tags, words, topics)
    found = np.zeros(topics)
    for seed in range(max(3000, 30 * topics)):
        drawn = tags.copy()
        sweep(backend, tokens, drawn, starts, counts.copy(), totals.copy(), alpha, beta, seed)
        found[drawn[0]] += 1
    assert_drawn_from(found, weights / weights.sum())


def test_a_chain_visits_states_as_the_posterior_says(backend):
    tokens, starts, alpha, beta = np.array([0, 1, 0], np.int32), np.array([0, 3]), 0.8, 0.5
    states = np.array(list(np.ndindex(2, 2, 2)))
    weights = np.ones(len(states))
    for i, word in enumerate(tokens):  # the chain rule, a token at a time
        alike = states[:, :i] == states[:, [i]]
        size, same_word = alike.sum(axis=1), alike[:, tokens[:i] == word].sum(axis=1)
        weights *= (size + alpha) * (same_word + beta) / (size + 2 * beta)

    tags, found = np.zeros(3, np.uint16), np.zeros((2, 2, 2))
    counts, totals = counts_of(tokens, tags, 2, 2)
    for seed in range(8000):
        sweep(backend, tokens, tags, starts, counts, totals, alpha, beta, seed)
        found[tuple(tags)] += seed % 4 == 0  # far enough apart to be nearly independent
    assert_drawn_from(found.ravel(), weights / weights.sum())


THEMES, WORDS_PER_THEME, DOCUMENTS, LENGTH = 5, 20, 300, 40


@cache
def fitted(backend):
    """Each token's planted theme, its tag, the log-likelihood of a token, and the reported loss."""
    random, topics, words = np.random.default_rng(0), 2 * THEMES, THEMES * WORDS_PER_THEME
    document = np.repeat(np.arange(DOCUMENTS), LENGTH)
    themes = document % THEMES
    tokens = (themes * WORDS_PER_THEME + random.integers(WORDS_PER_THEME, size=len(themes))).astype(
        "i4"
    )
    tags = random.integers(topics, size=len(tokens), dtype=np.uint16)
    counts, totals = counts_of(tokens, tags, words, topics)
    starts = offsets_of([LENGTH] * DOCUMENTS)
    for seed in range(60):
        loss = sweep(backend, tokens, tags, starts, counts, totals, ALPHA, BETA, seed)
    mixtures = counts_of(document, tags, DOCUMENTS, topics)[0][:, :topics] + ALPHA
    mixtures /= mixtures.sum(axis=1, keepdims=True)
    word_given_topic = (counts[:, :topics] + BETA) / (totals + words * BETA)
    likelihood = np.log(np.vecdot(word_given_topic[tokens], mixtures[document])).mean()
    return themes, tags, likelihood, loss.mean


def test_planted_topics_are_recovered(backend):
    themes, tags, likelihood, loss = fitted(backend)
    overlap = counts_of(themes, tags, THEMES, 2 * THEMES)[0]
    assert overlap.max(axis=0).sum() > 0.98 * len(tags)
    assert likelihood == pytest.approx(-np.log(WORDS_PER_THEME), abs=0.06)
    assert loss == pytest.approx(-likelihood, abs=0.15)


def test_back_ends_agree_in_log_likelihood():
    assert np.ptp([fitted(get_backend(name))[2] for name in available_backends()]) < 0.03


def test_same_seed_gives_the_same_tags(backend):
    assert np.array_equal(fitted(backend)[1], fitted.__wrapped__(backend)[1])


def test_no_count_falls_below_zero(backend):
    """Threads share the counts without locks, so an update can be lost."""
    tokens, tags = np.zeros(30, np.int32), np.zeros(30, np.uint16)
    counts, totals = counts_of(tokens, tags, 1, 3)
    counts[0, :2] = 0, 50
    sweep(backend, tokens, tags, np.array([0, 30]), counts, totals, ALPHA, BETA, 0)
    assert tags.any() and counts.min() == 0


@pytest.mark.parametrize("period", [1, 2, 13, 1024])
def test_a_sampled_word_is_counted_on_the_same_even_share_by_both_kernels(backend, period):
    random, topics, length = np.random.default_rng(period), 5, 200 * MAX_SEGMENT
    tokens = np.where(np.arange(length) % period, 2, 1).astype(np.int32)
    tags = random.integers(topics + 1, size=length, dtype=np.uint16)
    keep = np.array([0, 2**30, 2**32 // 5], np.uint32)

    def counted():
        counts = np.zeros((3, row_width(topics)), np.uint16)
        assert not len(backend.count_topics(tokens, tags, slice(0, length), keep, topics, counts))
        return counts

    counts, totals = counted(), np.bincount(tags)[:topics]
    expected = np.bincount(tokens[tags < topics], minlength=3) * (keep / 2**32)
    assert counts.sum(axis=1) == pytest.approx(expected, rel=0.02, abs=10)
    starts = np.arange(0, length + 1, MAX_SEGMENT)
    sweep(backend, tokens, tags, starts, counts, totals, ALPHA, BETA, 0, keep=keep)
    assert np.array_equal(counts, counted())
    assert np.array_equal(totals, np.bincount(tags)[:topics])
