"""Stop words without a list for any language: they are frequent, and occur everywhere."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ntsg.corpus.store import Corpus
from ntsg.errors import InputError

_PIECE = 500  # tokens
_SAMPLED_PIECES = 4000
_FEWEST, _MOST = 4, 300
# The evenness asked of a word falls as its share of the tokens rises: "he" and "are" gather in
# some texts as much as "war" does, but no topical word is as frequent as they are.
_SHARES, _EVENNESS = (0.0005, 0.003), (0.85, 0.45)
_SHARE_ALONE = 0.002  # what is asked where evenness tells nothing


def find_stopwords(corpus: Corpus, stopwords: str | Iterable[str] | None) -> NDArray[np.bool_]:
    """A mask over the vocabulary, for "auto", None or given words."""
    mask = np.zeros(len(corpus.vocabulary), np.bool_)
    if isinstance(stopwords, str):
        if stopwords != "auto":
            raise InputError(f"stopwords must be 'auto', None or a list of words: {stopwords!r}")
        mask[_function_words(corpus)] = True
    elif stopwords is not None:
        given = list(stopwords)
        words = given + [word for text in given for word in _forms(text, corpus)]
        mask[[i for i in corpus.vocabulary.ids(words) if i >= 0]] = True
    return mask


def _forms(text: str, corpus: Corpus) -> list[str]:
    """What a listed word became in the corpus: "Self-made" is "self" and "made"."""
    return [] if corpus.tokenizer.tokenized else corpus.tokenizer.words(text)


def _function_words(corpus: Corpus) -> NDArray[np.intp]:
    counts = corpus.vocabulary.counts
    # Only words that stand far above the typical one are candidates, so plenty always remain.
    frequent = counts[: min(_MOST, len(counts) // 10)] >= 5 * counts[len(counts) // 2]
    candidates = int(np.count_nonzero(frequent))
    if candidates < _FEWEST:
        return np.empty(0, np.intp)

    share = counts[:candidates] / counts.sum()
    evenness = _evenness(corpus, candidates)
    if np.quantile(evenness, 0.1) > _EVENNESS[0]:  # shuffled sentences, or a single subject
        chosen = (share > _SHARE_ALONE) & (evenness > _EVENNESS[0])
    else:
        chosen = evenness > np.interp(np.log(share), np.log(_SHARES), _EVENNESS)
    # A language has many function words. One or two that are everywhere are the corpus's subject.
    return np.flatnonzero(chosen) if chosen.sum() >= _FEWEST else np.empty(0, np.intp)


def _evenness(corpus: Corpus, words: int) -> NDArray[np.float64]:
    """For the first words: the pieces that hold each, over those that would by chance.

    Pieces ignore the documents' bounds, so that neither short nor endless documents matter.
    """
    length = min(_PIECE, len(corpus.tokens))
    pieces = corpus.tokens[: len(corpus.tokens) // length * length].reshape(-1, length)
    sample = pieces[:: -(-len(pieces) // _SAMPLED_PIECES)]
    columns = words + 1  # the last gathers all other words
    cells = np.minimum(sample, words) + columns * np.arange(len(sample))[:, None]
    counts = np.bincount(cells.ravel(), minlength=len(sample) * columns).reshape(-1, columns)
    by_chance = 1 - (1 - counts.mean(axis=0) / length) ** length
    return ((counts > 0).mean(axis=0) / np.maximum(by_chance, 1e-9))[:words]
