"""The search is exact by either route, however close the candidates are."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from ntsg.arrays import unit
from ntsg.backends import get_backend
from ntsg.embedding import WordVectors
from ntsg.queries.neighbors import FEW_QUERIES, WORDS_AT_ONCE, search, search_limits


@settings(max_examples=60)
@given(
    seed=st.integers(0, 2**32),
    words=st.sampled_from([1, 5, 200, 2 * WORDS_AT_ONCE + 3]),
    queries=st.sampled_from([0, 1, FEW_QUERIES, FEW_QUERIES + 1]),
    count=st.integers(0, 30),
    spread=st.sampled_from([0.01, 0.1, 10]),  # the least is finer than a byte
    among=st.sampled_from([None, 3, 150]),
)
def test_search_finds_the_greatest_cosines(seed, words, queries, count, spread, among):
    random = np.random.default_rng(seed)
    table = (1 + random.normal(0, spread, (words, 16))) * random.uniform(0.1, 5, (words, 1))
    vectors = WordVectors.of(table.astype(np.float32), np.empty((0, 16), np.float32))
    asked = random.standard_normal((queries, 16), np.float32)
    found, cosines = search(vectors, get_backend(), asked, count, among)

    every = unit(asked) @ unit(table[:among]).T
    np.testing.assert_allclose(cosines, -np.sort(-every, axis=1)[:, :count], atol=1e-6)
    np.testing.assert_allclose(cosines, np.take_along_axis(every, found, axis=1), atol=1e-6)


def test_a_search_reaches_at_least_twice_as_far_as_the_word():
    words = np.array([-1, 0, 20_000 // 2, 20_000 // 2 + 1, 10**8], np.int32)
    limits = search_limits(words, 20_000)
    assert limits[:4].tolist() == [20_000] * 3 + [2 * 20_000]
    assert 2 * 10**8 <= limits[4] < 4 * 10**8
