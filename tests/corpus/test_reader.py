import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from corpus_helpers import decoded, read_back, seeded, texts, tokenizers
from hypothesis import given
from hypothesis import strategies as st

from ntsg.backends.interner import DictInterner
from ntsg.corpus import Encoder, blocks, building, counting, read_corpus
from ntsg.sources import streams
from ntsg.text import Tokenizer, refusals

CHINESE = "河岸边有很多人在钓鱼，他们每天早上都来。银行今天不开门。"


@seeded
@given(
    tokenizer=tokenizers,
    documents=st.lists(texts, max_size=8),
    sizes=st.tuples(st.integers(1, 40), st.integers(1, 400), st.integers(1, 20)),
    threads=st.integers(1, 3),
    min_count=st.integers(1, 3),
    encoding=st.sampled_from([None, "utf-8-sig", "utf-16"]),
    interner=st.sampled_from([counting.Interner, DictInterner]),
)
def test_any_split_into_blocks_and_threads_follows_the_rule(
    tmp_path_factory, tokenizer, documents, sizes, threads, min_count, encoding, interner
):
    source = documents = ["a a a", *documents, *documents[::2]]
    if encoding:
        source = tmp_path_factory.getbasetemp() / "blocks.txt"
        source.write_bytes("\r\n".join(documents).encode(encoding))
        documents = source.read_text(encoding).split("\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "HEAD_BYTES", 8)
        patch.setattr(streams, "READ_BYTES", sizes[0])
        patch.setattr(blocks, "BLOCK_BYTES", sizes[1])
        patch.setattr(building, "RELABELLED_AT_ONCE", sizes[2])
        patch.setattr(counting, "Interner", interner)
        patch.setattr(refusals, "check_segmented", lambda runs, tokenizer: None)
        corpus = read_corpus(source, tokenizer, min_count=min_count, threads=threads)
        vocabulary = read_corpus(documents, tokenizer, min_count=1).vocabulary

    ids, _, starts = Encoder(tokenizer, vocabulary).encode(documents)
    words = [[vocabulary.words[i] for i in part] for part in np.split(ids, starts[1:-1])]
    counts = Counter(word for document in words for word in document)
    kept = [[word for word in document if counts[word] >= min_count] for document in words]
    assert decoded(corpus) == [document for document in kept if document]
    assert corpus.starts[-1] == len(corpus.tokens)
    ranked = sorted((-count, word) for word, count in counts.items() if count >= min_count)
    assert list(zip(-corpus.vocabulary.counts, corpus.vocabulary.words, strict=True)) == ranked


@pytest.mark.parametrize("gap", [" ", ",", "\xa0"])
def test_one_endless_line_streams_and_keeps_every_token(tmp_path, monkeypatch, gap):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 100_000)
    monkeypatch.setattr(streams, "READ_BYTES", 100_000)
    path = tmp_path / "text8"
    path.write_text(f"river{gap}bänk{gap}" * 50_000, "utf-8")
    steps = []
    corpus = read_corpus(path, threads=2, advance=steps.append)
    assert corpus.starts.tolist() == [0, 100_000]
    assert corpus.vocabulary.counts.tolist() == [50_000, 50_000]
    assert sum(steps) == 100_000
    assert max(steps) < 50_000


def test_a_generator_gives_what_a_list_does():
    documents = ["a river bank", "a bank"] * 5
    assert read_corpus(iter(documents)).digest() == read_corpus(documents).digest()


def test_a_generator_may_reuse_its_list():
    def documents():
        tokens = []
        for word in "abcde":
            tokens[:] = [word]
            yield tokens

    assert read_back(documents()) == [[word] for word in "abcde"]


def test_given_tokens_stay_as_they_are_and_queries_find_them():
    tokens = ["New York", "c#1", "SKU-9", "ﬁ", "a\nb", "\0", "", "\udcff", CHINESE]
    corpus = read_corpus([tokens, tuple(tokens), [], np.array(tokens[:2])], min_count=1)
    assert decoded(corpus) == [tokens, tokens, tokens[:2]]
    assert corpus.tokenizer.words("c#1 SKU-9") == ["c#1", "SKU-9"]


def test_strings_and_token_lists_can_be_mixed():
    corpus = read_corpus(["Ähre bank", ["Ähre", "bank"], "Bank"], Tokenizer(False), min_count=1)
    assert corpus.vocabulary.counts.tolist() == [2, 2, 1]
    assert read_back(["ﬁsh", ["ﬁsh"], "ﬁsh"]) == [["fish"], ["ﬁsh"], ["fish"]]


def test_other_text_against_a_given_vocabulary():
    vocabulary = read_corpus(["river bank money"], min_count=1).vocabulary
    corpus = read_corpus(["the River", "nothing", "bank loan"], vocabulary=vocabulary)
    assert corpus.vocabulary is vocabulary
    assert decoded(corpus) == [["river"], ["bank"]]
    with pytest.raises(ValueError, match="topic_corpus"):
        read_corpus(["nothing"], vocabulary=vocabulary)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([], "no words"),
        (["", "..."], "no words"),
        (["a a b"], "3 tokens of 2 words.* 2; lower min_count"),
        (["a", 1.5], "document 2 is of type float"),
        ([b"bytes"], "document 1 is of type bytes"),
        ([{"body": "a"}], "record 1: no field 'text'"),
        ([["a", 7]], "token 7 is of type int"),
        ({"text": ["a"]}, "cannot be a dict"),
        (None, "cannot be a NoneType"),
        ([Path(__file__), 7], "only Paths"),
        (["a " + "x" * 100_001], "100,000 bytes"),
        ([["x" * 100_001]], "100,000 bytes"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(ValueError, match=message):
        read_corpus(source)


def test_an_endless_word_is_refused_before_its_end_is_read(tmp_path):
    path = tmp_path / "a.txt"
    path.write_bytes(b"x" * 1_000_000 + b"\xff")
    with pytest.raises(ValueError, match=r"a\.txt has a word of more than"):
        read_corpus(path)


def test_endless_streams_of_new_words_are_refused(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 10_000)
    monkeypatch.setattr(counting, "_EARLY_CHECK_RUNS", 500)
    monkeypatch.setattr(refusals, "MAX_DISTINCT_WORDS", 2000)
    with pytest.raises(ValueError, match="distinct words"):
        read_corpus(f"id{n}" for n in range(10**12))
    with pytest.raises(ValueError, match="needs segmenting"):
        read_corpus((f"{n}{CHINESE}" for n in range(10**12)), Tokenizer(version=2))


def test_an_interruption_leaves_no_files(tmp_path, monkeypatch):
    def interrupt(tokens):
        raise KeyboardInterrupt

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with pytest.raises(KeyboardInterrupt):
        read_corpus(["a"] * 9, threads=2, advance=interrupt)
    assert list(tmp_path.iterdir()) == []


def test_importing_is_cheap():
    code = "import sys, ntsg.corpus; sys.exit(bool({'regex', 'xopen'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)
