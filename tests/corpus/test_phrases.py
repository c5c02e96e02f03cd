import re
from itertools import pairwise

import numpy as np
import planted
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ntsg
from ntsg.arrays import offsets_of
from ntsg.corpus import phrase_joining, read_corpus, with_phrases
from ntsg.export import export
from ntsg.text.constants import MAX_PHRASE_WORDS
from ntsg.text.phrase_matching import PhraseMatcher

QUICK = {"dim": 24, "epochs": 3, "threads": 1, "progress": False}
PLANTED = {
    "river": "Rio Grande",
    "money": "interest-rate swap",
    "music": "blue, note",
    "sport": "the final",
}


@pytest.fixture(scope="module")
def texts():
    """Each theme has an expression at a random place in half of its texts."""
    random, texts = np.random.default_rng(0), []
    for number, text in enumerate(planted.documents()):
        words = text.split()
        if number % 8 < 4:
            words.insert(random.integers(len(words)), PLANTED[planted.THEMES[number % 4]])
        texts.append(" ".join(words))
    return texts


@pytest.fixture(scope="module")
def model(texts, tmp_path_factory):
    path = tmp_path_factory.mktemp("phrases") / "model.ntsg"
    ntsg.train(texts, phrases=True, topics=4, **QUICK).save(path)
    return ntsg.load(path)


def phrases_of(vocabulary):
    return {vocabulary.words[id_] for id_ in vocabulary.phrases[:, 0]}


def test_phrases_are_found_whole_and_never_across_punctuation(model):
    assert phrases_of(model.parts.vocabulary) == {"rio grande", "interest rate swap"}
    assert model.count("rio grande") == model.count("grande") == 150


@pytest.mark.parametrize("typed", ["rio grande", "Rio  Grande", "rio-grande", "RIO_GRANDE"])
def test_a_phrase_is_one_word_however_it_is_typed(model, typed):
    assert typed in model and np.array_equal(model[typed], model["rio grande"])
    text = f"“river1 {typed}, river2"
    _, token, _ = model.tag(text)
    assert token.text == text[token.start : token.end] == typed and token.topic is not None
    assert np.array_equal(model.vector(typed, text), model.vector(typed, text, token[1:3]))


def test_a_token_list_has_its_phrases_joined(model):
    assert [token[:3] for token in model.tag(["the", "rio", "grande"])] == [
        ("the", 0, 1),
        ("rio grande", 1, 3),
    ]


@pytest.mark.parametrize("name", ["ntsg", "skipgram", "ppmi-svd"])
def test_words_that_never_stand_alone_keep_a_meaning(texts, name):
    settings = {k: v for k, v in QUICK.items() if k != "epochs" or name != "ppmi-svd"}
    model = ntsg.train(texts, model=name, phrases=True, **settings)
    near = model.most_similar("grande", topn=5, among=[w for w in model if w[-1].isdigit()])
    assert {planted.theme_of(word) for word, _ in near} == {"river"}


def test_a_word_is_found_within_a_phrase(model):
    text = "money1 rio grande river2"
    assert np.array_equal(model.vector("grande", text), model.vector("grande", text, (11, 17)))


def test_listed_phrases_are_added_and_win(texts, caplog):
    listed = ["The_Final", "rate swap", "never seen"]
    vocabulary = ntsg.fit_topics(texts, phrases=listed, threads=1, progress=False).vocabulary
    assert phrases_of(vocabulary) == {"rio grande", "the final", "rate swap"}
    assert "'never seen'" in caplog.text


@pytest.mark.parametrize("phrases", ["rio grande", [("rio", "grande")], ["river1 " * 9]])
def test_what_is_no_list_of_phrases_is_refused(texts, phrases):
    with pytest.raises(ValueError, match="phrase"):
        ntsg.train(texts, phrases=phrases, **QUICK)


def test_a_tagging_and_a_topic_corpus_have_the_phrases_too(texts, tmp_path):
    other = {"topic_corpus": texts[:400], "progress": False}
    ntsg.fit_topics(texts, phrases=["the final"], topics=4, **other).save(tmp_path / "tagging")
    model = ntsg.train(tmp_path / "tagging", **QUICK)
    assert model.settings.phrases == ("the final",) and len(model.tag("the final")) == 1
    topic = model.topic_posterior("rio grande").argmax()
    assert dict(model.topic_words(topic, 100))["rio grande"] > 1e-3


