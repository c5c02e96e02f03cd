"""Stop words without a list for any language: they are frequent, and occur everywhere."""

from collections.abc import Iterable
from math import ceil

import numpy as np
from numpy.typing import NDArray

from ntsg.corpus.constants import (
    DISPERSION_PIECE_TOKENS,
    DISPERSION_PIECES,
    MAX_STOP_WORDS,
    MIN_STOP_WORD_RATIO_TO_MEDIAN,
    MIN_STOP_WORD_SHARE_IF_UNIFORM,
    MIN_STOP_WORDS,
    STOP_WORD_DISPERSIONS,
    STOP_WORD_SHARES,
    UNIFORM_CORPUS_QUANTILE,
    VOCABULARY_PER_STOP_WORD,
)
from ntsg.corpus.store import Corpus
from ntsg.errors import InputError
from ntsg.text import Tokenizer


def find_stopwords(corpus: Corpus, stopwords: str | Iterable[str] | None) -> NDArray[np.bool_]:
    """A mask over the vocabulary, for "auto", None or given words."""
    mask = np.zeros(len(corpus.vocabulary), np.bool_)
    if isinstance(stopwords, str):
        if stopwords != "auto":
            raise InputError(f"stopwords must be 'auto', None or a list of words: {stopwords!r}")
        mask[_function_words(corpus)] = True
    elif stopwords is not None:
        given = list(stopwords)
        words = given + [word for text in given for word in listed_words(text, corpus.tokenizer)]
        mask[[i for i in corpus.vocabulary.ids(words) if i >= 0]] = True
    return mask


def listed_words(entry: str, tokenizer: Tokenizer) -> list[str]:
    """What an entry of a stop list is in the corpus: "Self-made" is "self" and "made"."""
    return tokenizer.words([entry] if tokenizer.tokenized else entry)


def _function_words(corpus: Corpus) -> NDArray[np.intp]:
    counts = corpus.vocabulary.counts  # in descending order
    # Only words that stand far above the median word are candidates, so plenty always remain.
    commonest = counts[: min(MAX_STOP_WORDS, len(counts) // VOCABULARY_PER_STOP_WORD)]
    median = counts[len(counts) // 2]
    candidates = int(np.count_nonzero(commonest >= MIN_STOP_WORD_RATIO_TO_MEDIAN * median))
    if candidates < MIN_STOP_WORDS:
        return np.empty(0, np.intp)

    share = counts[:candidates] / counts.sum()
    dispersion = _dispersion(corpus, candidates)
    strictest = STOP_WORD_DISPERSIONS[0]
    if np.quantile(dispersion, UNIFORM_CORPUS_QUANTILE) > strictest:
        chosen = (share > MIN_STOP_WORD_SHARE_IF_UNIFORM) & (dispersion > strictest)
    else:
        needed = np.interp(np.log(share), np.log(STOP_WORD_SHARES), STOP_WORD_DISPERSIONS)
        chosen = dispersion > needed
    return np.flatnonzero(chosen) if chosen.sum() >= MIN_STOP_WORDS else np.empty(0, np.intp)


def _dispersion(corpus: Corpus, words: int) -> NDArray[np.float64]:
    """For each of the commonest words: the pieces that hold it, over those that would by chance.

    It is near 1 for a word that is spread evenly, and lower for one that gathers in some texts.
    Pieces ignore the documents' bounds, so that neither short nor endless documents matter.
    """
    length = min(DISPERSION_PIECE_TOKENS, len(corpus.tokens))
    pieces = corpus.tokens[: len(corpus.tokens) // length * length].reshape(-1, length)
    sample = pieces[:: ceil(len(pieces) / DISPERSION_PIECES)]
    # Count into a matrix of pieces by words, whose last column gathers all the other words.
    columns = words + 1
    cells = np.minimum(sample, words) + columns * np.arange(len(sample))[:, None]
    counts = np.bincount(cells.ravel(), minlength=len(sample) * columns).reshape(-1, columns)
    observed = (counts > 0).mean(axis=0)
    by_chance = 1 - (1 - counts.mean(axis=0) / length) ** length
    return (observed / np.maximum(by_chance, 1e-9))[:words]
