import numpy as np
import pytest
from corpus_helpers import seeded
from hypothesis import given
from hypothesis import strategies as st

import ntsg
from ntsg.backends import get_backend
from ntsg.corpus import Encoder, Vocabulary, read_corpus
from ntsg.corpus.targets import Targets
from ntsg.queries.lookup import Lookup
from ntsg.text import Tokenizer

SENTENCE = "The men of Turkey ate a turkey, Éclairs and more. Then: Rest (Much of it) in New York."
CASES = "0--+---+--000--0++"


def shown(cases):
    return "".join("0+-"[case] for case in cases)


def cases_in(ids, marks, starts):
    return shown(Targets.in_texts(ids, marks, starts, np.arange(len(ids))).cases())


def cases_of(*texts, **rule):
    return cases_in(*Encoder(Tokenizer(**rule), Vocabulary.from_words([], [])).encode(texts))


@pytest.fixture(scope="module")
def model():
    return ntsg.train([SENTENCE, SENTENCE.lower()] * 20, dim=16, epochs=1, progress=False)


@pytest.mark.parametrize(
    ("text", "cases"),
    [
        (SENTENCE, CASES),
        ("we ate an Apple", "0--+"),
        ("he said “Apple” twice", "0000"),
        ("we ate an apple, and left", "000000"),
        ("we left. Then we ate", "0-0--"),
        ("We" + " ate" * 20, "0" + "-" * 20),
        ("WE ATE AN APPLE", "0000"),
        ("Stocks Fall as Apple Raises Prices", "00-000"),
    ],
)
def test_only_a_case_that_tells_something_counts(text, cases):
    assert cases_of(text) == cases_of(text, lowercase=False) == cases


def test_one_text_says_nothing_of_the_next():
    assert cases_of("We ate it", "we ate it", "Apple ate it") == "0--0000--"


def test_tokens_have_capitals_too():
    text = "We saw an Élan , Apple and so on . Then we said: Go on"
    expected = "0--+-+----0--0-"
    assert cases_of(text.split()) == cases_of(text, tokenized=True) == expected
    for corpus in read_corpus([text.split()] * 5), read_corpus([text] * 5, Tokenizer(True, True)):
        assert cases_in(corpus.tokens, corpus.marks, corpus.starts) == expected * 5


def test_a_phrase_has_the_case_of_its_first_word():
    texts = ["We all love New York a lot", "We all love new York a lot"] * 5
    corpus = ntsg.fit_topics(
        texts, topics=2, phrases=["new york"], min_count=5, progress=False
    ).corpus
    at = np.flatnonzero(corpus.tokens == corpus.vocabulary.index["new york"])
    assert shown(Targets.in_corpus(corpus, at).cases()) == "+-" * 5


def test_a_span_has_the_case_of_the_word_that_stood_there(model):
    lookup = Lookup(model.parts)
    spans = [(start, end) for _, start, end in model.tokenizer.spans(SENTENCE)]
    targets = lookup.targets(["turkey"] * len(spans), [SENTENCE] * len(spans), spans)
    assert shown(targets.cases()) == CASES
    texts = [["we", "saw", "Turkey"], ["We", "ate", "turkey"], "We saw Turkey", "We saw none"]
    targets = lookup.targets(["turkey"] * 4, texts, [(2, 3), (2, 3), None, None])
    assert shown(targets.cases()) == "+-+0"


@pytest.mark.parametrize("name", ["auto", "numba"])
@seeded
@given(st.lists(st.sampled_from(["Turkey ", "men ", "Rest ", ", ", ". ", "(", "-"]), max_size=12))
def test_capitals_leave_contexts_as_they_are(model, name, pieces):
    if name == "numba":
        pytest.importorskip("numba")
    text, encoder = "".join(pieces) + "Turkey", Lookup(model.parts).encoder
    contexts = []
    for written in (text, text.lower()):
        ids, marks, starts = encoder.encode([written])
        targets = Targets.in_texts(ids, marks, starts, np.arange(len(ids)))
        contexts.append(model.parts.space.encode(get_backend(name), targets))
    assert np.array_equal(*contexts)
