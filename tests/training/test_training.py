import logging
import threading

import numpy as np
import planted
import pytest
from interface_helpers import (
    KINDS,
    SHORT,
    ask_everything,
    assert_finite,
    assert_same_parameters,
    quick,
    train,
)

import ntsg
from ntsg.settings.presets import PRESETS


def purity(model):
    """The share of the theme words' nearest neighbours that are of their own theme."""
    words = [word for theme in planted.THEMES for word in planted.theme_words(theme)]
    return np.mean(
        [
            planted.theme_of(neighbor) == planted.theme_of(word)
            for word, found in zip(words, model.most_similar_batch(words, topn=5), strict=True)
            for neighbor, _ in found
        ]
    )


@pytest.mark.parametrize("kind", KINDS)
def test_every_model_groups_the_themes_and_survives_a_file(kind, texts, tmp_path):
    model = train(texts[:800], **KINDS[kind])
    assert purity(model) > 0.9  # chance is 0.25
    model.save(tmp_path / "model")
    loaded, text = ntsg.load(tmp_path / "model", verify=True), "river1 bank xyzzy the river2"
    assert_same_parameters(model, loaded)
    assert loaded.settings.stored() == model.settings.stored()
    assert loaded.timings == model.timings
    assert ask_everything(loaded, "bank", text) == ask_everything(model, "bank", text)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("text", ["the cat sat on the mat", "cat cat cat", "cat"])
def test_a_tiny_corpus_gives_a_model_that_answers(kind, text):
    model = ntsg.train([text], min_count=1, dim=20, threads=2, progress=False, **KINDS[kind])
    assert sorted(model.words) == sorted(set(text.split()))
    assert_finite(ask_everything(model, "cat", text))


@pytest.mark.parametrize("name", ["ntsg", "ppmi-svd"])
@pytest.mark.parametrize("settings", [{"dim": 1}, {"dim": 17, "window": 128, "sample": 0}])
def test_extreme_settings_train(name, settings):
    model = train(SHORT[:40], model=name, **settings)
    assert model["bank"].shape == (settings["dim"],)
    assert_finite(ask_everything(model, "bank", SHORT[0]))


# Not subwords: the planted words of a theme share nearly all of their n-grams, as real ones do not.
@pytest.mark.parametrize("kind", [kind for kind in KINDS if "subwords" not in kind])
def test_the_default_rate_suits_the_widest_window(kind):
    model = train(planted.documents(count=120, length=300), window=128, sample=0, **KINDS[kind])
    assert purity(model) > 0.9


@pytest.mark.parametrize("name", ["ntsg", "cbow", "ppmi-svd"])
def test_five_word_documents_give_a_sound_model(name):
    assert purity(train(planted.documents(count=12_000, length=5), model=name)) > 0.9


@pytest.mark.parametrize("name", ["ntsg", "ppmi-svd"])
def test_one_long_line_trains_to_its_end_on_several_threads(name, texts, tmp_path):
    by_theme = [text for theme in range(4) for text in texts[theme:800:4]]
    (tmp_path / "line.txt").write_text(" ".join(by_theme))
    assert purity(train(tmp_path / "line.txt", model=name, threads=3)) > 0.9


def test_a_generator_gives_the_model_of_a_list_and_a_seed_changes_it():
    model = train(SHORT)
    assert_same_parameters(model, train(iter(SHORT)))
    assert not np.array_equal(model.vectors, train(SHORT, seed=1).vectors)


def test_given_tokens_stay_as_they_are(tmp_path):
    odd = {"river0": "New York", "river1": "c#1", "river2": "SKU-9", "river3": "a\n\0\udc80"}
    train([[odd.get(w, w) for w in text.split()] for text in SHORT]).save(tmp_path / "model")
    model, tokens = ntsg.load(tmp_path / "model"), list(odd.values())
    assert set(tokens) <= set(model.words)
    assert "sku-9" not in model
    assert [token.text for token in model.tag(tokens) if token.sense is not None] == tokens
    assert [token.text for token in model.tag("c#1 SKU-9") if token.sense is not None] == tokens[
        1:3
    ]
    assert_finite(ask_everything(model, "New York", tokens))


