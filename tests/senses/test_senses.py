"""Finding senses: trees, what keeps a split, and "none of these"."""

import pickle
import re
from itertools import pairwise

import numpy as np
import planted
import pytest
from interface_helpers import train

import ntsg
from ntsg.backends import get_backend
from ntsg.backends.jobs import MARKS
from ntsg.cli.sample import wikipedia_articles
from ntsg.context.features import bag_weights
from ntsg.context.space import bag_encoder
from ntsg.corpus import Encoder, Vocabulary
from ntsg.corpus.targets import Targets
from ntsg.settings import Constants
from ntsg.text import Tokenizer

SETTINGS = {"dim": 24, "topics": 8, "epochs": 4}
SUBJECTS = [*planted.THEMES, "cook", "ship", "farm", "star", "court"]


def texts_with(shares, word="seal", count=1800, seed=0):
    """Texts on one subject each, of which the given share have the word."""
    random = np.random.default_rng(seed)
    for number in range(count):
        subject = SUBJECTS[number % len(SUBJECTS)]
        words = list(random.choice(planted.theme_words(subject) + ["the", "of"] * 8, 40))
        if random.random() < shares.get(subject, 0):
            words[5] = words[25] = word
        yield " ".join(words)


def subjects_of(model, word):
    return [{planted.theme_of(w) for w in sense.neighbors} for sense in model.senses(word, 3)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a b X c d", ["b", "c", "a", "d"]),
        ("a b, X. c d", [2, 1, "b", "c"]),
        ("a (b X c) d", ["b", "c", 4, 5]),
        ("X", [None] * 4),
    ],
)
def test_marks_take_slots_as_words_do(text, expected):
    words = ["x", "a", "b", "c", "d"]
    ids, marks, starts = Encoder(Tokenizer(), Vocabulary.from_words(words, [1] * 5)).encode([text])
    encode = bag_encoder(get_backend(), np.zeros((5, 16), "i1"), np.ones(5, "f4"), Constants())
    _, (tokens,) = encode(*Targets.in_texts(ids, marks, starts, np.flatnonzero(ids == 0)))
    assert [words[t - MARKS] if t >= MARKS else t if t > 0 else None for t in tokens] == expected


def test_there_is_no_cap_of_six_senses():
    model = train(texts_with(dict.fromkeys(SUBJECTS[:8], 0.4)), **SETTINGS)
    assert sorted(map(sorted, subjects_of(model, "seal"))) == [[s] for s in sorted(SUBJECTS[:8])]


def test_a_meaning_in_two_dozen_documents_is_found_beside_a_common_one():
    texts = [*texts_with({"ship": 1}, count=4500), *texts_with({"court": 1}, count=24 * 9, seed=1)]
    model = train(texts, **SETTINGS | {"epochs": 2})
    assert subjects_of(model, "seal") == [{"ship"}, {"court"}]
    assert model.senses("seal")[1].share == pytest.approx(24 / 524, abs=0.01)


def test_a_meaning_in_one_document_is_no_sense():
    lone = " ".join(w for i in range(30) for w in (f"court{i}", f"court{i + 3}", "seal"))
    assert subjects_of(train([*texts_with({"ship": 1}), lone], **SETTINGS), "seal") == [{"ship"}]


def test_a_repeated_notice_counts_once():
    notice = " ".join(f"notice{i}" for i in range(29)).replace("notice14", "seal")
    texts = texts_with({"ship": 0.3, "court": 0.2})
    model = train(
        [f"{text} {notice}" if i % 4 else text for i, text in enumerate(texts)], **SETTINGS
    )
    assert subjects_of(model, "seal") == [{"ship"}, {"court"}]


def test_a_stop_word_is_examined_and_a_rare_word_is_shown_as_not():
    texts = [*texts_with({"ship": 1, "court": 1}), *["ship1 walrus ship2"] * 9]
    model = train(texts, stopwords=["seal", "the", "of"], **SETTINGS)
    assert [sense.examined for sense in model.senses("seal")] == [True, True]
    assert [sense.examined for sense in model.senses("walrus")] == [False]
    assert model.disambiguate("walrus", "music1 walrus music2").tolist() == [1]


