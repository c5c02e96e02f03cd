"""The uses that senses are found from, against a plain reading of the rules."""

from collections import Counter
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ntsg.backends import available_backends
from ntsg.corpus import read_corpus, sampling
from ntsg.runtime import Runtime
from ntsg.senses import constants, uses
from ntsg.senses.constants import MAX_USES_PER_DOCUMENT
from ntsg.settings import Settings


def plain_originals(texts):
    """(word, document) for each use whose wording is new on both sides."""
    seen, reach = set(), constants.DUPLICATE_REACH
    for document, text in enumerate(texts):
        for at, word in enumerate(text):
            around = ([None] * reach + text + [None] * reach)[at : at + 2 * reach + 1]
            sides = enumerate([around[: reach + 1], around[reach:]])
            wordings = {(i, *(around if None in side else side)) for i, side in sides}
            if not wordings & seen:
                yield word, document
            seen |= wordings


@pytest.mark.parametrize("backend", available_backends())
@settings(max_examples=20)
@given(st.integers(0, 2**32), st.integers(30, 3000), st.integers(50, 3000), st.integers(1, 3))
def test_copies_count_once_however_the_work_is_cut(backend, seed, stretch, places, threads):
    random = np.random.default_rng(seed)
    texts = [random.choice([*"abcdefgh"], n).tolist() for n in random.integers(1, 60, 40)]
    texts += [texts[0] + texts[1][3:], texts[2]]
    corpus = read_corpus(texts)
    sizes = {"POSITIONS_PER_TASK": places, "POSITIONS_PER_PASS": 600}
    with patch.multiple(uses, **sizes), patch.object(sampling, "BLOCK", stretch):
        runtime = Runtime.of(Settings(threads=threads, progress=False, backend=backend))
        passes = list(uses.sample_uses(corpus, corpus.starts, runtime))
    found = uses.Uses(*map(np.concatenate, zip(*passes, strict=True)))

    assert (corpus.tokens[found.positions] == found.words.repeat(found.counts)).all()
    words = [corpus.vocabulary.words[word] for word in corpus.tokens[found.positions]]
    pairs = list(zip(words, found.documents, strict=True))
    expected = Counter(plain_originals(texts))
    assert Counter(pairs) == {pair: min(n, MAX_USES_PER_DOCUMENT) for pair, n in expected.items()}
    assert found.weights.tolist() == [max(expected[p] / MAX_USES_PER_DOCUMENT, 1) for p in pairs]
