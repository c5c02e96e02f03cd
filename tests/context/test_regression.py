"""The closed-form pieces of fitting contexts, against scikit-learn and against planted truths."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

from ntsg.backends.jobs import MARKS, SLOTS
from ntsg.context.constants import BAG_DIM
from ntsg.context.linear import principal_components, ridge, whitening
from ntsg.context.regression import Moments, fit_maps, measure_moments
from ntsg.corpus import read_corpus
from ntsg.runtime import Runtime
from ntsg.settings import Settings

seeds = st.integers(0, 2**32)


@given(seeds, st.floats(0.001, 1))
def test_ridge_is_scikit_learns(seed, strength):
    random = np.random.default_rng(seed)
    x, y = random.standard_normal((50, 6)) * 7, random.standard_normal((50, 3))
    theirs = Ridge(strength * (x**2).sum(axis=0).mean(), fit_intercept=False).fit(x, y)
    assert_allclose(ridge(x.T @ x, x.T @ y, strength), theirs.coef_.T, atol=1e-8)


@given(seeds)
def test_whitening_decorrelates_and_evens_out_the_variances(seed):
    random = np.random.default_rng(seed)
    points = random.standard_normal((200, 16)) @ random.standard_normal((16, 16))
    covariance, spreads = np.cov(points.T), []
    for transform in (principal_components, whitening):
        matrix = transform(covariance, 8)
        result = matrix.T @ covariance @ matrix
        assert_allclose(result, np.diag(result.diagonal()), atol=1e-9)
        assert result.trace() == pytest.approx(1)
        spreads.append(result[0, 0] / result[7, 7])
    assert spreads[0] > 2 and 1 <= spreads[1] < 1.5


def test_the_moments_are_those_of_the_examples_rows():
    random = np.random.default_rng(0)
    corpus = read_corpus([random.choice([*"abcdefgh"], 9000).tolist()])
    semantic = random.standard_normal((8, 16), np.float32)
    syntactic = random.standard_normal((MARKS + 8, MARKS + 16), np.float32)
    positions, offsets = np.arange(2, 8998), np.array([-1, 1, -2, 2])

    def encode_bags(words, ids, marks, at, begin, end):
        around = ids[at[:, None] + offsets]
        return semantic[around].mean(axis=1), MARKS + around

    runtime = Runtime.of(Settings(threads=2, progress=False))
    positions[:5000] = positions[np.argsort(corpus.tokens[positions[:5000]], kind="stable")]
    found = measure_moments(corpus, positions, encode_bags, semantic, syntactic, runtime)
    words, around = corpus.tokens[positions], corpus.tokens[positions[:, None] + offsets]
    inputs = semantic[around].mean(axis=1), syntactic[MARKS + around].reshape(len(words), -1)
    rows = np.hstack([*inputs, semantic[words], syntactic[MARKS + words, MARKS:]]).astype(float)
    assert_allclose(found.mean, rows.mean(axis=0), atol=1e-4)
    assert_allclose(found.covariance, np.cov(rows.T, bias=True), atol=1e-4)


@pytest.mark.parametrize("telling_slot", range(SLOTS))
def test_the_prediction_comes_from_the_slot_that_tells_the_word(telling_slot):
    random = np.random.default_rng(0)
    bags, slots = random.standard_normal((20_000, 64)), random.standard_normal((SLOTS, 20_000, 16))
    hidden = slots[telling_slot] @ np.linalg.qr(random.standard_normal((16, 16)))[0]
    rows = np.hstack([bags, *slots, hidden + random.standard_normal(hidden.shape)])
    maps = fit_maps(Moments(rows.mean(axis=0), np.cov(rows.T)), 64, 16)

    sizes = np.linalg.norm(maps.from_slots, axis=(1, 2))
    assert sizes[telling_slot] > 10 * np.delete(sizes, telling_slot).max()
    assert np.linalg.norm(maps.from_bag[:, BAG_DIM:]) < sizes[telling_slot] / 5
    predictions = slots[telling_slot] @ maps.from_slots[telling_slot]
    assert_allclose(predictions @ np.linalg.lstsq(predictions, hidden)[0], hidden, atol=1e-3)
    assert np.mean(np.sum((bags @ maps.from_bag) ** 2, axis=1)) == pytest.approx(1, abs=0.01)