def test_a_word_that_goes_with_every_subject_has_one_sense(model):
    assert {len(model.senses(word)) for word in planted.FUNCTION_WORDS} == {1}


def test_a_stop_word_has_its_one_sense_anywhere_unless_it_is_defined(model):
    text = "river1 river2 river3 the river4 river5 river6"
    assert model.disambiguate("the", text) == pytest.approx([1]) and model.tag(text)[3].sense == 0
    mine = model.with_senses({"the": {"musical": [text.replace("river", "music")]}})
    assert mine.disambiguate("the", text).sum() < 0.5 and mine.tag(text)[3].sense is None


@pytest.mark.parametrize("word", ["bank", "river1"])
def test_a_word_out_of_place_has_none_of_its_senses_and_follows_its_context(model, word):
    text = f"music1 music2 music3 {word} music4 music5 music6"
    assert model.disambiguate(word, text).sum() < 0.2
    assert model.tag(text)[3].sense is None and model.tag(text)[2].sense == 0
    neighbors = [neighbor for neighbor, _ in model.most_similar(word, text)]
    assert set(map(planted.theme_of, neighbors)) == {"music"}
    assert not set(neighbors) & set(text.split())


def test_numerals_describe_only_numerals():
    texts = [text.replace("ship1", "1") for text in texts_with({"ship": 1})]
    model = train(texts, **SETTINGS)
    assert "13" in dict(model.most_similar("seal", topn=30))
    assert not [word for word in model.senses("seal", 30)[0].neighbors if word.isdigit()]
    assert [word for word in model.senses("12", 30)[0].neighbors if word.isdigit()]


@pytest.fixture(scope="module")
def wikipedia():
    return train(wikipedia_articles(), dim=32, epochs=5, topics=16)


@pytest.mark.parametrize("granularity", ["coarse", "normal"])
def test_subsenses_divide_their_sense_as_the_finer_cuts_do(wikipedia, granularity):
    def leaves(sense):
        if not sense.subsenses:
            return [sense]
        shares = [child.share for child in sense.subsenses]
        # Two equal shares may differ by rounding.
        assert len(shares) > 1 and shares == pytest.approx(sorted(shares, reverse=True), abs=1e-6)
        assert sum(shares) == pytest.approx(sense.share, abs=1e-5)
        for number, child in enumerate(sense.subsenses):
            assert (child.label, child.group) == (f"{sense.label}.{number}", sense.group)
        return [leaf for child in sense.subsenses for leaf in leaves(child)]

    words = wikipedia.words[:400]
    cuts = [wikipedia.with_senses(granularity=g) for g in (granularity, "coarse", "fine")]
    divided = 0
    for senses, coarse, fine in zip(*(cut.senses_batch(words, 3) for cut in cuts), strict=True):
        found = sorted(leaf.share for sense in senses for leaf in leaves(sense))
        assert found == pytest.approx(sorted(sense.share for sense in fine), abs=1e-5)
        by_group = np.bincount([sense.group for sense in senses], [sense.share for sense in senses])
        assert by_group == pytest.approx([sense.share for sense in coarse], abs=1e-5)
        subsenses = [leaf for sense in senses for leaf in leaves(sense) if leaf.parents]
        assert all(leaf.neighbors in [sense.neighbors for sense in fine] for leaf in subsenses)
        assert not any(sense.subsenses for sense in fine)
        divided += bool(subsenses)
    assert divided > 20


def with_capitals(texts):
    """Each text begins with a capital, and "seal" has one in the texts about courts."""
    for text in texts:
        yield f"The {text.replace('seal', 'Seal') if 'court' in text else text}"


def test_a_name_is_marked_and_its_capital_is_evidence():
    model = train(with_capitals(texts_with({"ship": 1, "court": 0.5})), **SETTINGS)
    assert subjects_of(model, "seal") == [{"ship"}, {"court"}]
    assert [sense.is_name for sense in model.senses("seal")] == [False, True]
    texts = ["The of Seal of the", "The of seal of the", "the of seal of the", "Seal of the"]
    capital, lower, no_case, first = (model.disambiguate("seal", text)[1] for text in texts)
    assert capital > 2 * no_case > 8 * lower and first == pytest.approx(no_case, abs=0.15)
    assert [model.tag(text)[2].sense for text in texts[:2]] == [1, 0]
    # Text in lower case is judged by its words alone, and words outweigh a missing capital.
    for text in ("court1 court2 seal court3 court4", "The court1 court2 seal court3 court4"):
        assert model.disambiguate("seal", text)[1] > 0.9