def test_exports_that_end_a_key_at_a_space_have_underscores(texts, tmp_path):
    model = ntsg.train([*texts, "rio_grande river1 " * 9], phrases=True, **QUICK)
    (path,) = export(model, tmp_path / "out.vec")
    keys = [line.split()[0] for line in path.read_text().splitlines()[1:]]
    assert {"interest_rate_swap", "rio_grande", "rio__grande"} < set(keys)
    assert model.count("Rio_Grande") == 9


@pytest.mark.parametrize("threads", [1, 3])
def test_training_and_queries_join_alike(model, texts, monkeypatch, threads):
    monkeypatch.setattr(phrase_joining, "BLOCK_TOKENS", 500)
    corpus = with_phrases(read_corpus(texts), True, 5, threads)
    stored = [corpus.tokens[begin:end].tolist() for begin, end in pairwise(corpus.starts)]
    assert stored == [model.token_ids(text).tolist() for text in texts]
    counted = np.bincount(corpus.tokens, minlength=len(model))
    assert np.array_equal(corpus.vocabulary.free_counts, np.maximum(counted, 1))


@given(
    st.lists(st.lists(st.integers(0, 2), min_size=2, max_size=4).map(tuple), unique=True),
    st.lists(st.lists(st.integers(-1, 2), max_size=12), min_size=1, max_size=4),
)
def test_joining_loses_no_word_and_crosses_no_text(phrases, texts):
    table = np.full((len(phrases), 1 + MAX_PHRASE_WORDS), -1, np.int32)
    for id_, (row, words) in enumerate(zip(table, phrases, strict=True), 3):
        row[: 1 + len(words)] = id_, *words
    ids = np.concatenate(texts).astype(np.int32)
    block = ids, np.zeros(len(ids), np.uint8), offsets_of(list(map(len, texts)))
    joined, _, starts = PhraseMatcher(table, 3).find(*block).joined(*block)
    for text, (begin, end) in zip(texts, pairwise(starts), strict=True):
        tokens = joined[begin:end].tolist()
        assert [w for t in tokens for w in (phrases[t - 3] if t > 2 else [t])] == text
        if phrases and any(tuple(text[i:])[: len(phrases[0])] == phrases[0] for i in range(12)):
            assert 3 in tokens


def with_fillers(*expressions):
    """Each expression 30 times, between words that vary."""
    return [f"a{n} b{n % 7} {text} c{n % 5} d{n}" for n in range(30) for text in expressions]


@pytest.mark.parametrize("as_lists", [False, True])
def test_no_phrase_crosses_a_token_of_punctuation(as_lists):
    texts = with_fillers("yes , sir", "well, madam", "oh (dear", "p -LRB- q", "rio grande")
    texts += [" ".join(f"w{n * k % 400}" for k in range(40)) for n in range(400)]
    source = [text.split() for text in texts] if as_lists else texts
    corpus = read_corpus(source, ntsg.text.Tokenizer(tokenized=True), min_count=1)
    found = phrases_of(with_phrases(corpus, True, 5, 1).vocabulary)
    assert any("rio grande" in phrase for phrase in found)
    assert not [phrase for phrase in found if re.search(r", | \(|-LRB-", phrase)]


@pytest.mark.parametrize(
    ("listed", "spelling", "also", "other"),
    [
        ("People’s Republic", "people's republic", "PEOPLE'S REPUBLIC", "people, republic"),
        ("St. Louis", "st. louis", "St Louis", "st (Louis"),
        ("AT&T", "at&t", "at & t", "at. T"),
        ("Rock 'n' Roll", "rock 'n' roll", "rock-n-roll", "rock 'n, roll"),
    ],
)
def test_a_listed_phrase_may_have_punctuation(tmp_path, listed, spelling, also, other):
    texts = with_fillers(listed, also, other)
    ntsg.train(texts, model="skipgram", phrases=[listed], **QUICK).save(tmp_path / "model")
    model = ntsg.load(tmp_path / "model")
    assert model.settings.phrases == (listed,)
    assert model.count(spelling) == model.count(listed) == model.count(also) == 60
    assert spelling in model.words
    assert [token.text for token in model.tag(f"b1 {listed} c1")] == ["b1", listed, "c1"]
    assert len(model.tag(other)) > 1
    assert ntsg.train(texts, init=model, **QUICK).count(listed) == 120
