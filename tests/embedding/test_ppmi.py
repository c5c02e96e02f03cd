import numpy as np
import pytest
from interface_helpers import SHORT, train
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array, vstack
from thread_ranks import train_on_ranks

import ntsg
from ntsg.arrays import padded, unit
from ntsg.corpus import read_corpus
from ntsg.embedding import cooccurrence, ppmi
from ntsg.embedding.cooccurrence import Cooccurrences
from ntsg.runtime import Runtime
from ntsg.settings import Resolved, Settings

CORPUS = read_corpus([*SHORT, "the", "bank bank", " ".join(SHORT[:9])], min_count=1)
WORDS = len(CORPUS.vocabulary)


def run(**settings):
    defaults = {"model": "ppmi-svd", "sample": 0, "threads": 2, "progress": False}
    asked = Settings(**defaults | settings)
    return Resolved.of(asked, len(CORPUS.tokens)), Runtime.of(asked)


def counted(contexts=WORDS, **settings):
    counter = Cooccurrences(CORPUS, contexts, *run(**settings))
    bands = [counter.count(band) for band in counter.bands()]
    return vstack([csr_array(b[::-1], shape=(len(b[0]) - 1, contexts)) for b in bands]).toarray()


def brute_force(window):
    counts = np.zeros((WORDS, WORDS))
    for document in np.split(CORPUS.tokens, CORPUS.starts[1:-1]):
        for distance in range(1, window + 1):
            np.add.at(counts, (document[:-distance], document[distance:]), 1)
    return counts + counts.T


def dense_pmi(**settings):
    resolved, runtime = run(**settings)
    counts = Cooccurrences(CORPUS, WORDS, resolved, runtime)
    matrix = ppmi.positive_pmi(counts, resolved.negative, runtime)
    return csr_array(matrix[2::-1], shape=(WORDS, WORDS)).toarray()


@pytest.mark.parametrize(("window", "contexts"), [(1, WORDS), (5, WORDS), (60, 20)])
def test_counts_are_exact_across_blocks_passes_and_bands(window, contexts, monkeypatch):
    for name, size in [("BLOCK", 3000), ("POSITIONS_PER_PASS", 2000), ("PAIRS_PER_BAND", 3000)]:
        monkeypatch.setattr(cooccurrence, name, size)
    assert_array_equal(counted(contexts, window=window), brute_force(window)[:, :contexts])


def test_subsampling_and_the_cap_thin_only_frequent_words(monkeypatch):
    whole = counted().sum(axis=1)
    thinned = counted(sample=0.005).sum(axis=1) / whole
    assert thinned[:6].max() < 0.6 and thinned[10:].mean() > 0.9
    monkeypatch.setattr(cooccurrence, "MAX_PAIRS_PER_WORD", 2000)
    capped = counted().sum(axis=1)
    assert_allclose(capped[:6], 2000, rtol=0.25)
    assert_array_equal(capped[6:], whole[6:])


@pytest.mark.parametrize("shift", [1, 3])
def test_the_matrix_is_smoothed_shifted_discounted_positive_pmi(shift):
    counts, smoothed = brute_force(5), CORPUS.vocabulary.counts**0.75
    ratios = counts / counts.sum(axis=1, keepdims=True) / (smoothed / smoothed.sum()) / shift
    expected = np.log(np.maximum(ratios, 1)) * counts / (counts + 1)
    assert_allclose(dense_pmi(negative=shift), expected, atol=1e-5)


def test_vectors_agree_with_an_exact_svd(monkeypatch):
    monkeypatch.setattr(ppmi, "CORE_WORDS", 120)
    monkeypatch.setattr(ppmi, "TASK_WORK", 50_000)
    vectors, _ = ppmi.factorize(CORPUS, *run(dim=4))
    assert vectors.shape == (WORDS, padded(4)) and not vectors[:, 4:].any()
    left, singular, _ = np.linalg.svd(dense_pmi())
    exact = unit(left[:, :4] * singular[:4] ** ppmi.SINGULAR_POWER)
    assert np.abs(vectors @ vectors.T - exact @ exact.T).mean() < 0.03


def test_words_that_are_not_contexts_get_vectors(monkeypatch):
    monkeypatch.setattr(ppmi, "MAX_CONTEXTS", 100)
    monkeypatch.setattr(ppmi, "CORE_WORDS", 50)
    assert_allclose(np.linalg.norm(train(model="ppmi-svd").vectors, axis=1), 1, atol=1e-4)


def test_the_result_does_not_depend_on_the_threads(monkeypatch):
    monkeypatch.setattr(ppmi, "TASK_WORK", 50_000)
    assert_array_equal(*(train(model="ppmi-svd", threads=n).vectors for n in (1, 3)))


@pytest.mark.parametrize(("ranks", "pairs_per_band"), [(2, 3000), (5, 3000), (3, 1 << 19)])
def test_several_ranks_get_the_vectors_of_one_process(monkeypatch, ranks, pairs_per_band):
    monkeypatch.setattr(cooccurrence, "PAIRS_PER_BAND", pairs_per_band)
    monkeypatch.setattr(cooccurrence, "POSITIONS_PER_PASS", 1000 * (pairs_per_band // 3000))
    monkeypatch.setattr(ppmi, "CORE_WORDS", 50)
    settings = {"model": "ppmi-svd", "sample": 0, "dim": 8}
    alone = ntsg.train(SHORT, progress=False, **settings).vectors
    models, _ = train_on_ranks(ranks, SHORT, **settings)
    for model in models:
        assert_array_equal(model.vectors, models[0].vectors)
        assert_allclose(model.vectors @ model.vectors.T, alone @ alone.T, atol=2e-3)
