"""Training further, from a model or from word vectors."""

from pathlib import Path

import numpy as np
import planted
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import ntsg
from ntsg.arrays import unit
from ntsg.cli.app import run
from ntsg.export import export
from ntsg.senses.prototypes import GRANULARITIES

QUIET = {"threads": 1, "progress": False}
# In the new text, a word of sport is also one of music, and two words are new.
NEW_TEXTS = [
    " ".join(
        {"music0": "sport0", "music1": "oboe", "river1": "delta"}.get(w, w) for w in text.split()
    )
    for text in planted.documents(seed=1)
]


def themes(sense):
    return {planted.theme_of(word) for word in sense.neighbors[:3]} - {"oboe", "delta"}


def cosines(first, second, words):
    return np.vecdot(unit(first[words]), unit(second[words]))


@pytest.fixture(scope="module")
def further(model):
    return ntsg.train(NEW_TEXTS, init=model, **QUIET)


def test_words_join_and_the_space_stays_put(model, further):
    assert set(further) == {*model, "oboe", "delta"}
    assert further.count("the") == model.count("the") + " ".join(NEW_TEXTS).split().count("the")
    assert (np.diff([further.count(word) for word in further]) <= 0).all()
    assert cosines(model, further, planted.theme_words("money")).min() > 0.9
    assert_array_equal(further["music0"], model["music0"])
    assert planted.theme_of(model.most_similar(further["oboe"])[0][0]) == "music"
    assert planted.theme_of(further.most_similar("delta")[0][0]) == "river"


def test_topics_keep_their_numbers(model, further):
    probes = [" ".join(planted.theme_words(theme)[2:]) for theme in planted.THEMES]
    numbers = model.document_topics(probes).argmax(axis=1)
    assert_array_equal(further.document_topics(probes).argmax(axis=1), numbers)
    assert (
        further.document_topics(["delta", "oboe"]).argmax(axis=1).tolist()
        == numbers[[0, 2]].tolist()
    )
    assert further.tag("the")[0].topic == model.tag("the")[0].topic
    topical = further.parts.vocabulary.counts @ further.parts.topics.topical
    assert further.parts.topics.sizes.sum() == topical


def test_a_new_meaning_is_a_new_sense_and_new_words_tell_senses_apart(model, further):
    assert [themes(sense) for sense in model.senses("sport0")] == [{"sport"}]
    assert [themes(sense) for sense in further.senses("sport0")] == [{"sport"}, {"music"}]
    assert further.tag("music5 music6 sport0 music7 music8")[2].sense == 1
    assert len(further.senses("sport5")) == 1
    assert further.disambiguate("bank", "delta delta bank delta delta").argmax() == 1


def test_senses_keep_their_ids_when_the_rarer_overtakes(model):
    rivers = [text.replace("river2 ", "bank ") for text in planted.documents(2400, seed=2)[::4]]
    further = ntsg.train(rivers, init=model, **QUIET)
    for granularity in GRANULARITIES:
        money, river = further.with_senses(granularity=granularity).senses("bank")
        assert (themes(money), themes(river)) == ({"money"}, {"river"})
        assert river.share > money.share
        assert money.share + river.share == pytest.approx(1, abs=1e-4)


def test_names_and_granularity_stay(model):
    senses = {"bank": {"shore": [1], "lender": [0]}, "sport0": {"game": [0]}}
    further = ntsg.train(NEW_TEXTS, init=model.with_senses(senses, granularity="fine"), **QUIET)
    assert further.granularity == "fine"
    assert [sense.name for sense in further.senses("bank")] == ["shore", "lender"]
    assert [sense.name for sense in further.senses("sport0")] == ["game", "new1"]
    assert further.tag("music5 music6 sport0 music7 music8")[2].name == "new1"


def test_the_same_text_again_and_again_adds_no_sense(model, texts):
    again = model
    for _ in range(3):
        again = ntsg.train(texts, init=again, **QUIET)
    counts = [list(map(len, each.senses_batch(model.words[6:], 0))) for each in (model, again)]
    assert counts[0] == counts[1]


@settings(max_examples=15)
@given(st.lists(st.sampled_from(["bank", "the", "river1", "money2", "zebra"]), max_size=12))
def test_any_scrap_of_text_leaves_a_sound_model(model, words):
    further = ntsg.train([["bank", "bank", *words]], init=model, **QUIET)
    assert np.isfinite(further.vectors).all()
    assert cosines(model, further, model.words).min() > 0.99
    assert "BANK" in further and len(further.senses("bank")) == 2


def test_it_is_saved_whole_and_leaves_its_base_alone(model, model_file, tmp_path):
    corpus, path = tmp_path / "new.txt", tmp_path / "model.ntsg"
    corpus.write_text("\n".join(NEW_TEXTS))
    path.write_bytes(model_file.read_bytes())
    assert run(["train", str(corpus), "--init", str(path), "-o", str(path), "--threads", "1"]) == 0
    loaded = ntsg.load(path, verify=True)
    assert loaded.senses("sport0") == ntsg.train(corpus, init=model, **QUIET).senses("sport0")
    assert path.stat().st_size < 1.2 * model_file.stat().st_size
    assert_array_equal(model.vectors, ntsg.load(model_file).vectors)


def test_phrases_stay_however_rare_and_more_can_be_listed():
    texts = [f"{text} grand canyon {text}" for text in planted.documents(200)]
    first = ntsg.train(texts, dim=16, phrases=["grand canyon"], **QUIET)
    new = [texts[0], *(f"{text} north sea" for text in NEW_TEXTS[:40])]
    further = ntsg.train(new, init=first, phrases=["north sea"], **QUIET)
    assert further.count("grand canyon") == first.count("grand canyon") + 1
    assert [token.text for token in further.tag("grand canyon north sea")] == [
        "grand canyon",
        "north sea",
    ]


