import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn import metrics

from ntsg.evaluation import measures
from ntsg.evaluation.scores import Score, estimate


@pytest.fixture
def labels():
    """Two arrays of (samples, items), with ties, and with classes missing from some samples."""
    return np.random.default_rng(0).integers(6, size=(2, 8, 12))


def test_spearman_matches_scipy(labels):
    expected = [spearmanr(a, b).statistic for a, b in zip(*labels, strict=True)]
    assert measures.spearman(*labels) == pytest.approx(expected)


def test_spearman_of_a_constant_is_zero():
    assert measures.spearman(np.zeros((1, 4)), np.arange(4)[None]) == 0


def test_auc_matches_scikit_learn(labels):
    values, positive = labels[0], labels[1] > 2
    expected = [metrics.roc_auc_score(*sample) for sample in zip(positive, values, strict=True)]
    assert measures.auc(values, positive) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (measures.macro_precision, metrics.precision_score),
        (measures.macro_recall, metrics.recall_score),
        (measures.macro_f1, metrics.f1_score),
    ],
)
def test_macro_measures_match_scikit_learn(labels, ours, theirs):
    samples = zip(*labels, strict=True)
    expected = [theirs(gold, guess, average="macro", zero_division=0) for guess, gold in samples]
    assert ours(*labels) == pytest.approx(expected)


def coin_score(intervals):
    heads = np.arange(400) % 2 == 0
    return estimate("coin", "heads", measures.mean, heads, known=heads, intervals=intervals)


def test_interval_of_a_mean_is_two_standard_errors_and_repeats():
    score = coin_score(intervals=True)
    assert (score.low, score.high) == pytest.approx((50 - 4.9, 50 + 4.9), abs=0.6)
    assert score == coin_score(intervals=True)


def test_interval_is_optional():
    assert coin_score(intervals=False) == Score("coin", "heads", 50, None, None, 0.5, 400)


def test_score_prints_on_one_line():
    score = Score("men", "Spearman", 72.24, 70.5, 74.0, 0.995, 3000)
    assert str(score) == "men, Spearman: 72.2 [70.5, 74.0] (99.5% of 3000 covered)"
