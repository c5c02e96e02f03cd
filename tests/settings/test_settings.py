from dataclasses import fields
from inspect import signature

import numpy as np
import pytest
from interface_helpers import SHORT, train

import ntsg
from ntsg.settings import Resolved, Settings


def unread_corpus():
    pytest.fail("the corpus was read before the settings were checked")
    yield


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"model": "glove"}, "model"),
        ({"dim": 0}, "dim"),
        ({"dim": 10**6}, "dim"),
        ({"dim": 8.5}, "dim"),
        ({"dim": "100"}, "dim"),
        ({"dim": True}, "dim"),
        ({"dim": None}, "dim"),
        ({"window": 0}, "window"),
        ({"negative": 0}, "negative"),
        ({"negative": 1000}, "negative"),
        ({"min_count": -1}, "min_count"),
        ({"sample": -1e-3}, "sample"),
        ({"epochs": 0}, "epochs"),
        ({"lr": 0}, "lr"),
        ({"lr": float("nan")}, "lr"),
        ({"lr": float("inf")}, "lr"),
        ({"topics": 10**5}, "topics"),
        ({"alpha": 0}, "alpha"),
        ({"slices": 100}, "slices"),
        ({"dim": 8, "rank": 9}, "rank"),
        ({"loss": "hinge"}, "loss"),
        ({"subwords": "yes"}, "subwords must be True or False"),
        ({"stopwords": "english"}, "stopwords"),
        ({"stopwords": [1, 2]}, "stopwords"),
        ({"threads": 0}, "threads"),
        ({"seed": -1}, "seed must be a whole number of at least 0,"),
        ({"seed": 2**63}, "seed must be a whole number from 0 to 9,223,372,036,854,775,807,"),
        ({"lr": 1e10}, "lr must be a number from 1e-09 to 1,000,000,000,"),
        ({"backend": "cuda"}, "cuda"),
        ({"checkpoint": 3}, "checkpoint must be a path"),
        ({"encoding": "klingon"}, "encoding"),
        ({"callback": 3}, "callback"),
        ({"loss": "hierarchical"}, "hierarchical"),
        ({"model": "cbow", "loss": "hierarchical", "negative": 5}, "negative"),
        ({"model": "skipgram", "topics": 10}, "topics"),
        ({"model": "skipgram", "topic_corpus": ["a b"]}, "topic_corpus"),
        ({"model": "twe-1", "rank": 4}, "rank"),
        ({"model": "ppmi-svd", "epochs": 3}, "epochs"),
        ({"model": "ppmi-svd", "subwords": True}, "subwords"),
        ({"vector_size": 100}, "use one of: dim$"),
        ({"windows": 3}, "use one of: window$"),
    ],
)
def test_bad_settings_get_one_line_before_any_work(settings, named):
    with pytest.raises(ValueError, match=named) as refusal:
        ntsg.train(unread_corpus(), **settings)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("kind_of_corpus", [list, iter])
def test_stop_words_and_phrases_can_come_from_iterators(kind_of_corpus):
    corpus = kind_of_corpus([*SHORT, *["river1 river2 bank"] * 9])
    model = train(corpus, stopwords=iter(["the"]), phrases=iter(["river1 river2"]))
    assert (model.settings.stopwords, model.settings.phrases) == (("the",), ("river1 river2",))


@pytest.mark.parametrize(("name", "pattern"), [("include", "a.*"), ("exclude", "b.*")])
def test_patterns_can_come_from_an_iterator(name, pattern, tmp_path):
    (tmp_path / "a.txt").write_text(" ".join(SHORT))
    (tmp_path / "b.txt").write_text("zebra " * 9)
    assert "zebra" not in train(tmp_path, **{name: iter([pattern])})


def test_numpy_numbers_become_plain_ones():
    settings = Settings(dim=np.int64(8), lr=np.float32(0.5))
    assert (type(settings.dim), type(settings.lr)) == (int, float)


@pytest.mark.parametrize("tokens", [1, 10**6, 10**11])
def test_defaults_follow_what_is_given(tokens):
    resolved = Resolved.of(Settings(dim=3, epochs=7), tokens)
    assert resolved.rank <= 3
    assert resolved.epochs == 7
    assert Resolved.of(Settings(model="skipgram"), tokens).record.topics is None


def test_an_editor_and_help_show_every_setting():
    names = [field.name for field in fields(Settings)]
    assert set(signature(ntsg.train).parameters) == {"corpus", *names}
    assert signature(ntsg.train).parameters["dim"].default == Settings().dim
    assert all(f"\n    {name}: " in ntsg.train.__doc__ for name in names)


@pytest.mark.parametrize("tokens", [10**6, 16 * 10**6, 10**9])
def test_subwords_get_the_schedule_of_a_plain_skipgram(tokens):
    given = {"subwords": True}, {"model": "skipgram"}
    subwords, plain = (Resolved.of(Settings(**settings), tokens) for settings in given)
    assert (subwords.epochs, subwords.sample, subwords.lr) == (plain.epochs, plain.sample, plain.lr)


@pytest.mark.parametrize(
    ("epochs", "lr", "sample"), [(None, 0.05, 1e-4), (5, 0.05, 1e-4), (3, 0.084, 5e-5)]
)
def test_a_shortened_run_gets_a_higher_rate_and_more_subsampling(epochs, lr, sample):
    settings = Resolved.of(Settings(epochs=epochs), 16 * 10**6)
    assert (settings.lr, settings.sample) == pytest.approx((lr, sample))
