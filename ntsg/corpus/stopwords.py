"""Function words, found without a list for any language."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ntsg.corpus.store import Corpus

_PIECE = 1000  # tokens
_SAMPLED_PIECES = 2000
_MOST = 300
_EVEN = 0.8


def find_stopwords(corpus: Corpus, stopwords: str | Iterable[str] | None) -> NDArray[np.bool_]:
    mask = np.zeros(len(corpus.vocabulary), np.bool_)
    if stopwords is None:
        return mask
    if isinstance(stopwords, str):
        n = min(_MOST, len(mask) // 50)
        if len(corpus.tokens) >= 10 * _PIECE and n:
            mask[:n] = _evenness(corpus, n, _PIECE) > _EVEN
        return mask
    ids = np.array(corpus.vocabulary.ids(w for s in stopwords for w in corpus.tokenizer.words(s)), int)
    mask[ids[ids >= 0]] = True
    return mask


def _evenness(corpus: Corpus, n: int, piece: int) -> np.ndarray:
    pieces = corpus.tokens[: len(corpus.tokens) // piece * piece].reshape(-1, piece)
    sample = np.minimum(pieces[:: -(-len(pieces) // _SAMPLED_PIECES)], n)
    cells = sample + (n + 1) * np.arange(len(sample))[:, None]
    counts = np.bincount(cells.ravel(), minlength=len(sample) * (n + 1)).reshape(-1, n + 1)[:, :n]
    return (counts > 0).mean(0) / np.maximum(-np.expm1(-counts.mean(0)), 1e-9)
