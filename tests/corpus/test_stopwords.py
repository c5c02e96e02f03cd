import os
from itertools import compress
from pathlib import Path

import numpy as np
import pytest

from ntsg.corpus import find_stopwords, read_corpus

FUNCTION_WORDS = ["का", "में", "है", "और", "से", "को"]


def stopwords_of(source, setting="auto", min_count=1):
    corpus = read_corpus(source, min_count=min_count)
    return set(compress(corpus.vocabulary.words, find_stopwords(corpus, setting)))


def planted(everywhere, topics=20, words_per_topic=50, share=0.3):
    """Documents on one topic each, in which the words of `everywhere` take a share."""
    random = np.random.default_rng(0)
    zipf = 1 / np.arange(5, 5 + words_per_topic)
    documents = []
    for topic in random.integers(topics, size=60):
        own = [f"t{topic}w{word}" for word in range(words_per_topic)]
        tokens = random.choice(own, 1000, p=zipf / zipf.sum())
        if everywhere:
            tokens = np.where(random.random(1000) < share, random.choice(everywhere, 1000), tokens)
        documents.append(tokens.tolist())
    return documents


@pytest.mark.parametrize("length", [5, 1000, 60_000])
def test_function_words_are_found_in_documents_of_any_length(length):
    tokens = np.reshape(planted(FUNCTION_WORDS), (-1, length))
    assert stopwords_of(map(" ".join, tokens)) == set(FUNCTION_WORDS)


def test_function_words_are_found_in_shuffled_short_documents():
    tokens = np.reshape(planted(FUNCTION_WORDS, topics=200, words_per_topic=200), (-1, 5))
    shuffled = np.random.default_rng(0).permutation(tokens)
    assert stopwords_of(map(" ".join, shuffled)) == set(FUNCTION_WORDS)


@pytest.mark.parametrize("everywhere", [[], ["bank"]])
def test_planted_topics_lose_no_word(everywhere):
    assert stopwords_of(planted(everywhere, topics=4, words_per_topic=25)) == set()


@pytest.mark.parametrize("text", ["a", "the cat sat on the mat", "a b c d e " * 500])
def test_a_tiny_corpus_loses_no_word(text):
    assert stopwords_of([text]) == set()


def test_given_words():
    assert stopwords_of(["The bank won't"], ["THE", "won't", "absent"]) == {"the", "won't"}
    assert stopwords_of([["New York", "New", "x"]], ["New York"]) == {"New York"}
    assert stopwords_of(planted(FUNCTION_WORDS), None) == set()
    with pytest.raises(ValueError, match="'auto'"):
        stopwords_of(["a"], "english")


@pytest.mark.skipif("NTSG_DATA" not in os.environ, reason="NTSG_DATA is not set")
@pytest.mark.parametrize(
    ("name", "function_words", "content_words"),
    [
        ("part-1", "the of is he are however", "bank left run plant war city"),
        ("german", "der die und er ist jedoch", "bank stadt kirche gemeinde berlin"),
    ],
)
def test_wikipedia(name, function_words, content_words):
    found = stopwords_of(Path(os.environ["NTSG_DATA"], f"wikipedia/{name}.txt.xz"), min_count=5)
    assert 100 <= len(found) <= 300
    assert found >= set(function_words.split())
    assert not found & set(content_words.split())
