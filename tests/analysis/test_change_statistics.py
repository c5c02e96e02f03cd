"""The statistics of a comparison, on vectors whose true change is known."""

from types import SimpleNamespace

import change_reference as reference
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from ntsg.analysis.change.comparison import benjamini_hochberg
from ntsg.analysis.change.design import Design
from ntsg.analysis.change.distance import Documents, measure_distances
from ntsg.analysis.change.splits import find_changes
from ntsg.backends import get_backend

WIDTH, SOFTENING = 32, 0.15
AXES = np.eye(WIDTH)


def documents_of(vectors, weights, groups, strata=None):
    words = np.zeros(len(groups), int)
    strata = words if strata is None else strata
    return Documents(vectors.astype(np.float32), weights, np.asarray(groups), strata, words)


def distance(vectors, weights, is_second, strata=None):
    documents = documents_of(vectors, weights, is_second, strata)
    return measure_distances(get_backend(), documents, is_second, SOFTENING)[0]


def changes(documents, group_count, ordered):
    selection = SimpleNamespace(labels=[str(1950 + group) for group in range(group_count)])
    return find_changes(get_backend(), Design(selection, None, ordered, None), documents, SOFTENING)


def change(vectors, weights, groups, ordered=True, strata=None):
    return changes(documents_of(vectors, weights, groups, strata), max(groups) + 1, ordered).get(0)


def sample(random, new_shares, unevenness=1.0):
    """Documents that each have one of two meanings, and of which the heavier ones vary less."""
    weights = random.lognormal(0, unevenness, len(new_shares))
    meanings = 0.6 * AXES[1 * (random.random(len(weights)) < new_shares)]
    noise = random.normal(size=(len(weights), WIDTH)) * np.sqrt(0.004 + 0.01 / weights)[:, None]
    return meanings + noise, weights


def true_score(share):
    first, second = 0.6 * AXES[0], 0.6 * ((1 - share) * AXES[0] + share * AXES[1])
    return (first - second) @ (first - second) / (first @ first + second @ second + SOFTENING)


@settings(max_examples=30)
@given(st.integers(0, 2**32), st.integers(5, 8), st.integers(5, 12), st.integers(1, 3))
def test_the_score_is_that_of_the_plain_version(seed, first, second, strata_count):
    is_second = np.tile(np.repeat([False, True], [first, second]), strata_count)
    strata = np.arange(strata_count).repeat(first + second)
    vectors, weights = sample(np.random.default_rng(seed), 0.5 * is_second)
    expected = reference.score(vectors, weights, is_second, SOFTENING, strata)
    assert distance(vectors, weights, is_second, strata).score == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_the_p_value_is_that_of_flipping_signs(seed):
    random, is_second = np.random.default_rng(seed), np.arange(120) >= 50
    vectors, weights = random.normal(size=(120, WIDTH)), np.ones(120)
    vectors[is_second] += 0.13
    expected = reference.wild_bootstrap_p(vectors, weights, is_second, random, 50_000)
    assert 0.7 * expected <= distance(vectors, weights, is_second).p <= 2 * expected + 0.001


@pytest.mark.parametrize("unevenness", [0, 1, 2])
@pytest.mark.parametrize("sizes", [(6, 6), (8, 300), (200, 200)])
def test_chance_scores_nothing_however_uneven_the_documents(sizes, unevenness):
    random, is_second = np.random.default_rng(0), np.repeat([False, True], sizes)
    found = [
        distance(*sample(random, np.full(sum(sizes), 0.2), unevenness), is_second)
        for _ in range(300)
    ]
    assert np.mean([each.p < 0.05 for each in found]) <= 0.07
    assert np.mean([each.p < 0.001 for each in found]) <= 0.004
    assert np.mean([each.low <= 0 <= each.high for each in found]) >= 0.94


@pytest.mark.parametrize(("count", "share"), [(30, 0.5), (100, 0.2), (400, 0.5), (60, 1)])
def test_the_interval_covers_the_true_score(count, share):
    random, is_second = np.random.default_rng(0), np.arange(2 * count) >= count
    found = [distance(*sample(random, share * is_second), is_second) for _ in range(400)]
    assert np.mean([each.low <= true_score(share) <= each.high for each in found]) >= 0.93
    assert np.mean([each.score for each in found]) == pytest.approx(true_score(share), rel=0.15)
    assert np.mean([each.high - each.low for each in found]) < 5 / count**0.5


