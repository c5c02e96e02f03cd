"""An index finds the words, capitals and senses that tagging finds, under every word rule."""

from collections import defaultdict
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from interface_helpers import train

import ntsg
from ntsg.cli.sample import wikipedia_articles
from ntsg.corpus import Encoder, index_batches, indexing
from ntsg.corpus.index import are_in_phrases, vocabulary_fingerprint
from ntsg.corpus.targets import Targets
from ntsg.sources import Document
from ntsg.sources.index_file import stored_documents

TEXTS = ["The dog runs home", "Two dogs ran home", "They run with dogs"] * 5
LEMMAS = {"runs": "run", "ran": "run", "dogs": "dog"}


def encoder_of(model):
    return Encoder(model.parts.tokenizer, model.parts.vocabulary)


def test_a_lemmas_uses_are_shown_as_they_are_written(tmp_path):
    model = train(TEXTS, model="skipgram", lemmas=LEMMAS, phrases=["dogs ran"])
    ntsg.index(model, TEXTS[:3]).save(tmp_path / "index")
    for word in ("run", "ran"):
        uses = ntsg.concordance(model, tmp_path / "index", word)
        assert [use[:3] for use in uses] == [
            ("The dog ", "runs", " home"),
            ("Two dogs ", "ran", " home"),
            ("They ", "run", " with dogs"),
        ]
    assert [use.word for use in ntsg.concordance(model, TEXTS[:3], "run home")] == [
        "runs home",
        "ran home",
    ]


def test_an_index_is_refused_by_a_model_with_the_same_words_but_other_lemmas():
    ours = train([*TEXTS, "runs"], model="skipgram", lemmas=LEMMAS)
    theirs = train([*TEXTS, "running"], model="skipgram", lemmas=LEMMAS | {"running": "run"})
    assert ours.words == theirs.words
    with pytest.raises(ValueError, match="another vocabulary or word rule"):
        ntsg.concordance(theirs, ntsg.index(ours, TEXTS), "run")


@pytest.mark.parametrize(
    "change", [{"lowercase": False}, {"tokenized": True}, {"version": 2}, {"segmented": False}]
)
def test_the_fingerprint_covers_each_part_of_the_word_rule(model, change):
    tokenizer = replace(model.parts.tokenizer, segmented=True)
    ours, theirs = (
        vocabulary_fingerprint(Encoder(rule, model.parts.vocabulary))
        for rule in (tokenizer, replace(tokenizer, **change))
    )
    assert ours != theirs


@pytest.mark.parametrize("piece_length", [50, 1 << 18])
def test_chinese_uses_are_those_that_tagging_finds(piece_length, monkeypatch):
    pytest.importorskip("icu4py")
    monkeypatch.setattr(index_batches, "PIECE_LENGTH", piece_length)
    texts = ["我们喜欢音乐，他们也喜欢 jazz 音乐。\n音乐很好。" * 20, "他们今天喜欢音乐"] * 3
    model = train(texts, model="skipgram", min_count=1, phrases=["喜欢音乐"])
    uses = ntsg.concordance(model, texts, "音乐", context=None)
    assert [use[:3] for use in uses] == [
        (text[:at], "音乐", text[at + 2 :])
        for text in texts
        for at in range(len(text))
        if text.startswith("音乐", at)
    ]
    assert uses.in_phrases >= model.count("喜欢音乐") == 63


def test_an_index_keeps_the_lemmas_of_an_annotated_corpus(model):
    fields = {"year": 1}
    documents = [
        Document(["Dogs", "ran"], fields, "a", 1, lemmas=["dog", "run"]),
        Document(["Cats"], fields, "a", 4, lemmas=["cat"]),
        Document(["bank"], fields, "a", 6),
    ]
    index = indexing.build_index(documents, encoder_of(model), 1)
    assert list(stored_documents(index.contents)) == documents


@pytest.fixture(scope="module")
def articles():
    """Paragraphs of real text. Every third has capitals only where sentences begin."""
    texts = [
        article[start : start + 3000]
        for article in islice(wikipedia_articles(), 25)
        for start in range(0, len(article), 3000)
    ]
    texts[::3] = map(str.capitalize, texts[::3])
    return texts


@pytest.fixture(scope="module")
def cased_model(articles):
    return train(articles, phrases=True, min_count=10)


def test_the_senses_are_those_of_tagging_in_text_with_capitals(cased_model, articles):
    model, tagged, changed_by_case = cased_model, defaultdict(list), 0
    for text in articles:
        tokens = model.tag(text)
        for token in tokens:
            tagged[token.text.lower()].append((token.text, token.sense))
        changed_by_case += [t.sense for t in tokens] != [t.sense for t in model.tag(text.lower())]
    assert changed_by_case  # or else this would not test the capitals
    index = ntsg.index(model, articles)
    for word in filter(str.isalpha, model.words[:400]):
        uses = ntsg.concordance(model, index, word, context=0)
        free = [(u.word, u.sense) for u in uses if not u.phrase and u.word.lower() == word]
        assert free == tagged[word], word


@pytest.mark.parametrize("reach", [1, 20])
def test_a_free_use_has_its_case_among_uses_in_phrases(cased_model, articles, reach):
    index = ntsg.index(cased_model, articles)
    places = np.sort(np.concatenate([index.places_of(word) for word in range(len(index.counts))]))
    (ids, marks, starts), _ = encoder_of(cased_model).locate(articles)
    expected = Targets.in_texts(ids, marks, starts, np.flatnonzero(ids >= 0)).cases()
    is_free = ~are_in_phrases(places)
    assert not is_free.all() and set(expected) == {-1, 0, 1}
    np.testing.assert_array_equal(index.targets(places, reach).cases()[is_free], expected)


@pytest.mark.parametrize(
    ("text", "case"),
    [
        ("We went to New York by train", 1),
        ("We went there, New York being near", 1),
        ("We went to new york by train", -1),
        ("New York is far from here", 0),
        ("We went there. New York is far", 0),
        ("We went to (New York) by train", 0),
    ],
)
def test_a_later_word_of_a_phrase_has_the_case_that_its_first_word_shows(text, case):
    model = train(["we went to new york"] * 5, model="skipgram", phrases=["new york"])
    index = ntsg.index(model, ["before", text])
    places = index.places_of(model.words.index("york"))
    assert are_in_phrases(places).tolist() == [True]
    assert index.targets(places, 5).cases().tolist() == [case]
