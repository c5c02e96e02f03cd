import string

import numpy as np
import pytest
from corpus_helpers import seeded, texts, tokenizers
from hypothesis import given

from ntsg.backends.interner import BEGINS_RUN, CONTINUES_RUN
from ntsg.corpus import Tokenizer


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Bank bank, “bank” (BANK)", "bank bank bank bank"),
        ("bank's bank’s bank\u02bcs", "bank s bank s bank s"),
        ("self-made non\u2011stop war—peace a_b", "self made non stop war peace a b"),
        ("a\xa0b\u202fc\u3000d\x0ce\u2028f\u200bg\0h", "a b c d e f g h"),
        ("caf\xe9 cafe\u0301 CAFE\u0301", "café café café"),
        ("ﬁsh ｂａｎｋ 𝐁𝐚𝐧𝐤", "fish bank bank"),
        ("ba\xadnk ba\u200dnk \u200fbank\u200e \ufeffba\ufeffnk", "bank bank bank bank"),
        ("e\xad\u0301", "é"),
        ("bank¹ Bank™ ❤\ufe0fbank 1990s", "bank bank bank 1990s"),
        ("हिन्दी भाषा।", "हिन्दी भाषा"),
        ("العـــربية، لغة", "العربية لغة"),
        ("Москва, Straße ΟΔΟΣ İzmir", "москва straße οδος izmir"),
        ("a\ud800b", "a b"),
    ],
)
def test_the_rule(text, words):
    assert Tokenizer().words(text) == words.split()


def test_case_can_be_kept():
    assert Tokenizer(lowercase=False).words("Bank, Ähre") == ["Bank", "Ähre"]


def test_tokenized_text_is_split_at_white_space_only():
    assert Tokenizer(tokenized=True).words("c#1\tSKU-9  ﬁ,") == ["c#1", "SKU-9", "ﬁ,"]


def test_token_lists_are_taken_as_they_are():
    assert Tokenizer().words(("New York", "c#1")) == ["New York", "c#1"]


@seeded
@given(tokenizers, texts)
def test_spans_point_at_their_words(tokenizer, text):
    spans = tokenizer.spans(text)
    assert [word for word, _, _ in spans] == tokenizer.words(text)
    for word, start, end in spans:
        assert tokenizer.words(text[start:end]) == [word]


def test_the_ascii_shortcut_agrees_with_the_unicode_classes():
    roles = Tokenizer().roles
    for point in range(128):
        in_words = chr(point) in string.ascii_letters + string.digits
        assert roles[point] == (BEGINS_RUN | CONTINUES_RUN if in_words else 0)


def test_every_letter_gives_one_word_that_is_not_empty():
    roles = np.frombuffer(Tokenizer().roles, np.uint8)
    letters = list(map(chr, np.flatnonzero(roles & BEGINS_RUN)))
    words = Tokenizer().words(" ".join(letters))
    assert len(words) == len(letters)
    assert all(words)