@pytest.mark.parametrize(
    "first", [{"model": "ppmi-svd"}, {"model": "cbow", "loss": "hierarchical"}, {"model": "ntsg-3"},
              {"model": "twe-1"}, {"subwords": True}], ids=str,
)  # fmt: skip
def test_every_kind_of_model_goes_on(texts, first):
    base = ntsg.train(texts[:400], dim=16, **first, **QUIET)
    further = ntsg.train(NEW_TEXTS[:400], init=base, **QUIET)
    assert cosines(base, further, planted.theme_words("money")).mean() > 0.85
    assert planted.theme_of(further.most_similar("delta")[0][0]) == "river"
    assert further.knows("riverr") == base.knows("riverr")


@pytest.mark.parametrize("losses", [("logistic", "hierarchical"), ("hierarchical", "logistic")])
def test_the_loss_can_change(texts, losses):
    base = ntsg.train(texts[:200], model="skipgram", loss=losses[0], dim=8, **QUIET)
    further = ntsg.train(NEW_TEXTS[:200], init=base, loss=losses[1], **QUIET)
    assert (further.settings.model, further.settings.loss) == ("skipgram", losses[1])


def test_new_text_is_spelt_as_the_base_spells(model):
    tokens = ["Bank", "Oboe", "RIVER\u2082", "money1"]
    for text in (tokens, " ".join(tokens)):
        further = ntsg.train([text] * 9, init=model, **QUIET)
        assert set(further.words) - set(model.words) == {"oboe"}
        assert further.count("river2") == model.count("river2") + 9


@pytest.mark.parametrize("name", ["v.vec", "v.bin", "gensim"])
def test_word_vectors_gain_topics_and_senses(model, tmp_path, name):
    if name == "gensim":
        pytest.importorskip("gensim")
    init = model.to_gensim() if name == "gensim" else export(model, tmp_path / name)[0]
    texts = [text for number, text in enumerate(NEW_TEXTS) if number % 4 < 2]
    further = ntsg.train(texts, init=init, topics=2, **QUIET)
    assert set(further) == {*model, "delta"}
    assert cosines(model, further, model.words).mean() > 0.95
    assert [themes(sense) for sense in further.senses("bank")] == [{"money"}, {"river"}]
    assert further.count("sport5") == (model.count("sport5") if name == "gensim" else 0)
    assert further.tag("sport5 sport6")[0].topic is not None


def test_imported_vectors_that_the_text_lacks_keep_every_bit(texts, tmp_path):
    words, path = ["bank", "river1", "absent"], tmp_path / "words.vec"
    vectors = np.random.default_rng(0).standard_normal((3, 16), np.float32)
    rows = (
        " ".join([word, *map(repr, row)]) for word, row in zip(words, vectors.tolist(), strict=True)
    )
    path.write_text("\n".join(["3 16", *rows, ""]))
    model = path
    for _ in range(2):
        ntsg.train(texts[:100], init=model, epochs=1, progress=False).save(tmp_path / "model")
        model = ntsg.load(tmp_path / "model")
        assert_array_equal(model["absent"], vectors[2])


def test_cased_vectors_keep_their_case_unless_told(model, tmp_path):
    path = export(model, tmp_path / "v.vec")[0]
    path.write_text(path.read_text().replace("sport1", "Sport1").replace("sport2 ", "Bank "))
    cased = ntsg.train(NEW_TEXTS[:8], init=path, **QUIET)
    assert_array_equal(cased["Bank"], model["sport2"])
    folded = ntsg.train(NEW_TEXTS[:8], init=path, lowercase=True, **QUIET)
    assert "sport10" in folded.words and len(folded) == len(cased) - 1


def test_a_version_1_model_keeps_its_words_topics_and_senses():
    old = ntsg.load(Path(__file__).parents[1] / "released/v1/default.model")
    further = ntsg.train(NEW_TEXTS, init=old, **QUIET)
    assert set(further) >= {*old, "oboe"}
    assert list(map(themes, further.senses("bank"))) == list(map(themes, old.senses("bank")))
    for text in ("money5 money6 bank money7", "river5 river6 bank river7"):
        assert further.tag(text)[2] == old.tag(text)[2]
    assert len(further.senses("sport0")) == 2


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"dim": 8}, "fixed dim at 24"),
        ({"topics": 9}, "fixed topics"),
        ({"lowercase": False}, "fixed lowercase"),
        ({"model": "skipgram"}, "lose init's topics"),
        ({"init": 3}, "init must be a Model"),
        ({"corpus": ["eins zwei drei"] * 9}, "none of init's words"),
    ],
)
def test_what_cannot_go_on_is_refused(model, wrong, cause):
    with pytest.raises(ValueError, match=cause):
        ntsg.train(**{"corpus": NEW_TEXTS[:9], "init": model} | wrong, **QUIET)


def test_a_checkpoint_of_another_base_is_refused(model, further, tmp_path):
    ntsg.train(NEW_TEXTS[:9], init=further, checkpoint=tmp_path, **QUIET)
    other = ntsg.train(NEW_TEXTS[9:18], init=further, **QUIET)
    with pytest.raises(ValueError, match="differs in init"):
        ntsg.train(NEW_TEXTS[:9], init=other, checkpoint=tmp_path, **QUIET)