@pytest.mark.parametrize("size", [2, 3, 20])
def test_strata_remove_their_own_differences_however_small_they_are(size):
    random, strata, p = np.random.default_rng(0), np.arange(120) // size, []
    for _ in range(200):
        eras = np.linspace(0.1, 0.9, strata.max() + 1)[strata]
        is_second = random.random(120) < eras
        vectors, weights = sample(random, eras > 0.5)
        p.append([distance(vectors, weights, is_second, each).p for each in (strata, None)])
    within, pooled = np.mean(np.array(p) < 0.05, axis=0)
    assert within <= 0.07 < 0.5 < pooled


@pytest.mark.parametrize(("per_year", "turn"), [(4, 20), (10, 8), (25, 33)])
def test_the_turning_point_is_the_plain_versions_and_its_interval_covers(per_year, turn):
    random, years, covered = np.random.default_rng(0), np.arange(40).repeat(per_year), []
    for _ in range(200):
        vectors, weights = sample(random, 0.6 * (years >= turn), unevenness=0.5)
        if (found := change(vectors, weights, years)).bounds:
            covered.append(found.bounds[0] <= turn <= found.bounds[1])
            assert len(covered) > 2 or found.pivot == reference.best_split(vectors, weights, years)
    assert len(covered) > 160 and np.mean(covered) >= 0.93


@settings(max_examples=30)
@given(st.integers(0, 2**32), st.integers(2, 9), st.integers(1, 4), st.booleans())
def test_words_measured_together_get_exactly_what_each_gets_alone(seed, groups, strata, ordered):
    random, words = np.random.default_rng(seed), []
    for word, size in enumerate(random.choice([1, 9, 12, 30, 200], 6)):
        own = random.integers(random.integers(groups), groups, size)
        vectors, weights = sample(random, random.random() * (own == groups - 1))
        documents = documents_of(vectors, weights, own, random.integers(strata, size=size))
        words.append(documents._replace(words=np.full(size, word)))
    alone = {w: found for each in words for w, found in changes(each, groups, ordered).items()}
    joined = Documents._make(map(np.concatenate, zip(*words, strict=True)))
    joined = joined._replace(strata=joined.words * strata + joined.strata)
    assert changes(joined, groups, ordered) == alone


def test_a_steady_drift_has_no_turning_point():
    random, years = np.random.default_rng(0), np.arange(40).repeat(15)
    found = [change(*sample(random, years / 39), years) for _ in range(40)]
    assert all(each.distance.p < 1e-4 for each in found)
    assert np.mean([each.bounds is None for each in found]) >= 0.9


def test_a_turn_may_lie_in_any_year_without_the_word():
    years = np.repeat([0, 1, 2, 7, 8, 9], 30)
    found = change(*sample(np.random.default_rng(0), years > 4), years)
    assert (found.pivot, found.bounds) == (7, (3, 7))


@pytest.mark.parametrize("ordered", [False, True])
def test_choosing_among_many_splits_gains_nothing_by_chance(ordered):
    random, groups = np.random.default_rng(0), np.arange(20).repeat(10)
    found = [change(*sample(random, np.full(200, 0.3)), groups, ordered) for _ in range(300)]
    assert np.mean([each.distance.p < 0.05 for each in found]) <= 0.05
    assert abs(np.mean([each.distance.score for each in found])) < 0.02


def test_an_interval_does_not_rule_out_an_early_change_that_is_too_uncertain_to_date():
    random, groups = np.random.default_rng(0), np.arange(30).repeat(6)
    found = [change(*sample(random, 0.5 * (groups >= 1), 0.1), groups) for _ in range(200)]
    undated = [each.distance for each in found if each.distance.p > 0.05]
    assert len(undated) > 40
    assert np.mean([each.high >= true_score(0.5) for each in undated]) > 0.75


@given(st.lists(st.floats(0, 1) | st.sampled_from([0.01, 1.0]), min_size=1))
def test_the_q_values_are_those_of_scipy(p):
    found = benjamini_hochberg(np.array(p))
    np.testing.assert_allclose(found, false_discovery_control(p), atol=1e-15)
    assert found.max() <= 1
