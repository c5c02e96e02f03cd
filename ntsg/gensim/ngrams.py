"""FastText's word vectors, made from their n-grams without a Python loop over the words."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
from gensim.models.fasttext import FastTextKeyedVectors

from ntsg.arrays import blocks, offsets_of

WORDS_AT_ONCE = 1024


@contextmanager
def fast_adjust_vectors(wv: FastTextKeyedVectors) -> Iterator[None]:
    """Replace the method only for a while, so that `wv` stays an object of gensim's own."""
    if wv.bucket:
        wv.adjust_vectors = partial(_adjust_vectors, wv)
    try:
        yield
    finally:
        vars(wv).pop("adjust_vectors", None)


def _adjust_vectors(wv: FastTextKeyedVectors) -> None:
    """It adds in gensim's order, so that a model has the same bits once gensim has loaded it."""
    wv.vectors = wv.vectors_vocab.copy()
    for block in blocks(len(wv), WORDS_AT_ONCE):
        vectors, buckets = wv.vectors[block], np.concatenate(wv.buckets_word[block])
        lengths = np.array(list(map(len, wv.buckets_word[block])))
        starts = offsets_of(lengths)
        for place in range(lengths.max()):
            words = np.flatnonzero(lengths > place)
            vectors[words] += wv.vectors_ngrams[buckets[starts[words] + place]]
        vectors /= (lengths[:, None] + 1).astype(vectors.dtype)
