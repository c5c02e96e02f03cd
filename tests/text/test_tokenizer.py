import numpy as np
import pytest
from corpus_helpers import decoded, seeded, texts, tokenizers
from hypothesis import given

from ntsg.backends.runs import CODE_POINTS
from ntsg.corpus import Encoder, read_corpus
from ntsg.text import Tokenizer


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
def test_the_first_rule(text, words):
    assert Tokenizer(version=1).words(text) == words.split()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Bank bank, “bank” (BANK) 'bank' _bank_", "bank bank bank bank bank bank"),
        ("bank's BANK’S bank\u02bcs bank 's banks' U.S.'s", "bank bank bank bank banks u.s"),
        (
            "don't don’t O'Shea l'eau L’École aujourd'hui",
            "don't don't o'shea eau école aujourd'hui",
        ),
        ("3.14 1,000. 1, 2 a,b v2.0 end. Next", "3.14 1,000 1 2 a b v2.0 end next"),
        ('col·lecció coŀlecció new_york צה"ל', 'col·lecció col·lecció new_york צה"ל'),
        ("C++, C#. F♯ C++11 Na+ a+b page#top 18+", "c++ c# f# c++11 na+ a b page top 18"),
        ("CO₂ H₂O km² 10² bank¹ Bank™", "co₂ h₂o km² 10² bank bank"),
        ('<p class="é">a<br />b</p> \x1b[32mc\x1b[0m x<b and y>z', "a b c x b and y z"),
        ("caf&eacute;&nbsp;don&#39;t R&amp;D &nosuch;", "café don't r d nosuch"),
        ("self-made non\u2011stop war—peace", "self made non stop war peace"),
        ("govern-\nment govern- \r\n  ment GOVERN-\nMENT govern\xad\nment", "government " * 4),
        ("Anglo-\nSaxon 1914-\n18 pre- and a -\nb", "anglo saxon 1914 18 pre and a b"),
        ("a\xa0b\u202fc\u3000d\x0ce\u2028f\u200bg\0h\ud800i", "a b c d e f g h i"),
        ("caf\xe9 cafe\u0301 CAFE\u0301 cafe\xad\u0301", "café café café café"),
        ("ﬁsh ｂａｎｋ 𝐁𝐚𝐧𝐤 ｶﾞ", "fish bank bank ガ"),
        ("ba\xadnk ba\u200dnk \u200fbank\u200e \ufeffba\ufeffnk", "bank bank bank bank"),
        ("น้ำ ㅋㅋㅠㅠ nº می\u200cروم", "น้ำ ㅋㅋㅠㅠ nº می\u200cروم"),
        ("hi😀😀 👍🏽 👩\u200d🔬 🇩🇪🇫🇷 ❤\ufe0f ©", "hi 😀 😀 👍🏽 👩\u200d🔬 🇩🇪 🇫🇷 ❤\ufe0f"),
        ("हिन्दी भाषा। العـــربية، لغة", "हिन्दी भाषा العربية لغة"),
        ("Москва, Straße ΟΔΟΣ İzmir", "москва straße οδος izmir"),
    ],
)
@pytest.mark.parametrize("version", [2, 3])
def test_the_rule(text, words, version):
    assert Tokenizer(version=version).words(text) == words.split()


@pytest.mark.parametrize(
    ("text", "words", "in_rule_2"),
    [
        ("D'Arcy D’Annunzio's T'ang", "d'arcy d'annunzio t'ang", "arcy annunzio ang"),
        ("M'Intosh D&#39;Angelo Ch'ing", "m'intosh d'angelo ch'ing", "intosh angelo ch'ing"),
        ("D'abord D'ABORD d'Italie L'Europe t'aime", "abord abord italie europe aime", None),
        ("quest'anno Quell’anno dell'anno", "anno anno anno", "quest'anno quell'anno anno"),
        ("vent'anni dov'è quoiqu'il", "anni è il", "vent'anni dov'è quoiqu'il"),
        ("govern¬\nment Regie⸗\nrung", "government regierung", "govern ment regie rung"),
        ("Regie=\r\nrung a¬b x =\ny", "regierung a b x y", "regie rung a b x y"),
        ("10\u202f000 M.\u202fDupont 5\u202fkm", "10000 m dupont 5 km", "10 000 m dupont 5 km"),
    ],
)
def test_what_the_third_rule_refines(text, words, in_rule_2):
    for version, expected in ((3, words), (2, in_rule_2 or words)):
        tokenizer = Tokenizer(version=version)
        assert tokenizer.words(text) == expected.split()
        corpus = read_corpus([text], tokenizer, min_count=1)
        assert decoded(corpus) == [expected.split()]
        assert np.array_equal(
            Encoder(tokenizer, corpus.vocabulary).encode([text]).ids, corpus.tokens
        )


def test_a_long_run_of_marks_is_put_in_order_a_stretch_at_a_time():
    (word,) = Tokenizer().words("q" + "\u0301\u0316" * 40_000)
    assert word[1:61] == ("\u0316" * 15 + "\u0301" * 15) * 2


def test_case_can_be_kept():
    assert Tokenizer(lowercase=False).words("Bank, Ähre") == ["Bank", "Ähre"]


def test_tokenized_text_is_split_at_white_space_only():
    assert Tokenizer(tokenized=True).words("c#1\tSKU-9  ﬁ,") == ["c#1", "SKU-9", "ﬁ,"]


def test_token_lists_are_taken_as_they_are():
    assert Tokenizer().words(("New York", "c#1")) == ["New York", "c#1"]


@seeded
@given(tokenizers, texts)
def test_spans_point_at_their_words(tokenizer, text):
    for word, start, end in tokenizer.spans(text):
        assert tokenizer.words(text[start:end]) == [word]


def test_every_letter_gives_one_word_that_is_not_empty():
    kinds = np.frombuffer(Tokenizer().class_table(), np.uint8)[:CODE_POINTS]
    letters = list(map(chr, np.flatnonzero(np.isin(kinds, list(b"aAsShd45")))))
    words = Tokenizer().words(" ".join(letters))
    assert len(words) == len(letters)
    assert all(words)


@pytest.mark.parametrize(
    ("text", "words"),
    [("use &lt;table&gt; here", ["use", "table", "here"]), ("x &amp;amp; y", ["x", "amp", "y"])],
)
def test_escaped_markup_is_unescaped_only_once(text, words):
    assert Tokenizer().words(text) == words
