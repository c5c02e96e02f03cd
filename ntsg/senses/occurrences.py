"""A bounded sample of where each word occurs, from one pass over the corpus."""

from typing import NamedTuple

import numpy as np

from ntsg.arrays import Ids, Offsets, offsets_of
from ntsg.parallel import ordered_map
from ntsg.run import Run

BLOCK = 1 << 19  # tokens
PLACE_BITS = 44  # the rest of a sort key holds the word


class Occurrences(NamedTuple):
    places: Offsets  # by word, then in corpus order
    starts: Offsets  # (words + 1,)

    @classmethod
    def sample(cls, tokens: Ids, counts: np.ndarray, quotas: np.ndarray, run: Run) -> "Occurrences":
        """A little over `quotas[w]` places for each of the first words, or all that it has."""
        chances = np.zeros(len(counts), np.float32)
        chances[: len(quotas)] = (quotas + 4 * np.sqrt(quotas)) / counts[: len(quotas)]

        def draw(begin: int) -> Offsets:
            block = tokens[begin : begin + BLOCK]
            draws = run.random("occurrences", begin).random(len(block), np.float32)
            chosen = np.flatnonzero(draws < chances.take(block))
            return block[chosen].astype(np.int64) << PLACE_BITS | chosen + begin

        keys = np.concatenate(list(ordered_map(draw, range(0, len(tokens), BLOCK), run.threads)))
        keys.sort()
        firsts = np.searchsorted(keys, np.arange(len(quotas) + 1) << PLACE_BITS)
        keys &= (1 << PLACE_BITS) - 1
        return cls(keys, offsets_of(np.diff(firsts)))

    @property
    def found(self) -> Offsets:
        return np.diff(self.starts)

    def evenly(self, words: np.ndarray, count: int) -> Offsets:
        """`count` places for each word, spread over the corpus: (words, count)."""
        first, found = self.starts[words, None], (self.starts[words + 1] - self.starts[words])
        return self.places[first + np.arange(count) * found[:, None] // count]
