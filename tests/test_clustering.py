"""Which clusters of contexts are merged into one sense."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ntsg.senses.clustering import SAME_SENSE, Clusters, merge
from ntsg.senses.inventory import MOST_SENSES

NO_CHANCE = np.zeros(2, np.float32)
HALVES = np.repeat([0, 1], 8)


def senses_of(sizes, meanings, sides):
    """Each cluster's sense, given the mean context of each."""
    sizes = np.array([sizes], np.float32)
    sums = (sizes[..., None] * np.float32(means) for means in (meanings, sides))
    groups = merge(Clusters(sizes, sizes, *sums), NO_CHANCE)[0]
    assert (groups.sum(axis=0) == 1).all()
    return groups.argmax(axis=0)


def two_meanings(cosine):
    return np.array([[1, 0], [cosine, np.sqrt(1 - cosine**2)]])[HALVES]


def test_meanings_stay_apart_though_each_stands_in_the_same_variety_of_phrases():
    phrases = np.tile(np.eye(8), (2, 1))
    senses = senses_of([64] * 16, two_meanings(SAME_SENSE - 0.03), phrases)
    assert np.array_equal(senses != senses[0], HALVES)


@pytest.mark.parametrize(
    ("cosine", "same_phrase", "expected"),
    [(SAME_SENSE, True, 1), (SAME_SENSE, False, 2), (0.9, False, 1), (0, True, 2)],
)
def test_the_sides_decide_only_doubtful_cases(cosine, same_phrase, expected):
    phrases = np.eye(2)[HALVES * (not same_phrase)]
    assert len(set(senses_of([64] * 16, two_meanings(cosine), phrases))) == expected


@given(st.lists(st.integers(1, 200), min_size=16, max_size=16), st.integers(0, 99))
def test_unrelated_clusters_make_few_senses_and_no_tiny_one(sizes, seed):
    senses = senses_of(sizes, *np.random.default_rng(seed).normal(size=(2, 16, 50)))
    shares = np.bincount(senses, sizes)[np.unique(senses)] / sum(sizes)
    assert len(shares) <= MOST_SENSES
    assert shares.min() >= 0.02
