"""Random samples of a corpus: of each word's positions, and of whole stretches of text."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets, blocks, offsets_of, ragged_indices
from ntsg.corpus.store import Corpus
from ntsg.runtime import Runtime
from ntsg.runtime.ranks import Ranks

Item = TypeVar("Item")

BLOCK = 1 << 19  # tokens in one task, at least
MAX_CURSORS = 1 << 22  # each task needs one for each word, so this limits the number of tasks
POOLED_STRETCH = 1 << 12  # consecutive tokens, in a sample that several ranks contribute to


class PositionSample(NamedTuple):
    """Sampled positions, grouped by word."""

    positions: Offsets  # sorted by word, and within a word by position
    starts: Offsets  # (words + 1,): where each word's positions begin

    @classmethod
    def sample(cls, tokens: Ids, rates: Floats, purpose: str, runtime: Runtime) -> Self:
        """Take each token independently, with the probability that `rates` gives its word.

        The sample depends on the seed and on `purpose`, but not on the number of threads. It is a
        counting sort: one pass counts what each block of the text gives each word, and a second
        makes the same draws and writes them in their places.
        """
        wanted, starts = np.flatnonzero(rates), np.zeros(len(rates) + 1, np.int64)
        if not len(wanted) or not len(tokens):
            return cls(starts[:0], starts)
        first, last = int(wanted[0]), int(wanted[-1]) + 1
        max_tasks = max(MAX_CURSORS // (last - first), 1)
        parts = blocks(len(tokens), max(BLOCK, -(-len(tokens) // max_tasks)))
        cursors = np.zeros((len(parts), last - first), np.int64)
        seed = runtime.kernel_seed(purpose)

        def draw(task: int, *positions: Offsets) -> None:
            words = first, rates[first:last]
            runtime.backend.draw(tokens, parts[task], *words, seed, cursors[task], *positions)

        runtime.each(draw, range(len(parts)))
        starts[first + 1 : last + 1] = cursors.sum(axis=0)
        np.cumsum(starts, out=starts)
        next_free = starts[first:last].copy()
        for row in cursors:
            row[:], next_free = next_free, next_free + row
        positions = np.empty(starts[-1], np.int64)
        runtime.each(lambda task: draw(task, positions), range(len(parts)))
        return cls(positions, starts)

    @property
    def counts(self) -> Offsets:
        """How many positions each word has in the sample."""
        return np.diff(self.starts)


def drawn(probabilities: Floats, random: "np.random.Generator") -> Offsets:
    """The indices that come up, each with its probability."""
    return np.flatnonzero(random.random(len(probabilities), np.float32) < probabilities)


class CommonCorpus(Corpus):
    """A corpus of which every rank has the whole, and not only its share."""


def from_sample(corpus: Corpus, tokens: int, ranks: Ranks, learn: Callable[[Corpus], Item]) -> Item:
    """`learn(corpus)`, with the same result on every rank.

    With several ranks, each sends evenly spaced stretches of its share to the first, so many
    `tokens` in all. The first learns from those, and sends back the result.
    """
    if ranks.size == 1:
        return learn(corpus)
    if isinstance(corpus, CommonCorpus):
        return ranks.agreed(learn(corpus))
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
