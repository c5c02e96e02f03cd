"""Batches of words get the senses that the plain method gives each word alone."""

import numpy as np
import plain_senses
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from ntsg.arrays import offsets_of, unit
from ntsg.backends import available_backends, get_backend
from ntsg.backends.jobs import CONTEXT_STEPS
from ntsg.senses.batch import CASE_ENTRY, WordBatch, find_prototypes
from ntsg.senses.constants import CAPITAL_WEIGHT
from ntsg.senses.prototypes import GRANULARITIES, TOPICS_PER_SENSE

SIZE, TOPICS = 80, 7


def random_word(random, count):
    """Uses from a few related meanings, each with its own share and its own rate of capitals."""
    meanings = random.standard_normal((6, SIZE)) + random.random() * random.standard_normal(SIZE)
    meanings[1::2] += 2 * random.random() * meanings[::2]
    meaning = random.choice(6, count, p=random.dirichlet(np.ones(6)))
    contexts = unit(unit(meanings)[meaning] + 0.12 * random.standard_normal((count, SIZE)))
    has_capital = random.random(count) < random.choice([0, 0.6, 1], 6)[meaning]
    cases = np.where(has_capital, 1, -1) * (random.random(count) < 0.9)
    contexts = np.rint(contexts * CONTEXT_STEPS) / CONTEXT_STEPS
    return contexts, cases, np.sort(random.integers(count // 3, size=count))


@pytest.mark.parametrize("backend", available_backends())
@settings(max_examples=20)
@given(st.integers(0, 2**32), st.lists(st.integers(40, 520), min_size=1, max_size=3))
def test_a_batch_agrees_with_the_plain_method(backend, seed, counts):
    random, starts = np.random.default_rng(seed), offsets_of(counts)
    words = [random_word(random, count) for count in counts]
    contexts, all_cases, documents = map(np.concatenate, zip(*words, strict=True))
    contexts[:, CASE_ENTRY] = CAPITAL_WEIGHT * all_cases
    codes = np.rint(contexts * CONTEXT_STEPS).astype(np.int8)
    weights = 1 + random.random(len(codes), np.float32)
    tags = random.integers(TOPICS + 1, size=len(codes), dtype=np.uint16)
    ids, ones = np.arange(len(words), dtype=np.int32), np.ones(len(words), np.float32)
    batch = WordBatch(ids, ones, starts, codes, documents, weights, tags, TOPICS)
    found = find_prototypes(batch, get_backend(backend))

    for word, (own, cases, own_documents) in enumerate(words):
        expected = plain_senses.find_senses(own, cases, own_documents)
        ours, rows = found.take(found.words == word), slice(starts[word], starts[word + 1])
        uses_weights, uses_tags = weights[rows], tags[rows]
        shares = {
            level: np.array([uses_weights[uses].sum() for uses in groups]) / uses_weights.sum()
            for level, groups in expected.items()
        }
        for column, level in enumerate(GRANULARITIES):
            by_number = np.bincount(ours.cuts[:, column], ours.shares)
            assert_allclose(by_number, sorted(shares[level], reverse=True), atol=1e-5)

        ours = ours.take(np.argsort(ours.shares))
        groups = [expected["prototypes"][place] for place in np.argsort(shares["prototypes"])]
        means = [own[uses, :-1].mean(axis=0) for uses in groups]
        assert_allclose((ours.directions() * ours.lengths[:, None])[:, :-1], means, atol=0.01)
        capitals = [(sum(cases[uses] > 0) + 0.5) / (sum(cases[uses] != 0) + 1) for uses in groups]
        assert_allclose(ours.capital_shares, capitals, atol=1e-5)
        for uses, topics, topic_shares in zip(groups, ours.topics, ours.topic_shares, strict=True):
            by_topic = np.bincount(uses_tags[uses], uses_weights[uses], TOPICS + 1)
            by_topic = by_topic[:TOPICS] / by_topic.sum()
            assert_allclose(topic_shares, -np.sort(-by_topic)[:TOPICS_PER_SENSE], atol=1e-5)
            assert_allclose(by_topic[topics] * (topic_shares > 0), topic_shares, atol=1e-5)
