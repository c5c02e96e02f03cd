from contextlib import contextmanager

import numpy as np
import pytest
from corpus_helpers import seeded
from hypothesis import given
from hypothesis import strategies as st

from ntsg.arrays import offsets_of
from ntsg.corpus import Corpus, Vocabulary, read_corpus, scratch_array
from ntsg.text import Tokenizer


def with_lengths(lengths):
    vocabulary = Vocabulary.from_words(["a"], [1])
    return Corpus(
        vocabulary, Tokenizer(), np.zeros(0, np.int32), np.zeros(0, np.uint8), offsets_of(lengths)
    )


@seeded
@given(st.lists(st.integers(1, 99), min_size=1), st.integers(1, 30))
def test_segments_cut_documents_evenly(lengths, longest):
    expected = [len(piece) for n in lengths for piece in np.array_split(range(n), -(-n // longest))]
    assert with_lengths(lengths).segments(longest).tolist() == offsets_of(expected).tolist()


def test_segments_pass_32_bits():
    assert np.diff(with_lengths([2**50, 3]).segments(2**33)).tolist() == [2**33] * 2**17 + [3]


def test_the_digest_sees_words_order_and_bounds():
    variants = [["a b"], ["a c"], ["b a"], ["a", "b"]]
    assert len({read_corpus(source, min_count=1).digest() for source in variants}) == 4


@seeded
@given(st.lists(st.text(st.characters(exclude_categories=())), unique=True))
def test_any_word_survives_in_arrays(words):
    spelt = Vocabulary.from_words(words, [2**40] * len(words))
    vocabulary = Vocabulary(spelt.spellings, spelt.counts)
    assert vocabulary.words == words
    assert vocabulary.ids(words) == list(range(len(words)))
    assert vocabulary.counts.tolist() == [2**40] * len(words)


@pytest.mark.parametrize(
    "text", [b"", b"a\xffb", b"ab\xff", b"a\xffb\xffc\xff", b"a\xff\xc3\xff", b"a\xffa\xff"]
)
def test_damaged_words(text):
    with pytest.raises(ValueError, match="damaged"):
        len(Vocabulary(np.frombuffer(text, np.uint8), np.array([2, 1])).index)


@pytest.mark.parametrize("reserves", [True, False])
@pytest.mark.parametrize("length", [0, 1, 100_000])
def test_scratch_arrays_are_writable_zeros_without_a_name(tmp_path, monkeypatch, length, reserves):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    if not reserves:
        monkeypatch.delattr("os.posix_fallocate", raising=False)
    array = scratch_array(length, np.uint16)
    array += 1
    assert (array.dtype, array.sum()) == (np.uint16, length)
    del array
    assert list(tmp_path.iterdir()) == []


@contextmanager
def room_for(size):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_is_an_error_with_a_cure():
    with pytest.raises(OSError, match="TMPDIR"), room_for(1000):
        scratch_array(100_000, np.uint16)
    for tokens in (300, 100_000):
        with pytest.raises(OSError, match="TMPDIR"), room_for(1000):
            read_corpus(["a " * tokens])
