"""Discovering which two or three words belong together, in any language and with no list."""

from collections.abc import Iterable, Sequence
from functools import partial
from math import ceil
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ntsg.arrays import Mask, Offsets
from ntsg.corpus.constants import (
    FRAGMENT_SHARE,
    MIN_NPMI,
    MIN_NPMI_WITH_STOP_WORD,
    MIN_PHRASE_COUNT,
    MIN_PHRASE_RATE,
    PHRASE_SAMPLE_TOKENS,
)
from ntsg.corpus.stopwords import find_stopwords
from ntsg.corpus.store import Corpus, TokenBlock
from ntsg.runtime.threads import ordered_map
from ntsg.text.punctuation import PLAIN_GAP, gap_codes, punctuated_ends

# An n-gram's key is one 64-bit number, with 16 bits for each word and the last word lowest. So only
# the commonest words take part, and a phrase has three at most, to leave room for a word beside it.
_BITS_PER_WORD = 16
_COMMON_WORDS = 1 << _BITS_PER_WORD
_MAX_LENGTH = 3

NgramKeys = NDArray[np.uint64]


class NgramCounts(NamedTuple):
    """The frequent n-grams of one length."""

    keys: NgramKeys  # sorted
    counts: np.ndarray

    @classmethod
    def of(cls, key_blocks: Iterable[NgramKeys], min_count: int) -> Self:
        keys = np.concatenate(list(key_blocks))
        keys.sort()
        # A sorted key is frequent if it is still the same `min_count - 1` places further on.
        is_first = keys[min_count - 1 :] == keys[: max(len(keys) - min_count + 1, 0)]
        is_first[1:] &= keys[1 : len(is_first)] != keys[: max(len(is_first) - 1, 0)]
        firsts = np.flatnonzero(is_first)
        return cls(keys[firsts], np.searchsorted(keys, keys[firsts], "right") - firsts)

    def places(self, keys: NgramKeys) -> Offsets:
        """The places of keys that are known to be here, as any part of a frequent n-gram is."""
        return np.searchsorted(self.keys, keys)


class _NgramStatistics(NamedTuple):
    by_length: dict[int, NgramCounts]
    tokens: int

    def counts(self, keys: NgramKeys, length: int) -> np.ndarray:
        table = self.by_length[length]
        return table.counts[table.places(keys)]

    def npmi(self, keys: NgramKeys, length: int, gap: int) -> np.ndarray:
        """Normalised pointwise mutual information between the first `gap` words and the rest."""
        left, right = _split_keys(keys, length - gap)
        joint = self.counts(keys, length) / self.tokens
        left_probability = self.counts(left, gap) / self.tokens
        by_chance = left_probability * self.counts(right, length - gap) / self.tokens
        return np.log(joint / by_chance) / -np.log(joint)

    def fragments(self, length: int) -> Mask:
        """Which n-grams nearly always have a certain word beside them that is bound to them.

        For example, "war ii" follows "world", and "world war" has a high NPMI.
        """
        table, longer = self.by_length[length], self.by_length[length + 1]
        without_last, _ = _split_keys(longer.keys, 1)
        _, last_pair = _split_keys(longer.keys, 2)
        _, without_first = _split_keys(longer.keys, length)
        first_pair, _ = _split_keys(longer.keys, length - 1)
        is_fragment = np.zeros(len(table.keys), bool)
        for inner, outer_pair in ((without_last, last_pair), (without_first, first_pair)):
            is_mostly_within = longer.counts > FRAGMENT_SHARE * self.counts(inner, length)
            is_bound = self.npmi(outer_pair, length=2, gap=1) >= MIN_NPMI
            is_fragment[table.places(inner[is_mostly_within & is_bound])] = True
        return is_fragment


def discover_phrases(
    corpus: Corpus, blocks: Sequence[TokenBlock], min_count: int, threads: int
) -> list[tuple[int, ...]]:
    """Each phrase's word ids, with the longer phrases first, and then the commoner."""
    statistics = _count_ngrams(corpus, blocks, min_count, threads)
    is_stop_word, is_numeral = find_stopwords(corpus, "auto"), corpus.vocabulary.numerals
    phrases: list[tuple[int, ...]] = []
    for length in range(_MAX_LENGTH, 1, -1):
        keys, counts = statistics.by_length[length]
        shifts = _BITS_PER_WORD * np.arange(length, dtype=np.uint64)[::-1]
        words = (keys[:, None] >> shifts).astype(np.uint16)
        weakest = np.min([statistics.npmi(keys, length, gap) for gap in range(1, length)], axis=0)
        has_stop_word_at_end = is_stop_word[words[:, [0, -1]]].any(axis=1)
        is_phrase = weakest >= np.where(has_stop_word_at_end, MIN_NPMI_WITH_STOP_WORD, MIN_NPMI)
        is_phrase &= ~is_numeral[words].any(axis=1) & ~statistics.fragments(length)
        order = np.argsort(-counts[is_phrase], kind="stable")
        phrases += map(tuple, words[is_phrase][order].tolist())
    return phrases


def _count_ngrams(
    corpus: Corpus, blocks: Sequence[TokenBlock], min_count: int, threads: int
) -> _NgramStatistics:
    sample = blocks[:: ceil(len(corpus.tokens) / PHRASE_SAMPLE_TOKENS)]
    tokens = sum(len(ids) for ids, _, _ in sample)
    min_count = max(min_count, MIN_PHRASE_COUNT, round(MIN_PHRASE_RATE * tokens))
    # The words have been counted in the whole corpus, so their counts are scaled to the sample.
    counts = corpus.vocabulary.counts
    word_counts = counts[:_COMMON_WORDS] * (tokens / counts.sum())
    by_length = {1: NgramCounts(np.arange(len(word_counts), dtype=np.uint64), word_counts)}
    # A rarer word takes the last entry, and so is barred as punctuation is.
    ends = punctuated_ends(corpus.vocabulary.words[:_COMMON_WORDS])
    may_follow, may_precede = (np.append(~punctuated, False) for punctuated in ends)
    for length in range(2, _MAX_LENGTH + 2):
        keys_of = partial(_keys, length=length, may_follow=may_follow, may_precede=may_precede)
        by_length[length] = NgramCounts.of(ordered_map(keys_of, sample, threads), min_count)
    return _NgramStatistics(by_length, tokens)


def _keys(block: TokenBlock, length: int, may_follow: Mask, may_precede: Mask) -> NgramKeys:
    """The key of every n-gram in a block that has only common words and crosses no punctuation."""
    ids, marks, starts = block
    links = gap_codes(marks, starts)[:-1] == PLAIN_GAP
    links &= may_precede.take(ids[:-1], mode="clip") & may_follow.take(ids[1:], mode="clip")
    count = max(len(ids) - length + 1, 0)
    keys, is_unbroken = np.zeros((count, 4), "<u2"), np.ones(count, bool)
    for place in range(length):
        keys[:, length - 1 - place] = ids[place : place + count]
    for place in range(length - 1):
        is_unbroken &= links[place : place + count]
    return keys.view("<u8")[is_unbroken, 0]


def _split_keys(keys: NgramKeys, last_words: int) -> tuple[NgramKeys, NgramKeys]:
    """The keys of the n-grams without their last words, and the keys of those words."""
    return np.divmod(keys, np.uint64(_COMMON_WORDS**last_words))
