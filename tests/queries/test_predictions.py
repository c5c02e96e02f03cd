"""Output vectors, the noise exponent, and the companions that a model predicts."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ntsg
from ntsg.errors import InputError, UnknownWordError

QUIET = {"threads": 1, "progress": False}
KEPT = QUIET | {"dim": 12, "keep_outputs": True, "sample": 0}
# Each basket has an item from 0 to 19 and its partner, which is 100 more. Partners have no context
# in common, so a cosine does not find them.
BASKETS = np.random.default_rng(0).integers(20, size=(4000, 1)) + np.array([0, 100])


@pytest.fixture(scope="module")
def shop():
    return ntsg.train(BASKETS, epochs=10, **KEPT)


@pytest.mark.parametrize("model", ["skipgram", "cbow", "ntsg", "twe-1"])
def test_the_scores_are_the_trained_ones(model, tmp_path):
    epochs = []
    more = {"stopwords": None} if model in ("ntsg", "twe-1") else {}
    trained = ntsg.train(BASKETS, model=model, epochs=10, callback=epochs.append, **more, **KEPT)
    trained.save(tmp_path / "model")
    assert epochs[-1].words == trained.words
    rows = [trained.words.index(item) for item in (3, 17)]
    scores = trained.output_vectors @ epochs[-1].vectors[rows].mean(axis=0)
    expected = dict(zip(trained.words, scores, strict=True))
    del expected[3], expected[17]
    for each in (trained, ntsg.load(tmp_path / "model"), pickle.loads(pickle.dumps(trained))):
        found = each.predict([3, 17], topn=99)
        assert dict(found) == pytest.approx(expected, abs=1e-3)
        assert [score for _, score in found] == sorted(dict(found).values(), reverse=True)
        assert [each.predict(item)[0][0] for item in range(20)] == list(range(100, 120))


def test_a_batch_takes_baskets_matrices_and_vectors(shop):
    singles = [shop.predict([3, 17]), shop.predict(5)]
    for baskets in ([[3, 17], 5] * 200, np.array([[3, 17], [5, -1]] * 200)):
        for found, single in zip(shop.predict_batch(baskets), singles * 200, strict=True):
            assert dict(found) == pytest.approx(dict(single), abs=1e-5)
    assert_allclose(shop.predict_batch(shop[[5]], 1)[0], singles[1][:1], atol=1e-5)
    assert [item for item, _ in shop.predict(5, among=[5, 104, 105])] == [105, 104]
    assert shop.predict(5, topn=0) == shop.predict(5, among=[]) == []
    skipping = shop.predict_batch([[5, 999], [999], []], skip_unknown=True)
    assert dict(skipping[0]) == pytest.approx(dict(singles[1]), abs=1e-5)
    assert skipping[1:] == [[], []]
    with pytest.raises(UnknownWordError, match="999"):
        shop.predict([5, 999])
    with pytest.raises(InputError, match="empty"):
        shop.predict([])


@pytest.mark.parametrize("more", [{}, {"topics": 2, "stopwords": None}])
def test_training_further_keeps_old_and_new_companions(more):
    first = ntsg.train(BASKETS, epochs=10, **more, **KEPT)
    new_baskets = np.vstack([BASKETS[BASKETS[:, 0] < 10], [[50, 150]] * 200])
    further = ntsg.train(new_baskets, init=first, epochs=10, sample=0, **QUIET)
    for item in [*range(20), 50]:
        assert further.predict(item)[0][0] == item + 100
    assert further.predict(15, among=[115]) == first.predict(15, among=[115])
    assert not len(ntsg.train(BASKETS, init=first, keep_outputs=False, **QUIET).parts.words.outputs)


def test_a_negative_noise_exponent_favours_common_items():
    """The trained score is log Pr(item | basket) - log Pr(item as a negative), plus a constant."""
    random = np.random.default_rng(0)
    baskets = random.choice(10, size=(3000, 4), p=np.array([11, *[1] * 9]) / 20)
    advantages = []
    for exponent in (1, 0, -0.5):
        model = ntsg.train(baskets, noise_exponent=exponent, epochs=3, **KEPT)
        scores = dict(model.predict(5))
        advantages.append(scores.pop(0) - np.mean(list(scores.values())))
    assert_allclose(np.diff(advantages), np.log(11) * np.array([1, 0.5]), atol=0.3)


def test_text_keeps_its_vectors_when_outputs_are_kept(model, texts):
    kept = ntsg.train(texts, dim=24, topics=4, epochs=5, keep_outputs=True, **QUIET)
    assert_array_equal(kept.vectors, model.vectors)
    assert kept.predict(["river1", "river2"])[0][0].startswith("river")


def test_what_has_no_output_vectors_says_so(model, texts):
    for query in (lambda: model.predict("bank"), lambda: model.output_vectors):
        with pytest.raises(InputError, match="keep_outputs=True"):
            query()
    for wrong in ({"loss": "hierarchical"}, {"model": "ntsg-1"}, {"model": "ppmi-svd"}):
        with pytest.raises(InputError, match="keep_outputs"):
            ntsg.train(BASKETS, **wrong, **KEPT)
    with pytest.raises(InputError, match="init has no output vectors"):
        ntsg.train(texts, init=model, keep_outputs=True, **QUIET)
