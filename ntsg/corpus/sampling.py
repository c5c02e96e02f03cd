"""A sample of where each word occurs, from one pass over the tokens."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets, group_bounds, offsets_of, ragged_places
from ntsg.corpus.store import Corpus
from ntsg.runtime import Runtime
from ntsg.runtime.ranks import Ranks

Item = TypeVar("Item")

SAMPLED_LENGTH = 1 << 12  # tokens in a row
BLOCK = 1 << 19  # tokens
PLACE_BITS = 36  # the rest of a sort key holds the word


class PositionSample(NamedTuple):
    places: Offsets  # by word, then in corpus order
    starts: Offsets  # (words + 1,)

    @classmethod
    def sample(cls, tokens: Ids, chances: Floats, purpose: str, runtime: Runtime) -> Self:
        """Take each token with the chance that its word has."""

        def draw(begin: int) -> Offsets:
            block = tokens[begin : begin + BLOCK]
            chosen = drawn(chances.take(block), runtime.random(purpose, begin))
            return sort_keys(block[chosen], chosen + begin)

        return cls.of_keys(runtime.map(draw, range(0, len(tokens), BLOCK)), len(chances))

    @classmethod
    def of_keys(cls, parts: Iterable[Offsets], words: int) -> Self:
        keys = np.concatenate(list(parts))
        keys.sort()
        starts = np.searchsorted(keys, np.arange(words + 1) << PLACE_BITS)
        keys &= (1 << PLACE_BITS) - 1
        return cls(keys, starts)

    def in_groups(self, size: int) -> list[Offsets]:
        """The places of whole words, about so many at a time."""
        bounds = self.starts[group_bounds(self.starts, size)]
        return [self.places[begin:end] for begin, end in pairwise(bounds)]

    @property
    def found(self) -> Offsets:
        return np.diff(self.starts)

    def evenly(self, words: np.ndarray, count: int) -> Offsets:
        """`count` places for each word, spread over the corpus: (words, count)."""
        first, found = self.starts[words, None], (self.starts[words + 1] - self.starts[words])
        return self.places[first + np.arange(count) * found[:, None] // count]


def sort_keys(words: np.ndarray, places: Offsets) -> Offsets:
    """Numbers that sort by word and then by place."""
    return words.astype(np.int64) << PLACE_BITS | places


def words_and_places(keys: Offsets) -> tuple[Offsets, Offsets]:
    """What `sort_keys` was given."""
    return keys >> PLACE_BITS, keys & (1 << PLACE_BITS) - 1


def drawn(chances: Floats, random: "np.random.Generator") -> Offsets:
    """The places that come up, each with its chance."""
    return np.flatnonzero(random.random(len(chances), np.float32) < chances)


def from_sample(corpus: Corpus, tokens: int, ranks: Ranks, learn: Callable[[Corpus], Item]) -> Item:
    """What the first rank learns from so many tokens of all the shares. One rank sees all."""
    if ranks.size == 1:
        return learn(corpus)
    segments = corpus.segments(SAMPLED_LENGTH)
    step = -(-sum(ranks.gather(len(corpus.tokens))) // tokens)
    lengths = np.diff(segments)[::step]
    owners, at = ragged_places(lengths)
    at += segments[:-1][::step][owners]

    def pooled(samples: list[Any]) -> Item:
        ids, marks, all_lengths = map(np.concatenate, zip(*samples, strict=True))
        return learn(
            Corpus(corpus.vocabulary, corpus.tokenizer, ids, marks, offsets_of(all_lengths))
        )

    return ranks.settle((corpus.tokens[at], corpus.marks[at], lengths), pooled)