@pytest.mark.parametrize("style", ["lower case", "capitals on nouns"])
def test_no_sense_is_a_name_where_capitals_do_not_mark_names(style):
    texts = list(with_capitals(texts_with({"ship": 1, "court": 0.5})))
    if style == "lower case":
        texts = [text.lower() for text in texts]
    else:
        texts = [re.sub(r"\b[a-z]+\d*[02468]\b", lambda m: m[0].title(), text) for text in texts]
    model = train(texts, **SETTINGS)
    assert subjects_of(model, "seal") == [{"ship"}, {"court"}]
    assert not any(sense.is_name for senses in model.senses_batch(model.words) for sense in senses)


def test_granularities_nest_and_leave_the_model_alone(wikipedia, tmp_path):
    model = wikipedia
    words, before = model.words[:600], model.senses_batch(model.words[:600], 0)
    model.with_senses(granularity="fine").save(tmp_path / "fine")
    cuts = [model.with_senses(granularity="coarse"), model, ntsg.load(tmp_path / "fine")]
    counts = np.array([list(map(len, cut.senses_batch(words, 0))) for cut in cuts])
    assert (np.diff(counts, axis=0) >= 0).all() and (np.diff(counts.sum(axis=1)) > 0).all()
    # Prototypes that share a sense in a finer cut share one in the coarser cuts.
    owners = model.parts.inventory.prototypes.words.tolist()
    for coarser, finer in pairwise(cut.parts.inventory.senses.tolist() for cut in cuts):
        fine_senses = set(zip(owners, finer, strict=True))
        assert len(set(zip(owners, finer, coarser, strict=True))) == len(fine_senses)
    assert [cut.granularity for cut in cuts] == ["coarse", "normal", "fine"]
    assert cuts[2].with_senses(granularity="normal").senses_batch(words, 0) == before
    assert all(sum(s.share for s in senses) == pytest.approx(1, abs=1e-4) for senses in before)
    with pytest.raises(ValueError, match="coarse, normal, fine"):
        model.with_senses(granularity="medium")


def test_a_sense_still_unpacks_as_four_values(model):
    id_, share, neighbors, topics = sense = model.senses("bank")[1]
    assert (sense.id, sense.share, sense.neighbors, sense.topics) == (id_, share, neighbors, topics)
    assert ntsg.Sense(**sense._asdict()) == sense == pickle.loads(pickle.dumps(sense))


def test_a_stray_word_leaves_a_small_vocabulary_in_the_bags():
    stop_words, content, stray = [4000] * 6, [300] * 160, [5]
    weights = bag_weights(np.array(stop_words + content + stray))
    assert not weights[:6].any() and weights[6:].all()


def test_senses_that_differ_in_name_are_unequal(model):
    sense = model.senses("bank")[0]
    assert sense == sense._replace() == tuple(sense)
    assert sense != sense._replace(name="money")


@pytest.mark.parametrize("kind", ["skipgram", "cbow", "ppmi-svd"])
def test_a_model_without_topics_can_have_senses(kind, texts, tmp_path):
    train(texts, model=kind, dim=24, senses=True).save(tmp_path / "model")
    model = ntsg.load(tmp_path / "model")
    assert model.settings.senses and not model.has_topics
    assert sorted(map(sorted, subjects_of(model, "bank"))) == [["money"], ["river"]]
    assert model.disambiguate("the", "river1 river2 the river3") == pytest.approx([1])
    assert not train(texts, model=kind, dim=24).senses("bank")[0].examined


def test_doing_without_senses_changes_nothing_else(texts):
    with_senses, without = (train(texts, dim=24, epochs=2, senses=s) for s in (None, False))
    assert [sense.examined for sense in without.senses("bank")] == [False]
    assert len(with_senses.senses("bank")) == 2
    assert np.array_equal(without.vectors, with_senses.vectors)
    assert np.array_equal(
        without.document_topics(texts[:9]), with_senses.document_topics(texts[:9])
    )
