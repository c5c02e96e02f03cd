import lzma
import subprocess
import sys

import numpy as np
import pytest
from corpus_helpers import decoded, seeded
from hypothesis import given
from hypothesis import strategies as st

import ntsg
from ntsg.corpus import Encoder, Vocabulary, blocks, read_corpus
from ntsg.errors import InputError, MissingExtraError
from ntsg.sources import streams
from ntsg.text import Tokenizer

breakers = pytest.importorskip("icu4py.breakers")

QUICK = {"model": "skipgram", "dim": 8, "epochs": 1, "threads": 1, "progress": False}
CHINESE, WORDS = (
    "我们喜欢这些花，他们喜欢音乐。",
    ["我们", "喜欢", "这些", "花", "他们", "喜欢", "音乐"],
)
ENGLISH = "An English sentence about a river bank"


@pytest.fixture
def without_icu(monkeypatch):
    monkeypatch.setitem(sys.modules, "icu4py", None)
    monkeypatch.setitem(sys.modules, "icu4py.breakers", None)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CHINESE, " ".join(WORDS)),
        ("花を買うコンピューター", "花 を 買う コンピューター"),
        ("ภาษาไทยง่าย", "ภาษา ไทย ง่าย"),
        ("Don't买iPhone手机3.5元 C++和한국어를", "don't 买 iphone 手机 3.5 元 c++ 和 한국어를"),
        ("a\0b花\ud800花\U000e0100<br>音乐", "a b 花 花 音乐"),
    ],
)
def test_words_are_found_without_spaces(text, words):
    assert Tokenizer().words(text) == words.split()
    assert decoded(read_corpus([text], min_count=1)) == [words.split()]


@seeded
@given(
    st.lists(st.lists(st.sampled_from([*WORDS, "𠮷", "ไทย", *"。é\0\n", " ab" * 99])), max_size=4)
)
def test_spans_count_the_characters_of_the_users_text(pieces):
    texts, tokenizer = list(map("".join, pieces)), Tokenizer()
    (_, _, starts), spans = Encoder(tokenizer, Vocabulary.from_words([], [])).locate(texts)
    for text, own in zip(texts, np.split(spans, starts[1:-1]), strict=False):
        words = [text[start:end] for start, end in own]
        assert words == tokenizer.words(text)
        assert "".join(words) == "".join(filter(str.isalpha, text))


@pytest.mark.parametrize(
    "text", [CHINESE * 300, "我们喜欢音乐" * 20_000], ids=["clauses", "endless"]
)
def test_one_long_line_streams(tmp_path, monkeypatch, text):
    monkeypatch.setattr(streams, "READ_BYTES", 1000 if "。" in text else 50_000)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1)
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    assert decoded(read_corpus(tmp_path / "a.txt")) == [Tokenizer().words(text)]


def test_a_saved_model_segments_its_queries(tmp_path):
    ntsg.train([CHINESE] * 9, phrases=["喜欢音乐"], **QUICK).save(tmp_path / "model")
    model = ntsg.load(tmp_path / "model")
    assert model.count("花") == model.count("喜欢音乐") == 9
    assert [token.text for token in model.tag(CHINESE)] == [*WORDS[:-2], "喜欢音乐"]
    assert np.array_equal(model.vector("花", CHINESE), model.vector("花", CHINESE, (6, 7)))
    (use,) = ntsg.concordance(model, [ENGLISH, CHINESE], "花")
    assert (use.before, use.word, use.after) == CHINESE.partition("花")


def test_other_text_does_not_import_icu():
    code = (
        "import sys, ntsg.corpus; "
        "ntsg.corpus.read_corpus(['“caf\\xe9” \\ud55c \\u0915 \\u3002'] * 5); "
        "sys.exit('icu4py' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_without_icu_the_extra_is_named_unless_the_script_is_only_quoted(without_icu, caplog):
    for call in (lambda: ntsg.train([CHINESE] * 9, **QUICK), lambda: Tokenizer().words(CHINESE)):
        with pytest.raises(MissingExtraError, match=r"ntsg\[segmentation\]"):
            call()
    model = ntsg.train([ENGLISH] * 20 + [CHINESE], **QUICK)
    assert "ntsg[segmentation]" in caplog.text
    assert model.tag(f"river {CHINESE}")[0].text == "river"


@pytest.mark.parametrize("tokenizer", [Tokenizer(version=2), Tokenizer(tokenized=True)])
def test_a_rule_that_does_not_segment_refuses_text_that_needs_it(tokenizer):
    encoder = Encoder(tokenizer, read_corpus([" ".join(WORDS)] * 5, tokenizer).vocabulary)
    for text in (CHINESE, "这些花"):
        with pytest.raises(InputError, match="needs segmenting"):
            encoder.encode([text])
    for text in ("我们 喜欢 麻婆豆腐", f"{ENGLISH} in 哈尔滨", ["哈尔滨"]):
        assert -1 in encoder.encode([text]).ids


def test_every_use_in_wikipedia_that_icu_finds_is_counted(data):
    with lzma.open(data / "wikipedia/chinese.txt.xz", "rt", encoding="utf-8") as file:
        lines = [line for line in file if "花" in line][:100]
    expected = sum(list(breakers.WordBreaker(line, "zh")).count("花") for line in lines)
    vocabulary = read_corpus(lines).vocabulary
    assert vocabulary.counts[vocabulary.index["花"]] == expected