@pytest.mark.parametrize("kind", [k for k in KINDS if k != "ppmi-svd"])
def test_divergence_is_an_error_that_names_the_rate(kind):
    with pytest.raises(ValueError, match=r"diverged.*lr"):
        train(lr=1e6, **KINDS[kind])


def test_a_tagging_is_reused_from_memory_and_from_its_file(tmp_path):
    tagging = ntsg.fit_topics(SHORT, topics=4, lda_iterations=10, threads=1, progress=False)
    tagging.save(tmp_path / "tagging")
    for source in (tagging, tagging, tmp_path / "tagging"):
        assert_same_parameters(train(source), train(SHORT))
    assert_same_parameters(train(tagging, model="skipgram"), train(SHORT, model="skipgram"))
    with pytest.raises(ValueError, match="already fixed topics"):
        train(tagging, topics=5)
    with pytest.raises(ValueError, match="not a model"):
        ntsg.load(tmp_path / "tagging")


def test_topics_come_from_the_topic_corpus_and_words_from_the_corpus(texts):
    other = [*texts[2:400:4], *texts[3:400:4], "zebra " * 50]  # music and sport
    model = train(SHORT, topic_corpus=other, topics=2, stopwords=planted.FUNCTION_WORDS)
    assert "zebra" not in model and "river1" in model
    themes = [{planted.theme_of(word) for word, _ in model.topic_words(t)} for t in (0, 1)]
    assert sorted(map(sorted, themes)) == [["music"], ["sport"]]
    assert_finite(ask_everything(model, "river1", SHORT[0]))


def test_stop_words_keep_their_vectors_and_take_the_background_topic():
    model = train(stopwords=["The", "music1"])
    assert [token.topic == 4 for token in model.tag("the music1 music2")] == [True, True, False]
    assert {word for word, _ in model.topic_words(4)} == {"the", "music1"}
    assert model["music1"].any()
    with pytest.raises(ValueError, match="every word is a stop word"):
        train(stopwords=model.words)


def test_the_callback_sees_each_epoch_on_the_calling_thread():
    seen = []

    def watch(epoch):
        assert threading.current_thread() is threading.main_thread()
        assert epoch.vectors.shape == (len(epoch.words), 16)
        seen.append((epoch.number, epoch.epochs, epoch.loss))

    model = train(epochs=4, threads=2, callback=watch)
    assert [entry[:2] for entry in seen] == [(1, 4), (2, 4), (3, 4), (4, 4)]
    assert seen[-1][2] < seen[0][2]
    assert model.settings.callback is None


@pytest.mark.parametrize("progress", [False, True])
def test_progress_is_logged_always_and_shown_on_request(progress, caplog, capsys):
    with caplog.at_level(logging.INFO, "ntsg"):
        model = train(progress=progress)
    shown = capsys.readouterr()
    assert {"read", "needs", "topics", "embed"} <= {line.split()[0] for line in caplog.messages}
    assert shown.out == ""
    assert shown.err.splitlines() == (caplog.messages if progress else [])
    assert list(model.timings) == ["read", "topics", "embed", "senses"]


@pytest.mark.parametrize("name", [name for name in PRESETS if not PRESETS[name].topic_role])
def test_a_model_without_topics_has_one_sense_a_word(name):
    model = train(model=name)
    assert [sense[:2] for sense in model.senses("bank")] == [(0, 1.0)]
    assert model.disambiguate("bank", "river1 bank").tolist() == [1.0]
    assert model.tag("bank") == [("bank", 0, 4, None, 0)]
    assert model.document_vectors(["bank"]).tolist() == [model["bank"].tolist()]
    with pytest.raises(ValueError, match="no topics"):
        model.topic_words(0)
    with pytest.raises(ValueError, match="no topics"):
        ntsg.fit_topics(SHORT, **quick(name))
