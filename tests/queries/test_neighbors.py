"""Vectors in two bytes an entry, and a search that is exact however close the candidates are."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ntsg.arrays import unit
from ntsg.backends import available_backends, get_backend
from ntsg.embedding import WordVectors
from ntsg.queries.neighbors import search, search_among, search_limits


def vectors_of(table, rounded=True):
    return WordVectors.of(
        table.astype(np.float32), np.empty((0, table.shape[1]), np.float32), rounded
    )


@given(seed=st.integers(0, 2**32), size=st.sampled_from([0, 1e-9, 1, 1e9]))
def test_rounding_is_slight_and_happens_once(seed, size):
    table = size * np.random.default_rng(seed).standard_t(3, (50, 16))
    rows = vectors_of(table).rows()
    assert (np.abs(rows - table) <= np.abs(table).max(axis=1, keepdims=True) / 32000).all()
    assert np.array_equal(vectors_of(rows).rows(), rows)


@pytest.mark.parametrize("backend", available_backends())
@settings(max_examples=60)
@given(
    seed=st.integers(0, 2**32),
    words=st.sampled_from([1, 5, 200, 2051]),
    queries=st.integers(0, 3),
    topn=st.sampled_from([0, 1, 10, 5000]),
    spread=st.sampled_from([0.01, 0.1, 10]),  # the least is finer than a byte
    stride=st.sampled_from([16, 112]),
    is_chosen=st.booleans(),
    rounded=st.booleans(),
)
def test_search_finds_the_greatest_cosines(
    backend, seed, words, queries, topn, spread, stride, is_chosen, rounded
):
    random = np.random.default_rng(seed)
    table = (1 + random.normal(0, spread, (words, stride))) * random.uniform(0.1, 5, (words, 1))
    vectors, asked = (
        vectors_of(table, rounded),
        9 * random.standard_normal((queries, stride), np.float32),
    )
    excluded, barred = (
        random.integers(-1, words, (queries, 3), np.int32),
        random.random(words) < 0.3,
    )
    arguments = vectors.units, get_backend(backend), asked, topn, excluded
    if is_chosen:
        among, barring = [words] * queries, [True] * queries
        found = search_among(*arguments, np.flatnonzero(~barred).astype(np.int32))
    else:
        among, barring = random.integers(2 * words, size=queries), random.random(queries) < 0.5
        found = search(*arguments, among, barred, barring)

    every = unit(asked) @ unit(vectors.rows()).T
    for i, row in enumerate(found.tolist()):
        pairs = [pair for pair in row if pair[0] >= 0]
        allowed = np.setdiff1d(np.flatnonzero(~(barred & barring[i])[: among[i]]), excluded[i])
        ids, cosines = [word for word, _ in pairs], [cosine for _, cosine in pairs]
        assert len(set(allowed) & set(ids)) == len(ids)
        np.testing.assert_allclose(cosines, -np.sort(-every[i, allowed])[:topn], atol=1e-6)
        np.testing.assert_allclose(cosines, every[i, ids], atol=1e-6)


def test_of_equal_words_the_commoner_comes_first():
    table, nothing = np.ones((2100, 16), np.float32), np.empty((1, 0), np.int32)
    found = search(vectors_of(table).units, get_backend(), table[:1], 3, nothing)
    assert found["word"].tolist() == [[0, 1, 2]]


def test_a_search_reaches_at_least_twice_as_far_as_the_word():
    words = np.array([-1, 0, 20_000 // 2, 20_000 // 2 + 1, 10**8], np.int32)
    limits = search_limits(words, 20_000)
    assert limits[:4].tolist() == [20_000] * 3 + [2 * 20_000]
    assert 2 * 10**8 <= limits[4] < 4 * 10**8
