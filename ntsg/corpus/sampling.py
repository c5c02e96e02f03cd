"""Random samples of a corpus: of each word's positions, and of whole stretches of text."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets, blocks, offsets_of, ragged_indices
from ntsg.corpus.store import Corpus
from ntsg.runtime import Runtime
from ntsg.runtime.ranks import Ranks

Item = TypeVar("Item")

BLOCK = 1 << 19  # tokens in one task
POSITION_BITS = 36  # of a sort key; the bits above them hold the word
POOLED_STRETCH = 1 << 12  # consecutive tokens, in a sample that several ranks contribute to


def sample_positions(
    tokens: Ids,
    rates: Floats,
    purpose: str,
    runtime: Runtime,
    describe: Callable[[Offsets], Item],
    block_size: int = BLOCK,
) -> Iterator[Item]:
    """Take each token independently, with the probability that `rates` gives its word.

    The tokens are sampled a block at a time, on all threads. For each block this yields
    `describe(positions)`, which runs on the same thread while the text is still in its cache.
    The sample depends on the seed and on `purpose`, but not on the number of threads.
    """

    def draw(block: slice) -> Item:
        random = runtime.random(purpose, block.start)
        return describe(block.start + drawn(rates.take(tokens[block]), random))

    return runtime.map(draw, blocks(len(tokens), block_size))


class PositionSample(NamedTuple):
    """Sampled positions, grouped by word."""

    positions: Offsets  # sorted by word, and within a word by position
    starts: Offsets  # (words + 1,): where each word's positions begin

    @classmethod
    def sample(cls, tokens: Ids, rates: Floats, purpose: str, runtime: Runtime) -> Self:
        """The result of `sample_positions`."""
        parts = sample_positions(
            tokens, rates, purpose, runtime, lambda at: sort_keys(tokens[at], at)
        )
        keys = np.concatenate(list(parts))
        keys.sort()
        starts = np.searchsorted(keys, np.arange(len(rates) + 1) << POSITION_BITS)
        keys &= (1 << POSITION_BITS) - 1
        return cls(keys, starts)

    @property
    def counts(self) -> Offsets:
        """How many positions each word has in the sample."""
        return np.diff(self.starts)

    def evenly(self, words: np.ndarray, count: int) -> Offsets:
        """(words, count): evenly spaced positions of each word, which repeat if it has too few."""
        first, available = self.starts[words, None], self.starts[words + 1] - self.starts[words]
        return self.positions[first + np.arange(count) * available[:, None] // count]


def sort_keys(words: np.ndarray, positions: Offsets) -> Offsets:
    """Numbers that sort by word and then by position. Sorting them is quicker than an argsort."""
    return words.astype(np.int64) << POSITION_BITS | positions


def words_and_positions(keys: Offsets) -> tuple[Offsets, Offsets]:
    """What `sort_keys` was given."""
    return keys >> POSITION_BITS, keys & (1 << POSITION_BITS) - 1


def drawn(probabilities: Floats, random: "np.random.Generator") -> Offsets:
    """The indices that come up, each with its probability."""
    return np.flatnonzero(random.random(len(probabilities), np.float32) < probabilities)


def from_sample(corpus: Corpus, tokens: int, ranks: Ranks, learn: Callable[[Corpus], Item]) -> Item:
    """`learn(corpus)`, with the same result on every rank.

    With several ranks, each sends evenly spaced stretches of its share to the first, so many
    `tokens` in all. The first learns from those, and sends back the result.
    """
    if ranks.size == 1:
        return learn(corpus)
    stretches = corpus.segments(POOLED_STRETCH)
    step = -(-sum(ranks.gather(len(corpus.tokens))) // tokens)
    lengths = np.diff(stretches)[::step]
    stretch, at = ragged_indices(lengths)
    at += stretches[:-1][::step][stretch]

    def learn_from_all(samples: list[Any]) -> Item:
        ids, marks, all_lengths = map(np.concatenate, zip(*samples, strict=True))
        starts = offsets_of(all_lengths)
        return learn(Corpus(corpus.vocabulary, corpus.tokenizer, ids, marks, starts))

    return ranks.settle((corpus.tokens[at], corpus.marks[at], lengths), learn_from_all)
