import numpy as np
import pytest
from corpus_helpers import seeded, texts
from hypothesis import given
from hypothesis import strategies as st

import ntsg
from ntsg.backends.runs import Mark
from ntsg.corpus import Encoder, Vocabulary, blocks, read_corpus
from ntsg.queries.lookup import Lookup
from ntsg.sources import streams
from ntsg.text import Tokenizer

SENTENCE = "He said: “the bank's (old) rate, 5%, is well-known.”"


def marks_of(*batch, **rule):
    return Encoder(Tokenizer(**rule), Vocabulary.from_words([], [])).encode(batch).marks.tolist()


@pytest.mark.parametrize(
    ("mark", "signs"),
    [
        (Mark.SENTENCE_END, "!?。।…"),
        (Mark.COMMA, ",、،"),
        (Mark.COLON, ":;；"),
        (Mark.OPENING, "([{（"),
        (Mark.CLOSING, ")]}）"),
        (Mark.QUOTE, '"“”«»„「'),
        (Mark.DASH, "-–—"),
        (Mark.SLASH, "/"),
        (Mark.SIGN, "$€%=×"),
        (Mark.OTHER, "*&§"),
    ],
)
def test_a_mark_has_one_class_with_or_without_spaces(mark, signs):
    for sign in signs:
        assert marks_of(f"a{sign}b") == marks_of(f"a {sign} b") == [mark << 4, mark]


def test_the_nearest_mark_counts_and_only_within_a_text():
    assert marks_of('("a"), b.', "c") == [Mark.QUOTE * 17, Mark.COMMA | Mark.SENTENCE_END << 4, 0]
    assert marks_of("don't 3.14 c++") == [0, 0, 0]


def test_a_possessive_is_a_mark():
    expected = [Mark.POSSESSIVE << 4, Mark.POSSESSIVE]
    assert marks_of("bank's rate") == marks_of("bank 's rate") == expected


def test_tokens_and_the_first_rule_have_none():
    assert marks_of(["a", ",", "b"]) == marks_of("a , b", tokenized=True) == [0, 0, 0]
    assert marks_of("a's, b", version=1) == [0, 0, 0]


@seeded
@given(st.lists(texts, max_size=4))
def test_a_corpus_has_the_marks_of_the_words_that_it_keeps(batch):
    batch = [SENTENCE, SENTENCE, *batch]
    corpus = read_corpus(batch, min_count=2)
    ids, marks, _ = Encoder(corpus.tokenizer, corpus.vocabulary).encode(batch)
    assert corpus.marks.tolist() == marks[ids >= 0].tolist()


def test_marks_survive_the_cuts_between_blocks(monkeypatch):
    monkeypatch.setattr(streams, "READ_BYTES", 150)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1)
    text = "the bank 's rate , they say ( not we ) ; " * 40
    assert read_corpus([text]).marks.tolist() == marks_of(text)


def test_a_tagging_keeps_them(tmp_path):
    ntsg.fit_topics([SENTENCE] * 5, topics=2, progress=False).save(tmp_path / "tagging")
    assert ntsg.Tagging.load(tmp_path / "tagging").corpus.marks.tolist() == marks_of(SENTENCE) * 5


def test_a_span_has_the_marks_of_the_word_that_stood_there():
    model = ntsg.train([SENTENCE] * 5, model="skipgram", dim=4, epochs=1, progress=False)
    spans = [(start, end) for _, start, end in model.tokenizer.spans(SENTENCE)]
    targets = Lookup(model.parts).targets(["bank"] * len(spans), [SENTENCE] * len(spans), spans)
    assert targets.marks.tolist() == marks_of(SENTENCE) * len(spans)
    assert np.array_equal(targets.at - targets.begin, np.arange(len(spans)))


def test_a_compound_at_a_lines_end_is_as_it_is_within_a_line():
    batch = [
        "a well known govern ment",
        "a (Well-\n known) govern-\nment",
        "well-\nknown government",
    ]
    unbroken = [text.replace("n-\n", "n").replace("\n", "") for text in batch]
    corpus, expected = read_corpus(batch, min_count=1), read_corpus(unbroken, min_count=1)
    again = read_corpus(batch, vocabulary=corpus.vocabulary)
    encoded, spans = Encoder(corpus.tokenizer, corpus.vocabulary).locate(batch)
    assert corpus.vocabulary.counts.tolist() == expected.vocabulary.counts.tolist()
    for found in (encoded, *((c.tokens, c.marks, c.starts) for c in (corpus, again))):
        assert all(map(np.array_equal, found, (expected.tokens, expected.marks, expected.starts)))
    assert [batch[1][start:end] for start, end in spans[6:8]] == ["Well", "known"]
