"""Batches of words get the senses that the plain method gives each word alone."""

import numpy as np
import plain_senses
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from ntsg.arrays import aligned_zeros, unit
from ntsg.backends import get_backend
from ntsg.senses.batch import CASE_ENTRY, WordBatch, find_prototypes
from ntsg.senses.clustering import Sample
from ntsg.senses.constants import CAPITAL_WEIGHT
from ntsg.senses.prototypes import GRANULARITIES

SIZE = 80


def random_word(random, count):
    """Uses from a few related meanings, each with its own share and its own rate of capitals."""
    meanings = random.standard_normal((6, SIZE)) + random.random() * random.standard_normal(SIZE)
    meanings[1::2] += 2 * random.random() * meanings[::2]
    meaning = random.choice(6, count, p=random.dirichlet(np.ones(6)))
    contexts = unit(unit(meanings)[meaning] + 0.12 * random.standard_normal((count, SIZE)))
    has_capital = random.random(count) < random.choice([0, 0.6, 1], 6)[meaning]
    cases = np.where(has_capital, 1, -1) * (random.random(count) < 0.9)
    return contexts.astype(np.float32), cases, np.sort(random.integers(count // 3, size=count))


@settings(max_examples=30)
@given(st.integers(0, 2**32), st.integers(2, 24))
def test_a_batch_agrees_with_the_plain_method(seed, clusters):
    random = np.random.default_rng(seed)
    counts = 20 * clusters + random.integers(20, size=3)
    words = [random_word(random, count) for count in counts]
    contexts = aligned_zeros(3, counts.max(), SIZE)
    documents, weights = np.zeros(contexts.shape[:2], int), 1 + random.random(contexts.shape[:2])
    for row, (own, cases, own_documents) in enumerate(words):
        contexts[row, : len(own)], documents[row, : len(own)] = own, own_documents
        contexts[row, : len(own), CASE_ENTRY] = CAPITAL_WEIGHT * cases
    sample = Sample(contexts, counts, get_backend())
    ids, tags = np.arange(3, dtype=np.int32), np.zeros(documents.shape, np.uint16)
    found = find_prototypes(WordBatch(ids, np.ones(3, "f4"), sample, documents, weights, tags, 0))

    for word, (own, cases, own_documents) in enumerate(words):
        expected = plain_senses.find_senses(own.astype(float), cases, own_documents)
        ours, uses_weights = found.take(found.words == word), weights[word, : len(own)]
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
